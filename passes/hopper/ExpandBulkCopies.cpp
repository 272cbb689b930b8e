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

using namespace llvm;
using namespace forge;

alignas(4) constexpr unsigned char CopyLibrary[] = {
#include "passes/hopper/CopyLibrary.inc"
};

bool forge::copiesStraightToLds(const KernelConfig &Config) {
  return Config.Gpu->Generation == CDNA4 && Config.clusterBlocks() == 1;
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

void forge::expandBulkCopies(Module &M) {
  if (callsOf(M, Builtin::Library).empty())
    return;
  KernelConfig Config = getConfig(M);
  std::unique_ptr<Module> Library = loadLibrary(CopyLibrary, M.getContext());
  const std::pair<StringRef, uint32_t> Facts[] = {
      {"wave_size", Config.Gpu->WaveSize},
      {"buffer_flags", bufferFlags(*Config.Gpu)},
      {"loads_to_lds", copiesStraightToLds(Config)},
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
  inlineLibrary(M, std::move(Library));
}
