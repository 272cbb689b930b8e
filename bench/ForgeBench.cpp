// forge-bench: compares CUDA kernels run through Forge with their native HIP
// ports.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "bench/Compare.h"
#include "bench/Latency.h"
#include "bench/Paths.h"
#include "bench/Scaling.h"
#include "bench/Tables.h"
#include "runtime/device/open/OpenDevice.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace forge;
using namespace forge::bench;

namespace {

enum Part { Speed, SlowMemory, Latency, Scaling, FullSize };

cl::OptionCategory Category("forge-bench options");
cl::list<std::string> PairFiles(cl::Positional, cl::desc("[PAIR.json...]"),
                                cl::cat(Category));
cl::list<std::string> Archs("arch", cl::desc("Simulate these targets"),
                            cl::value_desc("gfx942,..."), cl::CommaSeparated,
                            cl::cat(Category));
cl::opt<std::string> Filter("filter",
                            cl::desc("Run the pairs whose names match"),
                            cl::value_desc("regex"), cl::init("."),
                            cl::cat(Category));
cl::list<Part> Parts(
    "measure", cl::desc("What to measure (default: speed,latency)"),
    cl::values(clEnumValN(Speed, "speed", "Each kernel against its port"),
               clEnumValN(SlowMemory, "slow-memory",
                          "The same, simulated with memory latency doubled"),
               clEnumValN(Latency, "latency",
                          "The JIT against other compilers"),
               clEnumValN(Scaling, "scaling",
                          "Of that, how its cost grows with the kernel"),
               clEnumValN(FullSize, "full-size",
                          "The host's cost of simulating the large size")),
    cl::list_init<Part>({Speed, Latency}), cl::CommaSeparated,
    cl::cat(Category));
cl::list<std::string> Effects(
    "effects",
    cl::desc("On these of the targets, run again without each optimisation"),
    cl::value_desc("gfx942,..."), cl::CommaSeparated, cl::cat(Category));
cl::opt<bool> Small("small", cl::desc("Use the simulator's sizes on a GPU too"),
                    cl::cat(Category));
cl::list<std::string> Skip("skip", cl::desc("Leave out these optimisations"),
                           cl::value_desc("pass,..."), cl::CommaSeparated,
                           cl::cat(Category));
cl::opt<bool> Details("details",
                      cl::desc("Print every figure, not only ratios"),
                      cl::cat(Category));
cl::opt<std::string> JsonFile("json", cl::desc("Write every figure as JSON"),
                              cl::value_desc("file"), cl::cat(Category));
cl::opt<std::string> HtmlFile("html", cl::desc("Write a report with plots"),
                              cl::value_desc("file"), cl::cat(Category));
cl::opt<std::string> MarkdownFile(
    "update-markdown",
    cl::desc("Replace what follows the line <!-- forge-bench --> in a file"),
    cl::value_desc("file"), cl::cat(Category));

const ExitOnError Check("forge-bench: error: ");

std::vector<Pair> choosePairs(StringRef SizeName, unsigned WaveSize) {
  std::vector<std::string> Files(PairFiles.begin(), PairFiles.end());
  if (Files.empty())
    for (const char *Name :
         {"cutlass", "wmma-naive", "wmma-shared", "mma-gemm", "cublas-gemm",
          "half-sums", "flash-attention", "attention-backward", "int4-gemm",
          "block-scaled-gemm", "sparse-or-narrow/sparse-gemm",
          "sparse-or-narrow/cutlass-sparse", "sparse-or-narrow/mxfp4-gemm",
          "hopper-gemm", "ordinary/softmax", "ordinary/reduction",
          "ordinary/scan", "ordinary/transpose", "ordinary/elementwise"})
      Files.push_back(formatv("{}/pairs/{}.json", builtInSources(), Name));
  Regex Wanted(Filter);
  if (std::string Why; !Wanted.isValid(Why))
    Check(createStringError("--filter: " + Why));
  std::vector<Pair> Pairs;
  for (const std::string &File : Files)
    append_range(Pairs, Check(readPairs(File, SizeName, WaveSize)));
  erase_if(Pairs,
           [&](const Pair &Kernels) { return !Wanted.match(Kernels.Name); });
  if (Pairs.empty())
    Check(createStringError("no pair's name matches '" + Filter + "'"));
  return Pairs;
}

std::vector<std::unique_ptr<Runner>> openDevices() {
  std::vector<std::string> Names;
  for (const std::string &Arch : Archs)
    Names.push_back("sim:" + Arch);
  if (Names.empty()) {
    DeviceChoice Choice = Check(chooseDevices());
    Names = {Choice.Names.front()};
    if (!Choice.Notice.empty())
      Names = {"sim:gfx90a", "sim:gfx942", "sim:gfx950", "sim:gfx1100",
               "sim:gfx1201"};
  }
  std::vector<std::unique_ptr<Runner>> Devices;
  for (const std::string &Name : Names) {
    std::unique_ptr<Runner> New = Check(Runner::open(Name));
    if (none_of(Devices,
                [&](auto &Old) { return &Old->target() == &New->target(); }))
      Devices.push_back(std::move(New));
  }
  for (std::string &Arch : Effects) {
    Arch = Check(findTarget(Arch)).Name;
    if (none_of(Devices, [&](auto &On) { return On->target().Name == Arch; }))
      Check(createStringError("--effects: " + Arch + " is not being measured"));
  }
  return Devices;
}

CompileOptions chooseOptions() {
  CompileOptions Options;
  Check(Options.parseEnvironment());
  for (const std::string &Pass : Skip)
    Check(Options.parse({"--skip=" + Pass}));
  return Options;
}

/// Its jobs are simulated even beside a GPU, and so take the small size.
constexpr StringLiteral SlowMemoryList = "slow_memory";

struct Job {
  /// The list in the JSON that its row goes to.
  StringRef List;
  std::string Kernel;
  StringRef Arch;
  std::function<Expected<json::Object>()> Run;
  /// A Group's key, if it measures a pair.
  StringRef Group;
};

/// Every pair is read here, so that a mistake shows before the long wait.
std::vector<Job> planJobs(ArrayRef<std::unique_ptr<Runner>> Devices,
                          const CompileOptions &Options) {
  std::vector<Job> Jobs;
  auto ForEachPair = [&](StringRef List, bool Large, auto Measure) {
    for (const auto &On : Devices) {
      bool OnGpu = !On->isSimulator() && !Small && List != SlowMemoryList;
      for (const Pair &Kernels : choosePairs(Large || OnGpu ? "large" : "small",
                                             On->target().WaveSize))
        Jobs.push_back({List, Kernels.Name, On->target().Name,
                        std::bind_front(Measure, std::ref(*On), Kernels),
                        groupOf(Kernels, On->target()).Key});
    }
  };
  // First, or its peak memory would be that of the other parts.
  if (is_contained(Parts, FullSize))
    ForEachPair("full_size", true, [&](Runner &On, const Pair &Kernels) {
      return measureSimulation(Kernels, On.target(), Options);
    });
  if (is_contained(Parts, Speed))
    ForEachPair("results", false, [&](Runner &On, const Pair &Kernels) {
      return comparePair(On, Kernels, Options,
                         is_contained(Effects, On.target().Name.str()));
    });
  if (is_contained(Parts, SlowMemory))
    ForEachPair(SlowMemoryList, false, [&](Runner &On, const Pair &Kernels) {
      return compareWithSlowMemory(Kernels, On.target(), Options);
    });
  if (is_contained(Parts, Latency))
    ForEachPair("latency", false, [&](Runner &On, const Pair &Kernels) {
      return measureLatency(On, Kernels, Options);
    });
  bool IsEverything = PairFiles.empty() && !Filter.getNumOccurrences();
  // Compiling CUTLASS five times over takes minutes, so it must be asked for.
  erase_if(Jobs, [&](const Job &J) {
    return IsEverything && J.List == "latency" &&
           J.Kernel.starts_with("cutlass");
  });
  if (is_contained(Parts, Scaling) ||
      (is_contained(Parts, Latency) && IsEverything))
    for (const auto &On : Devices)
      Jobs.push_back({"scaling", "scaling", On->target().Name,
                      [&] { return measureScaling(*On, Options); }});
  return Jobs;
}

/// A job that fails leaves a row with its error, and the others go on.
bool runJobs(ArrayRef<Job> Jobs, json::Object &Run) {
  bool AllRan = true;
  for (auto [Index, Next] : enumerate(Jobs)) {
    errs() << formatv("[{}/{}] {}: {} on {}\n", Index + 1, Jobs.size(),
                      Next.List, Next.Kernel, Next.Arch);
    json::Object Row;
    if (Error Failed = Next.Run().moveInto(Row)) {
      std::string Message = toString(std::move(Failed));
      errs() << "forge-bench: error: " << StringRef(Message).rtrim() << '\n';
      Row["error"] = json::fixUTF8(Message);
      AllRan = false;
    }
    Row["kernel"] = json::fixUTF8(Next.Kernel);
    Row["arch"] = Next.Arch;
    if (!Next.Group.empty())
      Row["group"] = Next.Group;
    auto [List, IsNew] = Run.try_emplace(Next.List, json::Array());
    List->second.getAsArray()->push_back(std::move(Row));
  }
  return AllRan;
}

/// The hand-written part of the page.
std::string readUpToMarker(StringRef Path) {
  constexpr StringLiteral Marker = "<!-- forge-bench -->";
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    Check(createFileError(Path, File.getError()));
  size_t At = (*File)->getBuffer().rfind(Marker);
  if (At == StringRef::npos)
    Check(createFileError(Path, createStringError("has no line " + Marker)));
  return (*File)->getBuffer().take_front(At + Marker.size()).str() + "\n";
}

bool write(StringRef Path, function_ref<void(raw_ostream &)> Print) {
  if (Path.empty())
    return true;
  Error Failed = writeToOutput(Path, [&](raw_ostream &OS) {
    Print(OS);
    return Error::success();
  });
  bool Written = !Failed;
  logAllUnhandledErrors(std::move(Failed), errs(), "forge-bench: error: ");
  return Written;
}

} // namespace

