; RUN: rm -rf %t && split-file %s %t
; DEFINE: %{opt} = forge-opt --arch=gfx942 \
; DEFINE:   --passes=retarget,lower-traps,propagate-traps
; RUN: %{opt} %t/can-trap.ll | FileCheck %s
; RUN: %{opt} %t/cannot.ll | FileCheck %s --check-prefix=PLAIN --implicit-check-not=forge.hidden
; RUN: sed 's/add i32 %j, 1/add i32 %j, %%step/' %t/cannot.ll \
; RUN:   | %{opt} - | FileCheck %s --check-prefix=ENDLESS
; RUN: sed 's/kernel(\(.*\)) {/kernel(\1) "forge-behind-trap"="1" {/' %t/cannot.ll \
; RUN:   | %{opt} - | FileCheck %s --check-prefix=BEHIND --implicit-check-not=atomic
; RUN: %{opt} %t/prologue.ll | FileCheck %s --check-prefix=LATE

;--- prologue.ll
@tile = addrspace(3) global i32 undef

; A wave asks at once, and needs the answer only before it leaves the LDS.
; LATE: [[STATE:%.*]] = load atomic i32, ptr addrspace(1) %forge.hidden.trap
; LATE: store i32 1, ptr addrspace(3) @tile
; LATE: readfirstlane.i32(i32 [[STATE]])
; LATE: store i32 2, ptr addrspace(1) %data
define ptx_kernel void @kernel(ptr addrspace(1) %data, i1 %leads) {
entry:
  br i1 %leads, label %fill, label %rest
fill:
  store i32 1, ptr addrspace(3) @tile
  br label %rest
rest:
  store i32 2, ptr addrspace(1) %data
  call void @llvm.trap()
  unreachable
}

;--- can-trap.ll
@tile = addrspace(3) global i32 undef

; CHECK: load atomic i32, ptr addrspace(1) %forge.hidden.trap syncscope("agent")
define ptx_kernel void @kernel(ptr addrspace(1) %data, i32 %step, i1 %failed) {
entry:
  br i1 %failed, label %trap, label %short
trap:
  call void @llvm.trap()
  unreachable

; CHECK:     {{^}}short:
; CHECK-NOT: forge.hidden.trap
short:
  %i = phi i32 [ 0, %entry ], [ %i.next, %short ]
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, 100
  br i1 %more, label %short, label %long

; Nothing behind this barrier can do harm until the loop has ended.
; CHECK:     {{^}}long:
; CHECK:     add i32 {{.*}}, [[#div(0x100000000, 256)]]
; CHECK:     load atomic i32, ptr addrspace(1) %forge.hidden.trap syncscope("agent")
; CHECK:     @llvm.amdgcn.s.barrier
; CHECK-NOT: forge.hidden.trap
long:
  %j = phi i32 [ 0, %short ], [ %j.next, %long ]
  %element = getelementptr i32, ptr addrspace(1) %data, i32 %j
  %value = load i32, ptr addrspace(1) %element
  store i32 %value, ptr addrspace(3) @tile
  call void @llvm.amdgcn.s.barrier()
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %shared = load i32, ptr addrspace(3) @tile
  %j.next = add i32 %j, %step
  %again = icmp ne i32 %j.next, 77
  br i1 %again, label %long, label %done

; CHECK:      {{^}}done:
; CHECK-NEXT: load atomic i32, ptr addrspace(1) %forge.hidden.trap syncscope("workgroup")
; CHECK:      store i32 %shared
done:
  store i32 %shared, ptr addrspace(1) %data
  ret void
}

;--- cannot.ll
; PLAIN: define {{.*}} @kernel(
; BEHIND: load i32, ptr addrspace(1) %forge.hidden.earlier.trap
; BEHIND: call void @llvm.trap()
; ENDLESS: {{^}}loop:
; ENDLESS: load atomic i32, ptr addrspace(1) %forge.hidden.earlier.trap syncscope("agent")
define ptx_kernel void @kernel(i32 %step) {
entry:
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %j.next, %loop ]
  call void @llvm.amdgcn.s.barrier()
  %j.next = add i32 %j, 1
  %again = icmp ne i32 %j.next, %step
  br i1 %again, label %loop, label %done
done:
  ret void
}
