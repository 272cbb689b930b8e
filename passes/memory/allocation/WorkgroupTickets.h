// AMD's GPUs promise no order in which workgroups start. If the blocks of a
// cluster went by the hardware's numbers, those that are resident could all
// wait for ones that find no room.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_ALLOCATION_WORKGROUPTICKETS_H
#define FORGE_PASSES_MEMORY_ALLOCATION_WORKGROUPTICKETS_H

#include "llvm/IR/Module.h"

namespace forge {

/// Numbers the workgroups in the order of their starts, with the word before
/// the workspace. Only the latest cluster can then lack blocks.
void numberWorkgroupsByTicket(llvm::Module &M);

} // namespace forge

#endif
