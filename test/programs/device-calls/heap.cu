// Device malloc reuses freed memory for any size, and never hands a byte out
// twice.
//
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1030,gfx1201 %t
// RUN: env FORGE_SIM_SEED=5 FORGE_OPTIONS=--mapping=wide %{run-on} gfx90a %t

#include "../Inputs/Check.cuh"
#include <algorithm>

constexpr size_t HeapBytes = 256 << 10;

__global__ void take(char **Blocks, size_t Bytes) {
  Blocks[blockIdx.x * blockDim.x + threadIdx.x] = (char *)malloc(Bytes);
}

__global__ void give(char **Blocks) {
  free(Blocks[blockIdx.x * blockDim.x + threadIdx.x]);
}

// Each thread holds two blocks of changing sizes, and signs every unit of them.
__global__ void churn(int *Failures) {
  unsigned Id = blockIdx.x * blockDim.x + threadIdx.x, Random = Id;
  volatile unsigned *Held[2] = {};
  unsigned Words[2] = {};
  for (int Round = 0; Round < 14; ++Round) {
    int Which = Round % 2;
    for (unsigned I = 0; I < Words[Which]; I += 4)
      if (Held[Which][I] != Id * 2 + Which)
        atomicAdd(Failures, 1);
    free(const_cast<unsigned *>(Held[Which]));
    if (Round >= 12)
      continue;
    Random = Random * 1664525 + 1013904223;
    Words[Which] = 1 + (Random >> 8) % (8 << Round % 5);
    Held[Which] = (unsigned *)malloc(4 * Words[Which]);
    if (!Held[Which])
      atomicAdd(Failures + 1, 1), Words[Which] = 0;
    for (unsigned I = 0; I < Words[Which]; I += 4)
      Held[Which][I] = Id * 2 + Which;
  }
}

// Small blocks that stay must not cut the heap to pieces.
__global__ void keepCrumbs(char **Blocks) {
  for (int I = 0; I < 64; ++I) {
    Blocks[64] = (char *)malloc(HeapBytes / 32);
    Blocks[I] = (char *)malloc(1);
    free(*static_cast<char *volatile *>(Blocks + 64));
  }
}

/// How many of the requests were met.
static int takeAndGive(char **Blocks, int Count, size_t Bytes) {
  int Threads = std::min(Count, 64);
  take<<<Count / Threads, Threads>>>(Blocks, Bytes);
  give<<<Count / Threads, Threads>>>(Blocks);
  finish();
  std::sort(Blocks, Blocks + Count);
  int Nulls = std::count(Blocks, Blocks + Count, nullptr);
  for (int I = Nulls; I < Count; ++I) {
    EXPECT(size_t(Blocks[I]) % 16, 0);
    EXPECT(I == Nulls || Blocks[I - 1] + Bytes <= Blocks[I], true);
  }
  return Count - Nulls;
}

int main() {
  CUDA(cudaDeviceSetLimit(cudaLimitMallocHeapSize, HeapBytes));
  char **Blocks = allocate<char *>(1024);
  for (int Count : {1024, 1, 256, 4, 64, 2, 512})
    EXPECT(takeAndGive(Blocks, Count, HeapBytes / Count - 9), Count);

  int Met = takeAndGive(Blocks, 256, HeapBytes / 32);
  EXPECT(Met >= 32 && Met < 64, true);
  EXPECT(takeAndGive(Blocks, 1, ~size_t(0)), 0);

  int *Failures = allocate<int>(2);
  churn<<<4, 64>>>(Failures);
  finish();
  EXPECT(Failures[0], 0);
  EXPECT(Failures[1], 0);

  keepCrumbs<<<1, 1>>>(allocate<char *>(65));
  EXPECT(takeAndGive(Blocks, 1, HeapBytes), 1);
  EXPECT(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1), cudaErrorInvalidValue);
  return verdict();
}
