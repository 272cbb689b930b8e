// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/layout/TilingChoice.h"
#include "passes/fragments/layout/Conversion.h"

using namespace llvm;
using namespace forge;

void LayoutUses::add(const LayoutUses &More) {
  for (const auto &[Access, Weight] : More.Accesses)
    Accesses[Access] += Weight;
  for (const auto &[Layout, Weight] : More.Layouts)
    Layouts[Layout] += Weight;
}

static uint64_t costOf(const LinearLayout &Layout, const LayoutUses &Uses,
                       const KernelConfig &Config) {
  uint64_t Cost = 0;
  for (const auto &[Access, Weight] : Uses.Accesses)
    Cost += Weight * accessCost(Access, Layout, Config);
  for (const auto &[Key, Weight] : Uses.Layouts) {
    auto [Attribute, Bits, Kind] = Key;
    LinearLayout Other =
        Kind == LayoutUses::Fixed
            ? Attribute.getValue()
            : splitBetweenTwins(Attribute.getValue(), Layout, Config);
    Cost += Weight *
            (Kind == LayoutUses::Unpacked
                 ? ConversionPlan(Layout, Other, Bits)
                 : ConversionPlan(Other, restrictedTo(Layout, Other), Bits))
                .Cost;
  }
  return Cost;
}

/// The layouts, over the hardware's lanes, that would need no conversion.
static std::vector<LinearLayout> modelsOf(const LayoutUses &Uses,
                                          const KernelConfig &Config) {
  std::vector<LinearLayout> Models;
  for (auto [Layout, Bits, Kind] : make_first_range(Uses.Layouts))
    Models.push_back(Kind == LayoutUses::Fixed
                         ? Layout.getValue()
                         : onHardwareLanes(Layout.getValue(), Config));
  return Models;
}

static SmallVector<Basis> candidates(const Tiling &T, Axis Along,
                                     const std::array<LayoutUses, 3> &Uses,
                                     const KernelConfig &Config) {
  SmallVector<Basis> Found;
  auto Add = [&](Basis Bits) {
    if (Along == AxisK && T.isConstrained())
      Bits = T.constrained(Bits);
    if (!is_contained(Found, Bits))
      Found.push_back(std::move(Bits));
  };
  // In order, K could leave its padding to the lanes.
  if (Along != AxisK) {
    Add(T.inOrder(Along));
    Add(T.interleaved(Along));
    // Even rows before odd ones can suit a padded array.
    Basis Rotated = T.inOrder(Along);
    std::rotate(Rotated.begin(), Rotated.begin() + 1, Rotated.end());
    Add(Rotated);
  }
  if (T.isConstrained())
    Add(T.inOrder(Along));
  for (Matrix X : AllMatrices) {
    if (rowsOf(X) != Along && columnsOf(X) != Along)
      continue;
    Add(T.contiguous(Along, X, /*InRegisters=*/true));
    Add(T.contiguous(Along, X, /*InRegisters=*/false));
    for (const LinearLayout &Model : modelsOf(Uses[X], Config))
      for (bool Interleave : {false, true})
        Add(T.like(Along, X, Model, Interleave));
  }
  return Found;
}

Tiling forge::chooseTiling(const Tiling &Start,
                           const std::array<LayoutUses, 3> &Uses,
                           const KernelConfig &Config) {
  Tiling Best = Start, T = Start;
  uint64_t BestCost = UINT64_MAX;
  for (bool Swapped : {false, true}) {
    if (Swapped && !T.Instruction->isSymmetric())
      break;
    T.Swapped = Swapped;
    std::array<SmallVector<Basis>, 3> Options;
    for (Axis Along : {AxisM, AxisN, AxisK})
      Options[Along] = candidates(T, Along, Uses, Config);
    // A matrix's cost depends on only two of the three choices.
    std::map<std::tuple<Matrix, size_t, size_t>, uint64_t> Known;
    for (auto [I, M] : enumerate(Options[AxisM]))
      for (auto [J, N] : enumerate(Options[AxisN]))
        for (auto [L, K] : enumerate(Options[AxisK])) {
          T.place(M, N, K);
          size_t Chosen[] = {I, J, L};
          uint64_t Total = 0;
          for (Matrix X : AllMatrices) {
            auto [Entry, IsNew] =
                Known.try_emplace({X, Chosen[rowsOf(X)], Chosen[columnsOf(X)]});
            if (IsNew)
              Entry->second = costOf(T.fragmentLayout(X, fragmentLanes(Config)),
                                     Uses[X], Config);
            Total += Entry->second;
          }
          if (Total < BestCost)
            std::tie(Best, BestCost) = std::tie(T, Total);
        }
  }
  return Best;
}

/// The lanes take the bits that are slowest to vary in memory.
static LinearLayout memoryOrder(Coord Shape, unsigned Lanes) {
  LinearLayout Layout{columnBits(Shape.Column)};
  Layout.Registers.append(rowBits(Shape.Row));
  Layout.Lanes.resize(Log2_32(Lanes));
  for (Coord &Bit : reverse(Layout.Lanes))
    if (!Layout.Registers.empty())
      Bit = Layout.Registers.pop_back_val();
  return Layout;
}

LinearLayout forge::chooseLayout(Coord Shape, const LayoutUses &Uses,
                                 const KernelConfig &Config) {
  std::vector<LinearLayout> Layouts = modelsOf(Uses, Config);
  // A pack whose elements repeat says nothing about some bits.
  erase_if(Layouts, [&](const LinearLayout &Layout) {
    return Layout.shape() != Shape || !Layout.isBitPermutation();
  });
  // Twins should not load the same thing: give each half of the registers.
  if (std::optional<unsigned> Twin = twinLaneBit(Config))
    for (LinearLayout Split : std::vector(Layouts))
      if (!Split.Registers.empty()) {
        Split.Lanes[*Twin] = Split.Registers.pop_back_val();
        Layouts.push_back(Split);
      }
  Layouts.push_back(memoryOrder(Shape, fragmentLanes(Config)));
  Layouts.push_back(
      memoryOrder(Shape.transposed(), fragmentLanes(Config)).transposed());
  return *min_element(
      Layouts, [&](const LinearLayout &A, const LinearLayout &B) {
        return costOf(A, Uses, Config) < costOf(B, Uses, Config);
      });
}
