// What the generated kernels use that is the same text on both sides.
#pragma once

constexpr unsigned Full = 0xffffffff;

__device__ inline unsigned mix(unsigned V, unsigned With) {
  return (V ^ V >> 13) * 2654435761U + With;
}

/// PTX leaves a NaN's sign and payload open.
__device__ inline unsigned bitsOf(float X) {
  return X != X ? 0x7fffffff : __float_as_uint(X);
}

__device__ inline float clamp(float X, float Limit) {
  return fminf(fmaxf(X, -Limit), Limit);
}

/// An integer from -2 to 1.
__device__ inline float smallOf(unsigned V) { return float(int(V & 3) - 2); }

__device__ inline unsigned packBFloats(float Low, float High) {
  return __float_as_uint(Low) >> 16 | (__float_as_uint(High) & 0xffff0000);
}

template <typename T>
__device__ T &as(unsigned &Word) {
  return *reinterpret_cast<T *>(&Word);
}
template <typename T>
__device__ const T &as(const unsigned &Word) {
  return *reinterpret_cast<const T *>(&Word);
}

__device__ inline void addLocked(unsigned *Lock, volatile unsigned *Total,
                                 unsigned V) {
  while (atomicCAS(Lock, 0, 1) != 0) {
  }
  __threadfence_block();
  *Total = *Total + V;
  __threadfence_block();
  atomicExch(Lock, 0);
}
