// Chooses each MMA's instruction, and rewrites the MMA into plain ones
// that it can do, with element-wise code before and after.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/Uniformity.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/Passes.h"
#include "passes/fragments/layout/BlockScales.h"
#include "passes/fragments/layout/InstructionChoice.h"
#include "passes/fragments/layout/Widening.h"
#include "llvm/Support/FormatVariadic.h"

namespace forge {
#define GEN_PASS_DEF_SELECTINSTRUCTIONS
#include "passes/fragments/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

namespace {

/// Rewrites one MMA. LLVM later merges the widening of shared operands.
class Legalizer {
public:
  Legalizer(MmaOp Mma, const Selection &Choice)
      : E(Mma), Original(Mma), Math(Mma.getArithmetic()), Choice(Choice) {}

  Value rewrite(Value A, Value B, Value C);

private:
  Value splat(FragmentType Type, int64_t Element) {
    return E.create<SplatOp>(Type, E.integer(Type.getBits(), Element));
  }
  Value flip(Value Fragment, int64_t Bits) {
    return E.map(Fragment,
                 [&](ValueRange In) { return E.bitXor(In[0], Bits); });
  }
  Value widened(Value Fragment, Format From, Format To);
  Value multiply(Value A, Format AFormat, Value B, Format BFormat, Value C);
  Value multiplyAndRound(Value A, Value B, Value C);
  void addSparsityAndScales(MmaOp Mma);

