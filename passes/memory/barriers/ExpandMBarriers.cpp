// Builds mbarrier objects from atomics on their 64 bits of shared
// memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "passes/kernel/BulkCopies.h"
#include "passes/kernel/TransactionBarrier.h"
#include "passes/memory/Passes.h"
#include "passes/memory/barriers/BarrierBuilder.h"

namespace forge {
#define GEN_PASS_DEF_EXPANDMBARRIERS
#include "passes/memory/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;
using namespace forge::transaction;

namespace {

/// The state is opaque in PTX, but libcu++ also updates it with plain atomics,
/// so this is the layout that its barrier uses: counts are negated, and the
/// last arrival of a phase carries from Pending into Phase.
constexpr BitField Expected{0, 31}, Pending{32, 31}, Phase{63, 1};

struct MBarrierLowering : BarrierBuilder {
  using BarrierBuilder::BarrierBuilder;

  Value lower(MBarrierInitOp Op) {
    Value Count = sub(int32(0), Op.getCount());
    return store(Op, inBothCounts(Count, Count));
  }

  Value lower(MBarrierArriveOp Op) {
    Value Count = Op.getCount(), Dropped = Op.getDrop() ? Count : int32(0);
    fence(AtomicOrdering::release);
    Value Old = atomicAdd(Op.getObject(), inBothCounts(Count, Dropped));
    ifThen(equal(lacking(Old), Count), [&] {
      // Others may have arrived for the next phase already, even all of them.
      update(Op.getObject(), [&](Value Now) {
        Value Next = addPending(Now, add(field(Old, Expected), Dropped));
        Value InPhase = equal(field(bitXor(Next, Now), Phase), 0);
        return select(InPhase, Next, addPending(Next, field(Now, Expected)));
      });
    });
    return Old;
  }

  Value lower(MBarrierTestOp Op) {
    Value Awaited = Op.getPhase().getType().isInteger(32)
                        ? bitAnd(Op.getPhase(), 1)
                        : field(Op.getPhase(), Phase);
    Value High = atomicLoad(getI32Type(), addBytes(Op.getObject(), int32(4)));
    Value Current = shiftRight(High, Phase.First - 32);
    fence(AtomicOrdering::acquire);
    return notEqual(Current, Awaited);
  }

  Value lower(MBarrierPendingOp Op) { return lacking(Op.getToken()); }

private:
  Value store(MBarrierInitOp Op, Value State) {
    auto Store = create<StoreOp>(State, Op.getObject(), /*alignment=*/8);
    Store.setOrdering(AtomicOrdering::monotonic);
    Store.setSyncscope(BlockScope);
    return nullptr;
  }
  Value lacking(Value State) {
    Value Negated = field(State, Pending);
    return sub(int32(1U << Pending.Width), Negated);
  }
  Value addPending(Value State, Value Count) {
    return add(State, inField(Pending, Count));
  }
  Value inBothCounts(Value NowPending, Value LaterExpected) {
    return addPending(inField(Expected, LaterExpected), NowPending);
  }
};

/// For a kernel that counts bytes too, which leaves no room for libcu++'s
/// layout. It is one for sm_90, where libcu++ no longer looks inside.
struct TransactionLowering : MBarrierLowering {
  using MBarrierLowering::lower;
  using MBarrierLowering::MBarrierLowering;

  static constexpr BitField Arrivals{0, LackingBit},
      Lacking{LackingBit, BytesBit - LackingBit};
  static_assert(PhaseBit == Phase.First);

  Value lower(MBarrierInitOp Op) {
    Value Count = Op.getCount();
    Value Counts = bitOr(inField(Arrivals, Count),
                         inField(Lacking, add(Count, NoneLacking)));
    create<StoreOp>(bitOr(Counts, NoBytes << BytesBit), Op.getObject(),
                    /*alignment=*/8);
    return nullptr;
  }

  Value lower(MBarrierArriveOp Op) {
    Value Count = Op.getCount(), Change = integer(64, 0);
    if (Op.getBytes())
      Change = shiftLeft(resize(Op.getBytes(), 64, /*Signed=*/true), BytesBit);
    Change = sub(Change, inField(Lacking, Count));
    if (Op.getDrop())
      Change = sub(Change, inField(Arrivals, Count));
    fence(AtomicOrdering::release);
    SmallVector<Value> Operands = {/*Asks=*/int1(true),
                                   /*Askers=*/int32(0), Op.getObject(), Change};
    FailureOr<LLVMFuncOp> Arrive = lookupOrCreateFn(
        *this, Op->getParentOfType<ModuleOp>(),
        (prefixOf(Builtin::Library) + ArriveName).str(),
        llvm::to_vector(ValueRange(Operands).getTypes()), getI64Type());
    return create<CallOp>(*Arrive, Operands).getResult();
  }

  Value lower(MBarrierPendingOp Op) {
    return sub(field(Op.getToken(), Lacking), NoneLacking);
  }
};

struct ExpandMBarriers : forge::impl::ExpandMBarriersBase<ExpandMBarriers> {
  void runOnOperation() override {
    bool CountsBytes =
        llvm::any_of(collectOps<MBarrierArriveOp>(getOperation()),
                     [](MBarrierArriveOp Op) { return bool(Op.getBytes()); });
    replaceOps<MBarrierInitOp, MBarrierArriveOp, MBarrierTestOp,
               MBarrierPendingOp>(getOperation(), [&](auto Op) {
      return CountsBytes ? TransactionLowering(Op).lower(Op)
                         : MBarrierLowering(Op).lower(Op);
    });
  }
};

} // namespace
