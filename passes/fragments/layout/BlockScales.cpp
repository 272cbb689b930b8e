// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/layout/BlockScales.h"
#include "passes/fragments/layout/Widening.h"

using namespace mlir;
using namespace forge;

constexpr unsigned ScaleNaN = 255, FloatNaN = 0x7fc00000, FractionBits = 23;

/// The steps for \p Count rows or columns, which fall into as many equal blocks
/// as \p Steps count.
static SmallVector<int> repeated(unsigned Count, ArrayRef<int> Steps = {}) {
  SmallVector<int> All(llvm::Log2_32(Count) - Steps.size());
  llvm::append_range(All, Steps);
  return All;
}

static Value zerosLike(Emitter &E, Value Sums) {
  return E.create<SplatOp>(Sums.getType(), E.int32(0));
}

static Value asFloat(Emitter &E, Value Bits) {
  return E.bitcast(Bits, E.getF32Type());
}

/// A quarter of \p Element, an e2m1 as a half, times \p Scale, which is from
/// 2^-130 to 1.5 * 2^127, and so a bfloat16.
static Value scaledToBFloat(Emitter &E, Value Element, Value Scale) {
  constexpr unsigned LeastNormal = 3;
  Scale = E.resize(Scale, 32);
  Value IsSubnormal = E.compare(LLVM::ICmpPredicate::ult, Scale, LeastNormal);
  Value Subnormal =
      E.shiftLeft(E.int32(1 << (FractionBits - LeastNormal)), Scale);
  Value Factor = E.select(IsSubnormal, Subnormal,
                          E.shiftLeft(E.sub(Scale, 2), FractionBits));
  Value IsNaN = E.equal(Scale, ScaleNaN);
  Factor = asFloat(E, E.select(IsNaN, E.int32(FloatNaN), Factor));
  Element = asFloat(E, widen(E, Element, Format::F16, Format::F32));
  Value Product =
      multiplyAdd(E, Variant::Plain, Element, Factor, asFloat(E, E.int32(0)));
  return E.extractBits(Product, 16, 16);
}

static Value scaledOperand(Emitter &E, Value Operand, Value Gathered,
                           Format Of) {
  auto Scales = Gathered.getDefiningOp<GatherOp>();
  Value Factors = E.create<GatherOp>(
      8, Scales.getWords(), Scales.getOrigins(), Scales.getRowSteps(),
      repeated(fragmentType(Operand).getColumns(), Scales.getColumnSteps()));
  Operand = E.map(Operand, [&](ValueRange In) {
    return widen(E, In[0], Format::E2M1, Format::F16);
  });
  return E.map({Operand, Factors}, [&](ValueRange In) -> Value {
    if (Of == Format::UE8M0)
      return scaledToBFloat(E, In[0], In[1]);
    auto Half = [&](Value Element, Format From) {
      return E.bitcast(widen(E, Element, From, Format::F16), E.getF16Type());
    };
    Value Element = Half(In[0], Format::F16);
    return E.create<LLVM::FMulOp>(Element, Half(In[1], Format::UE4M3));
  });
}

Value forge::multiplyScaledOperands(
    Emitter &E, MmaOp Mma,
    function_ref<Value(Value, Value, Format, Value)> Multiply) {
  Format Of = *Mma.getScaleFormat();
  Value A = scaledOperand(E, Mma.getA(), Mma.getAScale(), Of),
        B = scaledOperand(E, Mma.getB(), Mma.getBScale(), Of), C = Mma.getC();
  if (Of == Format::UE4M3)
    return Multiply(A, B, Format::F16, C);
  return E.map(
      {Multiply(A, B, Format::BF16, zerosLike(E, C)), C}, [&](ValueRange In) {
        Value Sixteen = asFloat(E, E.int32(llvm::bit_cast<uint32_t>(16.0F)));
        Value Sum = asFloat(E, In[0]);
        return multiplyAdd(E, Variant::Plain, Sum, Sixteen, asFloat(E, In[1]));
      });
}

