// The single-block matrix instructions: their rates and layouts, from
// chapter 7 of the CDNA manuals and the WMMA sections of the RDNA ones.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/isa/Matrix.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace forge::sim {

/// Multiply-adds that one SIMD does in a cycle, by what follows the shape in an
/// instruction's name. The depth is that at 16x16, and is halved at 32x32.
static constexpr struct {
  Family First, Last;
  StringLiteral Types;
  unsigned Depth, Rate;
  /// Its rate counts the elements that are left out too.
  bool IsSparse = false;
} Rates[] = {
    {Cdna1, Cdna4, "f32", 4, 32},
    {Cdna2, Cdna3, "f64", 4, 32},
    {Cdna4, Cdna4, "f64", 4, 16},
    {Cdna1, Cdna2, "bf16", 8, 64},
    {Cdna1, Cdna2, "f16 i8 bf16_1k", 16, 128},
    {Cdna3, Cdna3, "xf32", 8, 128},
    {Cdna3, Cdna4, "f16 bf16", 16, 256},
    {Cdna3, Cdna4, "i8 fp8_fp8 fp8_bf8 bf8_fp8 bf8_bf8", 32, 512},
    {Cdna4, Cdna4, "f16 bf16", 32, 512},
    {Cdna4, Cdna4, "i8", 64, 1024},
    {Cdna4, Cdna4, "f8f6f4", 128, 1024},
    {Rdna3, Rdna3, "f16 bf16 iu8", 16, 128},
    {Rdna3, Rdna3, "iu4", 16, 256},
    {Rdna4, Rdna4, "f16 bf16", 16, 256},
    {Rdna4, Rdna4, "iu8 iu4 fp8_fp8 fp8_bf8 bf8_fp8 bf8_bf8", 16, 512},
    {Rdna4, Rdna4, "iu4", 32, 1024},
    {Cdna3, Cdna3, "f16 bf16", 32, 512, true},
    {Cdna3, Cdna3, "i8 fp8_fp8 fp8_bf8 bf8_fp8 bf8_bf8", 64, 1024, true},
    {Cdna4, Cdna4, "f16 bf16", 64, 1024, true},
    {Cdna4, Cdna4, "i8 fp8_fp8 fp8_bf8 bf8_fp8 bf8_bf8", 128, 2048, true},
    {Rdna4, Rdna4, "f16 bf16", 32, 512, true},
    {Rdna4, Rdna4, "iu8 fp8_fp8 fp8_bf8 bf8_fp8 bf8_bf8", 32, 1024, true},
    {Rdna4, Rdna4, "iu4", 64, 2048, true},
};

static unsigned findRate(const Chip &Gpu, StringRef Types, const Mma &Op) {
  for (const auto &Row : Rates)
    if (Row.First <= Gpu.Family && Gpu.Family <= Row.Last &&
        Row.IsSparse == Op.Positions.has_value() && listHas(Row.Types, Types) &&
        Row.Depth * 16 == Op.Depth * Op.Size)
      return Row.Rate;
  return 0;
}

static Element elementNamed(StringRef Name, const Chip &Gpu,
                            bool Signed = true) {
  using enum Element;
  return StringSwitch<Element>(Name)
      .Case("f64", F64)
      .Case("xf32", Xf32)
      .Case("f16", F16)
      .Case("bf16", BF16)
      .Case("fp8", Gpu.hasFnuzFloats() ? Fp8Fnuz : Fp8)
      .Case("bf8", Gpu.hasFnuzFloats() ? Bf8Fnuz : Bf8)
      .Case("fp6", Fp6)
      .Case("bf6", Bf6)
      .Case("fp4", Fp4)
      .Case("i32", I32)
      .Case("i8", I8)
      .Case("iu8", Signed ? I8 : U8)
      .Case("iu4", Signed ? I4 : U4)
      .Default(F32);
}

