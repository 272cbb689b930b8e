#include <mma.h>

using namespace nvcuda::wmma;

extern "C" __global__ void product(const half *A, const half *B, float *C) {
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, row_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  load_matrix_sync(a, A, 16);
  load_matrix_sync(b, B, 16);
  fill_fragment(c, 0);
  mma_sync(c, a, b, c);
  store_matrix_sync(C, c, 16, mem_row_major);
}

extern "C" __global__ void sum(const int *values, int *total) {
  __shared__ int partial[2];
  // Only one lane sets it, which clang's defaults take for undefined behaviour.
  int first;
  if (threadIdx.x % 32 == 0)
    first = blockIdx.x * blockDim.x + threadIdx.x;
  int mine = values[__shfl_sync(~0u, first, 0) + threadIdx.x % 32];
  for (int distance = 16; distance; distance /= 2)
    mine += __shfl_xor_sync(~0u, mine, distance);
  partial[threadIdx.x / 32] = mine;
  __syncthreads();
  if (threadIdx.x < 2)
    atomicAdd(total, partial[threadIdx.x]);
}
