// Loads, stores, atomics, fences and asynchronous copies.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/import/ptx/instructions/Table.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace forge;
using namespace forge::ptx;

constexpr Choice<AtomicOrdering> Orders[] = {
    {"relaxed", AtomicOrdering::Monotonic},
    {"acquire", AtomicOrdering::Acquire},
    {"release", AtomicOrdering::Release},
    {"acq_rel", AtomicOrdering::AcquireRelease}};

/// With the names that LLVM's NVPTX target gives them.
constexpr Choice<StringLiteral> Scopes[] = {
    {"cta", "block"}, {"cluster", "cluster"}, {"gpu", "device"}, {"sys", ""}};

constexpr Choice<unsigned> Vectors[] = {{"v2", 2}, {"v4", 4}, {"v8", 8}};

static SyncScope::ID scopeID(Operation &Op, StringRef Name) {
  return Op.B.getContext().getOrInsertSyncScopeID(
      Name == "cluster" ? clusterScope(Op) : Name);
}

/// These change no result.
static void takeCacheHints(Operation &Op) {
  Op.takeAny({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first",
              "L1::evict_last", "L1::no_allocate"});
  Op.takeAny({"L2::evict_normal", "L2::evict_unchanged", "L2::evict_first",
              "L2::evict_last"});
  Op.takeAny({"L2::64B", "L2::128B", "L2::256B"});
}

unsigned ptx::takeCachePolicy(Operation &Op) {
  if (!Op.take("L2::cache_hint") || !Op.operandCount())
    return Op.operandCount();
  Op.read(Op.operandCount() - 1, B64);
  return Op.operandCount() - 1;
}

//===----------------------------------------------------------------------===//
// ld and st
//===----------------------------------------------------------------------===//

namespace {
struct Access {
  Access(Operation &Op, bool IsLoad);

  template <typename LoadOrStore>
  void describe(LoadOrStore *I) const {
    I->setVolatile(Volatile);
    if (Order != AtomicOrdering::NotAtomic && !IsWide)
      I->setAtomic(Order, Scope);
    if (Streaming)
      I->setMetadata(LLVMContext::MD_nontemporal,
                     MDNode::get(I->getContext(),
                                 ConstantAsMetadata::get(ConstantInt::get(
                                     Type::getInt32Ty(I->getContext()), 1))));
  }

  AddressSpace Space;
  unsigned Count;
  Type *ValueType, *MemoryType;
  Align Alignment;
  AtomicOrdering Order = AtomicOrdering::NotAtomic;
  SyncScope::ID Scope = SyncScope::System;
  bool Volatile, Streaming;
  /// Too wide for an atomic access of LLVM's.
  bool IsWide;
};
} // namespace

Access::Access(Operation &Op, bool IsLoad) : Space(takeSpace(Op)) {
  Count = Op.take(Vectors).value_or(1);
  unsigned Bits = Count * bitsOf(Op.T);
  MemoryType = ValueType =
      Count > 1 ? FixedVectorType::get(Op.type(), Count) : Op.type();
  Alignment = Align(Bits / 8);
  IsWide = Bits > 64;

  takeCacheHints(Op);
  takeCachePolicy(Op);
  StringRef Cache = IsLoad ? Op.takeAny({"ca", "cg", "cs", "lu", "cv"})
                           : Op.takeAny({"wb", "cg", "cs", "wt"});
  if (IsLoad)
    Op.take("nc");
  StringRef Strength = Op.takeAny(
      {"weak", "volatile", "relaxed", IsLoad ? "acquire" : "release"});
  Streaming = Cache == "cs" || Cache == "lu";
  Volatile = Op.take("mmio") || Strength == "volatile" || Cache == "cv" ||
             Cache == "wt";

  for (auto [Modifier, Ordering] : Orders)
    if (Modifier == Strength) {
      Order = Ordering;
      Scope = scopeID(Op, Op.require(Scopes));
    }
  // Programs rely on ld.cg and st.cg to meet in NVIDIA's one L2 cache.
  if (Cache == "cg" && (Space == Global || Space == Generic)) {
    Order = AtomicOrdering::Monotonic;
    Scope = scopeID(Op, "device");
  }
  // CUB keeps a flag and its value in one vector, and needs one access for it.
  if (Order != AtomicOrdering::NotAtomic && IsWide)
    Volatile = true;
  else if (Order != AtomicOrdering::NotAtomic)
    MemoryType = Op.B.getIntNTy(Bits);
}

