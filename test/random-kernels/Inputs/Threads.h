// A cluster's threads on the host, as coroutines that wait by the PTX ISA's
// rules.
#pragma once
#include "Launch.h"
#include <array>
#include <functional>
#include <memory>
#include <ucontext.h>
#include <vector>

/// What one lane brings to a warp operation.
struct Offer {
  unsigned Words[11];
  const void *Pointer;
};

struct Meeting {
  unsigned Present = 0;
  std::array<Offer, 32> Offers{};
};

struct Thread {
  ucontext_t Context;
  bool Exited = false;
  /// The warp operation that the thread waits at, unless Mask is 0.
  unsigned Kind = 0, Mask = 0;
  Offer Own{};
  std::shared_ptr<const Meeting> Met;
  /// A bit for each barrier that it has arrived at in the current phase.
  unsigned Arrived = 0;
  unsigned ClusterArrivals = 0;
  /// Its groups of cp.async, the open one last.
  std::vector<std::vector<std::function<void()>>> Copies{1};
};

struct Barrier {
  /// 0 for all the threads that have not exited.
  unsigned Expected = 0;
  unsigned Phase = 0, Votes = 0, LastVotes = 0;
};

class Block {
public:
  /// \p Cluster has all blocks, this one at \p Number.
  Block(unsigned Size, Block *Cluster, unsigned Number)
      : Threads(Size), Cluster(Cluster), Number(Number) {}

  static inline Block *Current = nullptr;
  unsigned Running = 0;
  Thread &thread() { return Threads[Running]; }

  /// These two run on the block's own host thread.
  void begin(std::function<void()> Kernel);
  /// Gives each thread a turn. Returns whether any got further.
  bool runRound(bool Descending);
  bool hasEnded() const;

  void waitUntil(const std::function<bool()> &Holds);
  /// Waits for the lanes of \p Mask to call with that mask and kind, anywhere.
  const Meeting &meet(unsigned Kind, unsigned Mask, Offer Own);
  void arrive(unsigned Id, unsigned Expected, bool Vote = false);
  /// Returns the number of votes.
  unsigned synchronize(unsigned Id, unsigned Expected, bool Vote = false);
  void waitForCluster();
  /// The place in another block's shared memory.
  char *sameIn(unsigned Rank, void *Own) const {
    return static_cast<char *>(Own) + (Cluster[Rank].Locals - Locals);
  }

private:
  static void start();
  void completeMeeting(size_t Caller);
  void completeBarrier(unsigned Id);

  std::vector<Thread> Threads;
  Block *Cluster;
  unsigned Number;
  /// An address among its host thread's variables, which all lie alike.
  char *Locals = nullptr;
  std::array<Barrier, 4> Barriers{};
  std::function<void()> Body;
  ucontext_t Scheduler{};
  bool Progressed = false;
};

struct Index {
  unsigned x, y, z; // NOLINT(readability-identifier-naming): CUDA's names.
};
inline Index ThreadIndex, BlockIndex, BlockShape;

/// Runs each thread until it must wait, in ascending order or in descending.
/// False on a deadlock.
bool runOnModel(const Launch &How, bool Descending,
                const std::function<void()> &Kernel);
