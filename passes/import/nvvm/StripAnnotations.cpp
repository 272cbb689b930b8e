// Moves the launch bounds into the kernel's configuration, and drops what would
// mislead LLVM or MLIR later: NVIDIA's attributes, promises that Forge's passes
// do not keep, and all debug information but source lines.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/import/Passes.h"
#include "passes/import/math/Subnormals.h"
#include "passes/kernel/Annotations.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace forge;

std::optional<unsigned> forge::getCapability(const Function &F) {
  StringRef Cpu = F.getFnAttribute("target-cpu").getValueAsString();
  unsigned Capability = 0;
  if (!Cpu.consume_front("sm_") || Cpu.consumeInteger(10, Capability))
    return std::nullopt;
  return Capability;
}

unsigned forge::getLaunchBound(const Function &Kernel) {
  uint64_t Bound = MaxBlockThreads;
  for (StringRef Name : {"nvvm.maxntid", "nvvm.reqntid"}) {
    if (!Kernel.hasFnAttribute(Name))
      continue;
    uint64_t Threads = 1;
    for (StringRef Text :
         split(Kernel.getFnAttribute(Name).getValueAsString(), ','))
      if (uint16_t Size; to_integer(Text.trim(), Size) && Size)
        Threads = std::min<uint64_t>(Threads * Size, MaxBlockThreads);
    Bound = std::min(Bound, Threads);
  }
  return Bound;
}

std::optional<std::array<unsigned, 3>>
forge::getClusterShape(const Function &Kernel) {
  std::array<unsigned, 3> Shape = {1, 1, 1};
  StringRef Sizes =
      Kernel.getFnAttribute("nvvm.cluster_dim").getValueAsString();
  for (unsigned &Size : Shape) {
    StringRef Text;
    std::tie(Text, Sizes) = Sizes.split(',');
    // Sizes of 0 leave the shape to the launch.
    if (&Size == &Shape[0] || !Text.empty()) {
      if (!to_integer(Text.trim(), Size) || !Size)
        return std::nullopt;
      Size = std::min(Size, MaxBlockThreads);
    }
  }
  return Shape;
}

static void readLaunchBounds(Module &M) {
  Function &Kernel = getKernel(M);
  KernelConfig Config = getConfig(M);
  Config.MaxThreads = std::min(Config.MaxThreads, getLaunchBound(Kernel));
  if (Config.threads() > Config.MaxThreads)
    report(Severity::Error, Kernel,
           formatv("a block of {0} threads exceeds the launch bound of {1}",
                   Config.threads(), Config.MaxThreads));
  if (auto Shape = getClusterShape(Kernel)) {
    Config.Cluster = Shape;
    if (Config.clusterBlocks() > MaxClusterBlocks) {
      report(Severity::Error, Kernel,
             "a cluster has at most " + Twine(MaxClusterBlocks) + " blocks");
      Config.Cluster.reset();
    }
  }
  setConfig(M, Config);
}

static void stripFunction(Function &F) {
  AttributeMask Stale;
  for (Attribute A : F.getAttributes().getFnAttrs())
    if (A.isStringAttribute() && !A.getKindAsString().starts_with("forge-") &&
        A.getKindAsString() != "target-cpu" &&
        A.getKindAsString() != "amdgpu-waves-per-eu" &&
        !A.getKindAsString().starts_with("denormal-fp-math"))
      Stale.addAttribute(A);
  for (Attribute::AttrKind Kind :
       {Attribute::OptimizeNone, Attribute::AlwaysInline,
        Attribute::OptimizeForSize, Attribute::MinSize, Attribute::Memory,
        Attribute::NoRecurse, Attribute::NoSync, Attribute::UWTable,
        Attribute::StackProtect, Attribute::StackProtectStrong,
        Attribute::StackProtectReq})
    Stale.addAttribute(Kind);
  // -O0 marks every function so.
  if (F.hasOptNone())
    Stale.addAttribute(Attribute::NoInline);
  F.removeFnAttrs(Stale);
  F.setComdat(nullptr);
  F.setSection("");
  F.setVisibility(GlobalValue::DefaultVisibility);
  keepFunctionToken(F);
  // Under -rdc=true, another file may have another -ftz. An inline function is
  // in each file, and so takes its caller's.
  if (F.hasExternalLinkage() && !isKernel(F) && !F.isDeclaration())
    F.addFnAttr(OwnModeAttribute);
  F.setLinkage(isKernel(F) ? GlobalValue::ExternalLinkage
                           : GlobalValue::InternalLinkage);
}

// A lane may pass a shuffle a variable that only the source lane has set. With
// noundef, LLVM would conclude that every lane takes the source lane's path.
template <typename FunctionOrCall>
static void dropNoUndef(FunctionOrCall &Holder) {
  AttributeList Attributes = Holder.getAttributes();
  for (unsigned Index : Holder.getAttributes().indexes())
    Attributes = Attributes.removeAttributeAtIndex(Holder.getContext(), Index,
                                                   Attribute::NoUndef);
  Holder.setAttributes(Attributes);
}

void forge::stripAnnotations(Module &M) {
  readLaunchBounds(M);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    stripFunction(F);
    if (!isKernel(F))
      dropNoUndef(F);
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        dropNoUndef(*Call);
  }
  if (any_of(M.debug_compile_units(), [](DICompileUnit *Unit) {
        return Unit->getEmissionKind() == DICompileUnit::FullDebug;
      }))
    stripNonLineTableDebugInfo(M);
}
