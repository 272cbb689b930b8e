// Compiles the pairs' sources with forge-cc and stock clang. Results are kept
// in the JIT's cache until a file that they were made from changes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_BENCH_SOURCES_H
#define FORGE_BENCH_SOURCES_H

#include "bench/Pair.h"
#include "llvm/Support/MemoryBuffer.h"

namespace forge::bench {

using Compiled = llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>;

/// NVVM IR. A source that does not end in .cu is taken to be that already.
Compiled compileCuda(const Side &Cuda);

enum class NativeForm { CodeObject, UnoptimizedBitcode };

Compiled compileNative(const Side &Native, llvm::StringRef Arch,
                       NativeForm Form);

} // namespace forge::bench

#endif
