// Each pair of instructions runs at the distance that AMD's manuals ask for,
// and faults when one closer.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gpu.h"

using namespace forge;
using namespace forge::test;

namespace {

using Names = std::initializer_list<const char *>;

void expectHazards(Names Targets, Names Kernels, bool IsWave64 = false) {
  for (const char *Arch : Targets) {
    Gpu G(IsWave64 ? "Hazards64" : "Hazards", Arch);
    auto Global = G.allocate<uint32_t>(4);
    Dispatch Shape = grid(1, IsWave64 ? 64 : G.WaveLanes, 256);
    for (const char *Kernel : Kernels) {
      SCOPED_TRACE(std::string(Kernel) + " on " + Arch);
      EXPECT_TRUE(G.run(Kernel, Shape, Global, true).succeeded());
      EXPECT_TRUE(G.run(Kernel, Shape, Global, false)
                      .is(Failure::LaunchFailure, "hazard: "));
    }
  }
}

const Names Cdna = {"gfx908", "gfx90a", "gfx942", "gfx950"};

TEST(Hazards, OfEveryCdna) {
  expectHazards(Cdna, {"mode", "relativeMove", "laneSelect", "address",
                       "divisionFlag", "dppSource", "dppExec", "wideStore"});
}

TEST(Hazards, OfForwardingFromCdna3) {
  expectHazards({"gfx942", "gfx950"},
                {"scalarResult", "laneSource", "laneExec", "shiftedResult",
                 "transResult", "ldsAddress"});
  expectHazards({"gfx950"}, {"swapSource"});
}

TEST(Hazards, OfMatrixAndDotProducts) {
  expectHazards(Cdna, {"mfmaOperand", "mfmaExec", "mfmaResult", "mfmaStored",
                       "mfmaOverwritten", "mfmaAddend", "mfmaOverlap"});
  expectHazards({"gfx90a", "gfx942", "gfx950"},
                {"mfmaFactor", "singleResult", "doubleResult", "doubleStored",
                 "dotResult"});
  expectHazards({"gfx950"}, {"unlikeMfmas"});
}

TEST(Hazards, OfRdna) {
  expectHazards({"gfx1100", "gfx1201"}, {"wmmaFactor", "permlaneExec"});
  expectHazards({"gfx1100"}, {"transResult"});
}

TEST(Hazards, OfScalarRegistersThatTheVectorAluHasRead) {
  Names Kernels = {"scalarWrite", "vectorWrite", "vccWrite", "unreadPair"};
  expectHazards({"gfx1201"}, Kernels);
  expectHazards({"gfx1100", "gfx1201"}, Kernels, /*IsWave64=*/true);
}

TEST(Hazards, OfTwoPassesInWave64) {
  expectHazards({"gfx1100", "gfx1201"}, {"maskOverOperand"}, /*IsWave64=*/true);
  expectHazards({"gfx1100"},
                {"forwardedSoon", "forwardedTogether", "forwardedUnawaited"},
                /*IsWave64=*/true);
}

TEST(Hazards, EachPathIntoAnInstructionIsExamined) {
  expectHazards({"gfx942"}, {"shortcut"});
}

TEST(Hazards, PackedFmaThatGfx950IsReportedToGetWrong) {
  EXPECT_TRUE(Gpu("Hazards", "gfx950")
                  .run("packedFma", grid(1, 1))
                  .is(Failure::IllegalInstruction, "drop a term"));
}

} // namespace
