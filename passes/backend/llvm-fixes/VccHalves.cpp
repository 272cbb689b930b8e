// A machine pass for RDNA 4's wave32, where VCC's high half is a register of
// its own. LLVM 21 keeps one record of VCC's last write, so after a write of
// one half it forgets the wait that is due for the other.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/MachinePass.h"
#include "passes/backend/Passes.h"
#include "passes/backend/llvm-fixes/WaitForAlu.h"

using namespace llvm;
using namespace forge;

static void waitAroundHighHalf(MachineFunction &F) {
  const TargetRegisterInfo &Info = *F.getSubtarget().getRegisterInfo();
  auto IsHighHalf = [&](const MachineOperand &Result) {
    return StringRef(Info.getName(Result.getReg().asMCReg())) == "VCC_HI";
  };
  for (MachineBasicBlock &Block : F)
    for (MachineInstr &I : make_early_inc_range(Block))
      if (!I.isMetaInstruction() && any_of(I.all_defs(), IsHighHalf)) {
        waitForAlu(Block, I.getIterator(), SaSdst & VaVcc);
        waitForAlu(Block, getBundleEnd(I.getIterator()), SaSdst & VaVcc);
      }
}

Pass *forge::createWaitAroundVccHalves() {
  return new MachinePass<waitAroundHighHalf>("Wait around writes of VCC_HI");
}
