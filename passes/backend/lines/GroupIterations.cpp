// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/lines/GroupIterations.h"
#include "passes/backend/scheduling/InstructionCosts.h"
#include "passes/support/EmptyAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;
using namespace forge;

namespace {

class Grouper {
public:
  explicit Grouper(const Grouping &Chosen);
  void run();

private:
  Value *areSteady(IterationCopier &Copies, unsigned From, unsigned To);
  Value *sharesLine(IterationCopier &Copies);
  void copyIterations(IterationCopier &Copies);

  const Grouping &Chosen;
  BasicBlock &Header;
  IRBuilder<> B;
  /// For each load, the iterations for which it runs at once.
  DenseMap<Value *, unsigned> Together;
  /// Some run so many iterations before the first of those, so that all
  /// iterations fetch about as many lines. That takes no more registers.
  MapVector<Value *, unsigned> Leads;
  /// From a group's start, the iterations that must be in the steady state.
  unsigned Checked;
};

} // namespace

static bool hasWholeWords(const Value &V) {
  uint64_t Bits = V.getType()->getPrimitiveSizeInBits();
  return Bits && Bits % 32 == 0;
}

Grouper::Grouper(const Grouping &Chosen)
    : Chosen(Chosen), Header(*Chosen.L->getHeader()),
      B(Chosen.L->getLoopLatch()->getTerminator()) {
  unsigned Lines = 0, Before = 0;
  for (const LineUse &Use : Chosen.Uses) {
    Together[Use.Load] = std::min(Use.Iterations, Chosen.Count);
    Lines += Use.Iterations >= Chosen.Count ? Use.Lines : 0;
  }
  for (const LineUse &Use : Chosen.Uses)
    if (Together[Use.Load] == Chosen.Count && Before < Lines) {
      if (unsigned Lead = Before * Chosen.Count / Lines;
          Lead && hasWholeWords(*Use.Load))
        Leads[Use.Load] = Lead;
      Before += Use.Lines;
    }
  // One block runs whole if the iteration before it goes on.
  Checked = Leads.empty() ? Chosen.Count
                          : 2 * Chosen.Count - (Chosen.L->getNumBlocks() == 1);
}

Value *Grouper::areSteady(IterationCopier &Copies, unsigned From, unsigned To) {
  Value *All = B.getTrue();
  for (unsigned Iteration : seq(From, To))
    for (auto [Condition, Be] : Chosen.Steady.Conditions) {
      Value *Test = B.CreateFreeze(Copies.at(Iteration, Condition));
      All = B.CreateAnd(Be ? Test : B.CreateNot(Test), All);
    }
  return All;
}

/// One lane of one load stands for all. Only the speed depends on it.
Value *Grouper::sharesLine(IterationCopier &Copies) {
  const LineUse &Widest = *max_element(
      Chosen.Uses, [](auto &X, auto &Y) { return X.Lines < Y.Lines; });
  auto AddressIn = [&](unsigned Iteration) {
    return B.CreatePtrToInt(Copies.at(Iteration, Widest.Address),
                            B.getInt32Ty());
  };
  unsigned Count = Together[Widest.Load];
  Value *First = AddressIn(0);
  Value *Differing = B.CreateUnaryIntrinsic(
      Intrinsic::amdgcn_readfirstlane,
      B.CreateFreeze(B.CreateXor(First, AddressIn(Count - 1))));
  unsigned Bytes = lineBytes(*getConfig(*Header.getModule()).Gpu);
  return B.CreateICmpULT(Differing,
                         B.getInt32(Bytes / Widest.Iterations * Count));
}

void Grouper::copyIterations(IterationCopier &Copies) {
  for (unsigned Iteration : seq(Checked))
    for (auto [Condition, Be] : Chosen.Steady.Conditions)
      Copies.assume(Iteration, Condition, B.getInt1(Be));
  for (unsigned Iteration : seq(Chosen.Count)) {
    if (Iteration)
      B.CreateIntrinsic(Intrinsic::amdgcn_sched_barrier,
                        B.getInt32(scheduling::EndsIteration));
    for (Instruction *I : Chosen.Steady.Instructions) {
      unsigned First = Iteration + Leads.lookup(I),
               Count = Together.lookup_or(I, 1);
      for (unsigned Ahead : seq(First % Count ? 0 : Count))
        Copies.at(First + Ahead, I);
    }
  }
}

