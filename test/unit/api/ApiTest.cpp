// libforge as a host sees it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "forge/forge.hpp"
#include <csignal>
#include <gtest/gtest.h>
#include <list>
#include <thread>

using namespace forge;

// From hiprtc.h, which the HIP package lacks.
extern "C" {
int hiprtcCreateProgram(void **, const char *, const char *, int, const char **,
                        const char **);
int hiprtcCompileProgram(void *, int, const char **);
int hiprtcDestroyProgram(void **);
}

namespace {

constexpr std::string_view IR = R"(
target triple = "nvptx64-nvidia-cuda"
@Offset = addrspace(1) externally_initialized global i32 100
@Format = private constant [9 x i8] c"said %d\0A\00"

define ptx_kernel void @number(ptr %out, i32 %scale) {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %offset = load i32, ptr addrspace(1) @Offset
  %scaled = mul i32 %id, %scale
  %value = add i32 %scaled, %offset
  %slot = getelementptr i32, ptr %out, i32 %id
  store i32 %value, ptr %slot
  ret void
}

define ptx_kernel void @say(i32 %value) {
  %arguments = alloca i32
  store i32 %value, ptr %arguments
  call i32 @vprintf(ptr @Format, ptr %arguments)
  ret void
}

define ptx_kernel void @stop() {
  call void @llvm.trap()
  unreachable
}

define ptx_kernel void @unsupported() {
  call void asm sideeffect "frobnicate;", ""()
  ret void
}

declare i32 @vprintf(ptr, ptr)
)";

template <typename Action>
void expectFailure(ForgeStatus Status, std::string_view Reason, Action Run) {
  try {
    Run();
    ADD_FAILURE() << "no failure; wanted: " << Reason;
  } catch (const Error &E) {
    EXPECT_EQ(E.Status, Status) << E.what();
    EXPECT_NE(std::string_view(E.what()).find(Reason), std::string_view::npos)
        << E.what();
  }
}

std::vector<int> numbers(const Device &Gpu, const Program &Loaded,
                         unsigned Threads, int Scale) {
  Buffer<int> Out(Gpu, std::vector<int>(Threads));
  Loaded.launch("number", {1, Threads}, Out.data(), Scale);
  Gpu.synchronize();
  return Out.read();
}

TEST(Api, CompilesWithoutADevice) {
  Module Input(IR);
  EXPECT_EQ(Input.kernels(), (Strings{"number", "say", "stop", "unsupported"}));
  Code Wide(Input, "number",
            {"--arch=gfx942", "--block=16,3", "--mapping=wide"});
  EXPECT_EQ(Wide.object().substr(1, 3), "ELF");
  EXPECT_STREQ(Wide.symbol(), "number");
  EXPECT_STREQ(Wide.text(ForgeCodeMapping), "wide");
  EXPECT_EQ(Wide.hardwareBlock({16, 3}).X, 128U);
  EXPECT_GT(Wide.number(ForgeCodeHiddenArguments), 0);
  expectFailure(ForgeInvalidLaunch, "--block=16,3,1",
                [&] { Wide.hardwareBlock(48); });
}

TEST(Api, AnswersForPropertiesOfLaterReleases) {
  Code Compiled(Module(IR), "number", {"--arch=gfx1100"});
  EXPECT_EQ(forgeCodeText(Compiled.get(), 1000), nullptr);
  EXPECT_EQ(forgeCodeNumber(Compiled.get(), 1000), -1);
}

TEST(Api, ReturnsEachFailureAndPrintsNothing) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  Module Input(IR);
  Device Gpu("sim:gfx942");
  Program Loaded(Gpu, Input);
  expectFailure(ForgeInvalidInput, "bad.ll", [] { Module("what", "bad.ll"); });
  expectFailure(ForgeInvalidValue, "gfx1",
                [&] { Code(Input, "say", {"--arch=gfx1"}); });
  expectFailure(ForgeInvalidValue, "--fast",
                [&] { Program(Gpu, Input, {"--fast"}); });
  expectFailure(ForgeNotFound, "absent", [&] { Loaded.launch("absent", {}); });
  expectFailure(ForgeNotFound, "Absent", [&] { Loaded.variable("Absent"); });
  expectFailure(ForgeCompileFailed, "frobnicate",
                [&] { Code(Input, "unsupported", {"--arch=gfx942"}); });
  expectFailure(ForgeCompileFailed, "frobnicate",
                [&] { Loaded.launch("unsupported", {}); });
  expectFailure(ForgeInvalidValue, "parameter 1",
                [&] { Loaded.launch("say", {}); });
  expectFailure(ForgeInvalidLaunch, "2048",
                [&] { Loaded.launch("say", {1, 2048}, 0); });
  expectFailure(ForgeKernelFailed, "trap", [&] {
    Loaded.launch("stop", {});
    Gpu.synchronize();
  });
  EXPECT_EQ(forgeModuleCreate(nullptr, 0, nullptr, nullptr), ForgeInvalidValue);
  EXPECT_EQ(testing::internal::GetCapturedStderr() +
                testing::internal::GetCapturedStdout(),
            "");
}

