// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/join/Joiner.h"
#include "passes/analysis/lanes/Expression.h"
#include "passes/fragments/Elements.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/layout/Tiling.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace forge;

static Operation *earlierOf(Operation *A, Operation *B) {
  return A->isBeforeInBlock(B) ? A : B;
}
static Operation *laterOf(Operation *A, Operation *B) {
  return A->isBeforeInBlock(B) ? B : A;
}

static bool areEqual(Value A, Value B) {
  unsigned Bits = bitWidth(A.getType());
  return traceElement(A, 0, Bits) == traceElement(B, 0, Bits);
}

bool forge::areIsomorphic(Operation *A, Operation *B) {
  if (A->getName() != B->getName() || A->getBlock() != B->getBlock() ||
      A->getResultTypes() != B->getResultTypes())
    return false;
  if (auto Load = dyn_cast<LdMatrixOp>(A))
    return Load.getTransposed() == cast<LdMatrixOp>(B).getTransposed();
  if (auto Gather = dyn_cast<GatherOp>(A))
    return Gather.getRowSteps() == cast<GatherOp>(B).getRowSteps() &&
           Gather.getColumnSteps() == cast<GatherOp>(B).getColumnSteps() &&
           A->getNumOperands() == B->getNumOperands();
  return A->getOperandTypes() == B->getOperandTypes() &&
         A->getName().compareOpProperties(A->getPropertiesStorage(),
                                          B->getPropertiesStorage()) &&
         (!isa<MapOp>(A) || OperationEquivalence::isRegionEquivalentTo(
                                &A->getRegion(0), &B->getRegion(0),
                                OperationEquivalence::IgnoreLocations));
}

/// Each MMA has gathers of its own, even of the same words.
static bool areSameFragment(Value A, Value B) {
  auto First = A.getDefiningOp<GatherOp>(),
       Second = B.getDefiningOp<GatherOp>();
  return A == B ||
         (First && Second && areIsomorphic(First, Second) &&
          First.getOrigins() == Second.getOrigins() &&
          llvm::all_of_zip(First.getWords(), Second.getWords(), areEqual));
}

/// Whether \p Second's matrix starts in memory where \p First's ends.
template <typename Access>
static bool areAdjacent(Access First, Value FirstPointer, Value SecondPointer,
                        FragmentType Type, bool Below) {
  int64_t Elements = Below ? Type.getRows() : Type.getColumns();
  if (Below != First.getColumnMajor())
    Elements *= signedConstantOf(First.getStride()).value_or(0);
  auto [Base, Bytes] = splitConstantOffset(FirstPointer);
  return Elements > 0 &&
         splitConstantOffset(SecondPointer) ==
             std::pair(Base, Bytes + Elements * Type.getBits() / 8);
}

/// The second half's registers follow the first's.
static LayoutAttr doubled(LayoutAttr Half, bool Below) {
  LinearLayout Layout = Half.getValue();
  Coord Shape = Layout.shape();
  Layout.Registers.push_back(Below ? Coord{Shape.Row, 0}
                                   : Coord{0, Shape.Column});
  return LayoutAttr::get(Half.getContext(), Layout);
}

static SmallVector<int> joinTiles(LdMatrixOp First, LdMatrixOp Second,
                                  bool Below) {
  size_t Count = First.getTiles().size();
  size_t Run = Below ? Count : Count * TileRows / First.getType().getRows();
  SmallVector<int> Tiles;
  for (size_t Start = 0; Start < Count; Start += Run) {
    llvm::append_range(Tiles, First.getTiles().slice(Start, Run));
    for (int Tile : Second.getTiles().slice(Start, Run))
      Tiles.push_back(Tile + First.getPointers().size() * TilesPerPointer);
  }
  return Tiles;
}

