// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/waves/progress/Dispatcher.h"
#include "passes/analysis/Hazards.h"
#include "passes/support/WaveBuilder.h"

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

namespace {

/// What a lane waits for. Lanes of a warp meet if they have the same number,
/// from FirstMeeting on, and the same mask.
enum : unsigned { Nothing, TheBlock, FirstMeeting };

/// The values that each lane carries around the loop. The operands of the
/// shared ops follow them.
enum : unsigned { PointNumber, Awaited, Mask, FixedSlots };

constexpr unsigned Finished = ~0U;

/// An op that the dispatcher runs for the lanes of several yield points at
/// once.
struct SharedOp {
  Operation *Example;
  unsigned Awaited, FirstSlot;
  Value Result;
};

struct YieldPoint {
  /// Lanes yield before this.
  Operation *Op;
  unsigned Awaited;
  Block *Resume = nullptr;
};

class DispatcherBuilder : public WaveBuilder {
public:
  explicit DispatcherBuilder(const ScheduledRegion &Region)
      : WaveBuilder(Region.Begin), Region(Region),
        Slots(FixedSlots, getI32Type()) {}

  Operation *build();

private:
  void planYieldPoints();
  void addMeeting(Operation *Op, bool CanPair);
  Operation *splitEdge(BlockOperand &Edge);
  SharedOp *sharedOpFor(unsigned Awaited);
  void yield(unsigned Number, const YieldPoint &At, Block *To);
  Value releaseMeetings(Value Ready);
  Value releaseBarrier();
  void runSharedOps(Value Ready);
  void buildHeader();
  Value slot(unsigned Index) { return Header->getArgument(Index); }

