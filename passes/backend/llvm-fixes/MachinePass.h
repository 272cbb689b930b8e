// A machine pass from a function that needs no analysis and keeps the CFG.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_BACKEND_LLVM_FIXES_MACHINEPASS_H
#define FORGE_PASSES_BACKEND_LLVM_FIXES_MACHINEPASS_H

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

namespace forge {

/// LLVM does not install AMDGPU's list of opcodes.
inline llvm::StringRef opcodeName(const llvm::MachineInstr &I) {
  return I.getMF()->getSubtarget().getInstrInfo()->getName(I.getOpcode());
}

template <void (*Run)(llvm::MachineFunction &)>
class MachinePass : public llvm::MachineFunctionPass {
public:
  explicit MachinePass(llvm::StringRef Name)
      : MachineFunctionPass(ID), Name(Name) {}
  llvm::StringRef getPassName() const override { return Name; }

  void getAnalysisUsage(llvm::AnalysisUsage &Usage) const override {
    Usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(llvm::MachineFunction &F) override {
    Run(F);
    return true;
  }

private:
  static inline char ID;
  llvm::StringRef Name;
};

} // namespace forge

#endif
