// An arrival releases and a test acquires, which the simulator cannot check.
// RUN: forge-opt %s --arch=gfx942 --passes=expand-mbarriers | FileCheck %s

llvm.func amdgpu_kernelcc @kernel(%object: !llvm.ptr<3>, %count: i32) {
  // CHECK: llvm.fence syncscope("workgroup") release
  // CHECK: llvm.atomicrmw add %arg0
  // CHECK: llvm.cmpxchg
  %token = forge.mbarrier_arrive %object, %count
  // CHECK: llvm.load %{{.*}} atomic
  // CHECK: llvm.fence syncscope("workgroup") acquire
  %done = forge.mbarrier_test %object, %token : i64
  llvm.return
}
