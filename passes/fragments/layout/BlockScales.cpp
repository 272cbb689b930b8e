// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/layout/BlockScales.h"
#include "passes/fragments/layout/Widening.h"

using namespace mlir;
using namespace forge;

/// The steps for \p Count rows or columns, which fall into as many equal blocks
/// as \p Steps count.
static SmallVector<int> repeated(unsigned Count, ArrayRef<int> Steps = {}) {
  SmallVector<int> All(llvm::Log2_32(Count) - Steps.size());
  llvm::append_range(All, Steps);
  return All;
}

Value forge::scaledToHalves(Emitter &E, Value Operand, GatherOp Scales) {
  Value Factors = E.create<GatherOp>(
      8, Scales.getWords(), Scales.getOrigins(), Scales.getRowSteps(),
      repeated(fragmentType(Operand).getColumns(), Scales.getColumnSteps()));
  return E.map({Operand, Factors}, [&](ValueRange In) {
    auto Half = [&](Value Element, Format From) {
      return E.bitcast(widen(E, Element, From, Format::F16), E.getF16Type());
    };
    Value Element = Half(In[0], Format::E2M1);
    return E.create<LLVM::FMulOp>(Element, Half(In[1], Format::UE4M3));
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
  constexpr unsigned Bias = 127, NaN = 255, FloatNaN = 0x7fc00000;
  Type Float = E.getF32Type();
  OfRow = E.resize(OfRow, 32);
  OfColumn = E.resize(OfColumn, 32);
  Value Power = E.add(OfRow, E.sub(OfColumn, 2 * Bias));
  Value Term = E.create<LLVM::LoadExpOp>(Float, E.bitcast(Sum, Float), Power);
  Value RowIsNaN = E.equal(OfRow, NaN);
  Term = E.select(E.bitOr(RowIsNaN, E.equal(OfColumn, NaN)),
                  E.bitcast(E.int32(FloatNaN), Float), Term);
  return E.create<LLVM::FAddOp>(E.bitcast(Total, Float), Term);
}

Value forge::sumScaledBlocks(Emitter &E, MmaOp Mma,
                             function_ref<Value(Value, Value)> Multiply) {
  Value Total = Mma.getC();
  unsigned Blocks = Mma.getAScale().getType().getColumns();
  for (unsigned Block : llvm::seq(Blocks)) {
    Value A = onlyBlock(E, Mma.getA(), Block, Blocks);
    Value Sums = Multiply(A, onlyBlock(E, Mma.getB(), Block, Blocks));
    Total = E.map({Total, Sums,
                   scalesOfSums(E, Mma.getAScale(), Block, Mma.getN(), true),
                   scalesOfSums(E, Mma.getBScale(), Block, Mma.getM(), false)},
                  [&](ValueRange In) {
                    return addScaled(E, In[0], In[1], In[2], In[3]);
                  });
  }
  return Total;
}