/// Makes \p Joint, a copy of \p First, do the work of \p Second too.
bool Joiner::widen(Operation *Joint, Operation *First, Operation *Second,
                   bool Below) {
  auto Other = [&]<typename Op>(Op) { return cast<Op>(Second); };
  auto Join = [&](OpOperand &Operand, bool Stack) {
    Value Half = Second->getOperand(Operand.getOperandNumber());
    if (!isFragment(Half))
      return areEqual(Operand.get(), Half);
    Value Whole = join(Operand.get(), Half, Stack);
    if (Whole)
      Operand.set(Whole);
    return bool(Whole);
  };
  return llvm::TypeSwitch<Operation *, bool>(Joint)
      .Case([&](PackOp Op) {
        Op.getRegistersMutable().append(Second->getOperands());
        Op.setLayoutAttr(doubled(Op.getLayout(), Below));
        return true;
      })
      .Case([&](GatherOp Op) {
        SmallVector<int> Steps(Below ? Op.getRowSteps() : Op.getColumnSteps());
        Steps.push_back(Op.getWords().size() * GatherOp::WordStep);
        Below ? Op.setRowSteps(Steps) : Op.setColumnSteps(Steps);
        SmallVector<int> Origins(Op.getOrigins());
        llvm::append_range(Origins, Other(Op).getOrigins());
        Op.setOrigins(Origins);
        Op.getWordsMutable().append(Second->getOperands());
        return true;
      })
      .Case([&](LdMatrixOp Op) {
        Op.setTiles(joinTiles(cast<LdMatrixOp>(First), Other(Op), Below));
        Op.getPointersMutable().append(Second->getOperands());
        return commonLoadPoint({First, Second});
      })
      .Case([&](FragmentLoadOp Op) {
        // A load has a pointer for each share of its columns, but not of rows.
        auto IsBelow = [&](Value Mine, Value Theirs) {
          return areAdjacent(Op, Mine, Theirs, Op.getType(), Below);
        };
        if (!Below)
          Op.getPointersMutable().append(Other(Op).getPointers());
        else if (!llvm::all_of_zip(Op.getPointers(), Other(Op).getPointers(),
                                   IsBelow))
          return false;
        return areEqual(Op.getStride(), Other(Op).getStride()) &&
               commonLoadPoint({First, Second});
      })
      .Case([&](MmaOp Op) {
        auto IsShared = [&](Matrix X) {
          return X != MatrixD && (rowsOf(X) == AxisN) == Below;
        };
        return llvm::all_of(matricesOf(Op),
                            [&](Matrix X) {
                              return !IsShared(X) ||
                                     areSameFragment(
                                         operandOf(Op, X).get(),
                                         operandOf(Other(Op), X).get());
                            }) &&
               llvm::all_of(matricesOf(Op), [&](Matrix X) {
                 return IsShared(X) ||
                        Join(operandOf(Op, X), X != MatrixD || Below);
               });
      })
      .Case<MapOp, SplatOp>([&](Operation *Op) {
        return llvm::all_of(Op->getOpOperands(),
                            [&](OpOperand &In) { return Join(In, Below); });
      })
      .Case([&](FromEdgeOp Op) {
        // The branches get their operands in commit().
        Value Old = Op.getArgument();
        if (Old.getParentBlock() != Other(Op).getArgument().getParentBlock())
          return false;
        Op->setOperand(
            0, Old.getParentBlock()->addArgument(Old.getType(), Op.getLoc()));
        return true;
      })
      .Default([](Operation *) { return false; });
}

Value Joiner::join(Value First, Value Second, bool Below) {
  if (Value Known = Joints.lookup({First, Second, Below}))
    return Known;
  Operation *A = First.getDefiningOp(), *B = Second.getDefiningOp();
  if (!A || !B || !areIsomorphic(A, B))
    return {};
  Operation *Joint = A->clone();
  if (!widen(Joint, A, B, Below)) {
    Joint->erase();
    return {};
  }
  Joint->getResult(0).setType(fragmentType(First).doubled(Below));
  OpBuilder(laterOf(A, B)).insert(Joint);
  return Joints[{First, Second, Below}] = Joint->getResult(0);
}

/// Whether two users of the halves are the ones that belong together.
static bool areCounterparts(OpOperand &A, OpOperand &B) {
  Operation *First = A.getOwner(), *Second = B.getOwner();
  if (First == Second || A.getOperandNumber() != B.getOperandNumber() ||
      !areIsomorphic(First, Second))
    return false;
  if (auto Mma = dyn_cast<MmaOp>(First))
    return Mma.getA() == cast<MmaOp>(Second).getA() ||
           Mma.getB() == cast<MmaOp>(Second).getB();
  if (!isa<ToEdgeOp>(First))
    return true;
  Value X = receivedFrom(First), Y = receivedFrom(Second);
  return X && Y && X.getParentBlock() == Y.getParentBlock();
}

bool Joiner::joinUser(OpOperand &Use, Operation *Second, Halves Used) {
  Operation *First = Use.getOwner(), *Earlier = earlierOf(First, Second);
  bool Below = std::get<unsigned>(Used);
  if (isa<UnpackOp, FragmentStoreOp>(First))
    Sinks.emplace_back(First, Second, Used);
  return llvm::TypeSwitch<Operation *, bool>(First)
      .Case([&](MmaOp Op) {
        return bool(join(
            Op, Second->getResult(0),
            &Use == &Op.getCMutable() ? Below : &Use == &Op.getAMutable()));
      })
      .Case(
          [&](MapOp Op) { return bool(join(Op, Second->getResult(0), Below)); })
      .Case([&](ToEdgeOp) {
        return bool(join(receivedFrom(First), receivedFrom(Second), Below));
      })
      .Case([](UnpackOp) { return true; })
      .Case([&](FragmentStoreOp Op) {
        auto Other = cast<FragmentStoreOp>(Second);
        auto Between = llvm::make_range(std::next(Earlier->getIterator()),
                                        laterOf(First, Second)->getIterator());
        return areEqual(Op.getStride(), Other.getStride()) &&
               areAdjacent(Op, Op.getPointer(), Other.getPointer(),
                           Op.getFragment().getType(), Below) &&
               llvm::all_of(Between, [](Operation &Next) {
                 return isMovableInBlock(&Next) || isWaveWideCall(&Next);
               });
      })
      .Default([](Operation *) { return false; });
}

