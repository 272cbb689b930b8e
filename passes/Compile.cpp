// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/Compile.h"
#include "passes/backend/CodeGen.h"
#include "passes/backend/Passes.h"
#include "passes/backend/SpillShare.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/layout/Wave64.h"
#include "passes/memory/Passes.h"
#include "passes/memory/allocation/SharedArrays.h"
#include "passes/support/Mmas.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace forge;

namespace {

/// What giving up a step costs, compared with taking wave64 on RDNA.
enum class Loss : uint8_t { Less, LessOnRdna3, More };

/// A step that gains speed at the cost of registers. A spill costs far more.
struct Gamble {
  StringLiteral Step, Remark;
  /// Asked just before the step, of the IR in the form that the step takes.
  bool (*WouldApply)(KernelIR &);
  Loss Cost;
  /// The most spills that it can be to blame for.
  unsigned MostSpills = UINT_MAX;
};

constexpr unsigned FewSpills = 32;

/// In the pipeline's order.
constexpr Gamble Gambles[] = {
    {"overlap-async-copies", "cp.async does not overlap with other work",
     [](KernelIR &Kernel) { return hasAsyncCopies(*Kernel.asLLVM()); },
     Loss::More},
    {"prefetch-loads", "copies are not prefetched",
     [](KernelIR &Kernel) { return hasLoadsToPrefetch(*Kernel.asLLVM()); },
     Loss::LessOnRdna3},
    {"budget-registers", "instructions are not scheduled for latency",
     [](KernelIR &Kernel) { return hasMatrixInstructions(*Kernel.asLLVM()); },
     Loss::LessOnRdna3, 2 * FewSpills},
    {"load-whole-lines", "cache lines are fetched more than once",
     [](KernelIR &Kernel) { return hasPartlyUsedLines(*Kernel.asLLVM()); },
     Loss::Less},
};

/// The state before a gamble.
struct Checkpoint {
  const Gamble *Taken;
  const Step *At;
  KernelIR::Snapshot IR;
  size_t Diagnostics;
};

} // namespace

static Error generate(Module &M, MachineCode &Code, const DiagnosticLog &Log) {
  const forge::Target &Gpu = *getConfig(M).Gpu;
  // The back end would refuse too, but a launch needs the size for its status.
  if (uint64_t Bytes = staticSharedBytes(M); Bytes > Gpu.LdsBytes) {
    Code.Facts.LdsBytes = std::min<uint64_t>(Bytes, UINT32_MAX);
    return createStringError(formatv(
        "it needs {0} bytes of shared memory, and {1} has {2} for a block",
        Bytes, Gpu.Name, Gpu.LdsBytes));
  }
  if (Error E = generateCode(M, Gpu, CodeGenFileType::ObjectFile)
                    .moveInto(Code.Object))
    return E;
  Code.SpillShare = spillShareOf(getKernel(M));
  return Log.hasErrors() ? Error::success()
                         : gatherFacts(M, Code.Object).moveInto(Code.Facts);
}

static unsigned spillsOf(const MachineCode &Code) {
  return Code.Facts.ScratchBytes ? Code.Facts.SpilledRegisters : 0;
}

/// Than wave64.
static bool isCheaperCure(const Gamble &GivenUp, unsigned Spills,
                          const forge::Target &Gpu) {
  return GivenUp.Cost == Loss::Less ||
         (GivenUp.Cost == Loss::LessOnRdna3 && Spills <= FewSpills &&
          Gpu.Generation != RDNA4);
}

/// Gives up one gamble after another while the code spills, or with an
/// alternative in hand only as long as that is likely the cheaper cure.
static LogicalResult compileWithGambles(ArrayRef<Step> Steps, KernelIR &Kernel,
                                        RunOptions Options, Wanted Output,
                                        MachineCode &Code,
                                        function_ref<bool()> HasAlternative) {
  DiagnosticLog &Log = Kernel.log();
  SmallVector<Checkpoint, 2> Checkpoints;
  SmallVector<const Gamble *, 2> Lost;
  Options.BeforeStep = [&, Observe = Options.BeforeStep](const Step &S,
                                                         KernelIR &) {
    for (const Gamble &G : Gambles)
      if (S.Name == G.Step && G.WouldApply(Kernel))
        Checkpoints.push_back({&G, &S, Kernel.save(), Log.entries().size()});
    if (Observe)
      Observe(S, Kernel);
  };
  const Step Generate(
      "generate-code",
      [&](Module &M) {
        if (Error E = generate(Output == Wanted::Code ? M : *CloneModule(M),
                               Code, Log))
          Log.add(Severity::Error, toString(std::move(E)));
      },
      "");
  RunOptions Unverified = Options;
  Unverified.Verify = false;

  while (succeeded(runSteps(Steps, Kernel, Options))) {
    if (Output == Wanted::IR && Checkpoints.empty() && !HasAlternative() &&
        !spillsOf(Code))
      return success();
    if (failed(runSteps(Generate, Kernel, Unverified)))
      break;
    while (!Checkpoints.empty() &&
           spillsOf(Code) > Checkpoints.back().Taken->MostSpills)
      Checkpoints.pop_back();
    if (!spillsOf(Code) || Checkpoints.empty() ||
        (HasAlternative() &&
         !isCheaperCure(*Checkpoints.back().Taken, spillsOf(Code),
                        *getConfig(*Kernel.asLLVM()).Gpu))) {
      for (const Gamble *G : Lost)
        Log.add(Severity::Remark, G->Remark + ", for lack of registers: " +
                                      G->Step + " is skipped");
      remarkOnSpills(*Kernel.asLLVM(), Code.Facts);
      if (Code.SpillShare)
        Log.add(Severity::Remark,
                formatv("spills are {0:P1} of a loop of MMAs", Code.SpillShare)
                    .str());
      return success();
    }
    Checkpoint Last = Checkpoints.pop_back_val();
    Kernel.restore(std::move(Last.IR));
    Log.truncate(Last.Diagnostics);
    // The later steps get another chance.
    for (; !Lost.empty() && Lost.back() > Last.Taken; Lost.pop_back())
      Options.Skip.pop_back();
    Lost.push_back(Last.Taken);
    Options.Skip.emplace_back(Last.Taken->Step);
    Options.IsChecked = true;
    Steps = {Last.At, Steps.end()};
  }
  return failure();
}

