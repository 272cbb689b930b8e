// Draws from cuRAND's engines, with the same code on the host and on the
// device. The arithmetic is that of NVIDIA's headers for the device API.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#define QUALIFIERS static __forceinline__ __host__ __device__
// Else the inverse of the normal distribution is 0 on the host.
#define HOST_HAVE_ERFCINVF

#include "libraries/curand/Generator.h"
#include "libraries/curand/Twister.h"
#include <array>
#include <curand_kernel.h>
#include <curand_mtgp32dc_p_11213.h>
#include <type_traits>

using namespace forge::curand;
using enum Distribution;

#define ANYWHERE __forceinline__ __host__ __device__

namespace {

/// A distribution in one precision.
template <Distribution K, typename T>
struct Law {
  using Value = T;
  static constexpr Distribution Kind = K;
  static constexpr bool IsDouble = std::is_same_v<T, double>;

  static ANYWHERE T ofWord(unsigned Word, const Request &R) {
    if constexpr (K == Bits)
      return Word;
    else if constexpr (K == Poisson)
      return _curand_discrete(Word, R.Histogram);
    else if constexpr (K == Uniform)
      return IsDouble ? _curand_uniform_double(Word) : _curand_uniform(Word);
    else
      return IsDouble ? _curand_normal_icdf_double(Word)
                      : _curand_normal_icdf(Word);
  }

  /// \p Index counts from the start of the batch's first item.
  static ANYWHERE void store(const Batch &B, uint64_t Index, T Drawn) {
    if constexpr (K == Normal) {
      Drawn = T(B.Mean) + T(B.Deviation) * Drawn;
      if (B.Exponentiates)
        Drawn = exp(Drawn);
    }
    if (Index - B.Skipped < B.Count)
      static_cast<T *>(B.Output)[Index - B.Skipped] = Drawn;
  }
};

/// XORWOW and MRG32k3a.
template <Engine E, typename State>
struct Recurrence {
  static constexpr Engine Type = E;

  ANYWHERE void seed(const Seeding &From, unsigned Sequence, uint64_t Draws) {
    constexpr uint64_t GoldenRatio = 0x9e3779b97f4a7c15;
    if (From.SeedsEachSequence)
      curand_init(From.Seed + (Sequence + 1) * GoldenRatio, 0, Draws, &Now);
    else
      curand_init(From.Seed, Sequence, Draws, &Now);
  }

  template <typename L>
  ANYWHERE auto draw(const Request &R) {
    if constexpr (L::Kind == Normal && L::IsDouble)
      return curand_normal2_double(&Now);
    else if constexpr (L::Kind == Normal)
      return curand_normal2(&Now);
    else if constexpr (L::Kind == Uniform && L::IsDouble)
      return curand_uniform_double(&Now);
    else if constexpr (L::Kind == Uniform)
      return curand_uniform(&Now);
    else
      return L::ofWord(curand(&Now), R);
  }

  State Now;
  uint64_t Epoch;
};

/// Unlike NVIDIA's state, this one can step back.
struct Philox {
  static constexpr Engine Type = Engine::Philox;

  ANYWHERE void seed(const Seeding &From, unsigned Number, uint64_t Draws) {
    Key = {unsigned(From.Seed), unsigned(From.Seed >> 32)};
    Sequence = Number;
    Counter = Draws;
  }

  friend ANYWHERE uint4 curand4(Philox *P) {
    uint64_t At = P->Counter++;
    return curand_Philox4x32_10(
        {unsigned(At), unsigned(At >> 32), P->Sequence, 0}, P->Key);
  }

  template <typename L>
  ANYWHERE auto draw(const Request &R) {
    if constexpr (L::Kind == Normal && L::IsDouble) {
      return curand_box_muller4_double(this);
    } else if constexpr (L::Kind == Normal) {
      return curand_box_muller4(this);
    } else if constexpr (L::IsDouble) {
      uint4 A = curand4(this), B = curand4(this);
      return double4{_curand_uniform_double_hq(A.x, A.y),
                     _curand_uniform_double_hq(A.z, A.w),
                     _curand_uniform_double_hq(B.x, B.y),
                     _curand_uniform_double_hq(B.z, B.w)};
    } else {
      uint4 A = curand4(this);
      return std::array{L::ofWord(A.x, R), L::ofWord(A.y, R), L::ofWord(A.z, R),
                        L::ofWord(A.w, R)};
    }
  }

  uint2 Key;
  unsigned Sequence;
  uint64_t Counter, Epoch;
};

struct Mt19937 : Twister {
  static constexpr Engine Type = Engine::Mt19937;
  static constexpr unsigned Width = widthOf(Type, Bits);

