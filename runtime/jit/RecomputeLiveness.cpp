// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/jit/RecomputeLiveness.h"
#include "llvm/CodeGen/MachineFunctionPass.h"

using namespace llvm;

namespace {

/// It works by not preserving the analysis.
struct RecomputeLiveness : MachineFunctionPass {
  static inline char ID;

  RecomputeLiveness() : MachineFunctionPass(ID) {}
  StringRef getPassName() const override { return "Recompute liveness"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &) override { return true; }
};

} // namespace

Pass *forge::createRecomputeLiveness() { return new RecomputeLiveness; }
