// cuRAND's device API, which is all in headers.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942 %t

#include "../Inputs/Check.cuh"
#include <curand_kernel.h>

__global__ void draw(uint4 *Out) {
  curandStatePhilox4_32_10_t State;
  curand_init(/*seed=*/0, /*subsequence=*/0, /*offset=*/0, &State);
  *Out = curand4(&State);
}

int main() {
  uint4 *Out = allocate<uint4>(1);
  draw<<<1, 1>>>(Out);
  finish();
  // Random123's known answer for Philox-4x32-10 with a zero key and counter.
  EXPECT(Out->x, 0x6627e8d5);
  EXPECT(Out->y, 0xe169c58d);
  EXPECT(Out->z, 0xbc57ac4c);
  EXPECT(Out->w, 0x9b00dbd8);
  return verdict();
}
