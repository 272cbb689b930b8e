// Asking about a kernel adds no compilation to that of its launch, and a
// cooperative launch can have as many blocks as it was told.
// RUN: forge-cc -std=c++20 %s -o %t
// RUN: %{run-on} gfx1100 %t
// RUN: env FORGE_DEVICE=sim:gfx942 FORGE_OPTIONS=--remarks %t 2> %t.log
// RUN: grep 'searched<0>.* mapping: ' %t.log | count 1
// RUN: grep 'searched<1>.* mapping: ' %t.log | count 1
// RUN: grep 'searched<2>.* mapping: ' %t.log | count 1
// RUN: grep 'tile.* mapping: ' %t.log | count 1
// RUN: grep 'rows.* mapping: ' %t.log | count 1
// RUN: grep 'lateSize.* mapping: ' %t.log | count 1
// RUN: not grep 'described.* mapping: ' %t.log

#include "../Inputs/Check.cuh"
#include <cooperative_groups.h>

/// Its registers keep the largest block from filling a compute unit.
template <int Count>
__device__ int holdRegisters(const int *Zeros) {
  int Held[Count], Sum = 0;
#pragma unroll
  for (int I = 0; I < Count; ++I)
    Held[I] = Zeros[I + threadIdx.x % 2];
#pragma unroll 1
  for (int Round = 0; Round < *Zeros; ++Round)
#pragma unroll
    for (int I = 0; I < Count; ++I)
      Held[I] = Held[I] * Held[(I + 1) % Count] ^ Round;
#pragma unroll
  for (int I = 0; I < Count; ++I)
    Sum += Held[I];
  return Sum;
}

/// Only kind 0 has no warp operation.
template <int Kind>
__global__ void searched(int *Count, const int *Zeros) {
  int One = 1 + holdRegisters<72>(Zeros);
  if constexpr (Kind != 0)
    One = __shfl_xor_sync(~0u, One, 1);
  atomicAdd(Count, One);
}

/// A block of 1,024 threads must spill what a smaller one keeps in registers.
__global__ void resident(int *Count, const int *Zeros) {
  int One = __shfl_xor_sync(~0u, 1 + holdRegisters<200>(Zeros), 1);
  cooperative_groups::this_grid().sync();
  atomicAdd(Count, One);
}

__global__ void tile(int *Out) {
  __shared__ int Square[16][16];
  Square[threadIdx.y][threadIdx.x] = threadIdx.x;
  __syncthreads();
  Out[threadIdx.y * 16 + threadIdx.x] = Square[threadIdx.x][threadIdx.y];
}

__global__ void rows(int *Out) {
  Out[threadIdx.y * 32 + threadIdx.x] = __shfl_sync(~0u, threadIdx.x, 7);
}

__global__ void lateSize(int *Out) {
  extern __shared__ int Row[];
  Row[threadIdx.x] = threadIdx.x;
  __syncwarp();
  Out[threadIdx.x] = Row[threadIdx.x ^ 1];
}

__global__ void __launch_bounds__(512) described(int *Out) {
  __shared__ int Row[8];
  Row[threadIdx.x % 8] = 1;
  *Out = Row[*Out];
}

/// Code for two warps or fewer needs no LDS.
__global__ void stagedIfLarge(int *Out) {
  __shared__ int Row[4096];
  if (blockDim.x > 64) {
    Row[threadIdx.x] = threadIdx.x;
    __syncthreads();
    *Out = Row[*Out];
  }
}

static int blocksOf(auto Kernel, int Threads) {
  int Blocks = 0;
  CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, Kernel, Threads,
                                                     0));
  EXPECT(Blocks > 0, true);
  return Blocks;
}

static void searchAndLaunch(auto Kernel, int Limit) {
  int *Count = allocate(1), *Zeros = allocate(256), Threads = 0;
  std::fill_n(Zeros, 256, 0);
  for (int Time = 0; Time < 2; ++Time) {
    int Grid = *Count = 0;
    CUDA(cudaOccupancyMaxPotentialBlockSize(&Grid, &Threads, Kernel, 0, Limit));
    Kernel<<<1, Threads>>>(Count, Zeros);
    finish();
    EXPECT(*Count, Threads);
  }
}

static void launchAllThatFit() {
  int *Count = allocate(1), *Zeros = allocate(256), Units = 0;
  std::fill_n(Zeros, 256, *Count = 0);
  CUDA(cudaDeviceGetAttribute(&Units, cudaDevAttrMultiProcessorCount, 0));
  blocksOf(resident, 1024);
  int Grid = Units * blocksOf(resident, 256);
  EXPECT(Grid >= 4 * Units, true);
  void *Arguments[] = {&Count, &Zeros};
  CUDA(cudaLaunchCooperativeKernel(resident, Grid, 256, Arguments));
  finish();
  EXPECT(*Count, Grid * 256);
}

int main() {
  int *Out = allocate(1024);
  searchAndLaunch(searched<0>, 0);
  searchAndLaunch(searched<1>, 0);
  searchAndLaunch(searched<2>, 640);
  launchAllThatFit();

  blocksOf(tile, 64);
  blocksOf(tile, 256);
  tile<<<1, dim3(16, 16)>>>(Out);
  finish();
  EXPECT(Out[3 * 16 + 5], 3);

  cudaFuncAttributes Before, After;
  CUDA(cudaFuncGetAttributes(&Before, described));
  EXPECT(Before.sharedSizeBytes, 32);
  EXPECT(Before.maxThreadsPerBlock, 512);
  CUDA(cudaFuncGetAttributes(&Before, rows));
  int Blocks = blocksOf(rows, 128);
  rows<<<1, dim3(32, 4)>>>(Out);
  finish();
  EXPECT(Out[127], 7);
  EXPECT(blocksOf(rows, 256), Blocks / 2);
  CUDA(cudaFuncGetAttributes(&After, rows));
  EXPECT(0 < After.numRegs && After.numRegs < Before.numRegs, true);

  blocksOf(lateSize, 64);
  lateSize<<<1, 64, 256>>>(Out);
  finish();
  EXPECT(Out[62], 63);

  // The answer is about that block's code, not the code that was loaded last.
  size_t Large = 0, Small = 0;
  stagedIfLarge<<<1, 256>>>(Out);
  stagedIfLarge<<<1, 64>>>(Out);
  finish();
  CUDA(
      cudaOccupancyAvailableDynamicSMemPerBlock(&Large, stagedIfLarge, 1, 256));
  CUDA(cudaOccupancyAvailableDynamicSMemPerBlock(&Small, stagedIfLarge, 1, 64));
  EXPECT(Small - Large, 16384);
  return verdict();
}
