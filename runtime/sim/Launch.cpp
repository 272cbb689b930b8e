// Sets up a launch and its waves as LLVM's AMDGPU usage guide describes, under
// "Initial Kernel Execution State".
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/Launch.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include <random>

using namespace llvm;
using namespace llvm::amdhsa;

namespace forge::sim {

/// What a kernel with recursion or alloca gets, beyond its fixed frames.
static constexpr uint32_t DynamicStackBytes = 16384;
static constexpr uint32_t MaxScratchBytes = 1 << 18;

static uint64_t volume(const std::array<uint32_t, 3> &Shape) {
  return SaturatingMultiply(uint64_t(Shape[0]) * Shape[1], uint64_t(Shape[2]));
}

static uint64_t ldsBytes(const KernelInfo &Kernel, uint32_t Dynamic) {
  return uint64_t(Kernel.Descriptor.group_segment_fixed_size) + Dynamic;
}

static uint64_t explicitArgumentBytes(const KernelInfo &Kernel) {
  uint64_t End = 0;
  for (const KernelArgument &Argument : Kernel.Arguments)
    if (!Argument.isHidden())
      End = std::max(End, Argument.Offset + Argument.Size);
  return End;
}

static void fillWithGarbage(void *To, size_t Bytes, size_t Variant) {
  constexpr size_t Chunk = 4096, Variants = 1021;
  static const auto Noise = [] {
    std::array<uint8_t, Chunk + 4 * Variants> Bytes;
    std::generate(Bytes.begin(), Bytes.end(), std::minstd_rand());
    return Bytes;
  }();
  for (size_t Done = 0; Done < Bytes; Done += Chunk)
    std::memcpy(static_cast<uint8_t *>(To) + Done,
                &Noise[(Variant + Done) * 67 % Variants * 4],
                std::min(Chunk, Bytes - Done));
}

unsigned occupancy(const Program &Code, unsigned Lanes,
                   unsigned DynamicLdsBytes) {
  const KernelInfo &Kernel = Code.Kernel;
  // Like HIP, this ignores the kernel's own limit on its blocks.
  unsigned Registers = Code.Gpu.Family == Cdna1 ? Kernel.FirstAccumulator
                                                : Kernel.VectorRegisters;
  return blocksPerComputeUnit(Code.Gpu, {Lanes, Registers,
                                         unsigned(Kernel.UsedScalarRegisters),
                                         ldsBytes(Kernel, DynamicLdsBytes)});
}

static Error check(const Program &Code, const Dispatch &Request) {
  const KernelInfo &Kernel = Code.Kernel;
  auto Refuse = [&](Failure Kind, const Twine &Reason) {
    return fail(Kind, "cannot launch " + Kernel.Name + ": " + Reason);
  };
  uint64_t Lanes = volume(Request.Block), Blocks = volume(Request.Grid);
  uint64_t MaxLanes = std::min<uint64_t>(Kernel.MaxLanes, Chip::MaxBlockLanes);
  if (!Blocks || !Lanes || Lanes > MaxLanes)
    return Refuse(Failure::InvalidConfiguration,
                  formatv("{0} blocks of {1} lanes, where a block has 1 to {2}",
                          Blocks, Lanes, MaxLanes));
  if (!Kernel.RequiredBlock.empty() &&
      !equal(Kernel.RequiredBlock, Request.Block))
    return Refuse(Failure::InvalidConfiguration,
                  "it was compiled for another block shape");
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    if (!isUInt<32>(uint64_t(Request.Grid[Axis]) * Request.Block[Axis]) ||
        (Axis && !isUInt<16>(Request.Grid[Axis] - 1)))
      return Refuse(Failure::InvalidConfiguration, "the grid is too large");

  if (Request.Arguments.size() < explicitArgumentBytes(Kernel))
    return Refuse(Failure::InvalidValue,
                  formatv("it takes {0} bytes of arguments, and was given {1}",
                          explicitArgumentBytes(Kernel),
                          Request.Arguments.size()));
  uint64_t Lds = ldsBytes(Kernel, Request.DynamicLdsBytes);
  if (Lds > Code.Gpu.LdsBytesPerBlock)
    return Refuse(Failure::InvalidValue,
                  formatv("it needs {0} bytes of LDS, and the GPU has {1}", Lds,
                          Code.Gpu.LdsBytesPerBlock));
  if (Kernel.Descriptor.private_segment_fixed_size > MaxScratchBytes)
    return Refuse(Failure::OutOfResources, "it needs too much scratch memory");

  uint64_t Resident =
      occupancy(Code, Lanes, Request.DynamicLdsBytes) * Chip::ComputeUnits;
  if (!Resident)
    return Refuse(Failure::OutOfResources,
                  "a block needs more registers than a compute unit has");
  if (Request.Cooperative && Blocks > Resident)
    return Refuse(
        Failure::CooperativeLaunchTooLarge,
        formatv("{0} blocks, where {1} fit at once", Blocks, Resident));
  return Error::success();
}

Expected<std::shared_ptr<Launch>> Launch::prepare(Program &Code,
                                                  const Dispatch &Request) {
  if (Error E = check(Code, Request))
    return E;
  return std::make_shared<Launch>(Code, Request);
}

Launch::Launch(Program &Code, const Dispatch &Request)
    : Code(Code), Grid(Request.Grid), BlockShape(Request.Block),
      Cooperative(Request.Cooperative), Blocks(volume(Grid)),
      Lanes(volume(BlockShape)),
      WavesPerBlock(divideCeil(Lanes, Code.Gpu.waveLanes())),
      LdsBytes(ldsBytes(Code.Kernel, Request.DynamicLdsBytes)),
      BlocksPerComputeUnit(occupancy(Code, Lanes, Request.DynamicLdsBytes)),
      // The compiler widens loads of the last arguments: hence a spare line.
      Constants(2 + divideCeil(Code.Kernel.ArgumentBytes, sizeof(Line))),
      ScratchBytes(Code.Kernel.Descriptor.private_segment_fixed_size) {
  if (Code.Kernel.Descriptor.kernel_code_properties &
      KERNEL_CODE_PROPERTY_USES_DYNAMIC_STACK)
    ScratchBytes = Request.StackBytes ? Request.StackBytes
                                      : ScratchBytes + DynamicStackBytes;
  writeArguments(Request);
  writePacket();
}

Region Launch::constants() const {
  return Region::of(Constants.data(), Constants.size() * sizeof(Line), false);
}

void Launch::writeArguments(const Dispatch &Request) {
  auto *Segment = reinterpret_cast<uint8_t *>(&Constants[1]);
  llvm::copy(Request.Arguments.take_front(explicitArgumentBytes(Code.Kernel)),
             Segment);

  auto Spans = [&](unsigned Axis) { return Grid[Axis] * BlockShape[Axis] > 1; };
  // The others are zero: remainders, offsets, and services that are absent.
  const std::pair<StringRef, uint64_t> Hidden[] = {
      {"hidden_block_count_x", Grid[0]},
      {"hidden_block_count_y", Grid[1]},
      {"hidden_block_count_z", Grid[2]},
      {"hidden_group_size_x", BlockShape[0]},
      {"hidden_group_size_y", BlockShape[1]},
      {"hidden_group_size_z", BlockShape[2]},
      {"hidden_grid_dims", Spans(2) ? 3 : 1 + Spans(1)},
      {"hidden_dynamic_lds_size", Request.DynamicLdsBytes},
      {"hidden_shared_base", SharedAperture},
      {"hidden_private_base", PrivateAperture},
  };
  for (const KernelArgument &Argument : Code.Kernel.Arguments)
    for (const auto &[Kind, Value] : Hidden)
      if (Argument.Kind == Kind)
        std::memcpy(Segment + Argument.Offset, &Value,
                    std::min<size_t>(Argument.Size, sizeof(Value)));
}

void Launch::writePacket() {
  // The start of hsa_kernel_dispatch_packet_t.
  const struct {
    uint16_t Header, Dimensions, BlockShape[3], Reserved;
    uint32_t GridLanes[3], ScratchBytes, LdsBytes;
    uint64_t Descriptor, Arguments;
  } Packet = {
      .Dimensions = 3,
      .BlockShape = {uint16_t(BlockShape[0]), uint16_t(BlockShape[1]),
                     uint16_t(BlockShape[2])},
      .GridLanes = {Grid[0] * BlockShape[0], Grid[1] * BlockShape[1],
                    Grid[2] * BlockShape[2]},
      .ScratchBytes = ScratchBytes,
      .LdsBytes = LdsBytes,
      .Arguments = reinterpret_cast<uint64_t>(&Constants[1]),
  };
  std::memcpy(Constants.data(), &Packet, sizeof(Packet));
}

static uint32_t initialMode(const Chip &Gpu, uint32_t Settings) {
  // The descriptor holds the rounding and denormal fields in MODE's order.
  uint32_t Value =
      Settings >> COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_32_SHIFT & 0xff;
  if (Gpu.Family == Rdna4 ||
      Settings & COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_DX10_CLAMP)
    Value |= ClampNanToZero;
  if (Gpu.Family != Rdna4 &&
      Settings & COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_IEEE_MODE)
    Value |= IeeeMode;
  if (Settings & COMPUTE_PGM_RSRC1_GFX9_PLUS_FP16_OVFL)
    Value |= SaturateOverflow;
  return Value;
}

void Launch::startScalars(Wave &W) const {
  const kernel_descriptor_t &Descriptor = Code.Kernel.Descriptor;
  const std::array<uint32_t, 3> &Id = W.Parent->Id;
  unsigned Next = 0;
  auto Give = [&](uint32_t Enabled, uint64_t Value, unsigned Registers) {
    if (!Enabled)
      return;
    std::memcpy(W.Scalars + Next, &Value, Registers * 4);
    Next += Registers;
  };

  // Each wave has its own scratch memory, so its base and offset are zero.
  constexpr uint64_t AddLaneId = 1ull << 55;
  uint32_t User = Descriptor.kernel_code_properties;
  uint32_t Buffer =
      User & KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER;
  Give(Buffer, 0, 2);
  Give(Buffer, AddLaneId, 2);
  Give(User & KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_PTR, constants().Begin,
       2);
  Give(User & KERNEL_CODE_PROPERTY_ENABLE_SGPR_QUEUE_PTR, 0, 2);
  Give(User & KERNEL_CODE_PROPERTY_ENABLE_SGPR_KERNARG_SEGMENT_PTR,
       constants().Begin + sizeof(Line), 2);
  Give(User & KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_ID, 0, 2);
  Give(User & KERNEL_CODE_PROPERTY_ENABLE_SGPR_FLAT_SCRATCH_INIT, 0, 2);
  Give(User & KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_SIZE,
       ScratchBytes, 1);

  uint32_t System = Descriptor.compute_pgm_rsrc2;
  Next = AMDHSA_BITS_GET(System, COMPUTE_PGM_RSRC2_USER_SGPR_COUNT);
  if (Code.Gpu.Family == Rdna4) {
    W.Scalars[Ttmp + 7] = Id[2] << 16 | Id[1];
    W.Scalars[Ttmp + 8] = 1 << 30 | W.Index << 25;
    W.Scalars[Ttmp + 9] = Id[0];
  } else {
    Give(System & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X, Id[0], 1);
    Give(System & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Y, Id[1], 1);
    Give(System & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Z, Id[2], 1);
    Give(System & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_INFO,
         uint32_t(W.Index == 0) << 31 | WavesPerBlock, 1);
    Give(System & COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT, 0, 1);
  }

  unsigned Active = std::min(W.Lanes, Lanes - W.Index * W.Lanes);
  W.setPair(Exec, maskTrailingOnes<uint64_t>(Active));
  W.setPair(SharedBase, Make_64(SharedAperture, 0));
  W.setPair(SharedLimit, Make_64(SharedAperture, ~0u));
  W.setPair(PrivateBase, Make_64(PrivateAperture, 0));
  W.setPair(PrivateLimit, Make_64(PrivateAperture, ~0u));
  W.setPair(Zero, 0);
  W.Scalars[Scc] &= 1;
  W.Scalars[Mode] = initialMode(Code.Gpu, Descriptor.compute_pgm_rsrc1);
}

void Launch::startVectors(Wave &W) const {
  unsigned LastAxis =
      AMDHSA_BITS_GET(Code.Kernel.Descriptor.compute_pgm_rsrc2,
                      COMPUTE_PGM_RSRC2_ENABLE_VGPR_WORKITEM_ID);
  unsigned First = W.Index * W.Lanes;
  uint32_t X = First % BlockShape[0], Y = First / BlockShape[0] % BlockShape[1],
           Z = First / BlockShape[0] / BlockShape[1];
  bool Packed = Code.Gpu.packsWorkItemIds();
  forEachLane(W.exec(), [&](unsigned Lane) {
    W.vector(0)[Lane] = Packed ? X | Y << 10 | Z << 20 : X;
    if (!Packed && LastAxis >= 1)
      W.vector(1)[Lane] = Y;
    if (!Packed && LastAxis >= 2)
      W.vector(2)[Lane] = Z;
    if (++X == BlockShape[0]) {
      X = 0;
      if (++Y == BlockShape[1]) {
        Y = 0;
        ++Z;
      }
    }
  });
}

void Launch::start(Block &B, uint64_t Number) const {
  const KernelInfo &Kernel = Code.Kernel;
  B.Id = {uint32_t(Number % Grid[0]), uint32_t(Number / Grid[0] % Grid[1]),
          uint32_t(Number / Grid[0] / Grid[1])};
  B.LiveWaves = WavesPerBlock;
  B.WavesAtBarrier = B.BarriersCompleted = 0;
  B.ComputeUnit = Number % Chip::ComputeUnits;
  B.BusyLds.clear();
  B.Lds.resize(LdsBytes);
  fillWithGarbage(B.Lds.data(), LdsBytes, Number);

  B.Waves.resize(WavesPerBlock);
  for (auto [Index, W] : enumerate(B.Waves)) {
    W.Parent = &B;
    W.Index = Index;
    W.Lanes = Code.Gpu.waveLanes();
    W.AllLanes = maskTrailingOnes<uint64_t>(W.Lanes);
    W.Pc = Kernel.Entry;
    W.Status = Wave::State::Yielded;
    W.BarriersAwaited = 0;
    W.FirstAccumulator = Kernel.FirstAccumulator;
    W.Waits.start(Code.Gpu, Kernel.VectorRegisters);
    W.Departures.clear();
    W.Recent.clear();
    W.ScalarWrites = {};

    size_t Variant = Number * WavesPerBlock + Index;
    W.Vectors.resize(Kernel.VectorRegisters);
    fillWithGarbage(W.Vectors.data(), W.Vectors.size() * sizeof(VectorRegister),
                    Variant);
    fillWithGarbage(W.Scalars, sizeof(W.Scalars), Variant + 1);
    if (!W.Scratch && ScratchBytes) {
      W.ScratchBytes = ScratchBytes;
      W.Scratch.reset(new uint8_t[ScratchBytes * W.Lanes]);
      fillWithGarbage(W.Scratch.get(), ScratchBytes * W.Lanes, Variant);
    }
    startScalars(W);
    startVectors(W);
  }
}

} // namespace forge::sim
