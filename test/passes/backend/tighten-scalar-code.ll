; RUN: forge-opt %s --arch=gfx942 --block=64 --passes=tighten-scalar-code | FileCheck %s

target triple = "amdgcn-amd-amdhsa"
@flag = internal addrspace(3) global i32 poison

; CHECK-LABEL: @pipeline
; CHECK: load atomic
; CHECK: %offset = shl
; CHECK: %next = add
; CHECK: {{^}}work:
; CHECK: [[MORE:%.*]] = icmp sgt i32 %next, 0
; CHECK-NEXT: br i1 [[MORE]]
define amdgpu_kernel void @pipeline(ptr addrspace(1) %p, i32 %n, <4 x half> %a) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %poll, label %done
poll:
  %left = phi i32 [ %n, %entry ], [ %next, %work ]
  %state = load atomic i32, ptr addrspace(3) @flag monotonic, align 4
  %ready = icmp ne i32 %state, 0
  br i1 %ready, label %work, label %done
work:
  %offset = shl i32 %left, 4
  %at = getelementptr i8, ptr addrspace(1) %p, i32 %offset
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  store <4 x float> %d, ptr addrspace(1) %at
  %next = add nsw i32 %left, -1
  %more = icmp sgt i32 %left, 1
  br i1 %more, label %poll, label %done
done:
  ret void
}

; From the least int, the new counter would wrap and the loop go on.
; CHECK-LABEL: @unguarded
; CHECK: icmp sgt i32 %left, 1
define amdgpu_kernel void @unguarded(ptr addrspace(1) %p, i32 %n, <4 x half> %a) {
entry:
  br label %work
work:
  %left = phi i32 [ %n, %entry ], [ %next, %work ]
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  store volatile <4 x float> %d, ptr addrspace(1) %p
  %next = add nsw i32 %left, -1
  %more = icmp sgt i32 %left, 1
  br i1 %more, label %work, label %done
done:
  ret void
}
