// Clusters of blocks: their registers, their barrier, and each other's shared
// memory.
// RUN: forge-cc -arch=sm_90a %s -o %t
// RUN: %{run-on} gfx942,gfx1100 %t
// RUN: forge-cc -arch=sm_90a --emit=nvvm %s -o %t.bc
// RUN: forge-opt %t.bc --arch=gfx942 --kernel=rotate --block=96 --emit=asm | not grep forge.hidden

// No order is promised in which workgroups start, so they draw their numbers.
// RUN: forge-opt %t.bc --arch=gfx942 --kernel=rotate --block=96 --cluster=2,2 \
// RUN:   | FileCheck %s --implicit-check-not='call {{.*}}workgroup.id'
// CHECK: atomicrmw add {{.*}} i32 1 syncscope("agent")
// CHECK: call void @llvm.amdgcn.s.barrier

#include "../Inputs/Check.cuh"
#include <cooperative_groups.h>
#include <cuda/ptx>

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;

constexpr int Threads = 96;

__device__ int flat(dim3 Index, dim3 Size) {
  return (Index.z * Size.y + Index.y) * Size.x + Index.x;
}

/// Each block reads the next one's number, and counts itself in the first.
__global__ void rotate(int4 *Out) {
  cg::cluster_group Cluster = cg::this_cluster();
  __shared__ int Count;
  extern __shared__ int Numbers[];
  Numbers[threadIdx.x] = flat(blockIdx, gridDim) * Threads + threadIdx.x;
  Count = 0;
  Cluster.sync();
  atomicAdd(Cluster.map_shared_rank(&Count, 0), 1);
  int *Next = Cluster.map_shared_rank(Numbers, (Cluster.block_rank() + 1) %
                                                   Cluster.num_blocks());
  int Seen = Next[Threads - 1 - threadIdx.x];
  Cluster.sync();
  Out[Numbers[threadIdx.x]] = {
      Seen, Count, int(Cluster.query_shared_rank(Next)),
      flat(__clusterIdx(), __clusterGridDimInClusters())};
}

/// Threads leave one phase after another, and work between arriving and
/// waiting.
__global__ void leaveEarly(int *Out) {
  __shared__ int Posted[4];
  cg::cluster_group Cluster = cg::this_cluster();
  int *Peer = Cluster.map_shared_rank(Posted, Cluster.num_blocks() - 1 -
                                                  Cluster.block_rank());
  for (int Phase = 0; Phase < 4; ++Phase) {
    if (threadIdx.x >= Threads - 32 * Phase && threadIdx.x >= 32)
      return;
    if (threadIdx.x == 0)
      Posted[Phase] = 10 * blockIdx.x + Phase;
    auto Token = Cluster.barrier_arrive();
    atomicAdd(Out + 8 * blockIdx.x + 4, 1);
    Cluster.barrier_wait(std::move(Token));
    if (threadIdx.x == 31)
      Out[8 * blockIdx.x + Phase] = Peer[Phase];
  }
  Cluster.sync();
}

template <int Blocks>
__global__ void __cluster_dims__(Blocks) multicast(const int *From, int *Out) {
  __shared__ __align__(16) int Run[8];
  __shared__ uint64_t Arrived;
  cg::cluster_group Cluster = cg::this_cluster();
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(&Arrived, 1);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cluster,
                                   ptx::space_shared, &Arrived, 20);
  }
  Cluster.sync();
  int Rank = Cluster.block_rank(), Next = (Rank + 1) % Blocks;
  if (threadIdx.x == 0 && Rank == 1)
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, Run,
                       From + 4 * __clusterIdx().x, 16, &Arrived,
                       uint16_t((1 << Blocks) - 1));
  if (threadIdx.x == 40)
    ptx::st_async(Cluster.map_shared_rank(Run + 4, Next), int(blockIdx.x),
                  Cluster.map_shared_rank(&Arrived, Next));
  while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster,
                                        &Arrived, 0))
    ;
  if (threadIdx.x < 5)
    Out[5 * blockIdx.x + threadIdx.x] = Run[threadIdx.x];
  Cluster.sync();
}

