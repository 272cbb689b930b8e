// Block barriers and mbarrier objects become NVVM intrinsics, which
// raise-memory takes from here. The forms that NVVM lacks become calls of
// forge.barrier.* and forge.mbarrier.*.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/import/ptx/instructions/Table.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace forge;
using namespace forge::ptx;

/// "bar" is "barrier" with .aligned.
static bool takeAligned(Operation &Op) {
  Op.take("cta");
  return Op.opcode() == "bar" || Op.take("aligned");
}

static void lowerSync(Operation &Op) {
  bool Aligned = takeAligned(Op);
  Value *ID = Op.read(0, U32);
  if (Op.operandCount() == 1)
    Op.B.CreateIntrinsic(Aligned ? Intrinsic::nvvm_barrier_cta_sync_aligned_all
                                 : Intrinsic::nvvm_barrier_cta_sync_all,
                         {ID});
  else
    Op.B.CreateIntrinsic(Aligned
                             ? Intrinsic::nvvm_barrier_cta_sync_aligned_count
                             : Intrinsic::nvvm_barrier_cta_sync_count,
                         {ID, Op.read(1, U32)});
}

static void lowerArrive(Operation &Op) {
  Op.B.CreateIntrinsic(takeAligned(Op)
                           ? Intrinsic::nvvm_barrier_cta_arrive_aligned_count
                           : Intrinsic::nvvm_barrier_cta_arrive_count,
                       {Op.read(0, U32), Op.read(1, U32)});
}

static void lowerReduce(Operation &Op) {
  IRBuilder<> &B = Op.B;
  takeAligned(Op);
  StringRef Operator =
      Op.T == U32 ? Op.requireAny({"popc"}) : Op.requireAny({"and", "or"});
  bool HasCount = Op.operandCount() > 3;
  Value *ID = Op.read(1, U32);
  Value *Vote = B.CreateZExt(Op.read(2 + HasCount, Pred), B.getInt32Ty());
  Value *Result =
      !HasCount && match(ID, PatternMatch::m_Zero())
          ? B.CreateIntrinsic(
                Intrinsic::lookupIntrinsicID(
                    (prefixOf(Builtin::SyncThreadsVote) + Operator).str()),
                {Vote})
          : callBuiltin(B, Builtin::NamedVote, Operator, B.getInt32Ty(),
                        {ID, HasCount ? Op.read(2, U32) : B.getInt32(0), Vote});
  Op.write(Op.T == Pred ? B.CreateIsNotNull(Result) : Result);
}

/// An mbarrier is in shared memory even if its address is generic.
static Value *readObject(Operation &Op, unsigned Index) {
  return Op.B.CreateAddrSpaceCast(Op.readAddress(Index, takeSpace(Op)),
                                  Op.B.getPtrTy(Shared));
}

/// Every mbarrier operation has its default order, which is the strongest.
static void takeOrder(Operation &Op, StringRef Default) {
  Op.takeAny({Default, "relaxed"});
  Op.takeAny({"cta", "cluster"});
}

static void lowerInit(Operation &Op) {
  Op.B.CreateIntrinsic(Intrinsic::nvvm_mbarrier_init_shared,
                       {readObject(Op, 0), Op.read(1, U32)});
}

static void lowerInval(Operation &Op) {
  Op.B.CreateIntrinsic(Intrinsic::nvvm_mbarrier_inval_shared,
                       {readObject(Op, 0)});
}

/// Arrives \p Count times, and adds \p Bytes to those that the phase waits for.
static Value *arriveWithBytes(IRBuilderBase &B, Value *Object, unsigned Count,
                              Value *Bytes, bool Drop = false) {
  return callBuiltin(B, Builtin::MBarrierArrive, Drop ? ".drop.tx" : ".tx",
                     B.getInt64Ty(),
                     {B.CreateAddrSpaceCast(Object, B.getPtrTy(Shared)),
                      B.getInt32(Count), Bytes});
}

void ptx::completeTransaction(Operation &Op, Value *Object, Value *Bytes) {
  arriveWithBytes(Op.B, Object, 0, Op.B.CreateNeg(Bytes));
}

