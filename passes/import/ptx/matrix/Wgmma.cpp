// Hopper's warpgroup MMAs. Each of the four warps computes its 16 rows at once,
// with ldmatrix and mma, so only the wait has anything left to do.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/import/ptx/instructions/Table.h"
#include "passes/import/ptx/matrix/WarpMatrix.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace forge;
using namespace forge::ptx;

/// No swizzle repeats later.
constexpr uint32_t PatternBytes = 1024;

namespace {

/// A matrix in shared memory, made of tiles of eight rows of 16 bytes. The rows
/// lie along K, or if transposed along M or N.
class Descriptor {
public:
  Descriptor(IRBuilderBase &B, Value *Bits, bool Transposed);

  /// The address of that row of a tile. \p Outer, and then twice \p Pairs,
  /// count tiles along M or N. Unless \p Pairs is 0, \p Outer is 0 or 1.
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

/// With no static array before it, the dynamic one starts a pattern. Saying so
/// gives the descriptors constant low bits.
static void alignDynamicArray(Module &M) {
  auto Arrays = make_filter_range(M.globals(), [](GlobalVariable &G) {
    return G.getAddressSpace() == Shared;
  });
  if (hasSingleElement(Arrays) && Arrays.begin()->isDeclaration())
    Arrays.begin()->setAlignment(
        std::max(Align(PatternBytes), Arrays.begin()->getAlign().valueOrOne()));
}

/// Whether the operand is -1 rather than 1.
static bool readNegation(Operation &Op, unsigned Index) {
  const Operand &O = Op.operand(Index);
  if (O.Kind != Operand::Integer || std::abs(int32_t(O.Bits)) != 1)
    Op.fail(O.Text, "expected 1 or -1");
  return int32_t(O.Bits) < 0;
}

static void lowerMma(Operation &Op) {
  WarpMatrix Warp(Op);
  IRBuilder<> &B = Op.B;
  bool IsSparse = Op.take("sp");
  auto [M, N, K] = Warp.takeShape();
  MmaTypes Types = {Warp.takeFormat(), Warp.takeFormat(), Warp.takeFormat()};
  if (Op.take("satfinite"))
    Types.Variant = ".satfinite";
  else if (Op.take("and") && Op.take("popc"))
    Types.Variant = ".and.popc";
  unsigned Bits = Warp.bitsOf(Types.A), Steps = 1 + IsSparse;
  if (M != 64 || N % 8 || N > 256 || K * Bits != 8 * StepBytes * Steps)
    return Op.refuse("has no such shape with those types");

  alignDynamicArray(*Op.function().getParent());
  bool InRegisters = Op.operand(1).Kind == Operand::Vector;
  unsigned Next = IsSparse ? 5 : 3;
  Value *Accumulates = Op.read(Next++, Pred);
  bool Negates = false, TransposesA = false, TransposesB = false;
  if (Types.D != "s32") {
    Negates = readNegation(Op, Next++);
    Negates ^= readNegation(Op, Next++);
  }
  if (Bits == 16) {
    TransposesA = !InRegisters && Op.readConstant(Next++, 1);
    TransposesB = Op.readConstant(Next, 1);
  }

  // Each lane gives the address of one row of four tiles.
  Value *Row = B.CreateAnd(Warp.Lane, 7),
        *Low = Warp.field(Warp.Lane, B.getInt32(3), 1),
        *High = B.CreateLShr(Warp.Lane, 4);
  Words A;
  if (InRegisters) {
    A = Warp.read(1, 4);
  } else {
    Value *InGroup = B.CreateAnd(
        B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_warpid, {}), 3);
    Descriptor OfA(B, Op.read(1, B64), TransposesA);
    OfA.check(M / 8, 2);
    A = Warp.loadTiles(
        OfA.rowAddress(B.CreateOr(B.CreateShl(InGroup, 1), Low), High, Row), 4,
        TransposesA);
  }
  if (Negates)
    for (Value *&Word : A)
      Word = B.CreateXor(Word, APInt::getSplat(32, APInt::getSignMask(Bits)));
  SmallVector<Supplied, 1> Metadata;
  if (IsSparse)
    Metadata.push_back(Warp.readMetadata(3, Bits, Steps));

  Descriptor OfB(B, Op.read(2, B64), TransposesB);
  OfB.check(N / 8, 2 * Steps);
  unsigned Each = Warp.bitsOf(Types.D) / 8;
  Words D = Warp.read(0, N / 8 * Each);
  SmallVector<Words, 2> Loaded(Steps);
  for (unsigned Tile : seq(N / 8)) {
    MmaStep Operands = {A};
    for (auto [Step, Tiles] : enumerate(Loaded)) {
      if (Tile % 2 == 0)
        Tiles = Warp.loadTiles(
            OfB.rowAddress(High, B.CreateOr(Low, 2 * Step), Row, Tile / 2),
            Tile + 1 < N / 8 ? 4 : 2, TransposesB);
      append_range(Operands.B, ArrayRef(Tiles).slice(Tile % 2 * 2, 2));
    }
    MutableArrayRef<Value *> Sums = MutableArrayRef(D).slice(Tile * Each, Each);
    Words C = map_to_vector<4>(Sums, [&](Value *Word) {
      return B.CreateSelect(Accumulates, Word, B.getInt32(0));
    });
    copy(Warp.multiply(Types, K, IsSparse ? ".sp" : "", Metadata, Operands, C),
         Sums.begin());
  }
  Warp.write(D);
}

static void lowerMarker(Operation &Op) {
  Op.require("sync");
  Op.require("aligned");
}

// These two are for expand-wgmma.

static void lowerCommit(Operation &Op) {
  lowerMarker(Op);
  callBuiltin(Op.B, Builtin::SyncWarpgroup, ".commit", Op.B.getVoidTy());
}

static void lowerWait(Operation &Op) {
  lowerMarker(Op);
  callBuiltin(Op.B, Builtin::SyncWarpgroup, ".wait", Op.B.getVoidTy(),
              Op.B.getInt32(Op.readConstant(0, INT32_MAX)));
}

constexpr Opcode Rows[] = {
    {"wgmma.mma_async", NoType, lowerMma, SeeMatrixTable, Sm90},
    {"wgmma.fence", NoType, lowerMarker, "", Sm90},
    {"wgmma.commit_group", NoType, lowerCommit, "", Sm90},
    {"wgmma.wait_group", NoType, lowerWait, "", Sm90},
};
const Opcodes ptx::WgmmaOpcodes = Rows;
