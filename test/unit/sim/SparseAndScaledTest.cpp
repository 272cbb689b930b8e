// SMFMAC, SWMMAC and the scaled MFMA, on matrices that are laid out as AMD
// says.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gpu.h"
#include "llvm/ADT/APFloat.h"
#include <random>

using namespace llvm;
using namespace forge;
using namespace forge::test;

namespace {

struct alignas(32) Lane {
  uint32_t A[8], B[8], D[8], Positions, ScaleOfA, ScaleOfB;
};

struct Format {
  unsigned Bits;
  /// Null for an integer.
  const fltSemantics *Float = nullptr;

  /// Stores a random number as that element, and returns it. Floats are
  /// multiples of a sixteenth, up to 8, so that sums are exact.
  double draw(std::mt19937 &Random, uint32_t *Words, unsigned Slot) const {
    for (;;) {
      APInt Code(Bits, Random() >> (32 - Bits));
      if (Bits == 16)
        Code.clearLowBits(Float == &APFloat::BFloat() ? 4 : 7);
      double Value =
          Float ? APFloat(*Float, Code).convertToDouble() : Code.getSExtValue();
      if (Float &&
          !(std::abs(Value) <= 8 && 16 * Value == std::rint(16 * Value)))
        continue;
      for (unsigned Bit : seq(Bits))
        Words[(Slot * Bits + Bit) / 32] |= uint32_t(Code[Bit])
                                           << (Slot * Bits + Bit) % 32;
      return Value;
    }
  }
};

const Format F16{16, &APFloat::IEEEhalf()}, BF16{16, &APFloat::BFloat()},
    Fp8{8, &APFloat::Float8E4M3FN()}, Bf8{8, &APFloat::Float8E5M2()},
    Fp8Fnuz{8, &APFloat::Float8E4M3FNUZ()},
    Bf8Fnuz{8, &APFloat::Float8E5M2FNUZ()}, Fp6{6, &APFloat::Float6E2M3FN()},
    Bf6{6, &APFloat::Float6E3M2FN()}, Fp4{4, &APFloat::Float4E2M1FN()}, I8{8},
    I4{4};

/// A lane has runs of so many neighbours along K. Each group of 16 lanes has
/// its first run at that entry of Starts, and its second half of K further on.
struct Layout {
  unsigned Run;
  std::vector<unsigned> Starts;
};

struct Case {
  StringRef Arch, Kernel;
  unsigned Depth, Cycles;
  Format A, B;
  Layout OfA, OfB;
  /// Of the word of positions.
  unsigned FirstBit = 0;

