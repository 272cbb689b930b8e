// Executes a vector instruction: fetches and converts its sources, runs its row
// on all lanes, and converts and stores the active lanes' results.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/isa/VectorSteps.h"
#include <cfenv>
#include <numeric>

using namespace llvm;

namespace forge::sim {
namespace {

/// Low words, high words and flags.
struct alignas(64) Buffer {
  uint32_t Words[3 * MaxLanes];
};

/// Every method is inlined, so that it is compiled for the host's best SIMD.
class Executor {
public:
  Executor(Wave &W, bool IsScalar)
      : W(W), ModeBits(W.Scalars[Mode]), Lanes(IsScalar ? 8 : W.Lanes) {}

  [[gnu::always_inline]] void run(const VectorWork &Work) {
    Buffer Results[2];
    uint64_t Active = Work.IsScalar ? 1 : W.exec();
    for (auto [Part, Out] : zip(Work.Steps, Results))
      compute(Part, Work.Dpp, Out.Words, Active);
    for (auto [Part, Out] : zip(Work.Steps, Results)) {
      store(Part.Result, Out.Words, Active);
      if (!Part.Flags.empty())
        storeFlags(Part, Out.Words + 2 * MaxLanes, Active);
    }
  }

private:
  template <typename Fn>
  [[gnu::always_inline]] void map(const uint32_t *In, uint32_t *Out,
                                  Fn Change) {
    // In and Out are the same or disjoint; a copy of eight lanes says so. Only
    // that copy is to be vectorised: the loop vectoriser's checks for overlap
    // would be hoisted to where every instruction pays for them.
#pragma clang loop vectorize(disable) unroll(disable)
    for (uint64_t First = 0; First < Lanes; First += 8) {
      uint32_t Group[8];
      std::memcpy(Group, In + First, sizeof(Group));
      for (uint32_t &Word : Group)
        Word = Change(Word);
      std::memcpy(Out + First, Group, sizeof(Group));
    }
  }

  [[gnu::always_inline]] void expand(uint64_t Mask, uint32_t *Out) {
#pragma clang loop vectorize(disable) unroll(disable)
    for (uint64_t First = 0; First < Lanes; First += 8, Mask >>= 8)
      for (unsigned Lane = 0; Lane < 8; ++Lane)
        Out[First + Lane] = uint32_t(Mask) >> Lane & 1;
  }

  bool flushes(Type Kind, uint32_t Traits, DenormalMode Which) const {
    if (Which == KeepInputs && Traits & KeepsDenormalInputs)
      return false;
    if (Kind == F32)
      return Traits & FlushesSingleDenormals ||
             !(ModeBits >> SingleDenormalShift & Which);
    return (Kind == F16 || Kind == F64) &&
           !(ModeBits >> WideDenormalShift & Which);
  }

  [[gnu::always_inline]] void flush(Type Kind, const uint32_t *In,
                                    uint32_t *Out) {
    if (Kind == F16)
      map(In, Out, flushedHalf);
    else if (Kind == F32)
      map(In, Out, [](uint32_t X) { return bitsOf(flushed(asFloat(X))); });
    else
      for (unsigned Lane = 0; Lane < Lanes; ++Lane) {
        bool Normal = In[MaxLanes + Lane] & 0x7ff00000;
        Out[Lane] = Normal ? In[Lane] : 0;
        Out[MaxLanes + Lane] = In[MaxLanes + Lane] & (Normal ? ~0u : 1u << 31);
      }
  }

  [[gnu::always_inline]] const uint32_t *fetch(const Source &S, uint32_t *Out) {
    if (S.From == Place::Vector)
      return W.vector(S.Index);
    if (S.From == Place::LaneId) {
      std::iota(Out, Out + Lanes, 0);
      return Out;
    }
    uint64_t Value = S.From == Place::Scalar ? W.pair(S.Index) : S.Value;
    if (S.Kind == MaskBit) {
      expand(Value, Out);
      return Out;
    }
    std::fill_n(Out, MaxLanes, uint32_t(Value));
    if (is64Bit(S.Kind))
      std::fill_n(Out + MaxLanes, MaxLanes, uint32_t(Value >> 32));
    return Out;
  }

