// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/core/LoadedKernel.h"
#include "runtime/core/Runtime.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace forge;
using namespace forge::core;

Error core::refuseLaunch(Failure Kind, StringRef Kernel, const Twine &Problem) {
  return fail(Kind, "kernel '" + demangle(Kernel) + "': " + Problem);
}

static size_t dynamicLdsBytes(const KernelFacts &Facts,
                              size_t DynamicSharedBytes) {
  // A query may ask this code about any size.
  if (DynamicSharedBytes > Facts.PaddedDynamicBytes)
    return DynamicSharedBytes;
  return std::min<size_t>(DynamicSharedBytes, Facts.MostDynamicLdsBytes);
}

bool core::fitsInLds(const KernelFacts &Facts, size_t DynamicBytes,
                     const Device &Gpu) {
  return Facts.LdsBytes + dynamicLdsBytes(Facts, DynamicBytes) <=
         Gpu.properties().LdsBytesPerBlock;
}

bool core::canTrap(const KernelFacts &Facts) {
  return any_of(Facts.Hidden, [](const HiddenArgument &Argument) {
    return Argument.Name == HiddenNames[static_cast<unsigned>(Hidden::Trap)];
  });
}

/// The hidden arguments of one dispatch.
struct LoadedKernel::Values {
  const LaunchConfig &How;
  unsigned ComputeUnits;
  uint32_t StackBytes = 0;
  void *GridWorkspace = nullptr, *SharedWorkspace = nullptr;
  /// Those before SharedWorkspace: the clusters' barriers and the blocks'
  /// ticket.
  size_t BarrierBytes = 0;
  Shape FirstBlock = {};

  uint64_t of(const HiddenSlot &Slot) const {
    auto Axis = [&](Hidden X) { return unsigned(Slot.Kind) - unsigned(X); };
    switch (Slot.Kind) {
    case Hidden::BlockX:
    case Hidden::BlockY:
    case Hidden::BlockZ:
      return How.Block[Axis(Hidden::BlockX)];
    case Hidden::GridX:
    case Hidden::GridY:
    case Hidden::GridZ:
      return How.Grid[Axis(Hidden::GridX)];
    case Hidden::FirstBlockX:
    case Hidden::FirstBlockY:
    case Hidden::FirstBlockZ:
      return FirstBlock[Axis(Hidden::FirstBlockX)];
    case Hidden::DynamicSharedBytes:
      return How.DynamicSharedBytes;
    case Hidden::ComputeUnits:
      return ComputeUnits;
    case Hidden::StackBytes:
      return StackBytes;
    case Hidden::GridWorkspace:
      return reinterpret_cast<uintptr_t>(GridWorkspace);
    case Hidden::SharedWorkspace:
      return reinterpret_cast<uintptr_t>(SharedWorkspace);
    case Hidden::Print:
    case Hidden::Trap:
    case Hidden::EarlierTrap:
    case Hidden::Heap:
    case Hidden::Variable:
      break;
    }
    return reinterpret_cast<uintptr_t>(Slot.Address);
  }
};

Expected<std::unique_ptr<LoadedKernel>>
LoadedKernel::load(const CompiledKernel &Code, Context &Owner,
                   Variables &Globals) {
  std::unique_ptr<LoadedKernel> New(new LoadedKernel(Code, Owner, Globals));
  if (Error E = New->Gpu.loadModule(Code.CodeObject).moveInto(New->Module))
    return std::move(E);
  if (Error E = New->Gpu.findKernel(New->Module, Code.Facts.Symbol)
                    .moveInto(New->Entry))
    return std::move(E);
  return New;
}

LoadedKernel::~LoadedKernel() {
  if (Module)
    consumeError(Gpu.unloadModule(Module));
}

unsigned LoadedKernel::lanes(Shape Block) const {
  return lanesForThreads(Code.Facts.Mapping, volume(Block));
}