static void takeTypes(Statement &S, StringRef Result, StringRef Types,
                      Mma &Op) {
  Op.C.Kind = Op.D.Kind = elementNamed(Result, S.Gpu);
  Types.consume_back("_1k");
  auto [First, Second] =
      Types.contains('_') ? Types.split('_') : std::pair(Types, Types);
  if (Types == "f8f6f4")
    for (auto [Name, Modifier] :
         {std::pair(&First, "cbsz"), std::pair(&Second, "blgp")}) {
      constexpr StringLiteral Formats[] = {"fp8", "bf8", "fp6", "bf6", "fp4"};
      uint64_t Format = S.takeNumber(Modifier).value_or(0);
      *Name = Formats[Format % std::size(Formats)];
      if (Format >= std::size(Formats))
        S.reject("an operand's format is reserved");
    }
  unsigned Signed = Types.starts_with("iu") ? S.takeBits("neg_lo") : 0;
  Op.A.Kind = elementNamed(First, S.Gpu, Signed & 1);
  Op.B.Kind = elementNamed(Second, S.Gpu, Signed & 2);
  Op.FlushesDenormals = S.Gpu.Family == Cdna2 && bitsOf(Op.A.Kind) == 16;
}

/// On WMMA's floats, neg_lo and neg_hi negate the halves of A and B, and are
/// neg and abs for C. The 8-bit floats have them only for C.
static void takeSigns(Statement &S, Mma &Op) {
  if (S.Gpu.isCdna() || Op.D.Kind == Element::I32 || Op.Positions)
    return;
  unsigned Low = S.takeBits("neg_lo"), High = S.takeBits("neg_hi");
  if (bitsOf(Op.A.Kind) != 16 && (Low | High) & 3)
    S.reject("an 8-bit operand cannot be negated");
  Op.A.NegatesSlot = {bool(Low & 1), bool(High & 1)};
  Op.B.NegatesSlot = {bool(Low & 2), bool(High & 2)};
  Op.C.NegatesSlot.fill(Low & 4);
  Op.C.Absolute = High & 4;
}

/// The groups of lanes hold Run consecutive indices each, round-robin.
static uint16_t placeOf(unsigned Index, unsigned Run, unsigned Groups,
                        unsigned GroupLanes) {
  unsigned Slot = Index % Run + Index / (Run * Groups) * Run;
  return Slot * MaxLanes + Index / Run % Groups * GroupLanes;
}

/// On RDNA 4, the upper half of a wave64 holds what would be the upper half of
/// each lane's registers in a wave32.
static void moveToUpperLanes(Fragment &First,
                             MutableArrayRef<uint16_t> Places) {
  if (First.Slots * First.Stride == 32)
    return;
  First.Slots /= 2;
  for (uint16_t &Place : Places)
    if (Place >= First.Slots * MaxLanes)
      Place -= First.Slots * MaxLanes - 32;
}

/// How many neighbours along k a lane has of \p Part.
static unsigned depthRun(const Chip &Gpu, const Mma &Op, const Fragment &Part) {
  if (Gpu.Family == Rdna4 && Part.Stride == 16)
    return Part.Slots / 2;
  // Eight registers are two runs of 16 bytes. A sparse A has only four.
  bool IsSplit = Gpu.Family == Cdna4 && Part.Slots * Part.Stride == 256 &&
                 !(Op.Positions && &Part == &Op.A);
  return Part.Slots >> IsSplit;
}

static void layOut(const Chip &Gpu, Mma &Op) {
  unsigned Groups = (Gpu.Family == Rdna4 ? 32 : Gpu.waveLanes()) / Op.Size;
  Op.OperandsAreCopied = Gpu.Family == Rdna3;
  unsigned OperandGroups = Op.OperandsAreCopied ? 1 : Groups;
  for (auto [Part, Places] :
       {std::pair(&Op.A, &Op.PlaceInA), std::pair(&Op.B, &Op.PlaceInB)}) {
    Part->Slots = Op.Depth / OperandGroups;
    Part->Stride = bitsOf(Part->Kind);
    for (unsigned K = 0; K < Op.Depth; ++K)
      (*Places)[K] =
          placeOf(K, depthRun(Gpu, Op, *Part), OperandGroups, Op.Size);
  }

  Op.C.Slots = Op.D.Slots = Op.Size / Groups;
  // RDNA 3 gives each 16-bit result a register of its own.
  Op.C.Stride = Op.D.Stride = Gpu.Family == Rdna3 ? 32 : bitsOf(Op.D.Kind);
  unsigned RowRun = Gpu.Family == Rdna4                                ? 8
                    : Gpu.Family == Rdna3 || Op.D.Kind == Element::F64 ? 1
                                                                       : 4;
  for (unsigned Row = 0; Row < Op.Size; ++Row)
    Op.RowPlace[Row] = placeOf(Row, RowRun, Groups, Op.Size);
  if (Gpu.Family == Rdna4 && Gpu.TakesTwoPasses) {
    moveToUpperLanes(Op.A, Op.PlaceInA);
    moveToUpperLanes(Op.B, Op.PlaceInB);
    moveToUpperLanes(Op.D, Op.RowPlace);
    Op.C.Slots = Op.D.Slots;
  }
  if (Op.Positions)
    Op.A.Slots /= 2;
}

