// Keeps fragments whole between matrix ops, so that code which does not look at
// single elements does not fix their layout.
//
// Each pack asks where its registers came from. An unpack gives its fragment
// back, block arguments become one fragment argument, element-wise code becomes
// a forge.map, and one uniform value becomes a forge.splat.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/MeetingPlaces.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/Passes.h"
#include "passes/fragments/form/Accumulations.h"
#include "passes/fragments/form/ElementwiseCode.h"
#include "passes/fragments/form/PartialWarps.h"
#include <map>
#include <set>

namespace forge {
#define GEN_PASS_DEF_FORMFRAGMENTS
#include "passes/fragments/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

namespace {

/// Element-wise code over some inputs, operands before their users.
struct Expression {
  std::vector<ElementList> Inputs;
  std::vector<std::pair<ElementList, ElementwiseStep>> Steps;
  std::set<ElementList> Seen;
  /// In elements. One that repeats, as a row's factor does, converts once.
  size_t Fragments = 0, Conversions = 0;
};

/// Forms the fragments of one thread layout.
class Former {
public:
  Former(const Uniformity &Uniform, const MeetingPlaces &Places,
         ControlFlow &Flow, LayoutAttr Layout, LayoutSource Source)
      : Uniform(Uniform), Places(Places), Flow(Flow), Layout(Layout),
        Source(Source) {}

  /// The fragment that these elements make, usable before \p User.
  Value fragmentOf(const ElementList &List, Operation *User);
  /// Null if the elements cannot be, or already were, made one argument.
  Value promoteArguments(const ElementList &List);
  /// Gives the new arguments their incoming fragments.
  void completeEdges();
  /// Whether the elements are cheaper to compute as a fragment than those that
  /// they come from are to unpack.
  bool gainsAsFragment(const ElementList &List);

private:
  bool isUniform(const ElementList &List) const;
  Block *promotableAt(const ElementList &List) const;
  bool isWhole(const ElementList &List);
  bool comesFromFragment(const ElementList &List);
  bool reachesFragment(const ElementList &List, std::set<ElementList> &Visited);
  size_t elementsToConvert(const ElementList &List, unsigned Depth) const;
  void collect(const ElementList &List, Expression &Code, bool Exclusive);
  std::optional<Expression> findExpression(const ElementList &List);
  Value buildMap(const Expression &Code, Operation *User);
  Operation *hoist(const ElementList &List, Operation *User) const;
  void replaceArguments(const ElementList &List, Value Fragment, Emitter &E);

