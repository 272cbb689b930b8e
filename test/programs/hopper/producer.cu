// A leader fills a ring of stages with tensor copies while other warps drain
// it.
// RUN: forge-cc -arch=sm_90a %s -lcuda -o %t
// RUN: env FORGE_DEVICE=sim:gfx950 FORGE_OPTIONS=--remarks %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='independent thread scheduling'

// CHECK: this tensor copy is compiled for its box
// CHECK: the other lanes signal before their leader waits
// CHECK: this copy's mbarrier is told later
// CHECK: the whole wave does this bulk copy
// CHECK: this wait sleeps between its polls
// The fifth shape gets code that suits any.
// CHECK: this tensor copy is a call that reads its box
// CHECK: PASS

#include "../Inputs/Check.cuh"
#include <array>
#include <cuda.h>
#include <cuda/ptx>
#include <numeric>

namespace ptx = cuda::ptx;

constexpr int Width = 72, Height = 300, Depth = 5, Tiles = 5, Stages = 2,
              MostWords = 32 * 136;

__device__ void wait(uint64_t *Barrier, int Parity) {
  while (!ptx::mbarrier_try_wait_parity(Barrier, Parity))
    ;
}

/// Shows each box as it lies in shared memory, and stores it to another tensor.
__global__ void stream(const __grid_constant__ CUtensorMap From,
                       const __grid_constant__ CUtensorMap To, int3 First,
                       int3 Step, int Words, int *Seen) {
  __shared__ __align__(1024) int Ring[Stages][MostWords];
  __shared__ uint64_t Full[Stages], Empty[Stages], Ready;
  if (threadIdx.x == 0) {
    for (int Stage = 0; Stage < Stages; ++Stage)
      ptx::mbarrier_init(Full + Stage, 1),
          ptx::mbarrier_init(Empty + Stage, 32);
    ptx::mbarrier_init(&Ready, 31);
  }
  __syncthreads();
  auto CornerOf = [&](int Tile, int (&At)[3]) {
    At[0] = First.x + Tile * Step.x;
    At[1] = First.y + Tile * Step.y;
    At[2] = First.z + Tile * Step.z;
  };
  int At[3];
  if (threadIdx.x < 32) {
    __syncwarp();
    if (threadIdx.x == 7) {
      // For the other lanes of its own warp.
      wait(&Ready, 0);
      for (int Tile = 0; Tile < Tiles; ++Tile) {
        int Stage = Tile % Stages;
        wait(Empty + Stage, Tile / Stages % 2 ^ 1);
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta,
                                       ptx::space_shared, Full + Stage,
                                       4 * Words);
        CornerOf(Tile, At);
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global,
                                  Ring[Stage], &From, At, Full + Stage);
      }
    } else {
      ptx::mbarrier_arrive(&Ready);
    }
    return;
  }
#pragma unroll 1
  for (int Tile = 0; Tile < Tiles; ++Tile) {
    int Stage = Tile % Stages;
    wait(Full + Stage, Tile / Stages % 2);
    for (int I = threadIdx.x % 32; I < Words; I += 32)
      Seen[Tile * Words + I] = Ring[Stage][I];
    __syncwarp();
    CornerOf(Tile, At);
    if (At[1] >= 0)
      ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &To, At,
                                Ring[Stage]);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
    ptx::mbarrier_arrive(Empty + Stage);
  }
}

static void check(std::array<cuuint32_t, 3> Box, CUtensorMapSwizzle Swizzle,
                  int3 First, int3 Step) {
  constexpr int Elements = Width * Height * Depth;
  int Words = Box[0] * Box[1] * Box[2];
  int *Tensors[] = {allocate(Elements), allocate(Elements)},
      *Seen = allocate(Tiles * Words);
  std::iota(Tensors[0], Tensors[0] + Elements, 1);
  const cuuint64_t Sizes[] = {Width, Height, Depth},
                   Strides[] = {4 * Width, 4 * Width * Height};
  const cuuint32_t Ones[] = {1, 1, 1};
  CUtensorMap Maps[2];
  for (int I : {0, 1})
    EXPECT(cuTensorMapEncodeTiled(Maps + I, CU_TENSOR_MAP_DATA_TYPE_INT32, 3,
                                  Tensors[I], Sizes, Strides, Box.data(), Ones,
                                  {}, Swizzle, {}, {}),
           CUDA_SUCCESS);
  stream<<<1, 64>>>(Maps[0], Maps[1], First, Step, Words, Seen);
  finish();

  std::vector<int> Stored(Elements);
  for (int Tile = 0; Tile < Tiles; ++Tile)
    for (int I = 0; I < Words; ++I) {
      int Top = First.y + Tile * Step.y;
      unsigned X = First.x + Tile * Step.x + I % Box[0],
               Y = Top + I / Box[0] % Box[1],
               Z = First.z + Tile * Step.z + I / Box[0] / Box[1];
      int At = (Z * Height + Y) * Width + X;
      bool IsInside = X < Width && Y < Height && Z < Depth;
      expect("loaded", Tile * Words + I,
             Seen[Tile * Words + (I ^ I / 32 % (1 << Swizzle) * 4)],
             IsInside ? At + 1 : 0);
      if (IsInside && Top >= 0)
        Stored[At] = At + 1;
    }
  for (int I = 0; I < Elements; ++I)
    expect("stored", I, Tensors[1][I], Stored[I]);
}

/// Three warps complete six phases without a wait, and half a warp a seventh.
__global__ void overrun(int *Out) {
  __shared__ uint64_t Barrier;
  if (threadIdx.x == 0)
    ptx::mbarrier_init(&Barrier, 16);
  __syncthreads();
  ptx::mbarrier_arrive(&Barrier);
  __syncthreads();
  *Out = ptx::mbarrier_test_wait_parity(&Barrier, 1);
  __syncthreads();
  if (threadIdx.x < 16)
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta,
                                   ptx::space_shared, &Barrier, 0);
  wait(&Barrier, 0);
}

int main() {
  // The boxes cross each edge of the tensor in turn, and leave it.
  check({32, 136, 1}, CU_TENSOR_MAP_SWIZZLE_128B, {0, -80, 0}, {0, 80, 1});
  check({32, 136, 1}, CU_TENSOR_MAP_SWIZZLE_128B, {0, 3, 0}, {20, 0, 0});
  check({16, 16, 2}, CU_TENSOR_MAP_SWIZZLE_64B, {4, 5, 0}, {8, 20, 1});
  check({64, 1, 4}, {}, {8, 0, 0}, {0, 1 << 28, 0});
  check({8, 44, 1}, CU_TENSOR_MAP_SWIZZLE_32B, {8, 0, 1}, {16, 70, 1});
  check({32, 40, 1}, {}, {0, -20, 0}, {12, 75, 0});
  int *Out = allocate(1);
  overrun<<<1, 96>>>(Out);
  finish();
  EXPECT(*Out, 1);
  return verdict();
}
