// Takes a maximum or a minimum before the operations that keep numbers in
// order, so that those run once and not for each number. A softmax often rounds
// and scales its scores first.
//
//   max(half(a) * 0.125, half(b) * 0.125)  ->  half(max(a, b)) * 0.125
//
// Such an operation gives a NaN only for a NaN, so the result is the same.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

using Values = SmallVector<Value *, 16>;

/// Whether \p I never decreases as its first operand increases.
static bool keepsOrder(const Instruction &I) {
  const APFloat *Factor = nullptr;
  if (match(&I, m_FMul(m_Value(), m_APFloat(Factor))))
    return Factor->isNormal() && !Factor->isNegative();
  // Not to bfloat, which would show the subnormals that a maximum may flush.
  Type *To = I.getType();
  return isa<FPExtInst, FPTruncInst>(I) &&
         (To->isHalfTy() ? I.getOperand(0)->getType()->isFloatTy()
                         : I.getOperand(0)->getType()->isHalfTy());
}

/// Whether both may be nodes of one tree.
static bool isLike(const Value *V, const IntrinsicInst &Node) {
  const auto *Call = dyn_cast<IntrinsicInst>(V);
  return Call && Call->getIntrinsicID() == Node.getIntrinsicID() &&
         Call->getParent() == Node.getParent();
}

namespace {

class Regrouper {
public:
  explicit Regrouper(IntrinsicInst &Root) : Root(Root), B(&Root) {}

  void run();

private:
  void addLeaves(Value *V, Values &Leaves) const;
  bool regroup(Values &Leaves);
  Value *reduce(const Values &Leaves);

  IntrinsicInst &Root;
  IRBuilder<> B;
};

} // namespace

void Regrouper::addLeaves(Value *V, Values &Leaves) const {
  for (Values Pending = {V}; !Pending.empty();)
    if (Value *Next = Pending.pop_back_val();
        isLike(Next, Root) && Next->hasOneUse())
      append_range(Pending, reverse(cast<CallInst>(Next)->args()));
    else
      Leaves.push_back(Next);
}

/// One chain, of which the back end makes v_max3.
Value *Regrouper::reduce(const Values &Leaves) {
  Value *Result = Leaves.front();
  for (Value *Leaf : drop_begin(Leaves))
    Result = B.CreateBinaryIntrinsic(Root.getIntrinsicID(), Result, Leaf);
  return Result;
}

/// Makes one leaf of those that end in the same operation.
bool Regrouper::regroup(Values &Leaves) {
  MapVector<std::tuple<unsigned, Type *, Value *>, Values> Groups;
  for (Value *Leaf : Leaves)
    if (auto *I = dyn_cast<Instruction>(Leaf);
        I && I->getParent() == Root.getParent() && keepsOrder(*I))
      Groups[{I->getOpcode(), I->getOperand(0)->getType(),
              I->isCast() ? nullptr : I->getOperand(1)}]
          .push_back(I);
  bool Changed = false;
  for (const Values &Group : make_second_range(Groups)) {
    auto *Outer = cast<Instruction>(Group.front());
    // Those that others need stay. Even so, floats take half as many steps as
    // halves.
    constexpr size_t FewestRoundings = 4;
    if (count_if(Group, [](Value *V) { return V->hasOneUse(); }) < 2 &&
        !(isa<FPTruncInst>(Outer) && Group.size() >= FewestRoundings))
      continue;
    Values Inner;
    for (Value *Leaf : Group) {
      Value *Operand = cast<User>(Leaf)->getOperand(0);
      if (Leaf->hasOneUse())
        addLeaves(Operand, Inner);
      else
        Inner.push_back(Operand);
    }
    regroup(Inner);
    Instruction *Once = Outer->clone();
    Once->dropPoisonGeneratingFlags();
    Once->setOperand(0, reduce(Inner));
    erase_if(Leaves, [&](Value *Leaf) { return is_contained(Group, Leaf); });
    Leaves.push_back(B.Insert(Once));
    Changed = true;
  }
  return Changed;
}

void Regrouper::run() {
  Values Leaves;
  for (Value *Operand : Root.args())
    addLeaves(Operand, Leaves);
  constexpr size_t FewestForChain = 5;
  if (regroup(Leaves))
    report(Severity::Remark, Root,
           "this extreme is taken before its operands are scaled or converted");
  else if (Leaves.size() < FewestForChain)
    return;
  Root.replaceAllUsesWith(reduce(Leaves));
  RecursivelyDeleteTriviallyDeadInstructions(&Root);
}

void forge::regroupMaxima(Module &M) {
  for (Function &F : M) {
    SmallVector<WeakVH> Roots;
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<IntrinsicInst>(&I);
          Call && !Call->getType()->isVectorTy() &&
          is_contained({Intrinsic::maxnum, Intrinsic::minnum},
                       Call->getIntrinsicID()) &&
          !(Call->hasOneUse() && isLike(Call->user_back(), *Call)))
        Roots.push_back(Call);
    // The last first, as it may take up the trees below it.
    for (Value *Root : reverse(Roots))
      if (Root)
        Regrouper(*cast<IntrinsicInst>(Root)).run();
  }
}
