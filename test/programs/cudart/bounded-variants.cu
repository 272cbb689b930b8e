// A block that follows the data does not compile the kernel for each size.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1100 %t
// RUN: env FORGE_DEVICE=sim:gfx942 FORGE_OPTIONS=--remarks %t 2> %t.log
// RUN: grep 'reverse.* mapping: ' %t.log | count 9
// RUN: grep 'searched.* mapping: ' %t.log | count 1
// RUN: grep 'follower.* mapping: ' %t.log | count 1

#include "../Inputs/Check.cuh"
#include <mma.h>

__global__ void reverse(int *Out) {
  extern __shared__ int Row[];
  int Own = threadIdx.y * blockDim.x + threadIdx.x;
  Row[Own] = Own;
  __syncthreads();
  Out[Own] = Row[blockDim.x * blockDim.y - 1 - Own];
}

// Code for any shape takes the wide mapping on CDNA, which ends at 512 threads.
__global__ void multiply(float *Out) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> A;
  fragment<matrix_b, 16, 16, 16, half, col_major> B;
  fragment<accumulator, 16, 16, 16, float> C;
  fill_fragment(A, 1);
  fill_fragment(B, 2);
  fill_fragment(C, 0);
  mma_sync(C, A, B, C);
  atomicAdd(Out, C.x[0]);
}

__global__ void searched(int *Out) { atomicAdd(Out, 1); }

__global__ void mayFail(int *Out) {
  if (*Out < 0)
    __trap();
}

__global__ void follower(int *Out) { *Out = 1; }

/// It is launched both behind a kernel that may yet trap, and not.
static void launchFollower(int *Out) {
  mayFail<<<1, 1>>>(Out);
  finish();
  follower<<<1, 1>>>(Out);
  mayFail<<<1, 1>>>(Out);
  follower<<<1, 1>>>(Out);
  finish();
}

int main() {
  int *Out = allocate(1024);
  for (int Width = 1; Width < 342; Width += 11) {
    reverse<<<1, dim3(Width, 3), 4096>>>(Out);
    finish();
    for (int T = 0; T < 3 * Width; ++T)
      expect("reverse", T, Out[T], 3 * Width - 1 - T);
  }

  float *Sum = allocate<float>(1);
  for (int Warps : {1, 2, 3, 4, 5, 6, 7, 20}) {
    *Sum = 0;
    multiply<<<1, 32 * Warps>>>(Sum);
    finish();
    EXPECT(*Sum, 32 * 32 * Warps);
  }

  int Grid = 0, Block = 0;
  cudaFuncAttributes Attributes;
  CUDA(cudaFuncGetAttributes(&Attributes, searched));
  for (Block = 1024; Block; Block -= 32)
    CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Grid, searched, Block,
                                                       0));
  // A cooperative launch can have as many blocks as it was told.
  cudaDeviceProp Device;
  CUDA(cudaGetDeviceProperties(&Device, 0));
  Grid *= Device.multiProcessorCount;
  *Out = 0;
  void *Arguments[] = {&Out};
  CUDA(cudaLaunchCooperativeKernel(searched, Grid, 32, Arguments));
  finish();
  EXPECT(*Out, Grid * 32);
  launchFollower(Out);
  return verdict();
}
