// The values of threadIdx and its kin. Clang's types for them cannot be copied,
// so forge-cc reads `auto t = threadIdx` as `auto t =
// __forge_value(threadIdx)`.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_BUILTIN_VALUES_H
#define FORGE_BUILTIN_VALUES_H

#define FORGE_VALUE(Type, Variable)                                            \
  __device__ __forceinline__ Type __forge_value(decltype(Variable) &__v) {     \
    return __v;                                                                \
  }
FORGE_VALUE(uint3, threadIdx)
FORGE_VALUE(uint3, blockIdx)
FORGE_VALUE(dim3, blockDim)
FORGE_VALUE(dim3, gridDim)
#undef FORGE_VALUE

// Programs also give these names to variables of their own.
template <typename __T>
__host__ __device__ constexpr __T &__forge_value(__T &__v) {
  return __v;
}

#endif
