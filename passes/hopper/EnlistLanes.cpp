// Brings a warp's other lanes along to the bulk copies of its leader.
//
// This follows schedule-lanes, after which either arm of any branch may run
// first while the other's lanes stand still. So those lanes are free until the
// leader is through.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/Uniformity.h"
#include "passes/hopper/Leaders.h"
#include "passes/hopper/Passes.h"
#include "passes/kernel/BulkCopies.h"

namespace forge {
#define GEN_PASS_DEF_ENLISTLANES
#include "passes/hopper/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

namespace {

class Followers {
public:
  /// \p Warp is not asked after this.
  Followers(SingleLaneRegion Region, const GroupUniformity &Warp);
  void enlist(bool IsPacked);

private:
  Value fromLeader(WaveBuilder &B, Value V);
  void follow(Operation *Op);

  SingleLaneRegion Region;
  SmallVector<BrOp> Exits;
  /// The uses of values from outside that may differ between lanes.
  SmallVector<OpOperand *> Inputs;
  Value IsLeader;
  /// The hardware's lane.
  Value Leader;
};

Followers::Followers(SingleLaneRegion Found, const GroupUniformity &Warp)
    : Region(std::move(Found)), Exits(splitExits(Region)) {
  Region.Blocks.insert(
      splitEdge(Region.Branch->getBlockOperands()[Region.Side]));
  for (Block *Inside : Region.Blocks)
    for (Operation &Op : *Inside)
      for (OpOperand &Use : Op.getOpOperands())
        if (!Region.Blocks.contains(Use.get().getParentBlock()) &&
            !Warp.facts(Use.get()).isUniform())
          Inputs.push_back(&Use);
}

Value Followers::fromLeader(WaveBuilder &B, Value V) {
  return B.mapWords(V, [&](Value Word) -> Value {
    return B.create<WaveGatherOp>(Word, Leader);
  });
}

/// The followers' loads must see what the leader has stored.
void orderLanes(WaveBuilder &B) {
  B.create<SyncWarpOp>(B.create<ActiveMaskOp>());
}

void Followers::follow(Operation *Op) {
  WaveBuilder B(Op);
  if (isBulkCopy(Op) || isArrival(Op))
    Op->setOperand(AsksOperand, IsLeader);
  auto Load = dyn_cast<LoadOp>(Op);
  if (isa<ThreadIdOp>(Op) || (isArrival(Op) && !Op->use_empty()) ||
      (Load && (isPrivate(Load.getAddr()) || isGeneric(Load.getAddr()))))
    return replaceOp(Op, fromLeader(B, B.clone(*Op)->getResult(0)));
  if (Load || isLaneLocal(Op) || isWaveWideCall(Op) || isBulkCopy(Op) ||
      isArrival(Op) || isCopyWait(Op) || isa<FenceOp, Trap, UBSanTrap>(Op))
    return;
  bool HasResult = !Op->use_empty();
  auto Run = [&] {
    Operation *Copy = B.clone(*Op);
    return HasResult ? Copy->getResult(0) : Value();
  };
  Value Result =
      !HasResult ? B.ifElse(IsLeader, Run) : B.ifElse(IsLeader, Run, [&] {
        return B.poison(Op->getResult(0).getType());
      });
  orderLanes(B);
  replaceOp(Op, Result ? fromLeader(B, Result) : Value());
}

void Followers::enlist(bool IsPacked) {
  SmallVector<Operation *> Ops;
  for (Block *Inside : Region.Blocks)
    llvm::append_range(Ops,
                       llvm::make_pointer_range(Inside->without_terminator()));
  CondBrOp Branch = Region.Branch;
  Block *Entry = Branch->getSuccessor(Region.Side),
        *Others = splitEdge(Branch->getBlockOperands()[1 - Region.Side]);

  WaveBuilder B(Branch);
  IsLeader = buildIsLeader(B, Region);
  Value Leaders = IsPacked ? B.ballot(B.create<ActiveMaskOp>(), IsLeader)
                           : B.create<WaveBallotOp>(IsLeader);
  B.create<CondBrOp>(B.notEqual(Leaders, 0), Entry, Others);
  B.setInsertionPointToStart(Entry);
  Leader = B.resize(B.lowestBit(Leaders), 32);
  if (IsPacked)
    Leader = B.bitOr(Leader, B.bitAnd(B.threadId(), WarpSize));
  orderLanes(B);
  DenseMap<Value, Value> Broadcasts;
  for (OpOperand *Use : Inputs) {
    Value &Broadcast = Broadcasts[Use->get()];
    if (!Broadcast)
      Broadcast = fromLeader(B, Use->get());
    Use->set(Broadcast);
  }
  for (BrOp Exit : Exits) {
    B.setInsertionPoint(Exit);
    B.create<CondBrOp>(IsLeader, Exit.getDest(), Exit.getDestOperands(), Others,
                       ValueRange());
    Exit.erase();
  }
  Branch.erase();
  for (Operation *Op : llvm::reverse(Ops))
    follow(Op);
}

void countAskers(LLVMFuncOp Kernel, bool IsPacked) {
  Uniformity Lanes(Kernel);
  for (CallOp Call : collectOps<CallOp>(Kernel)) {
    if (!isBulkCopy(Call) && !(isArrival(Call) && Call->use_empty()))
      continue;
    bool IsWhole =
        !IsPacked && Lanes.hasAllLanes(Call->getBlock()) &&
        llvm::all_of(Call->getOperands().drop_front(AskersOperand),
                     [&](Value V) { return Lanes.isWarpUniform(V); });
    unsigned Askers = constantOf(Call->getOperand(AsksOperand)) ? WarpSize : 1;
    if (IsWhole)
      Call->setOperand(AskersOperand, WaveBuilder(Call).int32(Askers));
    if (isBulkCopy(Call))
      emitRemark(Call.getLoc())
          << (IsWhole ? "the whole wave does this bulk copy"
              : Lanes.runsWholeWarp(Call->getBlock())
                  ? "the warp does this bulk copy in a call, one request at a "
                    "time"
                  : "only the lanes that start this bulk copy do it: they are "
                    "not one leader that works alone");
  }
}

struct EnlistLanes : forge::impl::EnlistLanesBase<EnlistLanes> {
  void runOnOperation() override {
    LLVMFuncOp Kernel = getKernel(getOperation());
    if (!hasBulkCopies(Kernel) &&
        llvm::none_of(Kernel.getOps<CallOp>(), isArrival))
      return markAllAnalysesPreserved();
    Uniformity Lanes(Kernel);
    SmallVector<Followers, 0> All;
    for (SingleLaneRegion &Region : findLeaders(Lanes.warp()))
      All.emplace_back(std::move(Region), Lanes.warp());
    bool IsPacked = getConfig(getOperation()).Mapping == WaveMapping::Packed;
    for (Followers &Each : All)
      Each.enlist(IsPacked);
    countAskers(Kernel, IsPacked);
  }
};

} // namespace
