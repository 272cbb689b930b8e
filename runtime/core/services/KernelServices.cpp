// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/core/services/KernelServices.h"
#include "runtime/core/services/PendingLaunches.h"
#include "runtime/core/services/PrintReader.h"
#include <atomic>
#include <map>
#include <mutex>

using namespace llvm;
using namespace forge;
using namespace forge::core;

constexpr size_t AssertionBytes = size_t(1) << 20;

static DeviceError describe(TrapCause Cause) {
  switch (Cause) {
  case TrapCause::Assertion:
    return {Failure::Assertion, "an assertion failed in a kernel"};
  case TrapCause::StackOverflow:
    return {Failure::IllegalAddress,
            "a thread's stack overflowed, in recursion or in alloca; see "
            "cudaLimitStackSize"};
  case TrapCause::UnknownCallee:
    return {Failure::LaunchFailure,
            "a kernel made an indirect or virtual call, and its module has no "
            "such function of that type; if another file defines it, build "
            "with -rdc=true"};
  case TrapCause::TensorCopy:
    return {Failure::IllegalInstruction,
            "a tensor copy was given a tensor map that is malformed or has "
            "another rank or type, or shared memory that is not aligned to 128 "
            "bytes"};
  case TrapCause::MatrixDescriptor:
    return {Failure::IllegalAddress,
            "wgmma was given a malformed descriptor: its matrix reaches beyond "
            "the block's shared memory"};
  default:
    return {Failure::LaunchFailure, "a kernel executed a trap"};
  }
}

struct KernelServices::State {
  Device &Gpu;
  std::recursive_mutex Lock;
  Limits Sizes;
  StreamHandle OwnStream = nullptr;
  std::vector<std::pair<void *, MemoryKind>> Allocations;
  std::map<StreamHandle, void *> GridWorkspaces;
  std::map<std::pair<uint64_t, StreamHandle>, std::pair<void *, size_t>>
      CapturedWorkspaces;
  void *HeapMemory = nullptr, *TrapMemory = nullptr;

  /// Not Lock, which is held during waits for the device.
  std::mutex OutputLock;
  std::optional<PrintReader> Output, Assertions;
  std::string AssertionText;
  std::atomic<TrapCause *> HostCause = nullptr;
  PendingLaunches Printing{Gpu}, Trapping{Gpu};
  bool MayPrint = false;
  std::atomic<bool> MayTrap = false, HasRunTrappingKernel = false;

  Error copyNow(void *To, const void *From, size_t Bytes) {
    std::lock_guard Guard(Lock);
    if (!OwnStream)
      if (Error E = Gpu.createStream(/*Blocking=*/false).moveInto(OwnStream))
        return E;
    if (Error E = From ? Gpu.copy(To, From, Bytes, OwnStream)
                       : Gpu.fill(To, 0, Bytes, OwnStream))
      return E;
    return Gpu.synchronize(OwnStream);
  }

  Expected<void *> allocate(size_t Bytes, MemoryKind Kind) {
    Expected<void *> Memory = Gpu.allocate(Bytes, Kind);
    if (Memory)
      Allocations.emplace_back(*Memory, Kind);
    return Memory;
  }

  /// The first \p Zeros of the \p MoreBytes after the header are cleared.
  /// \p Result is set only if all went well.
  Error allocate(void *&Result, const auto &Header, size_t MoreBytes = 0,
                 size_t Zeros = 0) {
    Expected<void *> Memory =
        allocate(sizeof(Header) + MoreBytes, MemoryKind::Device);
    if (!Memory)
      return Memory.takeError();
    if (Zeros)
      if (Error E = copyNow(*Memory, nullptr, sizeof(Header) + Zeros))
        return E;
    if (Error E = copyNow(*Memory, &Header, sizeof(Header)))
      return E;
    Result = *Memory;
    return Error::success();
  }

  TrapCause cause() const {
    TrapCause *Word = HostCause;
    return Word ? std::atomic_ref(*Word).load() : TrapCause::None;
  }

  void print(FILE *Out, bool WritersHaveEnded) {
    std::lock_guard Guard(OutputLock);
    if (!Output)
      return;
    std::string Text;
    raw_string_ostream OS(Text);
    auto ReadPinned = [](void *To, const void *From, size_t Bytes) {
      std::memcpy(To, From, Bytes);
      return Error::success();
    };
    if (cantFail(Output->printNew(ReadPinned, WritersHaveEnded, OS)))
      OS << "forge: printf's buffer of " << Output->Capacity
         << " bytes was full, and earlier output is lost; see "
            "cudaLimitPrintfFifoSize\n";
    // Through stdio, to keep its place among what host code prints.
    if (Out && !Text.empty())
      std::fwrite(Text.data(), 1, Text.size(), Out);
  }

