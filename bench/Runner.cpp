// Runs either side of a pair on one device, checks it, and measures it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "bench/Runner.h"
#include "bench/Sources.h"
#include "runtime/device/open/OpenDevice.h"
#include "runtime/sim/Simulator.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace forge::bench {

double costOf(const json::Object &Figures) {
  return Figures.getNumber("estimated_cycles")
      .value_or(Figures.getNumber("median_ms").value_or(0));
}

Expected<std::unique_ptr<Runner>> Runner::open(StringRef Name, bool Profiling,
                                               unsigned MemoryLatencyScale) {
  auto New = std::make_unique<Runner>();
  SimulatorOptions Options{.MemoryLatencyScale = MemoryLatencyScale};
  if (Profiling)
    Options.OnProfile = [Self = New.get()](const LaunchProfile &Profile) {
      Self->LastProfile = Profile;
    };
  auto Opened = Name.consume_front("sim:") ? createSimulator(Name, Options)
                                           : openDevice(Name);
  if (!Opened)
    return Opened.takeError();
  New->Processor = std::move(*Opened);
  Expected<const Target &> Gpu = findTarget(New->Processor->properties().Arch);
  if (!Gpu)
    return Gpu.takeError();
  New->Gpu = &*Gpu;
  return New;
}

Expected<json::Object> Runner::time(const Pair &Kernels,
                                    function_ref<Error()> Launch) {
  constexpr unsigned WarmUps = 5, Samples = 25;
  // All launches are queued before any is waited for, so the GPU never idles.
  std::vector<EventHandle> Events;
  auto DestroyEvents = make_scope_exit([&] {
    for (EventHandle Event : Events)
      consumeError(Processor->destroyEvent(Event));
  });
  while (Events.size() < WarmUps + Samples) {
    Expected<EventHandle> Event = Processor->createEvent();
    if (!Event)
      return Event.takeError();
    Events.push_back(*Event);
  }
  for (EventHandle Event : Events) {
    if (Error Failed = Launch())
      return Failed;
    if (Error Failed = Processor->record(Event, {}))
      return Failed;
  }
  if (Error Failed = Processor->synchronizeAll())
    return Failed;

  std::vector<float> Times(Samples);
  for (unsigned I = 0; I < Samples; ++I)
    if (Error Failed = Processor
                           ->millisecondsBetween(Events[WarmUps + I - 1],
                                                 Events[WarmUps + I])
                           .moveInto(Times[I]))
      return Failed;
  sort(Times);
  double Median = Times[Samples / 2];
  json::Object Figures{
      {"median_ms", Median},
      {"spread_ms", Times[Samples * 3 / 4] - Times[Samples / 4]}};
  if (Kernels.Flops && Median)
    Figures["tflops"] = Kernels.Flops / Median / 1e9;
  if (Kernels.Bytes && Median)
    Figures["gb_per_s"] = Kernels.Bytes / Median / 1e6;
  return Figures;
}

Expected<Outcome> Runner::run(const Pair &Kernels, const Side &Which,
                              Launcher Launch) {
  Outcome Result{{}, makeWorkload(Kernels)};
  std::vector<void *> Buffers(Result.Values.size());
  auto FreeBuffers = make_scope_exit([&] {
    for (void *Buffer : Buffers)
      if (Buffer)
        consumeError(Processor->deallocate(Buffer, MemoryKind::Device));
  });
  std::vector<ArrayRef<uint8_t>> Arguments;
  for (auto [Described, Values, Buffer] :
       zip(Kernels.Arguments, Result.Values, Buffers)) {
    ArrayRef<uint8_t> Bytes = Arguments.emplace_back(Values.bytes());
    if (!Described.Count)
      continue;
    if (Error Failed = Processor->allocate(Bytes.size(), MemoryKind::Device)
                           .moveInto(Buffer))
      return Failed;
    if (Error Failed = Processor->copy(Buffer, Bytes.data(), Bytes.size(), {}))
      return Failed;
    Arguments.back() = {reinterpret_cast<uint8_t *>(&Buffer), sizeof(Buffer)};
  }

  std::vector<MappedBuffer> Maps = Which.TensorMaps;
  for (auto &[Index, Map] : Maps) {
    Map.Address = reinterpret_cast<uintptr_t>(Buffers[Index]);
    Arguments.emplace_back(reinterpret_cast<uint8_t *>(&Map), sizeof(Map));
  }

  if (Error Failed = Launch(Arguments))
    return Failed;
  for (auto [Described, Values, Buffer] :
       zip(Kernels.Arguments, Result.Values, Buffers))
    if (Described.IsOutput && Buffer)
      if (Error Failed = Processor->copy(Values.bytes().data(), Buffer,
                                         Values.bytes().size(), {}))
        return Failed;
  if (Error Failed = Processor->synchronizeAll())
    return Failed;
  if (Error Wrong = checkAgainstReference(Kernels, Which, Result.Values))
    return Wrong;

  if (LastProfile)
    Result.Figures = *toJSON(*LastProfile).getAsObject();
  if (!isSimulator())
    if (Error Failed = time(Kernels, [&] {
                         return Launch(Arguments);
                       }).moveInto(Result.Figures))
      return Failed;
  return Result;
}

