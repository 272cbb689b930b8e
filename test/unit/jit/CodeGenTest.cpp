// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/CodeGen.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/kernel/LLVMPasses.h"
#include "runtime/core/jit/Link.h"
#include "runtime/sim/Simulator.h"
#include "test/unit/jit/Helpers.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace forge;

/// The coalescer's fault needs this very shape, with the unreached block.
constexpr StringLiteral VectorThroughBranches = R"(
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %three)
    "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z"
    "amdgpu-flat-work-group-size"="128,128" {
entry:
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %hash = mul i32 %thread, 77777777
  %odd = and i32 %thread, 1
  %first = insertelement <4 x i32> zeroinitializer, i32 %thread, i64 0
  %rest = urem i32 %hash, 7
  %isLow = icmp ult i32 %rest, 4
  br i1 %isLow, label %low, label %high
high:
  %isEven = icmp eq i32 %odd, 0
  br i1 %isEven, label %joined, label %change
low:
  %never = icmp eq i32 %three, 0
  br i1 %never, label %detour, label %clear
change:
  %bit = and i32 %three, 1
  %norThis = icmp eq i32 %bit, 0
  %second = insertelement <4 x i32> %first, i32 0, i64 1
  br i1 %norThis, label %unused, label %joined
unused:
  %norThat = icmp eq i32 %three, 0
  br i1 %norThat, label %joined, label %zero
zero:
  br label %joined
joined:
  %a = phi <4 x i32> [%first, %high], [%second, %unused],
                     [zeroinitializer, %zero], [%second, %change]
  %goesOn = phi i1 [true, %high], [false, %unused], [false, %zero], [false, %change]
  br i1 %goesOn, label %onward, label %end
onward:
  call void asm sideeffect "", ""()
  br label %detour
detour:
  %b = phi <4 x i32> [%a, %onward], [zeroinitializer, %low]
  br label %clear
clear:
  %c = phi <4 x i32> [%b, %detour], [%first, %low]
  %cleared = insertelement <4 x i32> %c, i32 0, i64 0
  br label %late
unreached:
  br label %late
late:
  %d = phi <4 x i32> [%c, %unreached], [%cleared, %clear]
  br label %end
end:
  %last = phi <4 x i32> [%d, %late], [%a, %joined]
  %x = extractelement <4 x i32> %last, i64 0
  %y = extractelement <4 x i32> %last, i64 1
  %result = xor i32 %y, %x
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %thread
  store i32 %result, ptr addrspace(1) %place
  ret void
}
)";

/// The loop's first block reads the vector, and then leaves it undefined for
/// the path that exits.
constexpr StringLiteral VectorThroughLoop = R"(
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %three)
    "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z"
    "amdgpu-flat-work-group-size"="128,128" {
entry:
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %old = phi <4 x i32> [splat (i32 5), %entry], [%new, %latch]
  %isFirst = phi i1 [true, %entry], [false, %latch]
  %element = phi i32 [5, %entry], [%mixed, %latch]
  %mark = phi i32 [5, %entry], [%nextMark, %latch]
  br i1 %isFirst, label %body, label %early
early:
  %second = extractelement <4 x i32> %old, i64 1
  br label %end
body:
  %new = insertelement <4 x i32> %old, i32 %element, i32 %three
  %first = extractelement <4 x i32> %new, i64 0
  %mixed = or i32 %mark, %first
  %repeats = icmp eq i32 %thread, 0
  br i1 %repeats, label %marked, label %latch
marked:
  br label %latch
latch:
  %nextMark = phi i32 [1, %marked], [0, %body]
  br i1 %repeats, label %loop, label %end
end:
  %y = phi i32 [%second, %early], [%first, %latch]
  %last = phi <4 x i32> [%old, %early], [%new, %latch]
  %x = extractelement <4 x i32> %last, i64 0
  %result = add i32 %x, %y
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %thread
  store i32 %result, ptr addrspace(1) %place
  ret void
}
)";

