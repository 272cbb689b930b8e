// The tables "Required Software-inserted Wait States" and "Required NOPs" of
// the CDNA manuals, and the hazards of RDNA that end with distance.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/checks/Hazards.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace forge::sim {
namespace {

/// Two uses of one register, each with all of its tags.
struct Rule {
  Family Oldest, Newest;
  Tags First, Second;
  int WaitStates;
  /// The passes of the first instruction, an MFMA, are added.
  bool PlusPasses = false;
};

constexpr bool Passes = true;

using namespace tag;
constexpr Tags ValuWrite = Valu | Written, ValuUse = Valu | Vgpr,
               MemoryRead = Memory | Read, MfmaWrite = Mfma | Written,
               ReadAsC = Mfma | Addend, ReadAsAB = Mfma | Factor;

// clang-format off
constexpr Rule Rules[] = {
    {Cdna1, Cdna4, Written | tag::Mode,      tag::Mode,             2},
    {Cdna1, Cdna4, Salu | Written | tag::M0, Vmem | tag::M0,        1},
    {Cdna1, Cdna4, Salu | Written | tag::M0, Salu | LaneSelect,     1},
    {Cdna1, Cdna4, ValuWrite | Sgpr,         Valu | LaneSelect,     4},
    {Cdna1, Cdna4, ValuWrite | Sgpr,         Vmem | Read,           5},
    {Cdna1, Cdna4, ValuWrite | tag::Vcc,     DivFmas | LaneMask,    4},
    {Cdna1, Cdna4, ValuWrite | Vgpr,         Dpp | Read,            2},
    {Cdna1, Cdna4, ValuWrite | tag::Exec,    Dpp,                   5},
    {Cdna1, Cdna2, WideData,                 ValuWrite,             1},
    {Cdna3, Cdna4, WideData,                 ValuWrite,             2},
    {Cdna3, Cdna4, ValuWrite | Sgpr,         Valu | tag::Value,     2},
    {Cdna3, Cdna4, ValuWrite | tag::Exec,    OneLane,               4},
    {Cdna3, Cdna4, ValuWrite | Vgpr,         OneLane | Read,        1},
    {Cdna3, Cdna4, ValuWrite | Shifted,      Valu | Read,           1},
    {Cdna3, Cdna4, Trans | Written,          NotTrans | Read,       1},
    {Cdna4, Cdna4, ValuWrite | Vgpr,         Permlane | Read,       2},
    {Cdna4, Cdna4, ValuWrite | tag::Exec,    Permlane,              4},

    {Cdna2, Cdna4, Dot | Written,            ValuUse,               3},
    {Cdna2, Cdna4, Dot | Written,            MemoryRead,            3},

    {Cdna1, Cdna4, ValuWrite | tag::Exec,    Mfma,                  4},
    {Cdna2, Cdna4, NotDot | Written | Vgpr,  Mfma | Read,           2},

    // On CDNA 1, only MFMA and two moves reach the accumulation registers.
    {Cdna1, Cdna1, ValuWrite | Vgpr,         ReadAsAB,              2},
    {Cdna1, Cdna1, ValuWrite | Vgpr,         AccWrite | Read,       2},
    {Cdna1, Cdna1, AccWrite | Written,       ReadAsC,               1},
    {Cdna1, Cdna1, AccWrite | Written,       ReadAsAB,              3},
    {Cdna1, Cdna1, AccWrite | Written,       AccRead | Read,        3},
    {Cdna1, Cdna1, AccRead | Written,        MemoryRead,            2},
    {Cdna1, Cdna1, MfmaWrite,                ReadAsC,               2},
    {Cdna1, Cdna1, MfmaWrite,                ReadAsAB,              4},
    {Cdna1, Cdna1, MfmaWrite,                AccRead,               2, Passes},
    {Cdna1, Cdna1, MfmaWrite,                AccWrite,             -1, Passes},
    {Cdna1, Cdna1, ReadAsC,                  AccWrite,             -3, Passes},

    {Cdna2, Cdna2, NotDgemm | Written,       ReadAsC,               0, Passes},
    {Cdna2, Cdna2, NotDgemm | Written,       Dgemm | Addend,        1, Passes},
    {Cdna2, Cdna2, NotDgemm | Written,       ReadAsAB,              3, Passes},
    {Cdna2, Cdna2, NotDgemm | Written,       ValuUse,               3, Passes},
    {Cdna2, Cdna2, NotDgemm | Written,       MemoryRead,            3, Passes},
    {Cdna2, Cdna2, Sgemm | Addend,           ValuWrite,            -1, Passes},
    {Cdna2, Cdna4, Xdl | Addend,             ValuWrite,            -1, Passes},

    {Cdna3, Cdna3, Xdl | Written,            ReadAsC,               1, Passes},
    {Cdna3, Cdna3, Xdl | Written,            ReadAsAB,              3, Passes},
    {Cdna3, Cdna3, Xdl | Written,            ValuUse,               3, Passes},
    {Cdna3, Cdna3, Xdl | Written,            MemoryRead,            3, Passes},
    {Cdna4, Cdna4, Xdl | Written,            ReadAsC,               2, Passes},
    {Cdna4, Cdna4, Xdl | Written,            ReadAsAB,              4, Passes},
    {Cdna4, Cdna4, Xdl | Written,            ValuUse,               4, Passes},
    {Cdna4, Cdna4, Xdl | Written,            MemoryRead,            4, Passes},

    {Cdna3, Cdna3, Sgemm | Written,          Xdl | Addend,          0, Passes},
    {Cdna3, Cdna4, Sgemm | Written,          Sgemm | Addend,        0, Passes},
    {Cdna3, Cdna4, Sgemm | Written,          Dgemm | Addend,        0, Passes},
    {Cdna3, Cdna4, Sgemm | Written,          ReadAsAB,              2, Passes},
    {Cdna3, Cdna4, Sgemm | Written,          ValuUse,               2, Passes},
    {Cdna3, Cdna4, Sgemm | Written,          MemoryRead,            2, Passes},

    {Cdna2, Cdna4, Dgemm | Written,          Dgemm | Addend,        1, Passes},
    {Cdna3, Cdna4, Dgemm | Written,          Sgemm | Addend,        1, Passes},
    {Cdna2, Cdna4, Dgemm | Written,          ReadAsAB,              3, Passes},
    {Cdna2, Cdna4, Dgemm | Written,          ValuUse,               3, Passes},
    {Cdna2, Cdna4, Dgemm | Written,          MemoryRead,           18},

    {Rdna3, Rdna4, Wmma | Written,           Wmma | Factor,         1},
    {Rdna3, Rdna4, ValuWrite | tag::Exec,    Permlane,              1},
};
// clang-format on

/// Of the rules whose first instruction is no MFMA.
constexpr int LongestValuHazard = 6;

/// What lies between two instructions.
struct Gap {
  int WaitStates = 0, Transcendentals = 0;
  bool DrainsValu = false;
  SmallVector<RegisterUse, 8> MfmaResults;