/// A sparse instruction accumulates in D, and has its positions in C's place. A
/// register may hold those of several instructions.
static void takePositions(Statement &S, Mma &Op) {
  S.addUse(Op.C.Where = Op.D.Where, tag::Read | tag::Addend);
  uint64_t Set =
      S.takeNumber(S.Gpu.isCdna() ? "abid" : "index_key").value_or(0);
  if (S.Gpu.isCdna() && S.takeNumber("cbsz").value_or(0))
    Set = 0;
  Op.Positions = {Operand::vector(S.takeVector(1, tag::Read | tag::Factor), 1),
                  unsigned(Set * 2 * Op.A.Slots)};
  if (Op.Positions->FirstBit >= 32)
    S.reject("the register has no such set of positions");
}

/// op_sel and op_sel_hi have the two bits of each scale's byte.
static void takeScales(Statement &S, Mma &Op) {
  unsigned Low = S.takeBits("op_sel"), High = S.takeBits("op_sel_hi", 3);
  for (auto [Index, Scale] : enumerate(Op.Scales.emplace())) {
    Scale = {S.takeOperand(tag::Read | tag::Factor),
             8 * (Low >> Index & 1) + 16 * (High >> Index & 1)};
    if (Scale.Where.Kind != Operand::Vector)
      S.reject("only scales in vector registers are simulated");
  }
}

static void takeFragments(Statement &S, Mma &Op) {
  for (Fragment *Part : {&Op.D, &Op.A, &Op.B, &Op.C}) {
    if (Part == &Op.C && Op.Positions)
      return takePositions(S, Op);
    Operand &Where = Part->Where = S.takeOperand(
        Part == &Op.D
            ? tag::Written
            : tag::Read | (Part == &Op.C ? tag::Addend : tag::Factor));
    if (!(Part == &Op.C && Where.isConstant()) &&
        (Where.Kind != Operand::Vector ||
         Where.Count * 32 != Part->Slots * Part->Stride))
      S.reject("an operand is not the vector registers expected");
  }
  if (Op.D.Stride > bitsOf(Op.D.Kind)) {
    unsigned Select = S.takeBits("op_sel");
    Op.C.FirstBit = Op.D.FirstBit = Select & 4 ? 16 : 0;
    if (Select & 3)
      S.reject("op_sel is set on A or B");
  }
}

bool decodeMatrix(Statement &S, Instruction &I) {
  StringRef Name = S.Mnemonic;
  Mma Op;
  bool IsScaled = Name.consume_front("v_mfma_scale_");
  if (Name.consume_front("v_smfmac_") || Name.consume_front("v_swmmac_"))
    Op.Positions.emplace();
  else if (!IsScaled && !Name.consume_front("v_mfma_") &&
           !Name.consume_front("v_wmma_"))
    return false;
  auto [Result, Rest] = Name.split('_');
  unsigned Columns;
  if (Rest.consumeInteger(10, Op.Size) || !Rest.consume_front("x") ||
      Rest.consumeInteger(10, Columns) || !Rest.consume_front("x") ||
      Rest.consumeInteger(10, Op.Depth))
    return false;
  Rest.consume_front("_");
  unsigned Rate = findRate(S.Gpu, Rest, Op);
  if (!Rate || Op.Size < 16 || (Op.Positions && Op.Size != 16))
    return false;

  takeTypes(S, Result, Rest, Op);
  takeSigns(S, Op);
  layOut(S.Gpu, Op);
  takeFragments(S, Op);
  if (IsScaled)
    takeScales(S, Op);
  if (Rest == "f8f6f4" && bitsOf(Op.A.Kind) < 8 && bitsOf(Op.B.Kind) < 8)
    Rate *= 2;
  I.Executor = Unit::Matrix;
  I.Flops = 2 * Op.Size * Columns * Op.Depth;
  I.Cycles = I.Flops / 2 / Rate;
  I.Run = executor(Op);
  return true;
}

} // namespace forge::sim
