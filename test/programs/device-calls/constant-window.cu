// __isGlobal is false of a __constant__ variable, though it lives in global
// memory.
//
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1100 %t
// RUN: not forge-cc --check --arch=gfx942 -DUNSURE %s | FileCheck %s
// CHECK: cannot tell whether 'Table' is in global or in constant memory

#include "../Inputs/Check.cuh"

#ifdef UNSURE
const __device__ int Table[4] = {1, 2, 3, 4};
#else
__constant__ int Table[4];
#endif
__device__ int Variable;

__global__ void classify(int *Out) {
  const int *Pointers[] = {Table, Table + 3, &Variable, Out};
  Out[threadIdx.x] = __isGlobal(Pointers[threadIdx.x]);
}

int main() {
  int *Out = allocate(4);
  classify<<<1, 4>>>(Out);
  finish();
  for (int I = 0; I < 4; ++I)
    EXPECT(Out[I], I >= 2);
  return verdict();
}
