// Pairs grow as in an SLP vectoriser: from twin_select ops and neighbouring
// stores back to operands, and from twin_value ops on to users.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/waves/twins/TwinPairs.h"
#include "dialects/MatrixOps.h"
#include "dialects/MemoryOps.h"
#include "passes/analysis/MemoryAccess.h"
#include "passes/analysis/MemoryObjects.h"
#include "passes/analysis/Uniformity.h"
#include "passes/analysis/lanes/LaneValue.h"
#include "passes/support/WaveBuilder.h"
#include <deque>

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

DenseSet<Value> forge::findSplitValues(LLVMFuncOp Function) {
  SetVector<Value> Split;
  for (Operation &Op : Function.getOps())
    if (isa<WaveLaneOp, TwinSelectOp, WavePermuteOp, WaveGatherOp>(Op) ||
        (isa<CallIntrinsicOp>(Op) && !isLaneLocal(&Op) && !isWaveWideCall(&Op)))
      Split.insert_range(Op.getResults());
  for (size_t I = 0; I < Split.size(); ++I)
    for (OpOperand &Use : Value(Split[I]).getUses()) {
      if (BlockArgument Argument = receiverOf(Use))
        Split.insert(Argument);
      else if (!isa<TwinValueOp>(Use.getOwner()))
        Split.insert_range(Use.getOwner()->getResults());
    }
  return {Split.begin(), Split.end()};
}

MutableArrayRef<OpOperand> forge::movableAddresses(Operation *Op) {
  if (auto Copy = dyn_cast<AsyncCopyOp>(Op); Copy && !Copy.getPartialBytes())
    return Op->getOpOperands().take_front(2);
  return Op->getOpOperands().take_back(plainAddress(Op) ? 1 : 0);
}

bool forge::areSame(Value A, Value B) {
  Operation *First = A.getDefiningOp(), *Second = B.getDefiningOp();
  return A == B ||
         (First && Second && First->hasTrait<OpTrait::ConstantLike>() &&
          OperationEquivalence::isEquivalentTo(
              First, Second, OperationEquivalence::IgnoreLocations));
}

namespace {

/// Bounds on each search, which keep the pass linear.
constexpr unsigned MaxUsers = 8, MaxVisited = 64, LookAhead = 2;

bool isMovable(Operation *Op) { return !movableAddresses(Op).empty(); }

/// The address that a store or a cp.async writes, or that a load reads.
Value targetOf(Operation *Access) { return movableAddresses(Access)[0].get(); }

bool areSeparate(Value A, Value B) {
  return !MemoryObjects(A).mayOverlap(MemoryObjects(B));
}

/// The parameter or loaded pointer that \p Copy most likely reads, or null.
Value sourceOfCopy(Operation *Copy) {
  Value Pointer = cast<AsyncCopyOp>(Copy).getSource();
  for (unsigned Steps = 0; Pointer && Steps < MaxVisited; ++Steps) {
    Operation *Op = Pointer.getDefiningOp();
    if (!Op && Pointer.getParentBlock()->isEntryBlock())
      return Pointer;
    if (!Op)
      Pointer = incomingValues(cast<BlockArgument>(Pointer)).front();
    else if (isa<GEPOp, SelectOp>(Op))
      Pointer = Op->getOperand(isa<SelectOp>(Op));
    else
      return Pointer;
  }
  return {};
}

/// One copy to two tiles would keep each from getting a layout of its own.
bool copySameTile(Operation *A, Operation *B) {
  Value First = sourceOfCopy(A), Second = sourceOfCopy(B);
  return !areSeparate(targetOf(A), targetOf(B)) &&
         (!First || !Second || First == Second);
}

/// An operand that must stay a constant, or the op becomes invalid or slow.
bool needsSameOperand(Operation *Op, unsigned Number) {
  if (isa<ShuffleOp, ScanOp>(Op))
    return Number != 1;
  if (isa<ExtractElementOp, InsertElementOp, UDivOp, SDivOp, URemOp, SRemOp>(
          Op))
    return Number == Op->getNumOperands() - 1;
  return isa<CallIntrinsicOp>(Op) && constantOf(Op->getOperand(Number));
}

bool areAlike(Operation *A, Operation *B) {
  if (A->getName() != B->getName() || A->getBlock() != B->getBlock() ||
      A->getOperandTypes() != B->getOperandTypes() ||
      A->getResultTypes() != B->getResultTypes())
    return false;
  if (plainAddress(A))
    return bool(plainAddress(B));
  return (isa<ShuffleOp, ScanOp>(A) || isMovable(A) || isLaneLocal(A)) &&
         A->getNumOperands() &&
         A->getName().compareOpProperties(A->getPropertiesStorage(),
                                          B->getPropertiesStorage()) &&
         A->getRawDictionaryAttrs() == B->getRawDictionaryAttrs() &&
         llvm::all_of(llvm::seq(A->getNumOperands()), [&](unsigned I) {
           return !needsSameOperand(A, I) ||
                  areSame(A->getOperand(I), B->getOperand(I));
         });
}

class PairFinder {
public:
  PairFinder(LLVMFuncOp Function, AnalysisManager Analyses);

