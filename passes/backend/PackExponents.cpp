// A softmax scales and shifts each score before its exponential, with the same
// factor and the same maximum. CDNA does that for two floats in one packed
// instruction. LLVM's vectoriser starts only from stores and reductions, and so
// never looks behind an exponential.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/support/Mmas.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

static auto inputsOf(Instruction &I) {
  return make_range(I.op_begin(), I.op_end() - isa<CallInst>(I));
}

/// Whether one packed instruction can do both, and is the shorter way.
static bool canPack(Value *First, Value *Second) {
  auto *A = dyn_cast<Instruction>(First), *B = dyn_cast<Instruction>(Second);
  auto IsPackable = [](Instruction *I) {
    return I && I->hasOneUse() &&
           I->getParent() == I->user_back()->getParent() &&
           (is_contained(
                {Instruction::FAdd, Instruction::FSub, Instruction::FMul},
                I->getOpcode()) ||
            match(I, m_Intrinsic<Intrinsic::fma>())) &&
           // Such a conversion is free in v_fma_mix.
           none_of(inputsOf(*I), IsaPred<FPExtInst>);
  };
  return A != B && IsPackable(A) && IsPackable(B) &&
         A->getOpcode() == B->getOpcode() && A->hasSameSubclassOptionalData(B);
}

static Value *pack(IRBuilderBase &B, Value *First, Value *Second) {
  if (!canPack(First, Second)) {
    Value *Pair = PoisonValue::get(FixedVectorType::get(B.getFloatTy(), 2));
    return B.CreateInsertElement(
        B.CreateInsertElement(Pair, First, uint64_t(0)), Second, 1);
  }
  auto &Model = *cast<Instruction>(First);
  SmallVector<Value *, 3> Inputs;
  for (auto [Low, High] :
       zip_equal(inputsOf(Model), inputsOf(*cast<Instruction>(Second))))
    Inputs.push_back(pack(B, Low, High));
  return isa<CallInst>(Model)
             ? B.CreateFMA(Inputs[0], Inputs[1], Inputs[2], &Model)
             : B.CreateBinOpFMF(Instruction::BinaryOps(Model.getOpcode()),
                                Inputs[0], Inputs[1], &Model);
}

/// Moves \p First, with what needs it, down to \p Second. False if it cannot.
static bool bringTogether(Instruction &First, Instruction &Second) {
  constexpr unsigned Farthest = 64;
  SmallSetVector<Instruction *, 8> Moving;
  auto Follows = [&](Instruction &I) {
    return any_of(I.operand_values(), [&](Value *V) {
      return Moving.contains(dyn_cast<Instruction>(V));
    });
  };
  unsigned Passed = 0;
  for (Instruction &I : make_range(First.getIterator(), Second.getIterator())) {
    if (&I == &First || Follows(I))
      Moving.insert(&I);
    if (++Passed == Farthest ||
        (Moving.back() == &I && !isSafeToSpeculativelyExecute(&I)))
      return false;
  }
  if (Follows(Second))
    return false;
  for (Instruction *I : Moving)
    I->moveBefore(Second.getIterator());
  return true;
}

/// Where one FMA is all, packing gains less than it keeps from the MFMAs, which
/// cannot run beside it.
static bool isNaturalExponential(Instruction &I) {
  auto Scaled = m_FMul(m_Value(), m_Constant());
  return I.getType()->isFloatTy() &&
         match(&I, m_CombineOr(m_Intrinsic<Intrinsic::exp2>(Scaled),
                               m_Intrinsic<Intrinsic::amdgcn_exp2>(Scaled)));
}

static bool packOperands(Instruction &First, Instruction &Second) {
  Value *Low = First.getOperand(0), *High = Second.getOperand(0);
  if (!canPack(Low, High) || !bringTogether(First, Second))
    return false;
  IRBuilder<> B(&First);
  Value *Pair = pack(B, Low, High);
  First.setOperand(0, B.CreateExtractElement(Pair, uint64_t(0)));
  Second.setOperand(0, B.CreateExtractElement(Pair, 1));
  RecursivelyDeleteTriviallyDeadInstructions(Low);
  RecursivelyDeleteTriviallyDeadInstructions(High);
  return true;
}

void forge::packExponents(Module &M) {
  if (!(getConfig(M).Gpu->Generation & (CDNA2 | CDNA3 | CDNA4)) ||
      !hasMatrixInstructions(M))
    return;
  Function &Kernel = getKernel(M);
  unsigned Pairs = 0;
  for (BasicBlock &Block : Kernel) {
    Instruction *Waiting = nullptr;
    for (Instruction *Next : to_vector(make_pointer_range(
             make_filter_range(Block, isNaturalExponential)))) {
      bool IsPacked = Waiting && packOperands(*Waiting, *Next);
      Waiting = IsPacked ? nullptr : Next;
      Pairs += IsPacked;
    }
  }
  if (Pairs)
    report(Severity::Remark, Kernel,
           "the operands of " + Twine(Pairs) +
               " pairs of exponentials are packed");
}
