// A program that opens libcuda.so.1 itself finds CUDA 5's calls, and one that
// Forge lacks fails by name.
// RUN: clang++ -x c++ %s -o %t
// RUN: env FORGE_DEVICE=sim:gfx942 \
// RUN:   %t %{build}/lib/forge/cuda/lib64/libcuda.so.1 2>&1 | FileCheck %s

#include <cstdio>
#include <dlfcn.h>

int main(int, char **arguments) {
  void *driver = dlopen(arguments[1], RTLD_NOW);
  auto call = [&](const char *name) {
    auto *function = reinterpret_cast<int (*)(void *)>(dlsym(driver, name));
    fprintf(stderr, "%s gives %d\n", name, function(nullptr));
  };
  // CHECK: cuProfilerStop gives 0
  call("cuProfilerStop");
  // CHECK: cuTexRefCreate: there are no texture references
  // CHECK-NEXT: cuTexRefCreate gives 801
  call("cuTexRefCreate");
  // CHECK: cuLaunch: this obsolete call is absent
  // CHECK-NEXT: cuLaunch gives 801
  call("cuLaunch");
}
