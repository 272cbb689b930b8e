// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/jit/Program.h"
#include "passes/finalize/HiddenArguments.h"
#include "runtime/jit/Variables.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"
#include <map>

using namespace llvm;
using namespace forge;

namespace {

struct HiddenSlot {
  Hidden Kind;
  Parameter Place;
  /// For a variable or the heap, which never move.
  void *Address = nullptr;
};

/// A kernel compiled for one block shape and size of dynamic shared memory,
/// each of which may be "any".
struct Variant {
  std::mutex Lock;
  std::optional<CompiledKernel> Compiled;
  ModuleHandle Module = nullptr;
  KernelHandle Entry = nullptr;
  std::optional<std::vector<HiddenSlot>> Slots;
};

using Specialization = std::pair<std::optional<Shape>, std::optional<unsigned>>;

} // namespace

static uint64_t volume(Shape S) { return uint64_t(S[0]) * S[1] * S[2]; }

static std::string joinSizes(Shape S, StringRef Separator) {
  return formatv("{0}{3}{1}{3}{2}", S[0], S[1], S[2], Separator);
}

static Error refuse(Failure Kind, const KernelSignature &Kernel,
                    const Twine &Problem) {
  return fail(Kind, "kernel '" + demangle(Kernel.Name) + "': " + Problem);
}

static bool isWithin(Shape S, Shape Limits) {
  return all_of_zip(S, Limits, [](unsigned Size, unsigned Limit) {
    return Size >= 1 && Size <= Limit;
  });
}

static Error checkBlock(const KernelSignature &Kernel, Shape Block) {
  if (!isWithin(Block, {MaxBlockThreads, MaxBlockThreads, 64}) ||
      volume(Block) > MaxBlockThreads)
    return refuse(Failure::InvalidConfiguration, Kernel,
                  "a block of " + joinSizes(Block, " x ") +
                      " threads is empty, or beyond CUDA's limits");
  if (volume(Block) > Kernel.MaxThreads)
    return refuse(
        Failure::OutOfResources, Kernel,
        formatv("a block of {0} threads exceeds the launch bound of {1}",
                volume(Block), Kernel.MaxThreads));
  return Error::success();
}

static Error checkGrid(const KernelSignature &Kernel, Shape Grid,
                       unsigned Lanes) {
  if (!isWithin(Grid, {INT32_MAX, UINT16_MAX, UINT16_MAX}))
    return refuse(Failure::InvalidConfiguration, Kernel,
                  "a grid of " + joinSizes(Grid, " x ") +
                      " blocks is empty, or beyond CUDA's limits");
  if (uint64_t(Grid[0]) * Lanes > UINT32_MAX)
    return refuse(
        Failure::InvalidConfiguration, Kernel,
        formatv("{0} blocks of {1} lanes exceed the 2^32 lanes that AMD "
                "GPUs can launch along x",
                Grid[0], Lanes));
  return Error::success();
}

struct Program::State {
  std::shared_ptr<const Source> Input;
  DeviceContext &Context;
  CompileOptions Options;
  Listener OnCompile;

  Device &Gpu = Context.device();
  Variables Globals{*Input, Context};
  std::mutex Lock;
  std::map<const KernelSignature *, std::map<Specialization, Variant>> Kernels;

  /// Knowing the dynamic shared size lets passes use the LDS that is left, but
  /// a kernel whose size follows its data must not be compiled for each.
  std::pair<const Specialization, Variant> &
  findVariant(const KernelSignature &Kernel, std::optional<Shape> Block,
              size_t DynamicBytes, bool EvenIfMany) {
    constexpr unsigned MaxSizes = 2;
    std::lock_guard Guard(Lock);
    std::map<Specialization, Variant> &Variants = Kernels[&Kernel];
    Specialization Wanted = {Block, std::nullopt};
    if (Block && DynamicBytes <= Gpu.properties().LdsBytesPerBlock) {
      if (auto Exact = Variants.find({Block, DynamicBytes});
          Exact != Variants.end())
        return *Exact;
      if (EvenIfMany ||
          std::distance(Variants.lower_bound(Wanted),
                        Variants.upper_bound({Block, UINT32_MAX})) < MaxSizes)
        Wanted.second = DynamicBytes;
    }
    return *Variants.try_emplace(Wanted).first;
  }

  CompiledKernel compile(const KernelSignature &Kernel, Specialization For) {
    CompileOptions Specialized = Options;
    Settings &Config = Specialized.Config;
    Config["arch"] = Gpu.properties().Arch;
    Config.erase("block");
    Config.erase("dynamic-shared");
    if (For.first)
      Config["block"] = joinSizes(*For.first, ",");
    if (For.second)
      Config["dynamic-shared"] = std::to_string(*For.second);
    CompiledKernel Result = compileKernel(*Input, Kernel.Name, Specialized);
    if (OnCompile)
      OnCompile(Result);
    return Result;
  }