static Error checkSignature(const Pair &Kernels,
                            const KernelSignature &Kernel) {
  auto Sizes =
      map_to_vector(Kernels.Arguments, [](const Argument &A) -> size_t {
        return A.Count ? sizeof(void *) : Numbers(A.Type, 0).elementBytes();
      });
  Sizes.append(Kernels.Cuda.TensorMaps.size(), sizeof(TensorMap));
  Sizes.append(!Kernels.Cuda.Setup.empty(), sizeof(void *));
  if (Kernel.Parameters.size() != Sizes.size())
    return createStringError(
        formatv("the kernel takes {} arguments, and the pair has {}",
                Kernel.Parameters.size(), Sizes.size()));
  for (auto [Index, Taken, Given] : enumerate(Kernel.Parameters, Sizes))
    if (Taken.Bytes != Given)
      return createStringError(
          formatv("arguments[{}] does not suit a parameter of {} bytes", Index,
                  Taken.Bytes));
  return Error::success();
}

static Error launch(core::Module &Code, StringRef Kernel, const Side &Shape,
                    ArrayRef<ArrayRef<uint8_t>> Arguments) {
  auto Pointers = map_to_vector(Arguments, [](ArrayRef<uint8_t> Bytes) {
    return static_cast<void *>(const_cast<uint8_t *>(Bytes.data()));
  });
  return Code.launch(Kernel, {Shape.Grid, Shape.Block, Shape.SharedBytes},
                     Pointers.data());
}

/// Runs Setup in one thread, which fills Parameter.
static Error runSetup(Device &On, core::Module &Code, StringRef Setup,
                      std::vector<ArrayRef<uint8_t>> Arguments,
                      MutableArrayRef<uint8_t> Parameter) {
  void *Place = nullptr;
  if (Error Failed =
          On.allocate(Parameter.size(), MemoryKind::Device).moveInto(Place))
    return Failed;
  auto Free = make_scope_exit(
      [&] { consumeError(On.deallocate(Place, MemoryKind::Device)); });
  Arguments.emplace_back(reinterpret_cast<uint8_t *>(&Place), sizeof(Place));
  if (Error Failed = launch(Code, Setup, {}, Arguments))
    return Failed;
  if (Error Failed = On.copy(Parameter.data(), Place, Parameter.size(), {}))
    return Failed;
  return On.synchronizeAll();
}

Expected<Outcome> Runner::runForge(const Pair &Kernels,
                                   const CompileOptions &Options) {
  const Side &Cuda = Kernels.Cuda;
  Compiled Text = compileCuda(Cuda);
  if (!Text)
    return Text.takeError();
  auto Input = Source::read(std::move(*Text));
  if (!Input)
    return Input.takeError();
  Expected<const KernelSignature &> Kernel = (*Input)->findKernel(Cuda.Kernel);
  if (!Kernel)
    return Kernel.takeError();
  bool HasSetup = !Cuda.Setup.empty();
  Expected<const KernelSignature &> First =
      (*Input)->findKernel(HasSetup ? Cuda.Setup : Cuda.Kernel);
  if (!First)
    return First.takeError();
  if (Error Unsuited = checkSignature(Kernels, *First))
    return Unsuited;
  if (HasSetup && Kernel->Parameters.size() != 1)
    return createStringError("a kernel with a setup must take one parameter");

  core::Context Context(*Processor, {.Output = stderr});
  KernelFacts Facts;
  core::Module Code(*Input, Context, Options,
                    [&](const CompiledKernel &Made) { Facts = Made.Facts; });
  std::vector<uint8_t> Parameter;
  Expected<Outcome> Result =
      run(Kernels, Cuda, [&](ArrayRef<ArrayRef<uint8_t>> Arguments) -> Error {
        if (!HasSetup)
          return launch(Code, Kernel->Name, Cuda, Arguments);
        if (Parameter.empty()) {
          Parameter.resize(Kernel->Parameters.front().Bytes);
          if (Error Failed = runSetup(*Processor, Code, First->Name,
                                      Arguments.vec(), Parameter))
            return Failed;
        }
        return launch(Code, Kernel->Name, Cuda, ArrayRef(Parameter));
      });
  if (Error Trapped = Context.afterWait(Error::success()))
    return joinErrors(std::move(Trapped), Result.takeError());
  if (Result)
    Result->Figures["mapping"] = toString(Facts.Mapping);
  return Result;
}

Expected<Outcome> Runner::runNative(const Pair &Kernels) {
  const Side &Native = Kernels.Native;
  Compiled Code = compileNative(Native, Gpu->Name, NativeForm::CodeObject);
  if (!Code)
    return Code.takeError();
  Expected<ModuleHandle> Module = Processor->loadModule((*Code)->getBuffer());
  if (!Module)
    return Module.takeError();
  auto Unload =
      make_scope_exit([&] { consumeError(Processor->unloadModule(*Module)); });
  Expected<KernelHandle> Kernel = Processor->findKernel(*Module, Native.Kernel);
  if (!Kernel)
    return Kernel.takeError();
  return run(Kernels, Native, [&](ArrayRef<ArrayRef<uint8_t>> Arguments) {
    std::vector<uint8_t> Packed;
    for (ArrayRef<uint8_t> Bytes : Arguments) {
      Packed.resize(alignTo(Packed.size(), Bytes.size()));
      append_range(Packed, Bytes);
    }
    return Processor->launch(
        *Kernel, {Native.Grid, Native.Block, Native.SharedBytes, Packed}, {});
  });
}

} // namespace forge::bench
