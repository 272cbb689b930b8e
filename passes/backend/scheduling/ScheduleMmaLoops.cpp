// A machine pass that interleaves a loop's MMAs with its other instructions.
//
// CUDA's tiles leave room for few waves, so each must hide its own latency.
// LLVM's schedulers keep accesses together, know nothing of the wait at a
// barrier, and do not sink loads to save registers. This pass runs before them,
// and pins the order of MMAs and accesses. They still order the arithmetic in
// between.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/Passes.h"
#include "passes/backend/scheduling/InstructionCosts.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/RegisterPressure.h"
#include "llvm/CodeGen/ScheduleDAGInstrs.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;
using namespace forge;
using namespace forge::scheduling;

namespace {

/// Instructions of one block that may be reordered.
struct Region {
  std::vector<MachineInstr *> Instructions;
  Graph Dependences;
  Order First;
};

class Scheduler : public ScheduleDAGInstrs {
public:
  Scheduler(MachineFunction &F, const MachineLoopInfo &Loops,
            LiveIntervals &Live, AAResults &Aliases)
      : ScheduleDAGInstrs(F, &Loops), Live(Live), Aliases(Aliases),
        Costs(getConfig(*F.getFunction().getParent()), SchedModel) {}

  void schedule() override;

private:
  void findRegions(MachineBasicBlock &Block);
  void addDependences(Region &R);
  void addRegisters(Region &R);
  void addReleases(Region &R);
  void apply(const Region &R, const Order &Chosen);

  /// One bit for each 32 bits of \p Reg, if it is in vector registers.
  LaneBitmask vectorWords(Register Reg, LaneBitmask Parts) const;
  LaneBitmask vectorWords(const MachineOperand &Operand) const;
  LaneBitmask liveWords(Register Reg, SlotIndex At) const;

  LiveIntervals &Live;
  AAResults &Aliases;
  InstructionCosts Costs;
  std::vector<Region> Regions;
};

} // namespace

LaneBitmask Scheduler::vectorWords(Register Reg, LaneBitmask Parts) const {
  constexpr LaneBitmask LowHalves(0x5555555555555555);
  StringRef Class = TRI->getRegClassName(MRI.getRegClass(Reg));
  if (!Class.starts_with("V") && !Class.starts_with("AV"))
    return {};
  return Parts & MRI.getMaxLaneMaskForVReg(Reg) & LowHalves;
}

LaneBitmask Scheduler::vectorWords(const MachineOperand &Operand) const {
  if (!Operand.isReg() || !Operand.getReg().isVirtual())
    return {};
  return vectorWords(Operand.getReg(),
                     TRI->getSubRegIndexLaneMask(Operand.getSubReg()));
}

LaneBitmask Scheduler::liveWords(Register Reg, SlotIndex At) const {
  if (!Live.hasInterval(Reg) || !Live.getInterval(Reg).liveAt(At))
    return {};
  const LiveInterval &Whole = Live.getInterval(Reg);
  LaneBitmask Parts =
      Whole.hasSubRanges() ? LaneBitmask() : LaneBitmask::getAll();
  for (const LiveInterval::SubRange &Part : Whole.subranges())
    if (Part.liveAt(At))
      Parts |= Part.LaneMask;
  return vectorWords(Reg, Parts);
}

