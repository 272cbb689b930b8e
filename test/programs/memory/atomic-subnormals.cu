// atomicAdd of floats flushes subnormal terms and sums in global memory, and
// keeps them in shared memory.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} families %t

#include "../Inputs/Check.cuh"

struct Case {
  float Old, Term, InGlobal, InShared;
};

constexpr Case Cases[] = {{0, 0x1p-130f, 0, 0x1p-130f},
                          {0x1p-130f, 0, 0, 0x1p-130f},
                          {0x1p-127f, 0x1p-126f, 0x1p-126f, 0x1.8p-126f},
                          {0x1.8p-126f, -0x1p-126f, 0, 0x1p-127f},
                          {0x1p-110f, 0x1p-110f, 0x1p-109f, 0x1p-109f},
                          {0x1p-127f, 1, 1, 1},
                          {3, 0, 3, 3}};
constexpr int Count = sizeof(Cases) / sizeof(Case);

__global__ void add(float *Sums, const float *Terms, bool InShared) {
  __shared__ float Shared[Count];
  int T = threadIdx.x;
  Shared[T] = Sums[T];
  float *Sum = InShared ? Shared + T : Sums + T;
  Sums[Count + T] = atomicAdd(Sum, Terms[T]);
  __syncthreads();
  Sums[T] = *Sum;
}

__global__ void contend(float *Sum, float Term) { atomicAdd(Sum, Term); }

int main() {
  float *Sums = allocate<float>(2 * Count), *Terms = allocate<float>(Count);
  for (bool InShared : {false, true}) {
    for (int I = 0; I < Count; ++I)
      Sums[I] = Cases[I].Old, Terms[I] = Cases[I].Term;
    add<<<1, Count>>>(Sums, Terms, InShared);
    finish();
    for (int I = 0; I < Count; ++I) {
      EXPECT(Sums[I], InShared ? Cases[I].InShared : Cases[I].InGlobal);
      EXPECT(Sums[Count + I], Cases[I].Old);
    }
  }
  *Sums = 0;
  contend<<<4, 64>>>(Sums, 0x1p-120f);
  finish();
  EXPECT(*Sums, 0x1p-112f);
  return verdict();
}
