// Chooses the MMAs to join: along M and N those that share an operand, and
// along K those that accumulate one sum. Passes.td says when each rule applies.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/Elements.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/Passes.h"
#include "passes/fragments/join/Joiner.h"
#include "passes/fragments/layout/Access.h"
#include "passes/fragments/layout/Tiling.h"
#include <map>
#include <set>

namespace forge {
#define GEN_PASS_DEF_JOINMMA
#include "passes/fragments/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

/// The M and N of every matrix instruction.
constexpr unsigned InstructionSide = 16;

/// The one user of an mma.sync that is still between packs and an unpack.
static UnpackOp unpackOf(MmaOp Mma) {
  auto Unpack =
      Mma->hasOneUse() ? dyn_cast<UnpackOp>(*Mma->user_begin()) : nullptr;
  return Unpack && Unpack.getSource() == LayoutSource::Specified &&
                 Unpack->getBlock() == Mma->getBlock() &&
                 llvm::all_of(Mma.getOperands().take_front(3),
                              [](Value V) { return V.getDefiningOp<PackOp>(); })
             ? Unpack
             : nullptr;
}

static PackOp packOf(MmaOp Mma, Matrix X) {
  return operandOf(Mma, X).get().getDefiningOp<PackOp>();
}

static ElementList registersOf(MmaOp Mma, Matrix X) {
  PackOp Pack = packOf(Mma, X);
  return ElementList::trace(Pack.getRegisters(),
                            registerBits(Pack.getType().getBits()));
}

/// The operands that have been stacked, by their first registers.
using StackedPairs = std::set<std::pair<Element, Element>>;

/// Keeps the order that made the registers, or that other MMAs gave them, so
/// that they need no shuffling. Kernels often go back and forth along a row.
static void putInOrder(MmaOp &First, MmaOp &Second, Matrix Own,
                       StackedPairs &Stacked) {
  auto Key = [](MmaOp Mma, Matrix X) {
    return registersOf(Mma, X).Elements[0];
  };
  bool Reversed = Stacked.contains({Key(Second, Own), Key(First, Own)});
  for (Matrix X : {Own, MatrixD}) {
    auto A = dyn_cast_if_present<OpResult>(Key(First, X).Source);
    auto B = dyn_cast_if_present<OpResult>(Key(Second, X).Source);
    if (A && B && A.getOwner() == B.getOwner())
      Reversed = A.getResultNumber() > B.getResultNumber();
  }
  if (Reversed)
    std::swap(First, Second);
  Stacked.emplace(Key(First, Own), Key(Second, Own));
}

/// The MMA of the same kind and block whose result only \p Mma accumulates.
static MmaOp previousInChain(MmaOp Mma) {
  auto Previous = Mma.getC().getDefiningOp<MmaOp>();
  return Previous && Previous->hasOneUse() && areIsomorphic(Previous, Mma)
             ? Previous
             : nullptr;
}

/// The tiling of two of \p Mma in one instruction, if that is faster and their
/// operands can stay in their lanes.
static std::optional<Tiling> widerTiling(MmaOp Mma,
                                         const KernelConfig &Config) {
  MmaSpec Spec = specOf(Mma);
  std::optional<Tiling> T = Tiling::of(Mma, Config);
  if (!T || T->isConstrained() || !T->Instruction->usesMatrixCores() ||
      !underfillsInstruction(Spec, Config))
    return std::nullopt;
  LinearLayout A = T->fragmentLayout(MatrixA, T->Instruction->lanes());
  A.Registers.push_back({0, Spec.K});
  T->Size[AxisK] = Spec.K *= 2;
  Selection Choice = *selectInstruction(Spec, rulesFor(Config));
  if (Choice.A != Spec.Math.A || Choice.B != Spec.Math.B ||
      !Choice.Instruction->isSymmetric())
    return std::nullopt;
  T->Instruction = Choice.Instruction;
  T->placeLike(A, Mma.getB().getType().getLayout());
  return T->tileLayout(MatrixA).Lanes == A.Lanes ? T : std::nullopt;
}

namespace {

class JoinMma : public forge::impl::JoinMmaBase<JoinMma> {
  void runOnOperation() override;
  void fillInstructions(Block &B, Matrix Shared);
  bool joinColumnMajorLoads(LLVM::LLVMFuncOp Function);
  bool joinLoadsAlongK(MmaOp First, MmaOp Second, Joiner &Loads);
  bool joinRegistersAlongK(MmaOp First, MmaOp Second);
  void explainMisses(MmaOp Mma);
  InFlightDiagnostic joined(Location Where) {
    HasDeadCode = true;
    return emitRemark(Where) << "joined ";
  }