int main(int Count, char **Arguments) {
  InitLLVM Init(Count, Arguments);
  cl::HideUnrelatedOptions(Category);
  cl::ParseCommandLineOptions(
      Count, Arguments,
      "Compares CUDA kernels run through Forge with their native HIP ports: "
      "on\n"
      "the AMD GPU, or else on five simulated ones. FORGE_DEVICE and\n"
      "FORGE_OPTIONS apply. See docs/performance.md.\n");
  if (!MarkdownFile.empty())
    readUpToMarker(MarkdownFile);
  CompileOptions Options = chooseOptions();
  auto Devices = openDevices();

  json::Object Run{{"version", 1},
                   {"simulated", Devices.front()->isSimulator()},
                   {"skipped", json::Array(Options.Skip)},
                   {"results", json::Array()}};
  bool Succeeded = runJobs(planJobs(Devices, Options), Run);

  std::vector<Table> Tables = makeTables(Run);
  Succeeded &= write(HtmlFile, [&](raw_ostream &OS) { printHtml(Tables, OS); });
  Succeeded &= write(JsonFile, [&](raw_ostream &OS) {
    OS << formatv("{:2}\n", json::Value(json::Object(Run)));
  });
  erase_if(Tables, [&](const Table &T) { return T.IsDetail && !Details; });
  Succeeded &= write(MarkdownFile, [&](raw_ostream &OS) {
    OS << readUpToMarker(MarkdownFile);
    printMarkdown(Tables, OS);
  });
  printText(Tables, outs());
  return !Succeeded;
}
