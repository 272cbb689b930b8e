; RUN: forge-opt %s --arch=gfx942 --passes=shorten-sequences --emit=asm | FileCheck %s

target datalayout = "p3:32:32-A5"
target triple = "amdgcn-amd-amdhsa"
@dynamic = external addrspace(3) global [0 x i32]

; CHECK-LABEL: {{^}}power:
; CHECK-NOT: v_cndmask
; CHECK: v_fma_f32 {{.*}} clamp
; CHECK: v_exp_f32
; CHECK-NOT: v_ldexp
; CHECK: s_endpgm
define amdgpu_kernel void @power(ptr addrspace(1) %p) {
  %x = load volatile float, ptr addrspace(1) %p
  %y = call float @llvm.exp2.f32(float %x)
  store float %y, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: {{^}}nibbles:
; CHECK-COUNT-4: v_and_or_b32
define amdgpu_kernel void @nibbles(ptr addrspace(1) %p) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %lane
  %x = load i32, ptr addrspace(1) %own
  %a = and i32 %x, u0x000f000f
  %b = and i32 %x, u0x00f000f0
  %c = and i32 %x, u0x00030003
  %d = and i32 %x, u0x000c000c
  %a1 = or i32 %a, u0x64006400
  %b1 = or i32 %b, u0x64006400
  %c1 = or i32 %c, u0x64006400
  %d1 = or i32 %d, u0x64006400
  store volatile i32 %a1, ptr addrspace(1) %own
  store volatile i32 %b1, ptr addrspace(1) %own
  store volatile i32 %c1, ptr addrspace(1) %own
  store volatile i32 %d1, ptr addrspace(1) %own
  ret void
}

; CHECK-LABEL: {{^}}first_array:
; CHECK-NOT: v_{{.*}}add
; CHECK: ds_write_b32
define amdgpu_kernel void @first_array() {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @dynamic, i32 %lane
  store i32 1, ptr addrspace(3) %own
  ret void
}

; CHECK-LABEL: {{^}}half_sums:
; CHECK-NOT: v_cvt
; CHECK: v_fma_mixlo_f16
; CHECK: v_fma_mixhi_f16
; CHECK-NOT: v_cvt
; CHECK: s_endpgm
define amdgpu_kernel void @half_sums(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %halves = load volatile <2 x half>, ptr addrspace(1) %p
  %floats = load volatile <2 x float>, ptr addrspace(1) %q
  %wide = fpext <2 x half> %halves to <2 x float>
  %sums = fadd <2 x float> %floats, %wide
  %rounded = fptrunc <2 x float> %sums to <2 x half>
  store <2 x half> %rounded, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: {{^}}mixedStores:
; CHECK: global_store_dwordx4
define amdgpu_kernel void @mixedStores(ptr addrspace(1) %p, <2 x half> %first, <3 x i32> %rest) {
  store <2 x half> %first, ptr addrspace(1) %p, align 16
  %next = getelementptr i32, ptr addrspace(1) %p, i32 1
  store <3 x i32> %rest, ptr addrspace(1) %next, align 4
  ret void
}

; CHECK-LABEL: {{^}}phases:
; CHECK-NOT: v_cndmask
; CHECK: s_cselect_b32
; CHECK-NOT: v_cndmask
; CHECK: s_endpgm
define amdgpu_kernel void @phases(ptr addrspace(1) %p, i32 %n, i32 %last) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %phase = phi i32 [ 0, %entry ], [ %flipped, %loop ]
  %wraps = icmp ugt i32 %i, %last
  %step = zext i1 %wraps to i32
  %flipped = xor i32 %phase, %step
  store volatile i32 %flipped, ptr addrspace(1) %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