static void lowerLoad(Operation &Op) {
  IRBuilder<> &B = Op.B;
  Access A(Op, /*IsLoad=*/true);
  LoadInst *Load = B.CreateAlignedLoad(A.MemoryType, Op.readAddress(1, A.Space),
                                       A.Alignment);
  A.describe(Load);
  if (A.IsWide && A.Order == AtomicOrdering::Acquire)
    B.CreateFence(A.Order, A.Scope);
  Value *V = B.CreateBitCast(Load, A.ValueType);
  for (auto [Index, O] : enumerate(Op.elements(0, A.Count)))
    Op.write(O, A.Count > 1 ? B.CreateExtractElement(V, Index) : V,
             Width::OrWider);
}

static void lowerStore(Operation &Op) {
  IRBuilder<> &B = Op.B;
  Access A(Op, /*IsLoad=*/false);
  Value *Address = Op.readAddress(0, A.Space);
  Value *V = PoisonValue::get(A.ValueType);
  for (auto [Index, O] : enumerate(Op.elements(1, A.Count))) {
    Value *Element = Op.read(O, Op.T, Width::OrWider);
    V = A.Count > 1 ? B.CreateInsertElement(V, Element, Index) : Element;
  }
  if (A.IsWide && A.Order == AtomicOrdering::Release)
    B.CreateFence(A.Order, A.Scope);
  A.describe(B.CreateAlignedStore(B.CreateBitCast(V, A.MemoryType), Address,
                                  A.Alignment));
}

//===----------------------------------------------------------------------===//
// Atomics and fences
//===----------------------------------------------------------------------===//

static AtomicRMWInst::BinOp requireAtomicOperator(Operation &Op,
                                                  bool IsVector) {
  using enum AtomicRMWInst::BinOp;
  constexpr Choice<AtomicRMWInst::BinOp> OnIntegers[] = {
      {"add", Add},  {"and", And},      {"or", Or},
      {"xor", Xor},  {"exch", Xchg},    {"min", UMin},
      {"max", UMax}, {"inc", UIncWrap}, {"dec", UDecWrap}};
  if (Op.T & Floats) {
    if (Op.T & Halves)
      Op.require("noftz");
    constexpr Choice<AtomicRMWInst::BinOp> OnHalves[] = {
        {"add", FAdd}, {"min", FMin}, {"max", FMax}};
    if (IsVector && Op.T & Halves)
      return Op.require(OnHalves);
    Op.require("add");
    return FAdd;
  }
  AtomicRMWInst::BinOp Operator = Op.require(OnIntegers);
  if (isSigned(Op.T) && (Operator == UMin || Operator == UMax))
    return Operator == UMin ? Min : Max;
  return Operator;
}

