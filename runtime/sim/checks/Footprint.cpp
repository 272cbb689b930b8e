// Sorts instructions and registers into the classes of AMD's hazard tables.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/checks/Footprint.h"
#include "runtime/sim/isa/Instruction.h"

using namespace llvm;

namespace forge::sim {

static Tags kindOfMfma(StringRef Name) {
  if (Name.ends_with("f64"))
    return tag::Dgemm;
  bool IsSingle = Name.ends_with("f32") && !Name.ends_with("xf32");
  return tag::NotDgemm | (IsSingle ? tag::Sgemm : tag::Xdl);
}

static Tags kindOfValu(StringRef Name) {
  static constexpr struct {
    StringLiteral Prefix;
    Tags Kind;
  } Prefixes[] = {
      {"wmma", tag::Wmma},
      {"swmmac", tag::Wmma},
      {"permlane", tag::Permlane},
      {"readlane", tag::OneLane},
      {"readfirstlane", tag::OneLane},
      {"writelane", tag::OneLane},
      {"div_fmas", tag::DivFmas},
      {"accvgpr_read", tag::AccRead},
      {"accvgpr_write", tag::AccWrite},
  };
  bool IsTrans = listHas("exp log rcp rsq sqrt sin cos", Name.split('_').first);
  Tags Kind = (IsTrans ? tag::Trans : tag::NotTrans) |
              (Name.starts_with("dot") ? tag::Dot : tag::NotDot);
  for (const auto &Row : Prefixes)
    if (Name.starts_with(Row.Prefix))
      Kind |= Row.Kind;
  return Kind;
}

static Tags kindOf(const Statement &S) {
  auto [Unit, Name] = S.Mnemonic.split('_');
  if (Unit == "v")
    return Name.starts_with("mfma") || Name.starts_with("smfmac")
               ? tag::Mfma | kindOfMfma(Name)
               : tag::Valu | kindOfValu(Name);
  if (Unit != "s")
    return tag::Memory | tag::DrainsValu |
           (Unit == "ds" ? tag::Lds : tag::Vmem);
  // The field va_vdst is 0.
  if (listHas("waitcnt_depctr wait_alu", Name) && !(S.FirstWord & 0xf000))
    return tag::DrainsValu;
  return listHas("load memtime memrealtime sendmsg", Name.split('_').first)
             ? tag::Smem
             : tag::Salu;
}

/// Nothing for constants, and for the registers that no check is about.
static Tags fileOf(const Operand &Register) {
  if (Register.Kind != Operand::Scalar)
    return Register.Kind == Operand::Vector ? tag::Vgpr : 0;
  switch (Register.Index) {
  case Vcc:
  case Vcc + 1:
    return tag::Sgpr | tag::Vcc;
  case Exec:
  case Exec + 1:
    return tag::Sgpr | tag::Exec;
  case M0:
    return tag::Sgpr | tag::M0;
  case Mode:
    return tag::Mode;
  default:
    return Register.Index < M0 ? tag::Sgpr : 0;
  }
}

void Footprint::add(const Statement &S) {
  Mnemonic = S.Mnemonic;
  Kind = kindOf(S) | S.Kind;
  WaitStates = !S.Gpu.isCdna()       ? bool(Kind & tag::Valu)
               : Mnemonic == "s_nop" ? (S.FirstWord & 15) + 1
                                     : 1;
  auto Add = [&](const Operand &Register, Tags How) {
    Tags File = fileOf(Register);
    if (How & tag::Read && !(How & tag::LaneMask))
      How |= tag::Value;
    if (Register.LowHalf || Register.HighHalf)
      How |= Register.LowHalf ? tag::LowHalf : tag::HighHalf;
    if (File)
      Uses.push_back(
          {uint16_t(Register.Index + (File == tag::Vgpr ? ScalarSlots : 0)),
           Register.Count, How | File | Kind});
  };
  for (const auto &[Register, How] : S.uses())
    Add(Register, How);
  if (Kind & (tag::Dpp | tag::Permlane | tag::OneLane | tag::Mfma))
    Add(Operand::scalar(Exec, 2), tag::Read | tag::LaneMask);
}

} // namespace forge::sim
