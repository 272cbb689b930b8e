// A bulk copy that loads straight into the LDS fills an array whose reads
// conflict in the banks, and which would else be swizzled.
// RUN: forge-cc -arch=sm_90a %s -o %t
// RUN: env FORGE_OPTIONS=--mapping=wide %{run-on} gfx942,gfx950,gfx1201 %t

#include "../Inputs/Check.cuh"
#include <cuda/ptx>
#include <numeric>

namespace ptx = cuda::ptx;

constexpr int Rows = 32, Columns = 64, Warps = 2;

__global__ void transpose(const int *In, int *Out) {
  __shared__ __align__(1024) int Tile[Rows][Columns];
  __shared__ uint64_t Full;
  if (threadIdx.x == 0)
    ptx::mbarrier_init(&Full, 1);
  __syncthreads();
  if (threadIdx.x == 0) {
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta,
                                   ptx::space_shared, &Full, sizeof(Tile));
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, Tile, In,
                       sizeof(Tile), &Full);
  }
  while (!ptx::mbarrier_try_wait_parity(&Full, 0))
    ;
  int Row = threadIdx.x % Rows;
#pragma unroll 1
  for (int Column = threadIdx.x / Rows; Column < Columns; Column += Warps)
    Out[Column * Rows + Row] = Tile[Row][Column];
}

int main() {
  int *In = allocate(Rows * Columns), *Out = allocate(Rows * Columns);
  std::iota(In, In + Rows * Columns, 0);
  transpose<<<1, Warps * 32>>>(In, Out);
  finish();
  for (int I = 0; I < Rows * Columns; ++I)
    EXPECT(Out[I], I % Rows * Columns + I / Rows);
  return verdict();
}
