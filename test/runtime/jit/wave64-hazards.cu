// In RDNA's wave64, lane masks are written, read and written again with the
// waits that the simulator asks for, and overwrite no scalar operand.
//
// RUN: forge-cc %s -o %t
// RUN: env FORGE_OPTIONS=--mapping=wide %{run-on} gfx1100,gfx1201 %t

#include "../../programs/Inputs/Check.cuh"

constexpr int Threads = 64, Bounds = 12;

struct Limits {
  unsigned Of[Bounds];
};

__host__ __device__ unsigned long long fold(unsigned X, const Limits &L,
                                            int Depth) {
  unsigned long long Sum = Depth ? fold(X * 3, L, Depth - 1) % 1009 : 0;
  unsigned Y = X * X;
  for (int I = 0; I < Bounds; ++I)
    Y = Y < L.Of[I] ? Y * 5 : Y >> 1, Sum += X > L.Of[I] / 64 ? ~Y : X;
  return Sum;
}

__global__ void inKernel(unsigned long long *Out, Limits L) {
  unsigned X = threadIdx.x, Y = X;
  for (int I = 0; I < Bounds; I += 2)
    Y += X < L.Of[I] / 64 && X * X > L.Of[I + 1] ? Y : 3;
  Out[X] = Y + fold(X, L, X % 3);
}

__global__ void inRange(unsigned long long *Out, unsigned Low, unsigned High) {
  Out[threadIdx.x] = threadIdx.x > Low && threadIdx.x < High;
}

int main() {
  Limits L;
  for (int I = 0; I < Bounds; ++I)
    L.Of[I] = 4000 - I * 997 % 3900;
  auto *Out = allocate<unsigned long long>(2 * Threads);
  inKernel<<<1, Threads>>>(Out, L);
  inRange<<<1, Threads>>>(Out + Threads, 9, 50);
  finish();
  for (unsigned X = 0; X < Threads; ++X) {
    unsigned Y = X;
    for (int I = 0; I < Bounds; I += 2)
      Y += X < L.Of[I] / 64 && X * X > L.Of[I + 1] ? Y : 3;
    EXPECT(Out[X], Y + fold(X, L, X % 3));
    EXPECT(Out[Threads + X], X > 9 && X < 50);
  }
  return verdict();
}
