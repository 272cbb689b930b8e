// A machine pass that keeps the low half of v_pk_fma_f32 from reading the high
// half of an operand. gfx950 is reported to drop a term, now and then, when
// op_sel asks for that. The half is moved to a low register instead.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/MachinePass.h"
#include "passes/backend/Passes.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

/// Bits of the immediate before each source.
constexpr int64_t LowReadsHigh = 4, HighReadsHigh = 8;

/// By name, since LLVM does not install AMDGPU's list of subregisters.
static unsigned findSubRegister(const TargetRegisterInfo &Info,
                                StringRef Name) {
  return *find_if(seq(1u, Info.getNumSubRegIndices()), [&](unsigned Index) {
    return Info.getSubRegIndexName(Index) == Name;
  });
}

/// A pair with the high half of \p Source low, and if \p Swaps, the reverse.
static Register moveHighHalfDown(MachineOperand &Source, bool Swaps) {
  MachineInstr &Fma = *Source.getParent();
  MachineRegisterInfo &Registers = Fma.getMF()->getRegInfo();
  const TargetSubtargetInfo &Gpu = Fma.getMF()->getSubtarget();
  const TargetRegisterInfo &Info = *Gpu.getRegisterInfo();
  static const unsigned Low = findSubRegister(Info, "sub0"),
                        High = findSubRegister(Info, "sub1");
  Register Pair = Registers.cloneVirtualRegister(Fma.getOperand(0).getReg());
  MachineInstrBuilder Parts =
      BuildMI(*Fma.getParent(), Fma, Fma.getDebugLoc(),
              Gpu.getInstrInfo()->get(TargetOpcode::REG_SEQUENCE), Pair);
  auto Move = [&](unsigned From, unsigned To) {
    Parts
        .addReg(Source.getReg(), getUndefRegState(Source.isUndef()),
                Info.composeSubRegIndices(Source.getSubReg(), From))
        .addImm(To);
  };
  Move(High, Low);
  if (Swaps)
    Move(Low, High);
  Registers.clearKillFlags(Source.getReg());
  return Pair;
}

static void alignBlock(MachineBasicBlock &Block) {
  const MachineFunction &F = *Block.getParent();
  DenseMap<std::tuple<Register, unsigned, unsigned>, Register> Moved;
  for (MachineInstr &I : Block) {
    // Such as EXEC: an earlier move may have left out lanes.
    if (any_of(I.all_defs(), [&](const MachineOperand &Def) {
          return Def.getReg().isPhysical() &&
                 F.getRegInfo().isReserved(Def.getReg());
        }))
      Moved.clear();
    if (forge::opcodeName(I) != "V_PK_FMA_F32")
      continue;
    for (unsigned Index : {2, 4, 6}) {
      MachineOperand &Source = I.getOperand(Index),
                     &Modifiers = I.getOperand(Index - 1);
      if (!Source.isReg() || !(Modifiers.getImm() & LowReadsHigh))
        continue;
      bool Swaps = !(Modifiers.getImm() & HighReadsHigh);
      Register &Pair = Moved[{Source.getReg(), Source.getSubReg(), Swaps}];
      if (!Pair)
        Pair = moveHighHalfDown(Source, Swaps);
      Source.ChangeToRegister(Pair, /*isDef=*/false);
      Modifiers.setImm(Modifiers.getImm() ^ (LowReadsHigh | HighReadsHigh));
    }
  }
}

static void alignFunction(MachineFunction &F) { for_each(F, alignBlock); }

Pass *forge::createAlignPackedFmas() {
  return new MachinePass<alignFunction>("Align packed FMAs");
}
