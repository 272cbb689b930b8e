// Threads can take locks, meet and use tensor cores inside recursive functions.
//
// RUN: forge-cc %s -lineinfo -o %t
// RUN: %{run-on} gfx90a,gfx942,gfx1100 %t 2> %t.err
// RUN: FileCheck %s < %t.err
// CHECK: forge: error: a thread's stack overflowed

#include "../Inputs/Check.cuh"
#include <cuda_fp16.h>
#include <mma.h>

constexpr int Threads = 70, Nodes = 31;

struct Trail {
  double Weight;
  short Steps[7];
};

#ifndef __CUDA_ARCH__
#define atomicAdd(Word, Term) (*(Word) += (Term))
#endif

__host__ __device__ Trail right(int *Visits, int Node, Trail Above, int Seed);

// Local arrays, structs by value and alloca all live in the frames.
__host__ __device__ Trail left(int *Visits, int Node, Trail Above, int Seed) {
  if (Node >= Nodes)
    return Above;
  atomicAdd(Visits + Node, Seed);
  int *Grown = static_cast<int *>(__builtin_alloca(4 * (1 + Seed % 3)));
  Grown[Seed % 3] = Node;
  Above.Steps[(Node + Seed) % 7] += Node;
  for (int Child = 1; Child <= 2; ++Child)
    if ((Seed >> Node % 5 & 3) != Child)
      Above.Weight += right(Visits, 2 * Node + Child, Above, Seed).Weight;
  Above.Weight += Grown[Seed % 3] + Above.Steps[Node % 7];
  return Above;
}

__host__ __device__ Trail right(int *Visits, int Node, Trail Above, int Seed) {
  Trail Below = left(Visits, Node, Above, Seed);
  if (Node % 4 == 0 && Node < Nodes)
    Below.Weight -= right(Visits, 3 * Node + 1, Above, Seed).Weight;
  return Below;
}

__global__ void walk(int *Visits, double *Out) {
  Out[threadIdx.x] = left(Visits, 0, {1}, threadIdx.x).Weight;
  if (threadIdx.x % 3)
    Out[threadIdx.x] += right(Visits, 4, {2}, threadIdx.x).Weight;
}

// Each thread holds a node's lock while it takes the child's.
__device__ void lockPath(int *Locks, volatile int *Counts, int Node, int Path) {
  while (atomicCAS(Locks + Node, 0, 1))
    ;
  __threadfence();
  int Before = Counts[Node];
  if (2 * Node + 1 < 7)
    lockPath(Locks, Counts, 2 * Node + 1 + Path % 2, Path / 2);
  Counts[Node] = Before + 1;
  __threadfence();
  atomicExch(Locks + Node, 0);
}

__global__ void lock(int *Locks, int *Counts) {
  lockPath(Locks, Counts, 0, threadIdx.x);
}

// The recursion is itself the wait, and needs no stack.
__device__ void awaitTurn(volatile int *Turn, int Own) {
  if (*Turn != Own)
    awaitTurn(Turn, Own);
}

__global__ void takeTurns(volatile int *Turn) {
  awaitTurn(Turn, Threads - 1 - threadIdx.x);
  *Turn = Threads - threadIdx.x;
}

// Lanes reach the shuffle, the barrier and the MMA at different depths.
__device__ int meet(int Depth, const half *Ones, float *Product) {
  if (Depth)
    return meet(Depth - 1, Ones, Product) % 99;
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> A;
  fragment<matrix_b, 16, 16, 16, half, col_major> B;
  fragment<accumulator, 16, 16, 16, float> C;
  load_matrix_sync(A, Ones, 16);
  load_matrix_sync(B, Ones, 16);
  fill_fragment(C, 1);
  mma_sync(C, A, B, C);
  store_matrix_sync(Product + threadIdx.x / 32 * 256, C, 16, mem_row_major);
  __syncthreads();
  return __shfl_xor_sync(~0u, threadIdx.x, 1) + Product[511 - threadIdx.x];
}

__global__ void meetBelow(int *Out, const half *Ones, float *Product) {
  Out[threadIdx.x] = meet(threadIdx.x % 3, Ones, Product);
}

// Lanes with one mask reach the shuffle from different depths.
__device__ int swap(int Depth) {
  return Depth ? swap(Depth - 1) % 99 : __shfl_xor_sync(~0u, threadIdx.x, 1);
}

__global__ void swapBelow(int *Out) {
  Out[threadIdx.x] = swap(threadIdx.x % 3);
}

__device__ int sink(int *Count, int Depth) {
  atomicAdd(Count, 1);
  return Depth ? sink(Count, Depth - 1) % 7 + Depth : 0;
}

__global__ void overflow(int *Count, int Depth) {
  Count[1] = sink(Count, Depth);
}

int main() {
  int *Visits = allocate(Nodes), Want[Nodes] = {};
  double *Weights = allocate<double>(Threads);
  walk<<<1, Threads>>>(Visits, Weights);
  finish();
  for (int T = 0; T < Threads; ++T)
    EXPECT(Weights[T], left(Want, 0, {1}, T).Weight +
                           (T % 3 ? right(Want, 4, {2}, T).Weight : 0));
  for (int Node = 0; Node < Nodes; ++Node)
    expect("visits", Node, Visits[Node], Want[Node]);

  int *Counts = allocate(7), *Turn = allocate(1);
  lock<<<1, 40>>>(allocate(7), Counts);
  takeTurns<<<1, Threads>>>(Turn);
  finish();
  for (int Node = 0; Node < 7; ++Node)
    expect("counts", Node, Counts[Node], Node < 1 ? 40 : Node < 3 ? 20 : 10);
  EXPECT(*Turn, Threads);

  half *Ones = allocate<half>(256);
  std::fill_n(Ones, 256, half(1));
  int *Met = allocate(64);
  meetBelow<<<1, 64>>>(Met, Ones, allocate<float>(512));
  finish();
  for (int T = 0; T < 64; ++T)
    expect("met", T, Met[T], (T ^ 1) + 17);

  swapBelow<<<1, 64>>>(Met);
  finish();
  for (int T = 0; T < 64; ++T)
    expect("swapped", T, Met[T], T ^ 1);

  int *Count = allocate(2);
  overflow<<<1, 1>>>(Count, 200);
  finish();
  EXPECT(Count[0], 201);
  overflow<<<1, 1>>>(Count, 5000);
  EXPECT(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  return verdict();
}
