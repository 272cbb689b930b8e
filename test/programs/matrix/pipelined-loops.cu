// Loads run an iteration ahead, and MMAs an iteration behind, but never past
// the end of the data or before it is written.
// RUN: forge-cc %s -o %t
// RUN: env FORGE_DEVICE=sim:gfx942 FORGE_OPTIONS=--remarks %t 2>&1 | FileCheck %s
// RUN: %{run-on} gfx950,gfx1100,gfx1201 %t

// CHECK: MMAs run while the next iteration waits for its operands
// CHECK: copies run one iteration ahead
// CHECK: copies are not prefetched: their source may change meanwhile
// CHECK: copies are not prefetched: their source may change meanwhile
// CHECK: PASS

#include "Inputs/Matrices.cuh"

enum Writes { Never, InLoop, BeforeLoop };

/// Each step has a tile of A and two of B. Where the kernel writes, it doubles
/// an element that another warp copies.
template <Writes When>
__global__ void multiply(half *In, float *Out, int Steps) {
  __shared__ __align__(32) half Tiles[3 * 256];
  auto Double = [&](int Step) {
    if (threadIdx.x == 95)
      In[Step * 768] += In[Step * 768];
  };
  Sums D[2];
  fill_fragment(D[0], 0);
  fill_fragment(D[1], 0);
  if (When == BeforeLoop)
    Double(0);
  for (int Step = 0; Step < Steps; ++Step) {
    if (When == InLoop)
      Double(Step);
    __syncthreads();
    reinterpret_cast<uint4 *>(Tiles)[threadIdx.x] =
        reinterpret_cast<uint4 *>(In + Step * 768)[threadIdx.x];
    __syncthreads();
    Left X;
    Right Y;
    load_matrix_sync(X, Tiles, 16);
    load_matrix_sync(Y, Tiles + 256, 16);
    mma_sync(D[0], X, Y, D[0]);
    load_matrix_sync(X, Tiles + 256, 16);
    load_matrix_sync(Y, Tiles + 512, 16);
    mma_sync(D[1], X, Y, D[1]);
  }
  store_matrix_sync(Out + threadIdx.x / 32 * 512, D[0], 16, mem_row_major);
  store_matrix_sync(Out + threadIdx.x / 32 * 512 + 256, D[1], 16,
                    mem_row_major);
}

template <Writes When>
void check(int Steps) {
  half *In = smallIntegers(Steps * 768);
  for (int Step = 0; Step < Steps; ++Step)
    In[Step * 768] = 3;
  float *Out = allocate<float>(3 * 512);
  multiply<When><<<1, 96>>>(In, Out, Steps);
  expectMatrix(Out, 96, 16, [&](int Row, int Column) {
    float Sum = 0;
    for (half *Step = In; Step < In + Steps * 768; Step += 768)
      Sum += dot(Step + Row % 32 * 16,
                 Step + (Row % 32 / 16 + 1) * 256 + Column, 16, 16);
    return Sum;
  });
}

int main() {
  check<Never>(1);
  check<Never>(16);
  check<InLoop>(4);
  check<BeforeLoop>(4);
  return verdict();
}