TEST(Api, CancelsWorkBehindATrapUntilItIsReported) {
  Device Gpu("sim:gfx1100");
  Program Loaded(Gpu, Module(IR));
  Loaded.launch("stop", {});
  expectFailure(ForgeKernelFailed, "trapped",
                [&] { numbers(Gpu, Loaded, 2, 5); });
  expectFailure(ForgeKernelFailed, "trap", [&] { Gpu.synchronize(); });
  EXPECT_EQ(numbers(Gpu, Loaded, 2, 5), (std::vector{100, 105}));
}

TEST(Api, LetsAForkedChildCloseTheDevice) {
  std::optional<Device> Gpu("sim:gfx1100");
  std::optional<Program> Loaded(std::in_place, *Gpu, Module(IR));
  EXPECT_EQ(numbers(*Gpu, *Loaded, 1, 5), std::vector{100});
  EXPECT_EXIT((alarm(60), Loaded.reset(), Gpu.reset(), _exit(0)),
              testing::ExitedWithCode(0), "");
}

/// gfx950 is linked by LLD, and the others by comgr.
TEST(Api, LeavesSignalHandlersAlone) {
  for (const char *Arch : {"--arch=gfx942", "--arch=gfx950"}) {
    auto *Earlier = signal(SIGTERM, SIG_DFL);
    Code Compiled(Module(IR), "number", {Arch, "--no-cache"});
    EXPECT_EQ(signal(SIGTERM, Earlier), SIG_DFL) << Arch;
  }
}

TEST(Api, GivesEachProgramItsOwnVariables) {
  Device Gpu("sim:gfx1100");
  Module Input(IR);
  Program Changed(Gpu, Input), Untouched(Gpu, Input);
  int Offset = 7;
  Gpu.copy(Changed.variable("Offset"), &Offset, sizeof(Offset));
  EXPECT_EQ(numbers(Gpu, Changed, 3, 2), (std::vector{7, 9, 11}));
  EXPECT_EQ(numbers(Gpu, Untouched, 3, 2), (std::vector{100, 102, 104}));
}

TEST(Api, WritesWhatKernelsPrintWhereAsked) {
  Device Gpu("sim:gfx942");
  Program Loaded(Gpu, Module(IR));
  Loaded.launch("say", {}, 42);
  char Text[32] = {};
  FILE *Printed = fmemopen(Text, sizeof(Text), "w");
  Gpu.synchronize(nullptr, Printed);
  fclose(Printed);
  EXPECT_STREQ(Text, "said 42\n");
}

TEST(Api, ProgramOutlivesItsDeviceHandle) {
  Program Loaded(Device("sim:gfx942"), Module(IR));
  EXPECT_NE(Loaded.variable("Offset"), nullptr);
}

TEST(Api, ConcurrentThreadsShareHandles) {
  Device Gpu("sim:gfx942");
  Module Input(IR);
  Program Loaded(Gpu, Input, {"--no-cache"});
  std::list<std::jthread> Threads;
  for (int I = 0; I < 6; ++I)
    Threads.emplace_back([&, I] {
      std::string Absent = "absent" + std::to_string(I);
      expectFailure(ForgeNotFound, Absent, [&] { Loaded.launch(Absent, {}); });
      EXPECT_FALSE(Code(Input, "number", {"--arch=gfx950", "--no-cache"})
                       .object()
                       .empty());
      EXPECT_EQ(numbers(Gpu, Loaded, 32 + I % 3, I)[31], 100 + 31 * I);
    });
}

/// hiprtc runs comgr's own LLVM, of another version, in this process.
TEST(Api, WorksBesideHiprtc) {
  Device Gpu("sim:gfx942");
  for (int Round = 0; Round < 2; ++Round) {
    void *Native = nullptr;
    const char *Options[] = {"--offload-arch=gfx942"};
    ASSERT_EQ(hiprtcCreateProgram(&Native,
                                  "__global__ void f(int *P) { *P = 1; }",
                                  "f.hip", 0, nullptr, nullptr),
              0);
    EXPECT_EQ(hiprtcCompileProgram(Native, 1, Options), 0);
    hiprtcDestroyProgram(&Native);
    Program Loaded(Gpu, Module(IR), {"--no-cache"});
    EXPECT_EQ(numbers(Gpu, Loaded, 2, 5), (std::vector{100, 105}));
  }
}

} // namespace
