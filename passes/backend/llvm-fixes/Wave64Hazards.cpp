// Two machine passes for RDNA's wave64, in which a vector instruction runs once
// for each half of the wave. LLVM 21 leaves out what they add.
//
// - The first half's bits of a lane mask may not overwrite a scalar operand,
//   which the second half has yet to read ("Wave64 Destination Restrictions" in
//   the manuals).
// - On RDNA 3, a register that was read as a lane mask and is then written
//   needs a wait before its next read. LLVM waits only after the scalar ALU's
//   writes, and not if any other scalar operand came between. Later versions
//   always do.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/MachinePass.h"
#include "passes/backend/Passes.h"
#include "passes/backend/llvm-fixes/WaitForAlu.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace forge;

static const TargetRegisterInfo &registersOf(const MachineOperand &Operand) {
  return *Operand.getParent()->getMF()->getSubtarget().getRegisterInfo();
}

static bool isVcc(const MachineOperand &Operand) {
  return StringRef(registersOf(Operand).getName(Operand.getReg().asMCReg()))
      .starts_with("VCC");
}

/// The size of a numbered scalar register or VCC, and else 0.
static unsigned scalarBits(const MachineOperand &Operand) {
  if (!Operand.isReg() || !Operand.getReg())
    return 0;
  const TargetRegisterInfo &Info = registersOf(Operand);
  const MachineRegisterInfo &Uses = Operand.getParent()->getMF()->getRegInfo();
  Register R = Operand.getReg();
  bool IsScalar =
      R.isVirtual()
          ? !Info.isDivergentRegClass(Uses.getRegClass(R))
          : isVcc(Operand) || (StringRef(Info.getName(R)).starts_with("SGPR") &&
                               !StringRef(Info.getName(R)).contains("NULL"));
  if (!IsScalar)
    return 0;
  return Operand.getSubReg() ? Info.getSubRegIdxSize(Operand.getSubReg())
                             : Info.getRegSizeInBits(R, Uses);
}

static bool isLaneMask(const MachineOperand &Use) {
  StringRef Name = opcodeName(*Use.getParent());
  return (Name.starts_with("V_CNDMASK") || Name.starts_with("V_ADDC") ||
          Name.starts_with("V_SUBB") ||
          (Name.starts_with("V_DIV_FMAS") && Use.isImplicit())) &&
         scalarBits(Use) == 64;
}

static void separateMasksFromOperands(MachineFunction &F) {
  for (MachineBasicBlock &Block : F)
    for (MachineInstr &I : Block)
      if (opcodeName(I).starts_with("V_") &&
          any_of(I.explicit_uses(), [](const MachineOperand &Use) {
            return scalarBits(Use) && !isLaneMask(Use);
          }))
        for (MachineOperand &Result : I.all_defs())
          if (scalarBits(Result) == 64)
            Result.setIsEarlyClobber();
}

namespace {

/// Follows which registers were read as a lane mask since their last write.
class MaskWriteWaits {
public:
  explicit MaskWriteWaits(MachineFunction &F)
      : F(F), Info(*F.getSubtarget().getRegisterInfo()),
        AtEntry(F.getNumBlockIDs(), BitVector(Info.getNumRegUnits())) {}

  void run();

private:
  BitVector walk(MachineBasicBlock &Block, bool AddsWaits);

  MachineFunction &F;
  const TargetRegisterInfo &Info;
  SmallVector<BitVector> AtEntry;
};

BitVector MaskWriteWaits::walk(MachineBasicBlock &Block, bool AddsWaits) {
  BitVector Masks = AtEntry[Block.getNumber()];
  for (MachineInstr &I : Block.instrs()) {
    if (I.isBundle() || I.isMetaInstruction() || I.isInlineAsm())
      continue;
    if (I.isCall()) {
      Masks.set();
      continue;
    }
    bool IsVector = opcodeName(I).starts_with("V_");
    for (MachineOperand &Result : I.all_defs()) {
      // Other implicit results only name a larger register, for its liveness.
      if (!scalarBits(Result) ||
          (Result.isImplicit() &&
           !I.getDesc().hasImplicitDefOfPhysReg(Result.getReg())))
        continue;
      bool WasMask = false;
      for (MCRegUnit Unit : Info.regunits(Result.getReg())) {
        WasMask |= Masks[Unit];
        Masks.reset(Unit);
      }
      if (AddsWaits && WasMask && !I.mayLoad())
        waitForAlu(Block, std::next(I.getIterator()),
                   !IsVector       ? SaSdst
                   : isVcc(Result) ? VaVcc
                                   : VaSdst);
    }
    if (IsVector)
      for (MachineOperand &Use : make_filter_range(I.all_uses(), isLaneMask))
        for (MCRegUnit Unit : Info.regunits(Use.getReg()))
          Masks.set(Unit);
  }
  return Masks;
}

void MaskWriteWaits::run() {
  if (F.getFunction().getCallingConv() != CallingConv::AMDGPU_KERNEL)
    AtEntry[F.front().getNumber()].set();
  for (bool Grew = true; std::exchange(Grew, false);)
    for (MachineBasicBlock &Block : F) {
      BitVector AtExit = walk(Block, /*AddsWaits=*/false);
      for (MachineBasicBlock *Next : Block.successors()) {
        Grew |= AtExit.test(AtEntry[Next->getNumber()]);
        AtEntry[Next->getNumber()] |= AtExit;
      }
    }
  for (MachineBasicBlock &Block : F)
    walk(Block, /*AddsWaits=*/true);
}

} // namespace

static void waitAfterMaskWrites(MachineFunction &F) { MaskWriteWaits(F).run(); }

Pass *forge::createSeparateMasksFromOperands() {
  return new MachinePass<separateMasksFromOperands>(
      "Separate lane masks from scalar operands");
}

Pass *forge::createWaitAfterMaskWrites() {
  return new MachinePass<waitAfterMaskWrites>("Wait after writes of masks");
}
