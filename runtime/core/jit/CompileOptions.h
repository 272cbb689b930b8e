// How to compile, from flags or from FORGE_OPTIONS.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_CORE_JIT_COMPILEOPTIONS_H
#define FORGE_RUNTIME_CORE_JIT_COMPILEOPTIONS_H

#include "passes/kernel/KernelConfig.h"

namespace forge {

struct CompileOptions {
  /// --arch, --block, --mapping and the other keys of KernelConfig.
  Settings Config;
  /// --skip=A,B: optimisations to leave out.
  std::vector<std::string> Skip;
  /// If not 0, the code has so few registers that a SIMD holds this many waves.
  unsigned MinWavesPerSimd = 0;
  /// Each parameter's BoxShapesAttribute, or none.
  std::vector<std::string> BoxShapes;
  /// --remarks: a Program prints remarks as well as warnings and errors.
  bool Remarks = false;
  /// --no-cache
  bool UseCache = true;

  // These are for debugging: they bypass the cache, and print to stderr.
  /// --print-after=A,B. --print-after-all gives "all".
  std::vector<std::string> PrintAfter;
  /// --verify-each
  bool Verify = false;
  /// --time-passes
  bool TimePasses = false;
  /// --save-temps=DIR: each kernel's input, final IR, assembly and code object.
  std::string SaveTemps;

  /// Applies flags on top of the present options.
  llvm::Error parse(llvm::ArrayRef<llvm::StringRef> Flags);
  /// Applies FORGE_OPTIONS, which holds flags as a shell would split them.
  llvm::Error parseEnvironment();
};

} // namespace forge

#endif
