// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/import/math/Subnormals.h"
#include "dialects/Builtins.h"
#include "passes/kernel/KernelConfig.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;
using namespace forge;

constexpr unsigned Opcodes[] = {Instruction::FAdd,  Instruction::FSub,
                                Instruction::FMul,  Instruction::FDiv,
                                Instruction::FPExt, Instruction::FPTrunc};
constexpr Intrinsic::ID Intrinsics[] = {
    Intrinsic::fma,   Intrinsic::sqrt, Intrinsic::minnum, Intrinsic::maxnum,
    Intrinsic::floor, Intrinsic::ceil, Intrinsic::ldexp,  Intrinsic::frexp,
    Intrinsic::exp2,  Intrinsic::log2};

bool forge::flushesSubnormals(const Function &F) {
  return F.getDenormalMode(APFloat::IEEEsingle()) ==
         DenormalMode::getPreserveSign();
}

/// AMD's GPUs compute with bfloat16 in float.
static bool followsMode(Type *T) {
  return T->getScalarType()->isFloatTy() || T->getScalarType()->isBFloatTy();
}

bool forge::changesDenormalMode(const CallInst &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Callee && Callee->hasFnAttribute(OwnModeAttribute) &&
         flushesSubnormals(*Callee) != flushesSubnormals(*Call.getFunction()) &&
         any_of(instructions(*Callee), [](const Instruction &I) {
           return followsMode(I.getType()) ||
                  (isa<CallInst>(I) && !isa<IntrinsicInst>(I)) ||
                  any_of(I.operand_values(), [](const Value *V) {
                    return followsMode(V->getType());
                  });
         });
}

static bool conversionFollowsMode(Instruction &Convert) {
  Type *From = Convert.getOperand(0)->getType()->getScalarType();
  Type *To = Convert.getType()->getScalarType();
  if (From->isDoubleTy() || To->isDoubleTy())
    return followsMode(From) || followsMode(To);
  // Only CDNA 4 has an instruction for that. The others use integers.
  return To->isBFloatTy() &&
         getConfig(*Convert.getModule()).Gpu->Generation == CDNA4;
}

/// Empty if the mode does not matter.
static StringRef operationOf(Instruction &I) {
  if (isa<FPExtInst, FPTruncInst>(I))
    return conversionFollowsMode(I) ? I.getOpcodeName() : "";
  if (!I.getNumOperands() || !followsMode(I.getOperand(0)->getType()))
    return "";
  if (auto *Compare = dyn_cast<FCmpInst>(&I))
    return CmpInst::getPredicateName(Compare->getPredicate());
  if (auto *Call = dyn_cast<IntrinsicInst>(&I);
      Call && is_contained(Intrinsics, Call->getIntrinsicID()))
    return Intrinsic::getBaseName(Call->getIntrinsicID());
  return is_contained(Opcodes, I.getOpcode()) ? I.getOpcodeName() : "";
}

bool forge::isWidenedHalf(const Value *V) {
  while (const auto *Element = dyn_cast<ExtractElementInst>(V))
    V = Element->getVectorOperand();
  const auto *Widen = dyn_cast<FPExtInst>(V);
  return Widen && Widen->getSrcTy()->getScalarType()->isHalfTy();
}

void forge::keepSubnormals(Instruction &I) {
  StringRef Operation = operationOf(I);
  if (Operation.empty())
    return;
  SmallVector<Value *> Operands(I.operand_values());
  if (isa<CallInst>(I))
    Operands.pop_back();
  std::string Suffix = Operation.str();
  raw_string_ostream(Suffix)
      << ':' << *Operands[0]->getType() << ':' << *I.getType();
  IRBuilder<> B(&I);
  I.replaceAllUsesWith(
      callBuiltin(B, Builtin::Unflushed, Suffix, I.getType(), Operands));
  I.eraseFromParent();
}

/// Scales an operand or a result that the hardware's instruction would flush.
static Value *scaledExpOrLog(IRBuilderBase &B, Intrinsic::ID ID, Value *X) {
  Type *T = X->getType();
  if (auto *Vector = dyn_cast<FixedVectorType>(T)) {
    for (uint64_t I : seq(Vector->getNumElements()))
      X = B.CreateInsertElement(
          X, scaledExpOrLog(B, ID, B.CreateExtractElement(X, I)), I);
    return X;
  }
  bool IsExp = ID == Intrinsic::exp2;
  Value *IsTiny =
      B.CreateFCmpOLT(X, ConstantFP::get(T, IsExp ? -126 : 0x1p-126));
  Value *Shift =
      B.CreateSelect(IsTiny, ConstantFP::get(T, 24), ConstantFP::get(T, 0));
  Value *Scale =
      B.CreateSelect(IsTiny, ConstantFP::get(T, IsExp ? 0x1p-24 : 0x1p24),
                     ConstantFP::get(T, 1));
  if (IsExp)
    return B.CreateFMul(
        B.CreateUnaryIntrinsic(Intrinsic::amdgcn_exp2, B.CreateFAdd(X, Shift)),
        Scale);
  return B.CreateFSub(
      B.CreateUnaryIntrinsic(Intrinsic::amdgcn_log, B.CreateFMul(X, Scale)),
      Shift);
}

// The back end expands division, roots, exp2 and log2 for the function's mode.
// In double, a quotient or root rounds to the same float.
Value *forge::buildUnflushed(IRBuilderBase &B, const CallInst &Call,
                             ArrayRef<Value *> Operands) {
  StringRef Operation = builtinOf(Call).Suffix.split(':').first;
  Type *T = Call.getType();
  auto Wide = [&](unsigned I) {
    return B.CreateFPExt(Operands[I], T->getWithNewType(B.getDoubleTy()));
  };
  Intrinsic::ID ID = Operation.starts_with("llvm.")
                         ? Intrinsic::lookupIntrinsicID(Operation)
                         : Intrinsic::not_intrinsic;
  if (ID == Intrinsic::sqrt)
    return B.CreateFPTrunc(B.CreateUnaryIntrinsic(ID, Wide(0)), T);
  if (ID == Intrinsic::exp2 || ID == Intrinsic::log2)
    return scaledExpOrLog(B, ID, Operands[0]);
  if (ID)
    return B.CreateIntrinsic(T, ID, Operands);
  for (CmpInst::Predicate Predicate : CmpInst::FCmpPredicates())
    if (Operation == CmpInst::getPredicateName(Predicate))
      return B.CreateFCmp(Predicate, Operands[0], Operands[1]);
  unsigned Opcode = *find_if(Opcodes, [&](unsigned Candidate) {
    return Operation == Instruction::getOpcodeName(Candidate);
  });
  if (Opcode == Instruction::FDiv) {
    Value *Dividend = Wide(0);
    return B.CreateFPTrunc(B.CreateFDiv(Dividend, Wide(1)), T);
  }
  return Instruction::isCast(Opcode) ? B.CreateFPCast(Operands[0], T)
                                     : B.CreateNAryOp(Opcode, Operands);
}

Value *forge::flushSubnormal(IRBuilderBase &B, Value *X) {
  Value *Zero = B.CreateCopySign(Constant::getNullValue(X->getType()), X);
  return B.CreateSelect(B.createIsFPClass(X, fcSubnormal), Zero, X);
}
