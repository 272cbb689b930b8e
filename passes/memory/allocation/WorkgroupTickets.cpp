// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/allocation/WorkgroupTickets.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/memory/allocation/SharedArrays.h"
#include "passes/support/HiddenArguments.h"
#include "passes/support/Rewrite.h"
#include "passes/support/Traps.h"
#include "passes/support/Workgroups.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

void forge::numberWorkgroupsByTicket(Module &M) {
  Function &Kernel = getKernel(M);
  GlobalVariable *Ticket = createOwnWord(M, "forge.ticket", 4, Align(4));
  IRBuilder<> B(&*afterStaticAllocas(Kernel));
  auto Scope = [&](StringRef Name) {
    return M.getContext().getOrInsertSyncScopeID(Name);
  };
  Instruction *Rest = &*B.GetInsertPoint();
  Value *IsFirst =
      B.CreateIsNull(B.CreateIntrinsic(Intrinsic::amdgcn_workitem_id_x, {}));
  Value *Counter = B.CreateGEP(
      B.getInt64Ty(), readHidden(B, Hidden::SharedWorkspace), B.getInt64(-1));
  B.SetInsertPoint(
      SplitBlockAndInsertIfThen(IsFirst, Rest, /*Unreachable=*/false));
  B.CreateStore(B.CreateAtomicRMW(AtomicRMWInst::Add, Counter, B.getInt32(1),
                                  Align(8), AtomicOrdering::Monotonic,
                                  Scope("agent")),
                Ticket);
  B.SetInsertPoint(Rest);
  B.CreateFence(AtomicOrdering::Release, Scope("workgroup"));
  B.CreateIntrinsic(Intrinsic::amdgcn_s_barrier, {});
  B.CreateFence(AtomicOrdering::Acquire, Scope("workgroup"));
  Kernel.removeFnAttr(Attribute::NoSync);

  for (unsigned Axis : seq(3))
    replaceCalls(M, "llvm.amdgcn.workgroup.id." + Twine("xyz"[Axis]),
                 [&](IRBuilder<> &At, CallInst &) {
                   Value *Number = At.CreateUnaryIntrinsic(
                       Intrinsic::amdgcn_readfirstlane,
                       At.CreateLoad(At.getInt32Ty(), Ticket));
                   for (unsigned Lower : seq(Axis))
                     Number = At.CreateUDiv(Number, workgroupCount(At, Lower));
                   return At.CreateURem(Number, workgroupCount(At, Axis));
                 });
}
