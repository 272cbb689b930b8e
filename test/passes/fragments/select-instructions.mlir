// A remark says which instruction was chosen, and why.
// DEFINE: %{select} = forge-opt %s --kernel=dense --passes=select-instructions --remarks -o %t
// RUN: %{select} --arch=gfx90a 2>&1 | FileCheck %s --check-prefix=EXACT
// RUN: %{select} --arch=gfx90a --fast-matrix-denormals 2>&1 | FileCheck %s --check-prefix=FAST
// RUN: %{select} --arch=gfx1030 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: %{select} --arch=gfx942 --mapping=packed --block=1024 2>&1 | FileCheck %s --check-prefix=FAST
// RUN: %{select} --arch=gfx942 --mapping=packed --block=992 2>&1 | FileCheck %s --check-prefix=PARTIAL
// RUN: not %{select} --arch=gfx942 --matrix-instruction=v_mfma_i32_16x16x32_i8 2>&1 | FileCheck %s --check-prefix=FORCED

// EXACT: uses v_mfma_f32_16x16x4_f32: exactly, as f32, since v_mfma_f32_16x16x16_f16 flushes denormals
// FAST: the 16x16x16 MMA of f16 uses v_mfma_f32_16x16x16_f16: the fastest
// NONE: uses v_fma_f32: without matrix cores, since gfx1030 has none for f16
// PARTIAL: uses v_fma_f32: without matrix cores, since two warps share each wave
// FORCED: error: {{.*}} 'v_mfma_i32_16x16x32_i8' cannot compute

!A = !forge.fragment<16x16xi16>
!C = !forge.fragment<16x16xi32>

llvm.func amdgpu_kernelcc @dense(%h: i16, %n: i32) {
  %a = forge.splat %h : (i16) -> !A
  %c = forge.splat %n : (i32) -> !C
  %d = forge.mma %a f16, %a f16, %c f32 -> f32 : (!A, !A, !C) -> !C
  llvm.return
}

// DEFINE: %{later} = forge-opt %s --kernel=later --passes=select-instructions --remarks -o %t
// RUN: %{later} --arch=gfx950 2>&1 | FileCheck %s --check-prefix=NATIVE
// RUN: %{later} --arch=gfx1100 2>&1 | FileCheck %s --check-prefix=SLOWER
// NATIVE: sparse MMA of f16 uses v_smfmac_f32_16x16x64_f16: the fastest instruction for its type [
// NATIVE: scaled MMA of e2m1 uses v_mfma_f32_16x16x128_f8f6f4_f4_f4: the fastest instruction for its type [
// SLOWER: sparse MMA of f16 uses v_wmma_f32_16x16x16_f16: {{.*}} A is expanded with zeros
// SLOWER: scaled MMA of e2m1 uses v_wmma_f32_16x16x16_bf16: exactly, as bf16 times its ue8m0 scale
!B = !forge.fragment<16x32xi16>
!Positions = !forge.fragment<16x8xi4>
!Nibbles = !forge.fragment<16x32xi4>
!Scales = !forge.fragment<16x1xi8>
llvm.func amdgpu_kernelcc @later(%h: i16, %q: i4, %n: i32) {
  %a = forge.splat %h : (i16) -> !A
  %b = forge.splat %h : (i16) -> !B
  %c = forge.splat %n : (i32) -> !C
  %e = forge.gather %n from [0] rows [128, 256, 512, 16] columns [4, 8, 32] : !Positions
  %d = forge.mma %a f16, %b f16, %c f32 -> f32 sparsity %e : (!A, !B, !C, !Positions) -> !C
  %x = forge.splat %q : (i4) -> !Nibbles
  %s = forge.gather %n from [0] rows [128, 256, 512, 32] columns [] : !Scales
  %f = forge.mma %x e2m1, %x e2m1, %c f32 -> f32 a_scale %s b_scale %s in ue8m0 : (!Nibbles, !Nibbles, !C, !Scales, !Scales) -> !C
  llvm.return
}
