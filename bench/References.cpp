// What the built-in pairs compute, in double precision on the host.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "bench/References.h"
#include <numeric>

using namespace llvm;

namespace forge::bench {
namespace {

/// So many values along K share a scale: of int4 weights, and of int8 blocks.
constexpr size_t GroupSize = 128, BlockSize = 32;

using Row = MutableArrayRef<double>;

struct Problem {
  /// The pair's sizes of these names.
  size_t M, N, K, H, L, D;
  const Workload &Values;
  /// The same, decoded once for the products, which read them often.
  std::vector<std::vector<float>> In;
};

double dot(const float *Left, const float *Right, size_t Length) {
  return std::inner_product(Left, Left + Length, Right, 0.0, std::plus(),
                            std::multiplies<double>());
}

void addScaled(Row Out, double Factor, const float *Values) {
  for (double &Sum : Out)
    Sum += Factor * *Values++;
}

void gemmNT(const Problem &P, size_t Number, Row Out) {
  for (size_t Column = 0; Column < P.N; ++Column)
    Out[Column] = dot(&P.In[0][Number * P.K], &P.In[1][Column * P.K], P.K);
}

void gemmNN(const Problem &P, size_t Number, Row Out) {
  for (size_t K = 0; K < P.K; ++K)
    addScaled(Out, P.In[0][Number * P.K + K], &P.In[1][K * P.N]);
}

void blockScaledGemm(const Problem &P, size_t Number, Row Out) {
  for (size_t Column = 0; Column < P.N; ++Column)
    for (size_t K = 0; K < P.K; K += BlockSize)
      Out[Column] += dot(&P.In[0][Number * P.K + K], &P.In[1][Column * P.K + K],
                         BlockSize) *
                     P.In[2][K / BlockSize * P.M + Number] *
                     P.In[3][K / BlockSize * P.N + Column];
}

/// As nibbleOf and scaleOf in examples/int4_gemm.cuh.
std::pair<size_t, size_t> nvidiaOrder(size_t K, size_t Column, size_t N) {
  size_t Lane = Column % 8 * 4 + K % 8 / 2;
  size_t Word =
      ((K / 16 * (N / 64) + Column / 64) * 32 + Lane) * 4 + Column % 64 / 16;
  return {Word * 8 + K % 2 * 4 + Column / 8 % 2 * 2 + K / 8 % 2,
          Column / 64 * 64 + Column % 8 * 8 + Column % 64 / 8};
}

std::pair<size_t, size_t> amdOrder(size_t K, size_t Column, size_t N) {
  return {(K / 8 * N + Column) * 8 + K % 2 * 4 + K % 8 / 2, Column};
}

template <auto Order>
void int4Gemm(const Problem &P, size_t Number, Row Out) {
  for (size_t K = 0; K < P.K; ++K)
    for (size_t Column = 0; Column < P.N; ++Column) {
      auto [Nibble, Scale] = Order(K, Column, P.N);
      int Weight = uint32_t(P.Values[1][Nibble / 8]) >> Nibble % 8 * 4 & 15;
      Out[Column] += double(P.In[0][Number * P.K + K]) * (Weight - 8) *
                     P.In[2][K / GroupSize * P.N + Scale];
    }
}

/// Where the 16 bits of positions are for a row's \p Part of 16 columns.
/// CUTLASS interleaves rows, transposes each 2 x 2 block, and pairs columns.
size_t nvidiaPositions(size_t Number, size_t Part, size_t M) {
  Number = Number / 32 * 32 + Number % 8 * 4 + Number % 32 / 8;
  return Part / 2 * 2 * M + Number / 2 * 4 + Part % 2 * 2 + Number % 2;
}

size_t amdPositions(size_t Number, size_t Part, size_t M) {
  return Part / 4 * 4 * M + Number / 64 * 256 + Part % 4 * 64 +
         Number % 16 * 4 + Number / 16 % 4;
}

template <auto Order>
void sparseGemm(const Problem &P, size_t Number, Row Out) {
  for (size_t Kept = 0; Kept < P.K / 2; ++Kept) {
    size_t Field = Order(Number, Kept / 8, P.M) * 8 + Kept % 8;
    size_t K = Kept / 2 * 4 +
               (uint32_t(P.Values[2][Field / 16]) >> Field % 16 * 2 & 3);
    for (size_t Column = 0; Column < P.N; ++Column)
      Out[Column] +=
          double(P.In[0][Number * P.K / 2 + Kept]) * P.In[1][Column * P.K + K];
  }
}

void mxfp4Gemm(const Problem &P, size_t Number, Row Out) {
  auto Decode = [&](size_t Operand, size_t Index, size_t Rows) {
    constexpr float Sizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    std::vector<float> Elements(P.K);
    for (size_t K = 0; K < P.K; ++K) {
      unsigned Code =
          uint32_t(P.Values[Operand][(Index * P.K + K) / 8]) >> K % 8 * 4;
      int Scale = uint8_t(int(
          P.In[2 + Operand][(K / 128 * Rows + Index) * 4 + K / BlockSize % 4]));
      Elements[K] = std::ldexp(Code & 8 ? -Sizes[Code & 7] : Sizes[Code & 7],
                               Scale - 127);
    }
    return Elements;
  };
  std::vector<float> Left = Decode(0, Number, P.M);
  for (size_t Column = 0; Column < P.N; ++Column)
    Out[Column] = dot(Left.data(), Decode(1, Column, P.N).data(), P.K);
}

void divide(Row Out, double Divisor) {
  for (double &Value : Out)
    Value /= Divisor;
}

double score(const Problem &P, size_t Query, size_t Key) {
  return dot(&P.In[0][Query * P.D], &P.In[1][Key * P.D], P.D) / std::sqrt(P.D);
}

void causalAttention(const Problem &P, size_t Query, Row Out) {
  double Total = 0;
  for (size_t Key = Query - Query % P.L; Key <= Query; ++Key) {
    double Weight = std::exp(score(P, Query, Key));
    Total += Weight;
    addScaled(Out, Weight, &P.In[2][Key * P.D]);
  }
  divide(Out, Total);
}

/// The arguments are those of attention-backward.cu. A row is one position's
/// gradients of Q, K and V.
void attentionGradients(const Problem &P, size_t Position, Row Out) {
  auto Weight = [&](size_t Query, size_t Key) {
    return std::exp(score(P, Query, Key) - P.In[4][Query]);
  };
  auto OfScore = [&](size_t Query, size_t Key) {
    return (dot(&P.In[3][Query * P.D], &P.In[2][Key * P.D], P.D) -
            P.In[5][Query]) /
           std::sqrt(P.D);
  };
  size_t First = Position - Position % P.L;
  for (size_t Key = First; Key <= Position; ++Key)
    addScaled(Out.slice(0, P.D), Weight(Position, Key) * OfScore(Position, Key),
              &P.In[1][Key * P.D]);
  for (size_t Query = Position; Query < First + P.L; ++Query) {
    double W = Weight(Query, Position);
    addScaled(Out.slice(P.D, P.D), W * OfScore(Query, Position),
              &P.In[0][Query * P.D]);
    addScaled(Out.slice(2 * P.D, P.D), W, &P.In[3][Query * P.D]);
  }
}

void softmax(const Problem &P, size_t Number, Row Out) {
  for (size_t I = 0; I < P.N; ++I)
    Out[I] = std::exp(P.Values[0][Number * P.N + I]);
  divide(Out, std::reduce(Out.begin(), Out.end()));
}

void sum(const Problem &P, size_t, Row Out) {
  for (size_t I = 0; I < P.N; ++I)
    Out[0] += P.Values[0][I];
}

void prefixSums(const Problem &P, size_t Number, Row Out) {
  double Sum = 0;
  for (size_t I = 0; I < P.N; ++I)
    Out[I] = Sum += P.Values[0][Number * P.N + I];
}

void transpose(const Problem &P, size_t Number, Row Out) {
  for (size_t I = 0; I < P.M; ++I)
    Out[I] = P.Values[0][I * P.N + Number];
}

void multiplyAdd(const Problem &P, size_t, Row Out) {
  for (size_t I = 0; I < P.N; ++I)
    Out[I] = P.Values[0][I] * P.Values[1][I] + P.Values[2][I];
}

} // namespace

Expected<Reference> findReference(StringRef Name, const Pair &Kernels,
                                  const Workload &Values) {
  auto Size = [&](StringRef Key) {
    auto Found = Kernels.Size.find(Key);
    return Found == Kernels.Size.end() ? 0 : Found->second;
  };
  constexpr size_t DefaultHeadSize = 64;
  Problem P{Size("M"), Size("N"), Size("K"),
            Size("H"), Size("L"), Size("D") ? Size("D") : DefaultHeadSize,
            Values};
  size_t MK = P.M * P.K, NK = P.N * P.K, MN = P.M * P.N;
  size_t Positions = P.H * P.L, Heads = Positions * P.D;
  size_t Blocks = divideCeil(P.K, BlockSize);
  size_t Words = divideCeil(P.K, 16) * 2 * alignTo(P.N, 64);
  size_t Scales = divideCeil(P.K, GroupSize) * alignTo(P.N, 64);
  size_t Positions2of4 = alignTo(P.M, 64) * alignTo(P.K, 64) / 32,
         PaddedK = alignTo(P.K, 128);
  const struct {
    StringRef Name;
    void (*ComputeRow)(const Problem &, size_t, Row);
    size_t RowLength;
    /// The sizes of the first arguments, of which the last is the output.
    SmallVector<size_t> Buffers;
    bool IsProduct = true;
  } Known[] = {
      {"gemm-nt", gemmNT, P.N, {MK, NK, MN}},
      {"gemm-nn", gemmNN, P.N, {MK, NK, MN}},
      {"block-scaled-gemm",
       blockScaledGemm,
       P.N,
       {Blocks * BlockSize * P.M, NK, Blocks * P.M, Blocks * P.N, MN}},
      {"int4-gemm-nvidia-order",
       int4Gemm<nvidiaOrder>,
       P.N,
       {MK, Words, Scales, MN}},
      {"int4-gemm-amd-order", int4Gemm<amdOrder>, P.N, {MK, Words, Scales, MN}},
      {"sparse-gemm-nvidia-order",
       sparseGemm<nvidiaPositions>,
       P.N,
       {MK / 2, NK, Positions2of4, MN}},
      {"sparse-gemm-amd-order",
       sparseGemm<amdPositions>,
       P.N,
       {MK / 2, NK, Positions2of4, MN}},
      {"mxfp4-gemm",
       mxfp4Gemm,
       P.N,
       {P.M * PaddedK / 8, P.N * PaddedK / 8, P.M * PaddedK / BlockSize,
        P.N * PaddedK / BlockSize, MN}},
      {"causal-attention", causalAttention, P.D, {Heads, Heads, Heads, Heads}},
      {"causal-attention-gradients",
       attentionGradients,
       3 * P.D,
       {Heads, Heads, Heads, Heads, Positions, Positions, 3 * Heads}},
      {"softmax", softmax, P.N, {MN, MN}, false},
      {"sum", sum, 1, {P.N, 1}, false},
      {"prefix-sums", prefixSums, P.N, {MN, MN}, false},
      {"transpose", transpose, P.M, {MN, MN}, false},
      {"multiply-add", multiplyAdd, P.N, {P.N, P.N, P.N, P.N}, false},
  };
  for (const auto &Entry : Known) {
    if (Entry.Name != Name)
      continue;
    auto Given =
        map_to_vector(ArrayRef(Values).take_front(Entry.Buffers.size()),
                      std::mem_fn(&Numbers::size));
    if (Given != Entry.Buffers)
      return createStringError("the buffers and sizes do not suit reference '" +
                               Name + "'");
    if (Entry.IsProduct)
      for (const Numbers &Buffer :
           ArrayRef(Values).take_front(Given.size() - 1)) {
        std::vector<float> &Decoded = P.In.emplace_back(Buffer.size());
        for (size_t I = 0; I < Decoded.size(); ++I)
          Decoded[I] = Buffer[I];
      }
    return Reference{Given.size() - 1, Entry.RowLength,
                     std::bind_front(Entry.ComputeRow, std::move(P))};
  }
  return createStringError("there is no reference '" + Name + "'");
}

} // namespace forge::bench
