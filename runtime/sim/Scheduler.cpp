// Interleaves waves and blocks. Each thread runs one block, giving its waves a
// turn each, and takes on more blocks only while its own seem to wait for
// others, up to the number that the GPU holds at once.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/Scheduler.h"
#include "runtime/sim/Profiler.h"
#include "runtime/sim/memory/Caches.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Threading.h"
#include <cfenv>
#include <list>
#include <random>
#include <thread>

using namespace llvm;

namespace forge::sim {
namespace {

/// What the threads of one launch share.
struct Grid {
  const Launch &Job;
  AddressSpace &Memory;
  Watchdog &Dog;
  const SimulatorOptions &Options;

  std::atomic<uint64_t> NextBlock = 0;
  std::atomic<int> FreePlaces = Job.BlocksPerComputeUnit * Chip::ComputeUnits;
  std::atomic<bool> Stopped = false;
  std::mutex Lock;
  std::optional<Fault> FirstFault;
  Profiler Totals{Job};
  StoresInFlight InFlight;
  /// They outlive their threads, since only the launch's end writes them back.
  std::deque<Caches> Cached;

  Caches &addCaches() {
    std::lock_guard Guard(Lock);
    return Cached.emplace_back(Job.Code.Gpu, Job.Code.Kernel, InFlight);
  }
};

class Worker {
public:
  explicit Worker(Grid &Shared)
      : Shared(Shared), Job(Shared.Job), Regions(Shared.Memory),
        Cached(Shared.addCaches()) {
    if (Shared.Options.OnProfile)
      Profile.emplace(Job);
  }
  void run();

private:
  struct Resident {
    Block State;
    ProgressWatch Watch;
    std::minstd_rand Random;
  };

  bool admitBlock();
  void runRound(Resident &R);
  void runTurn(Wave &W, unsigned Instructions);
  void stop(const Wave &W, uint64_t Pc, const Fault &Cause);
  void stopDeadlocked(const Block &B, StringRef Reason);

