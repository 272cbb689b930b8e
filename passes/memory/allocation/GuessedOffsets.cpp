// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/allocation/GuessedOffsets.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;
using namespace forge;

uint64_t GuessedOffsets::lookUp(Value *V, unsigned Depth) {
  constexpr unsigned MostDepth = 64;
  if (auto *Number = dyn_cast<ConstantInt>(V))
    return Number->getLimitedValue();
  if (auto Entry = Known.find(V); Entry != Known.end())
    return Entry->second;
  auto *Op = dyn_cast<Operator>(V);
  if (!Op || Depth > MostDepth || !V->getType()->isIntOrPtrTy())
    return 0;
  Known[V] = 0;
  uint64_t Computed = compute(*Op, Depth + 1);
  return Known[V] = Computed;
}

uint64_t GuessedOffsets::compute(Operator &Op, unsigned Depth) {
  auto Operand = [&](unsigned I) { return lookUp(Op.getOperand(I), Depth); };
  if (auto *Step = dyn_cast<GEPOperator>(&Op)) {
    unsigned Bits = Layout.getIndexTypeSizeInBits(Op.getType());
    SmallMapVector<Value *, APInt, 4> Indices;
    APInt Offset(Bits, 0);
    if (Step->collectOffset(Layout, Bits, Indices, Offset))
      for (auto &[Index, Scale] : Indices)
        Offset += Scale * lookUp(Index, Depth);
    return Operand(0) + Offset.getZExtValue();
  }
  if (auto *Phi = dyn_cast<PHINode>(&Op)) {
    BinaryOperator *Next;
    Value *Start, *Step;
    if (matchSimpleRecurrence(Phi, Next, Start, Step) &&
        isa<ConstantInt>(Step) && !cast<ConstantInt>(Step)->isOne())
      return lookUp(Start, Depth) + When.Round * lookUp(Step, Depth);
    return Op.getType()->isPointerTy() ? Operand(0) : When.Stage;
  }
  if (Op.getOpcode() == Instruction::Select)
    return Operand(Operand(0) ? 1 : 2);
  if (is_contained({Instruction::PtrToInt, Instruction::IntToPtr},
                   Op.getOpcode()) ||
      isa<FreezeInst>(Op))
    return uint32_t(Operand(0));
  if (auto *Call = dyn_cast<CallInst>(&Op))
    switch (Call->getIntrinsicID()) {
    case Intrinsic::amdgcn_workitem_id_x:
      return When.Wave + When.Lane;
    case Intrinsic::amdgcn_mbcnt_lo:
    case Intrinsic::amdgcn_mbcnt_hi:
      return Operand(0) ? When.Lane : Operand(1);
    case Intrinsic::amdgcn_readfirstlane:
    case Intrinsic::amdgcn_readlane:
      return Operand(0);
    default:
      break;
    }
  SmallVector<Constant *> Operands;
  for (Value *V : Op.operands())
    if (V->getType()->isIntegerTy())
      Operands.push_back(ConstantInt::get(
          V->getType(), APInt(64, lookUp(V, Depth))
                            .zextOrTrunc(V->getType()->getIntegerBitWidth())));
    else if (isa<Function>(V))
      Operands.push_back(cast<Function>(V));
    else
      return 0;
  auto *I = dyn_cast<Instruction>(&Op);
  auto *Folded = dyn_cast_or_null<ConstantInt>(
      I ? ConstantFoldInstOperands(I, Operands, Layout)
      : Operands.size() == 2
          ? ConstantFoldBinaryOpOperands(Op.getOpcode(), Operands[0],
                                         Operands[1], Layout)
          : nullptr);
  return Folded ? Folded->getLimitedValue() : 0;
}
