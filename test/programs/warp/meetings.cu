// Warp calls with one mask pair up wherever they stand, and a barrier of the
// whole block does not wait for warps that have exited.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1100 %t
// RUN: env FORGE_OPTIONS=--mapping=wide FORGE_SIM_SEED=2 %{run-on} gfx90a %t

#include "../Inputs/Check.cuh"

/// Each lane shuffles twice, and the lower half is one call ahead.
__global__ void shuffleOutOfStep(int *Out, unsigned Mask, int Split) {
  int Lane = threadIdx.x % 32, V = Lane;
  if (Lane < Split)
    V = __shfl_xor_sync(Mask, V + 100, 16);
  V = __shfl_xor_sync(~0U, V + 1000, 16);
  if (Lane >= Split)
    V = __shfl_xor_sync(Mask, V + 10000, 16);
  Out[threadIdx.x] = V;
}

/// The odd lanes stay one iteration ahead for the whole loop.
__global__ void loopOutOfStep(int *Out, int Count) {
  int Calls = 0, Total = 0;
  auto Call = [&] { Total += __reduce_add_sync(~0U, ++Calls); };
  if (threadIdx.x % 2)
    Call();
  for (int I = 0; I < Count; ++I)
    Call();
  if (threadIdx.x % 2 == 0)
    Call();
  Out[threadIdx.x] = Total;
}

/// One warp exits after each phase, the first of them having only arrived.
__global__ void exitInTurn(int *Out) {
  int Warp = threadIdx.x / 32, Total = 0;
  if (Warp == 0) {
    asm volatile("bar.arrive 0, 128;");
    return;
  }
  asm volatile("bar.sync 0, 128;");
  for (int Phase = 0; Phase < Warp; ++Phase)
    Total += __syncthreads_count(1);
  Out[threadIdx.x] = Total;
}

int main() {
  int *Out = allocate(128);
  shuffleOutOfStep<<<1, 64>>>(Out, ~0U, 16);
  finish();
  for (int T = 0; T < 64; ++T)
    expect("shuffle", T, Out[T], T % 32 + (T % 32 < 16 ? 10100 : 2000));

  loopOutOfStep<<<1, 64>>>(Out, 3);
  finish();
  for (int T = 0; T < 64; ++T)
    expect("loop", T, Out[T], 32 * (1 + 2 + 3 + 4));

  exitInTurn<<<1, 128>>>(Out);
  finish();
  const int Totals[] = {96, 96 + 64, 96 + 64 + 32};
  for (int T = 32; T < 128; ++T)
    expect("exits", T, Out[T], Totals[T / 32 - 1]);
  return verdict();
}
