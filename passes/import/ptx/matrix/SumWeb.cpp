// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/import/ptx/matrix/SumWeb.h"
#include "dialects/Builtins.h"
#include "passes/import/ptx/matrix/GroupMma.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/PostDominators.h"

using namespace llvm;
using namespace forge;
using namespace forge::ptx;

using BlockSet = SmallPtrSet<BasicBlock *, 4>;

static bool isGroupOperation(const Instruction &I) {
  return builtinOf(I) == Builtin::GroupMma ||
         builtinOf(I) == Builtin::SyncWarpgroup;
}

/// For each block, those that can have the next operation of the warpgroup.
static DenseMap<BasicBlock *, BlockSet> findNextOperations(Function &F) {
  BlockSet Marked;
  for (BasicBlock &Block : F)
    if (any_of(Block, isGroupOperation))
      Marked.insert(&Block);
  DenseMap<BasicBlock *, BlockSet> Next;
  for (BasicBlock *Mark : Marked) {
    df_iterator_default_set<BasicBlock *> Seen;
    Seen.insert(Marked.begin(), Marked.end());
    Seen.erase(Mark);
    for (BasicBlock *Before : inverse_depth_first_ext(Mark, Seen))
      Next[Before].insert(Mark);
  }
  return Next;
}

GroupFlow::GroupFlow(Function &F) : Dominators(F), Loops(Dominators) {
  DenseMap<BasicBlock *, BlockSet> Next = findNextOperations(F);
  PostDominatorTree After(F);
  for (BasicBlock &Fork : F) {
    BlockSet Ways(succ_begin(&Fork), succ_end(&Fork)), Reached;
    bool AreDistinct = true;
    for (BasicBlock *Way : Ways)
      for (BasicBlock *Mark : Next[Way])
        AreDistinct &= Reached.insert(Mark).second;
    if (Ways.size() < 2 || (AreDistinct && !Reached.empty()))
      continue;
    BasicBlock *Join = After[&Fork]->getIDom()->getBlock();
    df_iterator_default_set<BasicBlock *> Seen;
    Seen.insert(Join);
    for (BasicBlock *Way : Ways)
      for (BasicBlock *Inside : depth_first_ext(Way, Seen))
        Parted.insert(Inside);
    if (Join)
      Joins[Join].push_back(
          filter_to_vector<6>(predecessors(Join), [&](BasicBlock *From) {
            return From == &Fork || (From != Join && Seen.contains(From));
          }));
  }
}

bool GroupFlow::agreesOn(PHINode &Phi) const {
  return isTogetherIn(Phi.getParent()) &&
         all_of(Joins.lookup(Phi.getParent()),
                [&](ArrayRef<BasicBlock *> Ways) {
                  return all_equal(map_range(Ways, [&](BasicBlock *From) {
                    return Phi.getIncomingValueForBlock(From);
                  }));
                });
}

/// The wgmma that makes \p Sum, the block of its phi, or else null.
static Value *originOf(Value *Sum) {
  while (auto *Cast = dyn_cast<BitCastInst>(Sum))
    Sum = Cast->getOperand(0);
  if (auto *Extract = dyn_cast<ExtractValueInst>(Sum))
    return Extract->getAggregateOperand();
  auto *Phi = dyn_cast<PHINode>(Sum);
  return Phi ? Phi->getParent() : nullptr;
}

static bool ignoresSums(CallInst &Call) {
  return Call.getArgOperand(GroupMma::AccumulatesOperand) ==
         ConstantInt::getFalse(Call.getContext());
}

void SumWeb::require(bool Holds, StringRef Otherwise) {
  if (!Holds && Obstacle.empty())
    Obstacle = Otherwise;
}

constexpr StringLiteral Changed = "other code writes the sums";

void SumWeb::addInput(Value *User, BasicBlock *From, Value *Sum,
                      unsigned Slot) {
  Value *Origin = originOf(Sum);
  require(Inputs.try_emplace({User, From}, Origin).first->second == Origin,
          Changed);
  auto *Number = dyn_cast<Constant>(Sum);
  if (!Number)
    return Pending.emplace_back(Sum, Slot), void();
  if (isa<UndefValue>(Number))
    return;
  Number =
      ConstantExpr::getBitCast(Number, Type::getInt32Ty(Sum->getContext()));
  require(!Initial || Initial == Number, Changed);
  Initial = Number;
}

void SumWeb::addCall(CallInst &Call) {
  require(builtinOf(Call) == Builtin::GroupMma &&
              Call.arg_size() == GroupMma::FirstSum + Slots,
          Changed);
  if (!Obstacle.empty() || !Calls.insert(&Call))
    return;
  Groups[&Call].Call = &Call;
  for (unsigned Slot : seq(ignoresSums(Call) ? 0 : Slots))
    addInput(&Call, nullptr, Call.getArgOperand(GroupMma::FirstSum + Slot),
             Slot);
  for (User *Field : Call.users()) {
    auto *Extract = dyn_cast<ExtractValueInst>(Field);
    require(Extract, Changed);
    if (Extract)
      Pending.emplace_back(Extract, Extract->getIndices()[0]);
  }
}

