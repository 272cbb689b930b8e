// What a machine instruction holds and how long it takes, as one wave sees it
// while the other SIMDs run the same code.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_BACKEND_SCHEDULING_INSTRUCTIONCOSTS_H
#define FORGE_PASSES_BACKEND_SCHEDULING_INSTRUCTIONCOSTS_H

#include "passes/backend/scheduling/ListScheduler.h"
#include "passes/kernel/KernelConfig.h"
#include "llvm/CodeGen/TargetSchedule.h"

namespace forge::scheduling {

/// The mask of a sched_barrier between two iterations in one block, which are
/// scheduled apart. LLVM gives this bit no meaning, and lets nothing cross.
constexpr unsigned EndsIteration = 1 << 15;

/// In cycles, of the kernel's matrix instructions.
int slowestMma(const KernelConfig &Config);

class InstructionCosts {
public:
  InstructionCosts(const KernelConfig &Config,
                   const llvm::TargetSchedModel &Model);

  /// LLVM does not install AMDGPU's list of opcodes.
  llvm::StringRef nameOf(const llvm::MachineInstr &I) const;
  bool isMma(const llvm::MachineInstr &I) const;
  bool isGlobalAccess(const llvm::MachineInstr &I) const;

  /// Without its dependences and registers.
  Node describe(const llvm::MachineInstr &I) const;
  /// From the start of \p From to that of \p To, which reads its result.
  int latency(const Node &From, const Node &To) const;

private:
  bool isCdna() const { return !Gpu.isRdna(); }
  void describeVector(const llvm::MachineInstr &I, Node &N) const;

  const Target &Gpu;
  const llvm::TargetSchedModel &Model;
  /// LLVM's model has no time for a WMMA, so this is the kernel's slowest.
  int WmmaCycles;
};

} // namespace forge::scheduling

#endif
