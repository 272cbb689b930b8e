// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/jit/MissedHazards.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/ScheduleHazardRecognizer.h"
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

static void addWaitStates(MachineInstr &Before, unsigned Count) {
  Before.getMF()->getSubtarget().getInstrInfo()->insertNoops(
      *Before.getParent(), getBundleStart(Before.getIterator()), Count);
}

/// The wait states that \p Reader lacks after an unlike MFMA, on its worst
/// path.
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

/// Repeats LLVM's search from the start of one block. Where that would pass
/// over a shorter path, it asks LLVM again, with only that path in sight.
class ShorterPaths {
public:
  ShorterPaths(MachineBasicBlock &Start, ScheduleHazardRecognizer &Recognizer)
      : Start(Start), Recognizer(Recognizer) {}

  void search(MachineBasicBlock &Block, int Waited, bool IsMissed) {
    SmallVector<MachineBasicBlock *, 4> All(Block.predecessors());
    for (MachineBasicBlock *Previous : All) {
      auto [Known, IsNew] = Nearest.try_emplace(Previous, Waited);
      if (!IsNew && Known->second <= Waited)
        continue;
      Known->second = Waited;
      std::fill(Block.pred_begin(), Block.pred_end(), Previous);
      if (IsMissed || !IsNew)
        recheck(Waited);
      if (int Farther = addLength(*Previous, Waited);
          Farther < LongestHazard && Previous != &Start)
        search(*Previous, Farther, IsMissed || !IsNew);
    }
    llvm::copy(All, Block.pred_begin());
  }

private:
  static constexpr int LongestHazard = 20;

  static int addLength(MachineBasicBlock &Block, int Waited) {
    for (MachineInstr &I : Block.instrs())
      if ((Waited += waitStatesOf(I)) >= LongestHazard)
        break;
    return Waited;
  }

  void recheck(int Waited) {
    for (MachineInstr &I : Start.instrs()) {
      if (Waited >= LongestHazard)
        return;
      if (waitStatesOf(I))
        addWaitStates(I, Recognizer.PreEmitNoops(&I));
      Waited += waitStatesOf(I);
    }
  }

  MachineBasicBlock &Start;
  ScheduleHazardRecognizer &Recognizer;
  SmallDenseMap<MachineBasicBlock *, int> Nearest;
};

struct FixMissedHazards : MachineFunctionPass {
  static inline char ID;

  FixMissedHazards() : MachineFunctionPass(ID) {}
  StringRef getPassName() const override { return "Fix missed hazards"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &F) override {
    TargetSchedModel Model;
    Model.init(&F.getSubtarget());
    std::unique_ptr<ScheduleHazardRecognizer> Recognizer(
        F.getSubtarget().getInstrInfo()->CreateTargetPostRAHazardRecognizer(F));
    for (MachineBasicBlock &Block : F) {
      ShorterPaths(Block, *Recognizer).search(Block, 0, /*IsMissed=*/false);
      for (MachineInstr &I : Block.instrs())
        if (isMfma(I))
          addWaitStates(I, missingWaitStates(I, Model));
    }
    return true;
  }
};

} // namespace

Pass *forge::createFixMissedHazards() { return new FixMissedHazards; }
