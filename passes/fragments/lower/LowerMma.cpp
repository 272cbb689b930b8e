// Issues the instructions of one MMA, tile by tile.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/layout/Widening.h"
#include "passes/fragments/lower/Lowering.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace forge;

/// Reads a type of the instruction table, such as "4xf16".
static Type parseOperandType(Emitter &E, StringRef Text) {
  unsigned Length = 1, Bits = 0;
  if (!Text.consumeInteger(10, Length))
    Text.consume_front("x");
  Type Element = Text.consume_front("i") && llvm::to_integer(Text, Bits)
                     ? E.getIntegerType(Bits)
                 : Text == "bf16" ? E.getBF16Type()
                                  : typeOf(E, *symbolizeFormat(Text));
  return Length == 1 ? Element : VectorType::get(Length, Element);
}

/// In the order of their numbers in v_mfma_*_f8f6f4.
constexpr Format NarrowFormats[] = {Format::E4M3, Format::E5M2, Format::E2M3,
                                    Format::E3M2, Format::E2M1};

/// \p Math and \p Operands are in the instruction's order.
static Value issue(Emitter &E, const MatrixInstruction &Instruction,
                   const Arithmetic &Math, const PerMatrix<Value> &Operands) {
  auto [A, B, C, Positions, ScaleOfA, ScaleOfB] = Operands;
  auto IsSigned = [&](Format F) {
    return E.integer(1, F == Format::S8 || F == Format::S4);
  };
  SmallVector<Value> Arguments = {A, B, C};
  switch (Instruction.Operands) {
  case Signature::Mfma:
    Arguments.append(3, E.int32(0));
    break;
  case Signature::MfmaAnyFormat:
    for (Format F : {Math.A, Math.B})
      Arguments.push_back(
          E.int32(llvm::find(NarrowFormats, F) - NarrowFormats));
    // Two constant zeros select the instruction without scales.
    for (Value Scale : {ScaleOfA, ScaleOfB})
      Arguments.append({E.int32(0), Scale ? Scale : E.int32(0)});
    break;
  case Signature::Wmma:
    break;
  case Signature::WmmaInteger:
    Arguments = {IsSigned(Math.A), A, IsSigned(Math.B), B, C, E.integer(1, 0)};
    break;
  case Signature::Smfmac:
    Arguments.append({Positions, E.int32(0), E.int32(0)});
    break;
  case Signature::Swmmac:
    Arguments.push_back(Positions);
    break;
  case Signature::SwmmacInteger:
    Arguments = {IsSigned(Math.A), A, IsSigned(Math.B), B, C, Positions,
                 E.integer(1, 0)};
    break;
  case Signature::Scalar:
    if (Instruction.Intrinsic.empty())
      return multiplyAdd(E, Math.Kind, A, B, C);
    Arguments.push_back(E.integer(1, 0));
    break;
  }
  return E.intrinsic("llvm.amdgcn." + Instruction.Intrinsic, C.getType(),
                     Arguments);
}

/// Drops the two unused bits of each byte.
static SmallVector<Value> packSixBits(Emitter &E, ArrayRef<Value> Words) {
  SmallVector<Value> Packed;
  for (auto [Index, Word] : llvm::enumerate(Words)) {
    auto Close = [&](Value Fields, uint32_t Low, unsigned Width, unsigned Gap) {
      Value High = E.bitAnd(E.shiftRight(Fields, Gap), Low << Width);
      return E.bitOr(E.bitAnd(Fields, Low), High);
    };
    Value Four = Close(Close(Word, 0x003f003f, 6, 2), 0xfff, 12, 4);
    unsigned Offset = 24 * Index % 32;
    if (Offset)
      Packed.back() = E.bitOr(Packed.back(), E.shiftLeft(Four, Offset));
    if (Offset != 8)
      Packed.push_back(E.shiftRight(Four, (32 - Offset) % 32));
  }
  return Packed;
}

