// A GEMM of MXFP4, with the arguments of mxfp4-gemm.cu. A chunk is one block of
// 32 elements.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../native/matrix.h"

using namespace native;

constexpr unsigned Side = 128, Lanes = 4 * WaveSize;

#ifdef __gfx950__

DEVICE Vector<int, 8> asWords(Chunk Block) {
  Vector<int, 8> Words = {};
  Words.lo = __builtin_bit_cast(Vector<int, 4>, Block);
  return Words;
}

KERNEL(Lanes)
mxfp4Gemm(const Half *__restrict__ A, const Half *__restrict__ B,
          const unsigned *__restrict__ ScalesOfA,
          const unsigned *__restrict__ ScalesOfB, Half *__restrict__ C, int M,
          int N, int K) {
  constexpr unsigned Depth = 32;
  SHARED Tile<Side, Depth> TilesA[2], TilesB[2];
  SHARED unsigned Scales[2][2 * Side];
  const int Tiles = K / 128;
  A += blockY() * Side * K / 4;
  B += blockX() * Side * K / 4;
  // Two waves copy each operand's scales.
  const unsigned *From =
      wave() < 2 ? ScalesOfA + blockY() * Side : ScalesOfB + blockX() * Side;
  const unsigned Stride = wave() < 2 ? M : N;
  RowCopy<Side, Depth, Lanes> CopyA(K / 4), CopyB(K / 4);
  unsigned Held;
  auto Load = [&](int Number) {
    Number = __builtin_elementwise_min(Number, Tiles - 1);
    CopyA.load(A + Number * Depth);
    CopyB.load(B + Number * Depth);
    Held = at<unsigned>(From + Number * Stride, laneInBlock() % Side);
  };
  auto Advance = [&](int Stage, int Number) {
    CopyA.store(TilesA[Stage]);
    CopyB.store(TilesB[Stage]);
    Scales[Stage][wave() * 64 + lane() % 16 * 4 + lane() / 16] = Held;
    Load(Number + 1);
    __builtin_amdgcn_sched_barrier(0);
  };

  WaveProduct<64, 64> Product{wave() / 2 * 64, wave() % 2 * 64};
  Load(0);
  Advance(0, 0);
  for (int Number = 0, Stage = 0; Number < Tiles; ++Number, Stage ^= 1) {
    barrier();
    Advance(Stage ^ 1, Number + 1);
    auto ScalesFrom = [&](unsigned First) {
      return (Vector<unsigned, 4> &)Scales[Stage][First + rightRow() * 4] >>
             lane() / 16 * 8;
    };
    auto OfRows = ScalesFrom(Product.FirstRow),
         OfColumns = ScalesFrom(Side + Product.FirstColumn);
    Chunk Left[4];
    for (unsigned J = 0; J < 4; ++J)
      Left[J] = TilesB[Stage].left(Product.FirstColumn + J * 16, 0);
#pragma unroll
    for (unsigned I = 0; I < 4; ++I) {
      constexpr int Fp4 = 4;
      Chunk Right = TilesA[Stage].right(Product.FirstRow + I * 16, 0);
      for (unsigned J = 0; J < 4; ++J)
        Product.Sum[I][J] = __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(
            asWords(Left[J]), asWords(Right), Product.Sum[I][J], Fp4, Fp4, 0,
            OfColumns[J], 0, OfRows[I]);
    }
  }
  Product.store(C + blockY() * Side * N + blockX() * Side, N);
}

#else

/// Eight elements times 2 ^ (Scale - 127), in an order that A and B share. That
/// is exact only while the product is a half.
DEVICE Chunk decode(unsigned Codes, unsigned Scale) {
  Vector<unsigned, 4> Pairs;
  for (unsigned I = 0; I < 4; ++I)
    Pairs[I] = (Codes >> 4 * I & 0x00070007) << 9 |
               (Codes >> 4 * I & 0x00080008) << 12;
  unsigned short Factor = (Scale - 127 + 14 + 15) << 10;
  return __builtin_bit_cast(Chunk, Pairs) * __builtin_bit_cast(Half, Factor);
}

/// Without an instruction for FP4, the elements become halves on their way to
/// LDS. A lane copies one block of each operand at a time.
KERNEL(Lanes)
mxfp4Gemm(const unsigned *__restrict__ A, const unsigned *__restrict__ B,
          const unsigned char *__restrict__ ScalesOfA,
          const unsigned char *__restrict__ ScalesOfB, Half *__restrict__ C,
          int M, int N, int K) {
  constexpr unsigned Blocks = Lanes / Side, Depth = 32 * Blocks;
  SHARED Tile<Side, Depth> Tiles[2];
  const unsigned Row = laneInBlock() / Blocks, Block = laneInBlock() % Blocks;
  Vector<unsigned, 4> Codes[2];
  unsigned char Scales[2];
  auto Load = [&](int FirstK) {
    FirstK = __builtin_elementwise_min(FirstK, K - int(Depth));
    for (unsigned X = 0; X < 2; ++X) {
      unsigned First = (X ? blockX() : blockY()) * Side;
      Codes[X] =
          at<Vector<unsigned, 4>>((X ? B : A) + First * (K / 8) + FirstK / 8,
                                  Row * (K / 8) + Block * 4);
      Scales[X] = at<unsigned char>(
          (X ? ScalesOfB : ScalesOfA) +
              (FirstK / 128 * (X ? N : M) + First) * 4 + FirstK / 32 % 4,
          Row * 4 + Block);
    }
  };

  WaveProduct<64, 64> Product{wave() / 2 * 64, wave() % 2 * 64};
  Load(0);
  for (int FirstK = 0; FirstK < K; FirstK += Depth) {
    for (unsigned X = 0; X < 2; ++X)
      for (unsigned I = 0; I < 4; ++I)
        Tiles[X].chunk(Row / 16 * 16, Row % 16, Block * 4 + I) =
            decode(Codes[X][I], Scales[X]);
    Load(FirstK + Depth);
    __builtin_amdgcn_sched_barrier(0);
    barrier();
    Product.add<Depth, CopiedOperands>(Tiles[0], Tiles[1]);
    barrier();
  }
  Product.store(C + blockY() * Side * N + blockX() * Side, N);
}

#endif
