// How long the LDS takes to serve one instruction of a wave.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_TARGET_LDSBANKS_H
#define FORGE_PASSES_TARGET_LDSBANKS_H

#include "passes/target/Targets.h"

namespace forge {

constexpr unsigned BankBytes = 4, WidestSharedAccess = 16;

struct LdsCost {
  unsigned Cycles = 0;
  /// Those of the cycles that bank conflicts add.
  unsigned Conflicts = 0;
};

/// Each lane moves \p Bytes, a power of two up to 16, at its aligned address.
LdsCost ldsCost(const Target &Gpu, llvm::ArrayRef<uint32_t> Addresses,
                unsigned Bytes, bool IsWrite);

} // namespace forge

#endif
