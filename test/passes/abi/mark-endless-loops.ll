; RUN: forge-opt %s --arch=gfx942 --passes=retarget,mark-endless-loops \
; RUN:   | FileCheck %s --implicit-check-not='call i8 @llvm.annotation'
; RUN: sed /llvm.trap/d %s | forge-opt - --arch=gfx942 --passes=retarget,mark-endless-loops \
; RUN:   | not grep annotation

define ptx_kernel void @kernel(ptr addrspace(1) %data, i32 %step, i32 %end) {
entry:
  br label %wraps

; CHECK: {{^}}wraps:
; CHECK: call i8 @llvm.annotation{{.*}}(i8 2,
wraps:
  %h = phi i32 [ 0, %entry ], [ %h.next, %wraps ]
  store volatile i32 %h, ptr addrspace(1) %data
  %h.next = add i32 %h, 32
  %h.more = icmp ult i32 %h.next, %end
  br i1 %h.more, label %wraps, label %signed

; CHECK: {{^}}signed:
signed:
  %g = phi i32 [ 0, %wraps ], [ %g.next, %signed ]
  call void asm sideeffect "", ""()
  %g.next = add nsw i32 %g, 32
  %g.more = icmp slt i32 %g.next, %end
  br i1 %g.more, label %signed, label %counted

; An odd step meets every number.
counted:
  %i = phi i32 [ 0, %signed ], [ %i.next, %counted ]
  store volatile i32 %i, ptr addrspace(1) %data
  %i.next = add i32 %i, 33
  %i.more = icmp ult i32 %i.next, %end
  br i1 %i.more, label %counted, label %plain

; CHECK: {{^}}plain:
; CHECK: call i8 @llvm.annotation{{.*}}(i8 1,
plain:
  %j = phi i32 [ 0, %counted ], [ %j.next, %plain ]
  store i32 %j, ptr addrspace(1) %data
  %j.next = add i32 %j, %step
  %j.more = icmp ult i32 %j.next, %end
  br i1 %j.more, label %plain, label %observable

; CHECK: {{^}}observable:
; CHECK: call i8 @llvm.annotation{{.*}}(i8 2,
observable:
  %k = phi i32 [ 0, %plain ], [ %k.next, %observable ]
  store volatile i32 %k, ptr addrspace(1) %data
  %k.next = add i32 %k, %step
  %k.more = icmp ult i32 %k.next, %end
  br i1 %k.more, label %observable, label %lockfree

; CHECK: {{^}}lockfree:
lockfree:
  %old = phi i32 [ 0, %observable ], [ %seen, %lockfree ]
  %new = mul i32 %old, 3
  %swap = cmpxchg ptr addrspace(1) %data, i32 %old, i32 %new monotonic monotonic
  %seen = extractvalue { i32, i1 } %swap, 0
  %swapped = extractvalue { i32, i1 } %swap, 1
  br i1 %swapped, label %swaps, label %lockfree

; CHECK: {{^}}swaps:
; CHECK: call i8 @llvm.annotation{{.*}}(i8 2,
swaps:
  %last = phi i32 [ 0, %lockfree ], [ %found, %swaps ]
  %again = cmpxchg ptr addrspace(1) %data, i32 %last, i32 %step monotonic monotonic
  %found = extractvalue { i32, i1 } %again, 0
  %enough = icmp eq i32 %found, %end
  br i1 %enough, label %done, label %swaps

done:
  call void @llvm.trap()
  ret void
}
