// Turns a run's JSON into the tables that every kind of report shows.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "bench/Tables.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace forge::bench {
namespace {

using Record = json::Object;
using Records = std::vector<const Record *>;
using Number = std::optional<double>;

/// For the mean of Forge's compile time over stock LLVM's.
constexpr double StockLlvmTarget = 1.5;

Records listOf(const Record &Run, StringRef Key) {
  Records List;
  if (const json::Array *Items = Run.getArray(Key))
    for (const json::Value &Item : *Items)
      List.push_back(Item.getAsObject());
  return List;
}

StringRef text(const Record &From, StringRef Key) {
  return From.getString(Key).value_or("");
}

std::string show(Number Value, unsigned Decimals = 2) {
  return Value ? formatv("{}", format("%.*f", Decimals, *Value)).str() : "-";
}

Number quotient(const Record &From, StringRef Above, StringRef Below) {
  Number Top = From.getNumber(Above), Bottom = From.getNumber(Below);
  return Top && Bottom ? Number(*Top / *Bottom) : std::nullopt;
}

/// There is none if any value is missing.
Number geometricMean(ArrayRef<Number> Values) {
  double Sum = 0;
  for (Number Value : Values) {
    if (!Value)
      return std::nullopt;
    Sum += std::log(*Value);
  }
  return std::exp(Sum / Values.size());
}

/// Kernels down, and architectures across. A cell with no record stays empty.
Table crossTable(Table Result, const Records &List,
                 function_ref<std::string(const Record &)> Cell) {
  SetVector<StringRef> Kernels, Archs;
  for (const Record *Item : List) {
    Kernels.insert(text(*Item, "kernel"));
    Archs.insert(text(*Item, "arch"));
  }
  Result.Header = {"kernel"};
  append_range(Result.Header, map_range(Archs, std::mem_fn(&StringRef::str)));
  for (StringRef Kernel : Kernels)
    Result.Rows.emplace_back(Result.Header.size()).front() = Kernel;
  for (const Record *Item : List)
    Result.Rows[find(Kernels, text(*Item, "kernel")) - Kernels.begin()]
               [find(Archs, text(*Item, "arch")) - Archs.begin() + 1] =
        Cell(*Item);
  return Result;
}

/// A crossTable of ratios, with their means and targets.
Table ratioTable(const Table &Empty, const Records &List, Number KernelLimit,
                 double MeanLimit,
                 function_ref<Number(const Record &)> Figure) {
  if (List.empty())
    return {};
  MapVector<StringRef, std::vector<Number>> Columns;
  Table Result = crossTable(Empty, List, [&](const Record &Item) {
    return show(Columns[text(Item, "arch")].emplace_back(Figure(Item)));
  });
  auto &Means = Result.Rows.emplace_back(1, "geometric mean");
  for (auto &[Arch, Values] : Columns)
    Means.push_back(show(geometricMean(Values)));
  Result.IsPlotted = true;
  for (size_t Row = 0; KernelLimit && Row < Result.Rows.size(); ++Row)
    Result.Limits[Row] = *KernelLimit;
  Result.Limits[Result.Rows.size() - 1] = MeanLimit;
  return Result;
}

/// A ratioTable for each group of pairs.
void addRatioTables(std::vector<Table> &Tables, const Records &List,
                    StringRef Title, StringRef Note) {
  for (const Group &Kind : {TensorCore, BeyondLds, SparseOrNarrow, Ordinary}) {
    Records Members;
    copy_if(List, std::back_inserter(Members), [&](const Record *Item) {
      return text(*Item, "group") == Kind.Key;
    });
    Tables.push_back(ratioTable(
        {formatv("{}: {}", Title, Kind.Title),
         formatv(
             "The targets are {:f2} for the mean and {:f2} for each kernel.{}",
             Kind.MeanTarget, Kind.WorstTarget, Note)},
        Members, Kind.WorstTarget, Kind.MeanTarget,
        [](const Record &Item) { return Item.getNumber("ratio"); }));
  }
}

Table peakTable(Records Results) {
  erase_if(Results, [](const Record *Item) {
    return text(*Item, "group") == Ordinary.Key;
  });
  return crossTable(
      {"Share of the matrix cores' peak, in percent",
       "Forge / native HIP. The peak is that of the fastest instruction for "
       "the type, where there is one."},
      Results, [](const Record &Item) {
        auto Share = [&](StringRef Side) {
          const Record *Figures = Item.getObject(Side);
          return show(
              Figures ? Figures->getNumber("percent_of_peak") : Number(), 0);
        };
        return Share("forge") + " / " + Share("native");
      });
}

struct Column {
  StringLiteral Key, Title;
  unsigned Decimals = 0;
};

constexpr Column SideColumns[] = {
    {"median_ms", "median ms", 4},
    {"spread_ms", "spread ms", 4},
    {"tflops", "TFLOP/s", 1},
    {"gb_per_s", "GB/s"},
    {"estimated_cycles", "est. cycles"},
    {"matrix_cycles", "matrix cycles"},
    {"vector_instructions", "vector"},
    {"scalar_instructions", "scalar"},
    {"cross_lane_instructions", "cross-lane"},
    {"lds_cycles", "LDS cycles"},
    {"lds_conflict_cycles", "conflicts"},
    {"global_transactions", "transactions"},
    {"stall_cycles", "stalls"},
    {"barrier_cycles", "at barriers"},
    {"vector_registers", "VGPRs"},
    {"spills", "spills"},
    {"waves_per_simd", "waves/SIMD", 1},
};

Table detailTable(const Records &Results, StringRef Arch, bool Simulated) {
  Table Result{"Figures on " + Arch.str(),
               Simulated ? "What the simulator executed, summed over all waves."
                         : "HIP event times. The spread is between quartiles.",
               {"kernel", "side"}};
  Result.WordColumns = 2;
  Result.IsDetail = Simulated;
  ArrayRef<Column> Columns = SideColumns;
  Columns = Simulated ? Columns.drop_front(4) : Columns.take_front(4);
  for (const Column &Figure : Columns)
    Result.Header.push_back(Figure.Title.str());
  for (const Record *Item : Results)
    for (StringRef Side : {"forge", "native"}) {
      const Record *Figures = Item->getObject(Side);
      if (!Figures || text(*Item, "arch") != Arch)
        continue;
      auto &Row = Result.Rows.emplace_back(1, text(*Item, "kernel").str());
      Row.push_back(Side == "forge"
                        ? "Forge, " + text(*Figures, "mapping").str() +
                              " mapping"
                        : "native HIP");
      for (const Column &Figure : Columns)
        Row.push_back(show(Figures->getNumber(Figure.Key), Figure.Decimals));
    }
  return Result;
}

Table missTable(const Records &Results) {
  Table Result{"Missed targets", "", {"kernel", "target", "what is missed"}};
  Result.WordColumns = 3;
  for (const Record *Item : Results)
    if (const json::Array *Misses = Item->getArray("misses");
        Misses && !Misses->empty())
      Result.Rows.push_back(
          {text(*Item, "kernel").str(), text(*Item, "arch").str(),
           join(
               map_range(*Misses,
                         [](const json::Value &V) { return *V.getAsString(); }),
               "; ")});
  return Result;
}

Table effectTable(const Records &Results) {
  Table Result{"Effect of each optimisation",
               "",
               {"pass", "largest on", "largest", "mean"}};
  Result.WordColumns = 2;
  std::map<std::string, std::vector<Number>> Ratios;
  Records Measured;
  for (const Record *Item : Results)
    if (const Record *Without = Item->getObject("without")) {
      Measured.push_back(Item);
      for (const auto &[Pass, Ratio] : *Without)
        Ratios[Pass.str()].push_back(Ratio.getAsNumber());
    }
  SetVector<StringRef> Archs;
  for (const Record *Item : Measured)
    Archs.insert(text(*Item, "arch"));
  Result.Note =
      "Forge's cost with the pass skipped, over its cost with it, on " +
      join(Archs, " and ") + ". The mean is geometric, over all kernels.";
  for (auto &[Pass, Values] : Ratios) {
    auto Largest = max_element(Values);
    const Record &Where = *Measured[Largest - Values.begin()];
    std::string Place =
        formatv("{}, {}", text(Where, "kernel"), text(Where, "arch"));
    Result.Rows.push_back({Pass, *Largest > 1 ? Place : "-", show(*Largest),
                           show(geometricMean(Values))});
  }
  return Result;
}

Table plainTable(Table Result, const Records &List, ArrayRef<Column> Columns) {
  Result.Header = {"kernel", "target"};
  Result.WordColumns = 2;
  for (const Column &Figure : Columns)
    Result.Header.push_back(Figure.Title.str());
  for (const Record *Item : List) {
    Result.Rows.push_back(
        {text(*Item, "kernel").str(), text(*Item, "arch").str()});
    for (const Column &Figure : Columns)
      Result.Rows.back().push_back(
          show(Item->getNumber(Figure.Key), Figure.Decimals));
  }
  return Result;
}

/// Each ratio's geometric mean over the kernels, or its worst case.
Table latencyTargets(const Records &Latency, const Records &Scaling) {
  constexpr struct {
    StringLiteral Title, Above, Below;
    double Limit;
    bool IsMean = false;
  } Ratios[] = {
      {"Forge / stock LLVM and comgr, mean", "forge_ms", "stock_ms",
       StockLlvmTarget, true},
      {"Forge / hiprtc, worst", "forge_ms", "hiprtc_ms", 1},
      {"from CUDA source / hiprtc, worst", "source_ms", "hiprtc_ms", 1},
      {"cache hit / compile, worst", "cached_ms", "forge_ms", 0.1},
      {"1,000 repeated look-ups / cache hit, worst", "thousand_repeats_ms",
       "cached_ms", 1},
      {"module of 200 kernels / of one", "many_kernels_ms", "one_kernel_ms", 2},
      {"10 times the kernel: passes' time", "long_passes_ms", "short_passes_ms",
       12},
      {"10 times the kernel: passes' memory", "long_passes_mib",
       "short_passes_mib", 12},
      {"10 times the kernel: time", "long_kernel_ms", "one_kernel_ms", 12},
      {"10 times the tiles' loops: time", "tiles_long_kernel_ms",
       "tiles_one_kernel_ms", 12},
      {"10 times the tiles' loops: passes' memory", "tiles_long_passes_mib",
       "tiles_short_passes_mib", 12},
      {"10 times the nested calls: time", "calls_long_kernel_ms",
       "calls_one_kernel_ms", 12},
      {"10 times the nested calls: passes' memory", "calls_long_passes_mib",
       "calls_short_passes_mib", 12},
      {"long kernel / LLVM on its final IR", "long_kernel_ms", "long_stock_ms",
       2},
      {"tiles' loops / LLVM on their final IR", "tiles_long_kernel_ms",
       "tiles_long_stock_ms", 2},
      {"nested calls / LLVM on their final IR", "calls_long_kernel_ms",
       "calls_long_stock_ms", 2},
      {"100 block shapes / one", "hundred_shapes_ms", "one_shape_ms", 10},
      {"queries and a first launch / the launch", "asked_first_ms",
       "one_shape_ms", 1.2},
  };
  Table Result{"JIT latency",
               "Ratios of CPU time, measured on this host.",
               {"ratio", "limit"}};
  MapVector<StringRef, Records> ByArch;
  for (const Record *Item : concat<const Record *const>(Latency, Scaling))
    ByArch[text(*Item, "arch")].push_back(Item);
  for (auto &[Arch, List] : ByArch)
    Result.Header.push_back(Arch.str());
  for (const auto &Ratio : Ratios) {
    std::vector<std::string> Row = {Ratio.Title.str(), show(Ratio.Limit)};
    for (auto &[Arch, List] : ByArch) {
      std::vector<Number> Values;
      for (const Record *Item : List)
        if (Number Value = quotient(*Item, Ratio.Above, Ratio.Below))
          Values.push_back(Value);
      Row.push_back(Values.empty() ? "-"
                                   : show(Ratio.IsMean ? geometricMean(Values)
                                                       : *max_element(Values)));
    }
    if (count(Row, "-") == ssize_t(ByArch.size()))
      continue;
    Result.Limits[Result.Rows.size()] = Ratio.Limit;
    Result.Rows.push_back(Row);
  }
  return Result;
}

} // namespace

