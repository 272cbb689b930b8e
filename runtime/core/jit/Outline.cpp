// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/core/jit/Outline.h"
#include "dialects/Builtins.h"
#include "passes/memory/allocation/SharedArrays.h"
#include "passes/support/Rewrite.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace forge;

static bool worksByWarps(const Instruction &I) {
  if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isInlineAsm()) {
    // Not yet parsed. All of PTX's warp operations and asynchronous copies have
    // "sync" in their names.
    StringRef Text = cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
    return Text.contains("sync") || Text.contains("bar");
  }
  BuiltinCall Callee = builtinOf(I);
  return I.isVolatile() ||
         (Callee.Convergence == BuiltinCall::Convergent &&
          Callee != Builtin::SyncThreads && Callee != Builtin::SyncThreadsVote);
}

Expected<KernelOutline> forge::outlineKernel(const Source &Input,
                                             StringRef Kernel) {
  LLVMContext Scratch;
  Expected<std::unique_ptr<Module>> M = Input.extractKernel(Kernel, Scratch);
  if (!M)
    return M.takeError();
  auto Reads = [&](StringRef Axis) {
    return !callsOf(**M, "llvm.nvvm.read.ptx.sreg.tid." + Axis).empty();
  };
  return KernelOutline{.DeclaredSharedBytes = staticSharedBytes(**M),
                       .HasRows = Reads("y") && !Reads("z"),
                       .HasDynamicShared = any_of(
                           (*M)->globals(),
                           [](GlobalVariable &G) {
                             return isSharedPointer(&G) && G.isDeclaration();
                           }),
                       .WorksByWarps = any_of(**M, [](Function &F) {
                         return any_of(instructions(F), worksByWarps);
                       })};
}
