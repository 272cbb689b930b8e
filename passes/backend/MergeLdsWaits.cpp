// A machine pass that lets a signal through the LDS follow its data at once.
//
// On CDNA, a fence of the block waits for the LDS alone, and only to order it
// with other memory: the LDS serves a wave's accesses in order. So of two such
// waits with nothing but the LDS between them, the second is enough. A software
// barrier has both a release and an acquire.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/MachinePass.h"
#include "passes/backend/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/support/LdsPolls.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace forge;

constexpr StringLiteral MergesLdsWaits = "merge-lds-waits";

static bool isLdsFenceWait(const MachineInstr &I) {
  constexpr int64_t OnlyLgkm = 0xc07f;
  return opcodeName(I) == "S_WAITCNT_soft" &&
         I.getOperand(0).getImm() == OnlyLgkm;
}

/// These share the LDS's counter and not its order, and a callee may have them.
static bool needsLdsCounter(const MachineInstr &I) {
  StringRef Name = opcodeName(I);
  bool IsScalarLoad = Name.starts_with("S_") && I.mayLoad() && !I.mayStore();
  return Name.starts_with("FLAT_") || I.isCall() ||
         (IsScalarLoad && !I.isDereferenceableInvariantLoad() &&
          any_of(I.memoperands(), [](MachineMemOperand *Access) {
            return Access->getAddrSpace() != AMDGPUAS::CONSTANT_ADDRESS;
          }));
}

static bool mayPassLds(const MachineInstr &I) {
  StringRef Name = opcodeName(I);
  if (I.isInlineAsm())
    return *I.getOperand(InlineAsm::MIOp_AsmString).getSymbolName();
  if (Name.starts_with("DS_") || Name == "WAVE_BARRIER" || Name == "S_SLEEP" ||
      I.isDereferenceableInvariantLoad())
    return false;
  return I.mayLoadOrStore() || Name.starts_with("S_BARRIER");
}

/// Such as a polling loop's rare check for a trap.
static bool pollsMemory(const MachineInstr &I) {
  return I.mayLoad() && !I.mayStore() && I.hasOneMemOperand() &&
         I.memoperands().front()->isAtomic();
}

/// Leaves \p Wait to a later one, if each path has that or ends in a poll.
static void putOff(MachineInstr &Wait) {
  auto Polls = findNext(Wait, [&](MachineInstr &I) {
    return mayPassLds(I) || (isLdsFenceWait(I) && &I != &Wait);
  });
  Polls.remove_if([](MachineInstr *I) { return !mayPassLds(*I); });
  if (!all_of(make_pointee_range(Polls), pollsMemory))
    return;
  for (MachineInstr *Poll : Polls)
    Poll->getParent()->insert(Poll, Wait.getMF()->CloneMachineInstr(&Wait));
  Wait.eraseFromParent();
}

static void mergeIfAsked(MachineFunction &F) {
  if (!F.getFunction().hasFnAttribute(MergesLdsWaits) ||
      any_of(F, [](auto &Block) { return any_of(Block, needsLdsCounter); }))
    return;
  SmallVector<MachineInstr *> Waits;
  for (MachineBasicBlock &Block : F)
    append_range(Waits,
                 make_pointer_range(make_filter_range(Block, isLdsFenceWait)));
  for (MachineInstr *Wait : Waits)
    putOff(*Wait);
}

Pass *forge::createMergeLdsWaits() {
  return new MachinePass<mergeIfAsked>("Merge LDS waits");
}

void forge::mergeLdsWaits(Module &M) {
  Function &Kernel = getKernel(M);
  if (getConfig(M).Gpu->isRdna() || none_of(instructions(Kernel), pollsLds))
    return;
  Kernel.addFnAttr(MergesLdsWaits);
  report(Severity::Remark, Kernel,
         "a signal in the LDS does not wait for the LDS accesses before it");
}
