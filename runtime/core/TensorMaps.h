// What the host knows of tensor maps.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_CORE_TENSORMAPS_H
#define FORGE_RUNTIME_CORE_TENSORMAPS_H

#include "passes/kernel/TensorMap.h"
#include "runtime/core/jit/Source.h"

namespace forge::core {

/// As cuda.h lists the requirements.
bool isValid(const TensorMap &Map);

/// Only NVIDIA knows where the rows of a narrower box lie.
bool fillsSwizzle(const TensorMap &Map);

/// For CompileOptions::BoxShapes. Empty if the arguments hold no valid map.
std::vector<std::string> findBoxShapes(const KernelSignature &Kernel,
                                       llvm::ArrayRef<uint8_t> Arguments);

} // namespace forge::core

#endif