  [[gnu::always_inline]] const uint32_t *
  convert(const Source &S, uint32_t Traits, const uint32_t *In, uint32_t *Out) {
    if (S.Width < 32) {
      unsigned Up = 32 - S.Width - S.Shift, Down = 32 - S.Width;
      if (S.SignExtend)
        map(In, Out, [=](uint32_t X) { return int32_t(X << Up) >> Down; });
      else
        map(In, Out, [=](uint32_t X) { return X << Up >> Down; });
      In = Out;
    } else if (S.Shift || S.HighShift != 16) {
      map(In, Out, [Low = S.Shift, High = S.HighShift](uint32_t X) {
        return (X >> Low & 0xffff) | X >> High << 16;
      });
      In = Out;
    }
    if (~S.Keep | S.Flip) {
      unsigned Top = is64Bit(S.Kind) ? MaxLanes : 0;
      std::memmove(Out, In, Top * 4);
      map(In + Top, Out + Top, [Keep = S.Keep, Flip = S.Flip](uint32_t X) {
        return (X & Keep) ^ Flip;
      });
      In = Out;
    }
    if (flushes(S.Kind, Traits, KeepInputs)) {
      flush(S.Kind, In, Out);
      In = Out;
    }
    if (S.Kind != F16)
      return In;
    map(In, Out, [](uint32_t X) { return bitsOf(fromHalf(X)); });
    return Out;
  }

  template <typename F>
  F modified(const Destination &D, F Value) const {
    if (D.Factor != 1)
      Value = flushed(Value * D.Factor) + F(0);
    if (!D.Clamp || (std::isnan(Value) && !(ModeBits & ClampNanToZero)))
      return Value;
    return Value > 1 ? 1 : Value > 0 ? Value : 0;
  }

  [[gnu::always_inline]] void finish(const Destination &D, uint32_t Traits,
                                     uint32_t *Out) {
    if ((D.Clamp || D.Factor != 1) && D.Kind == F64)
      for (unsigned Lane = 0; Lane < Lanes; ++Lane) {
        uint64_t Bits =
            bitsOf(modified(D, std::bit_cast<double>(
                                   Make_64(Out[MaxLanes + Lane], Out[Lane]))));
        Out[Lane] = Lo_32(Bits);
        Out[MaxLanes + Lane] = Hi_32(Bits);
      }
    else if (D.Clamp || D.Factor != 1)
      for (unsigned Lane = 0; Lane < Lanes; ++Lane)
        Out[Lane] = bitsOf(modified(D, asFloat(Out[Lane])));

    if (D.Kind == F16 && ModeBits & SaturateOverflow)
      for (unsigned Lane = 0; Lane < Lanes; ++Lane)
        if (std::isfinite(asFloat(Out[Lane])))
          Out[Lane] = bitsOf(std::clamp(asFloat(Out[Lane]), -65504.f, 65504.f));
    if (D.Kind == F16)
      map(Out, Out, [](uint32_t X) { return toHalf(asFloat(X)); });
    if (flushes(D.Kind, Traits, KeepOutputs))
      flush(D.Kind, Out, Out);
  }

  [[gnu::always_inline]] void compute(const Step &Part,
                                      const std::optional<LanePermutation> &Dpp,
                                      uint32_t *Out, uint64_t &Active) {
    Buffer Temporaries[4];
    const uint32_t *In[4];
    for (auto [Index, S] : enumerate(Part.Sources)) {
      uint32_t *Temporary = Temporaries[Index].Words;
      const uint32_t *Raw = fetch(S, Temporary);
      if (Dpp && Index == 0) {
        Active = Dpp->apply(W, Raw, Temporary);
        if (is64Bit(S.Kind))
          Dpp->apply(W, Raw + MaxLanes, Temporary + MaxLanes);
        Raw = Temporary;
      }
      In[Index] = convert(S, Part.Traits, Raw, Temporary);
    }

    constexpr int HostModes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD,
                                 FE_TOWARDZERO};
    unsigned Rounding = Part.Traits & IgnoresRoundingMode
                            ? 0
                            : ModeBits >> Part.RoundingShift & 3;
    if (Rounding)
      std::fesetround(HostModes[Rounding]);
    Part.Loop(In, Out, Lanes);
    finish(Part.Result, Part.Traits, Out);
    if (Rounding)
      std::fesetround(FE_TONEAREST);
  }

