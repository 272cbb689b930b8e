// Replaces the calls of BulkCopies.h with the code of CopyLibrary.hip.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/abi/LinkLibrary.h"
#include "passes/hopper/Passes.h"
#include "passes/kernel/BulkCopies.h"
#include "passes/kernel/LaneLayout.h"
#include "passes/support/Rewrite.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;
using namespace forge;

alignas(4) constexpr unsigned char CopyLibrary[] = {
#include "passes/hopper/CopyLibrary.inc"
};

unsigned forge::directCopyBytes(const KernelConfig &Config) {
  if (Config.clusterBlocks() > 1)
    return 0;
  return Config.Gpu->Generation == CDNA4   ? 16
         : Config.Gpu->Generation == CDNA3 ? 4
                                           : 0;
}

/// A format of 32 bits, and on RDNA the bounds check of a raw buffer.
static uint32_t bufferFlags(const forge::Target &Gpu) {
  return !Gpu.isRdna()             ? 0x00020000
         : Gpu.Generation == RDNA2 ? 0x31016000
                                   : 0x31004000;
}

static Value *markLdsAddress(IRBuilder<> &B, CallInst &Call) {
  CallInst *Mark =
      B.CreateCall(InlineAsm::get(Call.getFunctionType(), "", "=s,0,s",
                                  /*hasSideEffects=*/false),
                   {Call.getArgOperand(0), Call.getArgOperand(1)});
  Mark->setDoesNotAccessMemory();
  Mark->setDoesNotThrow();
  Mark->addFnAttr(Attribute::get(B.getContext(), LdsAddressAttribute));
  return Mark;
}

/// LLVM does not move mbcnt out of a branch by itself.
static Value *laneAtEntry(IRBuilder<> &B, CallInst &Call) {
  B.SetInsertPointPastAllocas(Call.getFunction());
  Value *Lanes = B.getInt32(-1);
  Value *Rank =
      B.CreateIntrinsic(Intrinsic::amdgcn_mbcnt_lo, {Lanes, B.getInt32(0)});
  return getConfig(*Call.getModule()).Gpu->WaveSize == 32
             ? Rank
             : B.CreateIntrinsic(Intrinsic::amdgcn_mbcnt_hi, {Lanes, Rank});
}

void forge::expandBulkCopies(Module &M) {
  if (callsOf(M, Builtin::Library).empty())
    return;
  KernelConfig Config = getConfig(M);
  std::unique_ptr<Module> Library = loadLibrary(CopyLibrary, M.getContext());
  const std::pair<StringRef, uint32_t> Facts[] = {
      {"wave_size", Config.Gpu->WaveSize},
      {"buffer_flags", bufferFlags(*Config.Gpu)},
      {"direct_bytes", directCopyBytes(Config)},
      {"exceeds_lds", exceedsLds(Config)},
      {"twin_bit", twinBit(Config)}};
  for (auto [Name, Number] : Facts)
    replaceCalls(*Library, "forge.gpu." + Name,
                 [&](IRBuilder<> &, CallInst &Call) {
                   return ConstantInt::get(Call.getType(), Number);
                 });
  replaceCalls(*Library, "forge.gpu.lds_address", markLdsAddress);
  for (Function &F : *Library)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isInlineAsm())
        Call->addFnAttr(Attribute::get(M.getContext(), OwnAssemblyAttribute));
      else if (isa<AtomicRMWInst>(I) && F.getName().ends_with(ArriveName))
        I.setMetadata(LoneAtomicMetadata, MDNode::get(M.getContext(), {}));
  inlineLibrary(M, std::move(Library));
  replaceCalls(M, "forge.gpu.lane_at_entry", laneAtEntry);
}