  TwinPairs Found;

private:
  std::optional<int64_t> distance(Value A, Value B) {
    return Addresses.of(A).distanceTo(Addresses.of(B));
  }
  std::optional<int64_t> distance(Operation *A, Operation *B) {
    return distance(targetOf(A), targetOf(B));
  }
  int64_t size(const MemoryAccess &Access) const {
    return Layout.getTypeSize(Access.Accessed);
  }
  int64_t size(Operation *Access) const { return size(accessesOf(Access)[0]); }
  bool canDelay(Operation *Access, Operation *Until);
  bool dependsOn(Operation *Later, Operation *Earlier) const;
  bool isFree(Value V) const {
    return !Taken.contains(V) && !Split.contains(V);
  }
  bool correspond(Value A, Value B) const;
  unsigned likeness(Value A, Value B, unsigned Depth) const;
  void alignOperands(Operation *A, Operation *B);
  bool pairOps(Operation *A, Operation *B);
  void pairValues(Value A, Value B);
  void pairUsers(Value A, Value B);
  void seedFromStores(Block &B);
  void growBackwards();

  DataLayout Layout;
  const Uniformity &Lanes;
  DenseSet<Value> Split, Taken;
  DenseSet<Operation *> TakenStores;
  DenseMap<Value, Value> SecondOf;
  DenseMap<Operation *, unsigned> Position;
  /// The next op in the block that has an effect on memory.
  DenseMap<Operation *, Operation *> NextEffect;
  LaneValueAnalysis<Value> &Addresses;
  std::deque<std::pair<Value, Value>> Operands, Results;
};

bool PairFinder::canDelay(Operation *Access, Operation *Until) {
  MemoryAccess Own = accessesOf(Access)[0];
  auto Commutes = [&](const MemoryAccess &Other) {
    if (!Own.Writes && !Other.Writes)
      return true;
    if (std::optional<int64_t> Distance = distance(Own.Pointer, Other.Pointer))
      return *Distance >= size(Own) || -*Distance >= size(Other);
    return areSeparate(Own.Pointer, Other.Pointer);
  };
  Operation *Passed = Access;
  for (unsigned Steps = 0; Passed != Until; ++Steps) {
    Passed = NextEffect.lookup(Passed);
    bool CanPass =
        isa<AsyncCopyOp>(Access)
            ? isMovable(Passed) || isa<FenceOp>(Passed)
            : isMovable(Passed) && llvm::all_of(accessesOf(Passed), Commutes);
    if (!CanPass || Steps == MaxVisited)
      return false;
  }
  return true;
}

/// Such a pair would be valid, but the earlier op would have to stay as well.
bool PairFinder::dependsOn(Operation *Later, Operation *Earlier) const {
  llvm::SmallSetVector<Operation *, 16> Reached;
  Reached.insert(Later);
  for (size_t I = 0; I < Reached.size() && I < MaxVisited; ++I)
    for (Value Operand : Reached[I]->getOperands())
      if (Operation *Op = Operand.getDefiningOp();
          Op && Op->getBlock() == Earlier->getBlock() &&
          Position.lookup(Op) >= Position.lookup(Earlier))
        Reached.insert(Op);
  return Reached.contains(Earlier);
}

bool PairFinder::correspond(Value A, Value B) const {
  auto First = A.getDefiningOp<TwinValueOp>(),
       Second = B.getDefiningOp<TwinValueOp>();
  if (First && Second && First.getTwin() < Second.getTwin())
    return First.getValue() == Second.getValue();
  return areSame(A, B) || SecondOf.lookup(A) == B;
}

unsigned PairFinder::likeness(Value A, Value B, unsigned Depth) const {
  if (correspond(A, B))
    return 4 << Depth;
  Operation *First = A.getDefiningOp(), *Second = B.getDefiningOp();
  if (!First || !Second)
    return First == Second;
  if (First->getName() != Second->getName())
    return 0;
  unsigned Best = 0;
  if (Depth)
    for (auto [X, Y] : llvm::zip(First->getOperands(), Second->getOperands()))
      Best += likeness(X, Y, Depth - 1);
  return 1 + Best / std::max(2U, First->getNumOperands());
}

/// LLVM orders operands, and inverts the conditions of selects, op by op.
void PairFinder::alignOperands(Operation *A, Operation *B) {
  if (!isCommutative(A) &&
      !(isa<SelectOp>(A) && A->getOperand(0).getType().isInteger()))
    return;
  unsigned Left = A->getNumOperands() - 2, Right = Left + 1;
  auto Score = [&](unsigned I, unsigned J) {
    return likeness(A->getOperand(I), B->getOperand(J), LookAhead);
  };
  if (Score(Left, Right) + Score(Right, Left) <=
      Score(Left, Left) + Score(Right, Right))
    return;
  Value Moved = B->getOperand(Left);
  B->setOperand(Left, B->getOperand(Right));
  B->setOperand(Right, Moved);
  if (isa<SelectOp>(B)) {
    B->setOperand(0, WaveBuilder(B).bitNot(B->getOperand(0)));
    Taken.insert(B->getOperand(0));
  }
}

bool PairFinder::pairOps(Operation *A, Operation *B) {
  auto IsAvailable = [&](Operation *Op) {
    return isa<StoreOp, AsyncCopyOp>(Op)
               ? !TakenStores.contains(Op) &&
                     llvm::none_of(Op->getOperands(),
                                   [&](Value V) { return Split.contains(V); })
               : Op->getNumResults() == 1 && isFree(Op->getResult(0));
  };
  if (A == B || !IsAvailable(A) || !IsAvailable(B) || !areAlike(A, B))
    return false;
  // Scalar code would become vector code.
  if (A->getNumResults() && Lanes.isWarpUniform(A->getResult(0)) &&
      Lanes.isWarpUniform(B->getResult(0)))
    return false;
  auto [Earlier, Later] = std::minmax(A, B, [&](Operation *X, Operation *Y) {
    return Position.lookup(X) < Position.lookup(Y);
  });
  if (dependsOn(Later, Earlier) || (isMovable(A) && !canDelay(Earlier, Later)))
    return false;

  // LLVM merges a run of such loads into one, which a stride would prevent.
  if (isa<LoadOp>(A) && size(A) <= 4 && distance(A, B) == size(A))
    return false;

  alignOperands(A, B);
  OpPair &Pair = Found.Ops.emplace_back(A, B);
  Pair.Distances.resize(A->getNumOperands());
  for (auto [X, Y] : llvm::zip(movableAddresses(A), movableAddresses(B)))
    Pair.Distances[X.getOperandNumber()] = distance(X.get(), Y.get());
  // A source that is not read need not lie in the other's object.
  if (auto Copy = dyn_cast<AsyncCopyOp>(A)) {
    bool RunApart = Copy.getGuard() != cast<AsyncCopyOp>(B).getGuard();
    if (RunApart || constantOf(Copy.getReads()) != 1)
      Pair.Distances[Copy.getSourceMutable().getOperandNumber()].reset();
    if (RunApart)
      Pair.Distances[Copy.getDestinationMutable().getOperandNumber()].reset();
  }
  for (auto [X, Y, Distance] :
       llvm::zip(A->getOperands(), B->getOperands(), Pair.Distances))
    if (!Distance)
      Operands.emplace_back(X, Y);
  if (!A->getNumResults()) {
    TakenStores.insert_range(std::array{A, B});
    return true;
  }
  Taken.insert_range(std::array{A->getResult(0), B->getResult(0)});
  SecondOf[A->getResult(0)] = B->getResult(0);
  Results.emplace_back(A->getResult(0), B->getResult(0));
  return true;
}

void PairFinder::pairValues(Value A, Value B) {
  if (A.getDefiningOp() && B.getDefiningOp())
    return (void)pairOps(A.getDefiningOp(), B.getDefiningOp());
  auto First = dyn_cast<BlockArgument>(A), Second = dyn_cast<BlockArgument>(B);
  if (!First || !Second || A == B || !isFree(A) || !isFree(B) ||
      First.getOwner() != Second.getOwner() ||
      First.getOwner()->isEntryBlock() ||
      (Lanes.isWarpUniform(A) && Lanes.isWarpUniform(B)))
    return;
  Found.Arguments.emplace_back(First, Second);
  Taken.insert_range(std::array{A, B});
  SecondOf[A] = B;
  Results.emplace_back(A, B);
  for (auto [X, Y] : llvm::zip(incomingValues(First), incomingValues(Second)))
    Operands.emplace_back(X, Y);
}

/// A value with many users is reached from their other operands instead.
void PairFinder::pairUsers(Value A, Value B) {
  if (A.hasNUsesOrMore(MaxUsers + 1) || B.hasNUsesOrMore(MaxUsers + 1))
    return;
  for (OpOperand &Use :
       llvm::to_vector_of<std::reference_wrapper<OpOperand>>(A.getUses())) {
    // Or a loop would exchange the values in each iteration, for its exit.
    if (BlockArgument Received = receiverOf(Use))
      for (OpOperand &Other : B.getUses())
        if (BlockArgument Second = receiverOf(Other);
            Second && Other.getOwner() == Use.getOwner())
          pairValues(Received, Second);
    Operation *First = Use.getOwner(), *Best = nullptr;
    unsigned BestScore = 0;
    for (Operation *Second : B.getUsers()) {
      if (!areAlike(First, Second) ||
          (!isCommutative(First) &&
           Second->getOperand(Use.getOperandNumber()) != B))
        continue;
      unsigned Score = 1;
      for (auto [X, Y] : llvm::zip(First->getOperands(), Second->getOperands()))
        Score += likeness(X, Y, LookAhead);
      if (Score > BestScore)
        std::tie(Best, BestScore) = std::pair(Second, Score);
    }
    if (Best)
      pairOps(First, Best);
  }
}

/// Of the stores a constant distance apart, each twin takes one half, so that
/// neighbours can still merge into wider stores.
void PairFinder::seedFromStores(Block &B) {
  SmallVector<SmallVector<Operation *>> Groups;
  auto Flush = [&] {
    for (auto &Group : Groups) {
      bool AreCopies = isa<AsyncCopyOp>(Group.front());
      if (!AreCopies)
        llvm::stable_sort(Group, [&](Operation *X, Operation *Y) {
          return distance(X, Y) > 0;
        });
      size_t Half = Group.size() / 2;
      bool IsWidest = size(Group.front()) >= 16 || AreCopies;
      for (size_t I : llvm::seq(Half))
        IsWidest ? pairOps(Group[2 * I], Group[2 * I + 1])
                 : pairOps(Group[I], Group[I + Half]);
    }
    Groups.clear();
  };
  // Stores through different indices are mostly to different rows of a tile,
  // where twins would conflict in the banks. But the widest are copies, whose
  // twins spread-copies sets apart, and whose halves would each cost L1 as much
  // as the whole.
  auto ShareIndex = [&](Operation *X, Operation *Y) {
    return distance(X, Y) && ((size(X) == 16 && isa<StoreOp>(X)) ||
                              Addresses.of(targetOf(X)).Tabulated ==
                                  Addresses.of(targetOf(Y)).Tabulated);
  };
  for (Operation &Op : B) {
    if (NextEffect.contains(&Op) && !isMovable(&Op) && !isa<FenceOp>(Op))
      Flush();
    if (isa<LoadOp>(Op) || !isMovable(&Op) || TakenStores.contains(&Op))
      continue;
    auto *Group = llvm::find_if(Groups, [&](auto &Stores) {
      return areAlike(Stores.front(), &Op) &&
             (ShareIndex(Stores.front(), &Op) ||
              (isa<AsyncCopyOp>(Op) && copySameTile(Stores.front(), &Op)));
    });
    if (Group != Groups.end())
      Group->push_back(&Op);
    else if (Groups.size() < MaxVisited)
      Groups.push_back({&Op});
  }
  Flush();
}

void PairFinder::growBackwards() {
  for (; !Operands.empty(); Operands.pop_front())
    pairValues(Operands.front().first, Operands.front().second);
}

PairFinder::PairFinder(LLVMFuncOp Function, AnalysisManager Analyses)
    : Layout(DataLayout::closest(Function)),
      Lanes(Analyses.getAnalysis<Uniformity, LLVMFuncOp>()),
      Split(findSplitValues(Function)),
      Addresses(Analyses.getAnalysis<LaneValueAnalysis<Value>>()) {
  for (Block &B : Function.getBody()) {
    Operation *LastEffect = nullptr;
    DenseMap<Value, Value> OfFirstTwin;
    for (Operation &Op : B) {
      Position.try_emplace(&Op, Position.size() + 1);
      if (auto Select = dyn_cast<TwinSelectOp>(Op))
        Operands.emplace_back(Select.getFirst(), Select.getSecond());
      if (auto Half = dyn_cast<TwinValueOp>(Op); Half && !Half.getTwin())
        OfFirstTwin[Half.getValue()] = Half;
      else if (Half && OfFirstTwin.contains(Half.getValue()))
        Results.emplace_back(OfFirstTwin[Half.getValue()], Half);
      if (isMemoryEffectFree(&Op) || isLaneLocal(&Op) || isWaveWideCall(&Op) ||
          isa<ShuffleOp, ScanOp, WavePermuteOp, WaveGatherOp>(Op))
        continue;
      NextEffect[std::exchange(LastEffect, &Op)] = &Op;
      NextEffect[&Op] = nullptr;
    }
  }
  auto Grow = [&] {
    for (growBackwards(); !Results.empty(); growBackwards()) {
      auto [A, B] = Results.front();
      Results.pop_front();
      pairUsers(A, B);
    }
  };
  Grow();
  for (Block &B : Function.getBody())
    seedFromStores(B);
  Grow();
}

} // namespace

TwinPairs forge::findTwinPairs(LLVMFuncOp Function, AnalysisManager Analyses) {
  return PairFinder(Function, Analyses).Found;
}
