// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/support/IntBuilder.h"

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

Value IntBuilder::constant(Type T, uint64_t Number) {
  return create<ConstantOp>(
      T, APInt(64, Number).sextOrTrunc(T.getIntOrFloatBitWidth()));
}

Value IntBuilder::materialize(IntOperand Operand, Value Other) {
  return Operand.Value ? Operand.Value
                       : constant(Other.getType(), Operand.Number);
}

template <typename Op, typename Fold>
Value IntBuilder::binary(Value A, IntOperand B, uint64_t Identity,
                         Fold Compute) {
  if (bitWidth(A.getType()) > 64)
    return create<Op>(A, materialize(B, A));
  uint64_t Ones = llvm::maskTrailingOnes<uint64_t>(bitWidth(A.getType()));
  std::optional<uint64_t> Left = constantOf(A);
  std::optional<uint64_t> Right =
      B.Value ? constantOf(B.Value) : B.Number & Ones;
  if (Left && Right)
    return constant(A.getType(), Compute(*Left, *Right));
  if (Right == (Identity & Ones))
    return A;
  return create<Op>(A, materialize(B, A));
}

Value IntBuilder::add(Value A, IntOperand B) {
  return binary<AddOp>(A, B, 0, std::plus());
}

Value IntBuilder::sub(Value A, IntOperand B) {
  return binary<SubOp>(A, B, 0, std::minus());
}

Value IntBuilder::mul(Value A, IntOperand B) {
  return binary<MulOp>(A, B, 1, std::multiplies());
}

Value IntBuilder::bitAnd(Value A, IntOperand B) {
  return binary<AndOp>(A, B, -1, std::bit_and());
}

Value IntBuilder::bitOr(Value A, IntOperand B) {
  return binary<OrOp>(A, B, 0, std::bit_or());
}

Value IntBuilder::bitXor(Value A, IntOperand B) {
  return binary<XOrOp>(A, B, 0, std::bit_xor());
}

Value IntBuilder::shiftLeft(Value A, IntOperand B) {
  return binary<ShlOp>(A, B, 0, [](uint64_t X, uint64_t N) { return X << N; });
}

Value IntBuilder::shiftRight(Value A, IntOperand B) {
  return binary<LShrOp>(A, B, 0, [](uint64_t X, uint64_t N) { return X >> N; });
}

Value IntBuilder::compare(Predicate P, Value A, IntOperand B) {
  return create<ICmpOp>(P, A, materialize(B, A));
}

Value IntBuilder::select(Value Condition, Value IfTrue, Value IfFalse) {
  return IfTrue == IfFalse ? IfTrue
                           : create<SelectOp>(Condition, IfTrue, IfFalse);
}

Value IntBuilder::resize(Value V, unsigned Bits, bool Signed) {
  Type To = getIntegerType(Bits);
  if (V.getType() == To)
    return V;
  if (bitWidth(V.getType()) > Bits)
    return create<TruncOp>(To, V);
  if (Signed)
    return create<SExtOp>(To, V);
  return create<ZExtOp>(To, V);
}

Value IntBuilder::bitcast(Value V, Type To) {
  V = withoutBitcasts(V);
  return V.getType() == To ? V : create<BitcastOp>(To, V);
}

Value IntBuilder::asInteger(Value V) {
  return bitcast(V, getIntegerType(bitWidth(V.getType())));
}

Value IntBuilder::intrinsic(const Twine &Name, Type Result,
                            ValueRange Arguments) {
  if (Result)
    return create<CallIntrinsicOp>(Result, getStringAttr(Name), Arguments)
        .getResult(0);
  create<CallIntrinsicOp>(getStringAttr(Name), Arguments);
  return nullptr;
}
