// Lets a leader start its next bulk copy while the last is still in flight, and
// tell the mbarrier of a whole stage at once.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/MemoryOps.h"
#include "mlir/Transforms/Mem2Reg.h"
#include "passes/analysis/Uniformity.h"
#include "passes/analysis/WaitingLoops.h"
#include "passes/hopper/Leaders.h"
#include "passes/hopper/Passes.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

namespace forge {
#define GEN_PASS_DEF_DEFERCOMPLETIONS
#include "passes/hopper/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

namespace {

/// So many failed polls last about as long as a load. A leader that waited for
/// its loads any sooner would be late for the next stage.
constexpr unsigned PollsInLatency = 4;

/// The three ops that the import makes of a copy to shared memory.
struct Load {
  Operation *Copy, *Wait;
  MBarrierArriveOp Completion;
  /// The arrival that expects its bytes, if nothing has an effect in between.
  MBarrierArriveOp Announcement;
  /// Another copy for that mbarrier follows at once.
  bool IsContinued = false;
};

/// The last op with an effect before \p Op, also in a branch that has just
/// ended and has no other arm.
Operation *lastEffectBefore(Operation *Op) {
  Block *Own = Op->getBlock();
  while ((Op = Op->getPrevNode()))
    if (!isLaneLocal(Op))
      return Op;
  for (Block *From : Own->getPredecessors())
    if (Block *Fork = From->getSinglePredecessor();
        Fork && isa<BrOp>(From->getTerminator()) &&
        llvm::is_contained(Fork->getSuccessors(), Own))
      for (Operation &Inner : llvm::reverse(From->without_terminator()))
        if (!isLaneLocal(&Inner))
          return &Inner;
  return nullptr;
}

bool areEqual(Value A, Value B) {
  Operation *OfA = A.getDefiningOp(), *OfB = B.getDefiningOp();
  return A == B ||
         (OfA && OfB && isLaneLocal(OfA) && OfA->getNumResults() == 1 &&
          OperationEquivalence::isEquivalentTo(
              OfA, OfB,
              [](Value X, Value Y) { return success(areEqual(X, Y)); },
              /*markEquivalent=*/nullptr,
              OperationEquivalence::IgnoreLocations));
}

std::optional<Load> matchLoad(Operation &Wait) {
  if (!isCopyWait(&Wait))
    return std::nullopt;
  Operation *Copy = lastEffectBefore(&Wait), *Next = Wait.getNextNode();
  while (isLaneLocal(Next))
    Next = Next->getNextNode();
  auto Completion = dyn_cast<MBarrierArriveOp>(Next);
  if (!Copy || Copy->getBlock() != Wait.getBlock() || !isBulkCopy(Copy) ||
      !Completion)
    return std::nullopt;
  // Without its arrival the phase cannot end, just as without the bytes.
  auto Before = dyn_cast_or_null<MBarrierArriveOp>(lastEffectBefore(Copy));
  bool Announces = Before && Before.getBytes() && Before->use_empty() &&
                   !Before.getDrop() &&
                   constantOf(Before.getCount()).value_or(0) &&
                   areEqual(Before.getObject(), Completion.getObject());
  return Load{Copy, &Wait, Completion, Announces ? Before : nullptr};
}

AllocaOp declare(WaveBuilder &Entry, Type T) {
  return Entry.create<AllocaOp>(
      Entry.getType<LLVMPointerType>(llvm::AMDGPUAS::PRIVATE_ADDRESS), T,
      Entry.int32(1));
}

Value read(WaveBuilder &B, AllocaOp Variable) {
  return B.create<LoadOp>(Variable.getElemType(), Variable);
}

/// What an arrival that has yet to be made adds, in variables.
struct Debt {
  explicit Debt(WaveBuilder &Entry)
      : Count(declare(Entry, Entry.getI32Type())),
        Bytes(declare(Entry, Entry.getI32Type())) {}

  void clear(WaveBuilder &B) {
    for (AllocaOp Number : {Count, Bytes})
      B.create<StoreOp>(B.int32(0), Number);
  }
  void add(WaveBuilder &B, Value Arrivals, Value MoreBytes) {
    B.create<StoreOp>(B.add(read(B, Count), Arrivals), Count);
    B.create<StoreOp>(B.add(read(B, Bytes), MoreBytes), Bytes);
  }

