; RUN: forge-opt %s --arch=gfx942 --block=64 --dynamic-shared=49152 \
; RUN:   --passes=fold-lane-addresses,swizzle-shared-memory | FileCheck %s

; One array holds two rings of three stages. The first is read by columns, and
; is swizzled before the loop, though the index that the loop carries has the
; lane's row in it. The second is read by rows, and stays as it is.
; Each lane then has a bank of its own: 4 * lane + 128 * lane.
; CHECK:      mul i32 %{{.*}}, 33
; CHECK:      loop:
; CHECK-NOT:  xor
; CHECK:      br i1 %more

target datalayout = "p3:32:32-A5"
target triple = "amdgcn-amd-amdhsa"
@tiles = external addrspace(3) global [0 x i8], align 16

define amdgpu_kernel void @k(i32 %n, <4 x half> %x, ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %row = shl i32 %lane, 7
  %word = shl i32 %lane, 2
  %second = getelementptr i8, ptr addrspace(3) @tiles, i32 24576
  %own = getelementptr i8, ptr addrspace(3) %second, i32 %word
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %stage = phi i32 [ 0, %entry ], [ %next.stage, %loop ]
  %index = phi i32 [ %row, %entry ], [ %next.index, %loop ]
  %sum = phi <4 x float> [ zeroinitializer, %entry ], [ %d, %loop ]
  %in.column = getelementptr i8, ptr addrspace(3) @tiles, i32 %index
  %in.row = getelementptr i8, ptr addrspace(3) %own, i32 %stage
  %a = load i32, ptr addrspace(3) %in.column
  %b = load i32, ptr addrspace(3) %in.row
  %low = insertelement <2 x i32> poison, i32 %a, i32 0
  %both = insertelement <2 x i32> %low, i32 %b, i32 1
  %halves = bitcast <2 x i32> %both to <4 x half>
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %halves, <4 x half> %x, <4 x float> %sum, i32 0, i32 0, i32 0)
  %wraps = icmp eq i32 %stage, 16384
  %later = add i32 %stage, 8192
  %next.stage = select i1 %wraps, i32 0, i32 %later
  %next.index = add i32 %next.stage, %row
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store <4 x float> %d, ptr addrspace(1) %out
  ret void
}
