// Builds PTX's named and counting barriers from shared memory. AMD's GPUs have
// one barrier for each block, which always waits for all its waves.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/Passes.h"
#include "passes/memory/allocation/AllocateSharedMemory.h"
#include "passes/memory/barriers/BarrierBuilder.h"

namespace forge {
#define GEN_PASS_DEF_EXPANDBARRIERS
#include "passes/memory/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

namespace {

/// A named barrier's state: a bit for each warp that has arrived, the votes of
/// this phase and of the last, and the number of phases. A phase without votes
/// counts there the warps that arrive again, as one may after a bar.arrive.
constexpr BitField Arrived{0, 32}, Votes{32, 11}, LastVotes{43, 11},
    Phase{54, 10};

/// Threads that have exited can have left nothing in the counter, since those
/// that are there clear it each time. A word that is \p Borrowed from the
/// kernel is restored instead: no thread can look at it meanwhile, and no copy
/// may land in it.
Value countVotes(BarrierOp Barrier, GlobalOp Borrowed) {
  BarrierBuilder B(Barrier);
  Value Word, Before = B.int32(0);
  auto Load = [&] { return B.create<LoadOp>(B.getI32Type(), Word, 4); };
  if (Borrowed) {
    Word = B.create<AddressOfOp>(Borrowed);
    B.completeCopies();
    B.create<BarrierOp>();
    Before = Load();
  } else {
    Word = B.create<SharedAllocOp>("barrier.votes", 4, 4);
    B.create<StoreOp>(Before, Word, 4);
  }
  B.create<BarrierOp>();
  B.atomicAdd(Word, B.resize(Barrier.getVote(), 32));
  B.create<BarrierOp>();
  Value Count = B.sub(Load(), Before);
  B.create<BarrierOp>();
  if (Borrowed) {
    B.create<StoreOp>(Before, Word, 4);
    B.create<BarrierOp>();
  }
  return Count;
}

/// What any of a kernel's named barriers does.
struct Needs {
  bool CountsExits = false, CountsVotes = false, ArrivesOnly = false;
  bool ComputesIds = false;
  /// For each id, or for all as id 0 if any is computed: the warps of each of
  /// its barriers, or 0 if they may differ.
  llvm::SmallDenseMap<int64_t, unsigned> Warps;

  int64_t keyOf(NamedBarrierOp Barrier) const {
    return ComputesIds ? 0 : *constantOf(Barrier.getId()) % NamedBarrierOp::Ids;
  }
};

class NamedBarriers : public BarrierBuilder {
public:
  NamedBarriers(Operation *Op, const KernelConfig &Config)
      : BarrierBuilder(Op), Config(Config) {}

  Value expand(NamedBarrierOp Barrier, const Needs &Kernel);
  void recordExit();

private:
  Value warp() { return shiftRight(threadId(), llvm::Log2_32(WarpSize)); }
  Value countBits(Value V) { return create<CtPopOp>(V.getType(), V); }
  Value stateOf(Value Id);
  Value exits();
  Value openIf(Value Warps, Value Expected, Value State);
  void openIfRestHaveExited(Value Address);
  Value countArrival(Value Address, Value Expected);

