// 0 - x is +0 where x is +0, in every type, and whatever uses the difference.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} families %t

#include "../Inputs/Check.cuh"
#include <cmath>
#include <cuda_fp16.h>

constexpr int Forms = 6;

template <typename T>
__global__ void subtract(const T *Zeros, T Two, double *Out) {
  T Zero = 0.0f;
  *Out++ = (Zero - Zeros[0]) * Two;
  *Out++ = Two / (Zero - Zeros[1]);
  *Out++ = Zero - Zeros[2];
  *Out++ = (-Zeros[3] + Zero) * Two;
  *Out++ = (Zeros[4] * T(-1.0f) + Zero) * Two;
  *Out++ = fmin(double((Zero - Zeros[5]) + (Zero - Zeros[6])), 1.0);
}

__global__ void subtractPairs(const __half2 *Zeros, __half2 Two, double *Out) {
  __half2 Product = (__half2(0.0f, 0.0f) - Zeros[0]) * Two;
  Out[0] = __low2float(Product);
  Out[1] = __high2float((__half2(1.0f, 0.0f) - Zeros[1]) * Two);
}

int main() {
  double *Out = allocate<double>(3 * Forms + 2);
  subtract<<<1, 1>>>(allocate<float>(7), 2.0f, Out);
  subtract<<<1, 1>>>(allocate<double>(7), 2.0, Out + Forms);
  subtract<<<1, 1>>>(allocate<__half>(7), __half(2.0f), Out + 2 * Forms);
  subtractPairs<<<1, 1>>>(allocate<__half2>(2), {2.0f, 2.0f}, Out + 3 * Forms);
  finish();
  for (int I = 0; I < 3 * Forms + 2; ++I)
    expect("sign", I, std::signbit(Out[I]), false);
  return verdict();
}
