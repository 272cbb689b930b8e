// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/core/Module.h"
#include "runtime/core/TensorMaps.h"
#include "runtime/core/Variants.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace forge::core {
static std::string joinSizes(Shape S, StringRef Separator) {
  return formatv("{0}{3}{1}{3}{2}", S[0], S[1], S[2], Separator);
}

static bool isWithin(Shape S, Shape Limits) {
  return all_of_zip(S, Limits, [](unsigned Size, unsigned Limit) {
    return Size >= 1 && Size <= Limit;
  });
}

static Error checkBlock(const KernelSignature &Kernel, Shape Block) {
  if (!isWithin(Block, {MaxBlockThreads, MaxBlockThreads, 64}) ||
      volume(Block) > MaxBlockThreads)
    return refuseLaunch(Failure::InvalidConfiguration, Kernel.Name,
                        "a block of " + joinSizes(Block, " x ") +
                            " threads is empty, or beyond CUDA's limits");
  if (volume(Block) > Kernel.MaxThreads)
    return refuseLaunch(
        Failure::OutOfResources, Kernel.Name,
        formatv("a block of {0} threads exceeds the launch bound of {1}",
                volume(Block), Kernel.MaxThreads));
  return Error::success();
}

static Error checkGrid(const KernelSignature &Kernel, Shape Grid) {
  if (!isWithin(Grid, {INT32_MAX, UINT16_MAX, UINT16_MAX}))
    return refuseLaunch(Failure::InvalidConfiguration, Kernel.Name,
                        "a grid of " + joinSizes(Grid, " x ") +
                            " blocks is empty, or beyond CUDA's limits");
  return Error::success();
}

/// Gives \p Config the kernel's own shape, if it has one.
static Error settleCluster(const KernelSignature &Kernel,
                           LaunchConfig &Config) {
  if (!Config.Cluster)
    Config.Cluster = Kernel.Cluster;
  if (!Config.Cluster)
    return Error::success();
  Shape Cluster = *Config.Cluster;
  auto Refuse = [&](const Twine &Problem) {
    return refuseLaunch(Failure::InvalidClusterSize, Kernel.Name,
                        "a cluster of " + joinSizes(Cluster, " x ") +
                            " blocks " + Problem);
  };
  if (!isWithin(Cluster, Config.Grid) || volume(Cluster) > MaxClusterBlocks ||
      !all_of_zip(Config.Grid, Cluster,
                  [](unsigned All, unsigned Each) { return All % Each == 0; }))
    return Refuse("does not divide the grid, or is beyond CUDA's limits");
  if (Kernel.Cluster.value_or(Cluster) != Cluster)
    return Refuse("is not that of __cluster_dims__");
  return Error::success();
}

struct Module::State {
  std::shared_ptr<const Source> Input;
  Context &Owner;
  CompileOptions Options;
  Listener OnCompile;

  Device &Gpu = Owner.device();
  Variables Globals{*Input, Owner};
  std::mutex Lock;
  std::map<const KernelSignature *, Variants> Kernels;

  CompiledKernel compile(const KernelSignature &Kernel, Specialization For,
                         Mode Wanted) {
    CompileOptions Specialized = Options;
    Settings &Config = Specialized.Config;
    Config["arch"] = Gpu.properties().Arch;
    Config.erase("block");
    Config.erase("dynamic-shared");
    Config.erase("cluster");
    if (For.Cluster)
      Config["cluster"] = joinSizes(*For.Cluster, ",");
    Config["behind-trap"] = Wanted.BehindTrap ? "1" : "0";
    Config["split-grid"] = Wanted.SplitGrid ? "1" : "0";
    if (For.Block)
      Config["block"] = joinSizes(*For.Block, ",");
    else if (For.MaxThreads < MaxBlockThreads)
      Config["max-threads"] = std::to_string(For.MaxThreads);
    if (For.DynamicBytes)
      Config["dynamic-shared"] = std::to_string(*For.DynamicBytes);
    if (For.Mapping)
      Config["mapping"] = toString(*For.Mapping);
    Specialized.MinWavesPerSimd = For.MinWavesPerSimd;
    Specialized.BoxShapes = For.BoxShapes;
    CompiledKernel Result = compileKernel(*Input, Kernel.Name, Specialized);
    if (OnCompile)
      OnCompile(Result);
    return Result;
  }

