// The profile's counts, on kernels whose counts can be worked out by hand.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gpu.h"
#include "llvm/Support/FileUtilities.h"

using namespace llvm;
using namespace forge;
using namespace forge::test;

namespace {

/// So much LDS that a compute unit holds one block, or two on RDNA.
Dispatch alone(uint32_t Lanes) { return grid(1, Lanes, 65536); }

struct Profile : OnTarget {
  LaunchProfile Last;
  Gpu G{"Profile", GetParam(), {.OnProfile = [this](const LaunchProfile &P) {
          Last = P;
        }}};
  std::span<uint32_t> Out = G.allocate<uint32_t>(4096);
};

TEST_P(Profile, BankConflicts) {
  unsigned Phases = G.WaveLanes / 32;
  for (auto [Stride, Ways] :
       {std::pair(0u, 1u), {1, 1}, {2, 2}, {32, 32}, {33, 1}}) {
    ASSERT_RUNS(G.run("readLds", grid(1, G.WaveLanes, 16384), Stride, Out));
    EXPECT_EQ(Last.LdsCycles, Phases * Ways) << Stride;
    EXPECT_EQ(Last.LdsConflictCycles, Phases * (Ways - 1)) << Stride;
  }
}

TEST_P(Profile, TransactionsAreDistinctSegments) {
  for (auto [Stride, Segments] :
       {std::pair(0u, 1u), {1, 2}, {4, 8}, {64, 32}}) {
    ASSERT_RUNS(G.run("write", grid(3, 32), Stride, Out));
    EXPECT_EQ(Last.GlobalInstructions, 3u);
    EXPECT_EQ(Last.GlobalTransactions, 3 * Segments) << Stride;
  }
}

TEST_P(Profile, APollWaitsForItsWrite) {
  ASSERT_RUNS(G.run("takeTurns", alone(2 * G.WaveLanes), 0u, 100u));
  double Beside = Last.EstimatedCycles;
  ASSERT_RUNS(G.run("takeTurns", alone(2 * G.WaveLanes), 1u, 100u));
  EXPECT_NEAR(Last.EstimatedCycles / Beside, 2, 0.1);
}

TEST_P(Profile, APollDoesNotWaitForTheNextArrivals) {
  ASSERT_RUNS(G.run("meetAtCounter", alone(4 * G.WaveLanes), 0u, 50u));
  double Apart = Last.EstimatedCycles;
  ASSERT_RUNS(G.run("meetAtCounter", alone(4 * G.WaveLanes), 1u, 50u));
  EXPECT_LT(Last.EstimatedCycles / Apart, 1.2);
}

TEST_P(Profile, WorkBeforeAWaitHidesLatency) {
  ASSERT_RUNS(G.run("exposed", alone(G.WaveLanes), Out, Out));
  LaunchProfile Exposed = Last;
  ASSERT_RUNS(G.run("overlapped", alone(G.WaveLanes), Out, Out));
  EXPECT_EQ(Exposed.VectorInstructions, Last.VectorInstructions);
  EXPECT_LT(Last.StallCycles, Exposed.StallCycles);
  EXPECT_LT(Last.EstimatedCycles, Exposed.EstimatedCycles);
}

TEST_P(Profile, RegistersCarryDependences) {
  ASSERT_RUNS(G.run("independent", alone(G.WaveLanes)));
  double Independent = Last.EstimatedCycles;
  ASSERT_RUNS(G.run("dependent", alone(G.WaveLanes)));
  EXPECT_NEAR(Last.EstimatedCycles / Independent, G.WaveLanes == 64 ? 1 : 5,
              0.4);
}

TEST_P(Profile, WavesWaitAtABarrierForTheSlowest) {
  ASSERT_RUNS(G.run("meet", alone(2 * G.WaveLanes)));
  double Delay = 1000 * (G.WaveLanes == 64 ? 4 : 1);
  EXPECT_NEAR(Last.BarrierCycles, Delay, Delay / 5);
}

TEST_P(Profile, ALineIsFetchedOnce) {
  ASSERT_RUNS(G.run("chase", alone(1), 0u, Out));
  uint64_t SameLine = Last.EstimatedCycles;
  ASSERT_RUNS(G.run("chase", alone(1), 32u, Out));
  EXPECT_GT(Last.EstimatedCycles, 2 * SameLine);
}

TEST_P(Profile, MemoryLatencyCanBeDoubled) {
  LaunchProfile Slow;
  Gpu Other("Profile", GetParam(),
            {.OnProfile = [&](const LaunchProfile &P) { Slow = P; },
             .MemoryLatencyScale = 2});
  ASSERT_RUNS(
      Other.run("chase", alone(1), 32u, Other.allocate<uint32_t>(4096)));
  ASSERT_RUNS(G.run("chase", alone(1), 32u, Out));
  EXPECT_NEAR(double(Slow.EstimatedCycles) / Last.EstimatedCycles, 2, 0.15);
}

TEST_P(Profile, EstimateIsTheSameForAnyAddressesAndInterleaving) {
  LaunchProfile Shuffled;
  Gpu Other(
      "Profile", GetParam(),
      {.Seed = 7, .OnProfile = [&](const LaunchProfile &P) { Shuffled = P; }});
  ASSERT_RUNS(
      Other.run("chase", grid(40, 256), 32u, Other.allocate<uint32_t>(4096)));
  ASSERT_RUNS(G.run("chase", grid(40, 256), 32u, Out));
  EXPECT_EQ(Shuffled.EstimatedCycles, Last.EstimatedCycles);
}

TEST_P(Profile, BlocksThatAreNotSampledCount) {
  ASSERT_RUNS(G.run("workInOneBlock", grid(64, G.WaveLanes), 64u));
  uint64_t Idle = Last.EstimatedCycles;
  for (uint32_t Busy = 0; Busy < 8; ++Busy) {
    ASSERT_RUNS(G.run("workInOneBlock", grid(64, G.WaveLanes), Busy));
    EXPECT_GT(Last.EstimatedCycles, Idle) << Busy;
    EXPECT_GE(Last.EstimatedCycles, Last.VectorCycles / 4) << Busy;
  }
}

TEST_P(Profile, MatrixLoop) {
  ASSERT_RUNS(G.run("multiply", grid(2, G.WaveLanes), 10u, Out));
  EXPECT_EQ(Last.Waves, 2u);
  EXPECT_EQ(Last.MatrixInstructions, 20u);
  EXPECT_EQ(Last.MatrixCycles, 20u * 16);
  EXPECT_EQ(Last.MatrixFlops, 20u * 2 * 16 * 16 * 16);
  EXPECT_EQ(Last.CrossLaneInstructions, 22u);
  EXPECT_EQ(Last.CrossLaneInMatrixLoops, 20u);
  EXPECT_GT(Last.EstimatedCycles, Last.MatrixCycles / 4);
}

INSTANTIATE_TEST_SUITE_P(WaveSizes, Profile, EachWaveSize, targetName);

Expected<SimulatorOptions> optionsWith(const char *Name, const char *Value) {
  setenv(Name, Value, /*replace=*/1);
  Expected<SimulatorOptions> Options = SimulatorOptions::fromEnvironment();
  unsetenv(Name);
  return Options;
}

TEST(Environment, ProfileFileHasOneRecordALaunch) {
  SmallString<128> Path;
  ASSERT_FALSE(sys::fs::createTemporaryFile("profile", "jsonl", Path));
  FileRemover Remover(Path);
  Gpu G("Profile", "gfx942",
        cantFail(optionsWith("FORGE_PROFILE", Path.c_str())));
  auto Out = G.allocate<uint32_t>(64);
  for (uint32_t Blocks : {1, 2})
    ASSERT_RUNS(G.run("write", grid(Blocks, 64), 1u, Out));

  auto File = MemoryBuffer::getFile(Path);
  json::Value Second =
      cantFail(json::parse((*File)->getBuffer().split('\n').second));
  const json::Object &Record = *Second.getAsObject();
  EXPECT_EQ(Record.getInteger("version"), 1);
  EXPECT_TRUE(Record.getString("kernel") == "write");
  EXPECT_EQ(Record.getInteger("global_transactions"), 8);
}

TEST(Environment, BadValuesAreNamed) {
  EXPECT_EQ(cantFail(optionsWith("FORGE_SIM_SEED", "12")).Seed, 12u);
  EXPECT_TRUE(Outcome(optionsWith("FORGE_SIM_SEED", "x").takeError())
                  .is(Failure::InvalidValue, "FORGE_SIM_SEED"));
  constexpr const char *Scale = "FORGE_SIM_LATENCY_SCALE";
  EXPECT_EQ(cantFail(optionsWith(Scale, "2")).MemoryLatencyScale, 2u);
  for (const char *Bad : {"0", "1.5", "-2", "101"})
    EXPECT_TRUE(Outcome(optionsWith(Scale, Bad).takeError())
                    .is(Failure::InvalidValue, Scale));
  EXPECT_TRUE(
      Outcome(optionsWith("FORGE_PROFILE", "/no/such/folder/file").takeError())
          .is(Failure::InvalidValue, "FORGE_PROFILE"));
}

} // namespace