/// Both values must leave their registers at the end of the divergent loop.
constexpr StringLiteral SpillAfterLoop = R"(
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %three)
    "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z"
    "amdgpu-flat-work-group-size"="128,128"
    "amdgpu-num-vgpr"="24" "amdgpu-num-sgpr"="34" {
entry:
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %v = call i32 asm sideeffect "", "=v,0"(i32 %thread)
  %s0 = call i64 asm sideeffect "", "=s"()
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  call void asm sideeffect "", "v,s,~{s[16:31]}"(i32 %v, i64 %s0)
  %again = icmp ult i32 %next, %v
  br i1 %again, label %loop, label %joined
joined:
  call void asm sideeffect "", ""()
  br label %second
second:
  %j = phi i32 [0, %joined], [%j1, %second]
  %j1 = add i32 %j, 1
  call void asm sideeffect "", "~{s[0:15]},~{v[0:15]},~{v[16:23]}"()
  %more = icmp ult i32 %j1, %three
  br i1 %more, label %second, label %end
end:
  call void asm sideeffect "", "s,~{memory}"(i64 %s0)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %v
  store i32 %v, ptr addrspace(1) %place
  ret void
}
)";

/// LLVM's search for the MFMA comes upon it through the long block first.
constexpr StringLiteral JumpAfterMfma = R"(
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %three)
    "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z"
    "amdgpu-flat-work-group-size"="128,128"
    "amdgpu-agpr-alloc"="0" "amdgpu-waves-per-eu"="2" {
entry:
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %thread
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %joined]
  %old = phi i32 [%thread, %entry], [%new, %joined]
  %sums = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(
      <4 x half> splat (half 1.0), <4 x half> splat (half 1.0),
      <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %isSecond = icmp eq i32 %i, 1
  br i1 %isSecond, label %long, label %joined
long:
  call void @llvm.amdgcn.s.nop(i16 7)
  %doubled = shl i32 %old, 1
  br label %joined
joined:
  %new = phi i32 [%doubled, %long], [%old, %loop]
  %sum = extractelement <4 x float> %sums, i64 0
  %whole = fptoui float %sum to i32
  %result = add i32 %whole, %new
  store volatile i32 %result, ptr addrspace(1) %place
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %three
  br i1 %more, label %loop, label %end
end:
  ret void
}
)";

constexpr unsigned Threads = 128;

/// What each thread stores. The optimiser would change the shapes above, so
/// they go straight to the code generator.
static std::vector<uint32_t> runUnoptimized(StringRef IR, StringRef Arch) {
  const forge::Target &Chip = cantFail(findTarget(Arch));
  LLVMContext Context;
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseAssemblyString(IR, Problem, Context);
  if (!M)
    reportFatalUsageError(Problem.getMessage());
  M->setDataLayout(getTargetMachine(Chip).createDataLayout());
  setConfig(*M, {.Gpu = &Chip});
  std::string Code = orDie(linkCodeObject(
      orDie(generateCode(*M, Chip, CodeGenFileType::ObjectFile)), Chip));

  std::unique_ptr<Device> Gpu = orDie(createSimulator(Chip.Name));
  auto *Out = static_cast<uint32_t *>(
      orDie(Gpu->allocate(Threads * sizeof(uint32_t), MemoryKind::Managed)));
  struct {
    uint32_t *Out;
    uint32_t Three;
  } Arguments{Out, 3};
  Dispatch Shape{.Block = {Threads, 1, 1},
                 .Arguments = {reinterpret_cast<const uint8_t *>(&Arguments),
                               sizeof(uint32_t *) + sizeof(uint32_t)}};
  cantFail(Gpu->launch(
      orDie(Gpu->findKernel(orDie(Gpu->loadModule(Code)), "kernel")), Shape,
      nullptr));
  cantFail(Gpu->synchronizeAll());
  return {Out, Out + Threads};
}

TEST(CodeGen, KeepsEachElementOfAVectorThroughBranches) {
  std::vector<uint32_t> Out = runUnoptimized(VectorThroughBranches, "gfx942");
  for (unsigned T = 0; T < Threads; ++T)
    EXPECT_EQ(Out[T], T * 77777777 % 7 >= 4 && T % 2 ? T : 0) << T;
}

TEST(CodeGen, KeepsEachElementOfAVectorIntoALoop) {
  EXPECT_EQ(runUnoptimized(VectorThroughLoop, "gfx1100"),
            std::vector<uint32_t>(Threads, 10));
}

TEST(CodeGen, WaitsForAnMfmaOnTheShorterPath) {
  std::vector<uint32_t> Out = runUnoptimized(JumpAfterMfma, "gfx942");
  for (unsigned T = 0; T < Threads; ++T)
    EXPECT_EQ(Out[T], 16 + 2 * T) << T;
}

TEST(CodeGen, SpillsTheLanesThatLeftALoopEarly) {
  for (StringRef Arch : {"gfx942", "gfx1100"})
    EXPECT_TRUE(equal(runUnoptimized(SpillAfterLoop, Arch), seq(Threads)))
        << Arch.str();
}
