// Sends the calls that NVIDIA's driver would serve to DeviceLibrary.hip. They
// stay calls: they are rare, and would crowd the kernel's registers.
// HopperLibrary.hip is inlined.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/abi/LinkLibrary.h"
#include "passes/abi/Passes.h"
#include "passes/import/Passes.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/support/HiddenArguments.h"
#include "passes/support/Rewrite.h"
#include "passes/support/Traps.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/IPO/Internalize.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace forge;

alignas(4) constexpr unsigned char DeviceLibrary[] = {
#include "passes/abi/DeviceLibrary.inc"
};
alignas(4) constexpr unsigned char HopperLibrary[] = {
#include "passes/abi/HopperLibrary.inc"
};

std::unique_ptr<Module> forge::loadLibrary(ArrayRef<uint8_t> Bitcode,
                                           LLVMContext &Context) {
  std::unique_ptr<Module> Library = cantFail(parseBitcodeFile(
      MemoryBufferRef(toStringRef(Bitcode), "library"), Context));
  for (NamedMDNode &Node : make_early_inc_range(Library->named_metadata()))
    Library->eraseNamedMetadata(&Node);
  for (GlobalVariable &G : make_early_inc_range(Library->globals()))
    if (G.hasAppendingLinkage())
      G.eraseFromParent();
  for (Function &F : *Library) {
    for (Attribute A : F.getAttributes().getFnAttrs())
      if (A.isStringAttribute())
        F.removeFnAttr(A.getKindAsString());
    if (!F.isDeclaration())
      F.addFnAttr(RunsToEndAttribute);
  }
  return Library;
}

namespace {

struct Service {
  StringLiteral CudaName, LibraryName;
  unsigned Arguments;
  Hidden State;
};

} // namespace

constexpr Service Services[] = {
    {"vprintf", "forgePrintf", 2, Hidden::Print},
    {"__assertfail", "forgeAssert", 4, Hidden::Trap},
    {"malloc", "forgeMalloc", 1, Hidden::Heap},
    {"free", "forgeFree", 1, Hidden::Heap},
};

static Value *callService(IRBuilder<> &B, CallInst &Call, const Service &S,
                          Function &Callee) {
  SmallVector<Value *> Arguments = {readHidden(B, S.State)};
  append_range(Arguments, ArrayRef<Use>(Call.arg_begin(), S.Arguments));
  bool IsAssertion = S.CudaName == "__assertfail";
  if (IsAssertion)
    for (Intrinsic::ID Id : {Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                             Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                             Intrinsic::nvvm_read_ptx_sreg_ctaid_z,
                             Intrinsic::nvvm_read_ptx_sreg_tid_x,
                             Intrinsic::nvvm_read_ptx_sreg_tid_y,
                             Intrinsic::nvvm_read_ptx_sreg_tid_z})
      Arguments.push_back(B.CreateIntrinsic(Id, {}));
  for (auto [Argument, Wanted] : zip(Arguments, Callee.args()))
    Argument = B.CreateCast(
        CastInst::getCastOpcode(Argument, false, Wanted.getType(), false),
        Argument, Wanted.getType());
  Value *Result = B.CreateCall(Call.getModule()->getOrInsertFunction(
                                   S.LibraryName, Callee.getFunctionType()),
                               Arguments);
  if (IsAssertion)
    createTrap(B, TrapCause::Assertion);
  return Result;
}

/// Any other function of that name is left for check-leftovers.
static bool matches(const Function &Declared, const Service &S,
                    const Function &Callee) {
  return Declared.arg_size() >= S.Arguments &&
         Declared.getReturnType() == Callee.getReturnType() &&
         all_of(Declared.args(),
                [](const Argument &A) { return A.getType()->isIntOrPtrTy(); });
}

static void link(Module &M, std::unique_ptr<Module> Library) {
  Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded,
                      [](Module &M, const StringSet<> &Linked) {
                        internalizeModule(M, [&](const GlobalValue &G) {
                          return !Linked.contains(G.getName());
                        });
                      });
}

void forge::inlineLibrary(Module &M, std::unique_ptr<Module> Library) {
  link(M, std::move(Library));
  SmallSetVector<Function *, 2> Callers;
  for (CallInst *Call : callsOf(M, Builtin::Library)) {
    if (Call->getCalledFunction()->isDeclaration())
      continue;
    Callers.insert(Call->getFunction());
    InlineFunctionInfo Info;
    (void)InlineFunction(*Call, Info);
  }
  eraseUnusedGlobals(M);
  LLVMPasses Passes(M);
  for (Function *F : Callers)
    Passes.run(*F, "infer-address-spaces,instsimplify,simplifycfg");
}

void forge::linkDeviceLibrary(Module &M) {
  if (!callsOf(M, Builtin::Library).empty())
    inlineLibrary(M, loadLibrary(HopperLibrary, M.getContext()));
  std::unique_ptr<Module> Library;
  for (const Service &S : Services) {
    Function *Declared = M.getFunction(S.CudaName);
    if (!Declared || Declared->use_empty())
      continue;
    if (!Library)
      Library = loadLibrary(DeviceLibrary, M.getContext());
    Function &Callee = *Library->getFunction(S.LibraryName);
    if (matches(*Declared, S, Callee))
      replaceCalls(M, S.CudaName, [&](IRBuilder<> &B, CallInst &Call) {
        return callService(B, Call, S, Callee);
      });
  }
  if (!Library)
    return;
  link(M, std::move(Library));
  lowerIds(M);
}
