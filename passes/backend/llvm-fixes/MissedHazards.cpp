// A machine pass that adds the wait states that LLVM 21 leaves out.
//
// - It takes an accumulator to be forwarded between any two MFMAs, which holds
//   only along a chain of one instruction.
// - It lets an f64 MFMA's result be overwritten as early on gfx950 as on
//   gfx942, where the MFMA takes half as long.
// - Its search for an earlier instruction enters each block only once, by
//   whichever path comes first, and counts the branches after the one taken.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/MachinePass.h"
#include "passes/backend/Passes.h"
#include "llvm/CodeGen/ScheduleHazardRecognizer.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"

using namespace llvm;
using namespace forge;

constexpr int LongestHazard = 20;

static bool isSparseMfma(const MachineInstr &I) {
  return opcodeName(I).starts_with("V_SMFMAC_");
}

static bool isMfma(const MachineInstr &I) {
  return opcodeName(I).starts_with("V_MFMA_") || isSparseMfma(I);
}

static bool isDoubleMfma(const MachineInstr &I) {
  return opcodeName(I).starts_with("V_MFMA_F64");
}

/// Without the lower-case suffixes, which say where the registers are.
static StringRef instructionOf(const MachineInstr &Mfma) {
  return opcodeName(Mfma).take_until(isLower).rtrim('_');
}

static int waitStatesOf(const MachineInstr &I) {
  if (I.isMetaInstruction() || I.isBundle() || I.isInlineAsm())
    return 0;
  return opcodeName(I) == "S_NOP" ? I.getOperand(0).getImm() + 1 : 1;
}

static void addWaitStates(MachineInstr &Before, unsigned Count) {
  Before.getMF()->getSubtarget().getInstrInfo()->insertNoops(
      *Before.getParent(), getBundleStart(Before.getIterator()), Count);
}

/// Where a wave that goes on to \p Next stops running \p Block.
static MachineBasicBlock::instr_iterator exitTo(MachineBasicBlock &Block,
                                                MachineBasicBlock &Next) {
  for (MachineInstr &I : Block.terminators())
    for (MachineOperand &Target : I.explicit_operands())
      if (Target.isMBB() && Target.getMBB() == &Next)
        return std::next(I.getIterator());
  return Block.instr_end();
}

/// The wait states that \p Use lacks on its worst path, if it needs
/// Needed(Mfma) after each MFMA that writes its register.
static int missingAfterMfmas(MachineOperand &Use,
                             function_ref<int(MachineInstr &)> Needed) {
  MachineInstr &User = *Use.getParent();
  const TargetRegisterInfo &Registers =
      *User.getMF()->getSubtarget().getRegisterInfo();
  int Missing = 0;
  SmallDenseMap<std::pair<MachineBasicBlock *, MachineBasicBlock *>, int> Edges;
  auto Search = [&](auto &Self, MachineBasicBlock &Block,
                    MachineBasicBlock::instr_iterator End, int Waited) -> void {
    for (MachineInstr &I : reverse(make_range(Block.instr_begin(), End))) {
      if (Waited >= LongestHazard)
        return;
      if (isMfma(I) &&
          Registers.regsOverlap(I.getOperand(0).getReg(), Use.getReg())) {
        Missing = std::max(Missing, Needed(I) - Waited);
        if (I.getOperand(0).getReg() == Use.getReg())
          return;
      }
      Waited += waitStatesOf(I);
    }
    for (MachineBasicBlock *Previous : Block.predecessors())
      if (auto [Known, IsNew] = Edges.try_emplace({Previous, &Block}, Waited);
          IsNew || Waited < Known->second) {
        Known->second = Waited;
        Self(Self, *Previous, exitTo(*Previous, Block), Waited);
      }
  };
  Search(Search, *User.getParent(), User.getIterator(), 0);
  return Missing;
}

