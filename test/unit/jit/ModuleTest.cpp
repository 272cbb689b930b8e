// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/core/Module.h"
#include "runtime/sim/Simulator.h"
#include "test/unit/jit/Helpers.h"
#include <atomic>
#include <thread>

using namespace llvm;
using namespace forge;
using testing::HasSubstr;

constexpr StringLiteral Kernels = R"(
@count = addrspace(1) global i32 100
@missing = external addrspace(1) global i32
define ptx_kernel void @add() "nvvm.maxntid"="256" {
  atomicrmw add ptr addrspace(1) @count, i32 1 syncscope("device") monotonic
  ret void
}
@tile = addrspace(3) global [20000 x i32] undef
define ptx_kernel void @large() {
  store volatile i32 1, ptr addrspace(3) @tile
  ret void
}
declare void @undefined()
define ptx_kernel void @broken() {
  call void @undefined()
  ret void
}
define ptx_kernel void @unlinked() {
  store i32 1, ptr addrspace(1) @missing
  ret void
}
)";

namespace {

class Launching : public testing::Test {
protected:
  ~Launching() override { cantFail(Gpu->synchronizeAll()); }

  int count() {
    int Value = 0;
    cantFail(Gpu->synchronizeAll());
    cantFail(Context.services().copyNow(
        &Value, orDie(Code.variable("count")).Address, 4));
    return Value;
  }

  std::optional<Failure> failureOf(const core::LaunchConfig &How) {
    std::optional<Failure> Kind;
    handleAllErrors(Code.launch("add", How),
                    [&](const DeviceError &E) { Kind = E.Kind; });
    return Kind;
  }

  std::unique_ptr<Device> Gpu = orDie(createSimulator("gfx942"));
  core::Context Context{*Gpu};
  std::atomic<int> Compilations = 0;
  core::Module Code{orDie(tryRead(Kernels)),
                    Context,
                    {.UseCache = false},
                    [this](const CompiledKernel &) { ++Compilations; }};
};

} // namespace

TEST_F(Launching, ConcurrentLaunchesCompileEachShapeOnce) {
  {
    std::vector<std::jthread> Threads(4);
    for (std::jthread &Thread : Threads)
      Thread = std::jthread([&] {
        for (unsigned Width : {32, 7, 32, 7})
          EXPECT_EQ(failureOf({.Block = {Width, 1, 1}}), std::nullopt);
      });
  }
  EXPECT_EQ(count(), 100 + 4 * 78);
  EXPECT_EQ(Compilations, 2);
}

TEST_F(Launching, ACommandRunsOnlyWhenSubmittedAndEachTime) {
  core::Command Work = orDie(Code.makeLaunch("add", {.Block = {5, 1, 1}}, {}));
  EXPECT_EQ(Compilations, 1);
  EXPECT_EQ(count(), 100);
  core::Stream Other = orDie(Context.streams().create(/*Blocking=*/false));
  cantFail(core::Stream{&Context}.submit(Work));
  cantFail(Other.submit(Work));
  EXPECT_EQ(count(), 110);
  EXPECT_EQ(Compilations, 1);
}

TEST_F(Launching, ACommandThatOutlivesItsModuleIsRefused) {
  std::optional<core::Module> Brief(std::in_place, orDie(tryRead(Kernels)),
                                    Context, CompileOptions{.UseCache = false});
  core::Command Work = orDie(Brief->makeLaunch("add", {}, {}));
  Brief.reset();
  EXPECT_THAT(toString(core::Stream{&Context}.submit(Work)),
              HasSubstr("unloaded"));
}

TEST_F(Launching, ManyDynamicSizesShareCode) {
  for (size_t Bytes = 0; Bytes < 20; ++Bytes)
    EXPECT_EQ(failureOf({.DynamicSharedBytes = Bytes}), std::nullopt);
  EXPECT_EQ(Compilations, 3);
}

