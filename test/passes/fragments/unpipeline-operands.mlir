// A prefetched operand is loaded beside its MMA, unless memory may change first.
// RUN: forge-opt %s --arch=gfx1100 --block=64 --split-input-file --passes=unpipeline-operands | FileCheck %s
// RUN: forge-opt %s --arch=gfx950 --block=64 --split-input-file --passes=unpipeline-operands | FileCheck %s
// RUN: forge-opt %s --arch=gfx1201 --block=64 --split-input-file --passes=unpipeline-operands --remarks 2>&1 \
// RUN:   | FileCheck %s --check-prefix=KEPT --implicit-check-not="moves up"

// KEPT: operands are loaded where the kernel loads them

!A = !forge.fragment<16x16xi16>
!C = !forge.fragment<16x16xi32>
!Edge = !llvm.target<"forge.fragment">

// CHECK-LABEL: @doubleBuffered
// CHECK: ^bb1(%[[P:.*]]: !llvm.ptr<3>):
// CHECK: forge.ldmatrix %[[P]]
// CHECK-NEXT: forge.mma
// CHECK-NEXT: forge.ldmatrix %arg1
// CHECK-NEXT: forge.mma
// CHECK-NEXT: forge.barrier
// CHECK-NOT: forge.ldmatrix
// CHECK: llvm.cond_br
llvm.func amdgpu_kernelcc @doubleBuffered(%p: !llvm.ptr<3>, %q: !llvm.ptr<3>, %r: !llvm.ptr<3>,
                                          %out: !llvm.ptr<1>, %n: i32, %again: i1) {
  %c = forge.splat %n : (i32) -> !C
  %first = forge.ldmatrix %p [0, 1, 2, 3] : (!llvm.ptr<3>) -> !A
  %entering = forge.to_edge %first : !A
  llvm.br ^loop(%entering : !Edge)
^loop(%edge: !Edge):
  %a0 = forge.from_edge %edge : !A
  %a1 = forge.ldmatrix %q [0, 1, 2, 3] : (!llvm.ptr<3>) -> !A
  %s = forge.mma %a0 f16, %a0 f16, %c f32 -> f32 : (!A, !A, !C) -> !C
  forge.barrier
  %next = forge.ldmatrix %r [0, 1, 2, 3] : (!llvm.ptr<3>) -> !A
  %d = forge.mma %a1 f16, %a1 f16, %s f32 -> f32 : (!A, !A, !C) -> !C
  %sent = forge.to_edge %next : !A
  llvm.cond_br %again, ^loop(%sent : !Edge), ^end
^end:
  forge.store %d, %out stride %n : !C, !llvm.ptr<1>
  llvm.return
}

// -----

!A = !forge.fragment<16x16xi16>
!C = !forge.fragment<16x16xi32>
!Edge = !llvm.target<"forge.fragment">

// CHECK-LABEL: @barrierAfterLoad
// CHECK: forge.from_edge
// CHECK: forge.ldmatrix %arg1
// CHECK-NEXT: forge.barrier
llvm.func amdgpu_kernelcc @barrierAfterLoad(%p: !llvm.ptr<3>, %q: !llvm.ptr<3>,
                                            %out: !llvm.ptr<1>, %n: i32, %again: i1) {
  %c = forge.splat %n : (i32) -> !C
  %first = forge.ldmatrix %p [0, 1, 2, 3] : (!llvm.ptr<3>) -> !A
  %entering = forge.to_edge %first : !A
  llvm.br ^loop(%entering : !Edge)
^loop(%edge: !Edge):
  %a = forge.from_edge %edge : !A
  %s = forge.mma %a f16, %a f16, %c f32 -> f32 : (!A, !A, !C) -> !C
  %d = forge.mma %a f16, %a f16, %s f32 -> f32 : (!A, !A, !C) -> !C
  %next = forge.ldmatrix %q [0, 1, 2, 3] : (!llvm.ptr<3>) -> !A
  forge.barrier
  %sent = forge.to_edge %next : !A
  llvm.cond_br %again, ^loop(%sent : !Edge), ^end
^end:
  forge.store %d, %out stride %n : !C, !llvm.ptr<1>
  llvm.return
}