  Expected<LoadedKernel &> load(const KernelSignature &Kernel,
                                const Specialization &Block,
                                size_t DynamicBytes, Mode Wanted = {},
                                Sizing How = Sizing::IfFewSizes) {
    // A size beyond CUDA's limit is refused at the launch.
    unsigned Size = DynamicBytes <= MaxSharedBytes ? DynamicBytes : 0;
    if (Block.Cluster || Size > Gpu.properties().LdsBytesPerBlock)
      How = Sizing::Always;
    std::unique_lock Finding(Lock);
    auto &[For, Shaped] = Kernels[&Kernel].find(Block, Size, How);
    Finding.unlock();
    std::unique_lock Guard(Shaped.Lock);
    auto &[Compiled, Loaded] =
        Shaped.in(Wanted, Owner.services().hasRunTrappingKernel());
    if (!Compiled)
      Compiled = compile(Kernel, For, Wanted);
    // Code that knows the size can do without LDS of its own for a barrier, or
    // can spill.
    if (!For.DynamicBytes && !fitsInLds(Compiled->Facts, DynamicBytes, Gpu)) {
      Guard.unlock();
      return load(Kernel, Block, DynamicBytes, Wanted, Sizing::Always);
    }
    if (!Compiled->succeeded())
      return fail(fitsInLds(Compiled->Facts, 0, Gpu) ? Failure::NotSupported
                                                     : Failure::InvalidValue,
                  StringRef(Compiled->log(Severity::Error)).rtrim());
    if (!Loaded) {
      if (Error E =
              LoadedKernel::load(*Compiled, Owner, Globals).moveInto(Loaded))
        return std::move(E);
      Finding.lock();
      Kernels[&Kernel].Loaded.emplace_back(&For, Loaded.get());
    }
    return *Loaded;
  }

  Expected<LoadedKernel &>
  loadFor(const KernelSignature &Kernel, const LaunchConfig &Config,
          Mode Wanted = {}, Sizing How = Sizing::IfFewSizes,
          const std::vector<std::string> &BoxShapes = {}) {
    if (Error E = checkBlock(Kernel, Config.Block))
      return std::move(E);
    std::unique_lock Choosing(Lock);
    Specialization For = Kernels[&Kernel].choose(Config.Block);
    For.BoxShapes = Kernels[&Kernel].chooseBoxes(BoxShapes);
    Choosing.unlock();
    For.Cluster = Config.Cluster ? Config.Cluster : Kernel.Cluster;
    size_t DynamicBytes = Config.DynamicSharedBytes;
    Expected<LoadedKernel &> Code =
        load(Kernel, For, DynamicBytes, Wanted, How);
    // Code for any shape may take the wide mapping, and with it fewer threads.
    if (For.Block || (Code && Code->suits(volume(Config.Block))))
      return Code;
    consumeError(Code.takeError());
    return load(Kernel, {.Block = Config.Block, .Cluster = For.Cluster},
                DynamicBytes, Wanted, How);
  }

  Expected<Description> describe(const KernelSignature &Kernel) {
    std::lock_guard Guard(Lock);
    Variants &Known = Kernels[&Kernel];
    if (!Known.Outline)
      if (Error E = outlineKernel(*Input, Kernel.Name).moveInto(Known.Outline))
        return std::move(E);
    return Description{
        Kernel.MaxThreads, Kernel.Cluster, Known.Outline->DeclaredSharedBytes,
        Known.Loaded.empty() ? nullptr
                             : &Known.Loaded.back().second->Code.Facts};
  }

  /// Shared memory that spills, as a cluster's does, makes most grids split, so
  /// one version serves all.
  bool splitsAnyGrid(const LaunchConfig &Config) const {
    return Config.DynamicSharedBytes > Gpu.properties().LdsBytesPerBlock ||
           Config.clusterBlocks() > 1;
  }