Expected<unsigned> LoadedKernel::occupancy(unsigned Threads,
                                           size_t DynamicSharedBytes) {
  if (!fitsInLds(Code.Facts, DynamicSharedBytes, Gpu))
    return 0;
  // HIP counts bytes, but the hardware hands the LDS out in granules.
  const forge::Target &Chip = cantFail(findTarget(Gpu.properties().Arch));
  unsigned Granule = Chip.Generation == CDNA4    ? 1280
                     : Chip.WaveSize == WarpSize ? 1024
                                                 : 512;
  unsigned Static = Code.Facts.LdsBytes;
  Expected<unsigned> Blocks = Gpu.occupancy(
      Entry, lanesForThreads(Code.Facts.Mapping, Threads),
      alignTo(Static + dynamicLdsBytes(Code.Facts, DynamicSharedBytes),
              Granule) -
          Static);
  unsigned Own = Code.Facts.MaxThreads;
  if (!Blocks || suits(Threads) || Threads > Own)
    return Blocks;
  Expected<unsigned> OwnBlocks = occupancy(Own, 0);
  if (!OwnBlocks)
    return OwnBlocks;
  return std::min(*Blocks, *OwnBlocks * Own / Threads);
}

unsigned LoadedKernel::wavesPerSimd(unsigned Threads, unsigned Blocks) const {
  // On RDNA, HIP's compute unit is a workgroup processor.
  constexpr unsigned Simds = 4;
  unsigned ThreadsPerWave =
      Code.Facts.Mapping == WaveMapping::Packed ? 2 * WarpSize : WarpSize;
  return divideCeil(Blocks * divideCeil(Threads, ThreadsPerWave), Simds);
}

unsigned LoadedKernel::blocksPerDispatch(const LaunchConfig &How) const {
  // Each block of a dispatch has a workspace of its own. With several for each
  // compute unit, little time goes on the last blocks of each dispatch.
  // A cluster's are larger.
  unsigned WorkspacesPerUnit = How.clusterBlocks() > 1 ? 2 : 8;
  const DeviceProperties &Properties = Gpu.properties();
  return Code.Facts.WorkspaceBytes
             ? std::max(WorkspacesPerUnit * Properties.ComputeUnits,
                        How.clusterBlocks())
             : Properties.MaxDispatchLanes / lanes(How.Block);
}

bool LoadedKernel::mustSplit(const LaunchConfig &How) const {
  return !How.Cooperative && volume(How.Grid) > blocksPerDispatch(How);
}

Error LoadedKernel::checkResources(const LaunchConfig &How) {
  const DeviceProperties &Properties = Gpu.properties();
  StringRef Name = Code.Facts.Symbol;
  if (size_t Static = Code.Facts.LdsBytes;
      !fitsInLds(Code.Facts, How.DynamicSharedBytes, Gpu))
    return refuseLaunch(
        Failure::InvalidValue, Name,
        formatv("it needs {0} bytes of shared memory ({1} static and "
                "{2} dynamic), and a block can have {3}",
                SaturatingAdd(Static, How.DynamicSharedBytes), Static,
                How.DynamicSharedBytes,
                How.DynamicSharedBytes > MaxSharedBytes
                    ? MaxSharedBytes
                    : Properties.LdsBytesPerBlock));
  if (How.clusterBlocks() > 1) {
    Expected<unsigned> Resident =
        occupancy(volume(How.Block), How.DynamicSharedBytes);
    if (!Resident)
      return Resident.takeError();
    if (*Resident * Properties.ComputeUnits < How.clusterBlocks())
      return refuseLaunch(
          Failure::InvalidClusterSize, Name,
          formatv("the {0} blocks of a cluster do not fit on the GPU at once",
                  How.clusterBlocks()));
  }
  if (!How.Cooperative)
    return Error::success();
  if (!Properties.HasCooperativeLaunch)
    return refuseLaunch(Failure::NoCooperativeLaunch, Name,
                        "HIP has no cooperative launch on this " +
                            Properties.Arch);
  Expected<unsigned> Resident =
      occupancy(volume(How.Block), How.DynamicSharedBytes);
  if (!Resident)
    return Resident.takeError();
  if (uint64_t Most = uint64_t(*Resident) * Properties.ComputeUnits;
      volume(How.Grid) > Most)
    return refuseLaunch(
        Failure::CooperativeLaunchTooLarge, Name,
        formatv("a cooperative launch has {0} blocks, and only {1} "
                "fit on the GPU at once",
                volume(How.Grid), Most));
  return Error::success();
}

