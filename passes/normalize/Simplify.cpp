// The least optimisation after which the warp and matrix passes can read a
// kernel: values in registers, pointers in their address spaces, and loops
// rotated, with their invariants outside. The rest waits until after lowering.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/normalize/Simplify.h"
#include "passes/normalize/Passes.h"
#include "passes/normalize/Rewrite.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/SimplifyQuery.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LoopRotationUtils.h"

using namespace llvm;
using namespace forge;

static void setVolatile(Value *Access, bool IsVolatile) {
  TypeSwitch<Value *>(Access)
      .Case<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(
          [&](auto *I) { I->setVolatile(IsVolatile); });
}

// LLVM leaves volatile accesses flat on AMDGPU, although every address space
// has them, and CUDA's warp-synchronous code is full of volatile shared memory.
static void inferAddressSpaces(Function &F, LLVMPasses &Passes) {
  SmallVector<WeakVH> Volatile;
  for (Instruction &I : instructions(F))
    if (I.isVolatile()) {
      Volatile.push_back(&I);
      setVolatile(&I, false);
    }
  Passes.run(F, "infer-address-spaces");
  for (Value *Access : Volatile)
    if (Access)
      setVolatile(Access, true);
}

// LLVM believes that no call touches memory behind a `__restrict__` pointer,
// but at a barrier other threads do. It believes no such thing of a fence.
static void runWithFencedBarriers(Function &F, LLVMPasses &Passes,
                                  StringRef Pipeline) {
  SmallVector<WeakVH> Fences;
  for (Function &Callee : *F.getParent())
    if (Callee.getName().starts_with("llvm.nvvm.bar") ||
        Callee.getName().starts_with("llvm.nvvm.mbarrier"))
      for (User *U : Callee.users())
        if (auto *Call = dyn_cast<CallInst>(U);
            Call && Call->getFunction() == &F)
          Fences.push_back(IRBuilder<>(Call).CreateFence(
              AtomicOrdering::AcquireRelease, SyncScope::SingleThread));
  Passes.run(F, Pipeline);
  for (Value *Fence : Fences)
    if (Fence)
      cast<Instruction>(Fence)->eraseFromParent();
  if (!Fences.empty())
    Passes.forget(F);
}

// LLVM's pass updates the dominator tree for each loop, which takes time in the
// size of the whole function. The loops must be in canonical form.
static void rotateLoops(Function &F, LLVMPasses &Passes) {
  constexpr unsigned MaxHeaderSize = 16;
  auto &Loops = Passes.get<LoopAnalysis>(F);
  auto &Costs = Passes.get<TargetIRAnalysis>(F);
  auto &Assumptions = Passes.get<AssumptionAnalysis>(F);
  SmallVector<Loop *, 4> Nest = Loops.getLoopsInReverseSiblingPreorder();
  for (Loop *L : reverse(Nest))
    LoopRotation(L, &Loops, &Costs, &Assumptions, /*DT=*/nullptr,
                 /*SE=*/nullptr, /*MSSAU=*/nullptr, F.getDataLayout(),
                 /*RotationOnly=*/false, MaxHeaderSize, /*IsUtilMode=*/false);
  Passes.forget(F);
}

void forge::cleanUp(Function &F, LLVMPasses &Passes) {
  Passes.run(F, "sroa");
  // Folding can make the indices of another local array constant.
  constexpr unsigned MaxRounds = 3;
  unsigned Round = 0;
  do {
    Passes.run(F, "early-cse,simplifycfg");
    inferAddressSpaces(F, Passes);
    runWithFencedBarriers(F, Passes,
                          "instcombine<no-verify-fixpoint>,simplifycfg");
  } while (++Round < MaxRounds && Passes.run(F, "sroa"));
}

void forge::simplify(Module &M) {
  {
    LLVMPasses Passes(M);
    for (Function &F : M) {
      if (F.isDeclaration())
        continue;
      cleanUp(F, Passes);
      if (!Passes.get<LoopAnalysis>(F).empty()) {
        runWithFencedBarriers(F, Passes,
                              "loop-mssa(licm<no-allowspeculation>)");
        rotateLoops(F, Passes);
        runWithFencedBarriers(F, Passes,
                              "loop-mssa(licm,simple-loop-unswitch)");
      }
      cleanUp(F, Passes);
    }
  }
  eraseUnusedGlobals(M);
}