/// An mbarrier of the cluster's scope orders global memory too. Each block has
/// the other's word in its cache before that is written.
__global__ void __cluster_dims__(2) handOver(int *Words, int *Out) {
  __shared__ uint64_t Written;
  cg::cluster_group Cluster = cg::this_cluster();
  ptx::mbarrier_init(&Written, 1);
  Cluster.sync();
  int *Other = Words + 64 * (blockIdx.x ^ 1) + threadIdx.x, Before = Other[1];
  Words[64 * blockIdx.x] = 5 + blockIdx.x + Before;
  ptx::mbarrier_arrive(
      ptx::sem_release, ptx::scope_cluster, ptx::space_cluster,
      Cluster.map_shared_rank(&Written, Cluster.block_rank() ^ 1));
  while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster,
                                        &Written, 0))
    ;
  Out[blockIdx.x] = *Other;
  Cluster.sync();
}

template <typename T>
cudaError_t launch(void (*Kernel)(T *), dim3 Grid, dim3 Cluster, T *Out) {
  cudaLaunchAttribute Shape = {cudaLaunchAttributeClusterDimension};
  Shape.val.clusterDim = {Cluster.x, Cluster.y, Cluster.z};
  cudaLaunchConfig_t Config = {Grid, Threads, 4 * Threads, nullptr, &Shape, 1};
  return cudaLaunchKernelEx(&Config, Kernel, Out);
}

int main() {
  dim3 Grid(6, 4, 2);
  for (dim3 Size : {dim3(1), dim3(3), dim3(2, 2), dim3(1, 2, 2)}) {
    auto *Out = allocate<int4>(48 * Threads);
    CUDA(launch(rotate, Grid, Size, Out));
    finish();
    int Blocks = Size.x * Size.y * Size.z;
    for (int I = 0; I < 48 * Threads; ++I) {
      int X = I / Threads % 6, Y = I / Threads / 6 % 4, Z = I / Threads / 24;
      int Rank = (Z % Size.z * Size.y + Y % Size.y) * Size.x + X % Size.x,
          Next = (Rank + 1) % Blocks;
      int Peer = (Z / Size.z * Size.z + Next / Size.x / Size.y) * 24 +
                 (Y / Size.y * Size.y + Next / Size.x % Size.y) * 6 +
                 X / Size.x * Size.x + Next % Size.x;
      expect("seen", I, Out[I].x, Peer * Threads + Threads - 1 - I % Threads);
      expect("count", I, Out[I].y, Rank ? 0 : Blocks * Threads);
      expect("rank", I, Out[I].z, Next);
      expect("cluster", I, Out[I].w,
             (Z / Size.z * (4 / Size.y) + Y / Size.y) * (6 / Size.x) +
                 X / Size.x);
    }
  }

  for (int Size : {1, 2}) {
    int *Out = allocate(32);
    CUDA(launch(leaveEarly, 4, Size, Out));
    finish();
    for (int I = 0; I < 32; ++I)
      expect("early", I, Out[I],
             I % 8 < 4    ? 10 * (I / 8 ^ (Size - 1)) + I % 8
             : I % 8 == 4 ? 96 + 64 + 32 + 32
                          : 0);
  }

  int *From = allocate(8), *Out = allocate(30);
  for (int I = 0; I < 8; ++I)
    From[I] = 100 + I;
  multicast<3><<<6, Threads>>>(From, Out);
  finish();
  for (int I = 0; I < 30; ++I)
    expect("multicast", I, Out[I],
           I % 5 < 4 ? 100 + I / 15 * 4 + I % 5 : I / 15 * 3 + (I / 5 + 2) % 3);

  int *Words;
  CUDA(cudaMalloc(&Words, 4 * 256));
  CUDA(cudaMemset(Words, 0, 4 * 256));
  handOver<<<4, 1>>>(Words, Out);
  finish();
  for (int I = 0; I < 4; ++I)
    expect("handed over", I, Out[I], 5 + (I ^ 1));

  multicast<3><<<4, Threads>>>(From, Out);
  EXPECT(cudaGetLastError(), cudaErrorInvalidClusterSize);
  EXPECT(launch(leaveEarly, 32, 32, Out), cudaErrorInvalidClusterSize);
  return verdict();
}
