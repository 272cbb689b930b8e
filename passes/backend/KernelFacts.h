// Gathers a compiled kernel's facts.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_BACKEND_KERNELFACTS_H
#define FORGE_PASSES_BACKEND_KERNELFACTS_H

#include "passes/kernel/KernelConfig.h"
#include "llvm/Support/Error.h"
#include <vector>

namespace forge {

/// A place in a kernel's packed arguments.
struct Parameter {
  unsigned Offset = 0, Bytes = 0;
};

/// An argument that follows the kernel's own, and that the launch supplies.
/// passes/support/HiddenArguments.h has the names.
struct HiddenArgument {
  std::string Name;
  Parameter Place;
};

/// What a launch must know of a code object, and what a user may want to.
struct KernelFacts {
  /// The kernel's name in the code object.
  std::string Symbol;
  WaveMapping Mapping = WaveMapping::Native;
  /// The largest block, in CUDA threads. See lanesForThreads.
  unsigned MaxThreads = 0;
  /// The only block shape that the code suits, if it is specialised.
  std::optional<std::array<unsigned, 3>> Block;
  std::vector<Parameter> Parameters;
  std::vector<HiddenArgument> Hidden;
  /// Of both kinds together.
  unsigned ArgumentBytes = 0;
  /// Static LDS of a block, and private memory of a lane.
  unsigned LdsBytes = 0, ScratchBytes = 0;
  /// The most dynamic LDS that a launch is to ask for, whatever CUDA's does,
  /// and what each block needs of "shared.workspace" for the rest.
  unsigned MostDynamicLdsBytes = UINT32_MAX, WorkspaceBytes = 0;
  /// Where that is due to padding, CUDA's size. It says nothing of larger ones.
  unsigned PaddedDynamicBytes = UINT32_MAX;
  /// VectorRegisters includes the accumulation registers.
  unsigned VectorRegisters = 0, ScalarRegisters = 0, SpilledRegisters = 0;
  std::vector<std::string> MatrixInstructions;
};

/// \p Object was generated from \p M, and may be linked or not. What the back
/// end decided comes from its metadata, which is also what HIP goes by.
llvm::Expected<KernelFacts> gatherFacts(llvm::Module &M,
                                        llvm::StringRef Object);

/// Reports a remark on the kernel if registers did not suffice.
void remarkOnSpills(llvm::Module &M, const KernelFacts &Facts);

} // namespace forge

#endif
