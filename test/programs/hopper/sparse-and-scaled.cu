// mma.sp in each shape and type, and sm_120's narrow and block-scaled kinds.
// RUN: forge-cc -arch=sm_120a --extended-lambda %s -o %t
// RUN: %{run-on} gfx942,gfx950,gfx1100,gfx1201 %t
// RUN: env FORGE_OPTIONS=--mapping=packed %{run-on} gfx950 %t
// RUN: env FORGE_OPTIONS=--mapping=wide %{run-on} gfx1201 %t
// RUN: forge-cc -arch=sm_120a --extended-lambda -ftz=true %s -o %t
// RUN: %{run-on} gfx90a %t

#include "Inputs/Elements.cuh"

struct Thread {
  uint32_t A[4], B[4], D[4], Metadata, ScaleA, ScaleB;
};

#define D2 "{%0, %1}, "
#define D4 "{%0, %1, %2, %3}, "
#define SHORT "{%4, %5}, {%8, %9}, "
#define DENSE "{%4, %5, %6, %7}, {%8, %9}, "
#define LONG "{%4, %5, %6, %7}, {%8, %9, %10, %11}, "
#define KERNEL(Text)                                                           \
  [] __device__(Thread &T) {                                                   \
    asm(Text ";"                                                               \
        : "+r"(T.D[0]), "+r"(T.D[1]), "+r"(T.D[2]), "+r"(T.D[3])               \
        : "r"(T.A[0]), "r"(T.A[1]), "r"(T.A[2]), "r"(T.A[3]), "r"(T.B[0]),     \
          "r"(T.B[1]), "r"(T.B[2]), "r"(T.B[3]), "r"(T.Metadata),              \
          "r"(T.ScaleA), "r"(T.ScaleB));                                       \
  }
