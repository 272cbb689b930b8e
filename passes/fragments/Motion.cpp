// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/Motion.h"
#include "dialects/Edges.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Transforms/RegionUtils.h"
#include "passes/support/OpKinds.h"

using namespace mlir;
using namespace forge;

SmallVector<LLVM::LLVMFuncOp> forge::matrixFunctions(ModuleOp M) {
  SmallVector<LLVM::LLVMFuncOp> Functions;
  for (auto Function : M.getOps<LLVM::LLVMFuncOp>())
    if (llvm::any_of(Function.getBody().getOps(), [](Operation &Op) {
          return Op.getNumResults() && isFragment(Op.getResult(0));
        }))
      Functions.push_back(Function);
  return Functions;
}

bool forge::isMovableInBlock(Operation *Op) {
  return isa<PackOp, UnpackOp, GatherOp, MmaOp, MapOp, ConvertLayoutOp>(Op) ||
         isLaneLocal(Op) || (Op->getNumResults() && isPure(Op));
}

bool forge::sinkWithUsers(Operation *Op, Operation *End) {
  llvm::SetVector<Operation *> Users;
  Users.insert(Op);
  for (size_t I = 0; I < Users.size(); ++I)
    for (Operation *User : Users[I]->getUsers()) {
      if (User->getBlock() != End->getBlock() || End->isBeforeInBlock(User))
        continue;
      if (User == End || !isMovableInBlock(User))
        return false;
      Users.insert(User);
    }
  auto InOrder = Users.takeVector();
  llvm::sort(InOrder,
             [](Operation *A, Operation *B) { return A->isBeforeInBlock(B); });
  for (Operation *User : llvm::reverse(InOrder))
    if (User->isBeforeInBlock(End))
      User->moveAfter(End);
  return true;
}

bool forge::onlyReads(Operation *Op) {
  return wouldOpBeTriviallyDead(Op) || isWaveWideCall(Op) ||
         isa<WholeWarpOp>(Op);
}

Operation *forge::commonLoadPoint(ArrayRef<Operation *> Loads) {
  if (!llvm::all_equal(llvm::map_range(
          Loads, [](Operation *Load) { return Load->getBlock(); })))
    return nullptr;
  auto [First, Last] = std::minmax_element(
      Loads.begin(), Loads.end(),
      [](Operation *A, Operation *B) { return A->isBeforeInBlock(B); });
  for (Operation *Op = *First; Op != *Last; Op = Op->getNextNode())
    if (!onlyReads(Op))
      return nullptr;
  return *Last;
}

Value forge::sentAlong(BlockOperand &Edge, Value Received) {
  auto Argument = cast<BlockArgument>(Received.getDefiningOp()->getOperand(0));
  Value Sent = passedAlong(Edge)[Argument.getArgNumber()];
  return Sent.getDefiningOp<ToEdgeOp>().getFragment();
}

Value forge::receivedFrom(Operation *Edge) {
  Value Argument = Edge->hasOneUse() ? receiverOf(*Edge->use_begin()) : Value();
  return Argument && Argument.hasOneUse() &&
                 isa<FromEdgeOp>(*Argument.user_begin())
             ? Argument.user_begin()->getResult(0)
             : Value();
}

void forge::eraseDeadCode(LLVM::LLVMFuncOp Function) {
  IRRewriter Rewriter(Function);
  (void)simplifyRegions(Rewriter, Function->getRegions(),
                        /*mergeBlocks=*/false);
}
