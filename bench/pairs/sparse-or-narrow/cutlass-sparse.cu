// CUTLASS's 2:4 sparse GEMM for sm_80, unchanged.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <cutlass/gemm/device/gemm_sparse.h>

using cutlass::half_t;
using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor, cutlass::layout::RowMajor;

using Kernel = cutlass::gemm::device::SparseGemm<
    half_t, RowMajor, half_t, ColumnMajor, half_t, RowMajor, float,
    cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80,
    GemmShape<128, 128, 64>, GemmShape<64, 64, 64>, GemmShape<16, 8, 32>,
    cutlass::epilogue::thread::LinearCombination<half_t, 8, float, float>,
    cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>,
    3>::GemmKernel;
static_assert(sizeof(Kernel::SharedStorage) == 76800);

/// What CUTLASS's host code does before a launch.
extern "C" __global__ void setUp(half_t *A, half_t *B, uint16_t *Positions,
                                 half_t *C, int M, int N, int K,
                                 Kernel::Params *Out) {
  *Out = {{M, N, K}, {M / 128, N / 128, 1}, {A, K / 2}, {B, K}, {C, N},
          {C, N},    {Positions, 2 * M},    {1, 0}};
}

extern "C" __global__ void sparseGemm(Kernel::Params Parameters) {
  extern __shared__ int Shared[];
  Kernel()(Parameters, *reinterpret_cast<Kernel::SharedStorage *>(Shared));
}