/// atom, and red, which has no result.
static void lowerAtomic(Operation &Op) {
  IRBuilder<> &B = Op.B;
  unsigned First = Op.opcode() == "atom";
  AtomicOrdering Order = Op.take(Orders).value_or(AtomicOrdering::Monotonic);
  SyncScope::ID Scope =
      scopeID(Op, Op.take(Scopes).value_or(StringLiteral("device")));
  Align Alignment(bitsOf(Op.T) / 8);
  takeCachePolicy(Op);
  Value *Address = Op.readAddress(First, takeSpace(Op));
  if (First && !(Op.T & Floats) && Op.take("cas")) {
    Value *Expected = Op.read(2);
    return Op.write(B.CreateExtractValue(
        B.CreateAtomicCmpXchg(
            Address, Expected, Op.read(3), Alignment, Order,
            AtomicCmpXchgInst::getStrongestFailureOrdering(Order), Scope),
        0));
  }
  // Only each element of a vector is atomic.
  unsigned Count = Op.take(Vectors).value_or(1);
  AtomicRMWInst::BinOp Operator = requireAtomicOperator(Op, Count > 1);
  SmallVector<Value *> Olds;
  for (auto [Index, O] : enumerate(Op.elements(First + 1, Count)))
    Olds.push_back(B.CreateAtomicRMW(
        Operator,
        Index ? B.CreateConstGEP1_32(Op.type(), Address, Index) : Address,
        Op.read(O, Op.T), Alignment, Order, Scope));
  if (First)
    for (auto [O, Old] : zip_equal(Op.elements(0, Count), Olds))
      Op.write(O, Old);
}

/// st.async and red.async, to any block of the cluster.
static void lowerAsyncUpdate(Operation &Op) {
  IRBuilder<> &B = Op.B;
  Op.require("mbarrier::complete_tx::bytes");
  Op.takeAny({"weak", "relaxed"});
  Op.take("cluster");
  AddressSpace Space = takeSpace(Op);
  Value *Address = Op.readAddress(0, Space);
  unsigned Count = Op.take(Vectors).value_or(1), Bytes = bitsOf(Op.T) / 8;
  for (auto [Index, O] : enumerate(Op.elements(1, Count))) {
    Value *To = B.CreateConstGEP1_32(Op.type(), Address, Index);
    if (Op.opcode() == "st")
      B.CreateStore(Op.read(O, Op.T), To);
    else
      B.CreateAtomicRMW(requireAtomicOperator(Op, false), To, Op.read(O, Op.T),
                        Align(Bytes), AtomicOrdering::Monotonic,
                        scopeID(Op, "cluster"));
  }
  completeTransaction(Op, Op.readAddress(2, Space), B.getInt32(Count * Bytes));
}

static void lowerFence(Operation &Op) {
  constexpr Choice<AtomicOrdering> FenceOrders[] = {
      {"sc", AtomicOrdering::SequentiallyConsistent},
      {"acq_rel", AtomicOrdering::AcquireRelease},
      {"acquire", AtomicOrdering::Acquire},
      {"release", AtomicOrdering::Release}};
  // A fence may order more than it is restricted to.
  Op.takeAny({"mbarrier_init", "sync_restrict::shared::cta",
              "sync_restrict::shared::cluster"});
  Op.B.CreateFence(
      Op.take(FenceOrders).value_or(AtomicOrdering::AcquireRelease),
      scopeID(Op, Op.require(Scopes)));
}

/// All proxies are the thread's ordinary accesses, so only a scope matters.
static void lowerProxyFence(Operation &Op) {
  Op.requireAny({"alias", "async", "async::generic", "tensormap::generic"});
  takeSpace(Op);
  if (Op.operandCount()) {
    Op.readAddress(0, Generic);
    Op.readConstant(1, 128);
  }
  if (any_of(Scopes, [&](auto &Scope) {
        return is_contained(Op.Source.Modifiers, Scope.Modifier);
      }))
    lowerFence(Op);
}

static void lowerMembar(Operation &Op) {
  Op.B.CreateFence(AtomicOrdering::SequentiallyConsistent,
                   scopeID(Op, Op.take("gl") ? "device" : Op.require(Scopes)));
}

//===----------------------------------------------------------------------===//
// Asynchronous copies, which raise-memory takes from here
//===----------------------------------------------------------------------===//

