// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/layout/Access.h"
#include "passes/analysis/lanes/Expression.h"
#include "passes/fragments/Emitter.h"
#include "passes/target/LdsBanks.h"
#include "llvm/ADT/TypeSwitch.h"
#include <set>

using namespace mlir;
using namespace forge;

constexpr unsigned WidestAccessBits = 128;

static AccessPattern strided(FragmentType Type, ValueRange Pointers,
                             Value Stride, bool ColumnMajor, bool IsStore) {
  unsigned Bits = Type.getBits();
  unsigned Line =
      ColumnMajor ? Type.getRows() : Type.getColumns() / Pointers.size();
  return {Bits,
          ColumnMajor,
          std::min(Line, WidestAccessBits / Bits),
          isShared(Pointers[0]),
          IsStore,
          signedConstantOf(Stride).value_or(0) * Bits / 8};
}

static AccessPattern tiled(FragmentType Type, bool Transposed, bool IsStore) {
  return {Type.getBits(), Transposed, TileRowBits / Type.getBits(),
          true,           IsStore,    0};
}

std::optional<AccessPattern> AccessPattern::of(Operation *Op) {
  return llvm::TypeSwitch<Operation *, std::optional<AccessPattern>>(Op)
      .Case([](FragmentLoadOp Load) {
        return strided(Load.getType(), Load.getPointers(), Load.getStride(),
                       Load.getColumnMajor(), false);
      })
      .Case([](FragmentStoreOp Store) {
        return strided(Store.getFragment().getType(), Store.getPointer(),
                       Store.getStride(), Store.getColumnMajor(), true);
      })
      .Case([](LdMatrixOp Load) {
        return tiled(Load.getType(), Load.getTransposed(), false);
      })
      .Case([](StMatrixOp Store) {
        return tiled(Store.getFragment().getType(), Store.getTransposed(),
                     true);
      })
      .Default([](Operation *) { return std::nullopt; });
}

void AccessPattern::guessRowOffsets(LdMatrixOp Load,
                                    ThreadTables<Value> &Addresses) {
  std::vector<uint32_t> Offsets;
  for (int Tile : Load.getTiles()) {
    const ThreadTable &Guess =
        Addresses.table(Load.getPointers()[Tile / TilesPerPointer]);
    for (unsigned Row : llvm::seq(TileRows))
      Offsets.push_back(Guess[Tile % TilesPerPointer * TileRows + Row]);
  }
  for (uint32_t First = Offsets[0]; uint32_t &Offset : Offsets)
    Offset -= First;
  // Rows that seem to coincide differ by something unknown.
  if (std::set(Offsets.begin(), Offsets.end()).size() < Offsets.size())
    return;
  TileRowOffsets = std::move(Offsets);
  TilesAcross = Load.getType().getColumns() * ElementBits / TileRowBits;
}

// The instruction needs every lane of the wave, and aligned addresses.
bool AccessPattern::canTranspose(const KernelConfig &Config) const {
  return Config.Gpu->has(TransposingLdsRead) &&
         Config.Mapping != WaveMapping::Packed && Shared && !IsStore &&
         ColumnMajor && ElementBits == 16 && StrideBytes % 8 == 0;
}

AccessPlan::AccessPlan(const AccessPattern &Access, const LinearLayout &Layout,
                       const KernelConfig &Config) {
  Transposes = Access.canTranspose(Config) && Layout.Registers.size() >= 2 &&
               Layout.Lanes[0] == rowBit(0) && Layout.Lanes[1] == rowBit(1);
  if (Transposes)
    Within = {Layout.Registers[0], Layout.Registers[1]};
  for (unsigned Bit = 0; !Transposes && 2U << Bit <= Access.LongestRun; ++Bit) {
    Coord Next = Access.ColumnMajor ? rowBit(Bit) : columnBit(Bit);
    if (!llvm::is_contained(Layout.Registers, Next))
      break;
    Within.push_back(Next);
  }
  for (Coord Bit : Layout.Registers)
    if (!llvm::is_contained(Within, Bit))
      Between.push_back(Bit);
  Bits = Access.ElementBits << Within.size();

  // In a transposing read, lane 4s + q of each 16 fetches slot s of lanes 4q to
  // 4q + 3.
  auto Lanes = Layout.Lanes;
  if (Transposes)
    llvm::copy(ArrayRef<Coord>{Lanes[2], Lanes[3], Within[0], Within[1]},
               Lanes.begin());
  for (unsigned Lane : llvm::seq(1U << Lanes.size()))
    Starts.push_back(combine(Lanes, Lane));
}

/// Where the rows are not known, assumes the usual swizzle: eight successive
/// lines fall in different banks, as NVIDIA's ldmatrix likes them.
static uint32_t likelyAddress(const AccessPattern &Access, Coord Element) {
  constexpr unsigned BankRowBytes = 128, ChunkBytes = 16, FarApart = 1 << 16;
  if (!Access.TileRowOffsets.empty()) {
    unsigned Width = TileRowBits / Access.ElementBits;
    unsigned Tile =
        Element.Row / TileRows * Access.TilesAcross + Element.Column / Width;
    Coord Within = {Element.Row % TileRows, Element.Column % Width};
    if (Access.ColumnMajor)
      Within = Within.transposed();
    return Access.TileRowOffsets[Tile * TileRows + Within.Row] +
           Within.Column * Access.ElementBits / 8;
  }
  if (Access.ColumnMajor)
    Element = Element.transposed();
  unsigned Offset = Element.Column * Access.ElementBits / 8;
  if (!Access.Shared)
    return Element.Row * FarApart + Offset;
  if (Access.StrideBytes)
    return Element.Row * Access.StrideBytes + Offset;
  return Element.Row * BankRowBytes + (Offset ^ Element.Row % 8 * ChunkBytes);
}

unsigned forge::accessCost(const AccessPattern &Access,
                           const LinearLayout &Layout,
                           const KernelConfig &Config) {
  constexpr unsigned SegmentBytes = 64, Impossible = 1 << 16;
  AccessPlan Plan(Access, Layout, Config);
  if (Plan.Bits < 8)
    return Impossible;
  auto Addresses = llvm::map_to_vector<64>(
      Plan.Starts, [&](Coord Start) { return likelyAddress(Access, Start); });
  unsigned Cycles;
  if (Access.Shared) {
    // swizzle-shared-memory can often remove a conflict.
    LdsCost Cost =
        ldsCost(*Config.Gpu, Addresses, Plan.Bits / 8, Access.IsStore);
    Cycles = Cost.Cycles - Cost.Conflicts / 2;
  } else {
    for (uint32_t &Address : Addresses)
      Address /= SegmentBytes;
    llvm::sort(Addresses);
    Cycles = llvm::unique(Addresses) - Addresses.begin();
  }
  bool Repacks = Access.ElementBits < 32 && !Layout.Registers.empty() &&
                 (Plan.Within.empty() || Plan.Within[0] != Layout.Registers[0]);
  return Plan.count() * (Cycles + 1) +
         (Repacks
              ? registerCount(Layout.size(Dim::Register), Access.ElementBits)
              : 0);
}