// An MFMA's latency is its number of passes, each of which takes a wait state.
static void separateUnlikeMfmas(MachineInstr &Reader,
                                const TargetSchedModel &Model) {
  constexpr int AfterLastPass = 2;
  // A sparse MFMA accumulates in its destination.
  unsigned AccumulatorOperand = isSparseMfma(Reader) ? 0 : 3;
  auto Needed = [&](MachineInstr &Mfma) -> int {
    unsigned Passes = Model.computeInstrLatency(&Mfma);
    return instructionOf(Mfma) == instructionOf(Reader) &&
                   Passes == Model.computeInstrLatency(&Reader)
               ? 0
               : Passes + AfterLastPass;
  };
  if (MachineOperand &C = Reader.getOperand(AccumulatorOperand); C.isReg())
    addWaitStates(Reader, missingAfterMfmas(C, Needed));
}

static void delayOverwriteOfDoubles(MachineInstr &Writer,
                                    const TargetSchedModel &Model) {
  constexpr int AfterLastPass = 3;
  auto Needed = [&](MachineInstr &Mfma) -> int {
    return isDoubleMfma(Mfma) ? Model.computeInstrLatency(&Mfma) + AfterLastPass
                              : 0;
  };
  for (MachineOperand &Result : Writer.defs())
    addWaitStates(Writer, missingAfterMfmas(Result, Needed));
}

namespace {

/// Asks LLVM again for each path into one block, with only that path in sight.
/// Which path its own search took cannot be told afterwards, since the wait
/// states that it has added change their lengths.
class ShorterPaths {
public:
  ShorterPaths(MachineBasicBlock &Start, ScheduleHazardRecognizer &Recognizer)
      : Start(Start), Recognizer(Recognizer) {}

  void search(MachineBasicBlock &Block, int Waited, bool IsMissed) {
    SmallVector<MachineBasicBlock *, 4> All(Block.predecessors());
    for (MachineBasicBlock *Previous : All) {
      SmallVector<MachineInstr *, 1> NotRun(make_pointer_range(
          make_range(exitTo(*Previous, Block), Previous->instr_end())));
      // A branch that is not run makes the path that much shorter.
      int Distance = Waited - NotRun.size();
      auto [Known, IsNew] = Nearest.try_emplace(Previous, Distance);
      if (!IsNew && Known->second <= Distance)
        continue;
      Known->second = Distance;

      std::fill(Block.pred_begin(), Block.pred_end(), Previous);
      for (MachineInstr *I : NotRun)
        I->removeFromParent();
      bool Differs = IsMissed || !IsNew || All.size() > 1 || !NotRun.empty();
      if (Differs)
        recheck(Waited);
      if (int Farther = addLength(*Previous, Waited);
          Farther < LongestHazard && Previous != &Start)
        search(*Previous, Farther, Differs);
      for (MachineInstr *I : NotRun)
        Previous->push_back(I);
    }
    llvm::copy(All, Block.pred_begin());
  }

private:
  static int addLength(MachineBasicBlock &Block, int Waited) {
    for (MachineInstr &I : Block.instrs()) {
      Waited += waitStatesOf(I);
      if (Waited >= LongestHazard)
        break;
    }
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

} // namespace

static void fixMissedHazards(MachineFunction &F) {
  TargetSchedModel Model;
  Model.init(&F.getSubtarget());
  std::unique_ptr<ScheduleHazardRecognizer> Recognizer(
      F.getSubtarget().getInstrInfo()->CreateTargetPostRAHazardRecognizer(F));
  bool HasDoubles = any_of(F, [](MachineBasicBlock &Block) {
    return any_of(Block.instrs(), isDoubleMfma);
  });
  for (MachineBasicBlock &Block : F) {
    ShorterPaths(Block, *Recognizer).search(Block, 0, /*IsMissed=*/false);
    for (MachineInstr &I : Block.instrs())
      if (isMfma(I))
        separateUnlikeMfmas(I, Model);
      else if (HasDoubles && opcodeName(I).starts_with("V_"))
        delayOverwriteOfDoubles(I, Model);
  }
}

Pass *forge::createFixMissedHazards() {
  return new MachinePass<fixMissedHazards>("Fix missed hazards");
}
