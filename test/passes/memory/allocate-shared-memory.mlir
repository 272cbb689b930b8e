// Each name gets one variable, and one barrier follows all the clearing.
// RUN: forge-opt %s --arch=gfx942 --passes=allocate-shared-memory | FileCheck %s --implicit-check-not=global --implicit-check-not=llvm.store --implicit-check-not=forge.barrier
// RUN: sed 's/%%again = \(.*\)bytes 8/%%again = \1bytes 4/' %s > %t.mlir
// RUN: not forge-opt %t.mlir --arch=gfx942 --passes=allocate-shared-memory 2>&1 | FileCheck %s --check-prefix=DIFFERS

// CHECK-DAG: llvm.mlir.global internal @forge.a() {{.*}}alignment = 8 {{.*}} !llvm.array<8 x i8>
// CHECK-DAG: llvm.mlir.global internal @forge.b
// CHECK-DAG: llvm.mlir.global internal @forge.c
// CHECK-COUNT-3: llvm.store
// CHECK-NEXT: forge.barrier
// DIFFERS: differs from another of the same name
llvm.func amdgpu_kernelcc @kernel() {
  %a = forge.shared_alloc "a" bytes 8 align 8 {zeroed}
  %b = forge.shared_alloc "b" bytes 4 align 4 {zeroed}
  %c = forge.shared_alloc "c" bytes 4 align 4
  %again = forge.shared_alloc "a" bytes 8 align 8 {zeroed}
  llvm.return
}
