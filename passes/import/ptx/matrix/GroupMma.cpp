// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/import/ptx/matrix/GroupMma.h"
#include "dialects/Builtins.h"
#include "passes/import/Passes.h"
#include "passes/support/Rewrite.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace forge;
using namespace forge::ptx;

namespace {

/// A matrix in shared memory, made of tiles of eight rows of 16 bytes. The rows
/// lie along K, or if transposed along M or N.
class Descriptor {
public:
  Descriptor(IRBuilderBase &B, Value *Bits, bool Transposed);

  /// The address of that row of a tile. \p Outer, and then twice \p Pairs,
  /// count tiles along M or N. The two have no bit in common.
  Value *rowAddress(Value *Outer, Value *AlongK, Value *Row,
                    unsigned Pairs = 0) const;

  /// Has expand-wgmma trap if a matrix of so many tiles lies beyond the block's
  /// shared memory.
  void check(unsigned Outer, unsigned AlongK) const;

private:
  /// From the start, before the swizzle.
  Value *tileOffset(Value *Outer, Value *AlongK) const;

  IRBuilderBase &B;
  bool Transposed;
  Value *Start, *Leading, *Stride, *Phase, *IsSwizzled, *Mask;
  /// The log2 of the tiles that lie side by side in the swizzle's span.
  Value *Span;
};

} // namespace

Descriptor::Descriptor(IRBuilderBase &B, Value *Bits, bool Transposed)
    : B(B), Transposed(Transposed) {
  auto Field = [&](unsigned First, unsigned Width) {
    return B.CreateAnd(B.CreateTrunc(B.CreateLShr(Bits, First), B.getInt32Ty()),
                       maskTrailingOnes<uint32_t>(Width));
  };
  Start = B.CreateShl(Field(0, 14), 4);
  Leading = B.CreateShl(Field(16, 14), 4);
  Stride = B.CreateShl(Field(32, 14), 4);
  Phase = Field(49, 3);
  // The modes are none, 128 bytes, 64 and 32.
  Span = B.CreateAnd(B.CreateNeg(Field(62, 2)), 3);
  IsSwizzled = B.CreateIsNotNull(Span);
  Mask = B.CreateNot(B.CreateShl(B.getInt32(-1), Span));
}

Value *Descriptor::tileOffset(Value *Outer, Value *AlongK) const {
  Value *Tile =
      B.CreateAdd(B.CreateMul(Outer, Stride), B.CreateMul(AlongK, Leading));
  Value *Swizzled =
      Transposed
          ? B.CreateAdd(
                B.CreateAdd(B.CreateShl(B.CreateAnd(Outer, Mask), 4),
                            B.CreateMul(B.CreateLShr(Outer, Span), Leading)),
                B.CreateMul(AlongK, Stride))
          : B.CreateAdd(B.CreateMul(Outer, Stride), B.CreateShl(AlongK, 4));
  return B.CreateSelect(IsSwizzled, Swizzled, Tile);
}

/// Whole patterns stay out of the swizzle. So where only they change, from tile
/// to tile and from stage to stage, a lane computes its part once.
Value *Descriptor::rowAddress(Value *Outer, Value *AlongK, Value *Row,
                              unsigned Pairs) const {
  Value *Step = tileOffset(B.getInt32(2 * Pairs), B.getInt32(0));
  auto SumOf = [&](uint32_t Bits) {
    return B.CreateAdd(B.CreateAnd(Start, Bits), B.CreateAnd(Step, Bits));
  };
  Value *Own = B.CreateAdd(B.CreateAdd(tileOffset(Outer, AlongK),
                                       B.CreateShl(B.CreateShl(Row, 4), Span)),
                           SumOf(PatternBytes - 1));
  Value *Line = B.CreateSub(B.CreateLShr(Own, 7), Phase);
  Own = B.CreateXor(Own, B.CreateShl(B.CreateAnd(Line, Mask), 4));
  return B.CreateAdd(B.CreateAdd(B.CreateAnd(Start, -PatternBytes), Own),
                     B.CreateAnd(Step, -PatternBytes));
}

/// By whole patterns, so that the steps along K share one comparison.
void Descriptor::check(unsigned Outer, unsigned AlongK) const {
  Value *Last =
      B.CreateAdd(tileOffset(B.getInt32(Outer - 1), B.getInt32(AlongK - 1)),
                  B.CreateAnd(Start, PatternBytes - 1));
  Last = B.CreateAdd(B.CreateAnd(Start, -PatternBytes),
                     B.CreateAnd(Last, -PatternBytes));
  Value *End =
      callBuiltin(B, Builtin::OwnRegister, "total_smem_size", B.getInt32Ty());
  callBuiltin(B, Builtin::SyncWarpgroup, ".check", B.getVoidTy(),
              B.CreateICmpUGE(Last, End));
}