  /// NVIDIA's published values show which eight words of a state come first.
  /// rocRAND starts with the same, and the others follow as there: of each 56,
  /// every seventh.
  static ANYWHERE unsigned wordOf(unsigned Item, unsigned Index) {
    constexpr unsigned Apart[] = {0, 113, 170, 283, 340, 397, 510, 567};
    if (!Item--)
      return Apart[Index];
    unsigned Word = Item / 7 * 56 + Index * 7 + Item % 7;
    for (unsigned Taken : Apart)
      Word += Word >= Taken;
    return Word;
  }

  template <typename L>
  ANYWHERE auto draw(const Request &R) {
    if (Used == Size)
      for (unsigned I = Used = 0; I < Size; ++I)
        Words[I] =
            next(Words[I], Words[(I + 1) % Size], Words[(I + Middle) % Size]);
    std::array<typename L::Value, Width> Drawn;
    for (unsigned I = 0; I < Width; ++I) {
      unsigned X = Words[wordOf(Used / Width, I)];
      X ^= X >> 11;
      X ^= X << 7 & 0x9d2c5680;
      X ^= X << 15 & 0xefc60000;
      Drawn[I] = L::ofWord(X ^ X >> 18, R);
    }
    Used += Width;
    return Drawn;
  }
};

/// Saito and Matsumoto's generator. The 256 words of an item do not depend on
/// each other, so a block makes them at once.
struct Mtgp32 {
  static constexpr Engine Type = Engine::Mtgp32;
  static constexpr unsigned Width = widthOf(Type, Bits);

  ANYWHERE void seed(const Seeding &From, unsigned Sequence) {
    unsigned Hidden = Parameters.tbl[4] ^ Parameters.tbl[8] << 16;
    unsigned Byte = Hidden + (Hidden >> 16);
    unsigned Filler = (Byte + (Byte >> 8)) % 256 * 0x01010101;
    unsigned Last = Ring[0] = (From.Seed ^ From.Seed >> 32) + Sequence + 1;
    for (unsigned I = 1; I < MTGPDC_N; ++I)
      Ring[I] = Last =
          (I == 1 ? Hidden : Filler) ^ (1812433253 * (Last ^ Last >> 30) + I);
    Start = 0;
  }

  ANYWHERE unsigned &at(unsigned Index) {
    return Ring[Index % MTGP32_STATE_SIZE];
  }

  /// Makes the word that follows the MTGPDC_N from \p First on.
  ANYWHERE unsigned step(unsigned First) {
    const mtgp32_params_fast &P = Parameters;
    unsigned X = (at(First) & P.mask) ^ at(First + 1);
    X ^= X << P.sh1 ^ at(First + P.pos) >> P.sh2;
    unsigned Word = at(First + MTGPDC_N) = X ^ P.tbl[X % 16];
    unsigned Temper = at(First + P.pos - 1);
    Temper ^= Temper >> 16;
    return Word ^ P.tmp_tbl[(Temper ^ Temper >> 8) % 16];
  }

  mtgp32_params_fast Parameters;
  unsigned Ring[MTGP32_STATE_SIZE], Start;
  uint64_t Epoch;
};

} // namespace

static ANYWHERE unsigned sequenceOf(const Batch &B, uint64_t Item) {
  return (B.FirstItem + Item) % B.From.Sequences;
}

/// Makes the batch's item \p First, and all later ones of the same sequence.
template <typename L, typename State>
static ANYWHERE void drawSequence(State *States, const Batch &B,
                                  unsigned First) {
  constexpr unsigned Width = widthOf(State::Type, L::Kind);
  const Seeding &From = B.From;
  unsigned Sequence = sequenceOf(B, First);
  State S = States[Sequence];
  if constexpr (State::Type == Engine::Mt19937) {
    if (B.Resumes && First == 0)
      S.Used -= Width;
  } else {
    if (S.Epoch != From.Epoch)
      S.seed(From, Sequence,
             From.FirstItem / From.Sequences +
                 (Sequence < From.FirstItem % From.Sequences));
    S.Epoch = From.Epoch;
  }
  if constexpr (State::Type == Engine::Philox)
    if (B.Resumes && First == 0)
      S.Counter -= 1 + L::IsDouble;
  for (uint64_t Item = First; Item < B.Items; Item += From.Sequences) {
    using Values = std::array<typename L::Value, Width>;
    auto Drawn = __builtin_bit_cast(Values, S.template draw<L>(B));
    for (unsigned I = 0; I < Width; ++I)
      L::store(B, Item * Width + I, Drawn[I]);
  }
  States[Sequence] = S;
}

static ANYWHERE void synchronize() {
#ifdef __CUDA_ARCH__
  __syncthreads();
#endif
}

