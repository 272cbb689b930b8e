// Atomic sums that share their trips to memory lose nothing to other warps, and
// still flush subnormals.
// RUN: forge-cc %s -o %t
// RUN: env FORGE_DEVICE=sim:gfx1100 FORGE_SIM_SEED=1 FORGE_OPTIONS=--remarks %t 2>&1 | FileCheck %s
// RUN: env FORGE_SIM_SEED=2 %{run-on} gfx90a %t

// CHECK: 4 atomic sums are done together
// CHECK: PASS

#include "../Inputs/Check.cuh"
#include <utility>

/// Eight lanes of each warp meet at each sum.
__global__ void addUp(float *Sums, float Term) {
#pragma unroll
  for (int E = 0; E < 4; ++E)
    atomicAdd(Sums + threadIdx.x % 4 + E * 4, Term * (E + 1));
}

int main() {
  float *Sums = allocate<float>(16);
  addUp<<<6, 128>>>(Sums, 1);
  finish();
  for (int I = 0; I < 16; ++I)
    EXPECT(std::exchange(Sums[I], 0), 6 * 32 * (I / 4 + 1));
  addUp<<<1, 4>>>(Sums, 0x1.8p-128f);
  finish();
  for (int I = 0; I < 16; ++I)
    EXPECT(Sums[I], I < 8 ? 0 : 0x1.8p-128f * (I / 4 + 1));
  return verdict();
}