  const Uniformity &Uniform;
  const MeetingPlaces &Places;
  ControlFlow &Flow;
  LayoutAttr Layout;
  LayoutSource Source;
  std::map<ElementList, SmallVector<Value>> Formed;
  std::map<ElementList, bool> FromFragment;
  SmallVector<std::pair<ElementList, BlockArgument>> NewArguments;
};

} // namespace

bool Former::isUniform(const ElementList &List) const {
  Value First = List.Elements[0].Source;
  return llvm::all_equal(List.Elements) &&
         (!First || Uniform.isWarpUniform(First));
}

static bool fillsRegisters(const ElementList &List) {
  return List.Elements.size() * List.Bits % registerBits(List.Bits) == 0;
}

/// The block whose arguments can become one fragment, or null. Some elements
/// may be unpacked before it, where a branch leaves them as they are.
Block *Former::promotableAt(const ElementList &List) const {
  auto IsUnpacked = [](const Element &One) {
    return One.Source && One.Source.getDefiningOp<UnpackOp>();
  };
  ElementList Arguments = List;
  llvm::erase_if(Arguments.Elements, IsUnpacked);
  Block *B = Arguments.Elements.empty() ? nullptr : Arguments.argumentsOf();
  // Lanes that came by different edges would mix two fragments' elements.
  if (!B || !fillsRegisters(List) || !Uniform.runsWholeWarp(B) ||
      Uniform.hasDivergentJoin(B) ||
      List.countDistinct() != List.Elements.size())
    return nullptr;
  // The block may get an unpack, and those before it a pack.
  if (!Places.allows(B) || llvm::any_of(B->getPredecessors(), [&](Block *From) {
        return From->getNumSuccessors() > 1 && !Places.allows(From);
      }))
    return nullptr;
  for (Element One : llvm::make_filter_range(List.Elements, IsUnpacked))
    if (!Flow.Dominators.properlyDominates(One.Source.getParentBlock(), B))
      return nullptr;
  // A lane that is missing would hold some of the others' elements.
  return areOnlySeenByFullWarps(
             Uniform,
             llvm::map_to_vector(Arguments.Elements,
                                 [](const Element &One) { return One.Source; }))
             ? B
             : nullptr;
}

/// forward-ldmatrix will load these in any layout.
static bool comesFromLdMatrix(const ElementList &List) {
  return llvm::all_of(List.Elements, [](const Element &One) {
    auto Unpack = One.Source ? One.Source.getDefiningOp<UnpackOp>() : nullptr;
    return Unpack && Unpack.getFragment().getDefiningOp<LdMatrixOp>();
  });
}

bool Former::reachesFragment(const ElementList &List,
                             std::set<ElementList> &Visited) {
  if (auto Known = FromFragment.find(List); Known != FromFragment.end())
    return Known->second;
  if (!Visited.insert(List).second)
    return false;
  if (List.unpackedFragment(Layout.getValue()) || comesFromLdMatrix(List))
    return true;
  if (Block *B = promotableAt(List))
    return llvm::any_of(B->getUses(), [&](BlockOperand &Edge) {
      return reachesFragment(List.along(Edge), Visited);
    });
  std::optional<ElementwiseStep> Step = ElementwiseStep::match(List);
  return Step && llvm::any_of(Step->Operands, [&](const ElementList &Operand) {
           return reachesFragment(Operand, Visited);
         });
}

bool Former::comesFromFragment(const ElementList &List) {
  std::set<ElementList> Visited;
  bool Found = reachesFragment(List, Visited);
  if (!Found)
    for (const ElementList &Other : Visited)
      FromFragment[Other] = false;
  return FromFragment[List] = Found;
}

/// Whether the elements make a fragment with no conversion here.
bool Former::isWhole(const ElementList &List) {
  return fillsRegisters(List) && comesFromFragment(List) &&
         !ElementwiseStep::match(List);
}

/// The fewest that give \p List, which may be the product of a row's and a
/// column's factors.
size_t Former::elementsToConvert(const ElementList &List,
                                 unsigned Depth) const {
  size_t Whole = isUniform(List) ? 0 : List.countDistinct(), Parts = 0;
  std::optional<ElementwiseStep> Step;
  if (Depth && Whole == List.Elements.size())
    Step = ElementwiseStep::match(List);
  if (!Step)
    return Whole;
  for (const ElementList &Operand : Step->Operands)
    Parts += elementsToConvert(Operand, Depth - 1);
  return std::min(Whole, Parts);
}

/// With \p Exclusive, values that other code needs too are taken as inputs.
void Former::collect(const ElementList &List, Expression &Code,
                     bool Exclusive) {
  bool IsRoot = Code.Seen.empty();
  if (!Code.Seen.insert(List).second)
    return;
  std::optional<ElementwiseStep> Step;
  constexpr unsigned FactorDepth = 3;
  if (comesFromFragment(List) ||
      (!isUniform(List) &&
       elementsToConvert(List, FactorDepth) < List.countDistinct()))
    Step = ElementwiseStep::match(List);
  if (Step && (!Exclusive || IsRoot ||
               llvm::all_of(List.Elements, [](const Element &One) {
                 return One.Source.hasOneUse();
               }))) {
    for (const ElementList &Operand : Step->Operands)
      collect(Operand, Code, Exclusive);
    Code.Steps.emplace_back(List, std::move(*Step));
    return;
  }
  Code.Inputs.push_back(List);
  if (isWhole(List))
    Code.Fragments += List.Elements.size();
  else if (!isUniform(List))
    Code.Conversions += List.countDistinct();
}

/// Worth a map if it converts no more inputs than it spares fragments.
std::optional<Expression> Former::findExpression(const ElementList &List) {
  for (bool Exclusive : {false, true}) {
    Expression Code;
    collect(List, Code, Exclusive);
    bool CanPack = llvm::all_of(Code.Inputs, [&](const ElementList &Input) {
      return isUniform(Input) || fillsRegisters(Input);
    });
    if (!Code.Steps.empty() && Code.Fragments && CanPack &&
        Code.Conversions <= (Exclusive ? Code.Fragments : 0))
      return Code;
  }
  return std::nullopt;
}

bool Former::gainsAsFragment(const ElementList &List) {
  std::optional<Expression> Code = findExpression(List);
  return Code && Code->Conversions < List.Elements.size() &&
         Code->Fragments > List.Elements.size();
}

Value Former::buildMap(const Expression &Code, Operation *User) {
  Emitter E(User);
  auto IsConstant = [&](const ElementList &Input) {
    return isUniform(Input) && !Input.Elements[0].Source;
  };
  SmallVector<Value> Operands;
  for (const ElementList &Input : Code.Inputs)
    if (!IsConstant(Input))
      Operands.push_back(isUniform(Input)
                             ? Input.materialize(E, Input.Elements[0])
                             : fragmentOf(Input, User));
  return E.map(Operands, [&](ValueRange Arguments) {
    std::map<ElementList, Value> Values;
    auto Argument = Arguments.begin();
    for (const ElementList &Input : Code.Inputs)
      Values[Input] = IsConstant(Input)
                          ? Input.materialize(E, Input.Elements[0])
                          : *Argument++;
    Value Last;
    for (const auto &[Results, Step] : Code.Steps)
      Last = Values[Results] =
          Step.apply(E, llvm::map_to_vector(Step.Operands,
                                            [&](const ElementList &Operand) {
                                              return Values.at(Operand);
                                            }));
    return Last;
  });
}

/// LLVM will not move a conversion out of a loop, since it crosses lanes.
Operation *Former::hoist(const ElementList &List, Operation *User) const {
  Operation *Best = User;
  for (Block *B = Flow.immediateDominator(User->getBlock()); B;
       B = Flow.immediateDominator(B)) {
    if (llvm::any_of(List.Elements, [&](Element One) {
          return One.Source &&
                 !Flow.Dominators.dominates(One.Source.getParentBlock(), B);
        }))
      break;
    if (Flow.loopDepth(B) < Flow.loopDepth(Best->getBlock()) &&
        Uniform.runsWholeWarp(B) && Places.allows(B))
      Best = B->getTerminator();
  }
  return Best;
}

Value Former::fragmentOf(const ElementList &List, Operation *User) {
  // A splat is not shared, since that would tie its users to one layout.
  if (isUniform(List)) {
    Emitter E(User);
    return E.create<SplatOp>(Layout.getFragmentType(List.Bits),
                             List.materialize(E, List.Elements[0]));
  }
  if (Value Fragment = List.unpackedFragment(Layout.getValue()))
    return Fragment;
  for (Value Fragment : Formed[List])
    if (Flow.Dominators.properlyDominates(Fragment, User))
      return Fragment;
  if (comesFromFragment(List))
    if (Value Fragment = promoteArguments(List))
      return Fragment;

  User = hoist(List, User);
  Emitter E(User);
  std::optional<Expression> Code = findExpression(List);
  return Formed[List].emplace_back(
      Code ? buildMap(*Code, User)
           : E.create<PackOp>(List.materializeRegisters(E), List.Bits, Layout,
                              Source));
}

void Former::replaceArguments(const ElementList &List, Value Fragment,
                              Emitter &E) {
  unsigned Bits = List.Bits, Width = registerBits(Bits);
  auto Unpack = E.create<UnpackOp>(Fragment, Layout, Source);
  std::map<Element, Element> Unpacked;
  for (auto [Slot, One] : llvm::enumerate(List.Elements))
    Unpacked[One] = {Unpack.getResult(Slot * Bits / Width),
                     unsigned(Slot * Bits % Width)};

  for (const Element &One : List.Elements) {
    if (One.Offset || !isa<BlockArgument>(One.Source))
      continue;
    unsigned Size = bitWidth(One.Source.getType());
    ElementList Parts{Bits};
    for (unsigned Offset = 0; Unpacked.contains({One.Source, Offset});
         Offset += Bits)
      Parts.Elements.push_back(Unpacked[{One.Source, Offset}]);
    // An argument that holds more than these elements stays as it is.
    if (Parts.Elements.size() * Bits != Size)
      continue;
    replaceWithBitcasts(
        One.Source,
        E.joinBits(fillsRegisters(Parts)
                       ? Parts.materializeRegisters(E)
                       : llvm::map_to_vector(Parts.Elements, [&](Element Part) {
                           return Parts.materialize(E, Part);
                         })));
  }
}

Value Former::promoteArguments(const ElementList &List) {
  Block *B = promotableAt(List);
  if (!B || !Formed[List].empty())
    return {};
  Emitter E(&B->front());
  BlockArgument Argument = B->addArgument(
      LLVM::LLVMTargetExtType::get(E.getContext(), "forge.fragment", {}, {}),
      E.getLoc());
  NewArguments.emplace_back(List, Argument);
  Value Fragment =
      E.create<FromEdgeOp>(Layout.getFragmentType(List.Bits), Argument);
  replaceArguments(List, Fragment, E);
  return Formed[List].emplace_back(Fragment);
}

void Former::completeEdges() {
  // In order, since each operand is appended. The list grows on the way.
  for (size_t I = 0; I < NewArguments.size(); ++I) {
    auto [List, Argument] = NewArguments[I];
    for (BlockOperand &Edge : Argument.getOwner()->getUses()) {
      Operation *Branch = Edge.getOwner();
      Value Fragment = fragmentOf(List.along(Edge), Branch);
      passedAlong(Edge).append(
          Emitter(Branch).create<ToEdgeOp>(Fragment).getResult());
    }
  }
  NewArguments.clear();
}

/// The unpacks whose every element \p Edge passes on, each with the block
/// arguments that receive them.
static SmallVector<std::pair<UnpackOp, ElementList>>
fragmentsPassedBy(BlockOperand &Edge) {
  SuccessorOperands Passed = passedAlong(Edge);
  llvm::MapVector<UnpackOp, ElementList> Received;
  for (BlockArgument Argument : Edge.get()->getArguments()) {
    unsigned Size = bitWidth(Argument.getType());
    if (!Size || Argument.use_empty())
      continue;
    Value Incoming = Passed[Argument.getArgNumber()];
    Value First = traceElement(Incoming, 0, 1).Source;
    auto Unpack = First ? First.getDefiningOp<UnpackOp>() : nullptr;
    if (!Unpack || Unpack.getFragment().getDefiningOp<LdMatrixOp>())
      continue;
    ElementList &List = Received[Unpack];
    unsigned Bits = List.Bits = Unpack.getFragment().getType().getBits();
    List.Elements.resize(Unpack.getLayout().getValue().size(Dim::Register));
    for (unsigned Offset = 0; Offset + Bits <= Size; Offset += Bits) {
      Element From = traceElement(Incoming, Offset, Bits);
      auto Register = dyn_cast_if_present<OpResult>(From.Source);
      if (Register && Register.getOwner() == Unpack && From.Offset % Bits == 0)
        List.Elements[(Register.getResultNumber() * registerBits(Bits) +
                       From.Offset) /
                      Bits] = {Argument, Offset};
    }
  }
  Received.remove_if([](auto &Entry) { return !Entry.second.argumentsOf(); });
  return Received.takeVector();
}

static ElementList elementsOf(PackOp Pack) {
  return ElementList::trace(Pack.getRegisters(), Pack.getType().getBits());
}

static void formFragments(LLVM::LLVMFuncOp Function,
                          const KernelConfig &Config) {
  Uniformity Uniform(Function, Config);
  if (separateLoopExits(Uniform))
    Uniform = Uniformity(Function, Config);
  MeetingPlaces Places(Uniform);
  ControlFlow Flow(Function);
  std::map<std::pair<const void *, LayoutSource>, Former> Formers;
  auto FormerFor = [&](auto Op) -> Former & {
    return Formers
        .try_emplace({Op.getLayout().getAsOpaquePointer(), Op.getSource()},
                     Uniform, Places, Flow, Op.getLayout(), Op.getSource())
        .first->second;
  };

  auto Conversions = [&] {
    return llvm::count_if(Function.getOps(), llvm::IsaPred<PackOp, UnpackOp>);
  };
  auto Before = Conversions();
  SmallVector<PackOp> Sums = packAccumulations(Function, Uniform, Flow);
  for (PackOp Pack : Sums) {
    Former &F = FormerFor(Pack);
    if (ElementList List = elementsOf(Pack); F.gainsAsFragment(List)) {
      Pack.replaceAllUsesWith(F.fragmentOf(List, Pack));
      F.completeEdges();
    } else {
      for (Operation *User : Pack->getUsers())
        if (isa<UnpackOp>(User))
          User->replaceAllUsesWith(Pack.getRegisters());
    }
  }
  for (PackOp Pack : llvm::to_vector(Function.getBody().getOps<PackOp>())) {
    if (llvm::is_contained(Sums, Pack))
      continue;
    Former &F = FormerFor(Pack);
    Pack.replaceAllUsesWith(F.fragmentOf(elementsOf(Pack), Pack));
    F.completeEdges();
  }

  // A result that leaves a loop is unpacked after the loop, not in each
  // iteration.
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Block &B : Function)
      for (BlockOperand &Edge : B.getUses())
        for (auto &[Unpack, List] : fragmentsPassedBy(Edge)) {
          Former &F = FormerFor(Unpack);
          Changed |= bool(F.promoteArguments(List));
          F.completeEdges();
        }
  eraseDeadCode(Function);
  InFlightDiagnostic Remark = emitRemark(Function.getLoc());
  Remark << "fragments stay whole: " << Conversions() << " of " << Before
         << " packs and unpacks remain";
  if (Conversions())
    Remark << ", where threads treat their elements differently";
}

namespace {

struct FormFragments : forge::impl::FormFragmentsBase<FormFragments> {
  void runOnOperation() override {
    for (LLVM::LLVMFuncOp Function : matrixFunctions(getOperation()))
      formFragments(Function, getConfig(getOperation()));
  }
};

} // namespace
