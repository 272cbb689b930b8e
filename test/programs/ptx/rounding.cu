// Floating-point arithmetic and conversions are exact in every rounding mode,
// with every saturation, and with flushing.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} families %t
// PTX flushes only where it says so, whatever the flags.
// RUN: forge-cc -ftz=true -DFLUSHES %s -o %t
// RUN: %{run-on} gfx90a,gfx950,gfx1201 %t 200

#include "Inputs/formats.cuh"
#include <limits>

template <class Integer, class From>
static Integer saturate(From X, Mode M) {
  using Limits = std::numeric_limits<Integer>;
  if (X != X)
    return sizeof(X) == 8 || sizeof(Integer) == 8
               ? 1ULL << (8 * sizeof(Integer) - 1)
               : 0;
  return std::min<Real>(std::max<Real>(toInteger(X.value(), M), Limits::min()),
                        Limits::max());
}

static Real minimum(Real X, Real Y) {
  return X == Y ? (std::signbit(X) ? X : Y) : fminl(X, Y);
}

static f32 toTf32(f32 X, Mode M, bool TiesAway, bool Finite) {
  Real Nudge = TiesAway ? 1 + 0x1p-40L : 1;
  auto Rounded = Format<u32, 8, 10>::round(X.value() * Nudge, M);
  return f32::round((Finite ? Rounded.finite() : Rounded).value());
}

/// e4m3 has no infinity, and its top exponent holds numbers up to 448.
static u8 toFloat8(Real X, bool IsE4M3) {
  if (X != X)
    return 0x7f;
  if (!IsE4M3)
    return Format<u8, 5, 2>::round(X).finite().Bits;
  Real Size = std::min(fabsl(X), 448.0L);
  int Bits = Size < 128 ? Format<u8, 4, 3>::round(Size).Bits
                        : Format<u8, 4, 3>::round(Size / 4).Bits + 16;
  return std::signbit(X) << 7 | Bits;
}

#define ROUNDED(M, F, Constraint, Opcode, Operands, ...)                       \
  CHECK_FLOAT(F, Constraint, Opcode "." #M "." #F Operands,                    \
              F::round(exactly(M, [&] { return __VA_ARGS__; }), M))
#define ARITHMETIC(F, Constraint)                                              \
  EACH_MODE(ROUNDED, F, Constraint, "add", BINARY, A.value() + B.value());     \
  EACH_MODE(ROUNDED, F, Constraint, "sub", BINARY, A.value() - B.value());     \
  EACH_MODE(ROUNDED, F, Constraint, "mul", BINARY, A.value() * B.value());     \
  EACH_MODE(ROUNDED, F, Constraint, "div", BINARY, A.value() / B.value());     \
  EACH_MODE(ROUNDED, F, Constraint, "sqrt", UNARY, sqrtl(A.value()));          \
  EACH_MODE(ROUNDED, F, Constraint, "fma", TERNARY,                            \
            fmal(A.value(), B.value(), C.value()))
