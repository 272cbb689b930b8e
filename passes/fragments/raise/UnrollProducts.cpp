// Unrolls a K loop that adds one MMA to each accumulator, so that two or more
// iterations can become one instruction of a wider K, with wider loads. A loop
// of a single MMA is unrolled further, to have several loads in flight.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/fragments/Passes.h"
#include "passes/fragments/layout/InstructionChoice.h"
#include "passes/fragments/raise/MatrixCalls.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/support/CleanUp.h"
#include "passes/support/Unroll.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace forge;

/// Whether \p Mma accumulates the result of another in this iteration.
static bool continuesChain(const CallInst &Mma) {
  const Value *Sum = Mma.getArgOperand(Mma.arg_size() - 1);
  while (isa<BitCastInst, ExtractValueInst>(Sum))
    Sum = cast<Instruction>(Sum)->getOperand(0);
  const auto *Producer = dyn_cast<CallInst>(Sum);
  return Producer && Producer->getParent() == Mma.getParent();
}

/// The whole warp runs a loop of one block that has an MMA, so its iterations
/// may be regrouped. Stores would keep the loads of two iterations apart.
static unsigned unrollCount(const Loop &L, const KernelConfig &Config) {
  constexpr unsigned MaxCount = 4;
  if (L.getNumBlocks() != 1 || (hasUnrollTransformation(&L) & TM_Disable))
    return 1;
  unsigned Count = 1, Mmas = 0;
  MmaSpec Last = {};
  for (const Instruction &I : *L.getHeader()) {
    std::optional<NvidiaOperation> Op = matrixOperationOf(I);
    if (!Op || Op->Kind == NvidiaOperation::WmmaStore ||
        Op->Kind == NvidiaOperation::StMatrix) {
      const auto *Call = dyn_cast<CallInst>(&I);
      if (I.mayWriteToMemory() || (Call && Call->isConvergent()))
        return 1;
    } else if (Op->Kind == NvidiaOperation::Mma ||
               Op->Kind == NvidiaOperation::WmmaMma) {
      if (continuesChain(cast<CallInst>(I)) || Op->isQuadPairMma())
        return 1;
      ++Mmas;
      Last = {Op->M, Op->N, Op->K, Op->Math, Op->Group, Op->Scales};
      while (Count < MaxCount &&
             gainsFromWiderK(
                 {Op->M, Op->N, Op->K * Count, Op->Math, Op->Group, Op->Scales},
                 Config))
        Count *= 2;
    }
  }
  return Mmas == 1 && runsOnMatrixCores(Last, Config) ? MaxCount : Count;
}

static void markWholeWarp(BasicBlock &B) {
  IRBuilder<> Builder(B.getTerminator());
  callBuiltin(Builder, Builtin::WholeWarp, "", Builder.getVoidTy());
}

void forge::unrollProducts(Module &M) {
  KernelConfig Config = getConfig(M);
  if (!letMatrixOperationsReturn(M))
    return;
  LLVMPasses Passes(M);
  bool Found = false;
  for (Function &F : M) {
    auto Gains = [&](Loop *L) { return unrollCount(*L, Config) > 1; };
    if (F.isDeclaration() ||
        none_of(Passes.get<LoopAnalysis>(F).getLoopsInPreorder(), Gains))
      continue;
    Found = true;
    Passes.run(F, "loop-simplify,lcssa");
    LoopInfo &Loops = Passes.get<LoopAnalysis>(F);
    for (Loop *L : filter_to_vector(Loops.getLoopsInPreorder(), Gains)) {
      unsigned Count = unrollCount(*L, Config);
      markWholeWarp(*L->getLoopPreheader());
      const Instruction &Before = *L->getLoopPreheader()->getTerminator();
      report(Severity::Remark, Before,
             "unrolling a loop of MMAs " + Twine(Count) +
                 " times, so that its iterations can join along K");
      if (!unroll(*L,
                  {.Count = Count,
                   .Runtime = true,
                   .AllowExpensiveTripCount = true},
                  Passes))
        report(Severity::Remark, F,
               "a loop of MMAs stays rolled: its trip count is unknown");
    }
    Passes.forget(F);
    cleanUp(F, Passes);
  }
  if (!Found)
    report(Severity::Remark, getKernel(M),
           "no loop of MMAs is unrolled: none is one block without stores, "
           "with a narrow K");
}
