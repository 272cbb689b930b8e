// The calls that stand for bulk copies, and for arrivals at their mbarriers,
// until expand-bulk-copies. Each is Builtin::Library, with the name of a
// function of CopyLibrary.hip.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_KERNEL_BULKCOPIES_H
#define FORGE_PASSES_KERNEL_BULKCOPIES_H

#include "llvm/ADT/StringRef.h"

namespace forge {

/// A copy returns its bytes, and in the high half how many of the wave's loads
/// it has left in flight.
constexpr llvm::StringLiteral TensorCopyName = "wave.tensorCopy",
                              BulkCopyName = "wave.bulkCopy";
/// Adds to the state of an mbarrier that counts bytes, and returns the old one.
constexpr llvm::StringLiteral ArriveName = "wave.arrive";
/// Completes the wave's copies, but for at most so many of the latest loads.
constexpr llvm::StringLiteral CopyWaitName = "wave.waitForCopies";

/// The first two operands of a copy or an arrival. Every lane that runs the
/// call helps, but only those for which the first holds ask for it. The second
/// is a constant: 0, or else how many threads ask, where the whole wave is
/// there with the same operands.
constexpr unsigned AsksOperand = 0, AskersOperand = 1;
/// A tensor copy's next two: a constant BoxShape or 0, and the map.
constexpr unsigned ShapeOperand = 2, MapOperand = 3;

/// On a kernel's parameter: the offset and BoxShape of each tensor map in it,
/// as in "0:0x30007f3f 192:0x30003f3f ".
constexpr llvm::StringLiteral BoxShapesAttribute = "forge.box-shapes";

/// Marks an empty assembly statement that takes a shared address and a number
/// of bytes. It gives their address in the LDS, or -1 if spill-shared-memory
/// moves any of them out.
constexpr llvm::StringLiteral LdsAddressAttribute = "forge.lds-address";

/// Marks the inline assembly that is Forge's own, and so is AMD's.
constexpr llvm::StringLiteral OwnAssemblyAttribute = "forge.own-assembly";

/// On an atomicrmw whose address no other active lane has, or for which that
/// is too rare to matter.
constexpr llvm::StringLiteral LoneAtomicMetadata = "forge.lone";

} // namespace forge

#endif
