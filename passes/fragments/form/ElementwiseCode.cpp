// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/form/ElementwiseCode.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/fragments/Motion.h"

using namespace mlir;
using namespace forge;

/// These work on a part of a register as they do on the whole.
static bool isBitwise(Operation *Op) {
  return isa<LLVM::AndOp, LLVM::OrOp, LLVM::XOrOp, LLVM::FreezeOp>(Op);
}

/// These too, but for a select's condition.
static bool worksOnAnyBits(Operation *Op) {
  return isBitwise(Op) ||
         (isa<LLVM::SelectOp>(Op) && Op->getOperand(0).getType().isInteger());
}

static unsigned scalarBits(Type T) { return bitWidth(getElementTypeOrSelf(T)); }

bool forge::isLanewise(Operation *Op) {
  if (!Op->getNumOperands() || Op->getNumResults() != 1 || !isLaneLocal(Op) ||
      isa<LLVM::ShuffleVectorOp, LLVM::BitcastOp>(Op))
    return false;
  auto Length = [](Type T) {
    unsigned Bits = scalarBits(T);
    return llvm::is_contained({1U, 4U, 8U, 16U, 32U, 64U}, Bits)
               ? bitWidth(T) / Bits
               : 0;
  };
  unsigned Lanes = Length(Op->getResult(0).getType());
  if (!Lanes || (Lanes > 1 && isa<LLVM::CallOp, LLVM::CallIntrinsicOp>(Op)))
    return false;
  return worksOnAnyBits(Op) || llvm::all_of(Op->getOperandTypes(), [&](Type T) {
           return Length(T) == Lanes;
         });
}

static bool isSameOperation(Operation *A, Operation *B) {
  return A->getName() == B->getName() &&
         A->getName().compareOpProperties(A->getPropertiesStorage(),
                                          B->getPropertiesStorage()) &&
         A->getOperandTypes() == B->getOperandTypes() &&
         A->getResultTypes() == B->getResultTypes();
}

static bool areOfOneKind(Value A, Value B) {
  Operation *First = withoutBitcasts(A).getDefiningOp(),
            *Second = withoutBitcasts(B).getDefiningOp();
  return First && Second ? First->getName() == Second->getName()
                         : First == Second;
}

/// LLVM orders the operands of each commutative op by itself.
static bool isMirrored(Operation *Op, Operation *Sample) {
  auto Matches = [&](unsigned Flip) {
    return areOfOneKind(Op->getOperand(Flip), Sample->getOperand(0)) &&
           areOfOneKind(Op->getOperand(Flip ^ 1), Sample->getOperand(1));
  };
  return isCommutative(Op) && !Matches(0) && Matches(1);
}

std::optional<ElementwiseStep>
ElementwiseStep::match(const ElementList &Results) {
  const Element &First = Results.Elements[0];
  Operation *Sample = First.Source ? First.Source.getDefiningOp() : nullptr;
  if (!Sample || !isLanewise(Sample))
    return std::nullopt;
  bool AnyBits = worksOnAnyBits(Sample);
  unsigned Width = AnyBits ? Results.Bits : scalarBits(First.Source.getType());
  ElementwiseStep Step{
      Sample, {}, AnyBits ? 0 : First.Offset % Width, Results.Bits};
  if (Step.Offset + Step.Bits > Width)
    return std::nullopt;

  for (OpOperand &Operand : Sample->getOpOperands()) {
    unsigned Index = Operand.getOperandNumber();
    bool IsCondition = AnyBits && isa<LLVM::SelectOp>(Sample) && Index == 0;
    ElementList &List = Step.Operands.emplace_back();
    List.Bits =
        AnyBits && !IsCondition ? Width : scalarBits(Operand.get().getType());
    for (const Element &One : Results.Elements) {
      Operation *Op = One.Source ? One.Source.getDefiningOp() : nullptr;
      if (!Op || !isSameOperation(Op, Sample) ||
          (!AnyBits && One.Offset % Width != Step.Offset))
        return std::nullopt;
      unsigned Offset = IsCondition ? 0
                        : AnyBits   ? One.Offset
                                    : One.Offset / Width * List.Bits;
      List.Elements.push_back(traceElement(
          Op->getOperand(Index ^ isMirrored(Op, Sample)), Offset, List.Bits));
    }
  }
  return Step;
}

Value ElementwiseStep::apply(Emitter &E, ArrayRef<Value> Elements) const {
  Operation *Op = Sample->clone();
  Value Result = Op->getResult(0);
  if (worksOnAnyBits(Sample)) {
    Op->setOperands(Elements);
    Result.setType(Elements.back().getType());
    // Fast-math flags mean nothing on an integer.
    if (auto Select = dyn_cast<LLVM::SelectOp>(Op))
      Select.setFastmathFlags(LLVM::FastmathFlags::none);
  } else {
    for (auto [Operand, Element] : llvm::zip(Op->getOpOperands(), Elements))
      Operand.set(E.bitcast(Element, getElementTypeOrSelf(Operand.get())));
    Result.setType(getElementTypeOrSelf(Result));
  }
  E.insert(Op);
  return E.extractBits(Result, Offset, Bits);
}
