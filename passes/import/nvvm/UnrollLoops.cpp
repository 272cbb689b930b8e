// Unrolls fully the constant loops that nvcc would, and that the next passes
// need gone: a local array or fragment stays in registers only if every index
// is a constant, and only a constant shuffle becomes a DPP move. Partial
// unrolling is left to LLVM, after lowering.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/import/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/support/CleanUp.h"
#include "passes/support/Unroll.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace forge;

// The most instructions that a loop may become, by why it is unrolled.
constexpr uint64_t PragmaBudget = 32768, FragmentBudget = 32768,
                   ArrayBudget = 4096, ShuffleBudget = 1024;

/// A larger body in which a loop was just unrolled is cleaned up before it is
/// copied, and not in each copy.
constexpr uint64_t MostUntidyInstructions = 2048;

static uint64_t sizeOf(const Loop &L) {
  uint64_t Size = 0;
  for (BasicBlock *Block : L.blocks())
    Size += Block->size();
  return Size;
}

static bool hasMatrixCalls(Module &M) {
  return any_of(M, [](Function &F) {
    return is_contained({Builtin::Mma, Builtin::Wmma, Builtin::GroupMma},
                        builtinOf(F).Kind);
  });
}

/// Whether \p V is computed from the loop's own counters, without memory.
static bool followsCounter(const Value *V, const Loop &L, unsigned Depth = 8) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Depth || !L.contains(I) || I->mayReadFromMemory())
    return false;
  if (isa<PHINode>(I) && I->getParent() == L.getHeader())
    return true;
  return any_of(I->operands(), [&](const Value *Operand) {
    return followsCounter(Operand, L, Depth - 1);
  });
}

static bool indexesLocalArray(const Instruction &I, const Loop &L) {
  if (!I.mayReadOrWriteMemory())
    return false;
  return any_of(I.operands(), [&](const Value *Operand) {
    if (!Operand->getType()->isPointerTy())
      return false;
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Operand, Objects);
    return any_of(Objects, IsaPred<AllocaInst>) && followsCounter(Operand, L);
  });
}

static bool shufflesByCounter(const Instruction &I, const Loop &L) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && builtinOf(I) == Builtin::Shuffle &&
         followsCounter(Call->getArgOperand(Call->arg_size() - 2), L);
}

/// False for `for (int I = Width; I; I >>= 1)`, whose limit of 32 trips comes
/// only from the type. Most copies of its body would never run.
static bool hasLikelyLimit(const Loop &L, unsigned Trips,
                           ScalarEvolution &Evolution) {
  constexpr unsigned FewTrips = 16;
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  return Trips <= FewTrips || any_of(Exiting, [&](BasicBlock *Block) {
           return Evolution.getSmallConstantTripCount(&L, Block) != 0;
         });
}

/// Each copy of such a loop could become a yield point, and the back end takes
/// minutes over a few dozen of those.
static bool holdsPollingLoop(const Loop &L) {
  return any_of(L, [](const Loop *Inner) {
    return any_of(Inner->blocks(), [](BasicBlock *Block) {
      return any_of(*Block, [](Instruction &I) {
        return isa<LoadInst>(I) && (I.isVolatile() || I.isAtomic());
      });
    });
  });
}

static bool shouldUnroll(const Loop &L, uint64_t Trips, bool IsLikely,
                         bool IsMatrixCode) {
  TransformationMode Pragma = hasUnrollTransformation(&L);
  std::optional<int> Count =
      getOptionalIntLoopAttribute(&L, "llvm.loop.unroll.count");
  if ((Pragma & TM_Disable) || (Count && uint64_t(*Count) < Trips))
    return false;
  if (!IsLikely && holdsPollingLoop(L))
    return false;
  uint64_t Budget = IsLikely && Pragma & TM_Enable ? PragmaBudget : 0, Size = 0;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      ++Size;
      if (Budget < ArrayBudget && indexesLocalArray(I, L))
        Budget = IsMatrixCode ? FragmentBudget : ArrayBudget;
      if (IsLikely && Budget < ShuffleBudget && shufflesByCounter(I, L))
        Budget = ShuffleBudget;
    }
  if (Budget && Size * Trips > Budget)
    report(Severity::Remark, *L.getHeader()->getTerminator(),
           "a loop stays rolled: it would have over " + Twine(Budget) +
               " instructions");
  return Size * Trips <= Budget;
}

static bool unrollOnce(Function &F, LLVMPasses &Passes, bool IsMatrixCode) {
  auto &Loops = Passes.get<LoopAnalysis>(F);
  auto &Evolution = Passes.get<ScalarEvolutionAnalysis>(F);
  bool Changed = false;
  // Inner loops go first, and siblings in the program's order: for each loop,
  // LLVM walks back over the blocks before it, which unrolling merges.
  SmallVector<Loop *, 4> Nest = Loops.getLoopsInReverseSiblingPreorder();
  SmallPtrSet<Loop *, 8> Untidy;
  for (Loop *L : reverse(Nest)) {
    Loop *Parent = L->getParentLoop();
    if (Untidy.contains(L) && sizeOf(*L) > MostUntidyInstructions) {
      for (; Parent; Parent = Parent->getParentLoop())
        Untidy.insert(Parent);
      continue;
    }
    // A loop that may also leave early is unrolled up to its constant limit.
    constexpr unsigned MaxUncertainTrips = 64;
    unsigned Trips = Evolution.getSmallConstantMaxTripCount(L);
    if (Trips > MaxUncertainTrips)
      Trips = Evolution.getSmallConstantTripCount(L);
    if (!Trips || !shouldUnroll(*L, Trips, hasLikelyLimit(*L, Trips, Evolution),
                                IsMatrixCode))
      continue;
    Untidy.insert(Parent);
    report(Severity::Remark, *L->getHeader()->getTerminator(),
           "unrolling all " + Twine(Trips) + " iterations of a loop");
    Changed |= unroll(*L, {.Count = Trips, .Force = true}, Passes);
  }
  return Changed;
}

void forge::unrollLoops(Module &M) {
  LLVMPasses Passes(M);
  bool IsMatrixCode = hasMatrixCalls(M);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    // Unrolling one loop can make the bounds of those inside it constant.
    constexpr unsigned MaxSweeps = 8;
    for (unsigned Sweep = 0;
         Sweep < MaxSweeps && !Passes.get<LoopAnalysis>(F).empty(); ++Sweep) {
      Passes.run(F, "loop-simplify,lcssa");
      if (!unrollOnce(F, Passes, IsMatrixCode)) {
        if (!Sweep)
          report(Severity::Remark, F,
                 "no loop is unrolled: that takes a small constant trip count, "
                 "and a pragma, a local array or a shuffle");
        Passes.run(F, "instsimplify,simplifycfg");
        break;
      }
      Passes.forget(F);
      cleanUp(F, Passes);
    }
  }
}