/// Moves data that is still needed out of the registers that \p Refill loads.
/// The back end might move the new data instead, and wait for it at once.
static void vacate(PHINode &Data, Instruction &Refill) {
  auto IsLater = [&](Use &U) {
    auto *By = cast<Instruction>(U.getUser());
    return isa<PHINode>(By) || Refill.comesBefore(By);
  };
  if (none_of(Data.uses(), IsLater))
    return;
  IRBuilder<> B(&Data.getFunction()->front(),
                Data.getFunction()->front().getFirstNonPHIOrDbgOrAlloca());
  Value *Zero = createHiddenZero(B);
  B.SetInsertPoint(&Refill);
  Value *Words = asRegisters(B, &Data);
  if (auto *Vector = dyn_cast<VectorType>(Words->getType()))
    Zero = B.CreateVectorSplat(Vector->getElementCount(), Zero);
  Data.replaceUsesWithIf(
      B.CreateBitCast(B.CreateOr(Words, Zero), Data.getType()), IsLater);
}

// The groups come before the loop's exits. Behind them, the back end would keep
// the accumulators twice, for the way out and for the group.
void Grouper::run() {
  BasicBlock *Preheader = Chosen.L->getLoopPreheader(),
             *Latch = Chosen.L->getLoopLatch();
  auto AddBlock = [&](StringRef Name) {
    return BasicBlock::Create(Header.getContext(), Name, Header.getParent(),
                              &Header);
  };
  BasicBlock *Check = AddBlock("lines.check"), *Start = AddBlock("lines.start"),
             *Group = AddBlock("lines.group");
  auto AddPhis = [&](BasicBlock *Block) {
    B.SetInsertPoint(Block);
    DenseMap<PHINode *, PHINode *> Phis;
    for (PHINode &Phi : Header.phis())
      Phis[&Phi] = B.CreatePHI(Phi.getType(), 2);
    return Phis;
  };

  auto AtCheck = AddPhis(Check);
  PHINode *MayGroup = B.CreatePHI(B.getInt1Ty(), 2);
  MayGroup->addIncoming(B.getInt1(!Chosen.RunsFirstAlone), Preheader);
  MayGroup->addIncoming(B.getTrue(), Latch);
  IterationCopier Ahead(*Chosen.L, Chosen.Steady.Joins, B,
                        [&](PHINode &Phi) { return AtCheck.at(&Phi); });
  Value *Enters = B.CreateLogicalAnd(MayGroup, areSteady(Ahead, 0, Checked));
  B.CreateCondBr(B.CreateLogicalAnd(Enters, sharesLine(Ahead)), Start, &Header);

  auto InGroup = AddPhis(Group);
  IterationCopier Copies(*Chosen.L, Chosen.Steady.Joins, B,
                         [&](PHINode &Phi) { return InGroup.at(&Phi); });
  SmallVector<std::tuple<PHINode *, Value *, unsigned>> Early;
  for (Value *Load : make_first_range(Leads))
    for (unsigned Iteration : seq(Chosen.Count)) {
      PHINode *Data = B.CreatePHI(Load->getType(), 2);
      Copies.assume(Iteration, Load, Data);
      Early.emplace_back(Data, Load, Iteration);
    }
  copyIterations(Copies);
  B.CreateCondBr(areSteady(Copies, Checked, Checked + Chosen.Count), Group,
                 &Header);

  B.SetInsertPoint(Start);
  for (auto [Data, Load, Iteration] : Early) {
    Data->addIncoming(Ahead.at(Iteration, Load), Start);
    Data->addIncoming(Copies.at(Chosen.Count + Iteration, Load), Group);
  }
  B.CreateBr(Group);

  auto Afterwards = map_to_vector(Header.phis(), [&](PHINode &Phi) {
    return Copies.at(Chosen.Count, &Phi);
  });
  for (auto [Phi, After] : zip_equal(Header.phis(), Afterwards)) {
    for (BasicBlock *From : {Preheader, Latch})
      AtCheck.at(&Phi)->addIncoming(
          Phi.removeIncomingValue(From, /*DeletePHIIfEmpty=*/false), From);
    InGroup.at(&Phi)->addIncoming(AtCheck.at(&Phi), Start);
    InGroup.at(&Phi)->addIncoming(After, Group);
    Phi.addIncoming(AtCheck.at(&Phi), Check);
    Phi.addIncoming(After, Group);
  }
  Preheader->getTerminator()->replaceSuccessorWith(&Header, Check);
  Latch->getTerminator()->replaceSuccessorWith(&Header, Check);
  Latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  for (auto [Data, Load, Iteration] : Early)
    vacate(*Data, *cast<Instruction>(Data->getIncomingValueForBlock(Group)));
  // Such a scope holds within one iteration.
  if (any_of(Chosen.Steady.Instructions, IsaPred<NoAliasScopeDeclInst>))
    for (Instruction &Copy : concat<Instruction>(*Start, *Group))
      Copy.setMetadata(LLVMContext::MD_noalias, nullptr);
}

void forge::groupIterations(const Grouping &Chosen) { Grouper(Chosen).run(); }
