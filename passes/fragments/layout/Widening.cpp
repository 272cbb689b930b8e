// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/layout/Widening.h"

using namespace mlir;
using namespace forge;
using LLVM::ICmpPredicate;

Type forge::typeOf(Emitter &E, Format F) {
  switch (F) {
  case Format::F16:
    return E.getF16Type();
  case Format::F32:
    return E.getF32Type();
  case Format::F64:
    return E.getF64Type();
  default:
    return E.getIntegerType(bitsOf(F));
  }
}

/// e4m3 has f16's fields with a bias of 7 for 15, no infinity, and one NaN.
static Value e4m3ToHalf(Emitter &E, Value Element) {
  Value Bits = E.resize(Element, 16);
  Value Magnitude = E.bitAnd(Bits, 0x7f);
  Value Sign = E.shiftLeft(E.bitAnd(Bits, 0x80), 8);
  Value Small = E.create<LLVM::OrOp>(E.shiftLeft(Magnitude, 7), Sign);
  Type Half = E.getF16Type();
  Value Scaled = E.create<LLVM::FMulOp>(
      E.bitcast(Small, Half),
      E.create<LLVM::ConstantOp>(Half, E.getFloatAttr(Half, 256)));
  return E.select(E.equal(Magnitude, 0x7f), E.integer(16, 0x7e00),
                  E.asInteger(Scaled));
}

/// With its fields in a half's places, only the bias is wrong.
static Value sixBitsToHalf(Emitter &E, Value Element, unsigned Exponent) {
  unsigned Bias = (1U << (Exponent - 1)) - 1;
  Value Top = E.shiftLeft(E.resize(Element, 16), 10);
  Value Moved = E.create<LLVM::AShrOp>(Top, E.integer(16, 5 - Exponent));
  Moved = E.bitAnd(Moved, 0x8000 | 0x1f << (5 + Exponent));
  Type Half = E.getF16Type();
  return E.asInteger(E.create<LLVM::FMulOp>(
      E.bitcast(Moved, Half),
      E.create<LLVM::ConstantOp>(Half,
                                 E.getFloatAttr(Half, 1 << (15 - Bias)))));
}

/// The high byte of the half for each magnitude of an e2m1, first lowest.
constexpr uint64_t NibbleSizes = 0x464442403e3c3800;

static DenseElementsAttr nibbleTable(Builder &B) {
  SmallVector<uint16_t> Halves;
  for (unsigned Code : llvm::seq(16))
    Halves.push_back(Code / 8 << 15 | (NibbleSizes >> Code % 8 * 8 & 0xff)
                                          << 8);
  return DenseElementsAttr::get(VectorType::get(16, B.getI16Type()),
                                ArrayRef(Halves));
}

bool forge::onlyWidensNibbles(MapOp Map) {
  Block &Body = Map.getBody().front();
  auto Entry = Body.getTerminator()
                   ->getOperand(0)
                   .getDefiningOp<LLVM::ExtractElementOp>();
  if (!Entry || Body.getNumArguments() != 1 ||
      !Body.getArgument(0).getType().isInteger(4))
    return false;
  auto Table = Entry.getVector().getDefiningOp<LLVM::ConstantOp>();
  auto Index = Entry.getPosition().getDefiningOp<LLVM::ZExtOp>();
  Builder B(Map);
  return Table && Table.getValue() == nibbleTable(B) && Index &&
         Index.getArg() == Body.getArgument(0);
}

SmallVector<Value, 4> forge::nibblesToHalves(Emitter &E, Value Word) {
  auto Permute = [&](Value High, Value Low, Value Selector) {
    return E.intrinsic("llvm.amdgcn.perm", E.getI32Type(),
                       {High, Low, Selector});
  };
  auto HighBytes = [&](Value Sizes, Value Signs) {
    Sizes = E.bitAnd(Sizes, 0x07070707);
    Sizes = Permute(E.int32(NibbleSizes >> 32), E.int32(NibbleSizes), Sizes);
    return E.bitOr(Sizes, E.bitAnd(Signs, 0x80808080));
  };
  Value Even = HighBytes(Word, E.shiftLeft(Word, 4)),
        Odd = HighBytes(E.shiftRight(Word, 4), Word);
  // A selector of 12 gives a zero byte.
  return llvm::map_to_vector<4>(llvm::seq(4U), [&](unsigned Byte) {
    return Permute(Odd, Even, E.int32(0x040c000c + 0x01000100 * Byte));
  });
}

Value forge::widen(Emitter &E, Value Element, Format From, Format To) {
  // Tensor cores ignore the low 13 bits of a tf32 operand.
  if (From == Format::TF32)
    return E.bitAnd(Element, ~0x1fff);
  if (From == To)
    return Element;
  if (isInteger(From))
    return E.resize(Element, bitsOf(To),
                    From == Format::S4 || From == Format::S8);
  if (From == Format::F16)
    return E.asInteger(E.create<LLVM::FPExtOp>(
        E.getF32Type(), E.bitcast(Element, E.getF16Type())));
  if (From == Format::E4M3)
    return widen(E, e4m3ToHalf(E, Element), Format::F16, To);
  if (From == Format::UE4M3)
    return widen(E, E.bitAnd(Element, 0x7f), Format::E4M3, To);
  if (From == Format::E2M1)
    return widen(E,
                 E.create<LLVM::ExtractElementOp>(
                     E.create<LLVM::ConstantOp>(nibbleTable(E).getType(),
                                                nibbleTable(E)),
                     E.resize(Element, 32)),
                 Format::F16, To);
  if (From == Format::E3M2 || From == Format::E2M3)
    return widen(E, sixBitsToHalf(E, Element, From == Format::E3M2 ? 3 : 2),
                 Format::F16, To);
  // bf16 is the top half of an f32, and e5m2 of an f16.
  Value Wide = E.shiftLeft(E.resize(Element, 2 * bitsOf(From)), bitsOf(From));
  return From == Format::BF16 ? Wide : widen(E, Wide, Format::F16, To);
}

bool forge::flushesFloats(Emitter &E) {
  auto Function =
      E.getBlock()->getParent()->getParentOfType<LLVM::LLVMFuncOp>();
  return Function.getDenormalFpMathF32().value_or("").starts_with(
      "preserve-sign");
}

Value forge::multiplyAdd(Emitter &E, Variant Kind, Value A, Value B, Value C) {
  if (A.getType().isInteger())
    return E.create<LLVM::AddOp>(E.create<LLVM::MulOp>(A, B), C);
  if (A.getType().isF32() && flushesFloats(E))
    return E.intrinsic("llvm.nvvm.fma.rn.f", C.getType(), {A, B, C});
  if (Kind == Variant::Plain)
    return E.create<LLVM::FMAOp>(A, B, C);
  return E.intrinsic("llvm.nvvm.fma." + stringifyVariant(Kind) + ".d",
                     C.getType(), {A, B, C});
}

Value forge::makeFinite(Emitter &E, Value Element, Format F) {
  int64_t Infinity = F == Format::F16 ? 0x7c00 : 0x7f800000;
  Value Magnitude = E.bitAnd(Element, llvm::maxIntN(bitsOf(F)));
  Value Clamped =
      E.select(E.equal(Magnitude, Infinity), E.sub(Element, 1), Element);
  return E.select(E.compare(ICmpPredicate::ugt, Magnitude, Infinity),
                  E.integer(bitsOf(F), 0), Clamped);
}