  Expected<Variant &> load(const KernelSignature &Kernel,
                           std::optional<Shape> Block, size_t DynamicBytes,
                           bool EvenIfMany = false) {
    if (Block)
      if (Error E = checkBlock(Kernel, *Block))
        return std::move(E);
    auto &[For, V] = findVariant(Kernel, Block, DynamicBytes, EvenIfMany);
    std::unique_lock Guard(V.Lock);
    if (!V.Compiled)
      V.Compiled = compile(Kernel, For);
    // Code that knows the size can do without LDS of its own for a barrier.
    if (!For.second && !EvenIfMany && !fitsInLds(V, DynamicBytes)) {
      Guard.unlock();
      return load(Kernel, Block, DynamicBytes, /*EvenIfMany=*/true);
    }
    if (!V.Compiled->succeeded())
      return fail(fitsInLds(V, 0) ? Failure::NotSupported
                                  : Failure::InvalidValue,
                  StringRef(V.Compiled->log(Severity::Error)).rtrim());
    if (!V.Module)
      if (Error E = Gpu.loadModule(V.Compiled->CodeObject).moveInto(V.Module))
        return std::move(E);
    if (!V.Entry)
      if (Error E = Gpu.findKernel(V.Module, V.Compiled->Facts.Symbol)
                        .moveInto(V.Entry))
        return std::move(E);
    return V;
  }

  Expected<HiddenSlot> resolve(const HiddenArgument &Argument) {
    StringRef Name = Argument.Name;
    const auto *Kind = find_if(HiddenNames, [&](StringRef Known) {
      return Name.consume_front(Known);
    });
    if (Kind == std::end(HiddenNames))
      return fail(Failure::InvalidImage,
                  "unknown hidden argument '" + Name + "'");
    HiddenSlot Slot = {static_cast<Hidden>(Kind - HiddenNames), Argument.Place};
    if (Slot.Kind == Hidden::Variable) {
      Expected<Variable> Found = Globals.get(Name);
      if (!Found)
        return Found.takeError();
      Slot.Address = Found->Address;
    } else if (Slot.Kind == Hidden::Heap) {
      if (Error E = Context.heap().moveInto(Slot.Address))
        return std::move(E);
    }
    return Slot;
  }

  Error resolveSlots(Variant &V) {
    std::lock_guard Guard(V.Lock);
    if (V.Slots)
      return Error::success();
    std::vector<HiddenSlot> Slots;
    for (const HiddenArgument &Argument : V.Compiled->Facts.Hidden)
      if (Error E = resolve(Argument).moveInto(Slots.emplace_back()))
        return E;
    V.Slots = std::move(Slots);
    return Error::success();
  }

  Expected<uint64_t> valueOf(const HiddenSlot &Slot, const Launch &How) {
    void *Address = Slot.Address;
    switch (Slot.Kind) {
    case Hidden::BlockX:
      return How.Block[0];
    case Hidden::BlockY:
      return How.Block[1];
    case Hidden::BlockZ:
      return How.Block[2];
    case Hidden::DynamicSharedBytes:
      return How.DynamicSharedBytes;
    case Hidden::ComputeUnits:
      return Gpu.properties().ComputeUnits;
    case Hidden::GridWorkspace:
      if (How.Cooperative)
        if (Error E = Context.gridWorkspace(How.Stream).moveInto(Address))
          return std::move(E);
      break;
    case Hidden::Print:
    case Hidden::Heap:
    case Hidden::Variable:
      break;
    }
    return reinterpret_cast<uintptr_t>(Address);
  }

  bool fitsInLds(const Variant &V, size_t DynamicBytes) const {
    return SaturatingAdd<size_t>(V.Compiled->Facts.LdsBytes, DynamicBytes) <=
           Gpu.properties().LdsBytesPerBlock;
  }

  Error checkResources(const KernelSignature &Kernel, const Variant &V,
                       const Launch &How, unsigned Lanes) {
    const DeviceProperties &Properties = Gpu.properties();
    if (size_t Static = V.Compiled->Facts.LdsBytes;
        !fitsInLds(V, How.DynamicSharedBytes))
      return refuse(
          Failure::InvalidValue, Kernel,
          formatv("it needs {0} bytes of shared memory ({1} static and "
                  "{2} dynamic), and {3} has {4} for a block",
                  SaturatingAdd(Static, How.DynamicSharedBytes), Static,
                  How.DynamicSharedBytes, Properties.Arch,
                  Properties.LdsBytesPerBlock));
    if (!How.Cooperative)
      return Error::success();
    Expected<unsigned> Resident =
        Gpu.occupancy(V.Entry, Lanes, How.DynamicSharedBytes);
    if (!Resident)
      return Resident.takeError();
    if (uint64_t Most = uint64_t(*Resident) * Properties.ComputeUnits;
        volume(How.Grid) > Most)
      return refuse(Failure::CooperativeLaunchTooLarge, Kernel,
                    formatv("a cooperative launch has {0} blocks, and only {1} "
                            "fit on the GPU at once",
                            volume(How.Grid), Most));
    return Error::success();
  }

