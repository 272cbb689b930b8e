// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/swizzle/Padding.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

std::vector<Padding> Padding::candidates(const ArrayPart &Part) {
  constexpr uint32_t ShortestRow = 32;
  constexpr size_t MostCandidates = 3;
  // No access may lie across the end of a row.
  unsigned Widest = 1;
  for (const SharedAccess &Access : Part.Accesses)
    Widest = std::max(Widest, Access.piece());
  if (Part.Size % Widest)
    return {};
  // Some bit of a lane's number counts rows.
  std::set<uint32_t> Pitches;
  for (const SharedAccess &Access : Part.Accesses)
    for (size_t W = 1; W < Access.Address->Lanes->size(); W *= 2)
      if (uint32_t Step = (*Access.Address->Lanes)[W];
          Step > ShortestRow && Step < Part.Size && Step % Widest == 0 &&
          !has_single_bit(Step) && Step <= bit_floor(Step) * 3 / 2)
        Pitches.insert(Step);
  std::vector<Padding> Found;
  for (uint32_t Pitch : Pitches)
    if (Found.size() < MostCandidates &&
        none_of(Found, [&](Padding P) { return Pitch % P.Pitch == 0; }))
      Found.push_back({Pitch, Part.Size});
  return Found;
}

uint32_t Padding::startOfPadding() const {
  return Size / Pitch * width() + std::min(Size % Pitch, width());
}

uint32_t Padding::remove(uint32_t Offset) const {
  uint32_t Row = Offset / Pitch, Column = Offset % Pitch;
  return Column < width()
             ? Row * width() + Column
             : startOfPadding() + Row * (Pitch - width()) + Column - width();
}

Value *Padding::remove(IRBuilderBase &B, Value *Offset) const {
  Value *Row = B.CreateUDiv(Offset, B.getInt32(Pitch));
  auto Less = [&](uint32_t BytesPerRow) {
    return B.CreateSub(Offset, B.CreateMul(Row, B.getInt32(BytesPerRow)));
  };
  return B.CreateSelect(
      B.CreateICmpULT(Less(Pitch), B.getInt32(width())), Less(Pitch - width()),
      B.CreateAdd(Less(width()), B.getInt32(startOfPadding() - width())));
}

/// A choice of two constants that are whole rows apart, such as the offsets of
/// two stages, becomes a multiple of its condition.
static OffsetSum withoutSelects(const OffsetSum &Offset, int32_t Pitch) {
  OffsetSum Result{Offset.Fixed};
  for (auto [Term, Scale] : Offset.Variable) {
    Value *Condition = nullptr;
    const APInt *Then = nullptr, *Else = nullptr;
    auto Bytes = [&](const APInt *Number) -> uint32_t {
      return Scale * Number->sextOrTrunc(32).getZExtValue();
    };
    if (!match(Term,
               m_Select(m_Value(Condition), m_APInt(Then), m_APInt(Else))) ||
        int32_t(Bytes(Else) - Bytes(Then)) % Pitch) {
      Result.Variable[Term] += Scale;
      continue;
    }
    // As a term, true is -1.
    Result.Variable[Condition] += Bytes(Else) - Bytes(Then);
    for (uint32_t &Fixed : Result.Fixed)
      Fixed += Bytes(Else);
  }
  return Result;
}

std::optional<OffsetSum> Padding::remove(const OffsetSum &Given,
                                         ScalarEvolution &Evolution) const {
  if (Given.MayWrap)
    return std::nullopt;
  OffsetSum Offset = withoutSelects(Given, Pitch), Result{Offset.Fixed};
  // Each term counts whole rows, or else it moves along one.
  uint64_t Reach = 0;
  for (auto [Term, Scale] : Offset.Variable) {
    if (int32_t(Scale) % int32_t(Pitch) == 0) {
      Result.Variable[Term] = int32_t(Scale) / int32_t(Pitch) * width();
      continue;
    }
    Result.Variable[Term] = Scale;
    Reach += rangeOf(Term, Scale, Evolution).getUnsignedMax().getZExtValue();
  }
  for (uint32_t &Fixed : Result.Fixed) {
    int64_t Row = divideFloorSigned(int32_t(Fixed), int32_t(Pitch));
    int64_t Column = int32_t(Fixed) - Row * Pitch;
    // A constant far outside the array may have wrapped around.
    if (Column + Reach >= width() || std::abs(Row) * Pitch > 4LL * Size)
      return std::nullopt;
    Fixed = Row * width() + Column;
  }
  return Result;
}
