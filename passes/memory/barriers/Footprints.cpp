// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/barriers/Footprints.h"
#include "passes/memory/allocation/SharedArrays.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace forge;

/// Null unless \p I is a plain access through that one pointer.
static Use *pointerOf(Instruction &I) {
  if (I.isAtomic() || I.isVolatile())
    return nullptr;
  if (isa<LoadInst, StoreInst>(I))
    return &I.getOperandUse(isa<StoreInst>(I));
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call || !Call->onlyAccessesArgMemory())
    return nullptr;
  auto Pointers = make_filter_range(Call->args(), [](Value *V) {
    return V->getType()->isPtrOrPtrVectorTy();
  });
  return hasSingleElement(Pointers) ? &*Pointers.begin() : nullptr;
}

static bool writes(Instruction *I) {
  return !pointerOf(*I) || I->mayWriteToMemory();
}

static bool touchesLds(Instruction *I) {
  Use *Pointer = pointerOf(*I);
  return !Pointer ||
         is_contained({AMDGPUAS::LOCAL_ADDRESS, AMDGPUAS::FLAT_ADDRESS},
                      Pointer->get()->getType()->getPointerAddressSpace());
}

bool Footprints::isAccess(const Instruction &I) {
  if (!I.mayReadOrWriteMemory() || isFenceOf(&I, "wavefront"))
    return false;
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return !Call->isAssumeLikeIntrinsic() &&
           !is_contained({Intrinsic::amdgcn_wave_barrier,
                          Intrinsic::amdgcn_sched_barrier},
                         Call->getIntrinsicID());
  const auto *Call = dyn_cast<CallInst>(&I);
  return !Call || !Call->isInlineAsm() ||
         !Call->onlyAccessesInaccessibleMemory();
}

bool Footprints::touchesGlobal(Instruction &I) const {
  Use *Pointer = pointerOf(I);
  return !Pointer ||
         (mayBeGlobal(*Pointer) && !pointsInto(*Pointer, Unwritten));
}

bool Footprints::Extent::overlaps(const Extent &Other) const {
  if (!Array || !Other.Array)
    return true;
  // Dynamic arrays are one.
  return Array == Other.Array
             ? Begin < Other.End && Other.Begin < End
             : Array->isDeclaration() && Other.Array->isDeclaration();
}

Footprints::Extent Footprints::findExtent(Instruction &I) {
  Use *Pointer = pointerOf(I);
  if (!Pointer || !isSharedPointer(*Pointer))
    return {};
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(*Pointer, Objects, nullptr, /*MaxLookup=*/0);
  erase_if(Objects, IsaPred<PoisonValue>);
  if (Objects.size() != 1 || !isa<GlobalVariable>(Objects[0]))
    return {};
  auto *Array = const_cast<GlobalVariable *>(cast<GlobalVariable>(Objects[0]));
  std::optional<SharedAccess> Access = SharedAccess::through(*Pointer);
  if (!Access)
    return {Array};
  auto Reach = Offsets.try_emplace(Array, *I.getModule(), Array, Loops)
                   .first->second.extentOf(*Pointer, Access->Bytes);
  return Reach ? Extent{Array, Reach->first, Reach->second} : Extent{Array};
}

Footprints::Extent Footprints::extentOf(Instruction &I) {
  auto [Known, IsNew] = Extents.try_emplace(&I);
  if (IsNew)
    Known->second = findExtent(I);
  return Known->second;
}

bool Footprints::conflict(ArrayRef<Instruction *> Some,
                          ArrayRef<Instruction *> Others) {
  auto IsGlobal = [&](Instruction *I) { return touchesGlobal(*I); };
  auto Overwrites = [&](ArrayRef<Instruction *> Writers,
                        ArrayRef<Instruction *> Users) {
    bool UsesGlobal = any_of(Users, IsGlobal);
    return any_of(make_filter_range(Writers, writes), [&](Instruction *Write) {
      return (UsesGlobal && IsGlobal(Write)) ||
             (touchesLds(Write) && any_of(Users, [&](Instruction *User) {
                return touchesLds(User) &&
                       extentOf(*Write).overlaps(extentOf(*User));
              }));
    });
  };
  return Overwrites(Some, Others) || Overwrites(Others, Some);
}
