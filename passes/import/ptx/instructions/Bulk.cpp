// Hopper's bulk and tensor copies become calls for expand-bulk-copies. One to
// global memory is done when its call returns, so the waits for bulk groups
// have nothing to wait for.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/import/ptx/instructions/Table.h"
#include "passes/kernel/BulkCopies.h"
#include "passes/kernel/TensorMap.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace forge;
using namespace forge::ptx;

constexpr Choice<unsigned> Ranks[] = {
    {"1d", 1}, {"2d", 2}, {"3d", 3}, {"4d", 4}, {"5d", 5}};

/// The destination's space, and then the source's.
static std::array<AddressSpace, 2> takeSpaces(Operation &Op) {
  SmallVector<AddressSpace, 2> Spaces;
  for (StringRef Modifier : Op.Source.Modifiers)
    if (is_contained({"global", "shared::cta", "shared::cluster"}, Modifier) &&
        Op.take(Modifier))
      Spaces.push_back(Modifier == "global" ? Global : Shared);
  if (Spaces.size() != 2 || !is_contained(Spaces, Shared))
    Op.refuse("needs the spaces of its destination and its source");
  Spaces.resize(2, Shared);
  return {Spaces[0], Spaces[1]};
}

static Value *takeUpdate(Operation &Op, BulkUpdate Plain) {
  using enum BulkUpdate;
  constexpr Choice<BulkUpdate> Updates[] = {
      {"add", Add},       {"min", Min}, {"max", Max}, {"inc", Increment},
      {"dec", Decrement}, {"and", And}, {"or", Or},   {"xor", Xor}};
  bool Reduces = is_contained(Op.Source.Modifiers, "reduce");
  return Op.B.getInt32(unsigned(Reduces ? Op.require(Updates) : Plain));
}

/// Returns the bytes.
static Value *callCopy(IRBuilderBase &B, StringRef Name,
                       ArrayRef<Value *> Operands) {
  SmallVector<Value *> All = {/*Asks=*/B.getTrue(), /*Askers=*/B.getInt32(0)};
  append_range(All, Operands);
  return B.CreateTrunc(
      callBuiltin(B, Builtin::Library, Name, B.getInt64Ty(), All),
      B.getInt32Ty());
}

static void waitForCopies(IRBuilderBase &B) {
  callBuiltin(B, Builtin::Library, CopyWaitName, B.getVoidTy(), B.getInt32(0));
}

/// Runs \p Copy, which returns its bytes, for each destination in shared
/// memory, and tells that block's mbarrier.
static void copyToShared(Operation &Op, unsigned ObjectOperand,
                         function_ref<Value *(Value *)> Copy) {
  IRBuilder<> &B = Op.B;
  Op.require("mbarrier::complete_tx::bytes");
  Value *To = Op.readAddress(0, Shared),
        *Object = Op.readAddress(ObjectOperand, Shared);
  if (!Op.take("multicast::cluster"))
    return completeTransaction(Op, Object, Copy(To));
  Value *Mask = B.CreateZExt(Op.read(ObjectOperand + 1, B16), B.getInt32Ty());
  for (unsigned Rank : seq(clusterBlocks(Op)))
    Op.Registers.guard(B.CreateIsNotNull(B.CreateAnd(Mask, 1 << Rank)), [&] {
      Value *Bytes = Copy(mapToBlock(Op, To, B.getInt32(Rank)));
      completeTransaction(Op, mapToBlock(Op, Object, B.getInt32(Rank)), Bytes);
    });
}

static TensorElement takeElement(Operation &Op) {
  using enum TensorElement;
  constexpr Choice<TensorElement> Elements[] = {
      {"b32", U32}, {"u32", U32}, {"s32", S32},   {"b64", U64}, {"u64", U64},
      {"s64", S64}, {"f16", F16}, {"bf16", BF16}, {"f32", F32}, {"f64", F64}};
  Op.take("noftz");
  return is_contained(Op.Source.Modifiers, "reduce") ? Op.require(Elements)
                                                     : U8;
}

static void lowerBulkCopy(Operation &Op) {
  IRBuilder<> &B = Op.B;
  auto [ToSpace, FromSpace] = takeSpaces(Op);
  takeCachePolicy(Op);
  BulkUpdate Plain = FromSpace == Global ? BulkUpdate::Load : BulkUpdate::Store;
  Value *From = Op.readAddress(1, FromSpace), *Bytes = Op.read(2, U32),
        *Update = takeUpdate(Op, Plain),
        *Element = B.getInt32(unsigned(takeElement(Op)));
  if (ToSpace == Global) {
    Op.require("bulk_group");
    callCopy(B, BulkCopyName,
             {Op.readAddress(0, Global), From, Bytes, Update, Element});
    return;
  }
  if (FromSpace == Global && is_contained(Op.Source.Modifiers, "reduce"))
    return Op.refuse("cannot read global memory");
  copyToShared(Op, 3, [&](Value *To) {
    if (FromSpace == Global) {
      callCopy(B, BulkCopyName, {From, To, Bytes, Update, Element});
      waitForCopies(B);
    } else {
      callBuiltin(B, Builtin::Library, "copyInCluster", B.getVoidTy(),
                  {To, From, Bytes, Update, Element});
    }
    return Bytes;
  });
}

