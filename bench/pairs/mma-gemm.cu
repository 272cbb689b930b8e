// The kernel of examples/mma_gemm.cu.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../../examples/mma_gemm.cuh"
