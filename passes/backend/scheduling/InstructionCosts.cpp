// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/scheduling/InstructionCosts.h"
#include "passes/target/MatrixInstructions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;
using namespace forge;
using namespace forge::scheduling;

/// That of memory is between a hit in L2 and a miss.
constexpr int LdsLatency = 64, ScalarLoadLatency = 48, MemoryLatency = 600;
constexpr int BarrierCycles = 24;

int scheduling::slowestMma(const KernelConfig &Config) {
  unsigned Cycles = 1;
  for (StringRef Name : split(Config.MatrixInstructionsUsed, ','))
    if (auto *Used = findInstruction(Name, *Config.Gpu, Config.Gpu->WaveSize))
      Cycles = std::max(Cycles, Used->Cycles);
  return Cycles;
}

InstructionCosts::InstructionCosts(const KernelConfig &Config,
                                   const TargetSchedModel &Model)
    : Gpu(*Config.Gpu), Model(Model), WmmaCycles(slowestMma(Config)) {}

StringRef InstructionCosts::nameOf(const MachineInstr &I) const {
  return Model.getInstrInfo()->getName(I.getOpcode());
}

bool InstructionCosts::isMma(const MachineInstr &I) const {
  return isMatrixOpcode(nameOf(I));
}

bool InstructionCosts::isGlobalAccess(const MachineInstr &I) const {
  return I.mayLoadOrStore() &&
         is_contained({"GLOBAL", "FLAT", "BUFFER", "SCRATCH"},
                      nameOf(I).split('_').first);
}

static int bytesOfLane(const MachineInstr &Access) {
  int Bytes = 0;
  for (const MachineMemOperand *Part : Access.memoperands())
    if (Part->getSize().hasValue())
      Bytes += Part->getSize().getValue();
  return std::max(Bytes, 4);
}

static bool waitsForLds(const MachineInstr &I, StringRef Name) {
  if (Name != "ATOMIC_FENCE")
    return Name.starts_with("S_BARRIER") || Name.starts_with("S_WAIT_DSCNT");
  SyncScope::ID Scope = I.getOperand(1).getImm();
  return Scope != SyncScope::SingleThread &&
         Scope != I.getMF()->getFunction().getContext().getOrInsertSyncScopeID(
                      "wavefront");
}

/// The vector moves that \p Copy becomes.
static int movesOf(const MachineInstr &Copy) {
  const MachineRegisterInfo &Registers = Copy.getMF()->getRegInfo();
  const TargetRegisterInfo &Info = *Registers.getTargetRegisterInfo();
  const MachineOperand &To = Copy.getOperand(0);
  return divideCeil(To.getSubReg()
                        ? Info.getSubRegIdxSize(To.getSubReg())
                        : Info.getRegSizeInBits(To.getReg(), Registers),
                    32);
}

void InstructionCosts::describeVector(const MachineInstr &I, Node &N) const {
  // On CDNA, LLVM's latency is the number of passes, each of four cycles.
  constexpr int Pass = 4, MfmaWriteBack = 12, RdnaPipeline = 4;
  int Modelled = I.isCopy() ? movesOf(I) : Model.computeInstrLatency(&I);
  if (!isCdna()) {
    N.Holds[Vector] =
        isMma(I) ? WmmaCycles
                 : (I.isCopy() ? Modelled : 1) * Gpu.WaveSize / WarpSize;
    N.Holds[Matrix] = isMma(I) ? WmmaCycles : 0;
    N.Latency = std::max(N.Holds[Vector] + RdnaPipeline, Modelled);
  } else if (isMma(I)) {
    N.Holds[Matrix] = Pass * Modelled;
    N.Holds[Vector] = Gpu.Generation == CDNA4 ? 2 * Pass : Pass;
    N.Latency = Pass * Modelled + MfmaWriteBack;
  } else {
    N.Latency = N.Holds[Vector] = Pass * Modelled;
    if (Gpu.Generation & (CDNA3 | CDNA4) && nameOf(I).starts_with("V_PK_") &&
        nameOf(I).ends_with("_F32"))
      N.Holds[Matrix] = Pass;
  }
}

Node InstructionCosts::describe(const MachineInstr &I) const {
  StringRef Name = nameOf(I);
  Node N;
  if (I.mayLoadOrStore() || I.hasUnmodeledSideEffects())
    N.What = waitsForLds(I, Name) ? Kind::Barrier : Kind::Access;
  if (I.isMetaInstruction() || I.isInlineAsm() || Name == "ATOMIC_FENCE")
    return N;

  N.Latency = N.Holds[Issue] = isCdna() ? 4 : 1;
  // A SIMD's share of the bytes that the LDS and L1 move in a cycle.
  int LdsBytes = isCdna() && Gpu.LdsBanks == 32 ? 32 : 64,
      MemoryBytes = isCdna() ? 16 : 32;
  if (Name.starts_with("DS_")) {
    N.Holds[Lds] = bytesOfLane(I) * Gpu.WaveSize / LdsBytes;
    N.Latency = N.Holds[Lds] + LdsLatency;
    if (!I.mayStore() && !I.hasUnmodeledSideEffects())
      N.What = Kind::LdsRead;
  } else if (isGlobalAccess(I)) {
    N.Holds[Memory] = bytesOfLane(I) * Gpu.WaveSize / MemoryBytes;
    N.Latency = I.mayLoad() ? MemoryLatency : 0;
  } else if (Name.starts_with("V_") || I.isCopy()) {
    describeVector(I, N);
    if (isMma(I))
      N.What = Kind::Mma;
  } else if (I.mayLoad() && N.What != Kind::Barrier) {
    N.Latency = ScalarLoadLatency;
  } else if (Name == "S_BARRIER" || Name == "S_BARRIER_WAIT") {
    N.Holds[Issue] = BarrierCycles;
  }
  return N;
}

int InstructionCosts::latency(const Node &From, const Node &To) const {
  // Two wait states follow a vector instruction that writes an MFMA's operand.
  constexpr int BeforeMfma = 8;
  if (!isCdna() || To.What != Kind::Mma)
    return From.Latency;
  if (From.What == Kind::Mma)
    return From.Holds[Matrix];
  return From.Latency + (From.Holds[Vector] ? BeforeMfma : 0);
}