  [[gnu::always_inline]] void store(const Destination &D, uint32_t *Values,
                                    uint64_t Active) {
    if (D.To == Place::Nowhere)
      return;
    if (D.Width < 32) {
      unsigned Up = 32 - D.Width, Shift = D.Shift;
      uint32_t Field = D.SignExtend ? ~0u : ~0u >> Up;
      map(Values, Values, [=](uint32_t X) {
        return (int32_t(X << Up) >> Up & Field) << Shift;
      });
    }
    if (D.To == Place::Scalar) {
      W.Scalars[D.Index] = Values[0];
      return;
    }
    for (unsigned Word = 0; Word <= is64Bit(D.Kind); ++Word)
      merge(Values + Word * MaxLanes, W.vector(D.Index + Word), D.Preserved,
            Active);
  }

  [[gnu::always_inline]] void merge(const uint32_t *__restrict New,
                                    uint32_t *__restrict Old,
                                    uint32_t Preserved, uint64_t Active) {
    if (Active == W.AllLanes && !Preserved) {
      std::memcpy(Old, New, 32 * 4);
      if (Lanes > 32)
        std::memcpy(Old + 32, New + 32, 32 * 4);
      return;
    }
    for (uint64_t First = 0; First < Lanes; First += 32, Active >>= 32)
      for (unsigned Lane = 0; Lane < 32; ++Lane) {
        uint32_t Written = -(uint32_t(Active) >> Lane & 1) & ~Preserved;
        Old[First + Lane] ^= (Old[First + Lane] ^ New[First + Lane]) & Written;
      }
  }

  [[gnu::always_inline]] void
  storeFlags(const Step &Part, const uint32_t *Flags, uint64_t Active) {
    if (Part.Flags.front() == Scc) {
      W.Scalars[Scc] = Flags[0];
      return;
    }
    uint64_t Mask = 0;
    for (uint64_t First = 0; First < Lanes; First += 32) {
      uint32_t Half = 0;
      for (unsigned Lane = 0; Lane < 32; ++Lane)
        Half |= Flags[First + Lane] << Lane;
      Mask |= uint64_t(Half) << First;
    }
    for (unsigned Slot : Part.Flags)
      W.setMask(Slot, Mask & Active);
  }

  Wave &W;
  const uint32_t ModeBits;
  const unsigned Lanes;
};

} // namespace

[[gnu::always_inline]] static inline void execute(const VectorWork *Work,
                                                  Wave *W) {
  Executor(*W, Work->IsScalar).run(*Work);
}

/// Beyond the wave's registers a source reads v0, and a result is dropped.
static VectorWork withIndexing(VectorWork Work, const Wave &W) {
  uint32_t Offset = W.Scalars[M0], Operands = Work.Relative;
  if (!Operands) {
    Operands = Offset >> 12 & 15;
    Offset &= 0xff;
  }
  auto Moved = [&](uint16_t &Index, Type Kind) {
    uint64_t Target = uint64_t(Index) + Offset;
    bool Exists = Target + is64Bit(Kind) < W.Vectors.size();
    Index = Exists ? Target : 0;
    return Exists;
  };
  for (Step &Part : Work.Steps) {
    for (auto [Index, S] : enumerate(Part.Sources))
      if (Operands & FirstSource << Index && S.From == Place::Vector)
        Moved(S.Index, S.Kind);
    Destination &D = Part.Result;
    if (Operands & TheDestination && D.To == Place::Vector &&
        !Moved(D.Index, D.Kind))
      D.To = Place::Nowhere;
  }
  return Work;
}

std::function<void(Wave &)> executor(VectorWork Work) {
  return
      [Work = std::move(Work), Execute = fastestVersion<&execute>()](Wave &W) {
        if (!Work.Relative && !(W.Scalars[Mode] & IndexRegisters))
          return Execute(&Work, &W);
        VectorWork Indexed = withIndexing(Work, W);
        Execute(&Indexed, &W);
      };
}

} // namespace forge::sim