Expected<LoadedKernel::HiddenSlot>
LoadedKernel::resolve(const HiddenArgument &Argument) {
  StringRef Name = Argument.Name;
  const auto *Kind = find_if(
      HiddenNames, [&](StringRef Known) { return Name.consume_front(Known); });
  if (Kind == std::end(HiddenNames))
    return fail(Failure::InvalidImage,
                "unknown hidden argument '" + Name + "'");
  HiddenSlot Slot = {static_cast<Hidden>(Kind - HiddenNames), Argument.Place};
  auto At = [&](Expected<void *> Address) -> Expected<HiddenSlot> {
    if (Error E = std::move(Address).moveInto(Slot.Address))
      return std::move(E);
    return Slot;
  };
  switch (Slot.Kind) {
  case Hidden::Variable: {
    Expected<Variable> Found = Globals.get(Name);
    return Found ? At(Found->Address) : Found.takeError();
  }
  case Hidden::Print:
    return At(Owner.services().printBuffer());
  case Hidden::Trap:
  case Hidden::EarlierTrap:
    return At(Owner.services().trapState());
  case Hidden::Heap:
    return At(Owner.services().heap());
  default:
    return Slot;
  }
}

Error LoadedKernel::resolveSlots() {
  std::lock_guard Guard(Lock);
  if (Slots)
    return Error::success();
  std::vector<HiddenSlot> Resolved;
  for (const HiddenArgument &Argument : Code.Facts.Hidden)
    if (Error E = resolve(Argument).moveInto(Resolved.emplace_back()))
      return E;
  Slots = std::move(Resolved);
  return Error::success();
}

bool LoadedKernel::reads(Hidden Kind) const {
  return any_of(*Slots,
                [&](const HiddenSlot &Slot) { return Slot.Kind == Kind; });
}

Expected<uint32_t> LoadedKernel::stackBytes() const {
  // AMDGPU's frames are several times NVIDIA's.
  constexpr size_t LeastBytes = 16 << 10, FrameRatio = 4;
  size_t Fixed = Code.Facts.ScratchBytes, Most = Gpu.properties().MaxStackBytes;
  if (Fixed > Most)
    return refuseLaunch(
        Failure::NotSupported, Code.Facts.Symbol,
        formatv("it has recursion or alloca and {0} bytes of local memory, and "
                "HIP would cut its stack to {1}; that limit is 16 KiB before "
                "ROCm 6.4.1",
                Fixed, Most));
  size_t Growth =
      std::max(LeastBytes, FrameRatio * Owner.services().limits().StackBytes);
  return std::min<size_t>(alignTo(Fixed + Growth, 16), Most);
}