static void lowerAsyncCopy(Operation &Op) {
  IRBuilder<> &B = Op.B;
  Op.requireAny({"ca", "cg"});
  Op.requireAny({"shared", "shared::cta"});
  Op.require("global");
  takeCacheHints(Op);
  unsigned Operands = takeCachePolicy(Op);
  Value *To = Op.readAddress(0, Shared), *From = Op.readAddress(1, Global);
  uint64_t Size = Op.readConstant(2, 16);
  if (Size != 4 && Size != 8 && Size != 16)
    return Op.fail(Op.operand(2).Text, "the size must be 4, 8 or 16");

  Value *BytesToRead = B.getInt32(Size);
  if (Operands > 3 && Op.registerBits(Op.operand(3)) == 1)
    BytesToRead = B.CreateSelect(Op.read(3, Pred), B.getInt32(0), BytesToRead);
  else if (Operands > 3)
    BytesToRead = Op.read(3, U32);
  B.CreateIntrinsic(Size == 4 ? Intrinsic::nvvm_cp_async_ca_shared_global_4_s
                    : Size == 8
                        ? Intrinsic::nvvm_cp_async_ca_shared_global_8_s
                        : Intrinsic::nvvm_cp_async_ca_shared_global_16_s,
                    {To, From, BytesToRead});
}

static void lowerWaitGroup(Operation &Op) {
  Op.B.CreateIntrinsic(Intrinsic::nvvm_cp_async_wait_group,
                       {Op.B.getInt32(Op.readConstant(0, INT32_MAX))});
}

//===----------------------------------------------------------------------===//
// Cache control
//===----------------------------------------------------------------------===//

static void lowerCacheControl(Operation &Op) {
  takeCacheHints(Op);
  Op.takeAny({"L1", "L2", "tensormap"});
  Op.take("param");
  Op.readAddress(0, takeSpace(Op));
  if (!Op.opcode().starts_with("prefetch"))
    Op.readConstant(1, 128);
}

/// A policy is opaque, and only ever a hint.
static void lowerCreatePolicy(Operation &Op) {
  Op.takeAllModifiers();
  for (unsigned I = 1; I < Op.operandCount(); ++I)
    Op.operand(I);
  Op.write(Op.B.getInt64(0));
}

constexpr TypeSet Storable =
    B8 | U8 | S8 | Untyped | B128 | Integers | F32 | F64;
constexpr TypeSet Atomic = Untyped | U32 | S32 | U64 | S64 | Floats;
constexpr StringLiteral OnlyAHint = "A cache hint, which has no effect.";

constexpr Opcode Rows[] = {
    {"ld", Storable, lowerLoad},
    {"ldu", Storable, lowerLoad},
    {"st", Storable, lowerStore},
    {"atom", Atomic, lowerAtomic},
    {"red", Atomic, lowerAtomic},
    {"fence", NoType, lowerFence},
    {"fence.proxy", NoType, lowerProxyFence},
    {"membar.proxy", NoType, lowerProxyFence},
    {"st.async", Storable, lowerAsyncUpdate, "", Sm90},
    {"red.async", Atomic, lowerAsyncUpdate, "", Sm90},
    {"membar", NoType, lowerMembar},
    {"cp.async", NoType, lowerAsyncCopy},
    {"cp.async.commit_group", NoType,
     lowerToIntrinsic<Intrinsic::nvvm_cp_async_commit_group>},
    {"cp.async.wait_group", NoType, lowerWaitGroup},
    {"cp.async.wait_all", NoType,
     lowerToIntrinsic<Intrinsic::nvvm_cp_async_wait_all>},
    {"prefetch", NoType, lowerCacheControl, OnlyAHint},
    {"prefetchu", NoType, lowerCacheControl, OnlyAHint},
    {"applypriority", NoType, lowerCacheControl, OnlyAHint},
    {"discard", NoType, lowerCacheControl, OnlyAHint},
    {"createpolicy", B64, lowerCreatePolicy, OnlyAHint},
};
const Opcodes ptx::MemoryOpcodes = Rows;
