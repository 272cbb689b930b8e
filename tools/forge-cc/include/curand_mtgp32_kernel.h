// cuRAND's header declares blockDim and threadIdx again, with nvcc's types. So
// clang reads it early, in every file, where its macros would silently replace
// a program's own THREAD_NUM or TBL_SIZE. This puts that off until it is asked
// for.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_IN_CLANG_PRELUDE
#ifdef __CUDA__
#pragma push_macro("dim3")
#pragma push_macro("uint3")
#define dim3 __cuda_builtin_blockDim_t
#define uint3 __cuda_builtin_threadIdx_t
#include_next <curand_mtgp32_kernel.h>
#pragma pop_macro("dim3")
#pragma pop_macro("uint3")
#else
#include_next <curand_mtgp32_kernel.h>
#endif
#endif
