// Integer, bit and video instructions and functions, against the PTX ISA's
// pseudo-code.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} families %t

#include "Inputs/harness.cuh"

using Wide = __int128;

static Wide clamp(Wide X, int Bits, bool Signed) {
  Wide Max = (Wide(1) << (Bits - Signed)) - 1;
  return std::min(std::max(X, Signed ? -Max - 1 : 0), Max);
}

static s64 field(u64 X, int Index, int Bits, bool Signed) {
  X = X >> Index * Bits << (64 - Bits);
  return Signed ? s64(X) >> (64 - Bits) : X >> (64 - Bits);
}

static u32 bfind(u64 X, int Top, bool Signed, bool ShiftAmount) {
  if (Signed && X >> Top & 1)
    X = ~X;
  for (int I = Top; I >= 0; --I)
    if (X >> I & 1)
      return ShiftAmount ? Top - I : I;
  return ~0U;
}

static u32 fns(u32 Mask, int Base, s32 Offset) {
  if (Offset == 0)
    return Mask >> Base & 1 ? Base : ~0U;
  s64 Count = std::abs(s64(Offset));
  for (int At = Base; At >= 0 && At < 32; At += Offset > 0 ? 1 : -1)
    if (Mask >> At & 1 && --Count == 0)
      return At;
  return ~0U;
}

static u64 bfe(u64 X, u8 At, u8 Length, int Top, bool Signed) {
  u64 Fill = Signed && Length ? X >> std::min(At + Length - 1, Top) & 1 : 0;
  u64 Result = 0;
  for (int I = 0; I <= Top; ++I)
    Result |= (I < Length && At + I <= Top ? X >> (At + I) & 1 : Fill) << I;
  return Result;
}

static u64 bfi(u64 Field, u64 Into, u8 At, u8 Length, int Top) {
  for (int I = 0; I < Length && At + I <= Top; ++I)
    Into ^= ((Into >> (At + I) ^ Field >> I) & 1) << (At + I);
  return Into;
}

static u32 prmt(u32 A, u32 B, u32 Selector) {
  u32 Result = 0;
  for (int I = 0; I < 4; ++I, Selector >>= 4) {
    s8 Byte = (u64(B) << 32 | A) >> 8 * (Selector & 7);
    Result |= u32(u8(Selector & 8 ? Byte >> 7 : Byte)) << 8 * I;
  }
  return Result;
}

/// \p Source gives the byte that goes to place I when the selector is S.
template <class Function>
static u32 prmtMode(u32 A, u32 B, u32 C, Function Source) {
  u32 Selector = 0;
  for (int I = 0; I < 4; ++I)
    Selector |= (Source(I, int(C & 3)) & 7) << 4 * I;
  return prmt(A, B, Selector);
}

static u32 dot(u32 A, u32 B, int Bits, bool SignedA, bool SignedB) {
  u32 Sum = 0;
  for (int I = 0; I < 32 / Bits; ++I)
    Sum += field(A, I, Bits, SignedA) * field(B, I, 8, SignedB);
  return Sum;
}

template <class Function>
static u32 simd(u32 A, u32 B, int Bits, bool Signed, Function Each) {
  u32 Result = 0;
  for (int I = 0; I < 32 / Bits; ++I)
    Result |= field(Each(field(A, I, Bits, Signed), field(B, I, Bits, Signed)),
                    0, Bits, false)
              << I * Bits;
  return Result;
}

#define OPERANDS "r"(A), "r"(B), "r"(C)
#define WORD(...) CHECK_PTX(u32, "r", __VA_ARGS__)
#define LONG(...) CHECK_PTX(u64, "l", __VA_ARGS__)
#define SIMD(Bits, Signed, ...)                                                \
  simd(A, B, Bits, Signed, [](s64 X, s64 Y) -> s64 { return __VA_ARGS__; })
#define MODE(Name, ...)                                                        \
  WORD("prmt.b32." Name TERNARY,                                               \
       prmtMode(A, B, C, [](int I, int S) { return __VA_ARGS__; }))
#define LOP3(...)                                                              \
  CHECK_NAMED(                                                                 \
      "lop3 " #__VA_ARGS__, u32, ({                                            \
        constexpr u8 Table = [](u8 A, u8 B, u8 C) {                            \
          return u8(__VA_ARGS__);                                              \
        }(0xf0, 0xcc, 0xaa);                                                   \
        u32 D;                                                                 \
        asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(D) : OPERANDS, "n"(Table));  \
        D;                                                                     \
      }),                                                                      \
      __VA_ARGS__)

