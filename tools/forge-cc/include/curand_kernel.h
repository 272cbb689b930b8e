// NVIDIA's header would find the curand_mtgp32_kernel.h beside it, not Forge's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <curand_mtgp32_kernel.h>

#include_next <curand_kernel.h>
