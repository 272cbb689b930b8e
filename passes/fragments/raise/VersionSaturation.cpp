// Gives a loop of saturating integer MMAs a copy with plain ones, for the trip
// counts at which no sum can overflow. AMD's instructions do not saturate, so
// that takes a vector instruction for each element and MMA, and keeps MMAs from
// joining along K.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/Passes.h"
#include "passes/fragments/raise/MatrixCalls.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/support/CleanUp.h"
#include "passes/support/CloneLoop.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

constexpr StringLiteral Saturating = ".satfinite";

static std::optional<NvidiaOperation> saturatingMma(const Value *V) {
  const auto *I = dyn_cast<Instruction>(V);
  std::optional<NvidiaOperation> Op = I ? matrixOperationOf(*I) : std::nullopt;
  return Op && Op->Math.Kind == Variant::SatFinite && isInteger(Op->Math.A)
             ? Op
             : std::nullopt;
}

namespace {

/// Bounds the sums of a loop. A value may be several words side by side, and
/// each word of it is within its bound.
class SumBounds {
public:
  explicit SumBounds(const Loop &L) : L(L) {}

  /// How far the MMAs of one iteration can take any sum from zero. Empty unless
  /// all sums start at zero, and only these MMAs change them.
  std::optional<uint64_t> ofIteration(ArrayRef<CallInst *> Mmas);

private:
  std::optional<uint64_t> growthUpTo(Value *V);
  std::optional<uint64_t> compute(Instruction &I);

  const Loop &L;
  DenseMap<Value *, std::optional<uint64_t>> Known;
  SmallVector<Value *> Pending;
};

} // namespace

/// The operands of \p I whose whole words it only moves. Empty if it does more.
static SmallVector<Value *, 2> movedWords(Instruction &I) {
  constexpr unsigned Word = 32;
  auto IsWords = [&](Value *V) {
    return V->getType()->getScalarSizeInBits() % Word == 0;
  };
  Value *A = nullptr, *B = nullptr;
  if (!IsWords(&I) || !I.getNumOperands() || !IsWords(I.getOperand(0)))
    return {};
  if (isa<ExtractValueInst, ExtractElementInst, BitCastInst, TruncInst,
          ZExtInst>(I) ||
      match(&I, m_LogicalShift(m_Value(), m_SpecificInt(Word))) ||
      match(&I, m_And(m_Value(), m_SpecificInt(UINT32_MAX))))
    return {I.getOperand(0)};
  if (isa<InsertElementInst, ShuffleVectorInst>(I))
    return {I.getOperand(0), I.getOperand(1)};
  if (match(&I, m_c_Or(m_Shl(m_Value(A), m_SpecificInt(Word)),
                       m_ZExt(m_Value(B)))) &&
      I.getType()->isIntegerTy(2 * Word) && B->getType()->isIntegerTy(Word))
    return {A, B};
  return {};
}

std::optional<uint64_t> SumBounds::compute(Instruction &I) {
  if (auto *Phi = dyn_cast<PHINode>(&I);
      Phi && I.getParent() == L.getHeader()) {
    Pending.push_back(Phi->getIncomingValueForBlock(L.getLoopLatch()));
    return growthUpTo(Phi->getIncomingValueForBlock(L.getLoopPreheader()));
  }
  SmallVector<Value *, 2> Sources = movedWords(I);
  uint64_t Added = 0, Most = 0;
  if (std::optional<NvidiaOperation> Mma = saturatingMma(&I)) {
    auto Largest = [](Format F) {
      return 1ULL << (bitsOf(F) - (F == Format::S8 || F == Format::S4));
    };
    Added = Mma->K * Largest(Mma->Math.A) * Largest(Mma->Math.B);
    auto Arguments = cast<CallInst>(I).args();
    Sources.assign(Arguments.end() - Mma->registersOf(Role::C),
                   Arguments.end());
  } else if (isa<PHINode>(I)) {
    Sources.assign(I.value_op_begin(), I.value_op_end());
  }
  for (Value *Source : Sources) {
    std::optional<uint64_t> Growth = growthUpTo(Source);
    if (!Growth)
      return std::nullopt;
    Most = std::max(Most, *Growth);
  }
  return Sources.empty() ? std::nullopt : std::optional(Most + Added);
}

