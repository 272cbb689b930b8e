// A load sees another wave's store only if the code does all that the memory
// model asks, and an atomic works only where the hardware can carry it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gpu.h"
#include "kernels/Message.h"

using namespace forge;
using namespace forge::test;

namespace {

struct Caches : OnTarget {
  Gpu G{"Caches", GetParam()};
  llvm::StringRef Arch = GetParam();
  bool HasSeveralL2s = Arch == "gfx942" || Arch == "gfx950";
  bool IsCdna = G.WaveLanes == 64;

  bool arrives(const char *Kernel, Dispatch Shape, unsigned How,
               MemoryKind Kind = MemoryKind::Device) {
    Message &M = G.allocate<Message>(1, Kind).front();
    EXPECT_TRUE(G.run(Kernel, Shape, &M, How).succeeded());
    // The end of a launch writes everything back.
    EXPECT_NE(M.Data, 0u);
    return M.Received;
  }
  bool reachesBlock(unsigned How, MemoryKind Kind = MemoryKind::Device) {
    return arrives("betweenBlocks", grid(2, 1), How, Kind);
  }
  bool reachesWave(unsigned How) {
    return arrives("betweenWaves", grid(1, 2 * G.WaveLanes), How);
  }
};

TEST_P(Caches, ReleaseNeedsItsWriteBackAndItsWait) {
  EXPECT_TRUE(reachesBlock(0));
  EXPECT_EQ(reachesBlock(NoWriteBack), !HasSeveralL2s);
  EXPECT_TRUE(reachesBlock(NoWriteBack, MemoryKind::Pinned));
  EXPECT_TRUE(reachesBlock(NoWriteBack | ScopedStore));
  EXPECT_FALSE(reachesBlock(NoWriteBack | ScopedStore | NoWait));
}

TEST_P(Caches, AcquireNeedsItsInvalidate) {
  EXPECT_FALSE(reachesBlock(NoInvalidate));
  EXPECT_FALSE(reachesBlock(NarrowInvalidate));
}

TEST_P(Caches, NoFenceEmptiesTheScalarCache) {
  EXPECT_FALSE(reachesBlock(ScalarLoad));
}

TEST_P(Caches, ScopeTakesAnAccessPastThem) {
  constexpr unsigned NoFences = NoWriteBack | NoInvalidate;
  EXPECT_TRUE(reachesBlock(NoFences | ScopedStore | ScopedLoad));
  EXPECT_EQ(reachesBlock(NoFences | ScopedLoad), !HasSeveralL2s);
  // RDNA 3 has one bit for both scopes.
  EXPECT_EQ(reachesBlock(NoFences | ScopedStore | NarrowLoad),
            Arch == "gfx1100");
}

TEST_P(Caches, WavesOfAWorkgroupProcessorShareNoL0) {
  EXPECT_TRUE(reachesWave(0));
  EXPECT_EQ(reachesWave(NoInvalidate), IsCdna);
  EXPECT_EQ(reachesWave(NoWait), IsCdna);
}

TEST_P(Caches, AtomicIsAtomicOnlyAtItsScope) {
  EXPECT_TRUE(reachesBlock(NoInvalidate | DeviceAtomics));
  EXPECT_EQ(reachesBlock(NoInvalidate | BlockAtomics), Arch != "gfx1201");
}

TEST_P(Caches, HarmlessRacesRun) {
  auto Words = G.allocate<uint32_t>(2);
  auto Bytes = G.allocate<uint8_t>(64 * 64);
  ASSERT_RUNS(G.run("findLargest", grid(64, 64), &Words[0], &Words[1], Bytes));
  EXPECT_EQ(values(Words), (std::vector<uint32_t>{64 * 64 - 1, 1}));
  for (unsigned I = 0; I < Bytes.size(); ++I)
    ASSERT_EQ(Bytes[I], I % 64);
}

TEST_P(Caches, PcieCarriesFewAtomics) {
  auto Run = [&](const char *Kernel, MemoryKind Kind) {
    return G.run(Kernel, grid(1, 1), G.allocate<uint64_t>(1, Kind));
  };
  bool Emulates = HasSeveralL2s || Arch == "gfx1201";
  ASSERT_RUNS(Run("xorAtSystemScope", MemoryKind::Device));
  for (MemoryKind Kind : {MemoryKind::Pinned, MemoryKind::Managed}) {
    ASSERT_RUNS(Run("addAtSystemScope", Kind));
    EXPECT_EQ(bool(Run("xorAtDeviceScope", Kind).succeeded()), Emulates);
    EXPECT_TRUE(
        Run("xorAtSystemScope", Kind)
            .is(Failure::LaunchFailure,
                Emulates ? "not atomic at system scope" : "does nothing"));
  }
}

INSTANTIATE_TEST_SUITE_P(Families, Caches, EachFamily, targetName);

} // namespace