  /// A fault of the device now is only an effect of the trap.
  Error reportTrap() {
    Trapping.wait();
    raw_string_ostream Text(AssertionText);
    auto Read = [this](void *To, const void *From, size_t Bytes) {
      return copyNow(To, From, Bytes);
    };
    consumeError(Assertions->printNew(Read, /*WritersHaveEnded=*/true, Text)
                     .takeError());
    if (AssertionText.empty())
      return make_error<DeviceError>(describe(cause()));
    return fail(Failure::Assertion, StringRef(AssertionText).rtrim());
  }
};

KernelServices::KernelServices(Device &Gpu)
    : Gpu(Gpu), Shared(new State{Gpu}) {}

KernelServices::~KernelServices() {
  // A device that has faulted refuses these, and there is no one left to tell.
  for (auto [Memory, Kind] : Shared->Allocations)
    consumeError(Gpu.deallocate(Memory, Kind));
  if (Shared->OwnStream)
    consumeError(Gpu.destroyStream(Shared->OwnStream));
}

KernelServices::Limits KernelServices::limits() const {
  std::lock_guard Guard(Shared->Lock);
  return Shared->Sizes;
}

Error KernelServices::setLimits(Limits Wanted) {
  std::lock_guard Guard(Shared->Lock);
  if (Shared->HeapMemory && Wanted.HeapBytes != Shared->Sizes.HeapBytes)
    return fail(Failure::InvalidValue,
                "the heap cannot be resized once a kernel has used malloc");
  if (Shared->Output && Wanted.PrintBytes != Shared->Sizes.PrintBytes)
    return fail(Failure::InvalidValue,
                "the buffer cannot be resized once a kernel has used printf");
  const DeviceProperties &Properties = Gpu.properties();
  if (std::max(Wanted.HeapBytes, Wanted.PrintBytes) >= Properties.MemoryBytes)
    return fail(Failure::OutOfMemory, "the limit exceeds the device's memory");
  Wanted.StackBytes =
      std::min<size_t>(Wanted.StackBytes, Properties.MaxStackBytes);
  Shared->Sizes = Wanted;
  return Error::success();
}

Error KernelServices::checkTraps() {
  std::lock_guard Guard(Shared->Lock);
  // Asked first: a launch that ends later may trap later too.
  Expected<bool> HaveEnded = Shared->Trapping.haveEnded();
  if (trap()) {
    consumeError(HaveEnded.takeError());
    return Shared->reportTrap();
  }
  if (!HaveEnded)
    return HaveEnded.takeError();
  Shared->MayTrap = !*HaveEnded;
  return Error::success();
}

void KernelServices::flushOutput(FILE *Out) {
  Shared->print(Out, /*WritersHaveEnded=*/false);
}

Error KernelServices::collectOutput(FILE *Out) {
  std::lock_guard Guard(Shared->Lock);
  if (!Shared->MayPrint)
    return Error::success();
  bool HaveEnded = false;
  Error Failed = Shared->Printing.haveEnded().moveInto(HaveEnded);
  Shared->print(Out, HaveEnded);
  Shared->MayPrint = !HaveEnded;
  return Failed;
}

Error KernelServices::recoverFromTrap() {
  std::lock_guard Guard(Shared->Lock);
  if (!trap())
    return Error::success();
  // Any fault is an effect of the trap.
  consumeError(Gpu.synchronizeAll());
  constexpr TrapCause None = TrapCause::None;
  if (Error E = copyNow(Shared->TrapMemory, &None, sizeof(None)))
    return E;
  // The trap may have caught a grid barrier half way.
  for (void *Counter : make_second_range(Shared->GridWorkspaces))
    if (Counter)
      if (Error E = copyNow(Counter, nullptr, sizeof(uint64_t)))
        return E;
  std::atomic_ref(*Shared->HostCause).store(None);
  Shared->AssertionText.clear();
  Shared->MayTrap = false;
  return Error::success();
}

bool KernelServices::mayTrap() const { return Shared->MayTrap; }

