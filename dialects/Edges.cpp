// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Edges.h"

using namespace mlir;

SuccessorOperands forge::passedAlong(BlockOperand &Edge) {
  return cast<BranchOpInterface>(Edge.getOwner())
      .getSuccessorOperands(Edge.getOperandNumber());
}

SmallVector<Value> forge::incomingValues(BlockArgument Argument) {
  SmallVector<Value> Values;
  for (BlockOperand &Edge : Argument.getOwner()->getUses())
    Values.push_back(passedAlong(Edge)[Argument.getArgNumber()]);
  return Values;
}

BlockArgument forge::receiverOf(OpOperand &Operand) {
  auto Branch = dyn_cast<BranchOpInterface>(Operand.getOwner());
  return Branch ? Branch.getSuccessorBlockArgument(Operand.getOperandNumber())
                      .value_or(BlockArgument())
                : BlockArgument();
}

BlockArgument forge::duplicateArgument(BlockArgument Argument) {
  for (BlockOperand &Edge : Argument.getOwner()->getUses())
    passedAlong(Edge).append(passedAlong(Edge)[Argument.getArgNumber()]);
  return Argument.getOwner()->addArgument(Argument.getType(),
                                          Argument.getLoc());
}

void forge::replaceIncoming(BlockArgument Argument,
                            function_ref<Value(Value)> Replace) {
  for (BlockOperand &Edge : Argument.getOwner()->getUses()) {
    Value New = Replace(passedAlong(Edge)[Argument.getArgNumber()]);
    passedAlong(Edge).slice(Argument.getArgNumber(), 1).assign(New);
  }
}
