// A register or a word of LDS may be used only after a wait that covers it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gpu.h"

using namespace forge;
using namespace forge::test;

namespace {

void expectWaitNeeded(const char *Arch, const char *Kernel,
                      llvm::StringRef Complaint) {
  SCOPED_TRACE(Kernel);
  Gpu G("Waits", Arch);
  auto Global = G.allocate<uint32_t>(128);
  Dispatch Shape = grid(1, 2 * G.WaveLanes, 256);
  ASSERT_RUNS(G.run(Kernel, Shape, Global, true));
  EXPECT_TRUE(G.run(Kernel, Shape, Global, false)
                  .is(Failure::LaunchFailure, Complaint));
}

using Waits = OnTarget;

TEST_P(Waits, VectorMemory) {
  for (const char *Kernel :
       {"loadsInOrder", "storeAfterLoad", "halves", "flatToGlobal"})
    expectWaitNeeded(GetParam(), Kernel, "v10 is read while a vector memory");
  expectWaitNeeded(GetParam(), "overwritten", "v12 is written while");
  expectWaitNeeded(GetParam(), "overwrittenFromLds", "v10 is written while");
}

TEST_P(Waits, Lds) {
  for (const char *Kernel :
       {"ldsInOrder", "permuted", "ldsBesideScalars", "flatToLds"})
    expectWaitNeeded(GetParam(), Kernel, "v10 is read while an LDS");
}

TEST_P(Waits, ScalarLoadsEndInAnyOrder) {
  expectWaitNeeded(GetParam(), "scalarsOutOfOrder", "s20 is read while");
}

TEST_P(Waits, LdsIsOverwrittenAfterABarrier) {
  expectWaitNeeded(GetParam(), "readAcrossBarrier", "may still read it");
}

INSTANTIATE_TEST_SUITE_P(Families, Waits, EachFamily, targetName);

TEST(WaitsOnCdna3, AFullCounterStalls) {
  expectWaitNeeded("gfx942", "fullCounter", "v10 is read while an LDS");
}

TEST(WaitsOnCdna3, LoadStraightToLds) {
  for (const char *Arch : {"gfx942", "gfx950"})
    expectWaitNeeded(Arch, "loadedToLds", "touches offset 0 of LDS");
}

TEST(WaitsOnCdna3, WriteBack) {
  for (const char *Arch : {"gfx942", "gfx950"})
    expectWaitNeeded(Arch, "writtenBack", "overtake the write-back");
}

TEST(WaitsOnRdna4, CountersAreSplit) {
  expectWaitNeeded("gfx1201", "splitCounters", "s20 is read while");
}

TEST(WaitsOnRdna4, LoadsWriteInAnyOrder) {
  expectWaitNeeded("gfx1201", "loadedTwice", "v10 is written while");
}

} // namespace
