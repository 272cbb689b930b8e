// Two back-end passes for what lanes carry out of a loop that they leave in
// different iterations.
//
// A condition is a mask with a bit for each lane, and each iteration overwrites
// the bits of the lanes that have left. LLVM 21 saves those bits at a loop's
// exits, but misses two cases:
//
// - A loop with two back edges can run as two nested loops, of which LLVM sees
//   only the outer one's exit. MergeBackEdges leaves one back edge.
// - Machine CSE reuses a loop's comparison or carry after the loop.
//   RecomputeLaneMasks computes it again there.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/MachinePass.h"
#include "passes/backend/Passes.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

static bool masksWithExec(const MachineInstr &I) {
  return forge::opcodeName(I).starts_with("S_AND_") &&
         any_of(I.all_uses(), [](const MachineOperand &Use) {
           return forge::isNamed(Use, "EXEC");
         });
}

/// Whether only the active lanes' bits of \p Use count, and \p Def, a vector
/// instruction, could give them anywhere. A ballot needs the other bits too.
static bool isLaneMask(const MachineOperand &Use, const MachineInstr &Def) {
  if (Def.isCompare())
    return masksWithExec(*Use.getParent());
  const TargetInstrInfo &Info = *Def.getMF()->getSubtarget().getInstrInfo();
  return Def.getNumExplicitDefs() == 2 &&
         Def.getOperand(1).getReg() == Use.getReg() &&
         Info.getName(Def.getOpcode()).starts_with("V_") &&
         !Def.isConvergent() && !Def.getOperand(1).isTied();
}

/// Gives \p Use a copy of \p Def of its own, and returns that.
static MachineInstr &recompute(MachineOperand &Use, MachineInstr &Def) {
  MachineFunction &F = *Def.getMF();
  MachineRegisterInfo &Registers = F.getRegInfo();
  MachineInstr &Copy = *F.CloneMachineInstr(&Def);
  for (MachineOperand &Result : Copy.defs()) {
    Register Fresh = Registers.cloneVirtualRegister(Result.getReg());
    if (Result.getReg() == Use.getReg())
      Use.setReg(Fresh);
    Result.setReg(Fresh);
  }
  Use.getParent()->getParent()->insert(Use.getParent(), &Copy);
  for (MachineOperand &Source : Copy.all_uses())
    Registers.clearKillFlags(Source.getReg());
  return Copy;
}

namespace {

struct MergeBackEdges : FunctionPass {
  static inline char ID;

  MergeBackEdges() : FunctionPass(ID) {}
  StringRef getPassName() const override { return "Merge back edges"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<LoopInfoWrapperPass>();
  }

  bool runOnFunction(Function &) override {
    LoopInfo &Loops = getAnalysis<LoopInfoWrapperPass>().getLoopInfo();
    bool Changed = false;
    for (Loop *L : Loops.getLoopsInPreorder()) {
      SmallVector<BasicBlock *> Latches;
      L->getLoopLatches(Latches);
      if (Latches.size() > 1) {
        SplitBlockPredecessors(L->getHeader(), Latches, ".latch");
        Changed = true;
      }
    }
    return Changed;
  }
};

struct RecomputeLaneMasks : MachineFunctionPass {
  static inline char ID;

  RecomputeLaneMasks() : MachineFunctionPass(ID) {}
  StringRef getPassName() const override { return "Recompute lane masks"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<MachineLoopInfoWrapperPass>();
    Usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &F) override {
    Loops = &getAnalysis<MachineLoopInfoWrapperPass>().getLI();
    bool Changed = false;
    for (MachineBasicBlock &Block : F)
      for (MachineInstr &I : make_range(Block.getFirstNonPHI(), Block.end()))
        Changed |= recomputeOperands(I);
    return Changed;
  }

private:
  bool recomputeOperands(MachineInstr &I) {
    bool Changed = false;
    for (MachineOperand &Use : I.all_uses()) {
      MachineInstr *Def = Use.getReg().isVirtual()
                              ? I.getMF()->getRegInfo().getVRegDef(Use.getReg())
                              : nullptr;
      MachineLoop *L = Def ? Loops->getLoopFor(Def->getParent()) : nullptr;
      if (L && !L->contains(&I) && isLaneMask(Use, *Def)) {
        // The copy may in turn read a carry from the loop.
        recomputeOperands(recompute(Use, *Def));
        Changed = true;
      }
    }
    return Changed;
  }

  MachineLoopInfo *Loops = nullptr;
};

} // namespace

Pass *forge::createMergeBackEdges() { return new MergeBackEdges; }

Pass *forge::createRecomputeLaneMasks() { return new RecomputeLaneMasks; }