  Grid &Shared;
  const Launch &Job;
  RegionCache Regions;
  Caches &Cached;
  std::optional<Profiler> Profile;
  /// Blocks that have ended keep their storage, for the next.
  std::list<Resident> Running, Spare;
};

} // namespace

void Worker::stop(const Wave &W, uint64_t Pc, const Fault &Cause) {
  const KernelInfo &Kernel = Job.Code.Kernel;
  const std::array<uint32_t, 3> &Id = W.Parent->Id;
  std::string Message =
      formatv("{0}\n  in kernel {1}, block ({2}, {3}, {4}), wave {5}, on {6}\n"
              "  at {7}{8:x} from its entry: {9}",
              Cause.Message, demangle(Kernel.Name), Id[0], Id[1], Id[2],
              W.Index, Job.Code.Gpu.Name, Pc < Kernel.Entry ? "-" : "+",
              AbsoluteDifference(Pc, Kernel.Entry), Job.Code.at(Pc).Text);
  std::lock_guard Guard(Shared.Lock);
  if (!Shared.Stopped.exchange(true))
    Shared.FirstFault = {Cause.Kind, std::move(Message)};
}

void Worker::stopDeadlocked(const Block &B, StringRef Reason) {
  auto Culprit = find_if(B.Waves, [&](const Wave &W) { return B.canRun(W); });
  if (Culprit == B.Waves.end())
    Culprit = find_if(
        B.Waves, [](const Wave &W) { return W.Status != Wave::State::Ended; });
  // A wave that waits is already past its barrier, which is one word long.
  stop(*Culprit, Culprit->Pc - (B.canRun(*Culprit) ? 0 : 4),
       {Failure::LaunchFailure, ("deadlock: " + Reason).str()});
}

bool Worker::admitBlock() {
  if (Shared.NextBlock >= Job.Blocks)
    return false;
  uint64_t Number = Shared.FreePlaces-- > 0 ? Shared.NextBlock++ : Job.Blocks;
  if (Number >= Job.Blocks) {
    ++Shared.FreePlaces;
    return false;
  }
  if (Spare.empty())
    Spare.emplace_back();
  Running.splice(Running.end(), Spare, Spare.begin());

  Resident &R = Running.back();
  Job.start(R.State, Number);
  if (Profile)
    Profile->beginBlock(R.State, Number);
  R.Watch = {};
  R.Random.seed((Shared.Options.Seed * 0x9e3779b97f4a7c15 + Number) *
                    0xbf58476d1ce4e5b9 >>
                32);
  for (Wave &W : R.State.Waves) {
    W.Regions = &Regions;
    W.Cached = &Cached;
    W.Watch = nullptr;
    W.Profile = Profile ? &*Profile : nullptr;
  }
  return true;
}

void Worker::runTurn(Wave &W, unsigned Instructions) {
  Program &Code = Job.Code;
  if (W.Profile)
    W.Profile->beginTurn(W);
  W.Status = Wave::State::Running;
  uint64_t Pc;
  do {
    Pc = W.Pc;
    const Instruction &I = Code.at(Pc);
    W.Pc = Pc + I.Size;
    if (W.Waits.admit(W, I.Touches) && Code.Hazards.admit(W, I) &&
        W.ScalarWrites.admit(W, I.OnScalars))
      I.Run(W);
    if (W.Profile)
      W.Profile->count(W, I, Pc);
  } while (W.Status == Wave::State::Running && --Instructions);
  Cached.afterTurn(W);
  if (W.Status == Wave::State::Faulted)
    stop(W, Pc, W.Problem);
}

void Worker::runRound(Resident &R) {
  constexpr unsigned UsualTurn = 256, TurnLengths = 10;
  Block &B = R.State;
  SmallVector<Wave *, 32> Ready;
  for (Wave &W : B.Waves)
    if (B.canRun(W))
      Ready.push_back(&W);
  if (Ready.empty())
    return stopDeadlocked(B, "every wave waits at a barrier that is not full");

  bool Seeded = Shared.Options.Seed;
  if (Seeded)
    llvm::shuffle(Ready.begin(), Ready.end(), R.Random);
  for (Wave *W : Ready) {
    // Turns of 2 to 2047 instructions, as many short as long.
    unsigned Scale = 2 << (Seeded ? R.Random() % TurnLengths : 0);
    runTurn(*W, Seeded ? Scale + R.Random() % Scale : UsualTurn);
    if (W->Status == Wave::State::Faulted)
      return;
  }
}

void Worker::run() {
  // A block may wait for another while it changes memory all the time.
  constexpr unsigned RoundsBetweenAdmissions = 512;
  // The host program may have asked for denormals to be flushed.
  std::fesetenv(FE_DFL_ENV);
  Watchdog::Member Self(Shared.Dog);

  for (uint64_t Round = 1; !Shared.Stopped; ++Round) {
    if (Running.empty() && !admitBlock())
      break;
    Activity Best = Activity::Cycling;
    for (auto Next = Running.begin();
         Next != Running.end() && !Shared.Stopped;) {
      auto R = Next++;
      runRound(*R);
      if (R->State.LiveWaves) {
        Best = std::min(Best, R->Watch.judgeRound(R->State));
        continue;
      }
      if (Profile)
        Profile->endBlock(R->State);
      Spare.splice(Spare.begin(), Running, R);
      ++Shared.FreePlaces;
      Best = Activity::Working;
      Round = 1;
    }
    if ((Best != Activity::Working || Job.Cooperative ||
         Round % RoundsBetweenAdmissions == 0) &&
        admitBlock())
      Best = Activity::Working;
    if (!Shared.Stopped && Self.report(Best))
      stopDeadlocked(
          Running.front().State,
          "the waves that can run are in a loop, and nothing "
          "changes the memory that they read, unless a cache hides the change");
  }
  if (Profile) {
    std::lock_guard Guard(Shared.Lock);
    Shared.Totals.add(std::move(*Profile));
  }
}

std::optional<Fault> runLaunch(const Launch &Job, AddressSpace &Memory,
                               Watchdog &Dog, const SimulatorOptions &Options) {
  static const unsigned Cores = hardware_concurrency().compute_thread_count();
  Grid Shared{Job, Memory, Dog, Options};
  Memory.add(Job.constants());
  auto Work = [&] { Worker(Shared).run(); };
  std::vector<std::thread> Helpers;
  while (Helpers.size() + 1 < std::min<uint64_t>(Cores, Job.Blocks))
    Helpers.emplace_back(Work);
  Work();
  for (std::thread &Helper : Helpers)
    Helper.join();
  for (Caches &Cached : Shared.Cached)
    Cached.writeBackAll();
  Memory.remove(Job.constants().Begin);

  if (Options.OnProfile && !Shared.FirstFault)
    Options.OnProfile(Shared.Totals.finish(Options.MemoryLatencyScale));
  return Shared.FirstFault;
}

} // namespace forge::sim
