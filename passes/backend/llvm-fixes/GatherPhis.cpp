// A machine pass that moves each block's PHIs back to its start.
//
// On gfx908, LLVM 21 can put a copy for accumulation registers between two. The
// later PHI is then never eliminated, and the scheduler loops for ever.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/MachinePass.h"
#include "passes/backend/Passes.h"

using namespace llvm;

static void gatherPhis(MachineFunction &F) {
  for (MachineBasicBlock &Block : F) {
    MachineBasicBlock::iterator Body = Block.getFirstNonPHI();
    for (MachineInstr &I : make_early_inc_range(make_range(Body, Block.end())))
      if (I.isPHI())
        Block.splice(Body, &Block, &I);
  }
}

Pass *forge::createGatherPhis() {
  return new MachinePass<gatherPhis>("Gather PHIs");
}
