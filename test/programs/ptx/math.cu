// The math library stays within the errors that CUDA's programming guide lists,
// in ulps from the correctly rounded result.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1100 %t

#include "Inputs/formats.cuh"

static Real sinPi(Real X) {
  Real Whole = nearbyintl(X), Sine = sinl(M_PIl * (X - Whole));
  return X == Whole && std::isfinite(X) ? copysignl(0, X)
         : fmodl(Whole, 2)              ? -Sine
                                        : Sine;
}

static Real cosPi(Real X) { return sinPi(0.5L - fmodl(fabsl(X), 2)) + 0; }

static Real erfcInverse(Real Y);
static Real erfInverse(Real Y) {
  if (!(fabsl(Y) <= 0.5))
    return copysignl(erfcInverse(1 - fabsl(Y)), Y);
  Real X = Y;
  for (int Step = 0; Step < 8 && X; ++Step)
    X -= (erfl(X) - Y) * expl(X * X) / M_2_SQRTPIl;
  return X;
}

static Real erfcInverse(Real Y) {
  if (!(Y > 0))
    return Y == 0 ? INFINITY : NAN;
  if (Y >= 0.5)
    return Y <= 1.5 ? erfInverse(1 - Y) : -erfcInverse(2 - Y);
  Real X = sqrtl(-logl(Y));
  for (int Step = 0; Step < 8; ++Step)
    X += logl(erfcl(X) / Y) * erfcl(X) * expl(X * X) / M_2_SQRTPIl;
  return X;
}

static Real besselI(int Order, Real X) {
  Real Term = Order ? X / 2 : 1, Sum = Term;
  for (int K = 1; K < 200; ++K)
    Sum += Term *= X * X / (4 * K * (K + Order));
  return Sum;
}

/// How many numbers of the format lie from one to the other.
template <class F>
static u64 distance(F Got, F Wanted) {
  if (same(Got, Wanted))
    return 0;
  if (Got != Got || Wanted != Wanted)
    return ~0ULL;
  if ((Got.Bits ^ Wanted.Bits) & F::Sign)
    return std::max<u64>(Got.Bits % F::Sign + Wanted.Bits % F::Sign, 1);
  return std::max(Got.Bits, Wanted.Bits) - std::min(Got.Bits, Wanted.Bits);
}

#ifdef __CUDA_ARCH__
#define WITHIN(Device, ...) R.record<T>(Device)
#else
/// Where the bound applies, the error must be within \p Ulps or \p Absolute.
#define WITHIN(Device, Exact, Applies, Ulps, Absolute)                         \
  if (F Got = R.take<F>(); Applies) {                                          \
    Real Wanted = Exact;                                                       \
    if (distance(Got, F::round(Wanted)) > (Ulps) &&                            \
        !(fabsl(Got.value() - Wanted) < (Absolute)))                           \
      fail(IsFloat ? "float " #Device : "double " #Device, R.In, Got.Bits,     \
           F::round(Wanted).Bits);                                             \
  }
#endif
#define ULPS_IF(Applies, Float, Double, Device, Exact)                         \
  WITHIN(Device, Exact, Applies, IsFloat ? Float : Double, 0)
