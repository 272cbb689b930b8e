// RDNA's wait for the ALUs' writes of scalar registers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_BACKEND_LLVM_FIXES_WAITFORALU_H
#define FORGE_PASSES_BACKEND_LLVM_FIXES_WAITFORALU_H

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

namespace forge {

/// Its operand, which waits for each field that is 0.
enum : int64_t { SaSdst = 0xfffe, VaVcc = 0xfffd, VaSdst = 0xf1ff };

inline void waitForAlu(llvm::MachineBasicBlock &Block,
                       llvm::MachineBasicBlock::instr_iterator Next,
                       int64_t Fields) {
  using namespace llvm;
  const TargetInstrInfo &Opcodes =
      *Block.getParent()->getSubtarget().getInstrInfo();
  static const unsigned Wait =
      *find_if(seq(Opcodes.getNumOpcodes()), [&](unsigned Opcode) {
        return Opcodes.getName(Opcode) == "S_WAITCNT_DEPCTR";
      });
  if (Next != Block.instr_end() && Next->getOpcode() == Wait)
    return Next->getOperand(0).setImm(Next->getOperand(0).getImm() & Fields);
  BuildMI(Block, Next, DebugLoc(), Opcodes.get(Wait)).addImm(Fields);
  // What is bundled behind s_getpc counts the bytes from there.
  for (; Next != Block.instr_end() && Next->isBundledWithPred(); ++Next)
    for (MachineOperand &Operand : Next->operands())
      if (Operand.isGlobal())
        Operand.setOffset(Operand.getOffset() + 4);
}

} // namespace forge

#endif
