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
static Value narrowToHalf(Emitter &E, Value Element, unsigned Exponent,
                          unsigned Mantissa) {
  unsigned Size = Exponent + Mantissa, Bias = (1U << (Exponent - 1)) - 1;
  Value Moved =
      E.create<LLVM::AShrOp>(E.shiftLeft(E.resize(Element, 16), 15 - Size),
                             E.integer(16, 5 - Exponent));
  Moved = E.bitAnd(Moved, 0x8000 | ((1U << Size) - 1) << (10 - Mantissa));
  Type Half = E.getF16Type();
  return E.asInteger(E.create<LLVM::FMulOp>(
      E.bitcast(Moved, Half),
      E.create<LLVM::ConstantOp>(Half,
                                 E.getFloatAttr(Half, 1 << (15 - Bias)))));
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
  if (From >= Format::E3M2)
    return widen(E,
                 narrowToHalf(E, Element, From == Format::E3M2 ? 3 : 2,
                              From == Format::E2M1   ? 1
                              : From == Format::E3M2 ? 2
                                                     : 3),
                 Format::F16, To);
  // bf16 is the top half of an f32, and e5m2 of an f16.
  Value Wide = E.shiftLeft(E.resize(Element, 2 * bitsOf(From)), bitsOf(From));
  return From == Format::BF16 ? Wide : widen(E, Wide, Format::F16, To);
}

Value forge::makeFinite(Emitter &E, Value Element, Format F) {
  int64_t Infinity = F == Format::F16 ? 0x7c00 : 0x7f800000;
  Value Magnitude = E.bitAnd(Element, llvm::maxIntN(bitsOf(F)));
  Value Clamped =
      E.select(E.equal(Magnitude, Infinity), E.sub(Element, 1), Element);
  return E.select(E.compare(ICmpPredicate::ugt, Magnitude, Infinity),
                  E.integer(bitsOf(F), 0), Clamped);
}