#define MMA(Modifiers, D, Inputs, Rest)                                        \
  #Modifiers,                                                                  \
      KERNEL("mma.sync.aligned.row.col." Modifiers " " D Inputs D##C Rest)
#define D2C "{%0, %1}"
#define D4C "{%0, %1, %2, %3}"
#define SPARSE(Selector) ", %12, " #Selector
#define SCALES(Byte) ", {%13}, {" #Byte ", 1}, {%14}, {" #Byte ", 3}"

template <typename Body>
__global__ void run(Thread *Threads, Body Multiply) {
  Multiply(Threads[threadIdx.x]);
}

struct Case {
  Format D, A, B;
  int K;
  /// -1 if A is dense.
  int Selector = -1;
  /// The scales of a row, and the byte of the first.
  int Blocks = 0, FirstByte = 0;
  bool Saturates = false;
};

template <typename Body>
void check(const char *Name, Body Multiply, Case Of) {
  bool IsSparse = Of.Selector >= 0;
  Matrix A(Of.A, 16, IsSparse ? Of.K / 2 : Of.K), B(Of.B, 8, Of.K),
      C(Of.D, 16, 8);
  Sparsity Kept(Of.A, 16, Of.K);
  // Only plain mma.sp of 16 bits or of integers may have descending positions.
  if (!strstr(Name, "ordered") && (Of.A.Bits == 16 || !Of.A.Exponent))
    for (int &Nibble : Kept.Nibbles)
      Nibble = Random() % 2 ? Nibble : Nibble >> 2 | (Nibble & 3) << 2;
  for (uint32_t &Code : C.Codes)
    if (!Of.D.Exponent)
      Code = Of.Saturates ? INT32_MAX - Code % 3000 : Code % 3000;
  // Four blocks have ue4m3 scales. The ue8m0s cancel, from far out of a half's
  // range.
  auto CodeOf = [&](bool OfA, int Row, int Block) -> uint32_t {
    int Varied = (Row * 5 + Block * 3 + OfA) % 4;
    return Of.Blocks == 4 ? 0x34 + 4 * Varied : (OfA ? 245 : 7) + Varied;
  };
  auto ScaleOf = [&](bool OfA, int Row, int Column) {
    uint32_t Code = CodeOf(OfA, Row, Column * Of.Blocks / Of.K);
    return !Of.Blocks       ? 1
           : Of.Blocks == 4 ? E4M3.valueOf(Code)
                            : ldexp(1, int(Code) - 127);
  };
  auto ScaleWord = [&](bool OfA, int Row) {
    uint32_t Word = 0;
    for (int Block = 0; Block < Of.Blocks; ++Block)
      Word |= CodeOf(OfA, Row, Block) << 8 * (Of.FirstByte + Block);
    return Word;
  };

  int Each = 32 / Of.D.Bits;
  // The other warp of a packed wave has only zeros.
  Thread *Both = allocate<Thread>(64), *Threads = Both + Random() % 2 * 32;
  for (int Lane = 0; Lane < 32; ++Lane) {
    Thread &T = Threads[Lane];
    for (int I = 0; I < A.Columns * Of.A.Bits / 64; ++I)
      T.A[I] = A.asA(Lane, I);
    for (int I = 0; I < Of.K * Of.B.Bits / 128; ++I)
      T.B[I] = B.asB(Lane, I);
    for (int I = 0; I < 4 / Each; ++I)
      T.D[I] = C.word(Lane / 4 + I * Each / 2 * 8,
                      (Lane % 4 * 2 + I * Each % 2) / Each);
    if (IsSparse)
      T.Metadata = Kept.metadata(Lane, Of.Selector);
    T.ScaleA =
        Lane % 4 >= 2 ? ScaleWord(true, Lane / 4 + Lane % 2 * 8) : Random();
    T.ScaleB = Lane % 4 == 3 ? ScaleWord(false, Lane / 4) : Random();
  }
  run<<<1, 64>>>(Both, Multiply);
  finish();

  for (int Lane = 0; Lane < 32; ++Lane)
    for (int I = 0; I < 4; ++I) {
      int Row = Lane / 4 + I / 2 * 8, Column = Lane % 4 * 2 + I % 2;
      double Want = C(Row, Column);
      for (int J = 0; J < A.Columns; ++J) {
        int At = IsSparse ? Kept.columnOf(Row, J) : J;
        Want += A(Row, J) * ScaleOf(true, Row, At) * B(Column, At) *
                ScaleOf(false, Column, At);
      }
      Want = Each == 2 ? nearestHalf(Want) : fmin(Want, INT32_MAX);
      uint32_t Word = Threads[Lane].D[I / Each];
      double Got = Of.D.valueOf(Each == 2 ? Word >> I % 2 * 16 & 0xffff : Word);
      expect(Name, 4 * Lane + I, 1024 * Got, 1024 * Want);
    }
}

/// The elements are 6 and 0.5, and the compiler knows the scales.
template <unsigned OfA, unsigned OfB>
__global__ void scaleExtremes(float *Out) {
  float D[4] = {};
  asm("mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1."
      "f32.ue8m0 "
      "{%0, %1, %2, %3}, {%4, %4, %4, %4}, {%4, %4}, {%0, %1, %2, %3}, %5, {0, "
      "0}, %6, {0, 0};"
      : "+f"(D[0]), "+f"(D[1]), "+f"(D[2]), "+f"(D[3])
      : "r"(0x71717171), "r"(OfA * 0x101), "r"(OfB * 0x101));
  Out[threadIdx.x] = D[threadIdx.x % 4];
}

/// Adds 32 products of ones, times 2^-140, to 2^-136.
__global__ void sumSubnormals(float *Out, unsigned Scale) {
  float D[4] = {0x1p-136F, 0x1p-136F, 0x1p-136F, 0x1p-136F};
  asm("mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.f32.e4m3."
      "e4m3.f32.ue8m0 {%0, %1, %2, %3}, {%4, %4, %4, %4}, {%4, %4}, "
      "{%0, %1, %2, %3}, %5, {0, 0}, %5, {0, 0};"
      : "+f"(D[0]), "+f"(D[1]), "+f"(D[2]), "+f"(D[3])
      : "r"(0x38383838), "r"(Scale));
  Out[threadIdx.x] = D[threadIdx.x % 4];
}

void checkExtremeScales() {
  float *Out = allocate<float>(5 * 32);
  sumSubnormals<<<1, 32>>>(Out + 128, 127 - 70);
  scaleExtremes<0, 0><<<1, 32>>>(Out);
  scaleExtremes<0, 254><<<1, 32>>>(Out + 32);
  scaleExtremes<254, 254><<<1, 32>>>(Out + 64);
  scaleExtremes<3, 255><<<1, 32>>>(Out + 96);
  finish();
  for (int Lane = 0; Lane < 32; ++Lane) {
    EXPECT(Out[Lane] == 0, true);
    EXPECT(Out[32 + Lane] == 32 * (36 + 0.25), true);
    EXPECT(Out[64 + Lane] == INFINITY, true);
    EXPECT(Out[128 + Lane] == 0x3p-136F, true);
    EXPECT(std::isnan(Out[96 + Lane]), true);
  }
}

int main() {
  checkExtremeScales();
  check(MMA("sp.m16n8k16.f32.f16.f16.f32", D4, SHORT, SPARSE(3)),
        {F32, F16, F16, 16, 3});
  check(MMA("sp.m16n8k32.f16.f16.f16.f16", D2, LONG, SPARSE(1)),
        {F16, F16, F16, 32, 1});
  check(MMA("sp::ordered_metadata.m16n8k32.f32.bf16.bf16.f32", D4, LONG,
            SPARSE(0)),
        {F32, BF16, BF16, 32, 0});
  check(MMA("sp.m16n8k8.f32.tf32.tf32.f32", D4, SHORT, SPARSE(2)),
        {F32, F32, F32, 8, 2});
  check(MMA("sp.m16n8k16.f32.tf32.tf32.f32", D4, LONG, SPARSE(1)),
        {F32, F32, F32, 16, 1});
  check(MMA("sp.m16n8k32.s32.u8.s8.s32", D4, SHORT, SPARSE(1)),
        {S32, U8, S8, 32, 1});
  check(MMA("sp.m16n8k64.satfinite.s32.s8.s8.s32", D4, LONG, SPARSE(0)),
        {S32, S8, S8, 64, 0, 0, 0, true});
  check(MMA("sp.m16n8k64.s32.s4.s4.s32", D4, SHORT, SPARSE(0)),
        {S32, S4, S4, 64, 0});
  check(MMA("sp.m16n8k128.s32.s4.s4.s32", D4, LONG, SPARSE(0)),
        {S32, S4, S4, 128, 0});
  check(MMA("sp.m16n8k64.f32.e4m3.e5m2.f32", D4, LONG, SPARSE(0)),
        {F32, E4M3, E5M2, 64, 0});

  check(MMA("kind::f8f6f4.m16n8k32.f32.e2m1.e3m2.f32", D4, DENSE, ""),
        {F32, E2M1, E3M2, 32});
  check(MMA("kind::f8f6f4.m16n8k32.f16.e2m3.e4m3.f16", D2, DENSE, ""),
        {F16, E2M3, E4M3, 32});
  check(MMA("kind::f8f6f4.sp::ordered_metadata.m16n8k64.f32.e5m2.e2m1.f32", D4,
            LONG, SPARSE(0)),
        {F32, E5M2, E2M1, 64, 0});
  check(MMA("kind::mxf8f6f4.block_scale.m16n8k32.f32.e4m3.e4m3.f32.ue8m0", D4,
            DENSE, SCALES(3)),
        {F32, E4M3, E4M3, 32, -1, 1, 3});
  check(MMA("kind::mxf8f6f4.sp::ordered_metadata.block_scale.scale_vec::1X."
            "m16n8k64.f32.e3m2.e2m1.f32.ue8m0",
            D4, LONG, SPARSE(0) SCALES(1)),
        {F32, E3M2, E2M1, 64, 0, 1, 1});
  check(MMA("kind::mxf4.block_scale.m16n8k64.f32.e2m1.e2m1.f32.ue8m0", D4,
            DENSE, SCALES(2)),
        {F32, PackedE2M1, PackedE2M1, 64, -1, 2, 2});
  check(MMA("kind::mxf4nvf4.block_scale.scale_vec::4X.m16n8k64.f32.e2m1.e2m1."
            "f32.ue4m3",
            D4, DENSE, SCALES(0)),
        {F32, PackedE2M1, PackedE2M1, 64, -1, 4});
  check(MMA("kind::mxf4nvf4.sp::ordered_metadata.block_scale.scale_vec::2X."
            "m16n8k128.f32.e2m1.e2m1.f32.ue8m0",
            D4, LONG, SPARSE(0) SCALES(0)),
        {F32, PackedE2M1, PackedE2M1, 128, 0, 2});
  check(MMA("kind::mxf4nvf4.sp::ordered_metadata.block_scale.scale_vec::4X."
            "m16n8k128.f32.e2m1.e2m1.f32.ue4m3",
            D4, LONG, SPARSE(0) SCALES(0)),
        {F32, PackedE2M1, PackedE2M1, 128, 0, 4});
  return verdict();
}
