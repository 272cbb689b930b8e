// A machine pass that sends a wave straight to where a flag would send it.
//
// LLVM structurises uniform control flow too. Each else and each early exit of
// a loop then sets a flag, jumps to a common block, and branches on the flag.
// Its option to leave such regions alone miscompiles in LLVM 21.
//
//   s_mov_b64 s[0:1], -1
//   s_cbranch_scc0 Flow       ->    s_cbranch_scc0 Exit
// Flow:
//   s_and_b64 vcc, exec, s[0:1]
//   s_cbranch_vccnz Exit
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/MachinePass.h"
#include "passes/backend/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace forge;

constexpr StringLiteral ThreadsBranches = "thread-branches";

static const TargetRegisterInfo *registersOf(const MachineBasicBlock &Block) {
  return Block.getParent()->getSubtarget().getRegisterInfo();
}

static bool isExec(const MachineOperand &Operand) {
  return isNamed(Operand, "EXEC");
}

/// Whether anything reads what \p Reg holds after \p Start.
static bool isLive(Register Reg, MachineInstr &Start) {
  const TargetRegisterInfo *Info = registersOf(*Start.getParent());
  auto Touches = [&](MachineInstr &I) {
    return I.readsRegister(Reg, Info) || I.definesRegister(Reg, Info);
  };
  return any_of(findNext(Start, Touches),
                [&](MachineInstr *I) { return I->readsRegister(Reg, Info); });
}

static void eraseIfDead(MachineInstr &I) {
  if (none_of(I.all_defs(),
              [&](MachineOperand &Def) { return isLive(Def.getReg(), I); }))
    I.eraseFromParent();
}

namespace {

/// A block that does little but branch on a flag.
struct Flow {
  MachineBasicBlock *Block;
  MachineInstr *Test;
  Register Flag;
  /// For a clear flag, and for a set one.
  std::array<MachineBasicBlock *, 2> Targets;
};

class Threader {
public:
  explicit Threader(MachineFunction &F)
      : F(F), Instructions(*F.getSubtarget().getInstrInfo()) {}
  void run();

private:
  std::optional<Flow> matchFlow(MachineBasicBlock &Block) const;
  std::optional<bool> flagAfter(MachineBasicBlock &Block, Register Flag,
                                unsigned Depth = 4);
  void bypass(const Flow &Through, MachineBasicBlock &From, bool Flag);

  MachineFunction &F;
  const TargetInstrInfo &Instructions;
  /// What the bypasses may leave without a reader.
  SetVector<MachineInstr *> Tests, Setters;
};

} // namespace

// The back end keeps the jump over any conditional branch, so EXEC is not zero
// at one.
std::optional<Flow> Threader::matchFlow(MachineBasicBlock &Block) const {
  constexpr size_t MostCopied = 8;
  auto Branch = Block.getFirstTerminator();
  if (Block.succ_size() != 2 || Block.size() > MostCopied ||
      Branch == Block.end() ||
      !opcodeName(*Branch).starts_with("S_CBRANCH_VCC"))
    return std::nullopt;
  auto Body = make_range(Block.begin(), Branch);
  auto Writes = [&](Register Reg) {
    return make_filter_range(Body, [&, Reg](MachineInstr &I) {
      return I.modifiesRegister(Reg, registersOf(Block));
    });
  };
  auto OfVcc = Writes(Branch->getOperand(1).getReg());
  if (!hasSingleElement(OfVcc))
    return std::nullopt;
  MachineInstr &Test = *OfVcc.begin();
  bool Negates = opcodeName(Test).starts_with("S_ANDN2_B");
  if (!(Negates || opcodeName(Test).starts_with("S_AND_B")) ||
      !isExec(Test.getOperand(1)) || !Test.getOperand(2).isReg() ||
      !Writes(Test.getOperand(2).getReg()).empty() ||
      any_of(Body, [](MachineInstr &I) {
        return I.isCall() || I.hasUnmodeledSideEffects() ||
               any_of(I.all_defs(), isExec);
      }))
    return std::nullopt;
  MachineBasicBlock *Taken = Branch->getOperand(0).getMBB(),
                    *Other = Block.succ_begin()[*Block.succ_begin() == Taken];
  if (Negates != opcodeName(*Branch).ends_with("VCCZ"))
    std::swap(Taken, Other);
  return Flow{&Block, &Test, Test.getOperand(2).getReg(), {Other, Taken}};
}

