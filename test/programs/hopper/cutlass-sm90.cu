// CUTLASS's warp-specialised GEMMs, unchanged: TMA, wgmma, and as many stages
// as 227 KiB hold. The sizes leave partial tiles.
// RUN: forge-cc -arch=sm_90a -DNDEBUG -w -I %{toolchain}/include %s -lcuda -o %t
// RUN: %{run-on} gfx942,gfx950,gfx1100,gfx1201 %t

#include "Inputs/CutlassGemm.cuh"

template <typename Input, typename LayoutB, typename Tile, typename Cluster,
          typename Schedule, typename Epilogue>
void check(const char *Name) {
  constexpr int M = 200, N = 56, K = 272;
  constexpr bool IsRowMajor = std::is_same_v<LayoutB, RowMajor>;
  using Gemm =
      typename GemmOf<cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp,
                      Input, LayoutB, 16 / sizeof(Input), Tile, Cluster,
                      Schedule, Epilogue>::Type;
  using Kernel = typename Gemm::GemmKernel;
  auto *A = allocate<Input>(M * K), *B = allocate<Input>(N * K);
  for (int I = 0; I < M * K; ++I)
    A[I] = Input(elementOf(0, I / K, I % K));
  for (int I = 0; I < N * K; ++I)
    B[I] = Input(IsRowMajor ? elementOf(1, I % N, I / N)
                            : elementOf(1, I / K, I % K));
  typename Kernel::MainloopArguments Inputs = {
      A, strideOf<typename Kernel::StrideA>(K), B,
      strideOf<typename Kernel::StrideB>(IsRowMajor ? N : K)};
  checkGemm<Gemm>(Name, M, N, K, Inputs, [](int Row, int Column) {
    int Sum = 0;
    for (int I = 0; I < K; ++I)
      Sum += elementOf(0, Row, I) * elementOf(1, Column, I);
    return Sum;
  });
}

int main() {
  using namespace cutlass::gemm;
  using namespace cutlass::epilogue;
  using One = Shape<_1, _1, _1>;
  using Two = Shape<_2, _1, _1>;
  check<half_t, RowMajor, Shape<_128, _64, _64>, One,
        KernelTmaWarpSpecializedCooperative, TmaWarpSpecializedCooperative>(
      "f16");
  check<half_t, ColumnMajor, Shape<_64, _64, _64>, Two,
        KernelTmaWarpSpecializedPingpong, TmaWarpSpecialized>(
      "f16 in clusters");
  check<float_e4m3_t, ColumnMajor, Shape<_64, _64, _128>, One,
        KernelTmaWarpSpecialized, NoSmemWarpSpecialized>("fp8");
  check<float_e4m3_t, ColumnMajor, Shape<_128, _64, _128>, Two,
        KernelTmaWarpSpecializedCooperative, TmaWarpSpecializedCooperative>(
      "fp8 in clusters");
  return verdict();
}
