; RUN: forge-opt %s --arch=gfx942 --passes=thread-branches --emit=asm | FileCheck %s --implicit-check-not=s_cbranch_vcc
; RUN: forge-opt %s --arch=gfx1201 --passes=thread-branches --emit=asm | FileCheck %s --implicit-check-not=s_cbranch_vcc
; RUN: forge-opt %s --arch=gfx942 --passes=keep-skips --emit=asm | FileCheck %s --check-prefix=FLAGGED

; CHECK: s_cbranch_scc
; CHECK-DAG: ; one arm
; CHECK-DAG: ; the other arm
; FLAGGED: s_cbranch_vcc

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
entry:
  %small = icmp ult i32 %n, 5
  br i1 %small, label %one, label %other
one:
  call void asm sideeffect "; one arm", ""()
  br label %done
other:
  call void asm sideeffect "; the other arm", ""()
  br label %done
done:
  store volatile i32 %n, ptr addrspace(1) %p
  ret void
}
