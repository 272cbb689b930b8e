; RUN: forge-opt %s --arch=gfx942 --block=128 --passes=drop-barriers | FileCheck %s
; DEFINE: %{opt} = forge-opt - --arch=gfx942 --block=128 --passes=drop-barriers

; Between the read of one half and the next write of it stands a barrier anyway.
; CHECK:      store i32 %i, ptr addrspace(3) %own
; CHECK:      call void @llvm.amdgcn.s.barrier
; CHECK:      load i32, ptr addrspace(3) %other
; CHECK-NOT:  {{fence|barrier}}
; CHECK:      store i32 %seen, ptr addrspace(3) %own.upper
; CHECK:      call void @llvm.amdgcn.s.barrier
; CHECK:      load i32, ptr addrspace(3) %other.upper
; CHECK-NOT:  {{fence|barrier}}
; CHECK:      br i1 %more

; The halves overlap by a word.
; RUN: sed 's/, i32 128 ; apart/, i32 127/' %s | %{opt} | FileCheck %s --check-prefix=ALL
; Warps may run different numbers of iterations.
; RUN: sed 's/ult i32 %next, %n/ult i32 %next, %lane/; s/label %loop, label %done/label %loop, label %last/' %s \
; RUN:   | %{opt} | FileCheck %s --check-prefix=ALL
; ALL-COUNT-4: call void @llvm.amdgcn.s.barrier
; ALL: br i1 %more

target datalayout = "p3:32:32-A5"
target triple = "amdgcn-amd-amdhsa"
@tile = internal addrspace(3) global [256 x i32] poison

define amdgpu_kernel void @k(i32 %n, <4 x half> %a) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %partner = xor i32 %lane, 64
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %lane
  %other = getelementptr i32, ptr addrspace(3) @tile, i32 %partner
  %own.upper = getelementptr i32, ptr addrspace(3) %own, i32 128 ; apart
  %other.upper = getelementptr i32, ptr addrspace(3) %other, i32 128 ; apart
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %seen = load i32, ptr addrspace(3) %other
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i32 %seen, ptr addrspace(3) %own.upper
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %again = load i32, ptr addrspace(3) %other.upper
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
last:
  call void @llvm.amdgcn.s.barrier()
  br label %done
done:
  ret void
}
