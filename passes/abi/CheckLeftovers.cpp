// Names all that the back end could not compile, before it aborts on it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/abi/Passes.h"
#include "passes/kernel/BulkCopies.h"
#include "passes/kernel/Diagnostics.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace forge;

namespace {

struct KnownGap {
  /// Part of a function's name.
  StringLiteral Pattern;
  StringLiteral Explanation;
};

} // namespace

constexpr StringLiteral AsPtx =
    "Forge takes it only as inline PTX; write that, or build for sm_80";
constexpr StringLiteral SampledInSoftware =
    "textures and surfaces work only from CUDA source";
constexpr KnownGap KnownGaps[] = {
    {"nvvm.tex", SampledInSoftware},
    {"nvvm.tld4", SampledInSoftware},
    {"nvvm.txq", SampledInSoftware},
    {"nvvm.istypep", SampledInSoftware},
    {"nvvm.suld", SampledInSoftware},
    {"nvvm.sust", SampledInSoftware},
    {"nvvm.suq", SampledInSoftware},
    {".tcgen05", "tcgen05 needs sm_100; build for sm_80, sm_90a or sm_120a"},
    {"clusterlaunchcontrol", AsPtx},
    {".wgmma", AsPtx},
    {".cp.async.bulk", AsPtx},
    {"tensormap", AsPtx},
    {"nvvm.elect", AsPtx},
};

static std::string explain(StringRef Name) {
  for (const KnownGap &Gap : KnownGaps)
    if (Name.contains(Gap.Pattern))
      return (": " + Gap.Explanation).str();
  return "";
}

static std::string findProblem(const CallBase &Call) {
  if (auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand())) {
    if ((Asm->getAsmString().empty() && isa<CallInst>(Call)) ||
        Call.hasFnAttr(OwnAssemblyAttribute))
      return "";
    return ("unsupported inline assembly '" + Asm->getAsmString().trim() + "'")
        .str();
  }
  Function *Callee = Call.getCalledFunction();
  if (!Callee)
    return "an indirect call was not lowered";
  StringRef Name = Callee->getName();
  BuiltinCall Known = builtinOf(Name);
  if (!Callee->isDeclaration() || Known == Builtin::Unflushed)
    return "";
  if (Name.consume_front(prefixOf(Builtin::OtherPtx)))
    return ("unsupported PTX instruction '" + Name + "'" +
            explain(Callee->getName()))
        .str();
  if (Known == Builtin::OwnRegister || Known == Builtin::SpecialRegister)
    return ("unsupported special register '%" + Known.Suffix + "'" +
            explain(Known.Suffix))
        .str();
  if (Callee->isIntrinsic()) {
    bool IsLowered = Callee->isTargetIntrinsic()
                         ? Name.starts_with(prefixOf(Builtin::OtherAmd))
                         : Callee->getIntrinsicID() != Intrinsic::not_intrinsic;
    return IsLowered
               ? ""
               : ("unsupported intrinsic '" + Name + "'" + explain(Name)).str();
  }
  std::string Problem = "call of undefined function '" + demangle(Name) + "'";
  if (Name.starts_with("cuda") || Name.starts_with("__cuda"))
    return Problem +
           ": Forge has no device-side runtime or dynamic parallelism";
  if (Name.starts_with("_Z"))
    return Problem + "; if another file defines it, build with -rdc=true";
  return Problem;
}

static std::string findProblem(const Type &T) {
  const Type *Scalar = T.getScalarType();
  if (Scalar->isFloatingPointTy() && Scalar->getPrimitiveSizeInBits() > 64)
    return "AMD GPUs have no floating-point type wider than double";
  // The back end itself knows the buffer pointers, from 7 up.
  if (Scalar->isPointerTy()) {
    unsigned Space = Scalar->getPointerAddressSpace();
    if (Space == AMDGPUAS::REGION_ADDRESS ||
        Space > AMDGPUAS::MAX_AMDGPU_ADDRESS)
      return "unsupported address space " + std::to_string(Space);
  }
  return "";
}

static std::string findProblemOfAtomic(const Instruction &I) {
  StringRef Scope = *I.getContext().getSyncScopeName(*getAtomicSyncScopeID(&I));
  if (!is_contained(
          {"", "one", "agent", "workgroup", "wavefront", "singlethread"},
          Scope.split('-').first))
    return ("unknown memory scope '" + Scope + "'").str();
  if (isa<FenceInst>(I))
    return "";
  uint64_t Bits = I.getDataLayout().getTypeSizeInBits(I.getAccessType());
  return Bits > 64
             ? "AMD GPUs have no atomic operations of " + utostr(Bits) + " bits"
             : "";
}

static std::string findProblem(const Instruction &I) {
  if (I.isAtomic())
    if (std::string Problem = findProblemOfAtomic(I); !Problem.empty())
      return Problem;
  if (isa<InvokeInst, ResumeInst, IndirectBrInst>(I))
    return ("unsupported instruction '" + Twine(I.getOpcodeName()) + "'").str();
  if (auto *Call = dyn_cast<CallBase>(&I))
    if (std::string Problem = findProblem(*Call); !Problem.empty())
      return Problem;
  return findProblem(*I.getType());
}

void forge::checkLeftovers(Module &M) {
  MapVector<BasicBlock *, Instruction *> FirstInBlock;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (std::string Problem = findProblem(I); !Problem.empty()) {
        report(Severity::Error, I, Problem);
        if (!isa<PHINode>(I))
          FirstInBlock.try_emplace(I.getParent(), &I);
      }
  for (Instruction *I : make_second_range(FirstInBlock))
    changeToUnreachable(I);
}
