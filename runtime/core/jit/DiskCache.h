// Compiled kernels on disk, shared by any number of processes. Whatever goes
// wrong with it costs only a compilation.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_CORE_JIT_DISKCACHE_H
#define FORGE_RUNTIME_CORE_JIT_DISKCACHE_H

#include "runtime/core/jit/Compile.h"

namespace forge {

class DiskCache {
public:
  static constexpr uint64_t DefaultMaxBytes = uint64_t(512) << 20;

  explicit DiskCache(std::string Folder, uint64_t MaxBytes = DefaultMaxBytes)
      : Folder(std::move(Folder)), MaxBytes(MaxBytes) {}
  /// FORGE_CACHE_DIR, or else "forge" in the user's cache folder.
  static std::optional<DiskCache> fromEnvironment();

  /// Covers the IR, the kernel, every setting, and this build of Forge.
  static std::string key(const Source &Input, llvm::StringRef Kernel,
                         const KernelConfig &Config,
                         llvm::ArrayRef<std::string> Skip,
                         unsigned MinWavesPerSimd = 0,
                         llvm::ArrayRef<std::string> BoxShapes = {});

  std::optional<CompiledKernel> find(llvm::StringRef Key) const;
  void add(llvm::StringRef Key, const CompiledKernel &Kernel) const;
  /// Any file at such a path is pruned with the entries.
  std::string path(llvm::StringRef Key) const;

private:
  std::string Folder;
  uint64_t MaxBytes;
};

} // namespace forge

#endif
