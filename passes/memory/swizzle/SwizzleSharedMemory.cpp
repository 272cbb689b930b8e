// Lays a shared array out again where its padding or swizzle, chosen for
// NVIDIA's warps, conflicts under AMD's lanes.
//
// Every access to the array gets the same permutation of its offset, so the
// kernel cannot tell. This runs after the optimiser, when the width of each
// access is known.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/memory/Passes.h"
#include "passes/memory/copies/AsyncCopy.h"
#include "passes/memory/swizzle/ShrinkArrays.h"
#include "passes/support/Mmas.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;
using namespace forge;

/// The bytes that must stay together, or 0 if some access straddles them.
static unsigned smallestGranule(ArrayRef<SharedAccess> Accesses) {
  unsigned Granule = BankBytes;
  for (const SharedAccess &Access : Accesses) {
    Instruction &I = Access.instruction();
    bool CanCut = (isa<LoadInst, StoreInst>(I) || Access.Guard) &&
                  !I.isVolatile() && !I.isAtomic() &&
                  !Access.type()->isAggregateType() &&
                  !Access.type()->isPtrOrPtrVectorTy() &&
                  Access.type()->getPrimitiveSizeInBits() == 8 * Access.Bytes &&
                  Access.piece() >= BankBytes;
    if (CanCut)
      continue;
    if (Access.piece() != Access.Bytes)
      return 0;
    Granule = std::max(Granule, Access.Bytes);
  }
  return Granule;
}

/// Returns what takes the access's place: itself, a value, or null.
static Value *rewrite(const ArrayPart &Part, const SharedAccess &Access,
                      const PartLayout &Layout, KernelAnalyses Facts) {
  unsigned Size = std::min(Access.piece(), Layout.Swizzled.Granule);
  Instruction &I = Access.instruction();
  IRBuilder<> B(&I);
  auto PointerAt = [&](uint32_t Extra) {
    return Layout.pointerFor(Part, Access, Extra, Facts);
  };
  if (Access.Bytes <= Size) {
    Access.Pointer->set(PointerAt(0));
    if (isa<LoadInst, StoreInst>(I))
      setLoadStoreAlignment(&I, Align(Access.Bytes));
    return &I;
  }
  auto *Piece = FixedVectorType::get(B.getInt32Ty(), Size / BankBytes);
  auto *Whole = FixedVectorType::get(B.getInt32Ty(), Access.Bytes / BankBytes);
  SmallVector<Value *> Pieces;
  for (unsigned Offset = 0; Offset < Access.Bytes; Offset += Size) {
    if (!Access.IsWrite) {
      Pieces.push_back(
          B.CreateAlignedLoad(Piece, PointerAt(Offset), Align(Size)));
      continue;
    }
    Value *Data = B.CreateShuffleVector(
        B.CreateBitCast(I.getOperand(0), Whole),
        createSequentialMask(Offset / BankBytes, Piece->getNumElements(), 0));
    storeIf(B, Access.Guard ? Access.Guard : B.getTrue(), Data,
            PointerAt(Offset));
  }
  return Access.IsWrite
             ? nullptr
             : B.CreateBitCast(concatenateVectors(B, Pieces), I.getType());
}

static void remark(GlobalVariable &Array, const Twine &Text) {
  report(Severity::Remark, getKernel(*Array.getParent()),
         "shared array '" + demangle(Array.getName()) + "' " + Text);
}

/// False if the array's accesses are not all known.
static bool planFor(GlobalVariable &Global, const SharedArray &Array,
                    KernelAnalyses Facts, std::vector<PartPlan> &Plans) {
  Module &M = *Global.getParent();
  uint32_t Size = M.getDataLayout().getTypeAllocSize(Global.getValueType());
  if (!Size)
    Size = getConfig(M).DynamicSharedBytes.value_or(0);
  if (!Array.Obstacle.empty() || !Size) {
    remark(Global, "keeps its layout: " + (Array.Obstacle.empty()
                                               ? "its size is not known"
                                               : Array.Obstacle));
    return false;
  }

  ReachableOffsets Reachable(M, &Global, Facts.Loops);
  for (ArrayPart &Part :
       splitIntoParts({&Global, 0, Size, Array.Accesses}, Facts.Evolution,
                      hasMatrixInstructions(M) ? &Reachable : nullptr)) {
    unsigned Granule = smallestGranule(Part.Accesses);
    // The pieces of an access to the workspace would each cost a whole one.
    if (Granule && overflowsLds(M))
      Granule = WidestSharedAccess;
    std::optional<PartLayout> Layout;
    if (Granule)
      Layout = PartLayout::choose(Part, Granule, Facts);
    else
      remark(Global,
             "keeps its layout where an access is not aligned to its size");
    Plans.push_back({std::move(Part), Granule, Layout});
  }
  return true;
}

void forge::swizzleSharedMemory(Module &M) {
  if (!hasSharedArrays(M))
    return;
  Function &Kernel = getKernel(M);
  LLVMPasses Passes(M);
  // The back end would run it anyway, and could no longer join what it split.
  Passes.run(Kernel, "load-store-vectorizer,loop-simplify");
  KernelConfig Config = getConfig(M);
  SharedAddresses &Addresses = Passes.get<LLVMLaneValueAnalysis>(Kernel);
  LoopInfo &Loops = Passes.get<LoopAnalysis>(Kernel);
  ReachableOffsets Reachable(M, /*Array=*/nullptr, Loops);
  KernelAnalyses Facts{*Config.Gpu, Loops,
                       Passes.get<ScalarEvolutionAnalysis>(Kernel), Addresses,
                       Reachable};
  std::vector<PartPlan> Plans;
  bool KnowsAll = true;
  for (auto &[Global, Array] : findSharedArrays(M, Addresses))
    KnowsAll &= planFor(*Global, Array, Facts, Plans);
  SpareBytes Spare = KnowsAll ? closeGaps(Plans, Facts) : SpareBytes();
  erase_if(Plans, [](const PartPlan &Plan) { return !Plan.Layout; });
  if (Plans.empty())
    return;

  // A load that is cut may be a term of another access's offset.
  SmallVector<std::pair<Instruction *, Value *>> Cut;
  for (auto &[Part, Granule, Layout] : Plans) {
    if (Layout->Unpadded)
      remark(*Part.Array,
             "loses its padding, and is swizzled against bank conflicts");
    else if (Layout->Swizzled.After < Layout->Swizzled.Before)
      remark(*Part.Array, "is swizzled against bank conflicts");
    Part.Array->setAlignment(std::max(Part.Array->getAlign().valueOrOne(),
                                      Align(WidestSharedAccess)));
    for (const SharedAccess &Access : Part.Accesses)
      if (Value *New = rewrite(Part, Access, *Layout, Facts);
          New != &Access.instruction())
        Cut.emplace_back(&Access.instruction(), New);
  }
  for (auto [Old, New] : Cut) {
    if (New)
      Old->replaceAllUsesWith(New);
    Old->eraseFromParent();
  }
  shrinkArrays(Spare);
  Passes.forget(Kernel);
  Passes.run(Kernel, "early-cse,dce");
}
