// A pipeline refills a stage right after its own reads, and only then meets the
// other warps, as Marlin does with its scales. That counts on the latency of
// cp.async, and must hold also where there are no registers to put copies off.
//
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1100 %t
// RUN: env FORGE_OPTIONS=--skip=overlap-async-copies %{run-on} gfx942,gfx1100,gfx1201 %t
// RUN: env FORGE_OPTIONS="--skip=overlap-async-copies --mapping=wide" %{run-on} gfx942 %t

#include "../Inputs/Check.cuh"
#include <cuda_pipeline.h>

constexpr int Threads = 256, Stages = 3, Tiles = 8;

__global__ void sumTiles(const int *In, int *Out, int Count) {
  __shared__ int Ring[Stages][Threads];
  int T = threadIdx.x, Sum = 0;
  auto Fetch = [&](int Tile) {
    if (Tile < Count && T < 40)
      __pipeline_memcpy_async(&Ring[Tile % Stages][T], In + Tile * 40 + T, 4);
    __pipeline_commit();
  };
  for (int Tile = 0; Tile < Stages; ++Tile)
    Fetch(Tile);
  __pipeline_wait_prior(Stages - 1);
  __syncthreads();
  for (int Tile = 0; Tile < Count; ++Tile) {
    Sum = Sum * 3 + Ring[Tile % Stages][T % 40];
    Fetch(Tile + Stages);
    __pipeline_wait_prior(Stages - 1);
    __syncthreads();
  }
  Out[T] = Sum;
}

int main() {
  int *In = allocate(Tiles * 40), *Out = allocate(Threads);
  for (int I = 0; I < Tiles * 40; ++I)
    In[I] = I * I % 101;
  sumTiles<<<1, Threads>>>(In, Out, Tiles);
  finish();
  for (int T = 0; T < Threads; ++T) {
    int Sum = 0;
    for (int Tile = 0; Tile < Tiles; ++Tile)
      Sum = Sum * 3 + In[Tile * 40 + T % 40];
    expect("sum", T, Out[T], Sum);
  }
  return verdict();
}
