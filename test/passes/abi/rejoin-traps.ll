; RUN: forge-opt %s --arch=gfx942 --passes=retarget,rejoin-traps | FileCheck %s
; RUN: grep -v 'call void @report' %s | forge-opt - --arch=gfx942 --passes=retarget,rejoin-traps \
; RUN:   | FileCheck %s --check-prefix=NO-CALL --implicit-check-not=ballot

; NO-CALL-COUNT-2: br label %{{.*}}.rejoined

; Two branches share one trap, and each gets its own. The whole wave reaches the
; first, and leaves as one. Some lanes may have left the loop before the second.
; CHECK:      [[LANES:%.*]] = call i64 @llvm.amdgcn.ballot.i64(i1 %early)
; CHECK-NEXT: [[ANY:%.*]] = icmp ne i64 [[LANES]], 0
; CHECK-NEXT: br i1 [[ANY]], label %leaving, label %loop
; CHECK:      br i1 %early, label %[[FIRST:.*]], label %[[END:.*]]
; CHECK:      {{^}}[[END]]:
; CHECK-NEXT: call void @llvm.trap()
; CHECK-NEXT: unreachable
; CHECK-NOT:  ballot
; CHECK:      br i1 %late, label %[[SECOND:.*]], label %[[ONWARD:.*]]
; CHECK:      {{^}}[[ONWARD]]:
; CHECK-NEXT: br label %latch
; CHECK:      {{^}}[[FIRST]]:
; CHECK-NEXT: phi i32 [ 1, %leaving ]{{$}}
; CHECK:      br label %[[END]]
; CHECK:      {{^}}[[SECOND]]:
; CHECK:      call void @llvm.trap()
; CHECK-NEXT: br label %[[ONWARD]]
define void @report(i32 %which) {
  ret void
}
define ptx_kernel void @kernel(ptr %flag) {
entry:
  %early = load volatile i1, ptr %flag
  br i1 %early, label %trap, label %loop
loop:
  br label %body
body:
  %late = load volatile i1, ptr %flag
  br i1 %late, label %trap, label %latch
latch:
  %again = load volatile i1, ptr %flag
  br i1 %again, label %loop, label %done
done:
  ret void
trap:
  %which = phi i32 [ 1, %entry ], [ 2, %body ]
  call void @report(i32 %which)
  call void @llvm.trap()
  unreachable
}