/// Of [map, {x, y}]: the map, the rank, and five coordinates.
static SmallVector<Value *> readTensor(Operation &Op, unsigned Index) {
  unsigned Rank = Op.require(Ranks);
  Op.take("tile");
  const Operand &O = Op.operand(Index);
  SmallVector<Value *> Values = {PoisonValue::get(Op.B.getPtrTy()),
                                 Op.B.getInt32(Rank)};
  if (O.Kind == Operand::Address && O.Parts.size() == 2 &&
      O.Parts[1].Kind == Operand::Vector && O.Parts[1].Parts.size() == Rank) {
    Values[0] = Op.B.CreatePtrAdd(Op.readPointer(O.Parts[0], Generic),
                                  Op.B.getInt64(O.Bits));
    for (const Operand &Coordinate : O.Parts[1].Parts)
      Values.push_back(Op.read(Coordinate, S32));
  } else {
    Op.fail(O.Text,
            "expected a tensor map and " + Twine(Rank) + " coordinates");
  }
  Values.resize(2 + TensorMap::MaxRank, Op.B.getInt32(0));
  return Values;
}

static void lowerTensorCopy(Operation &Op) {
  IRBuilder<> &B = Op.B;
  bool Loads = takeSpaces(Op)[0] == Shared;
  takeCachePolicy(Op);
  Op.take("cta_group::1");
  SmallVector<Value *> Tensor = readTensor(Op, Loads);
  Tensor.push_back(Loads ? B.getInt32(unsigned(BulkUpdate::Load))
                         : takeUpdate(Op, BulkUpdate::Store));
  auto Copy = [&](Value *Box) -> Value * {
    SmallVector<Value *> Arguments = {/*Shape=*/B.getInt64(0)};
    append_range(Arguments, Tensor);
    Arguments.push_back(Box);
    Value *Bytes = callCopy(B, TensorCopyName, Arguments);
    if (Loads)
      waitForCopies(B);
    return Bytes;
  };
  if (Loads)
    return copyToShared(Op, 2, Copy);
  Op.require("bulk_group");
  Copy(Op.readAddress(1, Shared));
}

static void lowerPrefetch(Operation &Op) {
  Op.takeAllModifiers();
  for (unsigned Index : seq(Op.operandCount()))
    Op.operand(Index);
}

static void lowerWaitGroup(Operation &Op) {
  Op.take("read");
  Op.readConstant(0, INT32_MAX);
}

static void lowerReplace(Operation &Op) {
  struct Field {
    size_t Offset;
    /// 0 if it is no array.
    unsigned Count;
    DataType Type;
  };
  constexpr Choice<Field> Fields[] = {
      {"global_address", {offsetof(TensorMap, Address), 0, B64}},
      {"global_stride",
       {offsetof(TensorMap, Strides), TensorMap::MaxRank - 1, B64}},
      {"global_dim", {offsetof(TensorMap, Sizes), TensorMap::MaxRank, B32}},
      {"box_dim", {offsetof(TensorMap, Box), TensorMap::MaxRank, B32}},
      {"element_stride",
       {offsetof(TensorMap, Steps), TensorMap::MaxRank, B32}}};
  auto [Offset, Count, Type] = Op.require(Fields);
  Op.require("tile");
  Op.require("b1024");
  Op.takeType(Type);
  Value *Map = Op.readAddress(0, takeSpace(Op));
  if (Count)
    Offset += Op.readConstant(1, Count - 1) * bitsOf(Type) / 8;
  Op.B.CreateStore(Op.read(Count ? 2 : 1, Type),
                   Op.B.CreatePtrAdd(Map, Op.B.getInt64(Offset)));
}

/// The warp copies a map from shared to global memory, a word for each lane.
static void lowerPublish(Operation &Op) {
  IRBuilder<> &B = Op.B;
  for (StringRef Modifier : {"global", "shared::cta", "tensormap::generic",
                             "release", "sync", "aligned"})
    Op.require(Modifier);
  bool ToSystem = Op.requireAny({"cta", "cluster", "gpu", "sys"}) == "sys";
  Op.readConstant(2, sizeof(TensorMap));
  Value *Lane = B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {});
  auto Word = [&](unsigned Index, AddressSpace Space) {
    return B.CreateGEP(B.getInt32Ty(), Op.readAddress(Index, Space), Lane);
  };
  B.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {B.getInt32(-1)});
  Value *Own = B.CreateLoad(B.getInt32Ty(), Word(1, Shared));
  B.CreateStore(Own, Word(0, Global));
  B.CreateFence(AtomicOrdering::Release, B.getContext().getOrInsertSyncScopeID(
                                             ToSystem ? "" : "device"));
  B.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {B.getInt32(-1)});
}

constexpr StringLiteral SeeBulkCopies = "See [Hopper](hopper.md).";

constexpr Opcode Rows[] = {
    {"cp.async.bulk", NoType, lowerBulkCopy, SeeBulkCopies, Sm90},
    {"cp.reduce.async.bulk", NoType, lowerBulkCopy, SeeBulkCopies, Sm90},
    {"cp.async.bulk.tensor", NoType, lowerTensorCopy, "Tiled mode only.", Sm90},
    {"cp.reduce.async.bulk.tensor", NoType, lowerTensorCopy, "Tiled mode only.",
     Sm90},
    {"cp.async.bulk.prefetch", NoType, lowerPrefetch,
     "A cache hint, which has no effect.", Sm90},
    {"cp.async.bulk.commit_group", NoType, [](Operation &) {}, "", Sm90},
    {"cp.async.bulk.wait_group", NoType, lowerWaitGroup, "", Sm90},
    {"tensormap.replace", NoType, lowerReplace,
     "The address, sizes and strides only.", Sm90},
    {"tensormap.cp_fenceproxy", NoType, lowerPublish, "", Sm90},
};
const Opcodes ptx::BulkOpcodes = Rows;
