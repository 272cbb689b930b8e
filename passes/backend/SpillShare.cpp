// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/SpillShare.h"
#include "passes/backend/MachinePass.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/target/MatrixInstructions.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

constexpr StringLiteral ShareKind = "forge.spill.share";

static bool isMma(const MachineInstr &I) {
  return forge::isMatrixOpcode(
      I.getMF()->getSubtarget().getInstrInfo()->getName(I.getOpcode()));
}

static bool isFma(const MachineInstr &I) {
  return I.getMF()
      ->getSubtarget()
      .getInstrInfo()
      ->getName(I.getOpcode())
      .contains("FMA");
}

static bool isSpill(const MachineInstr &I) {
  return !I.isBundle() &&
         any_of(I.memoperands(), [](const MachineMemOperand *Access) {
           return isa_and_present<FixedStackPseudoSourceValue>(
               Access->getPseudoValue());
         });
}

static void measureSpillShare(MachineFunction &F) {
  if (!F.getFrameInfo().hasStackObjects())
    return;
  MachineDominatorTree Dominators(F);
  MachineLoopInfo Loops(Dominators);
  SmallPtrSet<const MachineLoop *, 4> WithMmas;
  bool UsesFmas =
      StringRef(
          forge::getConfig(*F.getFunction().getParent()).MatrixInstructionsUsed)
          .starts_with("v_fma_");
  for (MachineBasicBlock &Block : F)
    if (any_of(Block.instrs(), UsesFmas ? isFma : isMma))
      WithMmas.insert(Loops.getLoopFor(&Block));

  double Share = 0;
  for (const MachineLoop *Loop : WithMmas) {
    if (any_of(WithMmas, [&](const MachineLoop *Inner) {
          return Inner && Inner != Loop && (!Loop || Loop->contains(Inner));
        }))
      continue;
    double Spills = 0, All = 0;
    for (MachineBasicBlock &Block : F)
      if (!Loop || Loop->contains(&Block)) {
        Spills += count_if(Block.instrs(), isSpill);
        All += Block.size();
      }
    Share = std::max(Share, Spills / All);
  }
  LLVMContext &Context = F.getFunction().getContext();
  F.getFunction().setMetadata(
      ShareKind, MDNode::get(Context, ConstantAsMetadata::get(ConstantFP::get(
                                          Context, APFloat(Share)))));
}

Pass *forge::createMeasureSpillShare() {
  return new MachinePass<measureSpillShare>("Measure the share of spills");
}

double forge::spillShareOf(const Function &F) {
  MDNode *Share = F.getMetadata(ShareKind);
  return Share ? mdconst::extract<ConstantFP>(Share->getOperand(0))
                     ->getValueAPF()
                     .convertToDouble()
               : 0;
}
