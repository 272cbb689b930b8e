#include "Threads.h"
#include <algorithm>
#include <condition_variable>
#include <thread>

void Block::start() {
  Current->Body();
  Current->thread().Exited = Current->Progressed = true;
}

void Block::begin(std::function<void()> Kernel) {
  constexpr size_t StackBytes = 1 << 16;
  static char Stacks[Blocks][1024][StackBytes];
  static thread_local char Local;
  Locals = &Local;
  Body = std::move(Kernel);
  for (size_t I = 0; I < Threads.size(); ++I) {
    ucontext_t &Context = Threads[I].Context;
    getcontext(&Context);
    Context.uc_stack = {Stacks[Number][I], 0, StackBytes};
    Context.uc_link = &Scheduler;
    makecontext(&Context, start, 0);
  }
}

bool Block::runRound(bool Descending) {
  Current = this;
  BlockIndex.x = Number;
  Progressed = false;
  for (size_t I = 0; I < Threads.size(); ++I) {
    Running = Descending ? Threads.size() - 1 - I : I;
    if (thread().Exited)
      continue;
    ThreadIndex = {Running % BlockShape.x,
                   Running / BlockShape.x % BlockShape.y,
                   Running / BlockShape.x / BlockShape.y};
    swapcontext(&Scheduler, &thread().Context);
  }
  for (size_t I = 0; I < Threads.size(); ++I)
    if (Threads[I].Mask)
      completeMeeting(I);
  for (unsigned Id = 0; Id < Barriers.size(); ++Id)
    completeBarrier(Id);
  return Progressed;
}

bool Block::hasEnded() const {
  return std::all_of(Threads.begin(), Threads.end(),
                     [](const Thread &T) { return T.Exited; });
}

void Block::waitForCluster() {
  auto HasArrived = [Needed = thread().ClusterArrivals](const Thread &T) {
    return T.Exited || T.ClusterArrivals >= Needed;
  };
  waitUntil([&] {
    return std::all_of(Cluster, Cluster + Blocks, [&](const Block &B) {
      return std::all_of(B.Threads.begin(), B.Threads.end(), HasArrived);
    });
  });
}

void Block::waitUntil(const std::function<bool()> &Holds) {
  Progressed = true;
  while (!Holds())
    swapcontext(&thread().Context, &Scheduler);
  Progressed = true;
}

const Meeting &Block::meet(unsigned Kind, unsigned Mask, Offer Own) {
  Thread &Self = thread();
  Self.Kind = Kind;
  Self.Mask = Mask;
  Self.Own = Own;
  waitUntil([&] { return !Self.Mask; });
  return *Self.Met;
}

void Block::completeMeeting(size_t Caller) {
  unsigned Kind = Threads[Caller].Kind, Mask = Threads[Caller].Mask;
  size_t First = Caller / 32 * 32;
  auto All = std::make_shared<Meeting>();
  for (size_t T = First; T < Threads.size() && T < First + 32; ++T) {
    if (!(Mask >> T % 32 & 1) || Threads[T].Exited)
      continue;
    if (Threads[T].Mask != Mask || Threads[T].Kind != Kind)
      return;
    All->Present |= 1U << T % 32;
    All->Offers[T % 32] = Threads[T].Own;
  }
  for (unsigned Lane = 0; Lane < 32; ++Lane)
    if (All->Present >> Lane & 1) {
      Threads[First + Lane].Met = All;
      Threads[First + Lane].Mask = 0;
    }
  Progressed = true;
}

void Block::arrive(unsigned Id, unsigned Expected, bool Vote) {
  Barriers[Id].Expected = Expected;
  Barriers[Id].Votes += Vote;
  thread().Arrived |= 1U << Id;
}

unsigned Block::synchronize(unsigned Id, unsigned Expected, bool Vote) {
  unsigned Phase = Barriers[Id].Phase;
  arrive(Id, Expected, Vote);
  waitUntil([&] { return Barriers[Id].Phase != Phase; });
  return Barriers[Id].LastVotes;
}

/// A barrier counts warps. One has arrived once all its live threads have.
void Block::completeBarrier(unsigned Id) {
  unsigned Come = 0, Missing = 0;
  for (size_t T = 0; T < Threads.size(); ++T)
    if (Threads[T].Arrived >> Id & 1)
      Come |= 1U << T / 32;
    else if (!Threads[T].Exited)
      Missing |= 1U << T / 32;
  Barrier &B = Barriers[Id];
  if (B.Expected ? 32U * __builtin_popcount(Come & ~Missing) < B.Expected
                 : !Come || Missing)
    return;
  B = {0, B.Phase + 1, 0, B.Votes};
  for (Thread &T : Threads)
    T.Arrived &= ~(1U << Id);
  Progressed = true;
}

bool runOnModel(const Launch &How, bool Descending,
                const std::function<void()> &Kernel) {
  BlockShape = {How.X, How.Y, How.Z};
  std::vector<Block> Cluster;
  Cluster.reserve(Blocks);
  for (unsigned Number = 0; Number < Blocks; ++Number)
    Cluster.emplace_back(How.X * How.Y * How.Z, Cluster.data(), Number);

  // The blocks take turns, each for as long as it gets further.
  std::mutex Lock;
  std::condition_variable TurnEnded;
  unsigned Turn = Descending, Begun = 0, IdleTurns = 0;
  auto Run = [&](unsigned Number) {
    std::unique_lock Guard(Lock);
    Cluster[Number].begin(Kernel);
    ++Begun;
    TurnEnded.notify_all();
    while (IdleTurns < Blocks) {
      TurnEnded.wait(Guard, [&] { return Begun == Blocks && Turn == Number; });
      ++IdleTurns;
      while (Cluster[Number].runRound(Descending))
        IdleTurns = 0;
      Turn = (Turn + 1) % Blocks;
      TurnEnded.notify_all();
    }
  };
  static_assert(Blocks == 2);
  std::thread First(Run, 0), Second(Run, 1);
  First.join();
  Second.join();
  return Cluster[0].hasEnded() && Cluster[1].hasEnded();
}
