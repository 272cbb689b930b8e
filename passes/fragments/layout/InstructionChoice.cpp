// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/layout/InstructionChoice.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace forge;

SelectionRules forge::rulesFor(const KernelConfig &Config) {
  bool None = Config.MatrixInstruction == "none";
  return {*Config.Gpu, fragmentLanes(Config), !None, Config.FastMatrixDenormals,
          None ? "" : llvm::StringRef(Config.MatrixInstruction)};
}

bool forge::runsOnMatrixCores(const MmaSpec &P, const KernelConfig &Config) {
  std::optional<Selection> Choice = selectInstruction(P, rulesFor(Config));
  return Choice && Choice->Instruction->usesMatrixCores();
}

/// Null if \p P cannot be joined with another: saturation and rounding to f16
/// happen after each MMA, and so does the scaling of sums.
static const MatrixInstruction *bestForWideK(MmaSpec P,
                                             const KernelConfig &Config) {
  if (P.Math.Kind == Variant::SatFinite || P.Math.C != P.Math.sum() ||
      P.Math.D != P.Math.sum())
    return nullptr;
  P.K = 1024;
  std::optional<Selection> Best = selectInstruction(P, rulesFor(Config));
  if (Best && Best->Scales == Scaling::ToSums)
    return nullptr;
  return Best && Best->Instruction->usesMatrixCores() ? Best->Instruction
                                                      : nullptr;
}

bool forge::underfillsInstruction(const MmaSpec &P,
                                  const KernelConfig &Config) {
  const MatrixInstruction *Best = bestForWideK(P, Config);
  return Best && P.K < Best->depth();
}

bool forge::gainsFromWiderK(const MmaSpec &P, const KernelConfig &Config) {
  const MatrixInstruction *Best = bestForWideK(P, Config);
  if (!Best)
    return false;
  unsigned LanesAlongK =
      Best->depth() / Best->layouts().Second.size(Dim::Register);
  unsigned LaneBits = P.K / LanesAlongK * bitsOf(P.Math.A) >> (P.Group > 1);
  return P.K < Best->depth() || LaneBits < 128;
}

std::string forge::describe(const MmaSpec &P) {
  return llvm::formatv("{0}x{1}x{2} {3}{4}MMA of {5}", P.M, P.N, P.K,
                       P.Group > 1 ? "sparse " : "", P.Scales ? "scaled " : "",
                       stringifyFormat(P.Math.A));
}

void forge::recordInstructions(mlir::ModuleOp M) {
  llvm::SetVector<llvm::StringRef> Used;
  M.walk([&](MmaOp Mma) { Used.insert(Mma.getInstruction().value_or("")); });
  if (Used.empty())
    return;
  KernelConfig Config = getConfig(M);
  Config.MatrixInstructionsUsed = llvm::join(Used, ",");
  setConfig(M, Config);
}
