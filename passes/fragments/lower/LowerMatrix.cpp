// Replaces each fragment by the registers that one hardware lane holds of it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/WarpOps.h"
#include "passes/fragments/Elements.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/Passes.h"
#include "passes/fragments/layout/Conversion.h"
#include "passes/fragments/layout/LaneSymmetry.h"
#include "passes/fragments/lower/Lowering.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/TypeSwitch.h"

namespace forge {
#define GEN_PASS_DEF_LOWERMATRIX
#include "passes/fragments/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

namespace {

/// The old ops stay until the end, so that what is known about the uniformity
/// of their results still holds.
class FunctionLowering {
public:
  FunctionLowering(LLVM::LLVMFuncOp Function, const KernelConfig &Config)
      : Function(Function), Config(Config), Lanes(Function, Config),
        Symmetry(Function, Config) {}

  void run();

private:
  void lower(Operation *Op);
  Registers lowerPack(Emitter &E, PackOp Pack);
  Registers lowerFromEdge(Emitter &E, FromEdgeOp Edge);
  void lowerUnpack(Emitter &E, UnpackOp Unpack);
  void replace(ValueRange Old, ValueRange New);
  /// The register bit that the twins split, or zero if both hold everything.
  Coord twinSlot(FragmentType Type) const;

  LLVM::LLVMFuncOp Function;
  const KernelConfig &Config;
  LaneBuilder Lanes;
  LaneSymmetry Symmetry;
  DenseMap<Value, Registers> Held;
  SmallVector<std::pair<Value, Value>> Replacements;
};

} // namespace

Coord FunctionLowering::twinSlot(FragmentType Type) const {
  std::optional<unsigned> Twin = twinLaneBit(Config);
  return Twin ? Type.getLayout().Lanes[*Twin] : Coord();
}

Registers FunctionLowering::lowerPack(Emitter &E, PackOp Pack) {
  FragmentType Type = Pack.getType();
  ArrayRef<Coord> From = Pack.getLayout().getValue().Registers;
  Registers Whole{Type.getBits(), 1U << From.size(), Pack.getRegisters()};
  // Equal registers become one value, so that a conversion sees them repeat.
  std::map<Element, Value> Equal;
  for (Value &Word : Whole.Words)
    Word =
        Equal.try_emplace(traceElement(Word, 0, bitWidth(Word.getType())), Word)
            .first->second;
  DenseMap<std::pair<Value, Value>, Value> Selected;
  Registers Mine = Whole.rearrange(E, From, Type.getLayout().Registers);
  if (Coord Split = twinSlot(Type)) {
    Registers Other =
        Whole.rearrange(E, From, Type.getLayout().Registers, Split);
    for (auto [First, Second] : llvm::zip(Mine.Words, Other.Words)) {
      Value &Both = Selected[{First, Second}];
      First = Both = Both ? Both : E.create<TwinSelectOp>(First, Second);
    }
  }
  return Mine;
}

void FunctionLowering::lowerUnpack(Emitter &E, UnpackOp Unpack) {
  FragmentType Type = Unpack.getFragment().getType();
  Registers Whole = Held.at(Unpack.getFragment());
  auto Slots = Type.getLayout().Registers;
  if (Coord Split = twinSlot(Type)) {
    std::array<Registers, 2> Halves = {Whole, Whole};
    for (auto [Twin, Half] : llvm::enumerate(Halves))
      for (Value &Word : Half.Words)
        Word = E.create<TwinValueOp>(Word, Twin);
    Whole = Registers::concat(E, Halves);
    Slots.push_back(Split);
  }
  replace(
      Unpack.getResults(),
      Whole.rearrange(E, Slots, Unpack.getLayout().getValue().Registers).Words);
}

Registers FunctionLowering::lowerFromEdge(Emitter &E, FromEdgeOp Edge) {
  unsigned Bits = Edge.getType().getBits();
  unsigned Count = Edge.getType().getLayout().size(Dim::Register);
  unsigned Words = registerCount(Count, Bits);
  Type Word = E.getIntegerType(registerBits(Bits));
  Edge.getArgument().setType(Words == 1 ? Word : VectorType::get(Words, Word));
  return {Bits, Count, E.splitBits(Edge.getArgument(), registerBits(Bits))};
}

void FunctionLowering::replace(ValueRange Old, ValueRange New) {
  for (auto [From, To] : llvm::zip_equal(Old, New))
    Replacements.emplace_back(From, To);
}

void FunctionLowering::lower(Operation *Op) {
  Emitter E(Op);
  auto Input = [&](unsigned I) { return Held.at(Op->getOperand(I)); };
  auto Define = [&](Registers R) { Held[Op->getResult(0)] = std::move(R); };
  llvm::TypeSwitch<Operation *>(Op)
      .Case([&](PackOp Pack) { Define(lowerPack(E, Pack)); })
      .Case([&](UnpackOp Unpack) { lowerUnpack(E, Unpack); })
      .Case([&](MapOp Map) {
        Define(lowerMap(
            E, Map,
            [&](Value Input) -> const Registers & { return Held.at(Input); },
            Config));
      })
      .Case([&](FromEdgeOp Edge) { Define(lowerFromEdge(E, Edge)); })
      .Case([&](ToEdgeOp Edge) {
        replace(Edge.getResult(), E.makeVector(Input(0).Words));
      })
      .Case([&](SplatOp Splat) {
        SmallVector<Value> Copies(
            Splat.getType().getLayout().size(Dim::Register),
            Splat.getElement());
        Define(Registers::fromParts(E, Splat.getType().getBits(), Copies));
      })
      .Case([&](ConvertLayoutOp Convert) {
        LinearLayout From = Convert.getFragment().getType().getLayout();
        if (auto Pack = Convert.getFragment().getDefiningOp<PackOp>())
          From = Symmetry.withCopies(Pack, From);
        Define(convertLayout(E, Lanes, Input(0), From,
                             Convert.getType().getLayout()));
      })
      .Case([&](ConcatOp Concat) {
        auto Slots = Concat.getLeft().getType().getLayout().Registers;
        Slots.push_back({0, Concat.getLeft().getType().getColumns()});
        Define(
            Registers::concat(E, {Input(0), Input(1)})
                .rearrange(E, Slots, Concat.getType().getLayout().Registers));
      })
      .Case([&](MmaOp Mma) {
        PerMatrix<Registers> Operands;
        for (Matrix X : matricesOf(Mma))
          Operands[X] = Held.at(operandOf(Mma, X).get());
        Define(lowerMma(E, Lanes, Mma, *Tiling::of(Mma, Config), Operands));
      })
      .Case([&](GatherOp Gather) { Define(lowerGather(E, Lanes, Gather)); })
      .Case<FragmentLoadOp, LdMatrixOp>(
          [&](auto) { Define(lowerLoad(E, Lanes, Op)); })
      .Case<FragmentStoreOp, StMatrixOp>(
          [&](auto) { lowerStore(E, Lanes, Op, Input(0)); });
}

static bool isFragmentOp(Operation &Op) {
  return llvm::any_of(Op.getOperands(), isFragment) ||
         llvm::any_of(Op.getResults(), isFragment);
}

void FunctionLowering::run() {
  SmallVector<Operation *> Ops;
  for (Block *B : llvm::ReversePostOrderTraversal(&Function.front()))
    for (Operation &Op : llvm::make_filter_range(*B, isFragmentOp))
      Ops.push_back(&Op);
  // Gathers look at what lies between their loads, so they come first.
  std::stable_partition(Ops.begin(), Ops.end(), llvm::IsaPred<GatherOp>);
  for (Operation *Op : Ops)
    lower(Op);
  // Backwards, since a replacement may be a register of an earlier unpack.
  for (auto [From, To] : llvm::reverse(Replacements))
    From.replaceAllUsesWith(To);
  for (Operation *Op : llvm::reverse(Ops))
    Op->erase();
  eraseDeadCode(Function);
}

/// Whether assign-layouts has been here, under the same mapping.
static bool isReady(Operation &Op, const KernelConfig &Config) {
  for (Value Result : llvm::make_filter_range(Op.getResults(), isFragment))
    if (!Config.Mapping || !fragmentType(Result).getLayoutAttr() ||
        1U << fragmentType(Result).getLayout().Lanes.size() !=
            fragmentLanes(Config))
      return false;
  auto Mma = dyn_cast<MmaOp>(Op);
  std::optional<Tiling> T = Mma ? Tiling::of(Mma, Config) : std::nullopt;
  return !Mma ||
         (T && llvm::all_of(matricesOf(Mma), [&](Matrix X) {
            LayoutAttr Given =
                fragmentType(operandOf(Mma, X).get()).getLayoutAttr();
            return Given && Given.getValue() ==
                                T->fragmentLayout(X, fragmentLanes(Config));
          }));
}

namespace {

struct LowerMatrix : forge::impl::LowerMatrixBase<LowerMatrix> {
  void runOnOperation() override {
    KernelConfig Config = getConfig(getOperation());
    for (LLVM::LLVMFuncOp Function : matrixFunctions(getOperation())) {
      for (Operation &Op : Function.getBody().getOps())
        if (!isReady(Op, Config)) {
          Op.emitOpError("has no layout for this mapping; run assign-layouts "
                         "first");
          return signalPassFailure();
        }
      FunctionLowering(Function, Config).run();
    }
    getOperation().walk([](WholeWarpOp Op) { Op.erase(); });
  }
};

} // namespace