template <bool Completes>
static void lowerTransaction(Operation &Op) {
  takeOrder(Op, "relaxed");
  Value *Object = readObject(Op, 0), *Bytes = Op.read(1, U32);
  arriveWithBytes(Op.B, Object, 0, Completes ? Op.B.CreateNeg(Bytes) : Bytes);
}

template <bool Drop>
static void lowerObjectArrive(Operation &Op) {
  IRBuilder<> &B = Op.B;
  takeOrder(Op, "release");
  Value *Object = readObject(Op, 1);
  if (Op.take("noComplete"))
    Op.write(B.CreateIntrinsic(
        Drop ? Intrinsic::nvvm_mbarrier_arrive_drop_noComplete_shared
             : Intrinsic::nvvm_mbarrier_arrive_noComplete_shared,
        {Object, Op.read(2, U32)}));
  else if (Op.operandCount() > 2)
    Op.write(callBuiltin(B, Builtin::MBarrierArrive, Drop ? ".drop" : "",
                         B.getInt64Ty(), {Object, Op.read(2, U32)}));
  else
    Op.write(B.CreateIntrinsic(Drop
                                   ? Intrinsic::nvvm_mbarrier_arrive_drop_shared
                                   : Intrinsic::nvvm_mbarrier_arrive_shared,
                               {Object}));
}

template <bool Drop>
static void lowerExpectingArrive(Operation &Op) {
  takeOrder(Op, "release");
  Value *Object = readObject(Op, 1);
  Op.write(arriveWithBytes(Op.B, Object, 1, Op.read(2, U32), Drop));
}

/// try_wait may give up at any time before its limit, and so also at once.
template <bool HasTimeLimit>
static void lowerWait(Operation &Op) {
  takeOrder(Op, "acquire");
  Value *Object = readObject(Op, 1);
  if (HasTimeLimit && Op.operandCount() > 3)
    Op.read(3, U32);
  Op.write(Op.take("parity")
               ? callBuiltin(Op.B, Builtin::MBarrierTest, ".parity",
                             Op.type(Pred), {Object, Op.read(2, U32)})
               : Op.B.CreateIntrinsic(Intrinsic::nvvm_mbarrier_test_wait_shared,
                                      {Object, Op.read(2)}));
}

static void lowerPendingCount(Operation &Op) {
  Op.write(Op.B.CreateIntrinsic(Intrinsic::nvvm_mbarrier_pending_count,
                                {Op.read(1)}));
}

static void lowerArriveAfterCopies(Operation &Op) {
  Op.B.CreateIntrinsic(
      Op.take("noinc") ? Intrinsic::nvvm_cp_async_mbarrier_arrive_noinc_shared
                       : Intrinsic::nvvm_cp_async_mbarrier_arrive_shared,
      {readObject(Op, 0)});
}

constexpr Opcode Rows[] = {
    {"bar.sync", NoType, lowerSync},
    {"bar.arrive", NoType, lowerArrive},
    {"bar.red", U32 | Pred, lowerReduce},
    {"barrier.sync", NoType, lowerSync},
    {"barrier.arrive", NoType, lowerArrive},
    {"barrier.red", U32 | Pred, lowerReduce},
    {"mbarrier.init", B64, lowerInit},
    {"mbarrier.inval", B64, lowerInval},
    {"mbarrier.arrive", B64, lowerObjectArrive<false>},
    {"mbarrier.arrive_drop", B64, lowerObjectArrive<true>},
    {"mbarrier.expect_tx", B64, lowerTransaction<false>, "", Sm90},
    {"mbarrier.arrive.expect_tx", B64, lowerExpectingArrive<false>, "", Sm90},
    {"mbarrier.arrive_drop.expect_tx", B64, lowerExpectingArrive<true>, "",
     Sm90},
    {"mbarrier.complete_tx", B64, lowerTransaction<true>, "", Sm90},
    {"mbarrier.test_wait", B64, lowerWait<false>},
    {"mbarrier.try_wait", B64, lowerWait<true>},
    {"mbarrier.pending_count", B64, lowerPendingCount},
    {"cp.async.mbarrier.arrive", B64, lowerArriveAfterCopies},
};
const Opcodes ptx::BarrierOpcodes = Rows;
