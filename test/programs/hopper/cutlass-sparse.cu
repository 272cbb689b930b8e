// CUTLASS's sparse GEMM of sm_80, unchanged.
// RUN: forge-cc -DNDEBUG -w -I %{toolchain}/include %s -o %t
// RUN: %{run-on} gfx942,gfx950,gfx1201 %t

#include "../Inputs/Check.cuh"
#include <cutlass/gemm/device/gemm_sparse.h>
#include <random>

using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor, cutlass::layout::RowMajor;

/// Where the kernel expects the metadata of that row and word: rows are
/// interleaved, each 2 x 2 block is transposed, and columns go in pairs.
static int placeOf(int Row, int Word, int Rows, int Group) {
  Row = Row / Group * Group + Row % 8 * (Group / 8) + Row % Group / 8;
  if (Row % 2 != Word % 2) {
    Row ^= 1;
    Word ^= 1;
  }
  return Word / 2 * 2 * Rows + 2 * Row + Word % 2;
}

template <typename Input, typename Sum, int StepK>
void check(const char *Name) {
  constexpr int M = 64, N = 72, K = 8 * StepK;
  using Gemm = cutlass::gemm::device::SparseGemm<
      Input, RowMajor, Input, ColumnMajor, Sum, RowMajor, Sum,
      cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80,
      GemmShape<64, 64, 2 * StepK>, GemmShape<32, 32, 2 * StepK>,
      GemmShape<16, 8, StepK>>;
  using Word = typename Gemm::ElementE;
  constexpr int Nibbles = 2 * sizeof(Word);
  auto *A = allocate<Input>(M * K / 2), *B = allocate<Input>(N * K);
  auto *Metadata = allocate<Word>(M * K / 4 / Nibbles);
  auto *D = allocate<Sum>(M * N);
  std::vector<int> Dense(M * K);
  std::mt19937 Random(StepK);
  for (int I = 0; I < N * K; ++I)
    B[I] = Input(int(Random() % 9) - 4);
  for (int Chunk = 0; Chunk < M * K / 4; ++Chunk) {
    int Places = "\x4\x8\x9\xc\xd\xe"[Random() % 6], InRow = Chunk % (K / 4);
    for (int I : {0, 1})
      A[2 * Chunk + I] =
          Input(Dense[4 * Chunk + (Places >> 2 * I & 3)] = Random() % 9 - 4);
    Metadata[placeOf(Chunk / (K / 4), InRow / Nibbles, M, 64 / sizeof(Word))] |=
        Word(Places) << InRow % Nibbles * 4;
  }
  EXPECT(
      int(Gemm()(
          {{M, N, K}, {A, K / 2}, {B, K}, {D, N}, {D, N}, {Metadata, 2 * M}})),
      0);
  finish();
  for (int I = 0; I < M * N; ++I) {
    int Want = 0;
    for (int J = 0; J < K; ++J)
      Want += Dense[I / N * K + J] * int(B[I % N * K + J]);
    expect(Name, I, D[I], Want);
  }
}

int main() {
  check<cutlass::half_t, float, 32>("f16");
  check<int8_t, int, 64>("int8");
  return verdict();
}
