// What hardware would let pass, or would not explain, is an error that says
// where.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gpu.h"

using namespace forge;
using namespace forge::test;

namespace {

struct Faults : OnTarget {
  Gpu G{"Faults", GetParam()};
  std::span<uint32_t> Out = G.allocate<uint32_t>(1024);
};

TEST_P(Faults, OverrunNamesKernelWaveAndInstruction) {
  ASSERT_RUNS(G.run("store", grid(4, 256), Out));
  Outcome Overrun = G.run("store", grid(5, 205), Out);
  EXPECT_TRUE(Overrun.is(Failure::IllegalAddress, "lane 12 stores 4 bytes"));
  EXPECT_TRUE(Overrun.is(Failure::IllegalAddress,
                         "offset 4096 of an allocation of 4096 bytes"));
  EXPECT_TRUE(Overrun.is(Failure::IllegalAddress,
                         "kernel store, block (4, 0, 0), wave " +
                             std::to_string(204 / G.WaveLanes)));
  EXPECT_TRUE(Overrun.is(Failure::IllegalAddress, "global_store_"));
  // It is reported once.
  ASSERT_RUNS(G.run("store", grid(1, 1), Out));
}

TEST_P(Faults, HostMemoryIsReachableOnlyWhileMapped) {
  uint32_t Host = 0;
  EXPECT_TRUE(G.run("store", grid(1, 1), &Host).is(Failure::IllegalAddress));
  ASSERT_RUNS(G->mapHostMemory(&Host, sizeof(Host)).takeError());
  ASSERT_RUNS(G.run("store", grid(1, 1), &Host));
  EXPECT_EQ(Host, 1u);
  ASSERT_RUNS(G->unmapHostMemory(&Host));
  EXPECT_TRUE(G.run("store", grid(1, 1), &Host).is(Failure::IllegalAddress));
}

TEST_P(Faults, FreedAndNullAddresses) {
  auto Freed = G.allocate<uint32_t>(1);
  ASSERT_RUNS(G->deallocate(Freed.data(), MemoryKind::Device));
  EXPECT_TRUE(G.run("store", grid(1, 1), Freed).is(Failure::IllegalAddress));
  EXPECT_TRUE(G.run("loadUniform", grid(1, 1), nullptr, Out)
                  .is(Failure::IllegalAddress, "s_load_"));
}

TEST_P(Faults, ConstantsAreReadOnly) {
  EXPECT_TRUE(G.run("storeConstant", grid(1, 1))
                  .is(Failure::IllegalAddress, "read-only"));
}

TEST_P(Faults, LdsAndStackHaveBounds) {
  ASSERT_RUNS(G.run("readLds", grid(1, 1, 40), 9u, Out));
  EXPECT_TRUE(G.run("readLds", grid(1, 1, 40), 10u, Out)
                  .is(Failure::IllegalAddress, "LDS, which has 40 bytes"));
  EXPECT_TRUE(G.run("readStack", grid(1, 1), 100u, Out)
                  .is(Failure::IllegalAddress, "stack"));
}

TEST_P(Faults, MisalignedAtomic) {
  EXPECT_TRUE(
      G.run("atomic", grid(1, 1), reinterpret_cast<char *>(Out.data()) + 2)
          .is(Failure::MisalignedAddress));
}

TEST_P(Faults, Trap) {
  EXPECT_TRUE(G.run("trap", grid(1, 1)).is(Failure::LaunchFailure, "trapped"));
}

TEST_P(Faults, NothingUnknownIsSkipped) {
  constexpr Failure Illegal = Failure::IllegalInstruction;
  EXPECT_TRUE(G.run("unknownOpcode", grid(1, 1)).is(Illegal, "v_cubeid_f32"));
  EXPECT_TRUE(G.run("unknownModifier", grid(1, 1))
                  .is(Illegal, "unknown modifier clamp"));
  EXPECT_TRUE(
      G.run("undeclaredRegister", grid(1, 1)).is(Illegal, "v200 is beyond"));
}

TEST_P(Faults, BarrierNeedsLdsStoresWaitedFor) {
  ASSERT_RUNS(G.run("barrierAfterWait", grid(1, 128, 4)));
  EXPECT_TRUE(G.run("barrierWithoutWait", grid(1, 128, 4))
                  .is(Failure::LaunchFailure, "not waited for"));
}

TEST_P(Faults, MatrixInstructionNeedsAllLanes) {
  ASSERT_RUNS(G.run("multiply", grid(1, G.WaveLanes), G.WaveLanes, Out));
  EXPECT_TRUE(G.run("multiply", grid(1, G.WaveLanes), 31u, Out)
                  .is(Failure::IllegalInstruction, "full EXEC"));
}

TEST_P(Faults, RegistersAndLdsStartAsGarbage) {
  ASSERT_RUNS(G.run("readRegister", grid(1, 32), Out));
  EXPECT_GT(std::set(&Out[0], &Out[32]).size(), 30u);
  ASSERT_RUNS(G.run("readLds", grid(1, 32, 128), 0u, Out));
  EXPECT_GT(std::set(&Out[0], &Out[32]).size(), 30u);
}

INSTANTIATE_TEST_SUITE_P(WaveSizes, Faults, EachWaveSize, targetName);

} // namespace