  const KernelConfig &Config;
};

Value NamedBarriers::stateOf(Value Id) {
  Value States = create<SharedAllocOp>(
      "named.barriers", 8 * NamedBarrierOp::Ids, 8, /*zeroed=*/true);
  return addBytes(States, mul(bitAnd(Id, NamedBarrierOp::Ids - 1), 8));
}

/// A word with a bit for each warp that has exited, and then each warp's count
/// of exited threads.
Value NamedBarriers::exits() {
  return create<SharedAllocOp>(
      "exited.warps", 4 + 4 * llvm::divideCeil(Config.threads(), WarpSize), 4,
      /*zeroed=*/true);
}

/// The next phase's state if so many \p Warps have the \p Expected threads, and
/// else
/// \p State.
Value NamedBarriers::openIf(Value Warps, Value Expected, Value State) {
  Value Next = bitOr(inField(Phase, add(field(State, Phase), 1)),
                     inField(LastVotes, field(State, Votes)));
  return select(compare(ICmpPredicate::uge, mul(Warps, WarpSize), Expected),
                Next, State);
}

/// Follows each arrival and each warp's exit. Of two at the same time, the
/// fence lets at least one see the other.
void NamedBarriers::openIfRestHaveExited(Value Address) {
  fence(AtomicOrdering::seq_cst);
  update(Address, [&](Value State) {
    Value Gone = atomicLoad(getI32Type(), exits());
    Value Warps = bitOr(field(State, Arrived), Gone);
    return openIf(countBits(Warps), allThreads(Config), State);
  });
}

/// The last thread of a warp to leave sets the warp's bit.
void NamedBarriers::recordExit() {
  Value Warp = warp(), Exits = exits();
  Value Later = sub(blockThreads(Config), mul(Warp, WarpSize));
  Value Size = create<UMinOp>(Later, int32(WarpSize));
  fence(AtomicOrdering::release);
  Value Counter = addBytes(Exits, mul(add(Warp, 1), 4));
  ifThen(equal(add(atomicAdd(Counter, int32(1)), 1), Size), [&] {
    atomicAdd(Exits, shiftLeft(int32(1), Warp));
    Value Id = int32(0);
    doWhile(Id, [&] {
      openIfRestHaveExited(stateOf(Id));
      Id = add(Id, 1);
      return notEqual(Id, NamedBarrierOp::Ids);
    });
  });
}

/// Without votes and exits, Arrived can be a count, which takes no
/// compare-and-swap. A phase's last warp opens the barrier with a second sum.
/// Returns the warp's phase.
Value NamedBarriers::countArrival(Value Address, Value Expected) {
  Value Warps =
      shiftRight(add(Expected, WarpSize - 1), llvm::Log2_32(WarpSize));
  Value Old = leaderAdd(Address, integer(64, 1));
  // Other teams' warps can arrive before that sum.
  Value Earlier = field(Old, Arrived), Full = create<UDivOp>(Earlier, Warps);
  ifThen(equal(add(Earlier, 1), mul(add(Full, 1), Warps)), [&] {
    leaderAdd(Address, sub(inField(Phase, int32(1)), resize(Warps, 64)));
  });
  return add(field(Old, Phase), Full);
}

/// One lane arrives for its warp, and then they all wait for the next phase.
Value NamedBarriers::expand(NamedBarrierOp Barrier, const Needs &Kernel) {
  Value Everyone = int32(FullMask), Zero = int32(0), Vote = Barrier.getVote();
  fence(AtomicOrdering::release);
  Value Leader = lowestBit(ballot(Everyone, int1(true)));
  auto FromLeader = [&](Value V) -> Value {
    return constantOf(V) ? V
                         : create<ShuffleOp>(Everyone, V, Leader, int32(31),
                                             ShuffleMode::Index);
  };
  // The shuffle shows the analyses that the warp agrees on the barrier.
  Value Address = stateOf(FromLeader(Barrier.getId()));
  Value Expected =
      Barrier.getThreads() ? Value(Barrier.getThreads()) : allThreads(Config);
  Value Own = inField(Arrived, shiftLeft(int32(1), warp()));
  Value OwnVotes =
      inField(Votes, Vote ? countBits(ballot(Everyone, Vote)) : Zero);
  bool Counts = !Kernel.CountsExits && !Kernel.CountsVotes;
  // Where every phase has the same power of two of warps, the last one's sum
  // carries into Phase.
  unsigned Warps = Kernel.Warps.lookup(Kernel.keyOf(Barrier));
  bool Carries = Counts && llvm::isPowerOf2_32(Warps);
  auto Arrive = [&] {
    if (Carries)
      return field(
          leaderAdd(Address, integer(64, (1ULL << Phase.First) / Warps)),
          Phase);
    if (Counts)
      return countArrival(Address, Expected);
    Value Old = update(Address, [&](Value State) {
      bool Repeats = Kernel.ArrivesOnly && !Vote;
      Value Added =
          Repeats ? inField(Votes, notEqual(bitAnd(State, Own), 0)) : OwnVotes;
      State = add(bitOr(State, Own), Added);
      Value Come = countBits(field(State, Arrived));
      return openIf(Repeats ? add(Come, field(State, Votes)) : Come, Expected,
                    State);
    });
    if (Kernel.CountsExits)
      openIfRestHaveExited(Address);
    return field(Old, Phase);
  };
  Value OwnPhase = FromLeader(
      ifElse(equal(warpLane(), Leader), Arrive, [&] { return Zero; }));
  if (Barrier.getArriveOnly())
    return nullptr;
  Value Now = inField(Phase, OwnPhase);
  auto Wait = [&] {
    Now = create<WaitOp>(Address, Now, integer(64, Phase.mask()));
  };
  Wait();
  // A warp that came before the last phase had ended has seen an earlier one.
  auto IsBehind = [&] {
    Value Phases =
        bitAnd(sub(OwnPhase, field(Now, Phase)), (1 << Phase.Width) - 1);
    return compare(ICmpPredicate::ult, Phases, MaxBlockThreads / WarpSize);
  };
  if (Counts && !Carries)
    ifThen(IsBehind(),
           [&] { doWhile(Now, [&] { return Wait(), IsBehind(); }); });
  fence(AtomicOrdering::acquire);
  return Vote ? field(Now, LastVotes) : nullptr;
}

struct ExpandBarriers : forge::impl::ExpandBarriersBase<ExpandBarriers> {
  void runOnOperation() override {
    ModuleOp M = getOperation();
    KernelConfig Config = getConfig(M);
    // Chosen once, since threads can meet at different ops.
    GlobalOp Borrowed = findArrayToBorrow(M);
    for (BarrierOp Barrier : collectOps<BarrierOp>(M))
      if (Barrier.getVote())
        replaceOp(Barrier, countVotes(Barrier, Borrowed));

    SmallVector<NamedBarrierOp> Named = collectOps<NamedBarrierOp>(M);
    Needs Kernel;
    for (NamedBarrierOp Barrier : Named) {
      Kernel.CountsExits |= Barrier.getCountsExits();
      Kernel.CountsVotes |= bool(Barrier.getVote());
      Kernel.ArrivesOnly |= Barrier.getArriveOnly();
      Kernel.ComputesIds |= !constantOf(Barrier.getId());
    }
    for (NamedBarrierOp Barrier : Named) {
      unsigned Threads = Barrier.getThreads()
                             ? constantOf(Barrier.getThreads()).value_or(0)
                             : 0,
               Own = llvm::divideCeil(Threads, WarpSize);
      unsigned &Warps =
          Kernel.Warps.try_emplace(Kernel.keyOf(Barrier), Own).first->second;
      Warps = Warps == Own ? Own : 0;
    }
    if (Kernel.CountsExits)
      for (ReturnOp Return : collectOps<ReturnOp>(getKernel(M)))
        NamedBarriers(Return, Config).recordExit();
    for (NamedBarrierOp Barrier : Named)
      replaceOp(Barrier,
                NamedBarriers(Barrier, Config).expand(Barrier, Kernel));
  }
};

} // namespace
