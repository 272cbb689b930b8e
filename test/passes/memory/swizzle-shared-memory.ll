; RUN: forge-opt %s --arch=gfx942 --passes=swizzle-shared-memory --remarks -o %t.ll 2>&1 | FileCheck %s --check-prefix=REMARK --implicit-check-not=rows
; RUN: FileCheck %s < %t.ll

; Lanes read a column of one array, a row of another, and a column of a third,
; whose address is stored.
; REMARK: shared array 'escapes' keeps its layout: its address is passed on
; REMARK: shared array 'columns' is swizzled

; A row and one bank further for each lane.
; CHECK: mul i32 {{%.*}}, 33
; CHECK: getelementptr i8, ptr addrspace(3) @columns
; CHECK: getelementptr i32, ptr addrspace(3) @rows, i32 %lane
; CHECK: getelementptr [32 x i32], ptr addrspace(3) @escapes, i32 %lane

target datalayout = "p3:32:32-A5"
target triple = "amdgcn-amd-amdhsa"
@columns = internal addrspace(3) global [2048 x i32] poison
@rows = internal addrspace(3) global [2048 x i32] poison
@escapes = internal addrspace(3) global [2048 x i32] poison

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %a = getelementptr [32 x i32], ptr addrspace(3) @columns, i32 %lane
  load volatile i32, ptr addrspace(3) %a
  %b = getelementptr i32, ptr addrspace(3) @rows, i32 %lane
  load volatile i32, ptr addrspace(3) %b
  %c = getelementptr [32 x i32], ptr addrspace(3) @escapes, i32 %lane
  load volatile i32, ptr addrspace(3) %c
  store ptr addrspace(3) %c, ptr addrspace(1) %out
  ret void
}
