// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/allocation/SharedArrays.h"
#include "passes/kernel/BulkCopies.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/memory/allocation/ReachableOffsets.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

/// Null unless all of \p Mask is one value.
static Value *guardOf(Value *Mask) {
  return cast<FixedVectorType>(Mask->getType())->getNumElements() == 1
             ? findScalarElement(Mask, 0)
             : getSplatValue(Mask);
}

std::optional<SharedAccess> SharedAccess::through(Use &Pointer) {
  auto *I = cast<Instruction>(Pointer.getUser());
  auto Access = [&](Type *T, Align Alignment, bool IsWrite) {
    return SharedAccess{&Pointer,
                        unsigned(I->getDataLayout().getTypeStoreSize(T)),
                        Alignment, IsWrite};
  };
  unsigned Operand = Pointer.getOperandNo();
  if (auto *Load = dyn_cast<LoadInst>(I))
    return Access(I->getType(), Load->getAlign(), false);
  if (auto *Store = dyn_cast<StoreInst>(I); Store && Operand == 1)
    return Access(Store->getValueOperand()->getType(), Store->getAlign(), true);
  if (auto *Update = dyn_cast<AtomicRMWInst>(I); Update && Operand == 0)
    return Access(I->getType(), Update->getAlign(), true);
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(I); Swap && Operand == 0)
    return Access(Swap->getCompareOperand()->getType(), Swap->getAlign(), true);
  if (match(I, m_Intrinsic<Intrinsic::amdgcn_ds_read_tr16_b64>()))
    return Access(I->getType(), Align(8), false);
  Value *Data, *Mask;
  if (uint64_t Alignment;
      Operand == 1 && match(I, m_Intrinsic<Intrinsic::masked_store>(
                                   m_Value(Data), m_Value(),
                                   m_ConstantInt(Alignment), m_Value(Mask)))) {
    SharedAccess Store = Access(Data->getType(), Align(Alignment), true);
    Store.Guard = guardOf(Mask);
    if (Store.Guard)
      return Store;
  }
  return std::nullopt;
}

/// An address that becomes a number comes back only through inttoptr, and an
/// access through that belongs to no known array.
static bool onlyComputesAddress(const Instruction &I) {
  return isa<GetElementPtrInst, PHINode, SelectInst, ICmpInst, PtrToIntInst>(I);
}

static bool castsInConstant(const Constant &C) {
  return any_of(C.users(), [](const User *U) {
    const auto *Outer = dyn_cast<Constant>(U);
    return Outer && Outer->isConstantUsed() &&
           (!isa<GEPOperator, PtrToIntOperator>(U) || isa<GlobalValue>(U)
                ? !Outer->getType()->isIntegerTy()
                : castsInConstant(*Outer));
  });
}

uint64_t forge::staticSharedBytes(const Module &M) {
  uint64_t Bytes = 0;
  for (const GlobalVariable &G : M.globals())
    if (isSharedPointer(&G))
      Bytes += M.getDataLayout().getTypeAllocSize(G.getValueType());
  return Bytes;
}

uint64_t forge::sharedBytes(Module &M) {
  KernelConfig Config = getConfig(M);
  return staticSharedBytes(M) + Config.ResidentSharedBytes.value_or(
                                    Config.DynamicSharedBytes.value_or(0));
}

bool forge::knowsSharedBytes(Module &M) {
  return getConfig(M).DynamicSharedBytes ||
         none_of(M.globals(), [](GlobalVariable &G) {
           return isSharedPointer(&G) && G.isDeclaration() && !G.use_empty();
         });
}

bool forge::hasRoomInLds(Module &M, unsigned Bytes) {
  // The granule is the largest of any GPU's, which also covers alignment.
  constexpr uint64_t Granule = 1280, EnoughBlocks = 8;
  const forge::Target &Gpu = *getConfig(M).Gpu;
  uint64_t Used = std::max<uint64_t>(sharedBytes(M), 1);
  uint64_t Blocks = std::min(Gpu.LdsBytes / Used, EnoughBlocks);
  // What is too large already loses a little more to the workspace.
  if (!Blocks)
    return staticSharedBytes(M) + Bytes + 2 * Granule <= Gpu.LdsBytes;
  return knowsSharedBytes(M) &&
         (Used + Bytes + Granule) * Blocks <= Gpu.LdsBytes;
}

GlobalVariable *forge::createOwnWord(Module &M, StringRef Name, uint64_t Bytes,
                                     Align Alignment) {
  Type *T = ArrayType::get(Type::getInt8Ty(M.getContext()), Bytes);
  auto *Word = new GlobalVariable(
      M, T, /*isConstant=*/false, GlobalValue::InternalLinkage,
      PoisonValue::get(T), Name, nullptr, GlobalValue::NotThreadLocal,
      AMDGPUAS::LOCAL_ADDRESS);
  Word->setAlignment(Alignment);
  return Word;
}