  void add(const Footprint &Between) {
    WaitStates += Between.WaitStates;
    Transcendentals += bool(Between.Kind & Trans);
    DrainsValu |= bool(Between.Kind & tag::DrainsValu);
    if (Between.Kind & Mfma)
      MfmaResults.push_back(Between.Uses.front());
  }
  /// Whether a later MFMA has taken over what the two share, hazards and all.
  bool replaces(const RegisterUse &Result, const RegisterUse &Use) const {
    return Result.How & Written &&
           any_of(MfmaResults, [&](const RegisterUse &Later) {
             return Later.First <= std::max(Result.First, Use.First) &&
                    Later.end() >= std::min(Result.end(), Use.end());
           });
  }
};

struct Access {
  const Instruction &By;
  const RegisterUse &Use;
};

} // namespace

static bool hasAll(Tags Given, Tags Wanted) {
  return (Given & Wanted) == Wanted;
}

/// A sum is forwarded along a chain of one instruction. Before CDNA 4, any
/// MFMAs of the same length make a chain.
static bool isForwarded(const Chip &Gpu, Access First, Access Second) {
  if (!(First.Use.How & (Dot | Mfma)) || !First.Use.coincides(Second.Use) ||
      !(Second.Use.How & (Addend | Written)))
    return false;
  return First.By.Touches.Mnemonic == Second.By.Touches.Mnemonic ||
         (First.Use.How & Second.Use.How & Mfma && Gpu.Family < Cdna4 &&
          First.By.Cycles == Second.By.Cycles);
}

static int waitStatesNeeded(const Chip &Gpu, Access First, Access Second,
                            const Gap &Between) {
  constexpr unsigned CyclesPerPass = 4;
  if (isForwarded(Gpu, First, Second) ||
      Between.replaces(First.Use, Second.Use))
    return 0;
  if (Gpu.hasTransUseHazard() && hasAll(First.Use.How, Trans | Written) &&
      hasAll(Second.Use.How, ValuUse | Read) && !Between.DrainsValu &&
      Between.Transcendentals < 2)
    return LongestValuHazard;
  int Needed = 0, FirstPasses = First.By.Cycles / CyclesPerPass;
  for (const Rule &R : Rules)
    if (hasAll(First.Use.How, R.First) && hasAll(Second.Use.How, R.Second) &&
        R.Oldest <= Gpu.Family && Gpu.Family <= R.Newest)
      Needed = std::max(Needed, R.WaitStates + R.PlusPasses * FirstPasses);
  return Needed;
}