  Error dispatch(const Variant &V, const Launch &How, unsigned Lanes) {
    const KernelFacts &Facts = V.Compiled->Facts;
    SmallVector<uint8_t, 256> Bytes(Facts.ArgumentBytes);
    auto Put = [&](Parameter Place, const void *Value) {
      std::memcpy(Bytes.data() + Place.Offset, Value, Place.Bytes);
    };
    for (auto [Index, Place] : enumerate(Facts.Parameters))
      Put(Place, How.Arguments[Index]);
    const HiddenSlot *Print = nullptr;
    for (const HiddenSlot &Slot : *V.Slots) {
      Expected<uint64_t> Value = valueOf(Slot, How);
      if (!Value)
        return Value.takeError();
      Put(Slot.Place, &*Value);
      if (Slot.Kind == Hidden::Print)
        Print = &Slot;
    }
    Dispatch Work = {How.Grid,
                     {Lanes, 1, 1},
                     uint32_t(How.DynamicSharedBytes),
                     Bytes,
                     How.Cooperative};
    if (!Print)
      return Gpu.launch(V.Entry, Work, How.Stream);
    return Context.launchWithPrintBuffer(How.Stream, [&](void *Buffer) {
      Put(Print->Place, &Buffer);
      return Gpu.launch(V.Entry, Work, How.Stream);
    });
  }
};

Program::Program(std::shared_ptr<const Source> Input, DeviceContext &Context,
                 CompileOptions Options, Listener OnCompile)
    : Shared(new State{std::move(Input), Context, std::move(Options),
                       std::move(OnCompile)}) {}

Program::~Program() {
  for (auto &[Kernel, Variants] : Shared->Kernels)
    for (auto &[For, V] : Variants)
      if (V.Module)
        consumeError(Shared->Gpu.unloadModule(V.Module));
}

const Source &Program::source() const { return *Shared->Input; }

Error Program::launch(StringRef Name, const Launch &How) {
  Expected<const KernelSignature &> Kernel = source().findKernel(Name);
  if (!Kernel)
    return Kernel.takeError();
  if (!Kernel->Parameters.empty() &&
      (!How.Arguments ||
       is_contained(ArrayRef(How.Arguments, Kernel->Parameters.size()),
                    nullptr)))
    return refuse(Failure::InvalidValue, *Kernel, "an argument is missing");
  Expected<Variant &> V =
      Shared->load(*Kernel, How.Block, How.DynamicSharedBytes);
  if (!V)
    return V.takeError();
  unsigned Lanes =
      lanesForThreads(V->Compiled->Facts.Mapping, volume(How.Block));
  if (Error E = checkGrid(*Kernel, How.Grid, Lanes))
    return E;
  if (Error E = Shared->checkResources(*Kernel, *V, How, Lanes))
    return E;
  if (Error E = Shared->resolveSlots(*V))
    return E;
  return Shared->dispatch(*V, How, Lanes);
}

Expected<const CompiledKernel &> Program::prepare(StringRef Name,
                                                  std::optional<Shape> Block,
                                                  size_t DynamicSharedBytes) {
  Expected<const KernelSignature &> Kernel = source().findKernel(Name);
  if (!Kernel)
    return Kernel.takeError();
  Expected<Variant &> V = Shared->load(*Kernel, Block, DynamicSharedBytes);
  if (!V)
    return V.takeError();
  return *V->Compiled;
}

Expected<unsigned> Program::occupancy(StringRef Name, Shape Block,
                                      size_t DynamicSharedBytes) {
  Expected<const KernelSignature &> Kernel = source().findKernel(Name);
  if (!Kernel)
    return Kernel.takeError();
  if (volume(Block) > Kernel->MaxThreads)
    return 0;
  Expected<Variant &> V = Shared->load(*Kernel, Block, DynamicSharedBytes);
  if (!V)
    return V.takeError();
  if (!Shared->fitsInLds(*V, DynamicSharedBytes))
    return 0;
  return Shared->Gpu.occupancy(
      V->Entry, lanesForThreads(V->Compiled->Facts.Mapping, volume(Block)),
      DynamicSharedBytes);
}

Expected<Variable> Program::variable(StringRef Name, MemoryKind Kind) {
  return Shared->Globals.get(Name, Kind);
}

Error Program::bindVariable(StringRef Name, void *Address) {
  return Shared->Globals.bind(Name, Address);
}
