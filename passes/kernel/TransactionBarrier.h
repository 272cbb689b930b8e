// The state of an mbarrier in a kernel that counts bytes too. CopyLibrary.hip
// updates it, so this header includes nothing.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_KERNEL_TRANSACTIONBARRIER_H
#define FORGE_PASSES_KERNEL_TRANSACTIONBARRIER_H

namespace forge::transaction {

/// The first bit of each field. The lowest has the arrivals of a whole phase.
constexpr unsigned LackingBit = 20, BytesBit = 41, PhaseBit = 63;

/// The counts that can be negative start from these, so that one sum updates
/// all fields. The top bit of the first is set while any arrival is lacking.
constexpr unsigned long long NoneLacking = (1 << 20) - 1, NoBytes = 1 << 21;

} // namespace forge::transaction

#endif
