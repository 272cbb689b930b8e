// Upstream's passes lower this to the nvvm dialect.
!a = !gpu.mma_matrix<16x16xf16, "AOp">
!b = !gpu.mma_matrix<16x16xf16, "BOp">
!c = !gpu.mma_matrix<16x16xf32, "COp">

gpu.module @kernels {
  gpu.func @product(%A: memref<16x16xf16>, %B: memref<16x16xf16>, %C: memref<16x16xf32>) kernel {
    %0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    %a = gpu.subgroup_mma_load_matrix %A[%0, %0] {leadDimension = 16 : index} : memref<16x16xf16> -> !a
    %b = gpu.subgroup_mma_load_matrix %B[%0, %0] {leadDimension = 16 : index} : memref<16x16xf16> -> !b
    %c = gpu.subgroup_mma_constant_matrix %zero : !c
    %d = gpu.subgroup_mma_compute %a, %b, %c : !a, !b -> !c
    gpu.subgroup_mma_store_matrix %d, %C[%0, %0] {leadDimension = 16 : index} : !c, memref<16x16xf32>
    gpu.return
  }

  gpu.func @sum(%values: memref<3x64xi32>, %total: memref<i32>) kernel {
    %zero = arith.constant 0 : index
    %thread = gpu.thread_id x
    %block = gpu.block_id x
    %mine = memref.load %values[%block, %thread] : memref<3x64xi32>
    // This becomes shuffles, shared memory and barriers.
    %all = gpu.all_reduce add %mine uniform {} : (i32) -> i32
    %adds = arith.cmpi eq, %thread, %zero : index
    cf.cond_br %adds, ^add, ^end
  ^add:
    memref.atomic_rmw addi %all, %total[] : (i32, memref<i32>) -> i32
    cf.br ^end
  ^end:
    gpu.return
  }
}
