// Where NVIDIA's threads hold each element.
//
// The PTX ISA specifies this for mma. For wmma on sm_80, wmmae/wmma_extension
// records the 16×16 f16 and tf32 fragments, and the published tables "CUDA
// Matrix Fragment Layout" the 8-bit and 4-bit ones. All follow mma's rule.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/MatrixOps.h"
#include "passes/fragments/raise/NvidiaOperations.h"

using namespace llvm;
using namespace forge;

/// Four lanes share a row of the first tile, each with \p Run neighbours. More
/// registers cover the other tiles: downwards first, or else across first.
static LinearLayout quadLayout(unsigned Rows, unsigned Columns, unsigned Run,
                               bool DownFirst) {
  unsigned Low = Log2_32(Run);
  LinearLayout Layout;
  Layout.Lanes = {columnBit(Low), columnBit(Low + 1), rowBit(0), rowBit(1),
                  rowBit(2)};
  Layout.Registers = columnBits(Columns);
  Layout.Registers.erase(Layout.Registers.begin() + Low,
                         Layout.Registers.begin() + Low + 2);
  auto Down = map_range(seq(3U, Log2_32(Rows)), rowBit);
  Layout.Registers.insert(DownFirst ? Layout.Registers.begin() + Low
                                    : Layout.Registers.end(),
                          Down.begin(), Down.end());
  return Layout;
}

LinearLayout forge::tileLayout(unsigned Tiles) {
  return quadLayout(8, 8 * Tiles, 2, true);
}

/// Lane bits 2 and 3 pick the quad pair, and become rows 8 to 31.
static LinearLayout quadPairLayout(const NvidiaOperation &Op, Role R) {
  if (R >= Role::C)
    return *LinearLayout::parse(Op.formatOf(R) == Format::F16
                                    ? "c0 c1 c2 c3 c4 | r0 r1 r3 r4 r2"
                                    : "c0 r1 c2 c3 c4 | r0 c1 r3 r4 r2");
  bool AlongK = R == Role::A ? !Op.ColumnMajor[0] : Op.ColumnMajor[1];
  return *LinearLayout::parse(AlongK ? "c0 c1 | r0 r1 r3 r4 r2"
                                     : "r0 r1 | c0 c1 r3 r4 r2");
}

LinearLayout NvidiaOperation::layoutOf(Role R) const {
  if (isQuadPairMma())
    return quadPairLayout(*this, R);
  if (R >= Role::C)
    return quadLayout(M, N, 2, true);
  unsigned Bits = bitsOf(formatOf(R));
  return quadLayout(R == Role::A ? M : N, R == Role::A && Group > 1 ? K / 2 : K,
                    registerBits(Bits) / Bits, R == Role::A);
}

LayoutSource NvidiaOperation::sourceOf(Role R) const {
  if (Kind == Mma)
    return LayoutSource::Specified;
  Format F = formatOf(R);
  bool Recorded =
      isInteger(F) ? F != Format::B1 : M == 16 && N == 16 && F != Format::BF16;
  return Recorded ? LayoutSource::Observed : LayoutSource::Unknown;
}

unsigned NvidiaOperation::registersOf(Role R) const {
  if (Kind != Mma && R <= Role::B && formatOf(R) == Format::F16)
    return 8;
  unsigned Count =
      registerCount(layoutOf(R).size(Dim::Register), bitsOf(formatOf(R)));
  return isQuadPairMma() && R >= Role::C ? Count / 4 : Count;
}
