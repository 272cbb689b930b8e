// CUTLASS's warp-specialised GEMM for sm_90, unchanged: one warp copies with
// TMA, and two warpgroups multiply with wgmma. A pair defines BLOCK_N, and the
// STAGES, or 0 for as many as 227 KiB hold.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

using namespace cute;
namespace collective = cutlass::gemm::collective;
using cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp;
using cutlass::layout::ColumnMajor, cutlass::layout::RowMajor;

using BlockTile = Shape<_128, Int<BLOCK_N>, _64>;
using Cluster = Shape<_1, _1, _1>;
using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    Sm90, OpClassTensorOp, BlockTile, Cluster,
    cutlass::epilogue::collective::EpilogueTileAuto, float, float, void,
    RowMajor, 8, half_t, RowMajor, 8,
    cutlass::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;
using Stages = std::conditional_t<
    STAGES != 0, collective::StageCount<STAGES>,
    collective::StageCountAutoCarveout<sizeof(Epilogue::SharedStorage)>>;
using Mainloop = collective::CollectiveBuilder<
    Sm90, OpClassTensorOp, half_t, RowMajor, 8, half_t, ColumnMajor, 8, float,
    BlockTile, Cluster, Stages,
    cutlass::gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
using Kernel = cutlass::gemm::kernel::GemmUniversal<Shape<int, int, int, int>,
                                                    Mainloop, Epilogue>;
static_assert(Kernel::SharedStorageSize == SHARED_BYTES);

/// What CUTLASS's host code does before a launch with a block for each tile.
extern "C" __global__ void setUp(half_t *, half_t *, half_t *, int M, int N,
                                 int K, CUtensorMap A, CUtensorMap B,
                                 CUtensorMap D, Kernel::Params *Out) {
  *Out = {cutlass::gemm::GemmUniversalMode::kGemm, {M, N, K, 1}};
  Out->mainloop.tma_load_a.tma_desc_ = A;
  Out->mainloop.tma_load_b.tma_desc_ = B;
  Out->epilogue.tma_store_d.tma_desc_ = D;
  // Alpha, in the tree of beta * C + alpha * sums.
  Out->epilogue.thread.op_2.op_0.scalars[0] = 1;
  auto &Tiles = Out->scheduler;
  Tiles.blocks_per_problem_ = M / 128 * (N / BLOCK_N);
  Tiles.divmod_batch_ = Tiles.blocks_per_problem_;
  Tiles.divmod_cluster_blk_major_ = N / BLOCK_N;
  Tiles.divmod_cluster_shape_major_ = Tiles.divmod_cluster_shape_minor_ = 1;
}

/// cutlass::device_kernel, under a name that a pair can spell.
extern "C" __global__ __launch_bounds__(
    Kernel::MaxThreadsPerBlock,
    1) void gemm(const __grid_constant__ Kernel::Params Parameters) {
  extern __shared__ char Shared[];
  Kernel()(Parameters, Shared);
}
