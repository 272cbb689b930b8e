// A machine pass from a function that needs no analysis.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_BACKEND_MACHINEPASS_H
#define FORGE_PASSES_BACKEND_MACHINEPASS_H

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

namespace forge {

/// LLVM does not install AMDGPU's list of opcodes.
inline llvm::StringRef opcodeName(const llvm::MachineInstr &I) {
  return I.getMF()->getSubtarget().getInstrInfo()->getName(I.getOpcode());
}

/// Whether \p Operand is a physical register whose name starts so.
inline bool isNamed(const llvm::MachineOperand &Operand,
                    llvm::StringRef Prefix) {
  const llvm::TargetRegisterInfo &Names =
      *Operand.getParent()->getMF()->getSubtarget().getRegisterInfo();
  return Operand.isReg() && Operand.getReg().isPhysical() &&
         llvm::StringRef(Names.getName(Operand.getReg())).starts_with(Prefix);
}

template <void (*Run)(llvm::MachineFunction &), bool KeepsCfg = true>
class MachinePass : public llvm::MachineFunctionPass {
public:
  explicit MachinePass(llvm::StringRef Name)
      : MachineFunctionPass(ID), Name(Name) {}
  llvm::StringRef getPassName() const override { return Name; }

  void getAnalysisUsage(llvm::AnalysisUsage &Usage) const override {
    if (KeepsCfg)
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