/// The same, by one of a number of \p Threads.
template <typename L>
static ANYWHERE void drawSequence(Mtgp32 &S, const Batch &B, unsigned First,
                                  unsigned Thread, unsigned Threads) {
  if (Thread == 0 && S.Epoch != B.From.Epoch)
    S.seed(B.From, sequenceOf(B, First));
  synchronize();
  unsigned Start = S.Start - (B.Resumes && First == 0 ? S.Width : 0);
  for (uint64_t Item = First; Item < B.Items; Item += B.From.Sequences) {
    for (unsigned I = Thread; I < S.Width; I += Threads)
      L::store(B, Item * S.Width + I, L::ofWord(S.step(Start + I), B));
    Start += S.Width;
    synchronize();
  }
  if (Thread == 0) {
    S.Start = Start;
    S.Epoch = B.From.Epoch;
  }
}

static ANYWHERE unsigned sequencesIn(const Batch &B) {
  return B.Items < B.From.Sequences ? B.Items : B.From.Sequences;
}

template <typename L, typename State>
static __global__ void generate(State *States, Batch B) {
  if constexpr (State::Type == Engine::Mtgp32) {
    __shared__ State S;
    auto Copy = [](void *To, const void *From) {
      for (unsigned I = threadIdx.x; I < sizeof(S) / 4; I += blockDim.x)
        static_cast<unsigned *>(To)[I] = static_cast<const unsigned *>(From)[I];
    };
    State *Stored = States + sequenceOf(B, blockIdx.x);
    Copy(&S, Stored);
    __syncthreads();
    drawSequence<L>(S, B, blockIdx.x, threadIdx.x, blockDim.x);
    __syncthreads();
    Copy(Stored, &S);
  } else if (unsigned First = blockIdx.x * blockDim.x + threadIdx.x;
             First < sequencesIn(B)) {
    drawSequence<L>(States, B, First);
  }
}

/// Calls \p Body with \p States as those of that engine.
static auto withStates(Engine Type, void *States, auto Body) {
  switch (Type) {
  case Engine::Xorwow:
    return Body(
        static_cast<Recurrence<Engine::Xorwow, curandStateXORWOW> *>(States));
  case Engine::Mrg32k3a:
    return Body(
        static_cast<Recurrence<Engine::Mrg32k3a, curandStateMRG32k3a> *>(
            States));
  case Engine::Philox:
    return Body(static_cast<Philox *>(States));
  case Engine::Mtgp32:
    return Body(static_cast<Mtgp32 *>(States));
  case Engine::Mt19937:
    return Body(static_cast<Mt19937 *>(States));
  }
}

static auto withLaw(const Request &R, auto Body) {
  switch (R.Kind) {
  case Bits:
    return Body(Law<Bits, unsigned>());
  case Poisson:
    return Body(Law<Poisson, unsigned>());
  case Uniform:
    return R.IsDouble ? Body(Law<Uniform, double>())
                      : Body(Law<Uniform, float>());
  case Normal:
    return R.IsDouble ? Body(Law<Normal, double>())
                      : Body(Law<Normal, float>());
  }
}

std::vector<char> forge::curand::makeStates(Engine Type) {
  unsigned Count = sequencesOf(Type, /*IsLegacy=*/false);
  std::vector<char> Bytes(
      Count * withStates(Type, nullptr, [](auto *S) { return sizeof(*S); }));
  if (Type == Engine::Mtgp32)
    for (unsigned I = 0; I < Count; ++I)
      reinterpret_cast<Mtgp32 *>(Bytes.data())[I].Parameters =
          mtgp32dc_params_fast_11213[I];
  return Bytes;
}

void forge::curand::generateOnHost(Engine Type, void *Untyped, const Batch &B) {
  withStates(Type, Untyped, [&]<typename State>(State *States) {
    withLaw(B, [&]<typename L>(L) {
      for (unsigned First = 0; First < sequencesIn(B); ++First)
        if constexpr (State::Type == Engine::Mtgp32)
          drawSequence<L>(States[sequenceOf(B, First)], B, First, 0, 1);
        else
          drawSequence<L>(States, B, First);
    });
  });
}

cudaError_t forge::curand::generateOnDevice(Engine Type, void *Untyped,
                                            const Batch &B,
                                            cudaStream_t Stream) {
  bool IsByBlocks = Type == Engine::Mtgp32;
  unsigned Threads = IsByBlocks ? Mtgp32::Width : 64;
  unsigned Blocks = IsByBlocks ? sequencesIn(B) : (sequencesIn(B) + 63) / 64;
  void *Arguments[] = {&Untyped, const_cast<Batch *>(&B)};
  return withStates(Type, Untyped, [&]<typename State>(State *) {
    return withLaw(B, [&]<typename L>(L) {
      return cudaLaunchKernel(generate<L, State>, Blocks, Threads, Arguments, 0,
                              Stream);
    });
  });
}
