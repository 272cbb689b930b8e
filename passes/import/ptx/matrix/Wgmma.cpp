// Hopper's warpgroup MMAs. Each of the four warps computes its 16 rows at once,
// with ldmatrix and mma, so only the wait has anything left to do.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/import/ptx/instructions/Table.h"
#include "passes/import/ptx/matrix/GroupMma.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace forge;
using namespace forge::ptx;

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
  GroupMma Mma = {{Warp.takeFormat(), Warp.takeFormat(), Warp.takeFormat()}, N};
  if (Op.take("satfinite"))
    Mma.Types.Variant = ".satfinite";
  else if (Op.take("and") && Op.take("popc"))
    Mma.Types.Variant = ".and.popc";
  unsigned Bits = Warp.bitsOf(Mma.Types.A), Steps = 1 + IsSparse;
  if (M != 64 || N % 8 || N > 256 || K * Bits != 8 * StepBytes * Steps)
    return Op.refuse("has no such shape with those types");

  alignDynamicArray(*Op.function().getParent());
  if (Op.operand(1).Kind == Operand::Vector)
    Mma.A = Warp.read(1, 4);
  else
    Mma.OfA = Op.read(1, B64);
  Mma.OfB = Op.read(2, B64);
  if (IsSparse)
    Mma.Metadata.push_back(Warp.readMetadata(3, Bits, Steps));
  unsigned Next = IsSparse ? 5 : 3;
  Mma.Accumulates = Op.read(Next++, Pred);
  if (Mma.Types.D != "s32") {
    Mma.Negates = readNegation(Op, Next++);
    Mma.Negates ^= readNegation(Op, Next++);
  }
  if (Bits == 16) {
    Mma.TransposesA = Mma.OfA && Op.readConstant(Next++, 1);
    Mma.TransposesB = Op.readConstant(Next, 1);
  }
  Mma.Sums = Warp.read(0, N / 8 * Warp.bitsOf(Mma.Types.D) / 8);
  if (Mma.canBeRetiled())
    return Warp.write(Mma.defer(B));
  Value *Index = B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_warpid, {});
  Warp.write(Mma.expand(B, B.CreateOr(B.CreateShl(Index, 5), Warp.Lane)));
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
