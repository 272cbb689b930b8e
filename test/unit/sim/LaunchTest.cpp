// Loading, launch geometry and occupancy, on every target.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gpu.h"
#include <random>

using namespace forge;
using namespace forge::test;
using llvm::cantFail;

namespace {

using Targets = OnTarget;

TEST_P(Targets, EachLaneOfEachBlockRunsOnce) {
  Gpu G("Launch", GetParam());
  auto Out = G.allocate<uint32_t>(2 * 3 * 4 * 5 * 7 * 3);
  ASSERT_RUNS(G.run("ids", {{2, 3, 4}, {5, 7, 3}}, Out));
  for (uint32_t I = 0; I < Out.size(); ++I)
    ASSERT_EQ(Out[I], I + 3 * 7);
}

INSTANTIATE_TEST_SUITE_P(Families, Targets, EachFamily, targetName);
INSTANTIATE_TEST_SUITE_P(Others, Targets,
                         testing::Values("gfx1031", "gfx1032", "gfx1033",
                                         "gfx1034", "gfx1035", "gfx1036",
                                         "gfx1101", "gfx1102", "gfx1103",
                                         "gfx1150", "gfx1151", "gfx1152",
                                         "gfx1153", "gfx1200"),
                         targetName);

TEST(Launch, OccupancyFollowsRegistersAndLds) {
  auto Blocks = [](const char *Arch, const char *Kernel, unsigned Lds) {
    Gpu G("Launch", Arch);
    return cantFail(G->occupancy(cantFail(G.find(Kernel)), 256, Lds));
  };
  EXPECT_EQ(Blocks("gfx908", "ids", 0), 10u);
  EXPECT_EQ(Blocks("gfx942", "ids", 0), 8u);
  EXPECT_EQ(Blocks("gfx942", "ids", 20000), 3u);
  EXPECT_EQ(Blocks("gfx942", "ids", 65537), 0u);
  EXPECT_EQ(Blocks("gfx950", "ids", 65537), 2u);
  EXPECT_EQ(Blocks("gfx1100", "ids", 65536), 2u);
  EXPECT_EQ(Blocks("gfx908", "manyRegisters", 0), 1u);
  EXPECT_EQ(Blocks("gfx942", "manyRegisters", 0), 2u);
  EXPECT_EQ(Blocks("gfx1100", "manyRegisters", 0), 3u);
  EXPECT_EQ(Blocks("gfx1102", "manyRegisters", 0), 2u);
}

TEST(Launch, BadRequestsAreRefused) {
  Gpu G("Launch", "gfx942");
  EXPECT_TRUE(
      G.run("manyRegisters", grid(1, 257)).is(Failure::InvalidConfiguration));
  EXPECT_TRUE(
      G.run("manyRegisters", grid(0, 1)).is(Failure::InvalidConfiguration));
  EXPECT_TRUE(G.run("manyRegisters", grid(1, 1, 65537))
                  .is(Failure::InvalidValue, "65537"));
  EXPECT_TRUE(G.run("ids", grid(1, 1))
                  .is(Failure::InvalidValue, "8 bytes of arguments"));
  EXPECT_TRUE(G.run("absent", grid(1, 1)).is(Failure::NotFound));
  EXPECT_TRUE(
      Outcome(G->allocate(size_t(1) << 50, MemoryKind::Device).takeError())
          .is(Failure::OutOfMemory));
  EXPECT_TRUE(Outcome(G->fill(G.allocate<char>(8).data(), 0, 9, nullptr))
                  .is(Failure::InvalidValue));
  EXPECT_TRUE(Outcome(createSimulator("gfx803").takeError())
                  .is(Failure::NoDevice, "gfx803"));
}

TEST(Loader, NamesTheWrongTarget) {
  Gpu G("Launch", "gfx942");
  EXPECT_TRUE(
      Outcome(G->loadModule(codeObject("Launch", "gfx90a")).takeError())
          .is(Failure::InvalidImage, "for gfx90a, and the device is gfx942"));
}

TEST(Loader, DamagedObjectsLoadOrAreRefused) {
  Gpu G("Launch", "gfx942");
  const std::string Intact = codeObject("Launch", "gfx942");
  std::minstd_rand Random;
  unsigned Refused = 0;
  for (unsigned Trial = 0; Trial < 2000; ++Trial) {
    std::string Damaged = Intact;
    for (unsigned Count = 0; Count < 4; ++Count)
      Damaged[Random() % Damaged.size()] = Random();
    if (Trial % 8 == 0)
      Damaged.resize(Random() % Damaged.size());
    llvm::Expected<ModuleHandle> Module = G->loadModule(Damaged);
    if (Module) {
      ASSERT_RUNS(G->unloadModule(*Module));
      continue;
    }
    ASSERT_TRUE(Outcome(Module.takeError()).is(Failure::InvalidImage));
    ++Refused;
  }
  EXPECT_GT(Refused, 250u);
}

} // namespace