  const ScheduledRegion &Region;
  SmallVector<Type> Slots;
  SmallVector<YieldPoint> Points;
  llvm::MapVector<unsigned, SharedOp> Shared;
  unsigned NextMeeting = FirstMeeting;
  bool HasBarrier = false;
  Block *Header = nullptr, *Latch = nullptr;
};

void DispatcherBuilder::addMeeting(Operation *Op, bool CanPair) {
  if (isa<BarrierOp>(Op)) {
    HasBarrier = true;
    return Points.push_back({Op, TheBlock});
  }
  if (!CanPair)
    return Points.push_back({Op, NextMeeting++});
  auto [Entry, IsNew] = Shared.insert(
      {meetingKind(Op), {Op, NextMeeting, unsigned(Slots.size()), nullptr}});
  if (IsNew) {
    ++NextMeeting;
    append_range(Slots, drop_begin(Op->getOperandTypes()));
  }
  Points.push_back({Op, Entry->second.Awaited});
}

/// Returns the branch of a new block on the edge.
Operation *DispatcherBuilder::splitEdge(BlockOperand &Edge) {
  Block *To = Edge.get();
  SuccessorOperands Passed = passedAlong(Edge);
  Edge.set(startBlock(To));
  Operation *Branch = create<BrOp>(Passed.getForwardedOperands(), To);
  Passed.erase(0, Passed.size());
  return Branch;
}

/// The order decides who goes first where a mask names lanes that never call.
void DispatcherBuilder::planYieldPoints() {
  Points.push_back({Region.Begin, Nothing});
  SmallVector<Operation *> Meetings = Region.Conditional;
  append_range(Meetings, Region.Unconditional);
  size_t Pairing =
      Region.OutOfStep ? Meetings.size() : Region.Conditional.size();
  DenseMap<unsigned, unsigned> CallsOfKind;
  for (Operation *Op : ArrayRef(Meetings).take_front(Pairing))
    if (Op->hasTrait<MemberSync>())
      ++CallsOfKind[meetingKind(Op)];
  for (auto [Number, Op] : llvm::enumerate(Meetings))
    addMeeting(Op, Number < Pairing && Op->hasTrait<MemberSync>() &&
                       CallsOfKind[meetingKind(Op)] > 1);
  for (BlockOperand *Edge : Region.Edges)
    Points.push_back({splitEdge(*Edge), Nothing});
  for (WaitOp Wait : Region.Waits)
    Points.push_back({splitEdge(expandWait(Wait)), Nothing});
}

SharedOp *DispatcherBuilder::sharedOpFor(unsigned Awaited) {
  for (SharedOp &Op : make_second_range(Shared))
    if (Op.Awaited == Awaited)
      return &Op;
  return nullptr;
}

void DispatcherBuilder::yield(unsigned Number, const YieldPoint &At,
                              Block *To) {
  SmallVector<Value> Carried = {int32(Number), int32(At.Awaited),
                                At.Op->hasTrait<MemberSync>() &&
                                        At.Awaited != Nothing
                                    ? At.Op->getOperand(0)
                                    : int32(FullMask)};
  for (Type T : drop_begin(Slots, FixedSlots))
    Carried.push_back(poison(T));
  if (SharedOp *Op = sharedOpFor(At.Awaited))
    llvm::copy(At.Op->getOperands().drop_front(),
               Carried.begin() + Op->FirstSlot);
  create<BrOp>(Carried, To);
}

/// Lanes that have left the loop will not come to any barrier.
Value DispatcherBuilder::releaseBarrier() {
  Value AllThere =
      equal(create<WaveBallotOp>(notEqual(slot(Awaited), TheBlock)), 0);
  ifThen(AllThere, [&] { create<BarrierOp>(); });
  return AllThere;
}

Value DispatcherBuilder::releaseMeetings(Value Ready) {
  auto Active = [&]() -> Value { return create<ActiveMaskOp>(); };
  Value Present = Active();
  Value Meets = compare(ICmpPredicate::uge, slot(Awaited), FirstMeeting);
  Value Peers = ifElse(
      Meets,
      [&]() -> Value {
        Value Key = bitOr(shiftLeft(resize(slot(Awaited), 64), 32),
                          resize(slot(Mask), 64));
        return create<MatchOp>(Active(), Key);
      },
      [&] { return int32(0); });
  Value Missing = bitAnd(bitAnd(slot(Mask), Present), bitNot(Peers));
  Ready = bitOr(Ready, bitAnd(Meets, equal(Missing, 0)));

  // If no lane can go on, a mask names lanes that never call.
  Value Stuck = bitAnd(Meets, equal(ballot(Active(), Ready), 0));
  return ifElse(
      Stuck,
      [&] {
        Value First =
            create<ReduceOp>(Active(), slot(PointNumber), ReduceKind::UMin);
        Value AtFirst = ballot(Active(), equal(slot(PointNumber), First));
        return notEqual(bitAnd(AtFirst, Peers), 0);
      },
      [&] { return Ready; });
}

void DispatcherBuilder::runSharedOps(Value Ready) {
  for (SharedOp &Op : make_second_range(Shared)) {
    auto Run = [&]() -> Value {
      Operation *Copy = clone(*Op.Example);
      for (OpOperand &Operand : Copy->getOpOperands()) {
        unsigned Number = Operand.getOperandNumber();
        Operand.set(slot(Number ? Op.FirstSlot + Number - 1 : Mask));
      }
      return Copy->getNumResults() ? Copy->getResult(0) : Value();
    };
    Value Runs = bitAnd(Ready, equal(slot(Awaited), Op.Awaited));
    Op.Result = Op.Example->getNumResults()
                    ? ifElse(Runs, Run, [&] { return poison(getI32Type()); })
                    : ifElse(Runs, Run);
  }
}

void DispatcherBuilder::buildHeader() {
  setInsertionPointToEnd(Header);
  Value Ready = equal(slot(Awaited), Nothing);
  if (HasBarrier)
    Ready = bitOr(Ready, releaseBarrier());
  if (NextMeeting != FirstMeeting)
    Ready = releaseMeetings(Ready);
  runSharedOps(Ready);

  SmallVector<Block *> Targets;
  SmallVector<ValueRange> Results;
  for (YieldPoint &At : Points) {
    SharedOp *Op = sharedOpFor(At.Awaited);
    Targets.push_back(At.Resume);
    Results.push_back(Op && Op->Result ? ValueRange(Op->Result) : ValueRange());
    if (Op && Op->Result)
      At.Op->getResult(0).replaceAllUsesWith(
          At.Resume->addArgument(getI32Type(), getLoc()));
    if (Op || At.Awaited == TheBlock)
      At.Op->erase();
  }
  create<SwitchOp>(
      select(Ready, slot(PointNumber), int32(Finished)), Latch,
      Header->getArguments(),
      ArrayRef<int32_t>(llvm::to_vector(llvm::seq<int32_t>(Points.size()))),
      Targets, Results);
}

Operation *DispatcherBuilder::build() {
  planYieldPoints();
  setInsertionPoint(Region.End);
  Block *Last = getInsertionBlock();
  Block *After = Region.SharesEnd ? Last : splitHere();
  Latch = startBlock(After, Slots);
  // LLVM must not copy or skip this block, or it could thread a lane's path
  // from one yield point straight to the next. A convergent call prevents that.
  intrinsic("llvm.amdgcn.wave.barrier", nullptr);
  Header = startBlock(Region.Begin->getBlock()->getNextNode(), Slots);
  setInsertionPointToEnd(Latch);
  create<CondBrOp>(equal(Latch->getArgument(PointNumber), Finished), After,
                   ValueRange(), Header, Latch->getArguments());
  if (!Region.SharesEnd) {
    setInsertionPointToEnd(Last);
    yield(Finished, {Region.End, Nothing}, Latch);
  }

  Block *Entry = Region.Begin->getBlock();
  for (auto [Number, At] : llvm::enumerate(Points)) {
    setInsertionPoint(At.Op);
    At.Resume = splitHere();
    yield(Number, At, At.Op == Region.Begin ? Header : Latch);
  }
  buildHeader();
  return Entry->getTerminator();
}

} // namespace

Operation *forge::buildDispatcher(const ScheduledRegion &Region) {
  return DispatcherBuilder(Region).build();
}

BlockOperand &forge::expandWait(WaitOp Wait) {
  WaveBuilder B(Wait);
  Value Now;
  BlockOperand &BackEdge = B.doWhile({}, [&] {
    Now = B.atomicLoad(Wait.getType(), Wait.getAddress());
    return B.equal(
        B.bitAnd(B.bitXor(Now, Value(Wait.getOld())), Value(Wait.getMask())),
        0);
  });
  replaceOp(Wait, Now);
  return BackEdge;
}