namespace {

/// One of an MMA's matrices, cut into the instruction's operands.
class TileSource {
public:
  TileSource(LaneBuilder &Lanes, const Tiling &T, Matrix X, Registers Held,
             LinearLayout Layout, Type OperandType)
      : Held(std::move(Held)), Layout(std::move(Layout)), Tile(T.tileLayout(X)),
        OperandType(OperandType) {
    // LLVM takes a scale of constant zero for none, and would put others in
    // scalar registers or literals, which the instruction reads as floats.
    if (X >= MatrixAScale)
      UnusedBytes =
          Lanes.lookUp(Lanes.tabulate([](unsigned L) { return L << 8; }));
    if (X > MatrixB)
      return;
    for (auto [Bit, Own] : llvm::enumerate(T.instructionLayout(X).Registers))
      if (Own.Column && !Tile.Registers[Bit])
        PaddingSlots |= 1U << Bit;
    for (auto [Bit, Own] : llvm::enumerate(T.instructionLayout(X).Lanes))
      if (Own.Column && !Tile.Lanes[Bit])
        PaddingLanes.push_back(Lanes.hasBit(Bit));
  }

  Registers registersAt(Emitter &E, Coord Corner) const {
    SmallVector<int> Slots;
    for (unsigned Slot : llvm::seq(Tile.size(Dim::Register)))
      Slots.push_back(
          Slot & PaddingSlots
              ? Registers::Zero
              : slotOf(Layout.Registers, Corner ^ Tile({.Register = Slot})));
    Registers Result = Held.gather(E, Slots);
    for (Value IsPadding : PaddingLanes)
      for (Value &Word : Result.Words)
        Word = E.select(IsPadding, E.constant(Word.getType(), 0), Word);
    return Result;
  }

  Value asOperand(Emitter &E, Registers Own) const {
    if (UnusedBytes)
      return E.bitOr(Own.Words[0], UnusedBytes);
    if (Own.Count * Own.Bits > bitWidth(OperandType))
      Own.Words = packSixBits(E, Own.Words);
    return E.bitcast(Own.Words.size() == 1
                         ? E.resize(Own.Words[0], bitWidth(OperandType))
                         : Own.toValue(E),
                     OperandType);
  }

  Value at(Emitter &E, Coord Corner) {
    Value &Operand = Built[Corner];
    return Operand ? Operand : Operand = asOperand(E, registersAt(E, Corner));
  }

private:
  Registers Held;
  LinearLayout Layout, Tile;
  Type OperandType;
  unsigned PaddingSlots = 0;
  SmallVector<Value> PaddingLanes;
  Value UnusedBytes;
  std::map<Coord, Value> Built;
};

} // namespace

