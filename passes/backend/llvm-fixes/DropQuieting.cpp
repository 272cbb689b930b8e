// A machine pass for RDNA 4 that removes the max(x, x) with which LLVM quiets
// each operand of a minimum or maximum. LLVM 21 takes the chip to be in IEEE
// mode, but it has none: v_max_num prefers a number to any NaN.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/MachinePass.h"
#include "passes/backend/Passes.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace forge;

/// The type, such as F32, of a minimum or maximum within a lane. Else empty.
static StringRef typeOfExtreme(const MachineInstr &I) {
  static const Regex Extreme(
      "^V_(MIN3?|MAX3?|MINMAX|MAXMIN)_(F16|F32)(_fake16)?_e(32|64)$");
  StringRef Name = opcodeName(I);
  SmallVector<StringRef> Parts;
  return Name.starts_with("V_M") && Extreme.match(Name, &Parts) ? Parts[2] : "";
}

/// The one register that \p I reads, whole and with no modifier.
static Register onlySource(const MachineInstr &I) {
  Register Source;
  unsigned Reads = 0;
  for (const MachineOperand &Operand : I.explicit_uses()) {
    if (Operand.isImm() && !Operand.getImm())
      continue;
    if (!Operand.isReg() || Operand.getSubReg() ||
        (Reads++ && Operand.getReg() != Source))
      return {};
    Source = Operand.getReg();
  }
  return Reads == 2 ? Source : Register();
}

static void dropQuieting(MachineFunction &F) {
  MachineRegisterInfo &Registers = F.getRegInfo();
  for (MachineBasicBlock &Block : F)
    for (MachineInstr &I : make_early_inc_range(Block)) {
      StringRef Type = typeOfExtreme(I);
      if (Type.empty() || !opcodeName(I).starts_with("V_MAX_"))
        continue;
      Register Source = onlySource(I), Quiet = I.getOperand(0).getReg();
      if (!Source.isVirtual() ||
          Registers.getRegClass(Source) != Registers.getRegClass(Quiet) ||
          any_of(Registers.use_nodbg_instructions(Quiet),
                 [&](const MachineInstr &User) {
                   return typeOfExtreme(User) != Type;
                 }))
        continue;
      I.eraseFromParent();
      Registers.replaceRegWith(Quiet, Source);
      Registers.clearKillFlags(Source);
    }
}

Pass *forge::createDropQuieting() {
  return new MachinePass<dropQuieting>("Drop the quieting of NaNs");
}