void Scheduler::findRegions(MachineBasicBlock &Block) {
  auto IsMma = [&](const MachineInstr &I) { return Costs.isMma(I); };
  if (none_of(Block, IsMma))
    return;
  // Those that keep a copy's load from its store. The others guard a change of
  // mode.
  if (none_of(Block, [&](const MachineInstr &I) {
        return Costs.nameOf(I).starts_with("S_SETREG") ||
               Costs.nameOf(I) == "S_DENORM_MODE";
      }))
    for (MachineInstr &I : make_early_inc_range(Block))
      if (Costs.nameOf(I) == "SCHED_BARRIER" &&
          I.getOperand(0).getImm() != EndsIteration) {
        Live.RemoveMachineInstrFromMaps(I);
        I.eraseFromParent();
      }

  Region Next;
  auto End = [&] {
    constexpr int FewestMmas = 2;
    if (count_if(make_pointee_range(Next.Instructions), IsMma) >= FewestMmas)
      Regions.push_back(std::move(Next));
    Next = {};
  };
  for (MachineInstr &I : Block)
    if (I.isCall() || I.isDebugOrPseudoInstr() ||
        Costs.nameOf(I) == "SCHED_BARRIER" ||
        TII->isSchedulingBoundary(I, &Block, MF))
      End();
    else
      Next.Instructions.push_back(&I);
  End();
}

void Scheduler::addDependences(Region &R) {
  MachineInstr &Last = *R.Instructions.back();
  startBlock(Last.getParent());
  enterRegion(Last.getParent(), R.Instructions.front(),
              std::next(MachineBasicBlock::iterator(Last)),
              R.Instructions.size());
  buildSchedGraph(&Aliases, nullptr, nullptr, &Live, /*TrackLaneMasks=*/true);
  std::vector<Node> &Nodes = R.Dependences.Nodes;
  for (SUnit &Unit : SUnits) {
    Node &N = Nodes.emplace_back(Costs.describe(*Unit.getInstr()));
    for (const SDep &In : Unit.Preds)
      if (SUnit *From = In.getSUnit(); !From->isBoundaryNode())
        N.Inputs.push_back(
            {From->NodeNum, In.getKind() != SDep::Data
                                ? 0
                                : Costs.latency(Nodes[From->NodeNum], N)});
    stable_sort(N.Inputs,
                [](Node::Edge A, Node::Edge B) { return A.From < B.From; });
  }
  exitRegion();
  finishBlock();
}

/// From the end, so that a write finds out whether anything reads it.
void Scheduler::addRegisters(Region &R) {
  constexpr unsigned Outlives = UINT_MAX;
  Graph &G = R.Dependences;
  SlotIndex End =
      Live.getInstructionIndex(*R.Instructions.back()).getDeadSlot();
  auto Bits = [](LaneBitmask Words) {
    return make_filter_range(
        seq(bit_width(Words.getAsInteger())),
        [=](int Bit) { return Words.getAsInteger() >> Bit & 1; });
  };
  DenseMap<std::pair<Register, int>, unsigned> Values;
  for (unsigned Index : seq(MRI.getNumVirtRegs()))
    for (Register Reg = Register::index2VirtReg(Index);
         int Bit : Bits(liveWords(Reg, End)))
      Values[{Reg, Bit}] = Outlives;
  for (auto [I, N] : zip_equal(reverse(R.Instructions), reverse(G.Nodes))) {
    for (const MachineOperand &Result : I->all_defs())
      for (int Bit : Bits(vectorWords(Result)))
        N.Defines += Values.erase({Result.getReg(), Bit});
    for (const MachineOperand &Operand : I->all_uses())
      for (int Bit :
           Bits(Operand.isUndef() ? LaneBitmask() : vectorWords(Operand))) {
        auto [Found, IsNew] =
            Values.try_emplace({Operand.getReg(), Bit}, G.Values);
        G.Values += IsNew;
        if (Found->second != Outlives && !is_contained(N.Reads, Found->second))
          N.Reads.push_back(Found->second);
      }
  }
  G.LiveIn = Values.size();
}

/// Data that another region loads from memory is not asked for much earlier
/// than in the source. Within a region, the next load moves up with its use.
void Scheduler::addReleases(Region &R) {
  constexpr int Leeway = 192;
  int Elapsed = 0;
  for (auto [I, N] : zip_equal(R.Instructions, R.Dependences.Nodes)) {
    Elapsed += N.Holds[Matrix];
    for (const MachineOperand &Operand : I->all_uses()) {
      if (vectorWords(Operand).none())
        continue;
      bool IsLoaded = false, IsLoadedHere = false;
      for (MachineInstr &Def : MRI.def_instructions(Operand.getReg()))
        if (Costs.isGlobalAccess(Def))
          (is_contained(R.Instructions, &Def) ? IsLoadedHere : IsLoaded) = true;
      if (IsLoaded && !IsLoadedHere && N.What == Kind::Access)
        N.Release = Elapsed - Leeway;
    }
  }
}

