// A shared array that loses its padding still holds what was written, also in
// the padding itself, however the kernel reaches it.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx950,gfx1100 %t
// RUN: env FORGE_OPTIONS="--skip=fold-lane-addresses --mapping=wide" %{run-on} gfx942 %t
// RUN: env FORGE_DEVICE=sim:gfx942 FORGE_OPTIONS="--remarks --mapping=wide" %t 2>&1 | \
// RUN:   FileCheck %s

// CHECK-COUNT-12: loses its padding
// CHECK: PASS

#include "../Inputs/Check.cuh"

constexpr int Threads = 128, Rounds = 3;

enum Extra {
  Nothing,
  /// A pointer that steps down the rows.
  Walk,
  /// A loop along a row, that ends inside the padding.
  IntoPadding,
  /// Indices from memory, anywhere in the array.
  Anywhere,
  /// A second use of the bytes, with rows of another length.
  Reuse,
  /// An index that seems to count rows, but wraps around to the middle of one.
  Wrapping,
};

/// One thread's work between two barriers. Rows have Width + 4 words.
template <int Width, Extra More>
struct Program {
  static constexpr int Pitch = Width + 4, PerRow = Width / 4,
                       Rows = Threads / PerRow * 2, Words = Rows * Pitch;

  __host__ __device__ static void clear(int *Tile, int T, const int *In) {
    if (More == IntoPadding || More == Anywhere || More >= Reuse)
      for (int I = T; I < Words; I += Threads)
        Tile[I] = -In[I];
  }
  __host__ __device__ static void fill(int *Tile, int T, const int *In) {
    for (int Half = 0; Half < 2; ++Half)
      *(int4 *)&Tile[(Half * Rows / 2 + T / PerRow) * Pitch + T % PerRow * 4] =
          ((const int4 *)In)[Half * Threads + T];
  }
  __host__ __device__ static unsigned read(const int *Tile, int T) {
    unsigned Sum = 0;
    for (int Half = 0; Half < 2; ++Half) {
      int4 V = *(const int4 *)&Tile[(Half * Rows / 2 + T % (Rows / 2)) * Pitch +
                                    T / (Rows / 2) * 4];
      Sum = Sum * 31 + V.x + 3 * V.y + 5 * V.z + 7 * V.w;
    }
    return Sum;
  }
  __host__ __device__ static unsigned readMore(const int *Tile, int T,
                                               const int *In, int Steps) {
    unsigned Sum = 0;
    if (More == Walk) {
      const int *Row = Tile + T % Width;
#pragma unroll 1
      for (int I = 0; I < Steps; ++I, Row += Pitch)
        Sum = Sum * 31 + *Row;
    }
    if (More == IntoPadding)
#pragma unroll 1
      for (int I = 0; I < 6; ++I)
        Sum = Sum * 31 + Tile[T % Rows * Pitch + Width - 2 + I];
    if (More == Anywhere)
      Sum = Tile[In[T] % Words];
    if (More == Reuse)
      Sum = Tile[T / 8 * 32 + T % 8];
    if (More == Wrapping) {
      unsigned Huge = In[4000 + Width];
      Sum = Huge * Width + T % 4;
      Sum += Tile[Sum + Huge * 4];
    }
    return Sum;
  }
};

template <typename P>
__global__ void run(const int *In, unsigned *Out, int Length, int Steps) {
  __shared__ __align__(16) int Tile[P::Words];
  unsigned Sum = 0;
  P::clear(Tile, threadIdx.x, In);
  for (int Outer = 0; Outer < Length; ++Outer)
    for (int Round = 0; Round < Length; ++Round) {
      __syncthreads();
      P::fill(Tile, threadIdx.x, In + Round * 64);
      __syncthreads();
      Sum = Sum * 17 + P::read(Tile, threadIdx.x);
    }
  Out[threadIdx.x] = Sum + P::readMore(Tile, threadIdx.x, In, Steps);
}

template <int Width, Extra More>
void check(const int *In, unsigned *Out) {
  using P = Program<Width, More>;
  run<P><<<1, Threads>>>(In, Out, Rounds, P::Rows);
  finish();
  alignas(16) int Tile[P::Words];
  unsigned Sums[Threads] = {};
  for (int T = 0; T < Threads; ++T)
    P::clear(Tile, T, In);
  for (int Round = 0; Round < Rounds * Rounds; ++Round) {
    for (int T = 0; T < Threads; ++T)
      P::fill(Tile, T, In + Round % Rounds * 64);
    for (int T = 0; T < Threads; ++T)
      Sums[T] = Sums[T] * 17 + P::read(Tile, T);
  }
  for (int T = 0; T < Threads; ++T)
    EXPECT(Out[T], Sums[T] + P::readMore(Tile, T, In, P::Rows));
}

template <int Width>
void checkAll(const int *In, unsigned *Out) {
  check<Width, Nothing>(In, Out);
  check<Width, Walk>(In, Out);
  check<Width, IntoPadding>(In, Out);
  check<Width, Anywhere>(In, Out);
  check<Width, Reuse>(In, Out);
  check<Width, Wrapping>(In, Out);
}

int main() {
  int *In = allocate<int>(4096);
  unsigned *Out = allocate<unsigned>(Threads);
  for (int I = 0; I < 4096; ++I)
    In[I] = rand() % 100000;
  // Seven thirds and seven fifths, modulo 2^32.
  In[4008] = 7 * 0xAAAAAAABU;
  In[4016] = 7 * 0xCCCCCCCDU;
  checkAll<8>(In, Out);
  checkAll<16>(In, Out);
  return verdict();
}
