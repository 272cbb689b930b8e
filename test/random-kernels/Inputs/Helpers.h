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

/// A register of floats from -3 to 3, given the lowest bit of each element and
/// three codes. The bit above that of 2 is the sign.
__device__ inline unsigned codesOf(unsigned Random, unsigned Ones, unsigned One,
                                   unsigned Two, unsigned Three) {
  unsigned Low = Random & Ones, High = Random >> 1 & Ones;
  return (Low & ~High) * One | (High & ~Low) * Two | (Low & High) * Three |
         (Random >> 2 & Ones) * 2 * Two;
}

/// Eight nibbles of sparsity metadata, each with two different positions.
__device__ inline unsigned positionsOf(unsigned Random, bool InOrder) {
  constexpr unsigned Ones = 0x11111111;
  unsigned X = Random & Ones, Y = Random >> 1 & Ones, Z = Random >> 2 & Ones;
  // 0 or 1 and then 2 or 3, or else 0 and 1, or 2 and 3.
  unsigned Apart = 8 * Ones + X + 4 * Y, Together = 4 * Ones + 10 * X;
  unsigned Sorted = (Apart & Z * 15) | (Together & ~(Z * 15));
  unsigned Differences = (Sorted ^ Sorted >> 2) & (Random >> 3 & Ones) * 3;
  return InOrder ? Sorted : Sorted ^ Differences * 5;
}

__device__ inline unsigned long long descriptorOf(unsigned Address,
                                                  unsigned long long Leading,
                                                  unsigned long long Stride,
                                                  unsigned long long Mode) {
  return (Address & 0x3ffff) / 16 | Leading / 16 << 16 | Stride / 16 << 32 |
         Mode << 62;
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
