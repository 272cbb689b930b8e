// Scalar integer instructions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/isa/Instruction.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include <bit>

using namespace llvm;

namespace forge::sim {
namespace {

using U = uint32_t;
using I = int32_t;
using U64 = uint64_t;

/// Which operands an instruction has, and what else it does.
enum Form : uint8_t {
  /// D = f(A, B), or f(A).
  Plain,
  /// The same, and SCC says whether the result is not zero.
  Tested,
  /// SCC = f(A, B).
  Compares,
  /// D = f(D, A).
  InPlace,
  /// EXEC = f(A, EXEC), tested. D receives the old EXEC, or the new.
  SavesExec,
  CopiesExec,
};

struct ScalarOp {
  U64 (*Compute)(U64 A, U64 B, U &Scc);
  Form Shape;
  bool IsUnary, WideResult, Wide[2], Signed[2];
};

/// Names lack the "s_", and "#" stands for Width.
class ScalarOpTable {
public:
  ScalarOpTable();
  StringMap<ScalarOp> Rows;

private:
  void insert(StringRef Names, const ScalarOp &Op) {
    for (StringRef Name : split(Names, ' ')) {
      auto [Before, After] = Name.split('#');
      Rows[(Before + (Before == Name ? "" : Width) + After).str()] = Op;
    }
  }
  template <typename Fn, typename R, typename A, typename B = U,
            typename... Rest>
  static ScalarOp describe(Form Shape, bool IsUnary) {
    auto Compute = [](U64 X, U64 Y, U &Scc) -> U64 {
      if constexpr (std::is_invocable_v<Fn, A>)
        return Fn()(X);
      else if constexpr (std::is_invocable_v<Fn, A, B>)
        return Fn()(X, Y);
      else
        return Fn()(X, Y, Scc);
    };
    return {Compute,
            Shape,
            IsUnary,
            sizeof(R) == 8,
            {sizeof(A) == 8, sizeof(B) == 8},
            {std::is_signed_v<A>, std::is_signed_v<B>}};
  }
  /// Compute takes one or two values, or two and a reference to SCC.
  template <typename Fn>
  void add(StringRef Names, Form Shape, Fn Compute) {
    [&]<typename R, typename... Args>(R (*)(Args...)) {
      insert(Names, describe<Fn, R, Args...>(Shape, sizeof...(Args) == 1));
    }(+Compute);
  }
  template <typename Fn>
  void addLogic(StringRef Names, Fn Compute) {
    for (StringRef Name : split(Names, ' ')) {
      add((Name + "_b#").str(), Tested, Compute);
      add((Name + "_saveexec_b#").str(), SavesExec, Compute);
      add((Name + "_wrexec_b#").str(), CopiesExec, Compute);
    }
  }
  template <typename T>
  void addBitOps();
  template <typename T>
  void addOrdering();
  void addArithmetic();