static bool writes(const Footprint &Touches, const RegisterUse &Register) {
  return any_of(Touches.Uses, [&](const RegisterUse &Use) {
    return Use.How & Written && Use.overlaps(Register);
  });
}

/// "Wave64 Destination Restrictions": the first half of the wave writes its
/// bits of a lane mask before the second has read its operands.
static bool checkSecondPass(Wave &W, const Footprint &Touches) {
  for (const RegisterUse &Mask : Touches.Uses)
    for (const RegisterUse &Source : Touches.Uses)
      if (hasAll(Mask.How, ValuWrite | Sgpr) && Mask.Count == 2 &&
          Source.How & tag::Value && Source.First == Mask.First) {
        W.fault(Failure::LaunchFailure,
                formatv("hazard: the first half of the wave overwrites {0}, "
                        "which the second half reads",
                        W.registerName(Mask.First)));
        return false;
      }
  return true;
}

/// RDNA 3's wave64 cannot forward two results between which the scalar ALU
/// changed EXEC. The distances are those of LLVM's and Mesa's notes.
static bool checkPartialForwarding(Wave &W) {
  constexpr int MostBetweenWrites = 2, MostBeforeUse = 4;
  const RegisterUse WholeExec = {sim::Exec, 2, 0};
  auto Sources = filter_to_vector(W.Recent[0].Touches.Uses, [](auto &Use) {
    return hasAll(Use.How, ValuUse | Read);
  });
  bool SawNewer = false, SawExec = false;
  int Room = MostBeforeUse;
  for (unsigned Age = 1; Age < W.Recent.size() && Room >= 0; ++Age) {
    const Footprint &Earlier = W.Recent[Age].Touches;
    if (Earlier.Kind & tag::DrainsValu)
      break;
    if (!(Earlier.Kind & Valu)) {
      SawExec |=
          SawNewer && (Earlier.Kind & SetsExec || writes(Earlier, WholeExec));
      continue;
    }
    --Room;
    auto IsWritten = [&](const RegisterUse &Use) {
      return writes(Earlier, Use);
    };
    auto *Source = find_if(Sources, IsWritten);
    if (Source == Sources.end())
      continue;
    if (SawExec) {
      W.fault(Failure::LaunchFailure,
              formatv("hazard: {0} needs a wait for va_vdst after '{1}', since "
                      "EXEC changed before another operand was written",
                      W.registerName(Source->First), W.Recent[Age].Text));
      return false;
    }
    erase_if(Sources, IsWritten);
    if (!std::exchange(SawNewer, true))
      Room = MostBetweenWrites;
  }
  return true;
}

HazardCheck::HazardCheck(const Chip &Gpu, size_t CodeWords)
    : Gpu(Gpu),
      SafePaths(PowerOf2Ceil(std::clamp<size_t>(8 * CodeWords, 256, 1 << 16))),
      Shift(64 - Log2_64(SafePaths.size())) {}

bool HazardCheck::examine(Wave &W) const {
  const Instruction &Second = W.Recent[0];
  if (Gpu.TakesTwoPasses &&
      !(checkSecondPass(W, Second.Touches) &&
        (Gpu.Family != Rdna3 || checkPartialForwarding(W))))
    return false;
  Gap Between;
  for (unsigned Age = 1; Age < W.Recent.size(); ++Age) {
    const Instruction &First = W.Recent[Age];
    if (Between.WaitStates < LongestValuHazard || First.Touches.Kind & Mfma)
      for (const RegisterUse &Earlier : First.Touches.Uses)
        for (const RegisterUse &Later : Second.Touches.Uses) {
          if (!Earlier.overlaps(Later) ||
              !((Earlier.How | Later.How) & Written))
            continue;
          int Needed =
              waitStatesNeeded(Gpu, {First, Earlier}, {Second, Later}, Between);
          if (Needed <= Between.WaitStates)
            continue;
          W.fault(Failure::LaunchFailure,
                  formatv("hazard: {0} needs {1} {2} after '{3}', and has {4}",
                          W.registerName(std::max(Earlier.First, Later.First)),
                          Needed,
                          Gpu.isCdna() ? "wait states" : "vector instructions",
                          First.Text, Between.WaitStates));
          return false;
        }
    Between.add(First.Touches);
  }
  return true;
}

} // namespace forge::sim
