// The kernel of examples/flash_attention.cu.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../../examples/flash_attention.cuh"
