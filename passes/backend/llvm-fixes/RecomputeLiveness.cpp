// A machine pass that has live intervals computed afresh.
//
// LLVM 21's register coalescer can leave a hole in the interval of one element
// of a vector, such as a local array, where paths with and without a value
// meet. The allocator then puts something else in that register.
//
// The fresh computation has a fault of its own, which this pass avoids: where a
// block reads an element and then leaves it undefined, LiveRangeCalc may take
// it to be undefined on entry too.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/MachinePass.h"
#include "passes/backend/Passes.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace {

/// What one block does with the parts of one register.
struct RegisterParts {
  /// The first write of one part that leaves the others undefined.
  MachineInstr *Reset = nullptr;
  LaneBitmask ReadBeforeReset;
  LaneBitmask Written;
};

} // namespace

static MapVector<Register, RegisterParts> findParts(MachineBasicBlock &Block) {
  const MachineRegisterInfo &Registers = Block.getParent()->getRegInfo();
  MapVector<Register, RegisterParts> Found;
  for (MachineInstr &I : Block)
    for (MachineOperand &Operand : I.operands()) {
      if (!Operand.isReg() || !Operand.getReg().isVirtual() ||
          Operand.isDebug() ||
          !Registers.shouldTrackSubRegLiveness(Operand.getReg()))
        continue;
      unsigned Part = Operand.getSubReg();
      LaneBitmask Mask =
          Part ? Registers.getTargetRegisterInfo()->getSubRegIndexLaneMask(Part)
               : Registers.getMaxLaneMaskForVReg(Operand.getReg());
      RegisterParts &Parts = Found[Operand.getReg()];
      if (Operand.isDef()) {
        Parts.Written |= Mask;
        if (Part && Operand.isUndef() && !Parts.Reset)
          Parts.Reset = &I;
      } else if (Operand.readsReg() && (!Parts.Reset || Parts.Reset == &I)) {
        Parts.ReadBeforeReset |= Mask;
      }
    }
  return Found;
}

/// The fault spares a part that the block writes, and IMPLICIT_DEF is no code.
static void defineDroppedParts(MachineBasicBlock &Block) {
  const MachineRegisterInfo &Registers = Block.getParent()->getRegInfo();
  const TargetSubtargetInfo &Gpu = Block.getParent()->getSubtarget();
  for (auto &[Reg, Parts] : findParts(Block)) {
    LaneBitmask Dropped = Parts.ReadBeforeReset & ~Parts.Written;
    if (!Parts.Reset || Parts.Reset->isTerminator() || Dropped.none())
      continue;
    SmallVector<unsigned> Indices;
    Gpu.getRegisterInfo()->getCoveringSubRegIndexes(Registers.getRegClass(Reg),
                                                    Dropped, Indices);
    for (unsigned Index : Indices)
      BuildMI(Block, std::next(Parts.Reset->getIterator()), DebugLoc(),
              Gpu.getInstrInfo()->get(TargetOpcode::IMPLICIT_DEF))
          .addDef(Reg, 0, Index);
  }
}

static void defineAllDroppedParts(MachineFunction &F) {
  for_each(F, defineDroppedParts);
}

/// It works by not preserving the analysis.
Pass *forge::createRecomputeLiveness() {
  return new MachinePass<defineAllDroppedParts>("Recompute liveness");
}
