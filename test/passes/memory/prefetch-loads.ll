; DEFINE: %{opt} = forge-opt - --arch=gfx942 --block=128 --passes=prefetch-loads --remarks -o /dev/null
; RUN: %{opt} < %s 2>&1 | FileCheck %s
; CHECK: the loads of 1 copies run one iteration ahead

; The loop's first barrier waits for what the second warp writes on its way out.
; RUN: sed 's/; on the way out: //' %s | %{opt} 2>&1 | FileCheck %s --check-prefix=STAYS
; STAYS: their source may change meanwhile

target datalayout = "p3:32:32-A5"
target triple = "amdgcn-amd-amdhsa"
@tile = internal addrspace(3) global [64 x i32] poison

define amdgpu_kernel void @k(ptr addrspace(1) %in, i32 %n, <4 x half> %x) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %lane
  %stays = icmp ult i32 %lane, 64
  br i1 %stays, label %loop, label %leave
leave:
  ; on the way out: store i32 1, ptr addrspace(1) %in
  ret void
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %data = load i32, ptr addrspace(1) %from
  store i32 %data, ptr addrspace(3) %own
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %x, <4 x half> %x, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
