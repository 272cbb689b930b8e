// Limits the fences of a block barrier to LDS, where no global access needs
// them. On RDNA a full fence waits for every load in flight, so nothing could
// be fetched across a barrier, and afterwards it empties the first-level cache.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/memory/Passes.h"
#include "passes/memory/barriers/GlobalAccesses.h"
#include "passes/memory/copies/AsyncCopy.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/MemoryModelRelaxationAnnotations.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace forge;

/// Such a load is complete once the store is, which an LDS fence waits for.
static bool isStoredToLds(const LoadInst &Load) {
  for (const Instruction *I = &Load; I && !isBarrier(*I); I = I->getNextNode())
    if (auto *Store = dyn_cast<StoreInst>(I);
        Store && Store->getValueOperand() == &Load)
      return Store->getPointerAddressSpace() == AMDGPUAS::LOCAL_ADDRESS;
  return false;
}

/// Whether another thread can rely on a later barrier to order \p I.
static bool needsGlobalFence(const Instruction &I, const ObjectSet &Unwritten) {
  if (auto *Load = dyn_cast<LoadInst>(&I); Load && Load->isSimple())
    return mayBeGlobal(Load->getPointerOperand()) && !isStoredToLds(*Load) &&
           !pointsInto(Load->getPointerOperand(), Unwritten);
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return mayBeGlobal(Store->getPointerOperand());
  // Only its own wait orders a cp.async.
  if (!I.mayReadOrWriteMemory() ||
      is_contained(
          {Builtin::AsyncCopy, Builtin::AsyncCommit, Builtin::AsyncWait},
          builtinOf(I).Kind))
    return false;
  if (auto *Call = dyn_cast<CallBase>(&I))
    return !Call->getIntrinsicID() || any_of(Call->args(), mayBeGlobal);
  return any_of(I.operands(), mayBeGlobal);
}

namespace {
/// What a thread can run from one barrier, or from its start, up to the next.
struct Stretch {
  SmallPtrSet<Instruction *, 2> NextBarriers;
  SmallVector<Instruction *> Returns;
  /// It may need to see other threads' global accesses.
  bool Observes = false;
};
} // namespace

static bool observes(const Instruction &I, const ObjectSet &Unwritten) {
  if (isa<FenceInst>(I))
    return !isBarrier(*I.getNextNode()) &&
           !(I.getPrevNode() && isBarrier(*I.getPrevNode()));
  if (auto *Load = dyn_cast<LoadInst>(&I); Load && Load->isSimple())
    return mayBeGlobal(Load->getPointerOperand()) &&
           !pointsInto(Load->getPointerOperand(), Unwritten);
  return isAsyncCopy(I) || needsGlobalFence(I, Unwritten);
}

static Stretch stretchFrom(Instruction *First, const ObjectSet &Unwritten) {
  Stretch Result;
  walkToBarriers(*First, [&](Instruction &I) {
    if (isBarrier(I))
      Result.NextBarriers.insert(&I);
    else if (isa<ReturnInst>(I))
      Result.Returns.push_back(&I);
    else
      Result.Observes |= observes(I, Unwritten);
  });
  return Result;
}

using ReturnsByBarrier = DenseMap<Instruction *, SmallVector<Instruction *>>;

/// The barriers that can leave their global fence to the next, since nothing in
/// between observes it, each with the returns in between. That holds only if
/// warps always meet at the same barrier, as they do if each has one successor.
static ReturnsByBarrier findDeferring(Function &Kernel,
                                      const ObjectSet &Unwritten) {
  ReturnsByBarrier Deferring;
  SmallPtrSet<Instruction *, 8> Seen;
  Instruction *Barrier = nullptr;
  do {
    Stretch After = stretchFrom(
        Barrier ? Barrier->getNextNode() : &Kernel.front().front(), Unwritten);
    if (After.NextBarriers.size() > 1)
      return ReturnsByBarrier();
    if (Barrier && !After.Observes)
      Deferring[Barrier] = After.Returns;
    Barrier =
        After.NextBarriers.empty() ? nullptr : *After.NextBarriers.begin();
  } while (Barrier && Seen.insert(Barrier).second);
  return Deferring;
}

static void narrow(Instruction *Fence) {
  if (isa_and_nonnull<FenceInst>(Fence))
    Fence->setMetadata(
        LLVMContext::MD_mmra,
        MMRAMetadata::getTagMD(Fence->getContext(), "amdgpu-as", "local"));
}

void forge::narrowBarriers(Module &M) {
  Function &Kernel = getKernel(M);
  ObjectSet Unwritten = findUnwrittenObjects(Kernel);
  auto NeedsFence = [&](Instruction &I) {
    return needsGlobalFence(I, Unwritten);
  };
  df_iterator_default_set<BasicBlock *> AfterGlobalAccess;
  for (BasicBlock &Block : Kernel)
    if (any_of(Block, NeedsFence))
      for (BasicBlock *Next : successors(&Block))
        for (BasicBlock *Reached : depth_first_ext(Next, AfterGlobalAccess))
          (void)Reached;

  size_t Barriers = 0;
  for (Function &F : M)
    Barriers += count_if(instructions(F), isBarrier);
  Family Generation = getConfig(M).Gpu->Generation;
  // On CDNA a block's fence waits for no global access.
  ReturnsByBarrier Deferring;
  if (Generation & (RDNA2 | RDNA3 | RDNA4) &&
      Barriers == size_t(count_if(instructions(Kernel), isBarrier)))
    Deferring = findDeferring(Kernel, Unwritten);

  SmallVector<Instruction *> Narrowed;
  SmallSetVector<Instruction *, 4> Returns;
  for (BasicBlock &Block : Kernel) {
    bool IsNeeded = AfterGlobalAccess.contains(&Block);
    for (Instruction &I : Block) {
      IsNeeded = IsNeeded || NeedsFence(I);
      if (!isBarrier(I))
        continue;
      bool Waits = IsNeeded && !Deferring.contains(&I);
      if (!IsNeeded)
        Deferring.erase(&I);
      Returns.insert_range(Deferring.lookup(&I));
      report(Severity::Remark, I,
             Waits ? "this barrier also waits for global memory: an earlier "
                     "access may race with another thread's"
                   : "this barrier waits for shared memory only");
      if (!Waits)
        Narrowed.push_back(&I);
    }
  }
  // A warp that returns counts as having come to the next barrier.
  for (Instruction *Return : Returns)
    IRBuilder<>(Return).CreateFence(
        AtomicOrdering::Release,
        M.getContext().getOrInsertSyncScopeID("workgroup"));

  // Warps can meet at different barriers, so an acquire may pair with any
  // release.
  for (Instruction *Barrier : Narrowed) {
    narrow(Barrier->getPrevNode());
    // On RDNA 4, LLVM 21 emits nothing for a release of LDS alone.
    if (Generation == RDNA4) {
      IRBuilder<> B(Barrier);
      B.CreateIntrinsic(Intrinsic::amdgcn_s_wait_dscnt, {B.getInt16(0)});
    }
    if (Narrowed.size() == Barriers || Deferring.contains(Barrier))
      narrow(Barrier->getNextNode());
  }

  // LLVM 21 waits for every access before an RDNA 3 or 4 barrier, which only CU
  // mode needs (llvm-project pull request 155370). choose-cu-mode adds its own
  // waits.
  if (!Narrowed.empty() && Generation & (RDNA3 | RDNA4))
    addTargetFeature(Kernel, "+back-off-barrier");
}