#define CONVERT(M, F, Constraint, From, Exact)                                 \
  CHECK_FLOAT(F, Constraint, "cvt." #M "." #F From, F::round(Exact, M))
#define TO_INTEGER(M, Integer, Constraint, From)                               \
  CHECK_PTX(Integer, Constraint, "cvt." #M "i." #Integer From UNARY,           \
            saturate<Integer>(A, M))
#define TO_INTEGRAL(M, F, Constraint)                                          \
  CHECK_FLOAT(F, Constraint, "cvt." #M "i." #F "." #F UNARY,                   \
              F::round(toInteger(A.value(), M)))
#define FLOAT(...) CHECK_FLOAT(f32, "r", __VA_ARGS__)
#define HALF(...) CHECK_FLOAT(f16, "h", __VA_ARGS__)

#define OPERANDS "r"(A.Bits), "r"(B.Bits), "r"(C.Bits)
struct Floats {
  static __host__ __device__ void run(Results &R, f32 A, f32 B, f32 C) {
    ARITHMETIC(f32, "r");
    EACH_MODE(CONVERT, f16, "h", ".f32" UNARY, A.value());
    EACH_MODE(CONVERT, bf16, "h", ".f32" UNARY, A.value());
    EACH_MODE(TO_INTEGER, s32, "r", ".f32");
    EACH_MODE(TO_INTEGRAL, f32, "r");
    TO_INTEGER(rn, u32, "r", ".f32");
    TO_INTEGER(rp, u64, "l", ".f32");
    TO_INTEGER(rm, s16, "h", ".f32");
    FLOAT("mul.rp.ftz.f32" BINARY,
          f32::round(A.flushed().value() * B.flushed().value(), rp).flushed());
    FLOAT("add.sat.f32" BINARY, f32::round(clampToUnit(A.value() + B.value())));
    FLOAT("neg.ftz.f32" UNARY, f32::round(-A.flushed().value()));
    FLOAT("copysign.f32" BINARY, f32::round(copysignl(B.value(), A.value())));
    FLOAT("min.f32" BINARY, f32::round(minimum(A.value(), B.value())));
    FLOAT("max.NaN.xorsign.abs.f32" BINARY,
          f32::round(A != A || B != B
                         ? NAN
                         : fmaxl(fabsl(A.value()), fabsl(B.value())) *
                               ((A.Bits ^ B.Bits) >> 31 ? -1 : 1)));
    FLOAT("set.ltu.ftz.f32.f32" BINARY,
          f32::round(!(A.flushed().value() >= B.flushed().value())));
    FLOAT(".reg .pred p; testp.normal.f32 p, %1; selp.f32 %0, 2.5, 0f80000000, "
          "p;",
          f32::round(std::isfinite(A.value()) && !(A != A.flushed()) ? 2.5
                                                                     : -0.0));
    FLOAT("cvt.rna.tf32.f32" UNARY, toTf32(A, rn, true, false));
    FLOAT("cvt.rn.satfinite.tf32.f32" UNARY, toTf32(A, rn, false, true));
    FLOAT("cvt.rz.tf32.f32" UNARY, toTf32(A, rz, false, false));
    HALF("cvt.rn.satfinite.f16.f32" UNARY, f16::round(A.value()).finite());
    HALF(".reg .b32 t; cvt.rz.relu.f16x2.f32 t, %1, %2; mov.b32 {_, %0}, t;",
         f16::round(relu(A.value()), rz));
    CHECK_PTX(u16, "h", "cvt.rn.satfinite.e4m3x2.f32" BINARY,
              toFloat8(A.value(), true) << 8 | toFloat8(B.value(), true));
    CHECK_PTX(u16, "h", "cvt.rn.satfinite.relu.e5m2x2.f32" BINARY,
              toFloat8(relu(A.value()), false) << 8 |
                  toFloat8(relu(B.value()), false));
    CHECK(
        f32, as<f32>(__fmaf_ieee_ru(as<float>(A), as<float>(B), as<float>(C))),
        f32::round(
            exactly(rp, [&] { return fmal(A.value(), B.value(), C.value()); }),
            rp));
#ifndef FLUSHES
    CHECK(f32, as<f32>(__fadd_rd(as<float>(A), as<float>(B))),
          f32::round(exactly(rm, [&] { return A.value() + B.value(); }), rm));
    CHECK(f32, as<f32>(__frcp_ru(as<float>(A))), f32::round(1 / A.value(), rp));
    CHECK(f32, as<f32>(__frsqrt_rn(as<float>(A))),
          f32::round(1 / sqrtl(A.value())));
#endif
    CHECK(s32, __nvvm_f2i_rp_ftz(as<float>(A)), saturate<s32>(A.flushed(), rp));
  }
};

#undef OPERANDS
#define OPERANDS "l"(A.Bits), "l"(B.Bits), "l"(C.Bits)
struct Doubles {
  static __host__ __device__ void run(Results &R, f64 A, f64 B, f64 C) {
    ARITHMETIC(f64, "l");
    EACH_MODE(CONVERT, f32, "r", ".f64" UNARY, A.value());
    EACH_MODE(CONVERT, f16, "h", ".f64" UNARY, A.value());
    CONVERT(rn, bf16, "h", ".f64" UNARY, A.value());
    EACH_MODE(TO_INTEGER, s64, "l", ".f64");
    TO_INTEGER(rz, u32, "r", ".f64");
  }
};

#undef OPERANDS
#define OPERANDS "l"(A)
struct Integers {
  static __host__ __device__ void run(Results &R, u64 A, u64, u64) {
    EACH_MODE(CONVERT, f64, "l", ".s64" UNARY, s64(A));
    EACH_MODE(CONVERT, f32, "r", ".u64" UNARY, A);
    EACH_MODE(CONVERT, f32, "r", ".s32" UNARY, s32(A));
    EACH_MODE(CONVERT, f16, "h", ".s32" UNARY, s32(A));
    EACH_MODE(CONVERT, bf16, "h", ".s64" UNARY, s64(A));
    CONVERT(rn, f16, "h", ".u64" UNARY, A);
    CONVERT(rz, f16, "h", ".u16" UNARY, u16(A));
    CONVERT(rn, bf16, "h", ".u32" UNARY, u32(A));
  }
};

#undef OPERANDS
#define OPERANDS "h"(A.Bits), "h"(B.Bits), "h"(C.Bits)
#define HALF_ARITHMETIC(F)                                                     \
  ROUNDED(rn, F, "h", "add", BINARY, A.value() + B.value());                   \
  ROUNDED(rn, F, "h", "mul", BINARY, A.value() * B.value());                   \
  ROUNDED(rn, F, "h", "fma", TERNARY, fmal(A.value(), B.value(), C.value()));  \
  CHECK_FLOAT(F, "h", "min." #F BINARY,                                        \
              F::round(minimum(A.value(), B.value())));                        \
  CHECK_FLOAT(F, "h", "set.neu." #F "." #F BINARY, F::round(A != B));          \
  EACH_MODE(TO_INTEGRAL, F, "h");                                              \
  TO_INTEGER(rn, s32, "r", "." #F)

struct Halves {
  static __host__ __device__ void run(Results &R, f16 A, f16 B, f16 C) {
    HALF_ARITHMETIC(f16);
    CONVERT(rp, bf16, "h", ".f16" UNARY, A.value());
    HALF("sub.sat.f16" BINARY, f16::round(clampToUnit(A.value() - B.value())));
    HALF("mul.ftz.f16" BINARY,
         f16::round(A.flushed().value() * B.flushed().value()).flushed());
  }
};

struct BFloats {
  static __host__ __device__ void run(Results &R, bf16 A, bf16 B, bf16 C) {
    HALF_ARITHMETIC(bf16);
    CONVERT(rz, f16, "h", ".bf16" UNARY, A.value());
  }
};

int main(int Argc, char **Argv) {
  int Count = sampleCount(Argc, Argv);
  // The ends of the integer types and of the narrower formats, and ties there.
  auto WithLimits = [&](auto Zero) {
    using F = decltype(Zero);
    auto Inputs = combine(F::edges(), Count, F::drawThree);
    for (Real Limit :
         {0x1p-25L, 0x1p-10L, 464.0L, 61440.0L, 65520.0L, 0x1p15L, 0x1p31L,
          0x1p32L, 0x1p63L, 0x1p64L, 0x1.ffp127L, 0x1.ffep127L, 0x1p-150L})
      for (u64 Near : {-1, 0, 1})
        for (u64 Sign : {u64(0), F::Sign})
          Inputs.push_back(
              {(F::round(Limit).Bits + Near) ^ Sign, F::draw(), 0});
    return Inputs;
  };
  check<Floats, f32>(WithLimits(f32()));
  check<Doubles, f64>(WithLimits(f64()));
  check<Halves, f16>(combine(f16::edges(), Count, f16::drawThree));
  check<BFloats, bf16>(combine(bf16::edges(), Count, bf16::drawThree));
  check<Integers, u64>(combine({0, 65519, 65520, 1ULL << 63, ~0ULL}, Count, [] {
    u64 X = (Random() >> Random() % 64 & ~0ULL << Random() % 64) + Random() % 3;
    return Operands{Random() % 2 ? X : -X};
  }));
  return verdict();
}