TEST_F(Launching, RefusesWhatCudaRefuses) {
  EXPECT_EQ(failureOf({.Block = {0, 1, 1}}), Failure::InvalidConfiguration);
  EXPECT_EQ(failureOf({.Block = {1, 1, 65}}), Failure::InvalidConfiguration);
  EXPECT_EQ(failureOf({.Grid = {1, 65536, 1}}), Failure::InvalidConfiguration);
  EXPECT_EQ(failureOf({.Block = {257, 1, 1}}), Failure::OutOfResources);
  EXPECT_EQ(failureOf({.DynamicSharedBytes = SIZE_MAX}), Failure::InvalidValue);
  EXPECT_EQ(failureOf({.Grid = {1 << 20, 1, 1}, .Cooperative = true}),
            Failure::CooperativeLaunchTooLarge);
  EXPECT_EQ(count(), 100);
}

TEST_F(Launching, TooMuchStaticSharedMemoryNamesBothSizes) {
  DeviceError Refusal(Failure::NotFound, "");
  handleAllErrors(Code.launch("large", {}),
                  [&](const DeviceError &E) { Refusal = E; });
  EXPECT_EQ(Refusal.Kind, Failure::InvalidValue);
  EXPECT_THAT(Refusal.Message,
              HasSubstr("80000 bytes of shared memory, and gfx942 has 65536"));
}

TEST_F(Launching, OccupancyFollowsSharedMemory) {
  EXPECT_EQ(orDie(Code.occupancy("add", 64, 30000)).Blocks, 2u);
  EXPECT_EQ(orDie(Code.occupancy("add", 64, 240000)).Blocks, 0u);
  EXPECT_EQ(orDie(Code.occupancy("add", 512, 0)).Blocks, 0u);
}

TEST_F(Launching, ABrokenKernelFailsAlone) {
  for (int Attempt = 0; Attempt < 2; ++Attempt)
    EXPECT_THAT(toString(Code.launch("broken", {})),
                HasSubstr("undefined function 'undefined'"));
  EXPECT_EQ(Compilations, 1);
  EXPECT_THAT(toString(Code.launch("unlinked", {})),
              HasSubstr("'missing' is not defined"));
  EXPECT_EQ(failureOf({}), std::nullopt);
}

/// Each block adds its grid's size to its own cell, which is found by its ids.
constexpr StringLiteral Census = R"(
define ptx_kernel void @census(ptr %cells) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %nx = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %ny = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
  %nz = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.z()
  %area = mul i32 %nx, %ny
  %blocks = mul i32 %area, %nz
  %cell = getelementptr [3 x [5 x i32]], ptr %cells, i32 %z, i32 %y, i32 %x
  atomicrmw add ptr %cell, i32 %blocks syncscope("device") monotonic
  ret void
}
)";

TEST(LargeGrids, RunEveryBlockOnce) {
  constexpr unsigned Threads = 2, Blocks = 5 * 3 * 7;
  // These cut the grid along x, along y, along z, and not at all.
  for (auto [MostBlocks, Wanted] :
       {std::pair(2u, 63), {11u, 14}, {46u, 3}, {Blocks, 1}}) {
    std::atomic<int> Dispatches = 0;
    std::unique_ptr<Device> Gpu = orDie(createSimulator(
        "gfx1201", {.OnProfile = [&](const LaunchProfile &) { ++Dispatches; },
                    .MaxDispatchLanes = MostBlocks * Threads}));
    core::Context Context(*Gpu);
    core::Module Code(orDie(tryRead(Census)), Context, {.UseCache = false});
    std::vector<unsigned> Cells(Blocks);
    void *Mapped = orDie(Gpu->mapHostMemory(Cells.data(), 4 * Blocks));
    void *Arguments[] = {&Mapped};
    cantFail(Code.launch("census", {{5, 3, 7}, {Threads, 1, 1}}, Arguments));
    cantFail(Gpu->synchronizeAll());
    EXPECT_THAT(Cells, testing::Each(Threads * Blocks));
    EXPECT_EQ(Dispatches, Wanted);
  }
}
