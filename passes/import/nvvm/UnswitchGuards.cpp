// Moves a bounds check out of a loop of warp operations, as in
//
//   for (k ...) if (row < m) mma(...);
//
// LLVM unswitches no loop that has a convergent call, since it would copy the
// call. But where one condition guards them all, the copy for its other value
// has none, and the lanes that meet at each call are the same as before.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/import/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/support/CleanUp.h"
#include "passes/support/CloneLoop.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace forge;

namespace {

struct Guard {
  Loop *Guarded;
  BranchInst *Branch;
  /// The condition's value that leads to the convergent calls.
  bool Passes;
};

} // namespace

static bool isConvergent(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  return Call && Call->isConvergent();
}

static std::optional<Guard> findGuard(Loop &L, DominatorTree &Dominators) {
  constexpr size_t MaxCopied = 64;
  if (!L.isLoopSimplifyForm() || !L.isSafeToClone() ||
      none_of(L.blocks(),
              [](BasicBlock *B) { return any_of(*B, isConvergent); }))
    return std::nullopt;
  for (BasicBlock *Block : L.blocks()) {
    auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    if (!Branch || Branch->isUnconditional() || L.isLoopExiting(Block) ||
        isa<Constant>(Branch->getCondition()) ||
        !L.isLoopInvariant(Branch->getCondition()))
      continue;
    for (bool Passes : {true, false}) {
      BasicBlockEdge Edge(Block, Branch->getSuccessor(!Passes));
      size_t Copied = 0;
      if (all_of(L.blocks(), [&](BasicBlock *B) {
            if (Dominators.dominates(Edge, B))
              return true;
            Copied +=
                count_if(*B, [](Instruction &I) { return !isa<PHINode>(I); });
            // An atomic may be one side of a wait for the other lanes.
            return Copied <= MaxCopied && none_of(*B, [](Instruction &I) {
                     return isConvergent(I) || I.isAtomic() || I.isVolatile();
                   });
          }))
        return Guard{&L, Branch, Passes};
    }
  }
  return std::nullopt;
}

static void unswitch(const Guard &G) {
  IRBuilder<> B(G.Guarded->getLoopPreheader()->getTerminator());
  // The loop may have ended before it came to test the condition.
  Value *Holds = B.CreateFreeze(G.Branch->getCondition());
  ValueToValueMapTy Copies;
  cloneLoopUnless(*G.Guarded, G.Passes ? Holds : B.CreateNot(Holds), Copies);
  cast<BranchInst>(Copies[G.Branch])->setCondition(B.getInt1(!G.Passes));
  G.Branch->setCondition(B.getInt1(G.Passes));
}

static bool unswitchOne(Function &F, LLVMPasses &Passes) {
  auto FindAny = [&]() -> std::optional<Guard> {
    for (Loop *L : Passes.get<LoopAnalysis>(F).getLoopsInPreorder())
      if (auto Found = findGuard(*L, Passes.get<DominatorTreeAnalysis>(F)))
        return Found;
    return std::nullopt;
  };
  Passes.run(F, "loop-simplify,lcssa");
  std::optional<Guard> Found = FindAny();
  if (!Found)
    return false;
  report(Severity::Remark, *Found->Branch,
         "this guard is moved out of its loop of warp operations");
  unswitch(*Found);
  removeUnreachableBlocks(F);
  Passes.forget(F);
  Passes.run(F, "instsimplify,simplifycfg,loop(loop-deletion)");
  return true;
}

void forge::unswitchGuards(Module &M) {
  LLVMPasses Passes(M);
  for (Function &F : M) {
    if (F.isDeclaration() || Passes.get<LoopAnalysis>(F).empty())
      continue;
    // Each takes time in the size of the whole function.
    constexpr unsigned MaxGuards = 8;
    for (unsigned Count = 0; Count < MaxGuards && unswitchOne(F, Passes);)
      if (++Count == MaxGuards)
        report(Severity::Remark, F,
               "no more than " + Twine(MaxGuards) +
                   " guards are moved out of loops");
    Passes.run(F, "instsimplify,simplifycfg");
  }
}
