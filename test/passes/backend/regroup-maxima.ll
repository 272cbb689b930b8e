; RUN: forge-opt %s --arch=gfx942 --block=64 --passes=regroup-maxima | FileCheck %s
; DEFINE: %{opt} = forge-opt - --arch=gfx942 --block=64 --passes=regroup-maxima

; CHECK:      [[TOP:%.*]] = call float @llvm.maxnum.f32(float %a, float %b)
; CHECK-NEXT: [[ROUNDED:%.*]] = fptrunc float [[TOP]] to half
; CHECK-NEXT: [[WIDE:%.*]] = fpext half [[ROUNDED]] to float
; CHECK-NEXT: [[SCALED:%.*]] = fmul float [[WIDE]], 1.250000e-01
; CHECK-NEXT: call float @llvm.maxnum.f32(float %before, float [[SCALED]])

; A negative factor turns the order round, zero makes a NaN of an infinity, and
; a variable may be either.
; RUN: sed 's/, 0.125/, -0.125/' %s | %{opt} | FileCheck %s --check-prefix=STAYS
; RUN: sed 's/, 0.125/, 0.0/' %s | %{opt} | FileCheck %s --check-prefix=STAYS
; RUN: sed 's/, 0.125/, %before/' %s | %{opt} | FileCheck %s --check-prefix=STAYS
; STAYS-COUNT-2: fmul

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(float %a, float %b, float %before, ptr addrspace(1) %out) {
  %a.half = fptrunc float %a to half
  %b.half = fptrunc float %b to half
  %a.wide = fpext half %a.half to float
  %b.wide = fpext half %b.half to float
  %a.scaled = fmul float %a.wide, 0.125
  %b.scaled = fmul float %b.wide, 0.125
  %first = call float @llvm.maxnum.f32(float %a.scaled, float %before)
  %top = call float @llvm.maxnum.f32(float %first, float %b.scaled)
  store float %top, ptr addrspace(1) %out
  ret void
}