struct Words {
  static __host__ __device__ void run(Results &R, u32 A, u32 B, u32 C) {
    [[maybe_unused]] s64 SA = s32(A), SB = s32(B), SC = s32(C);
    WORD("add.sat.s32" BINARY, clamp(SA + SB, 32, true));
    WORD("sub.s32.sat" BINARY, clamp(SA - SB, 32, true));
    WORD("mul.hi.s32" BINARY, SA * SB >> 32);
    LONG("mul.wide.u32" BINARY, u64(A) * B);
    LONG("mad.wide.s32 %0, %1, %2, -5;", SA * SB - 5);
    WORD("mad.hi.sat.s32" TERNARY, clamp((SA * SB >> 32) + SC, 32, true));
    WORD("mul24.lo.s32" BINARY, field(A, 0, 24, true) * field(B, 0, 24, true));
    WORD("mad24.hi.u32" TERNARY,
         (field(A, 0, 24, false) * field(B, 0, 24, false) >> 16) + C);
    WORD("div.s32" BINARY, B ? SA / SB : -1);
    WORD("rem.u32" BINARY, B ? A % B : -1);
    WORD("abs.s32" UNARY, std::abs(SA));
    WORD("min.u32" BINARY, std::min(A, B));
    WORD("max.relu.s32" BINARY, std::max<s64>(std::max(SA, SB), 0));
    WORD("sad.s32" TERNARY, std::abs(SA - SB) + C);
    WORD("dp4a.s32.s32" TERNARY, dot(A, B, 8, true, true) + C);
    WORD("dp4a.u32.u32" TERNARY, dot(A, B, 8, false, false) + C);
    WORD("dp4a.u32.s32" TERNARY, dot(A, B, 8, false, true) + C);
    WORD("dp4a.s32.u32" TERNARY, dot(A, B, 8, true, false) + C);
    WORD("dp2a.lo.s32.u32" TERNARY, dot(A, B, 16, true, false) + C);
    WORD("dp2a.hi.u32.s32" TERNARY, dot(A, B >> 16, 16, false, true) + C);
    WORD("add.cc.u32 %0, %1, %2; addc.cc.u32 %0, %3, 0; addc.u32 %0, %0, 0;",
         C + ((u64(A) + B) >> 32) + ((C + ((u64(A) + B) >> 32)) >> 32));
    WORD("sub.cc.u32 %0, %1, %2; subc.cc.u32 %0, %3, 0; subc.u32 %0, 0, 0;",
         -(A < B && C == 0));
    WORD("sub.cc.u32 %0, %1, %2; addc.u32 %0, %3, 0;", C + (A >= B));
    WORD("add.cc.u32 %0, %1, %2; subc.u32 %0, %3, 0;", C - (A + B >= A));
    WORD(".reg .u32 s; add.u32 s, %2, %3; add.cc.u32 %0, %1, %2; "
         "addc.cc.u32 s, s, 0; addc.u32 %0, s, s;",
         2 * (B + C + (A + B < A)) + (B + C == ~0U && A + B < A));
    WORD("mad.lo.cc.u32 %0, %1, %2, %3; madc.hi.u32 %0, %1, %2, 0;",
         (u64(A) * B + C) >> 32);

    WORD("shl.b32" BINARY, B < 32 ? A << B : 0);
    WORD("shr.u32" BINARY, B < 32 ? A >> B : 0);
    WORD("shr.s32" BINARY, SA >> std::min(B, 31U));
    WORD("shf.l.clamp.b32" TERNARY,
         (u64(B) << 32 | A) << std::min(C, 32U) >> 32);
    WORD("shf.r.clamp.b32" TERNARY, (u64(B) << 32 | A) >> std::min(C, 32U));
    WORD("shf.l.wrap.b32" TERNARY, (u64(B) << 32 | A) << C % 32 >> 32);
    WORD("cnot.b32" UNARY, !A);
    WORD("bfind.s32" UNARY, bfind(A, 31, true, false));
    WORD("bfind.shiftamt.u32" UNARY, bfind(A, 31, false, true));
    WORD(".reg .b32 t; and.b32 t, %2, 31; fns.b32 %0, %1, t, %3;",
         fns(A, B % 32, C));
    WORD("bfe.u32" TERNARY, bfe(A, B, C, 31, false));
    WORD("bfe.s32" TERNARY, bfe(A, B, C, 31, true));
    WORD("bfi.b32 %0, %1, 0x9abcdef1, %2, %3;", bfi(A, 0x9abcdef1, B, C, 31));
    WORD("szext.clamp.s32" BINARY, bfe(A, 0, std::min(B, 32U), 31, true));
    WORD("szext.wrap.u32" BINARY, bfe(A, 0, B % 32, 31, false));
    WORD("bmsk.clamp.b32" BINARY,
         bfi(~0U, 0, std::min(A, 32U), std::min(B, 32U), 31));
    WORD("bmsk.wrap.b32" BINARY, bfi(~0U, 0, A % 32, B % 32, 31));
    WORD("prmt.b32" TERNARY, prmt(A, B, C));
    WORD("prmt.b32 %0, %1, %2, 0x5b09;", prmt(A, B, 0x5b09));
    MODE("f4e", S + I);
    MODE("b4e", S - I);
    MODE("rc8", S);
    MODE("ecl", std::max(I, S));
    MODE("ecr", std::min(I, S));
    MODE("rc16", S % 2 * 2 + I % 2);
    LOP3((A & B) | C);
    LOP3((A & B) | (~A & C));
    LOP3((A & B) | (A & C) | (B & C));
    LOP3(~(A ^ B ^ C));
    LOP3(((A & B) | C) ^ A);
    LOP3(~A & ~C);

    WORD("set.lt.u32.s32" BINARY, -(SA < SB));
    WORD("set.hs.f32.u32" BINARY, as<u32>(float(A >= B)));
    WORD(".reg .pred p, q; setp.gt.s32 q, %3, 0; setp.lo.xor.u32 p|q, %1, %2, "
         "!q;"
         "selp.b32 %0, 1, 0, p; @q add.s32 %0, %0, 2;",
         ((A < B) ^ (SC <= 0)) + 2 * ((A >= B) ^ (SC <= 0)));
    WORD("slct.b32.s32" TERNARY, SC >= 0 ? A : B);
    WORD("cvt.sat.u8.s32" UNARY, clamp(SA, 8, false));
    WORD("cvt.sat.s32.u32" UNARY, clamp(A, 32, true));
    WORD("cvt.s16.s8" UNARY, s8(A));
    WORD("cvt.pack.sat.s16.s32" BINARY,
         u16(clamp(SA, 16, true)) << 16 | u16(clamp(SB, 16, true)));
    WORD("cvt.pack.sat.u4.s32.b32" TERNARY,
         C << 8 | clamp(SA, 4, false) << 4 | clamp(SB, 4, false));
    WORD(".reg .b8 b<4>; mov.b32 {b0, b1, b2, _}, %1; mov.b32 %0, {b2, b0, 7, "
         "b1};",
         prmt(A, 7, 0x1402));

    WORD("vadd.u32.u32.u32.add" TERNARY, A + B + C);
    WORD("vsub.s32.u32.s32.sat.min %0, %1, %2.h1, %3;",
         std::min<Wide>(clamp(A - field(B, 1, 16, true), 32, true), SC));
    WORD("vabsdiff.u32.s32.s32.sat %0.b2, %1.b3, %2, %3;",
         bfi(clamp(std::abs(field(A, 3, 8, true) - SB), 8, false), C, 16, 8,
             31));
    WORD("vshl.u32.u32.u32.clamp.add" TERNARY,
         (u64(A) << std::min(B, 32U)) + C);
    WORD("vshr.s32.s32.u32.wrap" BINARY, SA >> B % 32);
    WORD("vset.s32.u32.lt.add" TERNARY, (SA < s64(B)) + C);
    WORD("vmad.s32.s32.u32.sat.shr7 %0, -%1.h0, %2, %3;",
         clamp((SC - field(A, 0, 16, true) * B) >> 7, 32, true));
    WORD("vmad.u32.u32.u32.po.shr15" TERNARY, (u64(A) * B + C + 1) >> 15);
    WORD("vsub4.s32.s32.s32.sat" TERNARY, SIMD(8, true, clamp(X - Y, 8, true)));
    WORD("vadd2.u32.u32.u32.sat" TERNARY,
         SIMD(16, false, clamp(X + Y, 16, false)));
    WORD("vavrg4.s32.s32.s32" TERNARY,
         SIMD(8, true, (X + Y + (X + Y >= 0)) >> 1));
    WORD("vset4.u32.u32.ge" TERNARY, SIMD(8, false, X >= Y));
    WORD("vabsdiff4.u32.u32.u32.add" TERNARY,
         dot(SIMD(8, false, std::abs(X - Y)), 0x01010101, 8, false, false) + C);
    WORD("vmax2.s32.s32.s32 %0.h1, %1.h30, %2.h01, %3;",
         bfi(std::max(field(B, 1, 16, true), field(A, 0, 16, true)), C, 16, 16,
             31));

    CHECK(u32, __byte_perm(A, B, C), prmt(A, B, C & 0x7777));
    CHECK(u32, __hadd(s32(A), s32(B)), (SA + SB) >> 1);
    CHECK(u32, __rhadd(A, B), (SA + SB + 1) >> 1);
    CHECK(u32, __uhadd(A, B), (u64(A) + B) >> 1);
    CHECK(u32, __urhadd(A, B), (u64(A) + B + 1) >> 1);
    CHECK(u32, __ffs(A), __builtin_ffs(A));
    CHECK(u32, __clz(A), 31 - bfind(A, 31, false, false));
    CHECK(u32, __usad(A, B, C), std::abs(s64(A) - s64(B)) + C);
    CHECK(u32, __vcmpeq4(A, B), SIMD(8, false, -(X == Y)));
    CHECK(u32, __nvvm_mulhi_ui(A, B), u64(A) * B >> 32);
  }
};