  AllocaOp Count, Bytes;
};

/// What one leader has yet to tell an mbarrier.
class Deferral {
public:
  Deferral(const SingleLaneRegion &Region, const FlowGraph &Graph,
           const KernelConfig &Config);
  /// Returns the variables that it has made.
  SmallVector<PromotableAllocationOpInterface> apply(LLVMFuncOp Kernel);

private:
  const SingleLaneRegion &Region;
  SmallVector<Load> Loads;
  /// Of the loops that could keep the bytes from a thread that waits for them.
  SmallVector<BlockOperand *> BackEdges;
  /// Those on which the leader polls while its loads are in flight.
  SmallPtrSet<BlockOperand *, 4> PollEdges;
};

Deferral::Deferral(const SingleLaneRegion &Region, const FlowGraph &Graph,
                   const KernelConfig &Config)
    : Region(Region) {
  for (Block *Inside : Region.Blocks)
    for (Operation &Op : *Inside)
      if (std::optional<Load> Found = matchLoad(Op)) {
        if (Found->Announcement &&
            !Region.Blocks.contains(Found->Announcement->getBlock()))
          Found->Announcement = nullptr;
        // A copy to the workspace waits for the last stage anyway.
        if (!exceedsLds(Config) && !Loads.empty() &&
            Loads.back().Copy->getBlock() == Inside)
          Loads.back().IsContinued =
              lastEffectBefore(Found->Copy) == Loads.back().Completion &&
              areEqual(Loads.back().Completion.getObject(),
                       Found->Completion.getObject());
        Loads.push_back(*Found);
      }
  for (Block *Inside : Region.Blocks)
    for (BlockOperand &Edge : Inside->getTerminator()->getBlockOperands()) {
      CFGLoop *Loop = Graph.repeatedLoop(Inside, Edge.get());
      auto RunsInEachIteration = [&](const Load &L) {
        Block *At = L.Copy->getBlock();
        return Loop->contains(At) && Graph.dominates(At, Inside);
      };
      if (Loop && Region.Blocks.contains(Edge.get()) &&
          (!directCopyBytes(Config) || findPolling(Graph, *Loop) ||
           Loop->hasNoExitBlocks() ||
           llvm::none_of(Loads, RunsInEachIteration)))
        BackEdges.push_back(&Edge);
      if (Loop && directCopyBytes(Config) && findPolling(Graph, *Loop) &&
          llvm::none_of(Loads, [&](const Load &L) {
            return Loop->contains(L.Copy->getBlock());
          }))
        PollEdges.insert(&Edge);
    }
}

SmallVector<PromotableAllocationOpInterface>
Deferral::apply(LLVMFuncOp Kernel) {
  if (Loads.empty())
    return {};
  WaveBuilder B(&Kernel.front().front());
  Type Shared = Loads.front().Completion.getObject().getType();
  AllocaOp Object = declare(B, Shared), Polls = declare(B, B.getI32Type());
  // The second lasts only from an announcement to the last of its copies.
  Debt Owed(B), Started(B);
  // Unless the mbarrier is the one that is Kept.
  auto Complete = [&](WaveBuilder &At, Value Kept, Value MostInFlight) {
    Value Count = read(At, Owed.Count), Bytes = read(At, Owed.Bytes),
          To = read(At, Object), Due = At.bitOr(Count, Bytes);
    // Two comparisons would take the scalar unit twice the instructions.
    if (Kept)
      Due = At.create<UMinOp>(
          Due, At.bitXor(At.create<PtrToIntOp>(At.getI32Type(), To),
                         Value(At.create<PtrToIntOp>(At.getI32Type(), Kept))));
    At.ifThen(At.notEqual(Due, 0), [&] {
      At.clone(*Loads.front().Wait)->setOperand(0, MostInFlight);
      At.create<MBarrierArriveOp>(To, Count, Bytes);
      Owed.clear(At);
    });
  };

  SmallVector<Operation *> Ends(
      llvm::to_vector_of<Operation *>(splitExits(Region)));
  B.setInsertionPointToStart(
      splitEdge(Region.Branch->getBlockOperands()[Region.Side]));
  B.create<StoreOp>(B.create<ZeroOp>(Shared), Object);
  Owed.clear(B);
  Started.clear(B);
  B.create<StoreOp>(B.int32(0), Polls);
  for (BlockOperand *Edge : BackEdges) {
    WaveBuilder At(splitEdge(*Edge)->getTerminator());
    if (!PollEdges.contains(Edge)) {
      Complete(At, nullptr, At.int32(0));
      continue;
    }
    Value Failed = At.add(read(At, Polls), 1);
    At.create<StoreOp>(Failed, Polls);
    At.ifThen(At.compare(ICmpPredicate::uge, Failed, PollsInLatency),
              [&] { Complete(At, nullptr, At.int32(0)); });
  }
  for (Operation *End : Ends) {
    WaveBuilder At(End);
    Complete(At, nullptr, At.int32(0));
  }
  Value InFlight;
  for (auto [Copy, Wait, Completion, Announcement, IsContinued] : Loads) {
    emitRemark(Copy->getLoc(), "this copy's mbarrier is told later");
    if (Announcement) {
      WaveBuilder Before(Announcement);
      Started.add(Before, Announcement.getCount(), Announcement.getBytes());
      Announcement.erase();
    }
    WaveBuilder At(Completion);
    Started.add(At, At.int32(0), Completion.getBytes());
    Value Own = At.resize(At.shiftRight(Copy->getResult(0), 32), 32);
    InFlight = InFlight ? At.add(InFlight, Own) : Own;
    if (IsContinued)
      continue;
    Complete(At, Completion.getObject(), std::exchange(InFlight, nullptr));
    At.create<StoreOp>(Completion.getObject(), Object);
    Owed.add(At, read(At, Started.Count), read(At, Started.Bytes));
    Started.clear(At);
    At.create<StoreOp>(At.int32(0), Polls);
  }
  for (Load &Each : Loads) {
    Each.Wait->erase();
    Each.Completion.erase();
  }
  return {Object, Polls, Owed.Count, Owed.Bytes, Started.Count, Started.Bytes};
}

struct DeferCompletions : forge::impl::DeferCompletionsBase<DeferCompletions> {
  void runOnOperation() override {
    LLVMFuncOp Kernel = getKernel(getOperation());
    KernelConfig Config = getConfig(getOperation());
    if (Config.clusterBlocks() > 1 || !hasBulkCopies(Kernel))
      return markAllAnalysesPreserved();
    Uniformity Lanes(Kernel);
    SmallVector<SingleLaneRegion> Regions = findLeaders(Lanes.warp());
    SmallVector<Deferral, 0> All;
    for (const SingleLaneRegion &Region : Regions)
      All.emplace_back(Region, Lanes.warp().graph(), Config);
    SmallVector<PromotableAllocationOpInterface> Variables;
    for (Deferral &Each : All)
      Variables.append(Each.apply(Kernel));
    OpBuilder B(Kernel);
    DominanceInfo Dominators(Kernel);
    (void)tryToPromoteMemorySlots(Variables, B, DataLayout::closest(Kernel),
                                  Dominators);
  }
};

} // namespace