#define ULPS(...) ULPS_IF(true, __VA_ARGS__)
#define STANDARD(Float, Double, Name) ULPS(Float, Double, Name(X), Name##l(X))
/// For a function that has no overload for float.
#define CALL(Name, ...)                                                        \
  (IsFloat ? T(Name##f(__VA_ARGS__)) : T(Name(__VA_ARGS__)))
#define BESSEL(Name)                                                           \
  WITHIN(CALL(Name, X), Name##l(X), fabsl(X) < 1e4, IsFloat ? 9 : 7,           \
         fabsl(X) < 8 ? 0 : Far)

template <class F, class T>
struct Library {
  static constexpr bool IsFloat = sizeof(T) == 4;
  static constexpr double Far = IsFloat ? 2.2e-6 : 5e-12;

  static __host__ __device__ void run(Results &R, T X, T Y, T Z) {
    [[maybe_unused]] int N = as<u32>(Z) * 2654435761U >> 24, Integer;
    [[maybe_unused]] T Sine, Cosine, Three[] = {X, Y, Z};
    ULPS(0, 0, sqrt(X), sqrt(X));
    STANDARD(1, 1, cbrt);
    STANDARD(2, 1, exp);
    STANDARD(2, 1, exp2);
    ULPS(2, 1, CALL(exp10, X), exp10l(X));
    STANDARD(1, 1, expm1);
    STANDARD(1, 1, log);
    STANDARD(1, 1, log2);
    STANDARD(2, 1, log10);
    STANDARD(1, 1, log1p);
    STANDARD(2, 2, sin);
    STANDARD(2, 2, cos);
    STANDARD(4, 2, tan);
    STANDARD(2, 2, asin);
    STANDARD(2, 2, acos);
    STANDARD(2, 2, atan);
    STANDARD(3, 2, sinh);
    STANDARD(2, 1, cosh);
    STANDARD(2, 1, tanh);
    STANDARD(3, 3, asinh);
    STANDARD(4, 3, acosh);
    STANDARD(3, 2, atanh);
    STANDARD(2, 2, erf);
    STANDARD(4, 5, erfc);
    STANDARD(5, 10, tgamma);
    STANDARD(0, 0, logb);
    STANDARD(0, 0, round);
    STANDARD(0, 0, rint);
    ULPS(2, 1, CALL(rsqrt, X), 1 / sqrtl(X));
    ULPS(1, 1, CALL(rcbrt, X), 1 / cbrtl(X));
    ULPS(1, 2, CALL(sinpi, X), sinPi(X));
    ULPS(1, 2, CALL(cospi, X), cosPi(X));
    ULPS(2, 2, (sincos(X, &Sine, &Cosine), Sine), sinl(X));
    ULPS(2, 2, Cosine, cosl(X));
    ULPS(3, 2, atan2(X, Y), atan2l(X, Y));
    ULPS(4, 2, pow(X, Y), powl(X, Y));
    ULPS(3, 2, hypot(X, Y), hypotl(X, Y));
    ULPS(2, 1, CALL(rhypot, X, Y), 1 / hypotl(X, Y));
    ULPS(3, 2, CALL(norm3d, X, Y, Z), hypotl(hypotl(X, Y), Z));
    ULPS(2, 1, CALL(rnorm3d, X, Y, Z), 1 / hypotl(hypotl(X, Y), Z));
    ULPS(3, 2, CALL(norm4d, X, Y, Z, X), hypotl(hypotl(X, Y), hypotl(Z, X)));
    ULPS(2, 1, CALL(rnorm4d, X, Y, Z, X),
         1 / hypotl(hypotl(X, Y), hypotl(Z, X)));
    ULPS(2, 5, CALL(erfinv, X), erfInverse(X));
    ULPS(4, 6, CALL(erfcinv, X), erfcInverse(X));
    ULPS(5, 8, CALL(normcdfinv, X), 0 - M_SQRT2l * erfcInverse(2.0L * X));
    // Beyond these ranges the references lose too many bits.
    ULPS_IF(fabsl(X) < 20, 4, 4, CALL(erfcx, X), expl(Real(X) * X) * erfcl(X));
    ULPS_IF(X > -20, 5, 5, CALL(normcdf, X), erfcl(-X / M_SQRT2l) / 2);
    ULPS_IF(fabsl(X) < 80, 6, 6, CALL(cyl_bessel_i0, X), besselI(0, X));
    ULPS_IF(fabsl(X) < 80, 6, 6, CALL(cyl_bessel_i1, X), besselI(1, X));
    ULPS_IF(!(X > (IsFloat ? -10.001 : -23.0001) && X < -2.2637), 6, 4,
            lgamma(X), lgammal(X));
    BESSEL(j0);
    BESSEL(j1);
    BESSEL(y0);
    BESSEL(y1);
    WITHIN(CALL(jn, N % 130, X), jnl(N % 130, X), fabsl(X) < 1e4, 0, Far);
    WITHIN(CALL(yn, N % 20, X), ynl(N % 20, X),
           X < 1e4 && (IsFloat || X > 1.5 * (N % 20)), 2 + 2.5 * (N % 20), Far);
    ULPS(0, 0, fmod(X, Y), fmodl(X, Y));
    ULPS(0, 0, fdim(X, Y), fdim(X, Y));
    ULPS(0, 0, nextafter(X, Y), nextafter(X, Y));
    ULPS(0, 0, ldexp(X, N - 140), ldexpl(X, N - 140));
    ULPS(0, 0, modf(X, &Sine), modf(X, &Sine));
    ULPS(0, 0, Sine, Sine);
    ULPS(0, 0, frexp(X, &Integer), frexp(X, &Integer));
    ULPS_IF(std::isfinite(X), 0, 0, Integer, frexp(X, &Integer) ? Integer : 0);
    ULPS(0, 0, remquo(X, Y, &Integer), remainderl(X, Y));
    ULPS_IF(std::isfinite(remquo(X, Y, &Integer)), 0, 0, Integer % 8,
            Integer % 8);
    CHECK(int, ilogb(X), X != X ? INT32_MIN : ilogb(X));
    ULPS_IF(fabsl(X) < 1e18, 0, 0, llround(X), T(llround(X)));
    ULPS_IF(fabsl(X) < 1e18, 0, 0, llrint(X), T(llrint(X)));
    CHECK(int, 4 * !!isinf(X) + 2 * !!isnan(X) + !!signbit(X),
          4 * std::isinf(X) + 2 * std::isnan(X) + std::signbit(X));
    // CUDA gives no bound for these.
    if constexpr (IsFloat) {
      ULPS(4, 4, normf(3, Three), hypotl(hypotl(X, Y), Z));
    } else {
      ULPS(4, 4, rnorm(3, Three), 1 / hypotl(hypotl(X, Y), Z));
    }
  }
};

#define OPERANDS "f"(X), "f"(Y)
#define PTX(Text)                                                              \
  ({                                                                           \
    float D;                                                                   \
    asm(Text : "=f"(D) : OPERANDS);                                            \
    D;                                                                         \
  })

struct Approximations {
  using F = f32;
  using T = float;
  static constexpr bool IsFloat = true;

  static __host__ __device__ void run(Results &R, float X, float Y, float) {
    WITHIN(__expf(X), expl(X), true, 2 + floorl(fminl(fabsl(1.173 * X), 1e3)),
           0);
    WITHIN(__exp10f(X), exp10l(X), true,
           2 + floorl(fminl(fabsl(2.97 * X), 1e3)), 0);
    WITHIN(__logf(X), logl(X), true, 3, X >= 0.5 && X <= 2 ? exp2(-21.41) : 0);
    WITHIN(__log2f(X), log2l(X), true, 2, X >= 0.5 && X <= 2 ? 0x1p-22 : 0);
    WITHIN(__sinf(X), sinl(X), fabsl(X) <= M_PI, 0, exp2(-21.41));
    WITHIN(__cosf(X), cosl(X), fabsl(X) <= M_PI, 0, exp2(-21.19));
    WITHIN(__fdividef(X, Y), Real(X) / Y, !(fabsl(Y) > 0x1p126), 2, 0);
    WITHIN(PTX("rcp.approx.f32" UNARY), 1.0L / X, true, 1, 0);
    WITHIN(PTX("sqrt.approx.f32" UNARY), sqrtl(X), true, 1, 0);
    WITHIN(PTX("tanh.approx.f32" UNARY), tanhl(X), true, 0,
           0x1p-11 * fabsl(tanhl(X)));
    WITHIN(PTX("ex2.approx.ftz.f32" UNARY), X < -126 ? 0 : exp2l(X), true, 2,
           0);
  }
};

template <class F>
static std::vector<Operands> inputs(int Count) {
  auto Draw = []() -> u64 {
    constexpr double Ranges[] = {1, 2, 10, 110};
    double Range = Ranges[Random() % 4];
    std::uniform_real_distribution<Real> Uniform(-Range, Range);
    u64 X = Random() % 4 ? F::round(Uniform(Random)).Bits : F::draw();
    return F{decltype(F::Bits)(X)}.value() == F{decltype(F::Bits)(X)}.value()
               ? X
               : 0;
  };
  return combine(F::edges(), Count,
                 [&] { return Operands{Draw(), Draw(), Draw()}; });
}

int main(int Argc, char **Argv) {
  int Count = sampleCount(Argc, Argv);
  auto Floats = inputs<f32>(Count);
  // Around the powers of two that are denormal.
  for (float X : {-125.99999f, -126.0f, -126.00001f, -137.3f, -149.0f, -149.9f,
                  -150.0f, -151.0f})
    Floats.push_back({f32::round(X).Bits});
  check<Library<f32, float>, float>(Floats);
  auto Doubles = inputs<f64>(Count);
  // ROCm's expm1 and rhypot err by 2 ulp here.
  Doubles.push_back({0x3fd76f2392032977});
  Doubles.push_back({0x3f4fc4f000000000, 0x405033eb91d8d8f8});
  check<Library<f64, double>, double>(Doubles);
  check<Approximations, float>(inputs<f32>(Count));
  return verdict();
}
