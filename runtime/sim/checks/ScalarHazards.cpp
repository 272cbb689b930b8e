// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/checks/ScalarHazards.h"
#include "runtime/sim/Wave.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace forge::sim {

/// Fields of s_wait_alu and s_waitcnt_depctr, which wait where they are 0.
enum : uint32_t { SaSdst = 1, VaVcc = 1 << 1, VaSdst = 7 << 9 };

static const ScalarSet InVcc = ScalarSet(3) << Vcc;

static ScalarSet wholePairs(ScalarSet Registers) {
  for (unsigned Place = 0; Place < Registers.size(); ++Place)
    if (Registers[Place])
      Registers.set(Place ^ 1);
  return Registers;
}

ScalarEffects::ScalarEffects(const Footprint &Touches, uint32_t FirstWord,
                             const Chip &Gpu)
    : IsValu(Touches.Kind & tag::Valu), IsSalu(Touches.Kind & tag::Salu) {
  if (Gpu.Family != Rdna4 && !(Gpu.Family == Rdna3 && Gpu.TakesTwoPasses))
    return;
  ScalarSet Masks;
  for (const RegisterUse &Use : Touches.Uses)
    for (unsigned Place = Use.First; Place < Use.end() && Place < M0; ++Place) {
      Reads[Place] = Reads[Place] || Use.How & tag::Read;
      Writes[Place] = Writes[Place] || Use.How & tag::Written;
      Masks[Place] = Masks[Place] || Use.How & tag::LaneMask;
    }
  if (!IsValu && !IsSalu)
    Reads.reset();
  Keeps = Gpu.Family == Rdna4 ? ~ScalarSet() : ~Writes;
  if (IsValu && Gpu.Family == Rdna4)
    ExposesFirst = wholePairs(Reads);
  else if (IsValu)
    Exposes = Masks;

  uint32_t Awaited = 0;
  if (is_contained({"s_wait_alu", "s_waitcnt_depctr"}, Touches.Mnemonic))
    for (uint32_t Field : {SaSdst, VaVcc, VaSdst})
      Awaited |= FirstWord & Field ? 0 : Field;
  if (Touches.Kind & tag::Smem || Touches.Mnemonic.starts_with("buffer_"))
    Awaited = SaSdst | VaVcc | VaSdst;
  if (IsSalu && (Reads & InVcc).any())
    Awaited |= VaVcc;
  if (IsSalu && (Reads & ~InVcc).any())
    Awaited |= VaSdst;
  AwaitsSalu = Awaited & SaSdst;
  if (Awaited & VaVcc)
    AwaitsValu |= InVcc;
  if (Awaited & VaSdst)
    AwaitsValu |= ~InVcc;
  // The return address has arrived by the time that a callee runs.
  IsSalu &= !is_contained({"s_swappc_b64", "s_call_b64"}, Touches.Mnemonic);
  Matters = Awaited || (Reads | Writes).any();
}

[[gnu::cold]] static bool reportEarlyRead(Wave &W, const ScalarSet &Early,
                                          const ScalarSet &FromSalu) {
  unsigned Place = 0;
  while (!Early[Place])
    ++Place;
  W.fault(Failure::LaunchFailure,
          formatv("hazard: {0} is read with no wait for {1} after its write, "
                  "though the vector ALU had read it before",
                  W.registerName(Place),
                  FromSalu[Place] ? "sa_sdst"
                  : InVcc[Place]  ? "va_vcc"
                                  : "va_sdst"));
  return false;
}

bool ScalarHazards::apply(Wave &W, const ScalarEffects &Next) {
  DueFromValu &= ~Next.AwaitsValu;
  if (Next.AwaitsSalu)
    DueFromSalu.reset();
  if (ScalarSet Early = Next.Reads & (DueFromSalu | DueFromValu); Early.any())
    return reportEarlyRead(W, Early, DueFromSalu);
  Exposed |= Next.ExposesFirst;
  DueFromSalu &= ~Next.Writes;
  DueFromValu &= ~Next.Writes;
  if (Next.IsValu || Next.IsSalu)
    (Next.IsValu ? DueFromValu : DueFromSalu) |= Next.Writes & Exposed;
  Exposed = (Exposed & Next.Keeps) | Next.Exposes;
  return true;
}

} // namespace forge::sim