#undef OPERANDS
#define OPERANDS "l"(A), "l"(B), "l"(C), "r"(u32(B)), "r"(u32(C))

struct Longs {
  static __host__ __device__ void run(Results &R, u64 A, u64 B, u64 C) {
    LONG("mul.hi.s64" BINARY, Wide(s64(A)) * s64(B) >> 64);
    LONG("mad.lo.cc.u64 %0, %1, %2, %3; madc.hi.u64 %0, %1, %2, 0;",
         (static_cast<unsigned __int128>(A) * B + C) >> 64);
    LONG("rem.s64" BINARY, B ? Wide(s64(A)) % s64(B) : -1);
    LONG("shr.s64 %0, %1, %4;", s64(A) >> std::min(u32(B), 63U));
    LONG("shl.b64 %0, %1, %4;", u32(B) < 64 ? A << u32(B) : 0);
    LONG("bfe.s64 %0, %1, %4, %5;", bfe(A, B, C, 63, true));
    LONG("bfi.b64 %0, %1, -2, %4, %5;", bfi(A, -2, B, C, 63));
    WORD("bfind.s64" UNARY, bfind(A, 63, true, false));
    WORD("cvt.sat.s32.u64" UNARY, clamp(A, 32, true));
    CHECK(u32, __popcll(A), __builtin_popcountll(A));
    CHECK(u32, __ffsll(A), __builtin_ffsll(A));
    CHECK(u32, __clzll(__brevll(A)), A ? __builtin_ctzll(A) : 64);

    // A loop, in scopes that reuse a register's name and a label's.
    WORD(".reg .b64 x; .reg .pred p; mov.b64 x, %1; mov.u32 %0, 0;\n"
         "again: setp.eq.b64 p, x, 0; @p bra done; // lowest set bit\n"
         "  { .reg .b32 x; mov.u32 x, 3; bra.uni again; mov.u32 x, 9;\n"
         "    again: add.u32 %0, %0, x; }\n"
         "  { .reg .b64 t; sub.u64 t, x, 1; and.b64 x, x, t; } bra again;\n"
         "done:",
         3 * __builtin_popcountll(A));
    // The carry flag, registers and scopes pass between statements.
    CHECK_NAMED(
        "several statements", u64, ({
          u64 Low, High;
          asm volatile("{ .reg .pred odd;");
          asm volatile("setp.ne.u32 odd, %0, 0;" ::"r"(u32(C % 2)));
          asm volatile("add.cc.u64 %0, %1, %2;" : "=l"(Low) : "l"(A), "l"(B));
          asm volatile("addc.u64 %0, 0, 0;" : "=l"(High));
          asm volatile("@odd add.u64 %0, %0, %1; }" : "+l"(High) : "l"(Low));
          High;
        }),
        (A + B < A) + (C % 2 ? A + B : 0));
  }
};

int main(int Argc, char **Argv) {
  std::vector<u64> Edges;
  for (u64 Edge :
       {0ULL, 1ULL, 2ULL, 8ULL, 31ULL, 32ULL, 63ULL, 64ULL, 0x7fULL, 0x100ULL,
        0x7fffULL, 0x7fffffULL, 0x7fffffffULL, 0x7fffffffffffffffULL})
    Edges.insert(Edges.end(), {Edge, ~Edge});
  auto Draw = [] { return Random() % 3 ? Random() : Random() % 80 - 16; };
  auto Inputs = combine(Edges, sampleCount(Argc, Argv),
                        [&] { return Operands{Draw(), Draw(), Draw()}; });
  check<Words, u32>(Inputs);
  check<Longs, u64>(Inputs);
  return verdict();
}
