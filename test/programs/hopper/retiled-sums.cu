// Loops of wide wgmmas, whose warps share rows unless other code would notice.
// RUN: forge-cc -arch=sm_90a %s -o %t
// RUN: env FORGE_OPTIONS=--remarks %{run-on} gfx950 %t 2>&1 | FileCheck %s
// RUN: %{run-on} gfx1201 %t

// CHECK: run<128, false, (Extra)0>{{.*}} each warp has 32 rows and 64 columns
// CHECK: run<256, true, (Extra)0>{{.*}} each warp has 64 rows and 64 columns
// CHECK: (Extra)1>{{.*}} all of B: the warps may take different ways
// CHECK: (Extra)2>{{.*}} all of B: other code writes the sums
// CHECK: (Extra)3>{{.*}} all of B: other code reads the sums as often
// CHECK: (Extra)4>{{.*}} each warp has 32 rows and 64 columns

#include "Inputs/Warpgroup.cuh"

constexpr int Steps = 3, Tiles = 2, BytesOfA = 8192, Bytes = 41 * 1024;

enum Extra {
  Nothing,
  OneWarpRestarts,
  OneSumRestarts,
  ReadsEachStep,
  WarpsTakeTurns
};

__device__ volatile unsigned Turn;

// clang-format off
#define NINE(F, Tens) F(Tens##1) F(Tens##2) F(Tens##3) F(Tens##4) F(Tens##5) \
  F(Tens##6) F(Tens##7) F(Tens##8) F(Tens##9)
#define TEN(F, Tens) F(Tens##0) NINE(F, Tens)
#define TO_59(F) NINE(F, ) TEN(F, 1) TEN(F, 2) TEN(F, 3) TEN(F, 4) TEN(F, 5)
#define TO_63(F) TO_59(F) F(60) F(61) F(62) F(63)
#define TO_127(F) TO_59(F) TEN(F, 6) TEN(F, 7) TEN(F, 8) TEN(F, 9) TEN(F, 10) \
  TEN(F, 11) F(120) F(121) F(122) F(123) F(124) F(125) F(126) F(127)
#define NAME(I) ", %" #I
#define SUM(I) , "+f"(D[I])
#define WGMMA(N, Rest, Operands) \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #N "k16.f32.f16.f16 {%0" \
               Rest(NAME) "}, " Operands : "+f"(D[0]) Rest(SUM) \
               : "l"(A), "l"(B), "n"(int(Transposed)) : "memory")
// clang-format on

template <int N, bool Transposed, Extra With>
__global__ void run(const uint4 *Given, uint64_t A, uint64_t B, int StepCount,
                    int TileCount, float *Out) {
  extern __shared__ __align__(1024) uint4 Memory[];
  for (int I = threadIdx.x; I < Bytes / 16; I += blockDim.x)
    Memory[I] = Given[I];
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  uint64_t Base = __cvta_generic_to_shared(Memory) >> 4;
  A += Base, B += Base;
#pragma unroll 1
  for (int Tile = 0; Tile < TileCount; ++Tile, Out += 64 * N) {
    float D[N / 2] = {};
#pragma unroll 1
    for (int Step = 0; Step < StepCount + Tile; ++Step) {
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
      if constexpr (N == 128)
        WGMMA(128, TO_63, "%64, %65, 1, 1, 1, %66, %66;");
      else
        WGMMA(256, TO_127, "%128, %129, 1, 1, 1, %130, %130;");
      asm volatile("wgmma.commit_group.sync.aligned;"
                   "wgmma.wait_group.sync.aligned 0;" ::
                       : "memory");
      if (With == OneWarpRestarts && Step == 0 && threadIdx.x / 32 == 1)
        for (float &Sum : D)
          Sum = 0;
      if (With == OneSumRestarts && Step == 0)
        D[40] = 0;
      if (With == ReadsEachStep)
        Out[40 * 128 + threadIdx.x] = D[40];
    }
    while (With == WarpsTakeTurns && Turn % 4 != threadIdx.x / 32)
      ;
#pragma unroll
    for (int I = 0; I < N / 2; ++I)
      if (With != ReadsEachStep || I != 40)
        Out[I * 128 + threadIdx.x] = D[I];
    if (With == WarpsTakeTurns) {
      __syncwarp();
      if (threadIdx.x % 32 == 0)
        Turn = Turn + 1;
      __syncwarp();
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
}

template <int N, bool Transposed, Extra With>
void check() {
  auto *Given = allocate<uint8_t>(Bytes);
  auto *Out = allocate<float>(Tiles * 64 * N);
  for (int Span : {16, 32, 64, 128}) {
    Matrix A(F16, 64, 16), B(F16, N, 16);
    uint64_t OfA = place(A, Given, 0, Span, Transposed),
             OfB = place(B, Given, BytesOfA, Span, Transposed);
    run<N, Transposed, With><<<1, 128, Bytes>>>(
        reinterpret_cast<uint4 *>(Given), OfA, OfB, Steps, Tiles, Out);
    finish();
    for (int At = 0; At < Tiles * 64 * N; ++At) {
      int T = At % 128, I = At / 128 % (N / 2), Tile = At / (64 * N);
      bool Restarts = (With == OneWarpRestarts && T / 32 == 1) ||
                      (With == OneSumRestarts && I == 40);
      double Want = 0;
      for (int K = 0; K < 16; ++K)
        Want += A(rowOf(T, I), K) * B(columnOf(T, I), K);
      expect("sum", Span, 16 * Out[At], 16 * Want * (Steps + Tile - Restarts));
    }
  }
}

int main() {
  check<128, false, Nothing>();
  check<256, true, Nothing>();
  check<128, false, OneWarpRestarts>();
  check<128, false, OneSumRestarts>();
  check<128, false, ReadsEachStep>();
  check<128, false, WarpsTakeTurns>();
  return verdict();
}
