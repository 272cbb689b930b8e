// Measures both sides of a pair, and holds the result against the targets.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "bench/Compare.h"
#include "bench/Latency.h"
#include "bench/Sources.h"
#include "passes/Pipeline.h"
#include "llvm/Support/FormatVariadic.h"
#include <sys/resource.h>

using namespace llvm;

namespace forge::bench {

const Group &groupOf(const Pair &Kernels, const Target &Gpu) {
  if (!Kernels.MatrixType)
    return Ordinary;
  if (Kernels.Cuda.SharedBytes > Gpu.LdsBytes)
    return BeyondLds;
  return any_of(Kernels.Arguments,
                [](const Argument &A) { return A.Type > NumberType::U32; })
             ? SparseOrNarrow
             : TensorCore;
}

/// Of one SIMD's fastest matrix instruction, from AMD's published cycle counts.
/// It is 0 where there is none.
static unsigned peakFlopsPerCycle(NumberType Type, Family Generation) {
  constexpr struct {
    Family Generation;
    unsigned F16, BF16, I8, TF32, F32;
  } Peaks[] = {
      {CDNA1, 256, 128, 256, 64, 64},   {CDNA2, 256, 256, 256, 64, 64},
      {CDNA3, 512, 512, 1024, 256, 64}, {CDNA4, 1024, 1024, 2048, 64, 64},
      {RDNA3, 256, 256, 256, 0, 0},     {RDNA4, 512, 512, 1024, 0, 0},
  };
  for (const auto &Peak : Peaks) {
    if (Peak.Generation != Generation)
      continue;
    switch (Type) {
    case NumberType::F16:
      return Peak.F16;
    case NumberType::E2M1x8:
      return Generation == CDNA4 ? 4 * Peak.F16 : Peak.F16;
    case NumberType::BF16:
      return Peak.BF16;
    case NumberType::I8:
      return Peak.I8;
    case NumberType::TF32:
      return Peak.TF32;
    case NumberType::F32:
      return Peak.F32;
    default:
      break;
    }
  }
  return 0;
}

static void addShareOfPeak(const Runner &On, const Pair &Kernels,
                           json::Object &Figures) {
  // Of a compute unit, or of RDNA's workgroup processor, which HIP counts as
  // one.
  constexpr unsigned Simds = 4;
  const DeviceProperties &Gpu = On.device().properties();
  double Cycles = costOf(Figures);
  if (!On.isSimulator())
    Cycles *= double(Gpu.ClockKHz) * Gpu.ComputeUnits;
  if (double Most =
          Cycles * Simds *
          peakFlopsPerCycle(*Kernels.MatrixType, On.target().Generation))
    Figures["percent_of_peak"] = 100.0 * Kernels.Flops / Most;
}

static json::Array findMisses(const Pair &Kernels, const Target &Gpu,
                              const json::Object &Forge,
                              const json::Object &Native) {
  json::Array Misses;
  auto Miss = [&](const auto &...Parts) {
    Misses.push_back(formatv(Parts...).str());
  };
  auto Count = [](const json::Object &Figures, StringRef Key) {
    return Figures.getInteger(Key).value_or(0);
  };
  if (double Ratio = costOf(Forge) / costOf(Native);
      Ratio > groupOf(Kernels, Gpu).WorstTarget)
    Miss("{:f2} times the port's cost", Ratio);

  for (auto [Name, Figures] :
       {std::pair("Forge", &Forge), {"the port", &Native}}) {
    if (!Kernels.WantsPeakMatrixRate)
      break;
    if (int64_t Spills = Count(*Figures, "spills"))
      Miss("{} spills {} registers", Name, Spills);
    double OverPeak = double(Count(*Figures, "matrix_cycles")) *
                      peakFlopsPerCycle(*Kernels.MatrixType, Gpu.Generation) /
                      Kernels.Flops;
    if (OverPeak > 1.05)
      Miss("{} takes {:f2} times the fewest matrix cycles", Name, OverPeak);
  }

  if (Kernels.HasOperandsFromMemory) {
    if (int64_t Moves = Count(Forge, "cross_lane_in_matrix_loops"))
      Miss("{} cross-lane instructions in the main loop", Moves);
    int64_t Ours = Count(Forge, "lds_conflict_cycles");
    if (int64_t Theirs = Count(Native, "lds_conflict_cycles"); Ours > Theirs)
      Miss("{} bank-conflict cycles, against the port's {}", Ours, Theirs);
  }
  return Misses;
}

static Expected<json::Object> measureEffects(Runner &On, const Pair &Kernels,
                                             const CompileOptions &Options,
                                             double Cost) {
  Compiled Text = compileCuda(Kernels.Cuda);
  if (!Text)
    return Text.takeError();
  auto Input = Source::read(std::move(*Text));
  if (!Input)
    return Input.takeError();
  auto CodeWith = [&](const CompileOptions &Chosen) {
    return compileKernel(**Input, Kernels.Cuda.Kernel,
                         optionsForLaunch(Chosen, Kernels.Cuda, On.target()))
        .CodeObject;
  };
  std::string Usual = CodeWith(Options);
  json::Object Factors;
  for (const Step &Pass : pipeline()) {
    if (Pass.Kind != StepKind::Optimization || Factors.get(Pass.Name))
      continue;
    CompileOptions Without = Options;
    Without.Skip.push_back(Pass.Name);
    Factors[Pass.Name] = 1.0;
    if (CodeWith(Without) == Usual)
      continue;
    Expected<Outcome> Result = On.runForge(Kernels, Without);
    if (!Result)
      return createFileError("--skip=" + Pass.Name, Result.takeError());
    Factors[Pass.Name] = costOf(Result->Figures) / Cost;
  }
  return Factors;
}

Expected<json::Object> comparePair(Runner &On, const Pair &Kernels,
                                   const CompileOptions &Options,
                                   bool Effects) {
  Expected<Outcome> Native = On.runNative(Kernels);
  if (!Native)
    return createStringError("native HIP: " + toString(Native.takeError()));
  Expected<Outcome> Forge = On.runForge(Kernels, Options);
  if (!Forge)
    return createStringError("Forge: " + toString(Forge.takeError()));
  if (Error Wrong = checkAgreement(Kernels, Forge->Values, Native->Values))
    return Wrong;

  double Cost = costOf(Forge->Figures);
  json::Object Row{{"sizes", json::Object()},
                   {"ratio", Cost / costOf(Native->Figures)},
                   {"misses", findMisses(Kernels, On.target(), Forge->Figures,
                                         Native->Figures)}};
  for (const auto &[Name, Size] : Kernels.Size)
    (*Row.getObject("sizes"))[Name] = Size;
  if (Kernels.MatrixType && Kernels.Flops)
    for (Outcome *Side : {&*Forge, &*Native})
      addShareOfPeak(On, Kernels, Side->Figures);
  Row["forge"] = std::move(Forge->Figures);
  Row["native"] = std::move(Native->Figures);
  if (Effects)
    if (Error Failed =
            measureEffects(On, Kernels, Options, Cost).moveInto(Row["without"]))
      return Failed;
  return Row;
}

Expected<json::Object> compareWithSlowMemory(const Pair &Kernels,
                                             const Target &Gpu,
                                             const CompileOptions &Options) {
  auto On = Runner::open("sim:" + Gpu.Name.str(), /*Profiling=*/true,
                         /*MemoryLatencyScale=*/2);
  if (!On)
    return On.takeError();
  return comparePair(**On, Kernels, Options, /*Effects=*/false);
}

Expected<json::Object> measureSimulation(const Pair &Kernels, const Target &Gpu,
                                         const CompileOptions &Options) {
  auto On = Runner::open("sim:" + Gpu.Name.str(), /*Profiling=*/false);
  if (!On)
    return On.takeError();
  auto Start = std::chrono::steady_clock::now();
  double CpuStart = cpuSeconds();
  if (Error Failed = (*On)->runForge(Kernels, Options).takeError())
    return Failed;
  std::chrono::duration<double> Wall = std::chrono::steady_clock::now() - Start;
  rusage Usage;
  getrusage(RUSAGE_SELF, &Usage);
  return json::Object{{"gflop", Kernels.Flops / 1e9},
                      {"wall_s", Wall.count()},
                      {"cpu_s", cpuSeconds() - CpuStart},
                      {"peak_mib", Usage.ru_maxrss / 1024}};
}

} // namespace forge::bench
