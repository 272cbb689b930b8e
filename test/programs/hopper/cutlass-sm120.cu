// CUTLASS's block-scaled FP4 GEMMs, unchanged, with both kinds of scale.
// RUN: forge-cc -arch=sm_120a -DNDEBUG -w -I %{toolchain}/include %s -lcuda -o %t
// RUN: %{run-on} gfx942,gfx950,gfx1100,gfx1201 %t

#include "Inputs/CutlassGemm.cuh"

static float scaleOf(int Matrix, int Row, int Block) {
  return ldexpf(1, elementOf(Matrix + 2, Row, Block) / 2);
}

template <typename Input, int BlockSize>
void check(const char *Name) {
  constexpr int M = 120, N = 72, K = 256;
  using Gemm = typename GemmOf<
      cutlass::arch::Sm120, cutlass::arch::OpClassBlockScaledTensorOp, Input,
      ColumnMajor, 32, Shape<_128, _128, _128>, Shape<_1, _1, _1>,
      cutlass::gemm::collective::KernelScheduleAuto,
      cutlass::epilogue::collective::EpilogueScheduleAuto>::Type;
  using Kernel = typename Gemm::GemmKernel;
  using Scale = typename Input::ScaleFactorType;
  using Blocks = typename Kernel::CollectiveMainloop::Sm1xxBlkScaledConfig;
  auto Fill = [](int Matrix, int Rows, auto Layout) {
    auto *Codes = allocate<uint8_t>(Rows * K / 2);
    auto *Scales = allocate<Scale>(cosize(Layout));
    for (int I = 0; I < Rows * K; ++I) {
      int Row = I / K, Column = I % K;
      Codes[I / 2] |=
          (float_e2m1_t(float(elementOf(Matrix, Row, Column))).raw() & 15)
          << I % 2 * 4;
      Scales[Layout(Row, Column, 0)] =
          Scale(scaleOf(Matrix, Row, Column / BlockSize));
    }
    return std::pair(reinterpret_cast<float_e2m1_t *>(Codes), Scales);
  };
  auto OfA = Blocks::tile_atom_to_shape_SFA(make_shape(M, N, K, 1));
  auto OfB = Blocks::tile_atom_to_shape_SFB(make_shape(M, N, K, 1));
  auto [A, ScalesOfA] = Fill(0, M, OfA);
  auto [B, ScalesOfB] = Fill(1, N, OfB);
  typename Kernel::MainloopArguments Inputs = {
      A,         strideOf<typename Kernel::StrideA>(K),
      B,         strideOf<typename Kernel::StrideB>(K),
      ScalesOfA, OfA,
      ScalesOfB, OfB};
  checkGemm<Gemm>(Name, M, N, K, Inputs, [](int Row, int Column) {
    float Sum = 0;
    for (int I = 0; I < K; ++I)
      Sum += elementOf(0, Row, I) * scaleOf(0, Row, I / BlockSize) *
             elementOf(1, Column, I) * scaleOf(1, Column, I / BlockSize);
    return Sum;
  });
}

int main() {
  check<cutlass::nv_float4_t<float_e2m1_t>, 16>("nvfp4");
  check<cutlass::mx_float4_t<float_e2m1_t>, 32>("mxfp4");
  return verdict();
}
