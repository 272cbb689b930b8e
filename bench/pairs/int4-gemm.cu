// The kernel of examples/int4_gemm.cu.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../../examples/int4_gemm.cuh"
