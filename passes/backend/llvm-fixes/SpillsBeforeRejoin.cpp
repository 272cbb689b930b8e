// A machine pass that moves spills and copies of vector registers behind the
// instruction at which a block's lanes rejoin.
//
// The register allocator puts them after a block's prologue, which LLVM 21
// takes to end at the first copy of a scalar register. But the scalar allocator
// has run before, and may have put such a copy ahead of the write of EXEC. The
// lanes that come back then lose their values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/MachinePass.h"
#include "passes/backend/Passes.h"
#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace forge;

/// The end of an if or a loop, or the start of an else.
static bool rejoinsLanes(const MachineInstr &I) {
  StringRef Name = opcodeName(I);
  return Name.starts_with("S_OR_SAVEEXEC")
             ? I.getOperand(1).isReg()
             : Name.starts_with("S_OR_B") && isNamed(I.getOperand(0), "EXEC");
}

/// Most registers for all lanes, such as those that hold scalar spills, have
/// been reserved by now. The others are shared with ordinary values.
static auto sharedRegisters(const MachineInstr &I) {
  return make_filter_range(I.explicit_operands(), [&](auto &Operand) {
    return (isNamed(Operand, "VGPR") || isNamed(Operand, "AGPR")) &&
           !I.getMF()->getRegInfo().isReserved(Operand.getReg());
  });
}

/// The copies and spills of the active lanes, up to \p Rejoin. Those of the
/// whole wave stay, as the rejoin's own mask may be among them.
static SmallVector<MachineInstr *> findMisplaced(MachineInstr &Rejoin) {
  MachineFunction &F = *Rejoin.getMF();
  const TargetRegisterInfo *Info = F.getSubtarget().getRegisterInfo();
  SmallVector<MachineInstr *> Found;
  bool EnablesAll = false;
  for (MachineInstr &I : make_range(Rejoin.getParent()->begin(),
                                    MachineBasicBlock::iterator(Rejoin))) {
    if (any_of(I.all_defs(), [](auto &Def) { return isNamed(Def, "EXEC"); }))
      EnablesAll = opcodeName(I).starts_with("S_OR_SAVEEXEC");
    if (!EnablesAll && !opcodeName(I).contains("WWM")) {
      if (!sharedRegisters(I).empty())
        Found.push_back(&I);
      continue;
    }
    for (const MachineOperand &Operand : sharedRegisters(I))
      if (any_of(Found, [&](MachineInstr *Earlier) {
            return Earlier->readsRegister(Operand.getReg(), Info) ||
                   Earlier->modifiesRegister(Operand.getReg(), Info);
          }))
        F.getFunction().getContext().emitError(
            "a register is spilled where lanes rejoin, and reused at once");
  }
  return Found;
}

static void moveSpills(MachineFunction &F) {
  for (MachineBasicBlock &Block : F) {
    auto Rejoin = find_if(Block, rejoinsLanes);
    if (Rejoin == Block.end())
      continue;
    // Where it is a terminator, the rest of its block has been split off.
    bool EndsBlock = Rejoin->isTerminator();
    MachineBasicBlock &To = EndsBlock ? **Block.succ_begin() : Block;
    MachineBasicBlock::iterator Place =
        EndsBlock ? To.begin() : std::next(Rejoin);
    SmallVector<MachineInstr *> Misplaced = findMisplaced(*Rejoin);
    for (MachineInstr *I : Misplaced)
      To.splice(Place, &Block, I);
    if (!Misplaced.empty() && EndsBlock)
      recomputeLiveIns(To);
  }
}

Pass *forge::createMoveSpillsBehindRejoins() {
  return new MachinePass<moveSpills>("Move spills behind rejoins");
}