Words GroupMma::expand(IRBuilderBase &B, Value *Thread) const {
  MatrixBuilder Warp(B);
  unsigned Bits = WarpMatrix::bitsOf(Types.A), Steps = 1 + Metadata.size(),
           Each = WarpMatrix::bitsOf(Types.D) / 8, Tiles = N / 8 / Ways;
  // Each lane gives the address of one row of four tiles.
  Value *Row = B.CreateAnd(Thread, 7),
        *Low = Warp.field(Thread, B.getInt32(3), 1),
        *High = Warp.field(Thread, B.getInt32(4), 1),
        *InGroup = B.CreateAnd(B.CreateLShr(Thread, 5), 3);

  SmallVector<Words, 4> Left(Ways, A);
  if (OfA) {
    Descriptor Rows(B, OfA, TransposesA);
    Rows.check(/*Outer=*/8, 2);
    for (auto [Part, Loaded] : enumerate(Left)) {
      Value *First = B.CreateShl(B.CreateXor(InGroup, Part), 1);
      Loaded = Warp.loadTiles(
          Rows.rowAddress(B.CreateOr(First, Low), High, Row), 4, TransposesA);
    }
  }
  if (Negates)
    for (Words &Loaded : Left)
      for (Value *&Word : Loaded)
        Word = B.CreateXor(Word, APInt::getSplat(32, APInt::getSignMask(Bits)));

  Descriptor Columns(B, OfB, TransposesB);
  Columns.check(N / 8, 2 * Steps);
  Value *FirstTile = B.CreateOr(
      B.CreateMul(B.CreateAnd(InGroup, Ways - 1), B.getInt32(Tiles)), High);
  Words D = Sums;
  for (unsigned Pair : seq(divideCeil(Tiles, 2))) {
    unsigned Count = std::min(2U, Tiles - 2 * Pair);
    SmallVector<Words, 2> Right =
        map_to_vector<2>(seq(Steps), [&](unsigned Step) {
          return Warp.loadTiles(Columns.rowAddress(FirstTile,
                                                   B.CreateOr(Low, 2 * Step),
                                                   Row, Pair),
                                2 * Count, TransposesB);
        });
    for (unsigned Part : seq(Ways))
      for (unsigned Tile : seq(Count)) {
        MmaStep Operands = {Left[Part]};
        for (ArrayRef<Value *> Loaded : Right)
          append_range(Operands.B, Loaded.slice(2 * Tile, 2));
        MutableArrayRef<Value *> Own = MutableArrayRef(D).slice(
            (Part * Tiles + 2 * Pair + Tile) * Each, Each);
        Words C = map_to_vector<4>(Own, [&](Value *Word) {
          return B.CreateSelect(Accumulates, Word, B.getInt32(0));
        });
        copy(Warp.multiply(Types, 8 * StepBytes * Steps / Bits,
                           Metadata.empty() ? "" : ".sp", Metadata, Operands,
                           C),
             Own.begin());
      }
  }
  return D;
}

bool GroupMma::canBeRetiled() const {
  return OfA && Metadata.empty() && WarpMatrix::bitsOf(Types.D) == 32 &&
         Types.Variant.empty() && (N == 128 || N == 256);
}

Words GroupMma::defer(IRBuilderBase &B) const {
  SmallVector<Value *> Operands = {B.getInt32(Ways), Accumulates, OfA, OfB};
  append_range(Operands, Sums);
  CallInst *Call = callBuiltin(
      B, Builtin::GroupMma,
      formatv("n{}.{}.{}.{}{}{}{}", N, Types.D, Types.A, Types.B,
              Negates ? ".negates" : "", TransposesA ? ".transposes_a" : "",
              TransposesB ? ".transposes_b" : ""),
      StructType::get(B.getContext(),
                      SmallVector<Type *>(Sums.size(), B.getInt32Ty())),
      Operands);
  return map_to_vector<4>(seq<unsigned>(Sums.size()), [&](unsigned Index) {
    return B.CreateExtractValue(Call, Index);
  });
}

GroupMma GroupMma::ofDeferred(CallInst &Call) {
  SmallVector<StringRef> Name(split(builtinOf(Call).Suffix, '.'));
  GroupMma Mma = {{Name[1], Name[2], Name[3]}};
  Mma.Sums.append(Call.arg_begin() + FirstSum, Call.arg_end());
  Mma.N = 2 * Mma.Sums.size();
  Mma.Ways = cast<ConstantInt>(Call.getArgOperand(WaysOperand))->getZExtValue();
  Mma.Negates = is_contained(Name, "negates");
  Mma.TransposesA = is_contained(Name, "transposes_a");
  Mma.TransposesB = is_contained(Name, "transposes_b");
  Mma.OfA = Call.getArgOperand(AOperand);
  Mma.OfB = Call.getArgOperand(BOperand);
  Mma.Accumulates = Call.getArgOperand(AccumulatesOperand);
  return Mma;
}

void forge::splitWgmma(Module &M) {
  SmallVector<CallInst *> Calls = callsOf(M, Builtin::GroupMma);
  for (CallInst *Call : Calls) {
    IRBuilder<> B(Call);
    Words Sums = GroupMma::ofDeferred(*Call).expand(
        B, callBuiltin(B, Builtin::ThreadId, "", B.getInt32Ty()));
    for (User *Field : make_early_inc_range(Call->users()))
      if (auto *Extract = dyn_cast<ExtractValueInst>(Field)) {
        Extract->replaceAllUsesWith(Sums[Extract->getIndices()[0]]);
        Extract->eraseFromParent();
      }
    // LLVM may have made one phi of the whole struct.
    Value *Whole = PoisonValue::get(Call->getType());
    for (auto [Index, Sum] : enumerate(Call->use_empty() ? Words() : Sums))
      Whole = B.CreateInsertValue(Whole, Sum, Index);
    Call->replaceAllUsesWith(Whole);
    Call->eraseFromParent();
  }
  if (Calls.empty())
    return;
  splitAggregates(M);
  simplify(M);
}
