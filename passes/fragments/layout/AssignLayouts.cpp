// Gives every fragment a layout, and converts where two must differ.
//
// Fragments that maps, edges and accumulation tie together form a class with
// one layout. MMAs that share a class in the same role form a group with
// one tiling: the cheapest for the loads, stores, packs and unpacks of its
// three matrices, weighted by loop depth.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/Elements.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/Passes.h"
#include "passes/fragments/layout/Access.h"
#include "passes/fragments/layout/Conversion.h"
#include "passes/fragments/layout/LaneSymmetry.h"
#include "passes/fragments/layout/TilingChoice.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace forge {
#define GEN_PASS_DEF_ASSIGNLAYOUTS
#include "passes/fragments/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

namespace {

struct FragmentClass {
  LayoutUses Uses;
  std::optional<LinearLayout> Layout;
};

class Assigner {
public:
  Assigner(LLVM::LLVMFuncOp Function, const KernelConfig &Config,
           const ControlFlow &Flow)
      : Function(Function), Config(Config), Flow(Flow) {}

  LogicalResult run();

private:
  FragmentClass &classOf(Value V) { return Classes[Ties.getLeaderValue(V)]; }
  uint64_t weightOf(Operation *Op) const;
  void tieFragments();
  void collectUses();
  SmallVector<SmallVector<MmaOp>> groupMmas();
  LogicalResult tileGroup(ArrayRef<MmaOp> Group);
  Value convert(Value Fragment, const LinearLayout &Layout, Operation *User);
  void convertResult(Value Result, const LinearLayout &Produced);
  void convertResults(Operation *Op);
  void convertOperands(Operation *Op);

  LLVM::LLVMFuncOp Function;
  const KernelConfig &Config;
  const ControlFlow &Flow;
  SmallVector<Value> Fragments;
  llvm::EquivalenceClasses<Value> Ties;
  llvm::MapVector<Value, FragmentClass> Classes;
  /// What each MMA needs for its matrices.
  DenseMap<Operation *, PerMatrix<LayoutAttr>> Needed;
  DenseMap<std::pair<Value, Type>, Value> Converted;
};

} // namespace

static Value fragmentOf(MmaOp Mma, Matrix X) { return operandOf(Mma, X).get(); }

uint64_t Assigner::weightOf(Operation *Op) const {
  return Flow.frequency(Op->getBlock());
}

void Assigner::tieFragments() {
  for (Operation &Op : Function.getBody().getOps()) {
    if (Op.getNumResults() != 1 || !isFragment(Op.getResult(0)))
      continue;
    Value Result = Fragments.emplace_back(Op.getResult(0));
    Ties.insert(Result);
    if (auto Mma = dyn_cast<MmaOp>(Op))
      Ties.unionSets(Result, Mma.getC());
    else if (isa<MapOp, ConvertLayoutOp>(Op))
      for (Value Input : llvm::make_filter_range(Op.getOperands(), isFragment))
        Ties.unionSets(Result, Input);
    else if (auto Edge = dyn_cast<FromEdgeOp>(Op))
      for (Value Sent : incomingValues(cast<BlockArgument>(Edge.getArgument())))
        Ties.unionSets(Result, Sent.getDefiningOp()->getOperand(0));
  }
  for (Value Fragment : Fragments)
    classOf(Fragment);
}

/// Registers that repeat, as a row's factor does, are converted once.
static LayoutAttr varyingLayout(PackOp Pack, const LaneSymmetry &Symmetry) {
  LinearLayout Layout = Symmetry.withCopies(Pack, Pack.getLayout().getValue());
  if (unsigned Bits = Pack.getType().getBits(); Bits == registerBits(Bits))
    Layout.Registers = withoutRepeats<Element>(
        Layout.Registers,
        ElementList::trace(Pack.getRegisters(), Bits).Elements);
  return LayoutAttr::get(Pack.getContext(), Layout);
}

