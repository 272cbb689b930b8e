; As LLVM 7 to 14 print it: typed pointers, kernels marked by annotations, and
; intrinsics that have since been removed, or that only libNVVM has.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @product(half* %A, half* %B, float* %C) {
  %a = call { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } @llvm.nvvm.wmma.m16n16k16.load.a.row.stride.f16.p0f16(half* %A, i32 16)
  %b = call { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } @llvm.nvvm.wmma.m16n16k16.load.b.row.stride.f16.p0f16(half* %B, i32 16)
  %a0 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %a, 0
  %a1 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %a, 1
  %a2 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %a, 2
  %a3 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %a, 3
  %a4 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %a, 4
  %a5 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %a, 5
  %a6 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %a, 6
  %a7 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %a, 7
  %b0 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %b, 0
  %b1 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %b, 1
  %b2 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %b, 2
  %b3 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %b, 3
  %b4 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %b, 4
  %b5 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %b, 5
  %b6 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %b, 6
  %b7 = extractvalue { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } %b, 7
  %d = call { float, float, float, float, float, float, float, float } @llvm.nvvm.wmma.m16n16k16.mma.row.row.f32.f32(
      <2 x half> %a0, <2 x half> %a1, <2 x half> %a2, <2 x half> %a3,
      <2 x half> %a4, <2 x half> %a5, <2 x half> %a6, <2 x half> %a7,
      <2 x half> %b0, <2 x half> %b1, <2 x half> %b2, <2 x half> %b3,
      <2 x half> %b4, <2 x half> %b5, <2 x half> %b6, <2 x half> %b7,
      float 0.0, float 0.0, float 0.0, float 0.0, float 0.0, float 0.0, float 0.0, float 0.0)
  %d0 = extractvalue { float, float, float, float, float, float, float, float } %d, 0
  %d1 = extractvalue { float, float, float, float, float, float, float, float } %d, 1
  %d2 = extractvalue { float, float, float, float, float, float, float, float } %d, 2
  %d3 = extractvalue { float, float, float, float, float, float, float, float } %d, 3
  %d4 = extractvalue { float, float, float, float, float, float, float, float } %d, 4
  %d5 = extractvalue { float, float, float, float, float, float, float, float } %d, 5
  %d6 = extractvalue { float, float, float, float, float, float, float, float } %d, 6
  %d7 = extractvalue { float, float, float, float, float, float, float, float } %d, 7
  call void @llvm.nvvm.wmma.m16n16k16.store.d.row.stride.f32.p0f32(float* %C,
      float %d0, float %d1, float %d2, float %d3,
      float %d4, float %d5, float %d6, float %d7,
      i32 16)
  ret void
}

@partial = internal addrspace(3) global [2 x i32] undef, align 4

define void @sum(i32* %values, i32* %total) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %first = shl i32 %block, 6
  %index = add i32 %first, %thread
  %place = getelementptr inbounds i32, i32* %values, i32 %index
  %global = call i32 addrspace(1)* @llvm.nvvm.ptr.gen.to.global.p1i32.p0i32(i32* %place)
  %mine = call i32 @llvm.nvvm.ldg.global.i.i32.p1i32(i32 addrspace(1)* %global, i32 4)
  br label %round

round:
  %distance = phi i32 [ 16, %entry ], [ %half, %round ]
  %old = phi i32 [ %mine, %entry ], [ %new, %round ]
  %pair = call { i32, i1 } @llvm.nvvm.shfl.sync.i32(i32 -1, i32 3, i32 %old, i32 %distance, i32 31)
  %other = extractvalue { i32, i1 } %pair, 0
  %new = add i32 %old, %other
  %half = lshr i32 %distance, 1
  %last = icmp eq i32 %half, 0
  %vote = call { i32, i1 } @llvm.nvvm.vote.sync(i32 -1, i32 0, i1 %last)
  %done = extractvalue { i32, i1 } %vote, 1
  br i1 %done, label %share, label %round

share:
  %warp = lshr i32 %thread, 5
  %slot = getelementptr [2 x i32], [2 x i32]* addrspacecast ([2 x i32] addrspace(3)* @partial to [2 x i32]*), i32 0, i32 %warp
  store i32 %new, i32* %slot
  call void @llvm.nvvm.barrier0()
  %adds = icmp ult i32 %thread, 2
  br i1 %adds, label %add, label %end

add:
  %shared = getelementptr i32, i32 addrspace(3)* bitcast ([2 x i32] addrspace(3)* @partial to i32 addrspace(3)*), i32 %thread
  %part = load i32, i32 addrspace(3)* %shared
  %unused = atomicrmw add i32* %total, i32 %part seq_cst
  br label %end

end:
  ret void
}

declare { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } @llvm.nvvm.wmma.m16n16k16.load.a.row.stride.f16.p0f16(half*, i32)
declare { <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half> } @llvm.nvvm.wmma.m16n16k16.load.b.row.stride.f16.p0f16(half*, i32)
declare { float, float, float, float, float, float, float, float } @llvm.nvvm.wmma.m16n16k16.mma.row.row.f32.f32(<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, float, float, float, float, float, float, float, float)
declare void @llvm.nvvm.wmma.m16n16k16.store.d.row.stride.f32.p0f32(float*, float, float, float, float, float, float, float, float, i32)
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 addrspace(1)* @llvm.nvvm.ptr.gen.to.global.p1i32.p0i32(i32*)
declare i32 @llvm.nvvm.ldg.global.i.i32.p1i32(i32 addrspace(1)*, i32)
declare { i32, i1 } @llvm.nvvm.shfl.sync.i32(i32, i32, i32, i32, i32)
declare { i32, i1 } @llvm.nvvm.vote.sync(i32, i32, i1)
declare void @llvm.nvvm.barrier0()

!nvvm.annotations = !{!0, !1, !2}
!nvvmir.version = !{!3}
!0 = !{void (half*, half*, float*)* @product, !"kernel", i32 1}
!1 = !{void (i32*, i32*)* @sum, !"kernel", i32 1}
!2 = !{void (i32*, i32*)* @sum, !"maxntidx", i32 64}
!3 = !{i32 2, i32 0}
