// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/jit/SeparateMfmas.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"

using namespace llvm;

/// By name, since LLVM does not install AMDGPU's list of opcodes.
static StringRef nameOf(const MachineInstr &I) {
  return I.getMF()->getSubtarget().getInstrInfo()->getName(I.getOpcode());
}

static bool isMfma(const MachineInstr &I) {
  return nameOf(I).starts_with("V_MFMA_");
}

/// Without the lower-case suffixes, which say where the registers are.
static StringRef instructionOf(const MachineInstr &Mfma) {
  return nameOf(Mfma).take_until(isLower).rtrim('_');
}

static int waitStatesOf(const MachineInstr &I) {
  if (I.isMetaInstruction() || I.isBundle() || I.isInlineAsm())
    return 0;
  return nameOf(I) == "S_NOP" ? I.getOperand(0).getImm() + 1 : 1;
}

/// The wait states that \p Reader lacks on its worst path.
static int missingWaitStates(MachineInstr &Reader,
                             const TargetSchedModel &Model) {
  // A pass takes a wait state, and the result needs two more to be written.
  constexpr int MostPasses = 16, Margin = 2, AccumulatorOperand = 3;
  const MachineOperand &Accumulator = Reader.getOperand(AccumulatorOperand);
  if (!Accumulator.isReg())
    return 0;
  const TargetRegisterInfo &Registers =
      *Reader.getMF()->getSubtarget().getRegisterInfo();

  int Missing = 0;
  SmallDenseMap<MachineBasicBlock *, int> Nearest;
  auto Search = [&](auto &Self, MachineBasicBlock &Block,
                    MachineBasicBlock::reverse_instr_iterator From,
                    int Waited) -> void {
    for (MachineInstr &I : make_range(From, Block.instr_rend())) {
      if (Waited >= MostPasses + Margin)
        return;
      if (isMfma(I) && Registers.regsOverlap(I.getOperand(0).getReg(),
                                             Accumulator.getReg())) {
        if (instructionOf(I) != instructionOf(Reader))
          Missing = std::max<int>(Missing, Model.computeInstrLatency(&I) +
                                               Margin - Waited);
        if (I.getOperand(0).getReg() == Accumulator.getReg())
          return;
      }
      Waited += waitStatesOf(I);
    }
    for (MachineBasicBlock *Previous : Block.predecessors())
      if (auto [Known, IsNew] = Nearest.try_emplace(Previous, Waited);
          IsNew || Waited < Known->second) {
        Known->second = Waited;
        Self(Self, *Previous, Previous->instr_rbegin(), Waited);
      }
  };
  Search(Search, *Reader.getParent(), std::next(Reader.getReverseIterator()),
         0);
  return Missing;
}

namespace {

struct SeparateMfmas : MachineFunctionPass {
  static inline char ID;

  SeparateMfmas() : MachineFunctionPass(ID) {}
  StringRef getPassName() const override { return "Separate MFMAs"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &F) override {
    TargetSchedModel Model;
    Model.init(&F.getSubtarget());
    bool Changed = false;
    for (MachineBasicBlock &Block : F)
      for (MachineInstr &I : Block.instrs())
        if (int Missing = isMfma(I) ? missingWaitStates(I, Model) : 0) {
          F.getSubtarget().getInstrInfo()->insertNoops(
              Block, getBundleStart(I.getIterator()), Missing);
          Changed = true;
        }
    return Changed;
  }
};

} // namespace

Pass *forge::createSeparateMfmas() { return new SeparateMfmas; }