std::optional<uint64_t> SumBounds::growthUpTo(Value *V) {
  if (match(V, m_CombineOr(m_Zero(), m_Poison())))
    return 0;
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !L.contains(I))
    return std::nullopt;
  if (auto Found = Known.find(V); Found != Known.end())
    return Found->second;
  std::optional<uint64_t> Growth = compute(*I);
  return Known[V] = Growth;
}

std::optional<uint64_t> SumBounds::ofIteration(ArrayRef<CallInst *> Mmas) {
  uint64_t Most = 0;
  for (Pending.assign(Mmas.begin(), Mmas.end()); !Pending.empty();) {
    std::optional<uint64_t> Growth = growthUpTo(Pending.pop_back_val());
    if (!Growth)
      return std::nullopt;
    Most = std::max(Most, *Growth);
  }
  return Most;
}

static void stopSaturating(CallInst &Mma) {
  Function &Old = *Mma.getCalledFunction();
  auto [Before, After] = Old.getName().split(Saturating);
  Mma.setCalledFunction(Mma.getModule()->getOrInsertFunction(
      (Before + After).str(), Old.getFunctionType(), Old.getAttributes()));
}

/// Whether the function has changed.
static bool version(Loop &L, ScalarEvolution &Evolution) {
  SmallVector<CallInst *> Mmas;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (saturatingMma(&I))
        Mmas.push_back(cast<CallInst>(&I));
  if (Mmas.empty() || !L.isLoopSimplifyForm() || !L.isSafeToClone())
    return false;
  std::optional<uint64_t> Growth = SumBounds(L).ofIteration(Mmas);
  const SCEV *Repeats = Evolution.getBackedgeTakenCount(&L);
  Instruction *Entry = L.getLoopPreheader()->getTerminator();
  SCEVExpander Expander(Evolution, Entry->getDataLayout(), "");
  if (!Growth || isa<SCEVCouldNotCompute>(Repeats) ||
      !Expander.isSafeToExpandAt(Repeats, Entry)) {
    report(Severity::Remark, *Mmas.front(),
           Twine("this MMA saturates: ") +
               (Growth ? "its loop's trip count is not known"
                       : "its sum is not known to start at zero"));
    return false;
  }
  uint64_t SafeTrips = INT32_MAX / *Growth;
  report(Severity::Remark, *Mmas.front(),
         "this MMA need not saturate for up to " + Twine(SafeTrips) +
             " iterations");
  if (Evolution.getUnsignedRangeMax(Repeats).uge(SafeTrips)) {
    IRBuilder<> B(Entry);
    Value *Count = Expander.expandCodeFor(Repeats, nullptr, Entry);
    Value *IsSafe =
        B.CreateICmpULT(Count, ConstantInt::get(Count->getType(), SafeTrips));
    ValueToValueMapTy Copies;
    cloneLoopUnless(L, IsSafe, Copies,
                    MDBuilder(B.getContext()).createLikelyBranchWeights());
  }
  for (CallInst *Mma : Mmas)
    stopSaturating(*Mma);
  return true;
}

void forge::versionSaturation(Module &M) {
  if (none_of(M, [](Function &F) {
        return matrixOpcodeOf(F.getName()) && F.getName().contains(Saturating);
      }))
    return;
  letMatrixOperationsReturn(M);
  LLVMPasses Passes(M);
  Function &Kernel = getKernel(M);
  Passes.run(Kernel, "loop-simplify,lcssa");
  SmallVector<BasicBlock *> Headers;
  for (Loop *L : Passes.get<LoopAnalysis>(Kernel).getLoopsInPreorder())
    if (L->isInnermost())
      Headers.push_back(L->getHeader());
  for (BasicBlock *Header : Headers)
    if (version(*Passes.get<LoopAnalysis>(Kernel).getLoopFor(Header),
                Passes.get<ScalarEvolutionAnalysis>(Kernel)))
      Passes.forget(Kernel);
  cleanUp(Kernel, Passes);
}