  /// The kernel must have been described.
  Expected<LoadedKernel &> loadForQuery(const KernelSignature &Kernel,
                                        unsigned Threads, size_t DynamicBytes,
                                        std::optional<Shape> Cluster) {
    std::unique_lock Guard(Lock);
    Variants &Known = Kernels[&Kernel];
    if (LoadedKernel *Code = Known.nearest(Threads, DynamicBytes))
      return *Code;
    const KernelOutline &Outline = *Known.Outline;
    bool Spills = Outline.DeclaredSharedBytes + DynamicBytes >
                  Gpu.properties().LdsBytesPerBlock;
    LaunchConfig Likely = {
        .Block = Known.expectLaunch(Threads,
                                    Outline.WorksByWarps || Spills || Cluster),
        .DynamicSharedBytes = DynamicBytes,
        .Cluster = Cluster};
    Guard.unlock();
    // Many programs ask before they know the size.
    return loadFor(Kernel, Likely, {.SplitGrid = splitsAnyGrid(Likely)},
                   Outline.HasDynamicShared && !DynamicBytes
                       ? Sizing::Never
                       : Sizing::IfFewSizes);
  }

  /// A cooperative launch counts on a query that other code may have answered.
  /// If \p Own cannot hold the grid, this compiles with that code's registers.
  Expected<LoadedKernel &> makeResident(const KernelSignature &Kernel,
                                        const LaunchConfig &Config, Mode Wanted,
                                        LoadedKernel &Own) {
    unsigned Threads = volume(Config.Block);
    SmallVector<LoadedKernel *> Candidates = {&Own};
    std::unique_lock Guard(Lock);
    append_range(Candidates, make_second_range(Kernels[&Kernel].Loaded));
    Guard.unlock();
    for (LoadedKernel *Model : Candidates) {
      Expected<unsigned> Blocks =
          Model->occupancy(Threads, Config.DynamicSharedBytes);
      if (!Blocks)
        return Blocks.takeError();
      if (*Blocks * Gpu.properties().ComputeUnits < volume(Config.Grid))
        continue;
      if (Model == &Own)
        break;
      return load(Kernel,
                  {.Block = Config.Block,
                   .Cluster = Config.Cluster,
                   .Mapping = Model->Code.Facts.Mapping,
                   .MinWavesPerSimd = Model->wavesPerSimd(Threads, *Blocks)},
                  Config.DynamicSharedBytes, Wanted, Sizing::Never);
    }
    return Own;
  }

  /// The code that can run such a launch.
  Expected<LoadedKernel &> select(const Launch &Work, bool BehindTrap) {
    const KernelSignature &Kernel = *Work.Kernel;
    const LaunchConfig &Config = Work.Config;
    std::vector<std::string> Boxes = findBoxShapes(Kernel, Work.Arguments);
    Mode Wanted = {BehindTrap, splitsAnyGrid(Config)};
    Expected<LoadedKernel &> Code =
        loadFor(Kernel, Config, Wanted, Sizing::IfFewSizes, Boxes);
    if (Code && Config.Cooperative)
      Code = makeResident(Kernel, Config, Wanted, *Code);
    else if (Code && Code->mustSplit(Config))
      Code = loadFor(Kernel, Config, {BehindTrap, /*SplitGrid=*/true},
                     Sizing::IfFewSizes, Boxes);
    if (Code)
      if (Error E = Code->prepare(Config))
        return std::move(E);
    return Code;
  }
};

Module::Module(std::shared_ptr<const Source> Input, Context &Owner,
               CompileOptions Options, Listener OnCompile)
    : Shared(new State{std::move(Input), Owner, std::move(Options),
                       std::move(OnCompile)}) {}

Module::~Module() = default;

const Source &Module::source() const { return *Shared->Input; }

Context &Module::context() const { return Shared->Owner; }