static bool couldUseWave64(mlir::ModuleOp M) {
  KernelConfig Config = getConfig(M);
  return !Config.Mapping && Config.Gpu->isRdna() && Config.Gpu->inWave64() &&
         lanesForThreads(WaveMapping::Wide, Config.threads()) <=
             MaxBlockThreads &&
         !matrixFunctions(M).empty();
}

/// Whether wave32's spills cost more than wave64 would. There twins repeat some
/// work, and the registers may hold fewer warps.
static bool prefersWave64(const MachineCode &Code, const KernelConfig &Config) {
  constexpr unsigned Simds = 4, WarpsOfAnySize = 3;
  // What it is worth to lose a warp on each SIMD.
  constexpr double HeavyShare = 0.02;
  unsigned Bytes =
      std::min(Config.Gpu->LdsBytes,
               Code.Facts.LdsBytes + Config.DynamicSharedBytes.value_or(0));
  bool LdsLimitsWarps =
      Bytes && 2 * Config.Gpu->LdsBytes / Bytes *
                       divideCeil(Config.threads(), WarpSize) <=
                   WarpsOfAnySize * Simds;
  return spillsOf(Code) && Code.SpillShare > (LdsLimitsWarps ? 0 : HeavyShare);
}

/// In wave64, RDNA 3 loads an operand for twice as many lanes. From the
/// workspace, that costs more than any gamble gains.
static bool isWave64LastResort(const MachineCode &Code,
                               const KernelConfig &Config) {
  return Config.Gpu->Generation == RDNA3 && Code.Facts.WorkspaceBytes;
}

// Wave64 halves each lane's accumulators, so RDNA takes it where a loop of MMAs
// spills, and RDNA 4 also where it spares conversions.
LogicalResult forge::compile(ArrayRef<Step> Steps, KernelIR &Kernel,
                             RunOptions Options, Wanted Output,
                             MachineCode &Code) {
  DiagnosticLog &Log = Kernel.log();
  std::optional<Checkpoint> Unmapped;
  KernelConfig Config;
  bool StartsWide = false;
  auto MapAs = [&](WaveMapping Mapping) {
    cantFail(Kernel.configure({{"mapping", toString(Mapping).str()}}));
  };
  RunOptions Watching = Options;
  Watching.BeforeStep = [&](const Step &S, KernelIR &) {
    if (S.Name == "choose-mapping" && couldUseWave64(Kernel.asMLIR())) {
      Unmapped = {nullptr, &S, Kernel.save(), Log.entries().size()};
      Config = getConfig(Kernel.asMLIR());
      StartsWide = gainsFromWave64(Kernel.asMLIR());
      if (StartsWide) {
        MapAs(WaveMapping::Wide);
        Log.add(Severity::Remark, "wave64 is used, since threads see the "
                                  "fragments in a loop of MMAs");
      }
    }
    if (Options.BeforeStep)
      Options.BeforeStep(S, Kernel);
  };
  LogicalResult First =
      compileWithGambles(Steps, Kernel, Watching, Output, Code, [&] {
        return Unmapped && !StartsWide &&
               (Code.Object.empty() || (prefersWave64(Code, Config) &&
                                        !isWave64LastResort(Code, Config)));
      });

  Options.IsChecked = true;
  auto CompileAs = [&](WaveMapping Mapping) {
    Kernel.restore(std::move(Unmapped->IR));
    Unmapped->IR = Kernel.save();
    Log.truncate(Unmapped->Diagnostics);
    MapAs(Mapping);
    return compileWithGambles({Unmapped->At, Steps.end()}, Kernel, Options,
                              Output, Code, [] { return false; });
  };
  if (StartsWide)
    return succeeded(First) ? First : CompileAs(WaveMapping::Native);
  if (failed(First) || !Unmapped || !prefersWave64(Code, Config))
    return First;
  unsigned InWave32 = spillsOf(Code);
  double Share = Code.SpillShare;
  // A register of a wave64 has twice the bytes.
  if (failed(CompileAs(WaveMapping::Wide)) || 2 * Code.SpillShare > Share)
    return CompileAs(WaveMapping::Native);
  Log.add(Severity::Remark,
          formatv("wave64 is used, since wave32 spills {0} registers", InWave32)
              .str());
  return success();
}
