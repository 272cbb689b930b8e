// AMD's GPUs have no arithmetic on four bytes, so the back end takes a word
// apart for __vsub4, __vcmpne4 and their kin, with which quantised weights are
// unpacked. A few instructions on the whole word do the same, if each byte's
// top bit is kept out of the carries.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

constexpr uint32_t Tops = 0x80808080, Rests = ~Tops;

namespace {

class WordBuilder : public IRBuilder<> {
public:
  using IRBuilder::IRBuilder;

  /// The word that \p I computes, or null.
  Value *compute(Instruction &I);

private:
  KnownBits known(Value *Word) const {
    return computeKnownBits(Word, GetInsertBlock()->getDataLayout());
  }
  Value *wordOf(Value *Bytes);
  Value *masked(Value *Word, uint32_t Mask);
  Value *flipTops(Value *Word, Value *A, Value *B, uint32_t Also);
  Value *differs(Value *A, Value *B);
  Value *evidentExtreme(MinMaxIntrinsic &Extreme, Value *A, Value *B);
};

} // namespace

static bool isWord(Value *Bytes) {
  Value *Word = nullptr;
  return isa<LoadInst, ConstantDataVector, ConstantAggregateZero>(Bytes) ||
         (match(Bytes, m_BitCast(m_Value(Word))) &&
          Word->getType()->isIntegerTy());
}

Value *WordBuilder::wordOf(Value *Bytes) {
  if (auto *Cast = dyn_cast<BitCastInst>(Bytes))
    return Cast->getOperand(0);
  // One byte of poison must not spread to the others.
  if (isa<LoadInst>(Bytes))
    return CreateBitCast(CreateFreeze(Bytes), getInt32Ty());
  return ConstantFoldCastOperand(Instruction::BitCast, cast<Constant>(Bytes),
                                 getInt32Ty(),
                                 GetInsertBlock()->getDataLayout());
}

Value *WordBuilder::masked(Value *Word, uint32_t Mask) {
  KnownBits Bits = known(Word);
  if (!(Mask & ~(Bits.Zero | Bits.One).getZExtValue()))
    return getInt32(Mask & Bits.One.getZExtValue());
  return Bits.getMaxValue().getZExtValue() & ~Mask ? CreateAnd(Word, Mask)
                                                   : Word;
}

/// Each of \p Word's top bits, XORed with those of the three others.
Value *WordBuilder::flipTops(Value *Word, Value *A, Value *B, uint32_t Also) {
  return CreateXor(Word, CreateXor(masked(CreateXor(A, B), Tops), Also));
}

/// The top bit of each byte in which the two differ.
Value *WordBuilder::differs(Value *A, Value *B) {
  Value *Bits = match(B, m_Zero()) ? A : CreateXor(A, B);
  return CreateAnd(
      CreateOr(CreateAdd(masked(Bits, Rests), getInt32(Rests)), Bits), Tops);
}

/// As where a sum of small numbers cannot saturate.
Value *WordBuilder::evidentExtreme(MinMaxIntrinsic &Extreme, Value *A,
                                   Value *B) {
  KnownBits Left = known(A), Right = known(B);
  return all_of(seq(4),
                [&](unsigned Byte) {
                  return ICmpInst::compare(Left.extractBits(8, 8 * Byte),
                                           Right.extractBits(8, 8 * Byte),
                                           ICmpInst::getNonStrictPredicate(
                                               Extreme.getPredicate())) == true;
                })
             ? A
             : nullptr;
}

Value *WordBuilder::compute(Instruction &I) {
  auto *Test = isa<SExtInst, ZExtInst>(I) ? dyn_cast<ICmpInst>(I.getOperand(0))
                                          : nullptr;
  auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I);
  Instruction &Op = Test ? *Test : I;
  if (!(Extreme || I.isBitwiseLogicOp() || (Test && Test->isEquality()) ||
        is_contained({Instruction::Add, Instruction::Sub}, I.getOpcode())) ||
      Op.getOperand(0)->getType() != I.getType() || !isWord(Op.getOperand(0)) ||
      !isWord(Op.getOperand(1)))
    return nullptr;
  Value *A = wordOf(Op.getOperand(0)), *B = wordOf(Op.getOperand(1));
  if (Extreme)
    return evidentExtreme(*Extreme, A, B);
  if (Test) {
    Value *Holds = differs(A, B);
    if (Test->getPredicate() == ICmpInst::ICMP_EQ)
      Holds = CreateXor(Holds, Tops);
    Value *Ones = CreateLShr(Holds, 7);
    return isa<ZExtInst>(I) ? Ones : CreateSub(CreateShl(Holds, 1), Ones);
  }
  if (I.isBitwiseLogicOp())
    return CreateBinOp(cast<BinaryOperator>(I).getOpcode(), A, B);
  Value *RestOfB = masked(B, Rests);
  return I.getOpcode() == Instruction::Add
             ? flipTops(CreateAdd(masked(A, Rests), RestOfB), A, B, 0)
             : flipTops(CreateSub(CreateOr(A, Tops), RestOfB), A, B, Tops);
}

void forge::computeBytesInWords(Module &M) {
  Type *Bytes = FixedVectorType::get(Type::getInt8Ty(M.getContext()), 4);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    SmallVector<WeakTrackingVH> Replaced;
    for (BasicBlock *Block : ReversePostOrderTraversal(&F))
      for (Instruction &I : *Block) {
        if (I.getType() != Bytes)
          continue;
        WordBuilder B(&I);
        if (Value *Word = B.compute(I)) {
          I.replaceAllUsesWith(B.Insert(new BitCastInst(Word, Bytes)));
          Replaced.push_back(&I);
        }
      }
    if (!Replaced.empty())
      report(Severity::Remark, F,
             Twine(Replaced.size()) +
                 " operations on four bytes leave their word whole");
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
  }
}