void Assigner::collectUses() {
  LaneSymmetry Symmetry(Function, Config);
  // A loop's first iteration stands for all.
  ThreadTables<Value> Addresses(WarpSize, WarpSize, [&](Value Argument) {
    return ThreadTables<Value>::PhiGuess{*llvm::min_element(
        incomingValues(cast<BlockArgument>(Argument)), [&](Value A, Value B) {
          return Flow.loopDepth(A.getParentBlock()) <
                 Flow.loopDepth(B.getParentBlock());
        })};
  });
  for (Operation &Op : Function.getBody().getOps()) {
    std::optional<AccessPattern> Access = AccessPattern::of(&Op);
    if (!Access && !isa<PackOp, UnpackOp>(Op))
      continue;
    Value Fragment =
        isFragment(Op.getOperand(0)) ? Op.getOperand(0) : Op.getResult(0);
    LayoutUses &Uses = classOf(Fragment).Uses;
    unsigned Bits = fragmentType(Fragment).getBits();
    if (auto Load = dyn_cast<LdMatrixOp>(Op))
      Access->guessRowOffsets(Load, Addresses);
    if (Access)
      Uses.Accesses[*Access] += weightOf(&Op);
    else if (auto Pack = dyn_cast<PackOp>(Op))
      Uses.Layouts[{varyingLayout(Pack, Symmetry), Bits, LayoutUses::Packed}] +=
          weightOf(&Op);
    else
      Uses.Layouts[{cast<UnpackOp>(Op).getLayout(), Bits,
                    LayoutUses::Unpacked}] += weightOf(&Op);
  }
}

SmallVector<SmallVector<MmaOp>> Assigner::groupMmas() {
  auto Mmas = llvm::to_vector(Function.getBody().getOps<MmaOp>());
  llvm::EquivalenceClasses<Operation *> Groups;
  // Two of the three matrices' types and the instruction fix the whole shape.
  DenseMap<
      std::tuple<Value, unsigned, Type, Type, Attribute, unsigned, unsigned>,
      MmaOp>
      FirstUser;
  for (MmaOp Mma : Mmas)
    for (Matrix X : AllMatrices)
      Groups.unionSets(
          FirstUser
              .try_emplace({Ties.getLeaderValue(fragmentOf(Mma, X)), X,
                            Mma.getA().getType(), Mma.getB().getType(),
                            Mma.getInstructionAttr(), Mma.getGroup(),
                            Mma.getNumOperands()},
                           Mma)
              .first->second,
          Mma);
  llvm::MapVector<Operation *, SmallVector<MmaOp>> Members;
  for (MmaOp Mma : Mmas)
    Members[Groups.getLeaderValue(Mma)].push_back(Mma);
  return llvm::to_vector(llvm::make_second_range(Members));
}

LogicalResult Assigner::tileGroup(ArrayRef<MmaOp> Group) {
  MmaOp First = Group.front();
  std::optional<Tiling> Start = Tiling::of(First, Config);
  if (!Start)
    return First.emitError("the MMA has no instruction that suits it; run "
                           "select-instructions first");
  std::array<LayoutUses, 3> Uses;
  for (Matrix X : AllMatrices) {
    llvm::SmallPtrSet<FragmentClass *, 16> Seen;
    for (MmaOp Mma : Group) {
      FragmentClass &Class = classOf(fragmentOf(Mma, X));
      if (!Seen.insert(&Class).second)
        continue;
      if (Class.Layout)
        Uses[X].Layouts[{LayoutAttr::get(Mma.getContext(), *Class.Layout),
                         fragmentType(fragmentOf(Mma, X)).getBits(),
                         LayoutUses::Fixed}] += weightOf(Mma);
      else
        Uses[X].add(Class.Uses);
    }
  }
  Tiling Best = chooseTiling(*Start, Uses, Config);
  // An accumulator that is also an operand keeps the accumulator's layout.
  for (Matrix X : llvm::to_vector(llvm::reverse(matricesOf(First)))) {
    LinearLayout Layout = Best.fragmentLayout(X, fragmentLanes(Config));
    auto Attribute = LayoutAttr::get(First.getContext(), Layout);
    for (MmaOp Mma : Group) {
      Needed[Mma][X] = Attribute;
      Mma.setSwapped(Best.Swapped);
      if (FragmentClass &Class = classOf(fragmentOf(Mma, X)); !Class.Layout)
        Class.Layout = Layout;
    }
  }
  return success();
}

