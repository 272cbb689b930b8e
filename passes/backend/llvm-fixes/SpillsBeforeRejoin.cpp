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

/// The registers for all lanes, such as those that hold scalar spills, have
/// been reserved by now.
static bool isForActiveLanes(const MachineInstr &I) {
  return any_of(I.explicit_operands(), [&](const MachineOperand &Operand) {
    return (isNamed(Operand, "VGPR") || isNamed(Operand, "AGPR")) &&
           !I.getMF()->getRegInfo().isReserved(Operand.getReg());
  });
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
    bool HasMoved = false;
    for (MachineInstr &I :
         make_early_inc_range(make_range(Block.begin(), Rejoin)))
      if (isForActiveLanes(I)) {
        To.splice(Place, &Block, &I);
        HasMoved = true;
      }
    if (HasMoved && EndsBlock)
      recomputeLiveIns(To);
  }
}

Pass *forge::createMoveSpillsBehindRejoins() {
  return new MachinePass<moveSpills>("Move spills behind rejoins");
}