  KernelConfig Config;
  bool HasDeadCode = false;
};

} // namespace

/// Joins the MMAs that share an operand, and would each leave half of an
/// instruction idle.
void JoinMma::fillInstructions(Block &B, Matrix Shared) {
  Matrix Own = Shared == MatrixA ? MatrixB : MatrixA;
  // For each shared operand, the last MMA that has no partner yet.
  std::map<ElementList, MmaOp> Waiting;
  StackedPairs Stacked;
  for (MmaOp Mma : llvm::to_vector(B.getOps<MmaOp>())) {
    if (!unpackOf(Mma) ||
        packOf(Mma, Own).getType().getRows() >= InstructionSide)
      continue;
    MmaOp &Entry = Waiting[registersOf(Mma, Shared)];
    MmaOp First = std::exchange(Entry, Mma), Second = Mma;
    // A key may name the results of an unpack that has since been replaced.
    if (!First || !areIsomorphic(First, Second) ||
        registersOf(First, Shared) != registersOf(Second, Shared) ||
        llvm::any_of(AllMatrices, [&](Matrix X) {
          return !areIsomorphic(packOf(First, X), packOf(Second, X));
        }))
      continue;
    // An earlier join may have sunk one past the other.
    if (Second->isBeforeInBlock(First))
      std::swap(First, Second);
    if (!areIsomorphic(unpackOf(First), unpackOf(Second)) ||
        !sinkWithUsers(unpackOf(First), unpackOf(Second)))
      continue;
    operandOf(Second, Shared).set(packOf(First, Shared));
    putInOrder(First, Second, Own, Stacked);
    if (Joiner::joinWithUsers(First, Second, /*Below=*/Own == MatrixA)) {
      joined(Mma.getLoc()) << "two MMAs along " << (Own == MatrixA ? "M" : "N")
                           << ", which each filled half of an instruction";
      Entry = nullptr;
    }
  }
}

/// Whether a lane loads each element of this operand of an MMA alone.
static bool loadsSingleElements(Operation *Op, const KernelConfig &Config) {
  std::optional<AccessPattern> Access = AccessPattern::of(Op);
  return Access && Access->ColumnMajor && Access->ElementBits <= 16 &&
         !Access->canTranspose(Config) &&
         llvm::any_of(Op->getUsers(), llvm::IsaPred<MmaOp, MapOp, ToEdgeOp>);
}

/// In one tile of a column-major operand, a lane needs one element of each
/// column. In four tiles taken as one, it can hold four neighbours instead.
bool JoinMma::joinColumnMajorLoads(LLVM::LLVMFuncOp Function) {
  constexpr size_t MostTried = 8, MostRows = 64;
  SmallVector<Value> Loads;
  for (Operation &Op : Function.getBody().getOps())
    if (loadsSingleElements(&Op, Config) &&
        fragmentType(Op.getResult(0)).getRows() < MostRows)
      Loads.push_back(Op.getResult(0));
  // Narrow ones first, so that neighbours pair before pairs do.
  llvm::stable_sort(Loads, [](Value A, Value B) {
    return fragmentType(A).getRows() < fragmentType(B).getRows();
  });
  for (auto [Index, First] : llvm::enumerate(Loads))
    for (Value Second :
         ArrayRef(Loads).drop_front(Index + 1).take_front(MostTried))
      if (Joiner::joinWithUsers(First, Second, /*Below=*/true)) {
        joined(First.getLoc()) << "two tiles of a column-major operand, and "
                                  "their MMAs, for wider loads";
        return true;
      }
  return false;
}

bool JoinMma::joinLoadsAlongK(MmaOp First, MmaOp Second, Joiner &Loads) {
  auto Join = [&](Value Left, Value Right) {
    // Sparse and scaled MMAs cannot join once they have layouts.
    if (!isa_and_present<FragmentLoadOp, LdMatrixOp, GatherOp>(
            Left.getDefiningOp()) &&
        (Second.isPlain() || !Left.getDefiningOp<PackOp>()))
      return Value();
    Value Both = Loads.join(Left, Right, /*Below=*/false);
    HasDeadCode |= bool(Both);
    return Both;
  };
  if (!gainsFromWiderK(specOf(Second), Config))
    return false;
  SmallVector<Value> Operands;
  for (Matrix X : matricesOf(Second)) {
    Value Right = operandOf(Second, X).get();
    if (Operands.emplace_back(
            X == MatrixD ? Right : Join(operandOf(First, X).get(), Right)))
      continue;
    emitRemark(Second.getLoc()) << "loads are not joined along K: an operand "
                                   "is not loaded, or a store is in between";
    return false;
  }
  for (auto [Operand, Whole] : llvm::zip(Second->getOpOperands(), Operands))
    Operand.set(Whole);
  joined(Second.getLoc()) << "two MMAs along K, for wider loads";
  return true;
}

bool JoinMma::joinRegistersAlongK(MmaOp First, MmaOp Second) {
  std::optional<Tiling> T = widerTiling(Second, Config);
  if (!T)
    return false;
  for (Matrix X : {MatrixA, MatrixB}) {
    OpOperand &Right = operandOf(Second, X);
    FragmentType Whole =
        fragmentType(Right.get())
            .doubled(/*Below=*/false)
            .withLayout(T->fragmentLayout(X, fragmentLanes(Config)));
    Right.set(Emitter(Second).create<ConcatOp>(Whole, operandOf(First, X).get(),
                                               Right.get()));
  }
  Second.setInstruction(StringRef(T->Instruction->Name));
  joined(Second.getLoc()) << "two MMAs along K, to fill "
                          << T->Instruction->Name;
  return true;
}

void JoinMma::explainMisses(MmaOp Mma) {
  auto Missed = [&](StringRef Along) {
    return emitRemark(Mma.getLoc())
           << "not joined along " << Along << ": the " << describe(specOf(Mma));
  };
  if (!runsOnMatrixCores(specOf(Mma), Config))
    return;
  if (std::min(Mma.getM(), Mma.getN()) < InstructionSide)
    Missed("M or N") << " fills only part of an instruction, but no "
                        "independent mma.sync near it shares an operand";
  if (underfillsInstruction(specOf(Mma), Config))
    Missed("K") << " could use a wider instruction, but no MMA with the same "
                   "layouts continues its sum";
  for (Value Operand : {Mma.getA(), Mma.getB()})
    if (Operation *Load = Operand.getDefiningOp();
        Load && loadsSingleElements(Load, Config) &&
        fragmentType(Operand).getRows() <= InstructionSide)
      Missed("M or N") << " loads a column-major operand by single elements, "
                          "but no adjacent tile is used in the same way";
}

void JoinMma::runOnOperation() {
  // Each join of tiles walks the function, so their number is bounded.
  constexpr unsigned MostTileJoins = 32;
  Config = getConfig(getOperation());
  for (LLVM::LLVMFuncOp Function : matrixFunctions(getOperation())) {
    auto Mmas = [&] { return llvm::to_vector(Function.getOps<MmaOp>()); };
    auto Sweep = [&] {
      if (std::exchange(HasDeadCode, false))
        eraseDeadCode(Function);
    };
    bool HasLayouts = llvm::any_of(Function.getOps(), [](Operation &Op) {
      return llvm::any_of(Op.getResults(), [](Value V) {
        return isFragment(V) && fragmentType(V).getLayoutAttr();
      });
    });
    if (!HasLayouts) {
      for (Block &B : Function)
        for (Matrix Shared : {MatrixA, MatrixB})
          fillInstructions(B, Shared);
      Sweep();
      for (unsigned I = 0; I < MostTileJoins && joinColumnMajorLoads(Function);
           ++I)
        Sweep();
    }
    Joiner Loads;
    for (MmaOp Second : Mmas())
      while (MmaOp First = previousInChain(Second)) {
        if (!(HasLayouts ? joinRegistersAlongK(First, Second)
                         : joinLoadsAlongK(First, Second, Loads)))
          break;
        Second.getCMutable().set(First.getC());
        First.erase();
      }
    Sweep();
    if (HasLayouts) {
      llvm::for_each(Mmas(), [&](MmaOp Mma) { explainMisses(Mma); });
      recordInstructions(getOperation());
    }
  }
}
