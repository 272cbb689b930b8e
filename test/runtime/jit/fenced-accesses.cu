// clang-format off
// No fence empties the scalar cache, so what another wave may have stored must
// be read with a vector load. Every other uniform load stays scalar.
// RUN: forge-cc --emit=nvvm %s -o %t.ll
// RUN: forge-opt %t.ll --arch=gfx942 --block=256 --emit=asm | FileCheck %s --check-prefixes=CHECK,DIES
// RUN: forge-opt %t.ll --arch=gfx1100 --block=256 --emit=asm | FileCheck %s

// CHECK-LABEL: {{^}}afterFence:
// CHECK-DAG: s_load_{{.*}}, 0x190
// CHECK-DAG: global_load_{{.*}} offset:800
// CHECK-DAG: s_load_{{.*}}, 0x4b0
extern "C" __global__ void afterFence(int *Data, const int *__restrict__ Fixed) {
  int Before = Data[100];
  __threadfence();
  Data[threadIdx.x] = Before + Data[200] + Fixed[300];
}

// The store is on no path to the load.
// CHECK-LABEL: {{^}}fromAnotherWarp:
// CHECK: global_load_{{.*}} offset:400
extern "C" __global__ void fromAnotherWarp(int *Data) {
  if (threadIdx.x < 64) {
    Data[100] = 1;
    asm volatile("barrier.sync 0;" ::: "memory");
    Data[1] = 2;
  } else {
    asm volatile("barrier.sync 0;" ::: "memory");
    Data[threadIdx.x] = Data[100];
  }
}

// CHECK-LABEL: {{^}}afterBarrier:
// CHECK: s_load_{{.*}}, 0x190
extern "C" __global__ void afterBarrier(int *Data) {
  __shared__ int Staged[256];
  Staged[threadIdx.x] = Data[threadIdx.x];
  __syncthreads();
  Data[threadIdx.x + 256] = Staged[255 - threadIdx.x] * Data[100];
}

// A plain store after __threadfence() may be a flag, and must leave its die.
// CHECK-LABEL: {{^}}unlock:
// DIES: global_store_dword {{.*}} offset:4{{$}}
// DIES: global_store_dword {{.*}} offset:8 sc1{{$}}
extern "C" __global__ void unlock(int *Data) {
  Data[1] = 5;
  __threadfence();
  Data[2] = 0;
}