  bool isScaled() const { return Kernel.starts_with("scaled"); }
  unsigned lanes() const { return 16 * OfA.Starts.size(); }
  unsigned columnOf(const Layout &L, unsigned Group, unsigned Slot) const {
    return L.Starts[Group] + Slot % L.Run + Slot / L.Run * Depth / 2;
  }
  LaunchProfile run(ArrayRef<Lane> Given,
                    function_ref<void(unsigned, unsigned, double)> Check) const;
  void check() const;
};

LaunchProfile Case::run(
    ArrayRef<Lane> Given,
    function_ref<void(unsigned Row, unsigned Column, double)> Check) const {
  LaunchProfile Profile;
  bool IsRdna = Arch == "gfx1201";
  Gpu G(IsRdna && lanes() == 64 ? "SparseAndScaled64" : "SparseAndScaled", Arch,
        {.OnProfile = [&](const LaunchProfile &P) { Profile = P; }});
  auto All = G.allocate<Lane>(lanes());
  llvm::copy(Given, All.begin());
  EXPECT_TRUE(G.run(Kernel, grid(1, lanes()), All).succeeded());
  for (unsigned L : seq(lanes()))
    for (unsigned Slot : seq(256 / lanes()))
      Check((IsRdna ? L / 16 % 2 * 8 + L / 32 * 4 : L / 16 * 4) + Slot, L % 16,
            A.Float ? double(bit_cast<float>(All[L].D[Slot]))
                    : int(All[L].D[Slot]));
  return Profile;
}

void Case::check() const {
  SCOPED_TRACE((Arch + " " + Kernel + " on " + Twine(lanes())).str());
  std::mt19937 Random(Depth);
  std::vector<Lane> All(lanes());
  double Left[16][128] = {}, Right[16][128] = {};
  unsigned Slots = Depth / OfA.Starts.size();
  for (auto [L, Own] : enumerate(All)) {
    for (unsigned Slot : seq(Slots))
      Right[L % 16][columnOf(OfB, L / 16, Slot)] = B.draw(Random, Own.B, Slot);
    for (unsigned Slot : seq(isScaled() ? Slots : 0))
      Left[L % 16][columnOf(OfA, L / 16, Slot)] = A.draw(Random, Own.A, Slot);
    for (unsigned Group : seq(isScaled() ? 0 : Slots / 4)) {
      uint32_t Nibble = std::array{0x4, 0x8, 0x9, 0xc, 0xd, 0xe}[Random() % 6];
      Own.Positions |= Nibble << (FirstBit + 4 * Group);
      for (unsigned Kept : {0, 1})
        Left[L % 16]
            [columnOf(OfA, L / 16, 4 * Group) + (Nibble >> 2 * Kept & 3)] =
                A.draw(Random, Own.A, 2 * Group + Kept);
    }
    Own.ScaleOfA = (240 + Random() % 2) << 8 | 0xffff00ff;
    Own.ScaleOfB = (14 + Random() % 2) << 16 | 0xff00ffff;
    fill(Own.D, A.Float ? bit_cast<uint32_t>(3.0F) : 3);
  }
  LaunchProfile Profile =
      run(All, [&](unsigned Row, unsigned Column, double Got) {
        double Want = 3;
        for (unsigned K : seq(Depth)) {
          int Power =
              isScaled()
                  ? (All[K / 32 * 16 + Row].ScaleOfA >> 8 & 255) +
                        (All[K / 32 * 16 + Column].ScaleOfB >> 16 & 255) - 254
                  : 0;
          Want += std::ldexp(Left[Row][K] * Right[Column][K], Power);
        }
        EXPECT_EQ(Got, Want) << Row << ", " << Column;
      });
  EXPECT_EQ(Profile.MatrixCycles, Cycles);
}

Layout inOrder(unsigned Run) { return {Run, {0, Run, 2 * Run, 3 * Run}}; }

const Case HalvesOnCdna3 = {"gfx942", "f16",      32,         16, F16,
                            F16,      inOrder(8), inOrder(8), 24};
const Case NibblesScaled = {"gfx950", "scaled_fp4_fp4", 128,        16, Fp4,
                            Fp4,      inOrder(32),      inOrder(32)};

TEST(Sparse, Cdna) {
  for (const Case &C : std::initializer_list<Case>{
           HalvesOnCdna3,
           {"gfx942", "bf16", 32, 16, BF16, BF16, inOrder(8), inOrder(8)},
           {"gfx942", "i8", 64, 16, I8, I8, inOrder(16), inOrder(16), 16},
           {"gfx942", "fp8_bf8", 64, 16, Fp8Fnuz, Bf8Fnuz, inOrder(16),
            inOrder(16)},
           {"gfx950", "f16", 64, 16, F16, F16, inOrder(16), inOrder(8), 16},
           {"gfx950", "bf16", 64, 16, BF16, BF16, inOrder(16), inOrder(8)},
           {"gfx950", "i8", 128, 16, I8, I8, inOrder(32), inOrder(16)},
           {"gfx950", "fp8_bf8", 128, 16, Fp8, Bf8, inOrder(32), inOrder(16)}})
    C.check();
}

TEST(Sparse, Rdna4) {
  const Layout InWave32[] = {{8, {0, 8}}, {16, {0, 16}}, {32, {0, 32}}},
               InWave64[] = {
                   inOrder(8), {8, {0, 16, 8, 24}}, {16, {0, 32, 16, 48}}};
  for (const Layout *By : {InWave32, InWave64})
    for (const Case &C : std::initializer_list<Case>{
             {"gfx1201", "f16", 32, 16, F16, F16, By[0], By[0], 16},
             {"gfx1201", "bf16", 32, 16, BF16, BF16, By[0], By[0]},
             {"gfx1201", "i8", 32, 8, I8, I8, By[1], By[1]},
             {"gfx1201", "fp8_bf8", 32, 8, Fp8, Bf8, By[1], By[1]},
             {"gfx1201", "i4", 64, 8, I4, I4, By[2], By[2]}})
      C.check();
}

TEST(Sparse, SkipsWhatMeetsNoElement) {
  std::vector<Lane> All(64, {.A = {0x3c003c00},
                             .B = {0x3c003c00, 0x7c007e00},
                             .Positions = 0x44U << 24});
  HalvesOnCdna3.run(All,
                    [](unsigned, unsigned, double Got) { EXPECT_EQ(Got, 8); });
}

TEST(Scaled, EachFormat) {
  for (const Case &C :
       std::initializer_list<Case>{{"gfx950", "scaled_fp8_bf8", 128, 32, Fp8,
                                    Bf8, inOrder(16), inOrder(16)},
                                   {"gfx950", "scaled_bf8_fp6", 128, 32, Bf8,
                                    Fp6, inOrder(16), inOrder(32)},
                                   {"gfx950", "scaled_fp6_bf6", 128, 16, Fp6,
                                    Bf6, inOrder(32), inOrder(32)},
                                   NibblesScaled})
    C.check();
}

TEST(Scaled, TheLargestCodeIsNaN) {
  std::vector<Lane> All(64);
  All[16 + 5].ScaleOfA = 0xff00;
  NibblesScaled.run(All, [](unsigned Row, unsigned, double Got) {
    EXPECT_EQ(std::isnan(Got), Row == 5);
  });
}

} // namespace