  Emitter E;
  MmaOp Original;
  Arithmetic Math;
  const Selection &Choice;
};

} // namespace

Value Legalizer::widened(Value Fragment, Format From, Format To) {
  if (From == To && From != Format::TF32)
    return Fragment;
  return E.map(Fragment,
               [&](ValueRange In) { return widen(E, In[0], From, To); });
}

/// Each MMA gets its own gathers, which can then have its layouts.
void Legalizer::addSparsityAndScales(MmaOp Mma) {
  auto Copy = [&](Value Gathered) {
    return OpBuilder(Mma).clone(*Gathered.getDefiningOp())->getResult(0);
  };
  if (Original.getSparsity()) {
    Mma.getSparsityMutable().assign(Copy(Original.getSparsity()));
    Mma.setUnordered(Original.getUnordered());
  }
  if (Choice.Scales == Scaling::ByInstruction) {
    Mma.getAScaleMutable().assign(Copy(Original.getAScale()));
    Mma.getBScaleMutable().assign(Copy(Original.getBScale()));
    Mma.setScaleFormat(Original.getScaleFormat());
  }
}

Value Legalizer::multiply(Value A, Format AFormat, Value B, Format BFormat,
                          Value C) {
  // As a signed byte, x ^ 128 is x - 128. So x * y = (x ^ 128) * y - -128 * y.
  bool OffsetA = AFormat == Format::U8 && Choice.A == Format::S8;
  if (OffsetA || (BFormat == Format::U8 && Choice.B == Format::S8)) {
    auto With = [&](Value Operand, Value Sum) {
      return OffsetA ? multiply(Operand, Format::S8, B, BFormat, Sum)
                     : multiply(A, AFormat, Operand, Format::S8, Sum);
    };
    Value Unsigned = OffsetA ? A : B;
    Value Main = With(flip(Unsigned, 128), C);
    Value Offset128 = splat(fragmentType(Unsigned), -128);
    Value Excess = With(Offset128, splat(fragmentType(C), 0));
    return E.map({Main, Excess}, [&](ValueRange In) {
      return E.create<LLVM::SubOp>(In[0], In[1]);
    });
  }
  A = widened(A, AFormat, Choice.A);
  B = widened(B, BFormat, Choice.B);
  auto Mma = E.create<MmaOp>(
      A, B, C,
      Arithmetic{Choice.A, Choice.B, Math.sum(), Math.sum(),
                 Math.hasDirectedRounding() ? Math.Kind : Variant::Plain});
  Mma.setInstruction(StringRef(Choice.Instruction->Name));
  addSparsityAndScales(Mma);
  return Mma;
}

/// One instruction widens a half, adds to it and rounds, so C comes last.
Value Legalizer::multiplyAndRound(Value A, Value B, Value C) {
  SmallVector<Value, 2> Terms = {
      multiply(A, Math.A, B, Math.B, splat(fragmentType(C).withBits(32), 0))};
  if (auto Same = C.getDefiningOp<SplatOp>();
      !Same || constantOf(Same.getElement()) != 0)
    Terms.push_back(widened(C, Math.C, Format::F32));
  return E.map(Terms, [&](ValueRange In) {
    Value Sum = E.bitcast(In[0], E.getF32Type());
    if (In.size() > 1)
      Sum = E.create<LLVM::FAddOp>(Sum, E.bitcast(In[1], E.getF32Type()));
    return E.create<LLVM::FPTruncOp>(typeOf(E, Math.D), Sum);
  });
}

Value Legalizer::rewrite(Value A, Value B, Value C) {
  auto Multiply = [&](Value Left, Value Right, Value Sum) {
    return multiply(Left, Math.A, Right, Math.B, Sum);
  };
  if (Choice.Scales == Scaling::ToOperands)
    return multiplyScaledOperands(
        E, Original, [&](Value Left, Value Right, Format Of, Value Sum) {
          return multiply(Left, Of, Right, Of, Sum);
        });
  if (Choice.Scales == Scaling::ToSums)
    return sumScaledBlocks(E, Original, Multiply);
  if (Math.Kind == Variant::Xor) {
    Value OnlyB = Multiply(flip(A, 1), B, C);
    return Multiply(A, flip(B, 1), OnlyB);
  }
  // The products alone cannot overflow, so only adding C can.
  if (Math.Kind == Variant::SatFinite && isInteger(Math.A))
    return E.map(
        {Multiply(A, B, splat(fragmentType(C), 0)), C},
        [&](ValueRange In) { return E.create<LLVM::SAddSat>(In[0], In[1]); });
  Value D = Math.D == Math.sum() ? Multiply(A, B, widened(C, Math.C, Math.D))
                                 : multiplyAndRound(A, B, C);
  if (Math.Kind == Variant::SatFinite)
    D = E.map(D, [&](ValueRange In) { return makeFinite(E, In[0], Math.D); });
  return D;
}

/// The blocks where a packed wave may lack a lane, which MFMA does not allow.
/// That includes lanes that have exited.
static DenseSet<Block *> findPartialWaves(LLVM::LLVMFuncOp Function,
                                          const KernelConfig &Config,
                                          AnalysisManager Analyses) {
  DenseSet<Block *> Partial;
  if (!isKernel(Function) || !Config.Block ||
      Config.threads() % Config.Gpu->WaveSize) {
    Partial.insert_range(llvm::make_pointer_range(Function));
    return Partial;
  }
  auto &Uniform = Analyses.getAnalysis<Uniformity, LLVM::LLVMFuncOp>();
  PostDominanceInfo PostDominators(Function);
  for (Block &B : Function) {
    if (B.getNumSuccessors() < 2 || Uniform.hasWaveUniformBranch(&B))
      continue;
    DominanceInfoNode *Node = PostDominators.getNode(&B);
    Block *Join =
        Node && Node->getIDom() ? Node->getIDom()->getBlock() : nullptr;
    llvm::SetVector<Block *> Region(B.succ_begin(), B.succ_end());
    for (size_t I = 0; I < Region.size(); ++I)
      if (Region[I] != Join) {
        Partial.insert(Region[I]);
        Region.insert_range(Region[I]->getSuccessors());
      }
  }
  return Partial;
}

static std::string explain(const MmaSpec &P, const Selection &Choice,
                           const KernelConfig &Config, bool WarpsMayDisagree) {
  StringRef Gpu = Config.Gpu->Name, Operand = stringifyFormat(P.Math.A);
  if (!Config.MatrixInstruction.empty())
    return "as the matrix-instruction setting asks";
  SelectionRules Fast{*Config.Gpu};
  Fast.AllowFlushing = true;
  const MatrixInstruction &Fastest = *selectInstruction(P, Fast)->Instruction;
  if (!Choice.Instruction->usesMatrixCores()) {
    if (WarpsMayDisagree && Fastest.usesMatrixCores())
      return "without matrix cores, since two warps share each wave and may "
             "not both be here";
    if (P.Math.hasDirectedRounding())
      return "without matrix cores, since they only round to nearest";
    return llvm::formatv("without matrix cores, since {0} has none for {1}",
                         Gpu, Operand);
  }
  if (Choice.A == P.Math.A && Choice.B == P.Math.B)
    return "the fastest instruction for its type";
  std::string Widened = ("exactly, as " + stringifyFormat(Choice.A)).str();
  if (Choice.Scales == Scaling::ToOperands)
    return llvm::formatv(
        "{0} times its {1} scale, since {2} has no such instruction", Widened,
        stringifyFormat(*P.Scales), Gpu);
  if (Fastest.FlushesDenormals && !Config.FastMatrixDenormals)
    return llvm::formatv("{0}, since {1} flushes denormals on {2}; "
                         "fast-matrix-denormals allows that",
                         Widened, Fastest.Name, Gpu);
  return llvm::formatv(
      "{0}, since {1} has no instruction for NVIDIA's {2}", Widened, Gpu,
      stringifyFormat(Choice.A == P.Math.A ? P.Math.B : P.Math.A));
}

/// What vector instructions do that the matrix instruction cannot.
static std::string explainExtraWork(const MmaSpec &P, const Selection &Choice) {
  std::string Text;
  if (P.Group > 1 && !Choice.Instruction->isSparse())
    Text += "; it is dense, so A is expanded with zeros";
  if (Choice.Scales == Scaling::ToSums)
    Text +=
        "; it cannot scale this MMA, so each block is summed, and then scaled";
  return Text;
}

static void select(MmaOp Mma, const KernelConfig &Config,
                   bool WarpsMayDisagree) {
  MmaSpec P = specOf(Mma);
  std::string Name = "the " + describe(P);
  SelectionRules Rules = rulesFor(Config);
  Rules.MatrixCores &= !WarpsMayDisagree;
  std::optional<Selection> Choice = selectInstruction(P, Rules);
  if (!Choice) {
    Mma.emitError("the forced matrix instruction '")
        << Rules.Forced << "' cannot compute " << Name << " exactly on "
        << Config.Gpu->Name;
    Rules.Forced = "";
    Choice = selectInstruction(P, Rules);
  }
  emitRemark(Mma.getLoc()) << Name << " uses " << Choice->Instruction->Name
                           << ": "
                           << explain(P, *Choice, Config, WarpsMayDisagree)
                           << explainExtraWork(P, *Choice);
  Mma.replaceAllUsesWith(
      Legalizer(Mma, *Choice).rewrite(Mma.getA(), Mma.getB(), Mma.getC()));
  SmallVector<Value> Gathered(Mma.getOperands().drop_front(3));
  Mma.erase();
  for (Value Old : llvm::SetVector<Value>(llvm::from_range, Gathered))
    if (Old.use_empty())
      Old.getDefiningOp()->erase();
}

namespace {

struct SelectInstructions
    : forge::impl::SelectInstructionsBase<SelectInstructions> {
  void runOnOperation() override {
    KernelConfig Config = getConfig(getOperation());
    for (LLVM::LLVMFuncOp Function : matrixFunctions(getOperation())) {
      DenseSet<Block *> Partial;
      if (Config.Mapping == WaveMapping::Packed)
        Partial = findPartialWaves(Function, Config,
                                   getAnalysisManager().nest(Function));
      for (MmaOp Mma : llvm::to_vector(Function.getBody().getOps<MmaOp>())) {
        if (llvm::any_of(Mma.getOperands().drop_front(3), [](Value V) {
              return !V.getDefiningOp<GatherOp>();
            })) {
          Mma.emitError("sparsity and scales must come from forge.gather");
          return signalPassFailure();
        }
        if (!Mma.getInstruction())
          select(Mma, Config, Partial.contains(Mma->getBlock()));
      }
    }
    recordInstructions(getOperation());
  }
};

} // namespace
