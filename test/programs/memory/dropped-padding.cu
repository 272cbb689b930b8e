// Padding is given up where that makes room for another block, unless the
// kernel uses it.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx90a,gfx950,gfx1100 %t
// RUN: env FORGE_DEVICE=sim:gfx942 FORGE_OPTIONS=--remarks %t 2>&1 | \
// RUN:   FileCheck %s --implicit-check-not='giving up'

// CHECK: inStatic{{.*}} giving up 2048 bytes
// CHECK: inDynamic<false>{{.*}} giving up 4096 bytes
// CHECK: resident blocks: 2 of that size, 1 of a larger one
// CHECK: PASS

#include "../Inputs/Check.cuh"

constexpr int Threads = 64, Width = 32, Pitch = Width + 4, Rounds = 5;
using Tile = int[Threads][Pitch];

__host__ __device__ int valueAt(int Round, int Row, int Column) {
  return Round * 7919 + Row * 131 + Column * 3;
}

/// Each stage is filled by rows, and read by columns in the next round.
template <bool UsesPadding>
__device__ void run(Tile *First, Tile *Second, unsigned *Out, int Count) {
  int T = threadIdx.x;
  unsigned Sum = 0;
  for (int Round = 0, Stage = 0; Round <= Count; ++Round, Stage ^= 1) {
#pragma unroll
    for (int Step = 0; Step < Width; ++Step) {
      int Row = Step * (Threads / Width) + T / Width;
      First[Stage][Row][T % Width] = valueAt(Round, Row, T % Width);
      Second[Round % 2][Row][T % Width] = -valueAt(Round, Row, T % Width);
    }
    if (UsesPadding)
      First[Stage][T][Width] = Second[Round % 2][T][Width] = T;
    if (Round)
#pragma unroll
      for (int Column = 0; Column < Width + UsesPadding; ++Column)
        Sum = Sum * 31 + 3 * First[Stage ^ 1][T][Column] +
              Second[(Round + 1) & 1][T ^ 1][Column];
    __syncthreads();
  }
  Out[blockIdx.x * Threads + T] = Sum;
}

__global__ void inStatic(unsigned *Out, int Count) {
  __shared__ Tile First[2], Second[2];
  run<false>(First, Second, Out, Count);
}

template <bool UsesPadding>
__global__ void inDynamic(unsigned *Out, int Count) {
  extern __shared__ Tile Tiles[];
  run<UsesPadding>(Tiles, Tiles + 2, Out, Count);
}

void check(void (*Kernel)(unsigned *, int), int Bytes, bool UsesPadding) {
  constexpr int Blocks = 40;
  unsigned *Out = allocate<unsigned>(Blocks * Threads);
  Kernel<<<Blocks, Threads, Bytes>>>(Out, Rounds);
  finish();
  for (int T = 0; T < Threads; ++T) {
    unsigned Sum = 0;
    for (int Round = 0; Round < Rounds; ++Round) {
      for (int Column = 0; Column < Width; ++Column)
        Sum = Sum * 31 + 3 * valueAt(Round, T, Column) -
              valueAt(Round, T ^ 1, Column);
      if (UsesPadding)
        Sum = Sum * 31 + 3 * T + (T ^ 1);
    }
    for (int Block = 0; Block < Blocks; ++Block)
      EXPECT(Out[Block * Threads + T], Sum);
  }
}

int residentBlocks(int Bytes) {
  int Blocks = 0;
  CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, inDynamic<false>,
                                                     Threads, Bytes));
  return Blocks;
}

int main() {
  constexpr int Bytes = 4 * sizeof(Tile);
  check(inStatic, 0, false);
  check(inDynamic<false>, Bytes, false);
  check(inDynamic<true>, Bytes, true);
  printf("resident blocks: %d of that size, %d of a larger one\n",
         residentBlocks(Bytes), residentBlocks(Bytes + 8192));
  return verdict();
}
