// RUN: forge-opt %s --arch=gfx942 --block=96 --dynamic-shared=65536 --split-input-file --passes=expand-barriers | FileCheck %s

// An arrival releases, and the wait is an op and no loop.
// CHECK-LABEL: @named
// CHECK: llvm.fence syncscope("workgroup") release
// CHECK: forge.shared_alloc "named.barriers" bytes 128 align 8 {zeroed}
// CHECK: llvm.atomicrmw add
// CHECK-NOT: {{llvm.load|llvm.cmpxchg}}
// CHECK: forge.wait
// CHECK-NOT: llvm.load
// CHECK: llvm.fence syncscope("workgroup") acquire
// CHECK-NEXT: llvm.return
llvm.func amdgpu_kernelcc @named(%id: i32, %threads: i32) {
  forge.named_barrier %id threads %threads
  llvm.return
}

// -----

// CHECK-LABEL: @counts
// CHECK: forge.shared_alloc "barrier.votes"
// CHECK-COUNT-3: forge.barrier{{$}}
// CHECK-NOT: forge.barrier
llvm.func amdgpu_kernelcc @counts(%vote: i1) {
  %count = forge.barrier vote %vote -> i32
  llvm.return
}

// -----

// CHECK-LABEL: @countsInFullMemory
// CHECK-NOT: forge.shared_alloc
// CHECK: %[[WORD:.*]] = llvm.mlir.addressof @dynamic
// CHECK: forge.async_wait 0
// CHECK: %[[BEFORE:.*]] = llvm.load %[[WORD]]
// CHECK: llvm.store %[[BEFORE]], %[[WORD]]
llvm.mlir.global external @dynamic() {addr_space = 3 : i32, alignment = 16} : !llvm.array<0 x i8>
llvm.func amdgpu_kernelcc @countsInFullMemory(%vote: i1) {
  %count = forge.barrier vote %vote -> i32
  %array = llvm.mlir.addressof @dynamic : !llvm.ptr<3>
  llvm.return
}
