// Lets the blocks of a cluster reach each other's shared memory. No wave can
// reach another compute unit's LDS, so all of it moves to the workspace, where
// the blocks' parts lie in the order of their ranks. Pointers keep their
// values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/kernel/DeviceLibrary.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/memory/Passes.h"
#include "passes/memory/allocation/SharedArrays.h"
#include "passes/memory/allocation/SplitAccesses.h"
#include "passes/memory/allocation/WorkgroupTickets.h"
#include "passes/support/HiddenArguments.h"
#include "passes/support/Workgroups.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;
using namespace forge;

static bool mayBeShared(Use &Pointer) {
  return isSharedPointer(Pointer) ||
         !Pointer->getType()->getPointerAddressSpace();
}

/// \p Own is the workgroup's number.
static Value *redirect(Use &Pointer, Value *Own, const KernelConfig &Config) {
  IRBuilder<> B(cast<Instruction>(Pointer.getUser()));
  // A generic pointer into the LDS has the address in its low half.
  Value *Address = B.CreatePtrToInt(Pointer, B.getInt32Ty());
  Value *Named = B.CreateLShr(Address, ClusterRankShift);
  Value *First =
      B.CreateSub(Own, B.CreateURem(Own, B.getInt32(Config.clusterBlocks())));
  Value *Peer = B.CreateSub(B.CreateAdd(First, Named), B.getInt32(1));
  Value *Block = B.CreateSelect(B.CreateIsNull(Named), Own, Peer);
  Value *Start = B.CreateMul(Block, B.getInt32(workspaceBytes(Config)));
  Value *Offset =
      B.CreateAdd(Start, B.CreateAnd(Address, (1 << ClusterRankShift) - 1));
  Offset = B.CreateZExt(Offset, B.getInt64Ty());
  Value *Moved = B.CreatePtrAdd(readHidden(B, Hidden::SharedWorkspace), Offset);
  if (isSharedPointer(Pointer))
    return Moved;
  Value *IsShared =
      B.CreateIntrinsic(Intrinsic::amdgcn_is_shared, Pointer.get());
  return B.CreateSelect(IsShared, B.CreateAddrSpaceCast(Moved, B.getPtrTy()),
                        Pointer);
}

/// What was enough for the LDS must now reach other compute units.
static void widenScope(Instruction &I) {
  LLVMContext &Context = I.getContext();
  I.setMetadata(LLVMContext::MD_mmra, nullptr);
  if (Context.getSyncScopeName(*getAtomicSyncScopeID(&I))
          ->starts_with("workgroup"))
    setAtomicSyncScopeID(&I, Context.getOrInsertSyncScopeID("agent"));
}

void forge::distributeSharedMemory(Module &M) {
  KernelConfig Config = getConfig(M);
  Config.DynamicSharedBytes =
      Config.DynamicSharedBytes.value_or(MaxSharedBytes);
  Config.ResidentSharedBytes = 0;
  setConfig(M, Config);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    splitAccesses(F, mayBeShared);
    SmallVector<Use *> Pointers;
    for (Instruction &I : instructions(F)) {
      if (I.isAtomic())
        widenScope(I);
      for (Use &U : I.operands())
        if (isAccessed(U) && mayBeShared(U))
          Pointers.push_back(&U);
    }
    IRBuilder<> B(&F.getEntryBlock(),
                  F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Value *Own = flatWorkgroupId(B);
    for (Use *Pointer : Pointers) {
      if (isSharedPointer(*Pointer))
        cast<Instruction>(Pointer->getUser())->dropUnknownNonDebugMetadata();
      Pointer->set(redirect(*Pointer, Own, Config));
    }
    allowWorkgroupIds(F);
  }
  numberWorkgroupsByTicket(M);
  report(Severity::Remark, getKernel(M),
         "shared memory is in global memory, where all " +
             Twine(Config.clusterBlocks()) + " blocks of a cluster reach it");
  addHiddenArguments(M);
}
