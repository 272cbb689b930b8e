// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/jit/GatherPhis.h"
#include "llvm/CodeGen/MachineFunctionPass.h"

using namespace llvm;

namespace {

struct GatherPhis : MachineFunctionPass {
  static inline char ID;

  GatherPhis() : MachineFunctionPass(ID) {}
  StringRef getPassName() const override { return "Gather PHIs"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &F) override {
    bool Changed = false;
    for (MachineBasicBlock &Block : F) {
      MachineBasicBlock::iterator Body = Block.getFirstNonPHI();
      for (MachineInstr &I :
           make_early_inc_range(make_range(Body, Block.end())))
        if (I.isPHI()) {
          Block.splice(Body, &Block, &I);
          Changed = true;
        }
    }
    return Changed;
  }
};

} // namespace

Pass *forge::createGatherPhis() { return new GatherPhis; }