Error LoadedKernel::dispatchGrid(const Launch &Request, Values &Given,
                                 StreamHandle Handle) {
  const LaunchConfig &How = Given.How;
  SmallVector<uint8_t, 256> Bytes(Code.Facts.ArgumentBytes);
  auto Put = [&](Parameter Place, const void *Value) {
    std::memcpy(Bytes.data() + Place.Offset, Value, Place.Bytes);
  };
  for (auto [Place, Packed] :
       zip_equal(Code.Facts.Parameters, Request.Kernel->Parameters))
    Put(Place, Request.Arguments.data() + Packed.Offset);
  Dispatch Work = {.Block = {lanes(How.Block), 1, 1},
                   .DynamicLdsBytes = uint32_t(
                       dynamicLdsBytes(Code.Facts, How.DynamicSharedBytes)),
                   .Arguments = Bytes,
                   .Cooperative = How.Cooperative,
                   .StackBytes = Given.StackBytes};

  Shape Part = How.Grid;
  if (mustSplit(How)) {
    unsigned Room = blocksPerDispatch(How) / How.clusterBlocks();
    for (auto [Size, Each] : zip(Part, How.Cluster.value_or(Shape{1, 1, 1}))) {
      unsigned Clusters = std::min(Size / Each, Room);
      Size = Clusters * Each;
      Room /= Clusters;
    }
  }
  auto &[X, Y, Z] = Given.FirstBlock;
  for (Z = 0; Z < How.Grid[2]; Z += Part[2])
    for (Y = 0; Y < How.Grid[1]; Y += Part[1])
      for (X = 0; X < How.Grid[0]; X += Part[0]) {
        for (unsigned Axis = 0; Axis < 3; ++Axis)
          Work.Grid[Axis] =
              std::min(Part[Axis], How.Grid[Axis] - Given.FirstBlock[Axis]);
        for (const HiddenSlot &Slot : *Slots) {
          uint64_t Value = Given.of(Slot);
          Put(Slot.Place, &Value);
        }
        if (Given.BarrierBytes)
          if (Error E = Gpu.fill(static_cast<char *>(Given.SharedWorkspace) -
                                     Given.BarrierBytes,
                                 0, Given.BarrierBytes, Handle))
            return E;
        if (Error E = Gpu.launch(Entry, Work, Handle))
          return E;
      }
  return Error::success();
}

Error LoadedKernel::prepare(const LaunchConfig &How) {
  if (Error E = checkResources(How))
    return E;
  if (Error E = resolveSlots())
    return E;
  return reads(Hidden::StackBytes) ? stackBytes().takeError()
                                   : Error::success();
}

Error LoadedKernel::dispatch(const Launch &Work, StreamHandle Handle) {
  KernelServices &Services = Owner.services();
  Values Given = {Work.Config, Gpu.properties().ComputeUnits};
  if (reads(Hidden::StackBytes))
    if (Error E = stackBytes().moveInto(Given.StackBytes))
      return E;
  if (Work.Config.Cooperative && reads(Hidden::GridWorkspace))
    if (Error E = Services.gridWorkspace(Handle).moveInto(Given.GridWorkspace))
      return E;
  auto Run = [&] {
    return Services.launch(Handle, {reads(Hidden::Print), reads(Hidden::Trap)},
                           [&] { return dispatchGrid(Work, Given, Handle); });
  };
  if (!Code.Facts.WorkspaceBytes)
    return Run();

  const LaunchConfig &How = Work.Config;
  uint64_t Blocks = mustSplit(How) ? blocksPerDispatch(How) : volume(How.Grid);
  if (How.clusterBlocks() > 1)
    Given.BarrierBytes = alignTo(sizeof(uint64_t) * Blocks, 256);
  size_t Bytes = Given.BarrierBytes + Code.Facts.WorkspaceBytes * Blocks;
  std::optional<uint64_t> Capture;
  if (Error E = Gpu.foreignCapture(Handle).moveInto(Capture))
    return E;
  MemoryPool &Pool = Owner.pools().workspacePool();
  Stream On = {&Owner, Handle};
  void *Memory = nullptr;
  if (Error E = (Capture ? Services.capturedWorkspace(*Capture, Handle, Bytes)
                         : Pool.allocate(Bytes, On))
                    .moveInto(Memory))
    return E;
  Given.SharedWorkspace = static_cast<char *>(Memory) + Given.BarrierBytes;
  Error Result = Run();
  if (Capture)
    return Result;
  return joinErrors(std::move(Result),
                    Pool.free(*Runtime::get().Allocations.find(Memory), On));
}