bool Joiner::joinUsers(Halves Used) {
  auto [First, Second, Below] = Used;
  // These are cheap to keep, and one may serve both halves: a row's factor.
  if (isa<PackOp, GatherOp, SplatOp>(First.getDefiningOp()))
    return true;
  if (!Visited.insert(First).second || !Visited.insert(Second).second)
    return false;
  if (auto Received = First.getDefiningOp<FromEdgeOp>())
    for (BlockOperand &Edge :
         Received.getArgument().getParentBlock()->getUses())
      if (!join(sentAlong(Edge, First), sentAlong(Edge, Second), Below))
        return false;
  auto UsesOf = [](Value V) {
    return llvm::to_vector(llvm::make_pointer_range(V.getUses()));
  };
  SmallVector<OpOperand *> Unmatched(UsesOf(Second));
  for (OpOperand *Use : UsesOf(First)) {
    auto *Match = llvm::find_if(Unmatched, [&](OpOperand *Other) {
      return areCounterparts(*Use, *Other);
    });
    if (Match == Unmatched.end() || !joinUser(*Use, (*Match)->getOwner(), Used))
      return false;
    Unmatched.erase(Match);
  }
  return Unmatched.empty();
}

/// A joint unpack comes where the earlier of the two is, so that must follow
/// the joint fragment.
bool Joiner::delayUnpacks() {
  auto IsInPlace = [&](auto Sink, bool MayMove) {
    auto [First, Second, Used] = Sink;
    Operation *Whole = Joints.lookup(Used).getDefiningOp();
    return !isa<UnpackOp>(First) || Whole->getBlock() != First->getBlock() ||
           llvm::all_of(std::array{First, Second}, [&](Operation *Unpack) {
             return Whole->isBeforeInBlock(Unpack) ||
                    (MayMove && sinkWithUsers(Unpack, Whole));
           });
  };
  // One move can take another pair's fragment along.
  return llvm::all_of(Sinks, [&](auto S) { return IsInPlace(S, true); }) &&
         llvm::all_of(Sinks, [&](auto S) { return IsInPlace(S, false); });
}

void Joiner::commit() {
  for (auto [Used, Whole] : Joints)
    if (auto Received = Whole.getDefiningOp<FromEdgeOp>())
      for (BlockOperand &Edge :
           Received.getArgument().getParentBlock()->getUses()) {
        auto [First, Second, Below] = Used;
        Value Sent = Joints.lookup(
            {sentAlong(Edge, First), sentAlong(Edge, Second), Below});
        passedAlong(Edge).append(
            Emitter(Edge.getOwner()).create<ToEdgeOp>(Sent).getResult());
      }
  for (auto [First, Second, Used] : Sinks) {
    if (auto Unpack = dyn_cast<UnpackOp>(First)) {
      auto Both = Emitter(earlierOf(First, Second))
                      .create<UnpackOp>(
                          Joints.lookup(Used),
                          doubled(Unpack.getLayout(), std::get<unsigned>(Used)),
                          Unpack.getSource());
      unsigned Count = First->getNumResults();
      First->replaceAllUsesWith(Both.getResults().take_front(Count));
      Second->replaceAllUsesWith(Both.getResults().drop_front(Count));
    } else {
      cast<FragmentStoreOp>(OpBuilder(laterOf(First, Second)).clone(*First))
          .getFragmentMutable()
          .set(Joints.lookup(Used));
    }
    First->erase();
    Second->erase();
  }
}

void Joiner::rollBack() {
  for (Value Whole : llvm::reverse(llvm::make_second_range(Joints))) {
    auto Received = Whole.getDefiningOp<FromEdgeOp>();
    Block *Home = Received ? Received.getArgument().getParentBlock() : nullptr;
    Whole.getDefiningOp()->erase();
    if (Home)
      Home->eraseArgument(Home->getNumArguments() - 1);
  }
}

bool Joiner::joinWithUsers(Value First, Value Second, bool Below) {
  Joiner J;
  bool Succeeded = bool(J.join(First, Second, Below));
  // The list grows on the way.
  for (size_t I = 0; Succeeded && I < J.Joints.size(); ++I)
    Succeeded = J.joinUsers(J.Joints.begin()[I].first);
  Succeeded = Succeeded && J.delayUnpacks();
  Succeeded ? J.commit() : J.rollBack();
  return Succeeded;
}
