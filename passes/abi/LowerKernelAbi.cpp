// Appends the hidden arguments that the kernel reads, and states the size of
// its flat launch, from which the back end works out how many registers it may
// use.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/abi/Passes.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/support/HiddenArguments.h"
#include "passes/support/Rewrite.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace forge;

static void describeTargetAndLaunch(Module &M, const KernelConfig &Config) {
  unsigned Lanes = lanesForThreads(*Config.Mapping, Config.threads());
  for (Function &F : M)
    if (!F.isDeclaration()) {
      F.addFnAttr("target-cpu", Config.Gpu->Name);
      F.addFnAttr("uniform-work-group-size", "true");
      F.addFnAttr("amdgpu-flat-work-group-size",
                  formatv("{0},{1}", Config.Block ? Lanes : 1, Lanes).str());
    }
  if (!Config.Block)
    return;
  IRBuilder<> B(M.getContext());
  auto Size = [&](unsigned N) {
    return ConstantAsMetadata::get(B.getInt32(N));
  };
  getKernel(M).setMetadata(
      "reqd_work_group_size",
      MDNode::get(M.getContext(), {Size(Lanes), Size(1), Size(1)}));
}

/// LLVM accumulates in ordinary registers only if it may use no more than 256,
/// and else copies each value that other code touches to and from the
/// accumulation registers. CUDA kernels are written for 255.
static void accumulateInVectorRegisters(Module &M) {
  constexpr StringLiteral MinWaves = "amdgpu-waves-per-eu";
  if (!callsOf(M, Builtin::Mfma).empty() &&
      getKernel(M).getFnAttributeAsParsedInteger(MinWaves) < 2)
    getKernel(M).addFnAttr(MinWaves, "2");
}

void forge::lowerKernelAbi(Module &M) {
  KernelConfig Config = getConfig(M);
  // A kernel that the warp passes did not see has a lane for each thread.
  if (!Config.Mapping)
    Config.Mapping = Config.Gpu->WaveSize == WarpSize ? WaveMapping::Native
                                                      : WaveMapping::Packed;
  setConfig(M, Config);
  if (Config.Mapping != WaveMapping::Wide)
    replaceCalls(
        M, prefixOf(Builtin::ThreadId), [](IRBuilder<> &B, CallInst &) {
          return B.CreateIntrinsic(Intrinsic::amdgcn_workitem_id_x, {});
        });

  addHiddenArguments(M);
  describeTargetAndLaunch(M, Config);
  if (Config.Gpu->has(UnifiedRegisters) &&
      lanesForThreads(*Config.Mapping, Config.threads()) <= 256)
    accumulateInVectorRegisters(M);
  getKernel(M).setVisibility(GlobalValue::ProtectedVisibility);
  // Version 6 would need ROCm 6.3.
  M.setModuleFlag(Module::Error, "amdhsa_code_object_version", uint32_t(500));
}