/// What a load or an MMA defines converts before the loop that uses it. Other
/// fragments may be defined where lanes of the warp are inactive.
Value Assigner::convert(Value Fragment, const LinearLayout &Layout,
                        Operation *User) {
  FragmentType Type = fragmentType(Fragment).withLayout(Layout);
  if (Type == Fragment.getType())
    return Fragment;
  Value &Result = Converted[{Fragment, Type}];
  if (Result && Flow.Dominators.properlyDominates(Result, User))
    return Result;
  Emitter E(User);
  Operation *Producer = Fragment.getDefiningOp();
  if (Producer->hasTrait<WarpAligned>() &&
      !Flow.isNoDeeper(User->getBlock(), Producer->getBlock()))
    E.setInsertionPointAfter(Producer);
  return Result = E.create<ConvertLayoutOp>(Type, Fragment);
}

void Assigner::convertResult(Value Result, const LinearLayout &Produced) {
  FragmentType Wanted = fragmentType(Result);
  if (Wanted.getLayout() == Produced)
    return;
  Result.setType(Wanted.withLayout(Produced));
  Emitter E(Result.getDefiningOp()->getNextNode());
  auto Convert = E.create<ConvertLayoutOp>(Wanted, Result);
  Result.replaceAllUsesExcept(Convert, Convert);
}

void Assigner::convertResults(Operation *Op) {
  if (auto Pack = dyn_cast<PackOp>(Op))
    convertResult(Pack, splitBetweenTwins(Pack.getLayout().getValue(),
                                          Pack.getType().getLayout(), Config));
  else if (isa<MmaOp>(Op))
    convertResult(Op->getResult(0), Needed[Op][MatrixD].getValue());
}

void Assigner::convertOperands(Operation *Op) {
  if (auto Unpack = dyn_cast<UnpackOp>(Op)) {
    Value Fragment = Unpack.getFragment();
    LinearLayout Wanted =
        splitBetweenTwins(Unpack.getLayout().getValue(),
                          fragmentType(Fragment).getLayout(), Config);
    Op->setOperand(0, convert(Fragment, Wanted, Op));
  } else if (auto Mma = dyn_cast<MmaOp>(Op)) {
    for (Matrix X : matricesOf(Mma))
      operandOf(Mma, X).set(
          convert(fragmentOf(Mma, X), Needed[Op][X].getValue(), Op));
  }
}

LogicalResult Assigner::run() {
  tieFragments();
  collectUses();
  for (ArrayRef<MmaOp> Group : groupMmas())
    if (failed(tileGroup(Group)))
      return failure();
  for (Value Fragment : Fragments) {
    FragmentClass &Class = classOf(Fragment);
    if (!Class.Layout)
      Class.Layout =
          chooseLayout(fragmentType(Fragment).getShape(), Class.Uses, Config);
    Fragment.setType(fragmentType(Fragment).withLayout(*Class.Layout));
  }
  auto Ops =
      llvm::to_vector(llvm::make_pointer_range(Function.getBody().getOps()));
  for (Operation *Op : Ops)
    convertResults(Op);
  for (Operation *Op : Ops)
    convertOperands(Op);
  return success();
}

namespace {

struct AssignLayouts : forge::impl::AssignLayoutsBase<AssignLayouts> {
  void runOnOperation() override {
    KernelConfig Config = getConfig(getOperation());
    for (LLVM::LLVMFuncOp Function : matrixFunctions(getOperation())) {
      if (!Config.Mapping) {
        Function.emitError("layouts need a wave mapping; run choose-mapping "
                           "first, or give --mapping");
        return signalPassFailure();
      }
      if (!Function.getBody().getOps<ConcatOp>().empty()) {
        Function.emitError("layouts have already been assigned");
        return signalPassFailure();
      }
      if (failed(Assigner(Function, Config,
                          getChildAnalysis<ControlFlow>(Function))
                     .run()))
        return signalPassFailure();
    }
  }
};

} // namespace
