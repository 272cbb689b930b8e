// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_FRAGMENTS_LAYOUT_WAVE64_H
#define FORGE_PASSES_FRAGMENTS_LAYOUT_WAVE64_H

#include "mlir/IR/BuiltinOps.h"

namespace forge {

/// Whether the kernel would be faster in wave64 though nothing spills. Asked
/// after order-lanes.
bool gainsFromWave64(mlir::ModuleOp M);

} // namespace forge

#endif
