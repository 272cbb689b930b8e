; RUN: forge-opt %s --arch=gfx942 --block=256 --passes=merge-lds-waits --emit=asm | FileCheck %s

target triple = "amdgcn-amd-amdhsa"
@data = internal addrspace(3) global i32 poison
@flag = internal addrspace(3) global i32 poison

; CHECK-LABEL: {{^}}within_lds:
; CHECK: ds_write_b32
; CHECK-NOT: s_waitcnt
; CHECK: ds_write_b32
; CHECK: ds_read_b32
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: global_store
define amdgpu_kernel void @within_lds() {
  store i32 1, ptr addrspace(3) @data
  fence syncscope("workgroup") release
  store atomic i32 2, ptr addrspace(3) @flag syncscope("workgroup") monotonic, align 4
  %seen = load atomic i32, ptr addrspace(3) @flag syncscope("workgroup") monotonic, align 4
  fence syncscope("workgroup") acquire
  store volatile i32 3, ptr addrspace(1) inttoptr (i64 64 to ptr addrspace(1))
  ret void
}

; CHECK-LABEL: {{^}}signal_in_memory:
; CHECK: ds_write_b32
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: global_store
define amdgpu_kernel void @signal_in_memory() {
  store i32 1, ptr addrspace(3) @data
  fence syncscope("workgroup") release
  store atomic i32 2, ptr addrspace(1) inttoptr (i64 64 to ptr addrspace(1)) syncscope("workgroup") monotonic, align 4
  %seen = load atomic i32, ptr addrspace(3) @flag syncscope("workgroup") monotonic, align 4
  fence syncscope("workgroup") acquire
  ret void
}

; A flat store may go to the LDS, and be overtaken.
; CHECK-LABEL: {{^}}flat_data:
; CHECK: flat_store
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: ds_write_b32
define amdgpu_kernel void @flat_data(ptr addrspace(4) %where) {
  %anywhere = load ptr, ptr addrspace(4) %where
  %hidden = call ptr asm "", "=v,0"(ptr %anywhere)
  store i32 1, ptr %hidden
  fence syncscope("workgroup") release
  store atomic i32 2, ptr addrspace(3) @flag syncscope("workgroup") monotonic, align 4
  %seen = load atomic i32, ptr addrspace(3) @flag syncscope("workgroup") monotonic, align 4
  fence syncscope("workgroup") acquire
  ret void
}
