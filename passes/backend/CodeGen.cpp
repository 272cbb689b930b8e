// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/CodeGen.h"
#include "passes/backend/Passes.h"
#include "passes/backend/SpillShare.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/kernel/LLVMPasses.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/InitializePasses.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include <mutex>

using namespace llvm;
using namespace forge;

namespace {

/// LLVM sinks arithmetic to the block that uses it, but not the MMAs that feed
/// it, all of whose results then stay live. The back end adds that pass as an
/// object, so it cannot be disabled by its ID.
struct PassesWithoutSinking : legacy::PassManager {
  void add(Pass *Added) override {
    if (Added->getPassName() == "Code sinking")
      delete Added;
    else
      PassManager::add(Added);
  }
};

} // namespace

/// LLVM lets two branches that end together share one write of EXEC. But the
/// register allocator may then put a copy between their ends, where it misses
/// the lanes that the inner branch left out.
static void keepEveryRejoin() {
  static_cast<cl::opt<bool> *>(
      cl::getRegisteredOptions().at("amdgpu-remove-redundant-endcf"))
      ->setInitialValue(false);
}

/// What TargetMachine::addPassesToEmitFile does, with some passes more.
static bool addBackEnd(legacy::PassManager &Passes, const forge::Target &Gpu,
                       raw_pwrite_stream &OS, CodeGenFileType Type) {
  static std::once_flag Once;
  std::call_once(Once, keepEveryRejoin);
  TargetMachine &Machine = getTargetMachine(Gpu);
  auto *MachineModule = new MachineModuleInfoWrapperPass(&Machine);
  TargetPassConfig *Config = Machine.createPassConfig(Passes);
  Config->setDisableVerify(true);
  Passes.add(Config);
  Passes.add(MachineModule);
  PassRegistry &Registry = *PassRegistry::getPassRegistry();
  initializeFixIrreduciblePass(Registry);
  auto AddAfter = [&](StringRef Name, Pass *Added) {
    Config->insertPass(Registry.getPassInfo(Name)->getTypeInfo(), Added);
  };
  Passes.add(createHideLoneAtomics());
  // That leaves one atomic for a wave whose lanes share an address.
  AddAfter("amdgpu-atomic-optimizer", createExpandHostAtomics(Gpu));
  AddAfter("fix-irreducible", createMergeBackEdges());
  AddAfter("amdgpu-annotate-uniform", createScopeFencedAccesses());
  // Still in SSA form, after the last CSE and folding of operands.
  AddAfter("detect-dead-lanes", createGatherPhis());
  if (Gpu.has(PackedFmaErratum))
    AddAfter("detect-dead-lanes", createAlignPackedFmas());
  if (Gpu.Generation == RDNA4)
    AddAfter("detect-dead-lanes", createDropQuieting());
  AddAfter("detect-dead-lanes", createRecomputeLaneMasks());
  if (Gpu.isRdna() && Gpu.WaveSize == 64)
    AddAfter("detect-dead-lanes", createSeparateMasksFromOperands());
  AddAfter("register-coalescer", createRecomputeLiveness());
  AddAfter("rename-independent-subregs", createScheduleMmaLoops());
  AddAfter("amdgpu-mark-last-scratch-load", createMoveSpillsBehindRejoins());
  AddAfter("prologepilog", createThreadBranches());
  AddAfter("si-memory-legalizer", createMergeLdsWaits());
  AddAfter("si-memory-legalizer", createKeepFenceWaits());
  AddAfter("post-RA-hazard-rec", createFixMissedHazards());
  if (Gpu.Generation == RDNA3 && Gpu.WaveSize == 64)
    AddAfter("post-RA-hazard-rec", createWaitAfterMaskWrites());
  if (Gpu.Generation == RDNA4 && Gpu.WaveSize == 32)
    AddAfter("post-RA-hazard-rec", createWaitAroundVccHalves());
  AddAfter("post-RA-hazard-rec", createMeasureSpillShare());
  // It would move a prefetch down to its use, and an MMA past its wait.
  Config->disablePass(&MachineSinkingLegacyID);
  if (Config->addISelPasses())
    return false;
  Config->addMachinePasses();
  Config->setInitialized();
  if (Machine.addAsmPrinter(Passes, OS, nullptr, Type,
                            MachineModule->getMMI().getContext()))
    return false;
  Passes.add(createFreeMachineFunctionPass());
  return true;
}

Expected<std::string> forge::generateCode(Module &M, const forge::Target &Gpu,
                                          CodeGenFileType Type) {
  if (!M.getTargetTriple().isAMDGCN())
    return createStringError("code generation needs AMDGPU IR, not '" +
                             M.getTargetTriple().str() + "'");
  SmallString<0> Code;
  raw_svector_ostream OS(Code);
  legacy::PassManager All;
  PassesWithoutSinking ForMmas;
  legacy::PassManager &Passes = getSettings(M).contains("uses") ? ForMmas : All;
  Passes.add(new TargetLibraryInfoWrapperPass(M.getTargetTriple()));
  if (!addBackEnd(Passes, Gpu, OS, Type))
    return createStringError("the AMDGPU back end cannot emit this file type");
  Passes.run(M);
  return std::string(Code);
}
