// The host finds a module's static variable by its plain name, and a kernel
// reads what the host wrote there.
// RUN: forge-cc -cubin -DKERNEL %s -o %t.cubin
// RUN: forge-cc %s -lcuda -o %t && %{run-on} gfx942 %t %t.cubin

#ifdef KERNEL
static __constant__ int scale = 2;
static __device__ int total = 5;
extern "C" __global__ void apply() { total *= scale; }
#else
#include "Inputs/Driver.h"

int main(int, char **arguments) {
  CUmodule module;
  CUfunction apply;
  CUdeviceptr scale, total;
  OK(cuModuleLoad(&module, arguments[1]));
  OK(cuModuleGetFunction(&apply, module, "apply"));
  OK(cuModuleGetGlobal(&scale, nullptr, module, "scale"));
  OK(cuModuleGetGlobal(&total, nullptr, module, "total"));
  OK(cuMemsetD32(scale, 7, 1));
  OK(cuLaunchKernel(apply, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  EXPECT(valueAt(total) == 35);
  puts("PASS");
}
#endif
