// Functions whose result has another type in clang's headers than in nvcc's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RESULT_TYPES_H
#define FORGE_RESULT_TYPES_H

// Of two equal overloads, the one with a condition wins.
#define FORGE_PREFERRED                                                        \
  static __device__ __forceinline__ __attribute__((enable_if(true, "")))

// Clang has C++98's float, and multiplies repeatedly.
FORGE_PREFERRED double pow(float __base, int __power) {
  return pow((double)__base, (double)__power);
}
FORGE_PREFERRED double pow(double __base, int __power) {
  return pow(__base, (double)__power);
}
namespace std {
using ::pow;
}

// Clang has int, which soon wraps.
FORGE_PREFERRED clock_t clock() { return clock64(); }
#undef FORGE_PREFERRED

// Clang has only unsigned, so a negative sum would widen to a huge one.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
static __device__ __forceinline__ int __reduce_add_sync(unsigned __mask,
                                                        int __value) {
  return __reduce_add_sync(__mask, (unsigned)__value);
}
#endif

#endif