void Scheduler::apply(const Region &R, const Order &Chosen) {
  MachineBasicBlock &Block = *R.Instructions.front()->getParent();
  MachineBasicBlock::iterator Next = R.Instructions.front();
  for (unsigned Number : Chosen.Nodes) {
    MachineInstr &I = *R.Instructions[Number];
    if (Next == I) {
      ++Next;
    } else {
      Block.splice(Next, &Block, I);
      Live.handleMove(I, /*UpdateFlags=*/true);
    }
    // Which write of a register's parts comes first may have changed.
    RegisterOperands Operands;
    Operands.collect(I, *TRI, MRI, /*TrackLaneMasks=*/true,
                     /*IgnoreDead=*/false);
    Operands.adjustLaneLiveness(Live, MRI,
                                Live.getInstructionIndex(I).getRegSlot(), &I);
  }

  static const unsigned Pin =
      *find_if(seq(TII->getNumOpcodes()), [&](unsigned Opcode) {
        return TII->getName(Opcode) == "SCHED_BARRIER";
      });
  for (auto [Before, After] : zip(Chosen.Nodes, drop_begin(Chosen.Nodes)))
    if (R.Dependences.Nodes[Before].What != Kind::Alu ||
        R.Dependences.Nodes[After].What != Kind::Alu)
      Live.InsertMachineInstrInMaps(
          *BuildMI(Block, R.Instructions[After], DebugLoc(), TII->get(Pin))
               .addImm(0));
}

void Scheduler::schedule() {
  for (MachineBasicBlock &Block : MF)
    if (MLI->getLoopFor(&Block))
      findRegions(Block);
  int Needed = 0;
  for (Region &R : Regions) {
    addDependences(R);
    addRegisters(R);
    addReleases(R);
    R.First = orderForRegisters(R.Dependences);
    Needed = std::max(Needed, R.First.Registers);
  }
  // The allocator leaves gaps between its tuples. And loads that are further
  // ahead than this hide nothing more.
  constexpr int MostAhead = 40;
  auto Usable = [](int Budget) { return Budget - Budget / 10; };
  // With smaller budgets, the other waves hide the latency.
  constexpr int ManyWaves = 100;
  int Budget = 0;
  for (StringRef Next : split(
           MF.getFunction().getFnAttribute(RegisterBudgets).getValueAsString(),
           ','))
    if ((Budget < ManyWaves ? Budget : Usable(Budget)) < Needed)
      Next.getAsInteger(10, Budget);
  for (Region &R : Regions)
    apply(R, orderForLatency(
                 R.Dependences, R.First,
                 std::min(Usable(Budget), R.First.Registers + MostAhead)));
}

namespace {

struct ScheduleMmaLoops : MachineFunctionPass {
  static inline char ID;

  ScheduleMmaLoops() : MachineFunctionPass(ID) {}
  StringRef getPassName() const override { return "Schedule MMA loops"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<AAResultsWrapperPass>();
    Usage.addRequired<MachineLoopInfoWrapperPass>();
    Usage.addRequired<LiveIntervalsWrapperPass>();
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &F) override {
    if (!F.getFunction().hasFnAttribute(RegisterBudgets))
      return false;
    Scheduler(F, getAnalysis<MachineLoopInfoWrapperPass>().getLI(),
              getAnalysis<LiveIntervalsWrapperPass>().getLIS(),
              getAnalysis<AAResultsWrapperPass>().getAAResults())
        .schedule();
    return true;
  }
};

} // namespace

Pass *forge::createScheduleMmaLoops() { return new ScheduleMmaLoops; }
