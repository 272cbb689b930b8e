; RUN: forge-opt %s --arch=gfx942 --passes=retarget,lower-traps | FileCheck %s
; RUN: forge-opt %s --arch=gfx1100 --emit=asm | FileCheck %s --check-prefix=ASM --implicit-check-not=s_trap

; ASM-COUNT-2: s_endpgm
define ptx_kernel void @kernel(ptr %flag, i1 %failed) {
  br i1 %failed, label %trap, label %wait
; CHECK:      {{^}}trap:
; CHECK-NEXT: [[BUFFER:%.*]] = call ptr addrspace(1) @forge.hidden.print()
; CHECK-NEXT: store atomic volatile i32 1, ptr addrspace(1) [[BUFFER]]
trap:
  call void @llvm.trap()
  unreachable
; CHECK:      {{^}}wait:
; CHECK-NEXT: @forge.hidden.print()
; CHECK-NEXT: load atomic i32
; CHECK:      call void @llvm.trap()
wait:
  %ready = load volatile i32, ptr %flag
  %waiting = icmp eq i32 %ready, 0
  br i1 %waiting, label %wait, label %done
done:
  ret void
}

; A function's own features replace the target's, so it must repeat those.
; CHECK: "target-features"="{{.*}},-trap-handler"