/// The MMA on a whole wave. Each of \p Warps, 1 or 2, has its own matrices,
/// one below the other.
static Registers multiplyOnWave(Emitter &E, LaneBuilder &Lanes, MmaOp Mma,
                                const Tiling &T,
                                const PerMatrix<Registers> &Operands,
                                const PerMatrix<LinearLayout> &Layouts,
                                unsigned Warps) {
  const MatrixInstruction &Instruction =
      T.Swapped ? mirrored(*T.Instruction) : *T.Instruction;
  Arithmetic Math = Mma.getArithmetic();
  if (T.Swapped)
    std::swap(Math.A, Math.B);
  LinearLayout Tile = T.tileLayout(MatrixD);
  auto [OfA, OfB] = Instruction.OperandType.split(' ');
  Type Sum = typeOf(E, Math.sum()), Word = E.getI32Type();
  if (Tile.size(Dim::Register) > 1)
    Sum = VectorType::get(Tile.size(Dim::Register), Sum);
  PerMatrix<Type> Types = {parseOperandType(E, OfA),
                           parseOperandType(E, OfB.empty() ? OfA : OfB),
                           Sum,
                           Word,
                           Word,
                           Word};
  std::map<Matrix, TileSource> Sources;
  for (Matrix X : matricesOf(Mma))
    if (Operands[X].Count)
      Sources.try_emplace(X, Lanes, T, X, Operands[X], Layouts[X], Types[X]);

  Basis Ms = T.repeats(AxisM), Ns = T.repeats(AxisN), Ks = T.repeats(AxisK);
  if (Warps == 2)
    Ms.push_back({T.Size[AxisM], 0});
  SmallVector<Registers> Results;
  for (unsigned I : llvm::seq(1U << Ms.size()))
    for (unsigned J : llvm::seq(1U << Ns.size())) {
      unsigned M = combine(Ms, I).Row, N = combine(Ns, J).Row;
      unsigned RowOfB = N + M / T.Size[AxisM] * T.Size[AxisN];
      PerMatrix<Value> In;
      In[MatrixD] = Sources.at(MatrixD).at(E, {M, N});
      for (unsigned Step : llvm::seq(1U << Ks.size())) {
        unsigned K = combine(Ks, Step).Row;
        for (auto &[X, Source] : Sources)
          if (X != MatrixD)
            In[X] = Source.at(E, {rowsOf(X) == AxisM ? M : RowOfB, K});
        if (Instruction.isSparse() && Mma.getUnordered()) {
          Registers Kept = Sources.at(MatrixA).registersAt(E, {M, K});
          sortSparse(E, Kept, In[MatrixSparsity]);
          In[MatrixA] = Sources.at(MatrixA).asOperand(E, Kept);
        }
        if (T.Swapped) {
          std::swap(In[MatrixA], In[MatrixB]);
          std::swap(In[MatrixAScale], In[MatrixBScale]);
        }
        In[MatrixD] = issue(E, Instruction, Math, In);
      }
      Results.push_back(
          Registers::fromValue(E, bitsOf(Math.sum()), In[MatrixD]));
    }

  // Given thousands of independent FMAs, LLVM's scheduler takes seconds. So it
  // sees one MMA at a time, which a use keeps from sinking past the barrier.
  if (!Instruction.usesMatrixCores()) {
    for (const Registers &Result : Results)
      E.intrinsic("llvm.fake.use", nullptr, Result.Words);
    E.intrinsic("llvm.amdgcn.sched.barrier", nullptr, E.int32(0));
  }

  for (Coord Bit : Ns)
    Tile.Registers.push_back(Bit.transposed());
  Tile.Registers.append(Ms);
  return Registers::concat(E, Results)
      .rearrange(E, Tile.Registers, Layouts[MatrixD].Registers);
}

Registers forge::lowerMma(Emitter &E, LaneBuilder &Lanes, MmaOp Mma, Tiling T,
                          PerMatrix<Registers> Operands) {
  unsigned WaveLanes = T.Instruction->lanes();
  if (T.Group > 1 && !T.Instruction->isSparse())
    expandSparse(E, T, fragmentLanes(Lanes.config()), Operands);
  SmallVector<Matrix> Present = matricesOf(Mma);
  llvm::erase_if(Present, [&](Matrix X) { return !Operands[X].Count; });
  PerMatrix<LinearLayout> OnWave, InHalves;
  for (Matrix X : Present)
    OnWave[X] = T.layoutAlongK(X, WaveLanes);
  if (fragmentLanes(Lanes.config()) == WaveLanes)
    return multiplyOnWave(E, Lanes, Mma, T, Operands, OnWave, 1);

  // Each of two packed warps needs the whole wave, so the warp bit moves from
  // the lanes to the registers, and back.
  for (Matrix X : Present) {
    Coord Warp = {T.Size[rowsOf(X)], 0};
    InHalves[X] = T.layoutAlongK(X, WarpSize);
    InHalves[X].Lanes.push_back(Warp);
    OnWave[X].Registers.push_back(Warp);
    Operands[X] = convertLayout(E, Lanes, Operands[X], InHalves[X], OnWave[X]);
  }
  return convertLayout(E, Lanes,
                       multiplyOnWave(E, Lanes, Mma, T, Operands, OnWave, 2),
                       OnWave[MatrixD], InHalves[MatrixD]);
}
