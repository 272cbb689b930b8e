; RUN: forge-opt %s --arch=gfx942 --passes=recompute-after-loops | FileCheck %s

; The epilogue's address is computed behind the loop. The loop's own, and what
; was loaded, stay.
; CHECK-LABEL: entry:
; CHECK-NOT:     mul i32
; CHECK:         %operand = getelementptr
; CHECK:         %bias = load
; CHECK-LABEL: done:
; CHECK:         [[AGAIN:%.*]] = call i32 asm sideeffect "", "=v,0"(i32 %thread)
; CHECK:         [[THREAD:%.*]] = and i32 [[AGAIN]]
; CHECK:         [[INDEX:%.*]] = mul i32 [[THREAD]], %stride
; CHECK:         [[PLACE:%.*]] = getelementptr <4 x float>, ptr addrspace(1) %out, i32 [[INDEX]]
; CHECK:         store <4 x float> %total, ptr addrspace(1) [[PLACE]]
; CHECK:         store <4 x float> %bias, ptr addrspace(1) %operand

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %stride, i32 %count) {
entry:
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %index = mul i32 %thread, %stride
  %place = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %index
  %operand = getelementptr <4 x float>, ptr addrspace(1) %in, i32 %thread
  %bias = load <4 x float>, ptr addrspace(1) %operand
  br label %loop
loop:
  %step = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <4 x float> [ zeroinitializer, %entry ], [ %total, %loop ]
  %a = load volatile <4 x half>, ptr addrspace(1) %operand
  %total = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> %sum, i32 0, i32 0, i32 0)
  %next = add i32 %step, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  store <4 x float> %total, ptr addrspace(1) %place
  store <4 x float> %bias, ptr addrspace(1) %operand
  ret void
}
