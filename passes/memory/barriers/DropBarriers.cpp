// Removes the barriers of a loop of MMAs that order nothing.
//
// Kernels are written with barriers to spare, and more become idle once each
// cp.async has its place. Without them, one wave's MMAs can run beside
// another's vector work.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/memory/Passes.h"
#include "passes/memory/barriers/BlockAlignment.h"
#include "passes/memory/barriers/Footprints.h"
#include "passes/memory/barriers/GlobalAccesses.h"
#include "passes/support/Mmas.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

namespace {

struct Barrier {
  Instruction *Call;
  /// With its fences.
  SmallVector<Instruction *, 4> Parts;
  /// Of the release and the acquire, a bit for each that covers global memory.
  unsigned GlobalFences = 0;
};

/// What threads can run between a barrier and those next to it on one side.
struct Side {
  SmallVector<Instruction *> Accesses;
  SmallPtrSet<Instruction *, 2> Neighbours;
};

class Dropper {
public:
  Dropper(Function &Kernel, const LoopInfo &Loops, EarlyExits Exits);
  void run();

private:
  void addBarrier(Instruction &Call);
  /// False if \p I is a barrier.
  bool note(Instruction &I, Side &Found) const;
  void walkOn(Instruction &From, Side &Found) const;
  void walkBack(Instruction &From, Side &Found) const;
  bool isIdle(const Barrier &Candidate);

  const LoopInfo &Loops;
  EarlyExits Exits;
  Footprints Bytes;
  MapVector<Instruction *, Barrier> Barriers;
  SmallPtrSet<Instruction *, 32> Parts;
};

} // namespace

Dropper::Dropper(Function &Kernel, const LoopInfo &Loops, EarlyExits Exits)
    : Loops(Loops), Exits(std::move(Exits)), Bytes(Kernel, Loops) {
  for (Instruction &I : instructions(Kernel))
    if (isBarrier(I))
      addBarrier(I);
}

void Dropper::addBarrier(Instruction &Call) {
  Barrier &New = Barriers[&Call] = {&Call, {&Call}};
  for (bool Acquires : {false, true}) {
    Instruction *I = &Call;
    while ((I = Acquires ? I->getNextNode() : I->getPrevNode()))
      // See narrow-barriers.
      if (!Acquires && match(I, m_Intrinsic<Intrinsic::amdgcn_s_wait_dscnt>()))
        New.Parts.push_back(I);
      else if (I->mayReadOrWriteMemory())
        break;
    auto *Fence = dyn_cast_if_present<FenceInst>(I);
    if (!Fence || !isFenceOf(Fence, "workgroup") ||
        Fence->getOrdering() !=
            (Acquires ? AtomicOrdering::Acquire : AtomicOrdering::Release))
      continue;
    New.Parts.push_back(Fence);
    New.GlobalFences |= !Fence->hasMetadata(LLVMContext::MD_mmra) << Acquires;
  }
  Parts.insert_range(New.Parts);
}

bool Dropper::note(Instruction &I, Side &Found) const {
  if (isBarrier(I))
    Found.Neighbours.insert(&I);
  else if (!Parts.contains(&I) && Footprints::isAccess(I))
    Found.Accesses.push_back(&I);
  return !isBarrier(I);
}

void Dropper::walkOn(Instruction &From, Side &Found) const {
  walkToBarriers(From, [&](Instruction &I) { note(I, Found); });
}

/// A barrier also waits for what a wave did on its way out.
void Dropper::walkBack(Instruction &From, Side &Found) const {
  SmallSetVector<Instruction *, 8> Starts;
  Starts.insert(&From);
  for (size_t Next = 0; Next < Starts.size(); ++Next) {
    Instruction *I = Starts[Next];
    BasicBlock *Block = I->getParent();
    if (I->isTerminator())
      for (BasicBlock *Exit : Exits.lookup(Block))
        walkOn(Exit->front(), Found);
    while ((I = I->getPrevNode()) && note(*I, Found))
      ;
    if (!I)
      for (BasicBlock *Earlier : predecessors(Block))
        Starts.insert(Earlier->getTerminator());
  }
}

bool Dropper::isIdle(const Barrier &Candidate) {
  Side Before, After;
  walkBack(*Candidate.Call, Before);
  walkOn(*Candidate.Call->getNextNode(), After);
  // Those take over its fences. So a loop also keeps its only barrier, without
  // which its waves would drift apart in the caches.
  auto CanStandIn = [&](Instruction *Other) {
    return Other != Candidate.Call &&
           !(Candidate.GlobalFences & ~Barriers[Other].GlobalFences);
  };
  return all_of(Before.Neighbours, CanStandIn) &&
         all_of(After.Neighbours, CanStandIn) &&
         !Bytes.conflict(Before.Accesses, After.Accesses);
}

void Dropper::run() {
  for (const Barrier &Each : make_second_range(Barriers)) {
    if (!Loops.getLoopFor(Each.Call->getParent()) || !isIdle(Each))
      continue;
    report(
        Severity::Remark, *Each.Call,
        "this barrier orders nothing that the others do not, and is removed");
    for (Instruction *Part : Each.Parts)
      Part->eraseFromParent();
  }
}

void forge::dropBarriers(Module &M) {
  Function &Kernel = getKernel(M);
  Function *Call =
      Intrinsic::getDeclarationIfExists(&M, Intrinsic::amdgcn_s_barrier);
  if (!Call || !hasMatrixInstructions(M) || getConfig(M).clusterBlocks() > 1 ||
      any_of(Call->users(), [&](User *By) {
        return cast<Instruction>(By)->getFunction() != &Kernel;
      }))
    return;
  LLVMPasses Passes(M);
  if (std::optional<EarlyExits> Exits =
          alignBarriers(Kernel, Passes.get<PostDominatorTreeAnalysis>(Kernel)))
    Dropper(Kernel, Passes.get<LoopAnalysis>(Kernel), std::move(*Exits)).run();
}