/// \p Operand with zeros in all its \p Blocks but \p Block.
static Value onlyBlock(Emitter &E, Value Operand, unsigned Block,
                       unsigned Blocks) {
  if (Blocks == 1)
    return Operand;
  SmallVector<Value> Masks(Blocks, E.int32(0));
  Masks[Block] = E.int32(-1);
  SmallVector<int> Steps;
  for (unsigned Bit = 1; Bit < Blocks; Bit *= 2)
    Steps.push_back(Bit * GatherOp::WordStep);
  FragmentType Type = fragmentType(Operand);
  Value Mask = E.create<GatherOp>(
      Type.getBits(), Masks, SmallVector<int>(Blocks), repeated(Type.getRows()),
      repeated(Type.getColumns(), Steps));
  return E.map({Operand, Mask},
               [&](ValueRange In) { return E.bitAnd(In[0], In[1]); });
}

/// One \p Block of \p Scales, repeated \p Count times along the other axis of
/// the sums.
static Value scalesOfSums(Emitter &E, Value Scales, unsigned Block,
                          unsigned Count, bool OfRows) {
  auto All = Scales.getDefiningOp<GatherOp>();
  auto [Word, Rest] = std::div(All.placeOf({0, Block}), GatherOp::WordStep);
  SmallVector<Value> Words;
  SmallVector<int> Origins, Own(All.getRowSteps()), Other = repeated(Count);
  for (size_t Index : llvm::seq(All.getWords().size())) {
    Words.push_back(All.getWords()[Index ^ Word]);
    Origins.push_back(All.getOrigins()[Index ^ Word] ^ Rest);
  }
  return E.create<GatherOp>(8, Words, Origins, OfRows ? Own : Other,
                            OfRows ? Other : Own);
}

static Value addScaled(Emitter &E, Value Total, Value Sum, Value OfRow,
                       Value OfColumn) {
  constexpr unsigned Bias = 127, Lift = 64;
  Type Float = E.getF32Type();
  OfRow = E.resize(OfRow, 32);
  OfColumn = E.resize(OfColumn, 32);
  Value Power = E.add(OfRow, E.sub(OfColumn, 2 * Bias));
  // Where ldexp flushes, it leaves a part of a negative power to an FMA.
  Value Lifted = E.int32(0);
  if (flushesFloats(E)) {
    Lifted = E.select(E.compare(LLVM::ICmpPredicate::slt, Power, 0),
                      E.int32(Lift), Lifted);
    Power = E.add(Power, Lifted);
  }
  Value Term = E.create<LLVM::LoadExpOp>(Float, E.bitcast(Sum, Float), Power);
  Value RowIsNaN = E.equal(OfRow, ScaleNaN);
  Term = E.select(E.bitOr(RowIsNaN, E.equal(OfColumn, ScaleNaN)),
                  E.bitcast(E.int32(FloatNaN), Float), Term);
  if (!flushesFloats(E))
    return E.create<LLVM::FAddOp>(asFloat(E, Total), Term);
  Value Rest = E.shiftLeft(E.sub(E.int32(Bias), Lifted), FractionBits);
  return multiplyAdd(E, Variant::Plain, Term, asFloat(E, Rest),
                     asFloat(E, Total));
}

Value forge::sumScaledBlocks(
    Emitter &E, MmaOp Mma, function_ref<Value(Value, Value, Value)> Multiply) {
  Value Total = Mma.getC();
  unsigned Blocks = Mma.getAScale().getType().getColumns();
  for (unsigned Block : llvm::seq(Blocks)) {
    Value A = onlyBlock(E, Mma.getA(), Block, Blocks);
    Value B = onlyBlock(E, Mma.getB(), Block, Blocks);
    Value Sums = Multiply(A, B, zerosLike(E, Total));
    Total = E.map({Total, Sums,
                   scalesOfSums(E, Mma.getAScale(), Block, Mma.getN(), true),
                   scalesOfSums(E, Mma.getBScale(), Block, Mma.getM(), false)},
                  [&](ValueRange In) {
                    return addScaled(E, In[0], In[1], In[2], In[3]);
                  });
  }
  return Total;
}
