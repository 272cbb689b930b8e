; The barrier's address comes from the block that gets versions, so its check
; must take it from whichever version ran.
; RUN: forge-opt %s --arch=gfx942 --block=64 --dynamic-shared=131072 --passes=spill-shared-memory | FileCheck %s

; CHECK-COUNT-2: call <4 x float> @llvm.amdgcn.mfma
; CHECK: [[BARRIER:%.*]] = phi ptr addrspace(3) [ %barrier,
; CHECK: [[BASE:%.*]] = getelementptr i8, ptr addrspace(3) [[BARRIER]], i32 0
; CHECK: ptrtoint ptr addrspace(3) [[BASE]]
; CHECK: atomicrmw add

target datalayout = "p3:32:32-A5"
target triple = "amdgcn-amd-amdhsa"
@ring = external addrspace(3) global [0 x i8], align 16

define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %signal ]
  %sums = phi <4 x float> [ zeroinitializer, %entry ], [ %second, %signal ]
  %a0 = getelementptr [16384 x i8], ptr addrspace(3) @ring, i32 %i
  %b0 = getelementptr i8, ptr addrspace(3) %a0, i32 512
  %a1 = getelementptr i8, ptr addrspace(3) %a0, i32 1024
  %b1 = getelementptr i8, ptr addrspace(3) %a0, i32 1536
  %x0 = load <4 x half>, ptr addrspace(3) %a0
  %y0 = load <4 x half>, ptr addrspace(3) %b0
  %x1 = load <4 x half>, ptr addrspace(3) %a1
  %y1 = load <4 x half>, ptr addrspace(3) %b1
  %first = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %x0, <4 x half> %y0, <4 x float> %sums, i32 0, i32 0, i32 0)
  %second = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %x1, <4 x half> %y1, <4 x float> %first, i32 0, i32 0, i32 0)
  %slot = load volatile i32, ptr addrspace(1) %p
  %barrier = getelementptr i64, ptr addrspace(3) @ring, i32 %slot
  br label %signal
signal:
  %old = atomicrmw add ptr addrspace(3) %barrier, i64 1 syncscope("workgroup") monotonic
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store <4 x float> %second, ptr addrspace(1) %p
  ret void
}
