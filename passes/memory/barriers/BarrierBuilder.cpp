// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/barriers/BarrierBuilder.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

Type BarrierBuilder::sharedPointer() {
  return getType<LLVMPointerType>(llvm::AMDGPUAS::LOCAL_ADDRESS);
}

void BarrierBuilder::completeCopies() {
  create<AsyncCommitOp>();
  create<AsyncWaitOp>(0);
}

void BarrierBuilder::fence(AtomicOrdering Order) {
  create<FenceOp>(Order, BlockScope);
}

Value BarrierBuilder::atomicAdd(Value Address, Value Amount) {
  return create<AtomicRMWOp>(AtomicBinOp::add, Address, Amount,
                             AtomicOrdering::monotonic, BlockScope);
}

Value BarrierBuilder::leaderAdd(Value Address, Value Amount) {
  // The back end combines the lanes' sums if it sees that they share an
  // address.
  Value Zero =
      intrinsic("llvm.amdgcn.mbcnt.lo", getI32Type(), {int32(0), int32(0)});
  return atomicAdd(addBytes(Address, mul(Zero, 8)), Amount);
}

Value BarrierBuilder::update(Value Address, function_ref<Value(Value)> Next) {
  Value Old;
  doWhile({}, [&] {
    Old = atomicLoad(getI64Type(), Address);
    Value Outcome = create<AtomicCmpXchgOp>(
        Address, Old, Next(Old), AtomicOrdering::monotonic,
        AtomicOrdering::monotonic, BlockScope);
    return bitNot(create<ExtractValueOp>(Outcome, int64_t(1)));
  });
  return Old;
}