Expected<Launch> Module::makeLaunch(StringRef Name, const LaunchConfig &Config,
                                    void *const *Arguments) {
  Expected<const KernelSignature &> Kernel = source().findKernel(Name);
  if (!Kernel)
    return Kernel.takeError();
  Launch Work = {Self, &*Kernel, Config};
  for (auto [Index, Place] : enumerate(Kernel->Parameters)) {
    if (!Arguments || !Arguments[Index])
      return refuseLaunch(Failure::InvalidValue, Kernel->Name,
                          "no value for parameter " + Twine(Index + 1));
    Work.Arguments.resize(Place.Offset);
    Work.Arguments.append(static_cast<uint8_t *>(Arguments[Index]),
                          static_cast<uint8_t *>(Arguments[Index]) +
                              Place.Bytes);
  }
  if (Error E = checkGrid(*Kernel, Config.Grid))
    return std::move(E);
  if (Error E = settleCluster(*Kernel, Work.Config))
    return std::move(E);
  Work.BehindTrap = context().services().mayTrap();
  Expected<LoadedKernel &> Code = Shared->select(Work, Work.BehindTrap);
  if (!Code)
    return Code.takeError();
  Work.Loaded = &*Code;
  return Work;
}

Error Module::launch(StringRef Name, const LaunchConfig &Config,
                     void *const *Arguments) {
  Expected<Launch> Work = makeLaunch(Name, Config, Arguments);
  return Work ? Stream{&context()}.submit(std::move(*Work)) : Work.takeError();
}

Error Module::dispatch(const Launch &Work, StreamHandle Handle) {
  bool BehindTrap = context().services().mayTrap();
  if (BehindTrap == Work.BehindTrap)
    return Work.Loaded->dispatch(Work, Handle);
  Expected<LoadedKernel &> Code = Shared->select(Work, BehindTrap);
  return Code ? Code->dispatch(Work, Handle) : Code.takeError();
}

Expected<const CompiledKernel &> Module::prepare(StringRef Name,
                                                 std::optional<Shape> Block,
                                                 size_t DynamicSharedBytes) {
  Expected<const KernelSignature &> Kernel = source().findKernel(Name);
  if (!Kernel)
    return Kernel.takeError();
  Expected<LoadedKernel &> Loaded =
      Block
          ? Shared->loadFor(*Kernel, {.Block = *Block,
                                      .DynamicSharedBytes = DynamicSharedBytes})
          : Shared->load(*Kernel, {}, DynamicSharedBytes);
  if (!Loaded)
    return Loaded.takeError();
  return Loaded->Code;
}

Expected<Module::Description> Module::describe(StringRef Name) {
  Expected<const KernelSignature &> Kernel = source().findKernel(Name);
  return Kernel ? Shared->describe(*Kernel) : Kernel.takeError();
}

Expected<Module::Occupancy> Module::occupancy(StringRef Name, unsigned Threads,
                                              size_t DynamicSharedBytes,
                                              std::optional<Shape> Cluster) {
  Expected<const KernelSignature &> Kernel = source().findKernel(Name);
  if (!Kernel)
    return Kernel.takeError();
  if (Threads > Kernel->MaxThreads || DynamicSharedBytes > MaxSharedBytes)
    return Occupancy();
  Expected<Description> Known = Shared->describe(*Kernel);
  if (!Known)
    return Known.takeError();
  Expected<LoadedKernel &> Model = Shared->loadForQuery(
      *Kernel, Threads, DynamicSharedBytes, Cluster ? Cluster : Known->Cluster);
  if (!Model)
    return Model.takeError();
  Expected<unsigned> Blocks = Model->occupancy(Threads, DynamicSharedBytes);
  if (!Blocks)
    return Blocks.takeError();
  // A block that is too much for the model gets code that spills.
  return Occupancy{std::max(*Blocks, 1U), Model->Code.Facts.LdsBytes};
}

Expected<Variable> Module::variable(StringRef Name, MemoryKind Kind) {
  return Shared->Globals.get(Name, Kind);
}

Error Module::bindVariable(StringRef Name, void *Address) {
  return Shared->Globals.bind(Name, Address);
}

} // namespace forge::core
