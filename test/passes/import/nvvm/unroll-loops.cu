// clang-format off
// RUN: forge-cc --emit=nvvm %s -o %t.ll
// RUN: forge-opt %t.ll --arch=gfx942 --stop-after=unroll-loops | FileCheck %s --implicit-check-not=alloca

// The inner loop has only a constant limit. No alloca is left.
// CHECK-LABEL: @localArray(
extern "C" __global__ void localArray(float *Data) {
  float Sums[6] = {};
  for (int I = 0; I < 6; ++I)
    for (int J = 0; J <= I; ++J)
      Sums[J] += Data[I];
  for (int I = 0; I < 6; ++I)
    Data[I] = Sums[I];
}

// CHECK-LABEL: @shuffles(
// CHECK-COUNT-5: call contract float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float {{.*}}, i32 {{[0-9]+}}, i32 31)
extern "C" __global__ void shuffles(float *Data) {
  float Sum = *Data;
  for (int Distance = 16; Distance; Distance /= 2)
    Sum += __shfl_xor_sync(~0u, Sum, Distance);
  *Data = Sum;
}

// CHECK-LABEL: @anyWidth(
// CHECK: call {{.*}} @llvm.nvvm.shfl
// CHECK-NOT: call {{.*}} @llvm.nvvm.shfl
extern "C" __global__ void anyWidth(float *Data, int Width) {
  float Sum = *Data;
#pragma unroll
  for (int Distance = Width / 2; Distance > 0; Distance >>= 1)
    Sum += __shfl_xor_sync(~0u, Sum, Distance);
  *Data = Sum;
}

// CHECK-LABEL: @onlyOnRequest(
// CHECK-COUNT-3: store volatile i32 1,
// CHECK: phi
// CHECK: store volatile i32 2,
// CHECK-NOT: store
extern "C" __global__ void onlyOnRequest(volatile int *Data) {
#pragma unroll
  for (int I = 0; I < 3; ++I)
    *Data = 1;
  for (int I = 0; I < 3; ++I)
    *Data = 2;
}

// The index returns to 0 in each round, which only folding shows.
// CHECK-LABEL: @doubleBuffer(
extern "C" __global__ void doubleBuffer(float *Data, int Rounds) {
  float Buffers[2] = {};
  int Current = 0;
  for (int Round = 0; Round < Rounds; ++Round)
#pragma unroll
    for (int I = 0; I < 2; ++I) {
      Buffers[Current] += Data[Round];
      Current ^= 1;
    }
  *Data = Buffers[0] - Buffers[1];
}

// Only the range of the lane's number limits this loop, which holds a wait.
// CHECK-LABEL: @waitsInside(
// CHECK: alloca
// CHECK: load volatile
// CHECK-NOT: load volatile
extern "C" __global__ void waitsInside(volatile int *Data, int Inputs) {
  int Got[4] = {}, Lane = threadIdx.x % 32;
  for (int I = 0; I < Inputs && I < Lane; ++I)
    while (!Got[I])
      Got[I] = Data[Lane - 1 - I];
  Data[Lane] = Got[0] + Got[3];
}
