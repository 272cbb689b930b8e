; DEFINE: %{opt} = forge-opt - --arch=gfx942 --block=64 --passes=load-whole-lines --remarks
; RUN: %{opt} < %s 2> %t | FileCheck %s

; An iteration takes 64 bytes of each row. A's two loads come in a group's first
; iteration, and B's in the second, for the next group.
; CHECK:         lines.group:
; CHECK-COUNT-2: load <4 x i32>
; CHECK-NOT:     load
; CHECK:         call <4 x float> @llvm.amdgcn.mfma
; CHECK-COUNT-2: load <4 x i32>
; CHECK-NOT:     load
; CHECK:         call <4 x float> @llvm.amdgcn.mfma
; CHECK:         br i1 %{{.*}}, label %lines.group, label %loop

; A write in the loop could be what the next iteration reads.
; RUN: sed 's/; in the loop: //' %s | %{opt} 2>&1 | FileCheck %s --check-prefix=CHANGES
; So could that of a warp which has left the loop early.
; RUN: sed 's/; after it: //; s/%next, %n$/%next, %of.warp/' %s | %{opt} 2>&1 | FileCheck %s --check-prefix=CHANGES
; RUN: sed 's/= load <4 x i32>/= load volatile <4 x i32>/' %s | %{opt} 2>&1 | FileCheck %s --check-prefix=CHANGES
; CHANGES: their source may change meanwhile
; CHANGES-NOT: lines.group

; Where all warps leave together, it cannot.
; RUN: sed 's/; after it: //' %s | %{opt} | FileCheck %s

; One before the loop can show only at its first barrier.
; RUN: sed 's/; before it: //' %s | %{opt} | FileCheck %s --check-prefix=FIRST
; FIRST: lines.check:
; FIRST: phi i1 [ false, %entry ], [ true, %loop ]

; Lanes would part between the two versions.
; RUN: sed 's/%next, %n$/%next, %lane/' %s | %{opt} > %t && not grep lines.group %t

; These lines have no more than an iteration takes.
; RUN: forge-opt %s --arch=gfx90a --block=64 --passes=load-whole-lines > %t
; RUN: not grep lines.group %t

target datalayout = "p3:32:32-A5"
target triple = "amdgcn-amd-amdhsa"
@tile = internal addrspace(3) global [128 x <4 x i32>] poison

define amdgpu_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %pitch, i32 %n, <4 x half> %x) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %of.warp = call i32 @llvm.amdgcn.readfirstlane(i32 %lane)
  %row = lshr i32 %lane, 2
  %column = and i32 %lane, 3
  %row.start = mul i32 %row, %pitch
  %first = add i32 %row.start, %column
  %own.a = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %lane
  %own.b = getelementptr <4 x i32>, ptr addrspace(3) %own.a, i32 64
  ; before it: store i32 %lane, ptr addrspace(1) %b
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <4 x float> [ zeroinitializer, %entry ], [ %d, %loop ]
  %chunk = add i32 %first, %i
  %in.a = getelementptr <4 x i32>, ptr addrspace(1) %a, i32 %chunk
  %in.b = getelementptr <4 x i32>, ptr addrspace(1) %b, i32 %chunk
  %of.a = load <4 x i32>, ptr addrspace(1) %in.a
  %of.b = load <4 x i32>, ptr addrspace(1) %in.b
  store <4 x i32> %of.a, ptr addrspace(3) %own.a
  store <4 x i32> %of.b, ptr addrspace(3) %own.b
  ; in the loop: store i32 %i, ptr addrspace(1) %b
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %x, <4 x half> %x, <4 x float> %sum, i32 0, i32 0, i32 0)
  %next = add i32 %i, 4
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store <4 x float> %d, ptr addrspace(3) %own.a
  ; after it: store <4 x float> %d, ptr addrspace(1) %a
  ret void
}
