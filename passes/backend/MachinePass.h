// A machine pass from a function that needs no analysis.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_BACKEND_MACHINEPASS_H
#define FORGE_PASSES_BACKEND_MACHINEPASS_H

#include "llvm/ADT/SetVector.h"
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

/// On each path from after \p Start, the first instruction that \p IsWanted.
inline llvm::SmallSetVector<llvm::MachineInstr *, 4>
findNext(llvm::MachineInstr &Start,
         llvm::function_ref<bool(llvm::MachineInstr &)> IsWanted) {
  using Block = llvm::MachineBasicBlock;
  llvm::SmallVector<std::pair<Block *, Block::iterator>> Pending = {
      {Start.getParent(), std::next(Block::iterator(Start))}};
  llvm::SmallPtrSet<Block *, 16> Seen;
  llvm::SmallSetVector<llvm::MachineInstr *, 4> Found;
  while (!Pending.empty()) {
    auto [In, From] = Pending.pop_back_val();
    if (auto Next = std::find_if(From, In->end(), IsWanted); Next != In->end())
      Found.insert(&*Next);
    else
      for (Block *To : In->successors())
        if (Seen.insert(To).second)
          Pending.emplace_back(To, To->begin());
  }
  return Found;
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
