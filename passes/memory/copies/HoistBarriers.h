// Moves a barrier up above the cp.async that come just before it, where they
// are done at once.
//
// Pipelines such as Marlin's refill a stage that slower warps are still
// reading, and then meet them at a barrier. That is a race, which the latency
// of a copy hides on NVIDIA's GPUs. A copy may land at any time before the wait
// that covers it, so behind that barrier is as valid, and takes no register.
//
//   cp.async; commit; wait_group 2; barrier  ->  barrier; cp.async; ...
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_COPIES_HOISTBARRIERS_H
#define FORGE_PASSES_MEMORY_COPIES_HOISTBARRIERS_H

#include "llvm/IR/Module.h"

namespace forge {

/// Every copy that \p M still has must be complete where it stands.
void hoistBarriersAboveCopies(llvm::Module &M);

} // namespace forge

#endif