bool forge::isSharedPointer(const Value *V) {
  return V->getType()->isPtrOrPtrVectorTy() &&
         V->getType()->getPointerAddressSpace() == AMDGPUAS::LOCAL_ADDRESS;
}

bool forge::hasSharedArrays(const Module &M) {
  return any_of(M.globals(), [](auto &G) { return isSharedPointer(&G); });
}

MapVector<GlobalVariable *, SharedArray>
forge::findSharedArrays(Module &M, SharedAddresses &Addresses) {
  MapVector<GlobalVariable *, SharedArray> Arrays;
  constexpr StringLiteral Escapes = "its address is passed on";
  for (GlobalVariable &G : M.globals())
    if (isSharedPointer(&G))
      Arrays[&G].Obstacle = castsInConstant(G) ? StringRef(Escapes) : "";

  auto Visit = [&](Instruction &I, Use &Pointer) {
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Pointer, Objects, nullptr, /*MaxLookup=*/0);
    erase_if(Objects, IsaPred<UndefValue>);
    bool AreKnown = all_of(Objects, IsaPred<GlobalVariable>);
    std::optional<SharedAccess> Access = SharedAccess::through(Pointer);
    for (auto &[Global, Array] : Arrays) {
      if (AreKnown && !is_contained(Objects, Global))
        continue;
      if (!Access || !isKernel(*I.getFunction()))
        Array.Obstacle = Escapes;
      else if (!AreKnown || Objects.size() > 1)
        Array.Obstacle = "an access may be to it or to another array";
      else
        Array.Accesses.emplace_back(*Access).Address = &Addresses.of(Pointer);
    }
  };
  for (Function &F : M)
    for (Instruction &I : instructions(F)) {
      // Its address is a number that never becomes a pointer again.
      if (auto *Mark = dyn_cast<CallInst>(&I);
          Mark && Mark->hasFnAttr(LdsAddressAttribute))
        for (SharedArray &Array : make_second_range(Arrays))
          Array.Obstacle = "a bulk copy may load straight into it";
      for (Use &Operand : I.operands())
        if (isSharedPointer(Operand) && !onlyComputesAddress(I))
          Visit(I, Operand);
    }
  return Arrays;
}

OffsetSum ArrayPart::offsetOf(const SharedAccess &Access) const {
  OffsetSum Offset{Access.Address->fixedOffsets(),
                   scalesOf(Access.Address->Variable), Access.Address->MayWrap};
  for (uint32_t &Fixed : Offset.Fixed)
    Fixed -= Start;
  if (Access.Address->Base != Array)
    Offset.Variable[Access.Address->Base] = 1;
  return Offset;
}

ConstantRange forge::rangeOf(Value *Term, uint32_t Scale,
                             ScalarEvolution &Evolution) {
  if (!Term->getType()->isIntegerTy())
    return ConstantRange::getFull(32);
  return Evolution.getUnsignedRange(Evolution.getSCEV(Term))
      .sextOrTrunc(32)
      .multiply(APInt(32, Scale));
}

std::pair<uint64_t, uint64_t>
ArrayPart::extentOf(const SharedAccess &Access,
                    ScalarEvolution &Evolution) const {
  OffsetSum Offset = offsetOf(Access);
  auto [Least, Most] =
      std::minmax_element(Offset.Fixed.begin(), Offset.Fixed.end());
  auto Range =
      ConstantRange::getNonEmpty(APInt(32, *Least), APInt(32, *Most + 1));
  for (auto [Term, Scale] : Offset.Variable)
    Range = Range.add(rangeOf(Term, Scale, Evolution));
  return {Range.getUnsignedMin().getZExtValue(),
          Range.getUnsignedMax().getZExtValue() + Access.Bytes};
}

std::vector<ArrayPart> forge::splitIntoParts(const ArrayPart &Whole,
                                             ScalarEvolution &Evolution,
                                             ReachableOffsets *Reachable) {
  auto Extents = map_to_vector(Whole.Accesses, [&](const SharedAccess &Access) {
    auto Extent = Whole.extentOf(Access, Evolution);
    if (Reachable && Extent.second > Whole.Size)
      if (auto Reach = Reachable->extentOf(*Access.Pointer, Access.Bytes);
          Reach && 0 <= Reach->first && Reach->first < Reach->second)
        Extent = *Reach;
    return std::pair(Extent, &Access);
  });
  stable_sort(Extents, less_first());
  std::vector<ArrayPart> Parts;
  uint64_t End = 0;
  for (auto [Extent, Access] : Extents) {
    uint32_t Start = alignDown(Extent.first, WidestSharedAccess);
    if (Parts.empty()) {
      Parts.push_back({Whole.Array, 0, Whole.Size});
    } else if (Start >= End && Start < Whole.Size) {
      Parts.back().Size = Start - Parts.back().Start;
      Parts.push_back({Whole.Array, Start, Whole.Size - Start});
    }
    Parts.back().Accesses.push_back(*Access);
    End = std::max(End, Extent.second);
  }
  return Parts;
}
