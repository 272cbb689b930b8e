// HIP answers s_trap by aborting the process, where CUDA returns an error. So a
// trap sets a flag for the host and ends its wave. The other waves run on; one
// that waits in a loop, perhaps for the wave that ended, watches the flag.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/finalize/DeviceLibrary.h"
#include "passes/finalize/HiddenArguments.h"
#include "passes/finalize/Passes.h"
#include "passes/normalize/LLVMPasses.h"
#include "passes/normalize/Rewrite.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace forge;

static_assert(offsetof(PrintBuffer, Trapped) == 0);

static SyncScope::ID agentScope(IRBuilder<> &B) {
  return B.getContext().getOrInsertSyncScopeID("agent");
}

static bool polls(const Instruction &I) {
  return (I.isVolatile() || I.isAtomic()) && !I.use_empty();
}

static void endWaitsAfterTrap(Function &F) {
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  SetVector<BasicBlock *> Headers;
  for (BasicBlock &Block : F)
    if (Loop *L = Loops.getLoopFor(&Block); L && any_of(Block, polls))
      Headers.insert(L->getHeader());
  for (BasicBlock *Header : Headers) {
    IRBuilder<> B(Header, Header->getFirstInsertionPt());
    LoadInst *Flag = B.CreateLoad(B.getInt32Ty(), readHidden(B, Hidden::Print));
    Flag->setAtomic(AtomicOrdering::Monotonic, agentScope(B));
    // A scalar branch leaves the lanes converging as the warp passes arranged.
    Value *Trapped = B.CreateIsNotNull(
        B.CreateUnaryIntrinsic(Intrinsic::amdgcn_readfirstlane, Flag));
    B.SetInsertPoint(SplitBlockAndInsertIfThen(
        Trapped, B.GetInsertPoint(), /*Unreachable=*/true,
        MDBuilder(F.getContext()).createUnlikelyBranchWeights()));
    B.CreateIntrinsic(Intrinsic::trap, {});
  }
}

void forge::lowerTraps(Module &M) {
  for (StringRef Name : {"llvm.debugtrap", "llvm.ubsantrap"})
    replaceCalls(M, Name, [](IRBuilder<> &B, CallInst &) {
      return B.CreateIntrinsic(Intrinsic::trap, {});
    });
  SmallVector<CallInst *> Traps = callsOf(M, "llvm.trap");
  if (Traps.empty())
    return;
  for (CallInst *Trap : Traps) {
    IRBuilder<> B(Trap);
    B.CreateStore(B.getInt32(1), readHidden(B, Hidden::Print),
                  /*isVolatile=*/true)
        ->setAtomic(AtomicOrdering::Monotonic, agentScope(B));
  }
  for (Function &F : M)
    if (!F.isDeclaration()) {
      endWaitsAfterTrap(F);
      // This makes llvm.trap an s_endpgm.
      addTargetFeature(F, "-trap-handler");
    }
}
