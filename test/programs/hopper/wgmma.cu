// wgmma in every swizzle mode and orientation, with A in shared memory and in
// registers, dense and sparse.
// RUN: forge-cc -arch=sm_90a --extended-lambda %s -o %t
// RUN: %{run-on} gfx942,gfx1100,gfx1201 %t 2>&1 | FileCheck %s
// CHECK: wgmma was given a malformed descriptor

#include "Inputs/Warpgroup.cuh"

constexpr int N = 24, Threads = 256, OperandBytes = 16384;

struct Thread {
  uint32_t A[4], D[N / 2], Metadata;
};

struct Operands {
  uint8_t Bytes[2 * OperandBytes];
  uint64_t OfA, OfB;
  int Accumulates;
};

#define D6 "{%0, %1, %2, %3, %4, %5}, "
#define D12 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11}, "
#define SHARED "%16, %17, "
#define REGISTERS "{%12, %13, %14, %15}, %17, "
#define WGMMA(Modifiers, Operands)                                             \
  Modifiers, [] __device__(Thread &T, uint64_t A, uint64_t B,                  \
                           int Accumulates) {                                  \
    uint32_t *D = T.D;                                                         \
    asm volatile(                                                              \
        "{ .reg .pred p; setp.ne.b32 p, %18, 0; wgmma.fence.sync.aligned;"     \
        "wgmma.mma_async.sync.aligned." Modifiers " " Operands ";"             \
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }"  \
        : "+r"(D[0]), "+r"(D[1]), "+r"(D[2]), "+r"(D[3]), "+r"(D[4]),          \
          "+r"(D[5]), "+r"(D[6]), "+r"(D[7]), "+r"(D[8]), "+r"(D[9]),          \
          "+r"(D[10]), "+r"(D[11])                                             \
        : "r"(T.A[0]), "r"(T.A[1]), "r"(T.A[2]), "r"(T.A[3]), "l"(A), "l"(B),  \
          "r"(Accumulates), "r"(T.Metadata)                                    \
        : "memory");                                                           \
  }

// Only the second warpgroup multiplies. Once its wait is over, any one of its
// threads may overwrite the operands.
template <typename Body>
__global__ void run(const Operands *Given, Thread *All, Body Multiply) {
  __shared__ __align__(1024) uint4 Memory[2 * OperandBytes / 16];
  for (int I = threadIdx.x; I < std::size(Memory); I += Threads)
    Memory[I] = reinterpret_cast<const uint4 *>(Given->Bytes)[I];
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  if (threadIdx.x < 128)
    return;
  uint64_t Base = __cvta_generic_to_shared(Memory) >> 4;
  if (threadIdx.x >= 224)
    for (long Start = clock64(); clock64() - Start < 3000;)
      ;
  __syncwarp();
  Multiply(All[threadIdx.x - 128], Given->OfA + Base, Given->OfB + Base,
           Given->Accumulates);
  if (threadIdx.x == 128)
    for (int I = 0; I < 64; ++I)
      Memory[OperandBytes / 16 + I] = {};
}

struct Case {
  Format D, A, B;
  int K;
  bool TransposesA = false, TransposesB = false;
  int Sign = 1, Selector = -1;
  bool EndsWithFault = false;
};

template <typename Body>
void check(const char *Name, Body Multiply, Case Of) {
  auto *Given = allocate<Operands>(1);
  auto *All = allocate<Thread>(128);
  bool IsSparse = Of.Selector >= 0;
  int Each = 32 / Of.D.Bits;
  for (int Span : {16, 32, 64, 128}) {
    if (Span == 32 && IsSparse)
      continue;
    Matrix A(Of.A, 64, IsSparse ? Of.K / 2 : Of.K), B(Of.B, N, Of.K),
        C(Of.D, 64, N);
    Sparsity Kept(Of.A, 64, Of.K);
    for (uint32_t &Code : C.Codes)
      Code %= Of.D.Exponent ? ~0U : 3000;
    // As in a main loop, K may start in the middle of a row.
    int Skipped = Span == 128 ? 64 : 0;
    Given->OfA = place(A, Given->Bytes, Of.TransposesA ? 0 : Skipped, Span,
                       Of.TransposesA);
    Given->OfB =
        place(B, Given->Bytes, OperandBytes + (Of.TransposesB ? 0 : Skipped),
              Span, Of.TransposesB);
    Given->Accumulates = Span != 64;
    for (int T = 0; T < 128; ++T) {
      for (int I = 0; I < 4; ++I)
        All[T].A[I] = A.asA(T % 32, I, T / 32 * 16);
      for (int I = 0; I < N / 2; I += Each)
        All[T].D[I / Each] = C.word(rowOf(T, I), columnOf(T, I) / Each);
      if (IsSparse)
        All[T].Metadata = Kept.metadata(T % 32, Of.Selector, T / 32 * 16);
    }
    run<<<1, Threads>>>(Given, All, Multiply);
    finish();
    for (int T = 0; T < 128; ++T)
      for (int I = 0; I < N / 2; ++I) {
        int Row = rowOf(T, I), Column = columnOf(T, I);
        double Want = Given->Accumulates * C(Row, Column);
        for (int J = 0; J < A.Columns; ++J)
          Want += Of.Sign * A(Row, J) *
                  B(Column, IsSparse ? Kept.columnOf(Row, J) : J);
        uint32_t Word = All[T].D[I / Each];
        double Got =
            Of.D.valueOf(Each == 2 ? Word >> I % 2 * 16 & 0xffff : Word);
        expect(Name, Span, 16 * Got,
               16 * (Each == 2 ? nearestHalf(Want) : Want));
      }
  }
  if (!Of.EndsWithFault)
    return;
  Given->OfB += 2 * OperandBytes / 16;
  run<<<1, Threads>>>(Given, All, Multiply);
  EXPECT(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

int main() {
  check(WGMMA("m64n24k16.f32.f16.f16", D12 SHARED "p, 1, 1, 0, 0"),
        {F32, F16, F16, 16});
  check(WGMMA("m64n24k16.f32.bf16.bf16", D12 SHARED "p, -1, 1, 1, 1"),
        {F32, BF16, BF16, 16, true, true, -1});
  check(WGMMA("m64n24k16.f16.f16.f16", D6 REGISTERS "p, -1, -1, 1"),
        {F16, F16, F16, 16, false, true});
  check(WGMMA("m64n24k8.f32.tf32.tf32", D12 SHARED "p, 1, -1"),
        {F32, F32, F32, 8, false, false, -1});
  check(WGMMA("m64n24k32.f32.e4m3.e5m2", D12 REGISTERS "p, 1, 1"),
        {F32, E4M3, E5M2, 32});
  check(WGMMA("m64n24k32.s32.s8.u8.satfinite", D12 SHARED "p"),
        {S32, S8, U8, 32});
  check(WGMMA("sp.m64n24k32.f32.f16.f16", D12 SHARED "%19, 1, p, 1, 1, 0, 0"),
        {F32, F16, F16, 32, false, false, 1, 1});
  check(WGMMA("sp.m64n24k64.s32.s8.s8", D12 REGISTERS "%19, 0, p"),
        {S32, S8, S8, 64, false, false, 1, 0, /*EndsWithFault=*/true});
  return verdict();
}
