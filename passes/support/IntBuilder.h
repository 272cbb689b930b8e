// A builder for the LLVM dialect's integer arithmetic, which folds constants.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_SUPPORT_INTBUILDER_H
#define FORGE_PASSES_SUPPORT_INTBUILDER_H

#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "passes/support/OpKinds.h"

namespace forge {

/// A value, or a number that takes the type of the other operand.
struct IntOperand {
  IntOperand(mlir::Value V) : Value(V) {}
  template <std::convertible_to<uint64_t> T>
  IntOperand(T Number) : Number(Number) {}

  mlir::Value Value;
  uint64_t Number = 0;
};

class IntBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using Predicate = mlir::LLVM::ICmpPredicate;
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// Inserts before \p Op, with its location.
  explicit IntBuilder(mlir::Operation *Op)
      : ImplicitLocOpBuilder(Op->getLoc(), Op) {}

  Value constant(mlir::Type T, uint64_t Number);
  Value integer(unsigned Bits, uint64_t Number) {
    return constant(getIntegerType(Bits), Number);
  }
  Value int1(bool Truth) { return integer(1, Truth); }
  Value int32(uint64_t Number) { return integer(32, Number); }
  Value poison(mlir::Type T) { return create<mlir::LLVM::PoisonOp>(T); }

  Value add(Value A, IntOperand B);
  Value sub(Value A, IntOperand B);
  Value mul(Value A, IntOperand B);
  Value bitAnd(Value A, IntOperand B);
  Value bitOr(Value A, IntOperand B);
  Value bitXor(Value A, IntOperand B);
  Value bitNot(Value A) { return bitXor(A, -1); }
  Value shiftLeft(Value A, IntOperand B);
  Value shiftRight(Value A, IntOperand B);
  Value compare(Predicate P, Value A, IntOperand B);
  Value equal(Value A, IntOperand B) { return compare(Predicate::eq, A, B); }
  Value notEqual(Value A, IntOperand B) { return compare(Predicate::ne, A, B); }
  Value select(Value Condition, Value IfTrue, Value IfFalse);

  /// Truncates, or extends.
  Value resize(Value V, unsigned Bits, bool Signed = false);
  Value bitcast(Value V, mlir::Type To);
  Value asInteger(Value V);

  /// \p Result is null for an intrinsic without one.
  Value intrinsic(const llvm::Twine &Name, mlir::Type Result,
                  mlir::ValueRange Arguments = {});

private:
  Value materialize(IntOperand Operand, Value Other);
  template <typename Op, typename Fold>
  Value binary(Value A, IntOperand B, uint64_t Identity, Fold Compute);
};

} // namespace forge

#endif
