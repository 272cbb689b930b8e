; DEFINE: %{opt} = forge-opt --arch=gfx942 --passes=retarget,eliminate-recursion
; RUN: %{opt} %s | FileCheck %s --implicit-check-not=@visit
; RUN: sed 's/^define internal void @visit(.*) /& #0 /' %s | not %{opt} - 2>&1 \
; RUN:   | FileCheck %s --check-prefix=KEPT
; RUN: sed '/^ .*load volatile/{s/volatile //;s/$/\n call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)/};/llvm.trap/d' %s \
; RUN:   | %{opt} - | FileCheck %s --check-prefix=BARRIER
; BARRIER: call void @visit(
; KEPT: error: {{.*}}a loop that may never end is not supported in a function with {{.*}} another -ftz

; No thread can hold up another in this one.
; CHECK-LABEL: define {{.*}} @count(
; CHECK:       call i32 @count(
define internal i32 @count(ptr %node) {
  %end = icmp eq ptr %node, null
  br i1 %end, label %done, label %more
more:
  %next = load ptr, ptr %node
  %rest = call i32 @count(ptr %next)
  %all = shl i32 3, %rest
  ret i32 %all
done:
  ret i32 0
}

define internal void @visit(ptr %node) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %node, %entry ], [ %next, %child ]
  %end = icmp eq ptr %at, null
  br i1 %end, label %done, label %child
child:
  %below = load ptr, ptr %at
  call void @visit(ptr %below)
  %next = load volatile ptr, ptr %below
  br label %loop
done:
  ret void
}

; CHECK-LABEL: define {{.*}} @kernel(
; CHECK:       alloca %forge.call.stack
; CHECK:       load volatile ptr
; CHECK:       call i32 @count(
define ptx_kernel void @kernel(ptr %root) {
  call void @visit(ptr %root)
  %nodes = call i32 @count(ptr %root)
  store i32 %nodes, ptr %root
  call void @llvm.trap()
  ret void
}

attributes #0 = { "forge.own-denormal-mode" "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