std::vector<Table> makeTables(const Record &Run) {
  std::vector<Table> Tables;
  Records Results = listOf(Run, "results"), Latency = listOf(Run, "latency");
  bool Simulated = Run.getBoolean("simulated") == true;
  if (Simulated)
    addRatioTables(
        Tables, Results, "Estimated cycles, Forge / native HIP (simulated)",
        " These are estimates from a timing model, not times on a GPU.");
  else
    addRatioTables(Tables, Results, "Median time, Forge / native HIP", "");
  Tables.push_back(peakTable(Results));
  addRatioTables(
      Tables, listOf(Run, "slow_memory"),
      "Estimated cycles with memory latency doubled (simulated)",
      " A ratio that moves here rests on the timing model's latencies.");
  Tables.push_back(missTable(Results));
  SetVector<StringRef> Archs;
  for (const Record *Item : Results)
    Archs.insert(text(*Item, "arch"));
  for (StringRef Arch : Archs)
    Tables.push_back(detailTable(Results, Arch, Simulated));
  Tables.push_back(effectTable(Results));

  Tables.push_back(latencyTargets(Latency, listOf(Run, "scaling")));
  if (!Latency.empty()) {
    Table Compile{"Compile time, Forge / stock LLVM and comgr",
                  "Forge starts from the kernel's NVVM bitcode, and LLVM from "
                  "the port's. The target is for the mean."};
    Compile.IsDetail = true;
    Tables.push_back(ratioTable(Compile, Latency, std::nullopt, StockLlvmTarget,
                                [](const Record &Item) {
                                  return quotient(Item, "forge_ms", "stock_ms");
                                }));
  }
  Tables.push_back(plainTable({"Compile times", "Milliseconds of CPU time."},
                              Latency,
                              {{"forge_ms", "Forge", 1},
                               {"cached_ms", "cache hit", 2},
                               {"thousand_repeats_ms", "1,000 repeats", 2},
                               {"stock_ms", "stock LLVM", 1},
                               {"source_ms", "from CUDA source", 1},
                               {"hiprtc_ms", "hiprtc", 1}}));
  Tables.back().IsDetail = true;
  Tables.push_back(
      plainTable({"Full size on the simulator",
                  "The host's cost of one checked launch at the large size."},
                 listOf(Run, "full_size"),
                 {{"gflop", "GFLOP"},
                  {"wall_s", "wall s"},
                  {"cpu_s", "CPU s"},
                  {"peak_mib", "peak MiB"}}));

  Table Failures{"Failures", "", {"kernel", "target", "error"}};
  Failures.WordColumns = 3;
  for (StringRef Key :
       {"results", "slow_memory", "latency", "scaling", "full_size"})
    for (const Record *Item : listOf(Run, Key))
      if (Item->get("error"))
        Failures.Rows.push_back({text(*Item, "kernel").str(),
                                 text(*Item, "arch").str(),
                                 text(*Item, "error").split('\n').first.str()});
  Tables.push_back(Failures);
  erase_if(Tables, [](const Table &T) { return T.Rows.empty(); });
  return Tables;
}

} // namespace forge::bench
