; RUN: split-file %s %t
; RUN: forge-opt %t/same.ll --arch=gfx942 --passes=raise-matrix | FileCheck %s
; RUN: not forge-opt %t/refused.ll --arch=gfx942 --passes=raise-matrix 2>&1 | FileCheck %s --check-prefix=ERROR

; An intrinsic and its PTX spelling become the same op.
; CHECK-COUNT-2: forge.mma {{.*}} s8, {{.*}} u8, {{.*}} s32 -> s32 satfinite : (!forge.fragment<8x16xi8>, !forge.fragment<8x16xi8>, !forge.fragment<8x8xi32>)
; B is held as N×K, so NVIDIA's row-major B is column-major here.
; CHECK: forge.load {{.*}} column_major : (!llvm.ptr) -> !forge.fragment<8x4xi64>
; CHECK-NOT: llvm.call

; ERROR: 'mma.sp.sync.aligned.m8n8k16.row.col.f32.f16.f16.f32' is not among the matrix operations
; ERROR: the operands of 'ldmatrix.sync.aligned.m8n8.x2.b16' are not the registers

;--- same.ll
target triple = "nvptx64-nvidia-cuda"
declare {i32, i32} @forge.ptx.mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.u8.s32(i32, i32, i32, i32)
define ptx_kernel void @k(i32 %x, ptr %p) {
  call {i32, i32} @llvm.nvvm.mma.m8n8k16.row.col.satfinite.s8.u8(i32 %x, i32 %x, i32 0, i32 0)
  call {i32, i32} @forge.ptx.mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.u8.s32(i32 %x, i32 %x, i32 0, i32 0)
  call double @llvm.nvvm.wmma.m8n8k4.load.b.row.f64.p0(ptr %p)
  ret void
}

;--- refused.ll
target triple = "nvptx64-nvidia-cuda"
declare void @forge.ptx.mma.sp.sync.aligned.m8n8k16.row.col.f32.f16.f16.f32()
declare i32 @forge.ptx.ldmatrix.sync.aligned.m8n8.x2.b16(ptr)
define ptx_kernel void @k(ptr %p) {
  call void @forge.ptx.mma.sp.sync.aligned.m8n8k16.row.col.f32.f16.f16.f32()
  call i32 @forge.ptx.ldmatrix.sync.aligned.m8n8.x2.b16(ptr %p)
  ret void
}