void SumWeb::addDefinition(Value *Sum, unsigned Slot) {
  if (auto *Cast = dyn_cast<BitCastInst>(Sum)) {
    Pending.emplace_back(Cast->getOperand(0), Slot);
  } else if (auto *Phi = dyn_cast<PHINode>(Sum)) {
    require(Flow.agreesOn(*Phi), "the warps may take different ways");
    Words &Phis = Groups[Phi->getParent()].Phis;
    Phis.resize(Slots);
    require(!std::exchange(Phis[Slot], Phi), Changed);
    for (auto [In, From] : zip_equal(Phi->incoming_values(), Phi->blocks()))
      addInput(Phi->getParent(), From, In, Slot);
  } else if (auto *Call = dyn_cast_or_null<CallInst>(originOf(Sum))) {
    require(cast<ExtractValueInst>(Sum)->getIndices()[0] == Slot, Changed);
    addCall(*Call);
  } else {
    require(false, Changed);
  }
}

void SumWeb::addUses(Value *Sum, unsigned Slot) {
  for (Use &U : Sum->uses())
    if (User *By = U.getUser(); isa<BitCastInst, PHINode>(By))
      Pending.emplace_back(By, Slot);
    else if (builtinOf(*By) != Builtin::GroupMma)
      Groups[originOf(Sum)].Readers.emplace_back(&U, Slot);
    else if (U.getOperandNo() == GroupMma::FirstSum + Slot)
      addCall(*cast<CallInst>(By));
    else
      require(false, Changed);
}

void SumWeb::place(Exit &Out) {
  auto UserOf = [](auto Reader) {
    return cast<Instruction>(Reader.first->getUser());
  };
  BasicBlock *Defining =
      (Out.Call ? Out.Call : cast<Instruction>(Out.Phis.front()))->getParent();
  Out.Place = UserOf(Out.Readers.front());
  for (Instruction *Reader : map_range(Out.Readers, UserOf))
    Out.Place = Flow.Dominators.findNearestCommonDominator(Out.Place, Reader);
  auto Suits = [&](BasicBlock *Block) {
    Loop *Around = Flow.Loops.getLoopFor(Block);
    return Flow.isTogetherIn(Block) && (!Around || Around->contains(Defining));
  };
  BasicBlock *Block = Out.Place->getParent();
  while (Block != Defining && !Suits(Block)) {
    Block = Flow.Dominators[Block]->getIDom()->getBlock();
    Out.Place = Block->getTerminator();
  }
  require(Suits(Block), "the warps may take different ways");
  // Any later, one warp could be waiting for what another does with its sums.
  for (DomTreeNode *Above = Flow.Dominators[Block];
       Above && Flow.Dominators.dominates(Defining, Above->getBlock());
       Above = Above->getIDom())
    if (BasicBlock *Earlier = Above->getBlock();
        Flow.isTogetherIn(Earlier) &&
        Flow.Loops.getLoopFor(Earlier) == Flow.Loops.getLoopFor(Block))
      Out.Place = Out.Call && Earlier == Defining
                      ? Out.Call->getNextNode()
                      : &*Earlier->getFirstInsertionPt();
  require(any_of(Calls,
                 [&](CallInst *Call) {
                   return Flow.Loops.getLoopDepth(Call->getParent()) >
                          Flow.Loops.getLoopDepth(Block);
                 }),
          "other code reads the sums as often as they are added to");
}

SumWeb::SumWeb(CallInst &Start, const GroupFlow &Flow)
    : Flow(Flow), Slots(Start.arg_size() - GroupMma::FirstSum) {
  DenseMap<Value *, unsigned> SlotOf;
  for (addCall(Start); !Pending.empty() && Obstacle.empty();) {
    auto [Sum, Slot] = Pending.pop_back_val();
    auto [Known, IsNew] = SlotOf.try_emplace(Sum, Slot);
    require(Known->second == Slot && isa<Instruction>(Sum), Changed);
    if (IsNew)
      addDefinition(Sum, Slot);
    if (IsNew && Obstacle.empty())
      addUses(Sum, Slot);
  }
  for (Exit &Group : make_second_range(Groups)) {
    require(!is_contained(Group.Phis, nullptr), Changed);
    if (Obstacle.empty() && !Group.Readers.empty())
      place(Exits.emplace_back(std::move(Group)));
  }
}

Words SumWeb::Exit::words(IRBuilderBase &B) const {
  if (!Call)
    return map_to_vector<4>(
        Phis, [&](Value *Phi) { return B.CreateBitCast(Phi, B.getInt32Ty()); });
  return map_to_vector<4>(
      seq(Call->getType()->getStructNumElements()),
      [&](unsigned Slot) { return B.CreateExtractValue(Call, Slot); });
}