  StringRef Width;
};

} // namespace

template <typename T>
static U leadingZeros(T X) {
  return X ? std::countl_zero(X) : -1;
}

/// The field's position is in the low bits of Where, and its size from bit 16.
template <typename T>
static T extractField(T Value, U Where) {
  constexpr U Bits = 8 * sizeof(T);
  U Size = std::min(Where >> 16 & 0x7f, Bits), Unused = Bits - Size;
  return Size ? T(std::make_unsigned_t<T>(Value >> Where % Bits) << Unused) >>
                    Unused
              : 0;
}

template <typename T>
void ScalarOpTable::addBitOps() {
  using Signed = std::make_signed_t<T>;
  constexpr U Bits = 8 * sizeof(T);
  Width = Bits == 32 ? "32" : "64";
  add("mov_b#", Plain, [](T A) { return A; });
  add("cselect_b#", Plain, [](T A, T B, U &Scc) { return Scc ? A : B; });
  add("cmov_b# cmovk_i#", InPlace,
      [](T Old, T A, U &Scc) { return Scc ? A : Old; });
  add("not_b#", Tested, [](T A) { return ~A; });
  addLogic("and", [](T A, T B) { return A & B; });
  addLogic("or", [](T A, T B) { return A | B; });
  addLogic("xor", [](T A, T B) { return A ^ B; });
  addLogic("nand", [](T A, T B) { return ~(A & B); });
  addLogic("nor", [](T A, T B) { return ~(A | B); });
  addLogic("xnor", [](T A, T B) { return ~(A ^ B); });
  addLogic("andn1 and_not0", [](T A, T B) { return ~A & B; });
  addLogic("andn2 and_not1", [](T A, T B) { return A & ~B; });
  addLogic("orn1 or_not0", [](T A, T B) { return ~A | B; });
  addLogic("orn2 or_not1", [](T A, T B) { return A | ~B; });

  add("lshl_b#", Tested, [](T A, U N) { return A << N % Bits; });
  add("lshr_b#", Tested, [](T A, U N) { return A >> N % Bits; });
  add("ashr_i#", Tested, [](Signed A, U N) { return A >> N % Bits; });
  add("bfm_b#", Plain,
      [](U Size, U At) { return ((T(1) << Size % Bits) - 1) << At % Bits; });
  add("bfe_u#", Tested, [](T A, U Where) { return extractField(A, Where); });
  add("bfe_i#", Tested,
      [](Signed A, U Where) { return extractField(A, Where); });
  add("brev_b#", Plain, [](T A) { return reverseBits(A); });
  add("bcnt0_i32_b#", Tested, [](T A) { return std::popcount(T(~A)); });
  add("bcnt1_i32_b#", Tested, [](T A) { return std::popcount(A); });
  add("ff0_i32_b#", Plain, [](T A) { return T(~A) ? std::countr_one(A) : -1; });
  add("ff1_i32_b# ctz_i32_b#", Plain,
      [](T A) { return A ? std::countr_zero(A) : -1; });
  add("flbit_i32_b# clz_i32_u#", Plain, [](T A) { return leadingZeros(A); });
  add(Bits == 32 ? "flbit_i32 cls_i32" : "flbit_i32_i64 cls_i32_i64", Plain,
      [](Signed A) { return leadingZeros<T>(A < 0 ? ~A : A); });
  add("bitset0_b#", InPlace,
      [](T Old, U N) { return Old & ~(T(1) << N % Bits); });
  add("bitset1_b#", InPlace, [](T Old, U N) { return Old | T(1) << N % Bits; });
  add("bitcmp0_b#", Compares, [](T A, U N) { return !(A >> N % Bits & 1); });
  add("bitcmp1_b#", Compares, [](T A, U N) { return bool(A >> N % Bits & 1); });
}

template <typename T>
void ScalarOpTable::addOrdering() {
  Width = sizeof(T) == 8 ? "u64" : std::is_signed_v<T> ? "i32" : "u32";
  add("cmp_eq_# cmpk_eq_#", Compares, [](T A, T B) { return A == B; });
  add("cmp_lg_# cmpk_lg_#", Compares, [](T A, T B) { return A != B; });
  add("cmp_lt_# cmpk_lt_#", Compares, [](T A, T B) { return A < B; });
  add("cmp_le_# cmpk_le_#", Compares, [](T A, T B) { return A <= B; });
  add("cmp_gt_# cmpk_gt_#", Compares, [](T A, T B) { return A > B; });
  add("cmp_ge_# cmpk_ge_#", Compares, [](T A, T B) { return A >= B; });
  add("min_#", Plain, [](T A, T B, U &Scc) { return (Scc = A < B) ? A : B; });
  add("max_#", Plain, [](T A, T B, U &Scc) { return (Scc = A >= B) ? A : B; });
}

static U carrying(U64 Sum, U &Scc) {
  Scc = !isUInt<32>(Sum);
  return Sum;
}
static U overflowing(int64_t Sum, U &Scc) {
  Scc = !isInt<32>(Sum);
  return Sum;
}

void ScalarOpTable::addArithmetic() {
  add("movk_i32", Plain, [](I A) { return A; });
  add("add_u32 add_co_u32", Plain,
      [](U A, U B, U &Scc) { return carrying(U64(A) + B, Scc); });
  add("sub_u32 sub_co_u32", Plain,
      [](U A, U B, U &Scc) { return carrying(U64(A) - B, Scc); });
  add("addc_u32 add_co_ci_u32", Plain,
      [](U A, U B, U &Scc) { return carrying(U64(A) + B + Scc, Scc); });
  add("subb_u32 sub_co_ci_u32", Plain,
      [](U A, U B, U &Scc) { return carrying(U64(A) - B - Scc, Scc); });
  auto SignedSum = [](I A, I B, U &Scc) {
    return overflowing(int64_t(A) + B, Scc);
  };
  add("add_i32 add_co_i32", Plain, SignedSum);
  add("addk_i32 addk_co_i32", InPlace, SignedSum);
  add("sub_i32 sub_co_i32", Plain,
      [](I A, I B, U &Scc) { return overflowing(int64_t(A) - B, Scc); });
  add("add_nc_u64", Plain, [](U64 A, U64 B) { return A + B; });
  add("sub_nc_u64", Plain, [](U64 A, U64 B) { return A - B; });
  add("lshl1_add_u32", Plain,
      [](U A, U B, U &Scc) { return carrying(U64(A) * 2 + B, Scc); });
  add("lshl2_add_u32", Plain,
      [](U A, U B, U &Scc) { return carrying(U64(A) * 4 + B, Scc); });
  add("lshl3_add_u32", Plain,
      [](U A, U B, U &Scc) { return carrying(U64(A) * 8 + B, Scc); });
  add("lshl4_add_u32", Plain,
      [](U A, U B, U &Scc) { return carrying(U64(A) * 16 + B, Scc); });

  auto Product = [](U A, U B) { return A * B; };
  add("mul_i32", Plain, Product);
  add("mulk_i32", InPlace, Product);
  add("mul_u64", Plain, [](U64 A, U64 B) { return A * B; });
  add("mul_hi_u32", Plain, [](U A, U B) { return Hi_32(U64(A) * B); });
  add("mul_hi_i32", Plain, [](I A, I B) { return Hi_32(int64_t(A) * B); });
  add("abs_i32", Tested, [](U A) { return I(A) < 0 ? -A : A; });
  add("absdiff_i32", Tested,
      [](U A, U B) { return I(A - B) < 0 ? B - A : A - B; });

  add("sext_i32_i8", Plain, [](U A) { return SignExtend32<8>(A); });
  add("sext_i32_i16", Plain, [](U A) { return SignExtend32<16>(A); });
  add("pack_ll_b32_b16", Plain,
      [](U A, U B) { return (A & 0xffff) | B << 16; });
  add("pack_lh_b32_b16", Plain,
      [](U A, U B) { return (A & 0xffff) | (B & 0xffff0000); });
  add("pack_hl_b32_b16", Plain, [](U A, U B) { return A >> 16 | B << 16; });
  add("pack_hh_b32_b16", Plain,
      [](U A, U B) { return A >> 16 | (B & 0xffff0000); });
  add("bitreplicate_b64_b32", Plain, [](U A) {
    U64 Doubled = 0;
    forEachLane(A, [&](unsigned Bit) { Doubled |= 3ull << 2 * Bit; });
    return Doubled;
  });
}

ScalarOpTable::ScalarOpTable() {
  addBitOps<U>();
  addBitOps<U64>();
  addOrdering<U>();
  addOrdering<I>();
  addOrdering<U64>();
  addArithmetic();
}

static void write(Wave &W, unsigned Slot, bool Wide, U64 Value) {
  if (Wide)
    W.setPair(Slot, Value);
  else
    W.Scalars[Slot] = Value;
}

/// Beyond the registers a source reads s0, and a result is dropped.
static void decodeRelativeMove(Statement &S, Instruction &Decoded) {
  Operand To = S.takeScalarDestination(), From = S.takeOperand();
  bool Wide = S.Mnemonic.ends_with("64");
  S.addUse(Operand::scalar(M0), tag::Read | tag::LaneSelect);
  if (S.Mnemonic.starts_with("s_movrels"))
    Decoded.Run = [=](Wave &W) {
      U64 Slot = U64(From.Index) + W.Scalars[M0];
      write(W, To.Index, Wide, W.pair(Slot + Wide < Vcc ? Slot : 0));
    };
  else
    Decoded.Run = [=, Value = ScalarSource(S, From, Wide)](Wave &W) {
      U64 Slot = U64(To.Index) + W.Scalars[M0];
      if (Slot + Wide < Vcc)
        write(W, Slot, Wide, Value.read(W));
    };
}

static void decodeRow(Statement &S, Instruction &Decoded, const ScalarOp &Op) {
  Operand To =
      Op.Shape == Compares ? Operand::scalar(Scc) : S.takeScalarDestination();
  Operand In[2] = {Op.Shape == InPlace ? To : S.takeOperand()};
  if (Op.Shape == InPlace)
    S.addUse(To, tag::Read | tag::Value);
  if (Op.Shape == SavesExec || Op.Shape == CopiesExec) {
    In[1] = Operand::scalar(Exec);
    S.Kind |= tag::SetsExec;
  } else if (!Op.IsUnary)
    In[1] = S.takeOperand();
  // The instructions with a "k" have a 16-bit constant.
  if (S.Mnemonic.contains("k_") && !S.Mnemonic.contains("pack"))
    for (Operand &Input : In)
      Input.Integer = S.Mnemonic.ends_with("u32") ? uint16_t(Input.Integer)
                                                  : int16_t(Input.Integer);

  ScalarSource A(S, In[0], Op.Wide[0], Op.Signed[0]),
      B(S, In[1], Op.Wide[1], Op.Signed[1]);
  Decoded.Run = [A, B, Op, Slot = To.Index](Wave &W) {
    U64 Second = B.read(W),
        Result = Op.Compute(A.read(W), Second, W.Scalars[Scc]);
    if (Op.Shape == Tested || Op.Shape >= SavesExec)
      W.Scalars[Scc] = Result != 0;
    write(W, Slot, Op.WideResult, Op.Shape == SavesExec ? Second : Result);
    if (Op.Shape >= SavesExec)
      write(W, Exec, Op.WideResult, Result);
  };
}

bool decodeScalarAlu(Statement &S, Instruction &Decoded) {
  // Never destroyed: a program may exit while a kernel still runs.
  static const auto *const Table = new ScalarOpTable;
  StringRef Name = S.Mnemonic;
  if (!Name.consume_front("s_"))
    return false;
  if (auto Row = Table->Rows.find(Name); Row != Table->Rows.end())
    decodeRow(S, Decoded, Row->second);
  else if (listHas("movrels_b32 movrels_b64 movreld_b32 movreld_b64", Name))
    decodeRelativeMove(S, Decoded);
  else
    return false;
  Decoded.Executor = Unit::Scalar;
  return true;
}

} // namespace forge::sim