bool KernelServices::hasRunTrappingKernel() const {
  return Shared->HasRunTrappingKernel;
}

std::optional<Failure> KernelServices::trap() const {
  TrapCause Cause = Shared->cause();
  if (Cause == TrapCause::None)
    return std::nullopt;
  return describe(Cause).Kind;
}

Error KernelServices::launch(StreamHandle Stream, Effects Possible,
                             function_ref<Error()> Launch) {
  if (!Possible.Prints && !Possible.Traps)
    return Launch();
  std::lock_guard Guard(Shared->Lock);
  Shared->MayPrint |= Possible.Prints;
  if (Possible.Traps)
    Shared->MayTrap = Shared->HasRunTrappingKernel = true;
  if (Error E = Launch())
    return E;
  if (Possible.Prints)
    if (Error E = Shared->Printing.add(Stream))
      return E;
  return Possible.Traps ? Shared->Trapping.add(Stream) : Error::success();
}

Expected<void *> KernelServices::printBuffer() {
  std::lock_guard Guard(Shared->Lock);
  if (!Shared->Output) {
    // Pinned, since a host function must read it and may not call HIP.
    size_t Capacity = Shared->Sizes.PrintBytes;
    Expected<void *> Memory =
        Shared->allocate(sizeof(PrintBuffer) + Capacity, MemoryKind::Pinned);
    if (!Memory)
      return Memory;
    auto *Buffer = new (*Memory) PrintBuffer{.Capacity = Capacity};
    // The memory may hold the records of an earlier context.
    std::memset(Buffer + 1, 0, Capacity);
    std::lock_guard Reading(Shared->OutputLock);
    Shared->Output.emplace(Buffer, Capacity);
  }
  return Shared->Output->OnDevice;
}

Expected<void *> KernelServices::trapState() {
  std::lock_guard Guard(Shared->Lock);
  if (Shared->TrapMemory)
    return Shared->TrapMemory;
  Expected<void *> Pinned =
      Shared->allocate(sizeof(TrapCause), MemoryKind::Pinned);
  if (!Pinned)
    return Pinned.takeError();
  TrapState Header = {.HostCause = new (*Pinned) TrapCause(),
                      .Assertions = {.Capacity = AssertionBytes}};
  if (Error E = Shared->allocate(Shared->TrapMemory, Header, AssertionBytes,
                                 AssertionBytes))
    return std::move(E);
  Shared->Assertions.emplace(
      &static_cast<TrapState *>(Shared->TrapMemory)->Assertions,
      AssertionBytes);
  Shared->HostCause = Header.HostCause;
  return Shared->TrapMemory;
}

Expected<void *> KernelServices::gridWorkspace(StreamHandle Stream) {
  std::lock_guard Guard(Shared->Lock);
  // A grid barrier leaves its counter ready for the stream's next launch.
  void *&Workspace = Shared->GridWorkspaces[Stream];
  if (!Workspace)
    if (Error E = Shared->allocate(Workspace, uint64_t(0)))
      return std::move(E);
  return Workspace;
}

Expected<void *> KernelServices::capturedWorkspace(uint64_t Capture,
                                                   StreamHandle Stream,
                                                   size_t Bytes) {
  std::lock_guard Guard(Shared->Lock);
  auto &[Start, Room] = Shared->CapturedWorkspaces[{Capture, Stream}];
  if (Room < Bytes) {
    if (Error E = Shared->allocate(Bytes, MemoryKind::Device).moveInto(Start))
      return std::move(E);
    Room = Bytes;
  }
  return Start;
}

Expected<void *> KernelServices::heap() {
  std::lock_guard Guard(Shared->Lock);
  // Twice the limit, for the blocks' headers and the gaps between them.
  Heap Header = {.Capacity =
                     alignTo(2 * Shared->Sizes.HeapBytes / Heap::UnitBytes,
                             Heap::UnitBytes * CHAR_BIT)};
  size_t BitmapBytes = Header.Capacity / CHAR_BIT;
  if (!Shared->HeapMemory)
    if (Error E = Shared->allocate(
            Shared->HeapMemory, Header,
            BitmapBytes + Header.Capacity * Heap::UnitBytes, BitmapBytes))
      return std::move(E);
  return Shared->HeapMemory;
}

Error KernelServices::copyNow(void *To, const void *From, size_t Bytes) {
  return Shared->copyNow(To, From, Bytes);
}