std::optional<bool> Threader::flagAfter(MachineBasicBlock &Block, Register Flag,
                                        unsigned Depth) {
  for (MachineInstr &I : reverse(Block)) {
    if (!I.modifiesRegister(Flag, registersOf(Block)))
      continue;
    if (!I.isMoveImmediate() || I.getOperand(0).getReg() != Flag ||
        !I.getOperand(1).isImm() ||
        !is_contained({0, -1}, I.getOperand(1).getImm()))
      return std::nullopt;
    Setters.insert(&I);
    return I.getOperand(1).getImm();
  }
  if (!Depth || Block.pred_empty())
    return std::nullopt;
  auto Values = map_to_vector<2>(Block.predecessors(), [&](auto *From) {
    return flagAfter(*From, Flag, Depth - 1);
  });
  return all_equal(Values) ? Values.front() : std::nullopt;
}

/// Branch folding removes the new block if it is left empty.
void Threader::bypass(const Flow &Through, MachineBasicBlock &From, bool Flag) {
  MachineBasicBlock &Old = *Through.Block, &New = *F.CreateMachineBasicBlock();
  F.insert(From.isLayoutSuccessor(&Old) ? Old.getIterator() : F.end(), &New);
  for (const auto &Live : Old.liveins())
    New.addLiveIn(Live);
  for (MachineInstr &I : make_range(Old.begin(), Old.getFirstTerminator())) {
    New.push_back(F.CloneMachineInstr(&I));
    if (&I == Through.Test)
      Tests.insert(&New.back());
  }
  Instructions.insertUnconditionalBranch(New, Through.Targets[Flag], {});
  New.addSuccessor(Through.Targets[Flag], BranchProbability::getOne());
  From.ReplaceUsesOfBlockWith(&Old, &New);
}

/// The back end may yet drop a jump over an arm that no lane takes, so both
/// must go on leading to the same block.
static bool branchesOnExec(MachineBasicBlock &Block) {
  return any_of(Block.terminators(),
                [](MachineInstr &I) { return any_of(I.operands(), isExec); });
}

void Threader::run() {
  SmallVector<Flow> Flows;
  MachineDominatorTree Dominators(F);
  for (MachineBasicBlock *Block :
       ReversePostOrderTraversal<MachineFunction *>(&F))
    // A way round a loop's header would give the loop a second entry.
    if (none_of(Block->predecessors(), [&](MachineBasicBlock *From) {
          return Dominators.dominates(Block, From) || branchesOnExec(*From);
        }))
      if (std::optional<Flow> Found = matchFlow(*Block))
        Flows.push_back(*Found);
  for (const Flow &Through : Flows)
    for (MachineBasicBlock *From : to_vector(Through.Block->predecessors()))
      if (std::optional<bool> Flag = flagAfter(*From, Through.Flag))
        bypass(Through, *From, *Flag);
  for (MachineInstr *I : concat<MachineInstr *const>(Tests, Setters))
    eraseIfDead(*I);
}

static void threadIfAsked(MachineFunction &F) {
  if (F.getFunction().hasFnAttribute(ThreadsBranches))
    Threader(F).run();
}

Pass *forge::createThreadBranches() {
  return new MachinePass<threadIfAsked, /*KeepsCfg=*/false>("Thread branches");
}

void forge::threadBranches(Module &M) {
  Function &Kernel = getKernel(M);
  if (Kernel.size() == 1)
    return;
  Kernel.addFnAttr(ThreadsBranches);
  report(Severity::Remark, Kernel,
         "uniform branches go straight to their targets");
}
