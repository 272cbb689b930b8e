// Multiplies matrix fragments. Sums are taken in the accumulator's precision
// (f32 for a 16-bit one), in the order of k, with one rounding a term. A
// block with scales is summed apart.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/isa/Floats.h"
#include "runtime/sim/isa/HostSimd.h"
#include "runtime/sim/isa/Matrix.h"

using namespace llvm;

namespace forge::sim {
namespace {

/// T is float, double or int32_t. Every method is inlined, so that it is
/// compiled for the host's best SIMD.
template <typename T>
class Multiplier {
public:
  [[gnu::always_inline]] static void run(const Mma *Op, Wave *W) {
    Multiplier Self(*Op, *W);
    Self.unpack(Op->A, Self.A);
    Self.unpack(Op->B, Self.B);
    Self.unpack(Op->C, Self.Sums);
    for (unsigned Row = 0; Row < Op->Size; Row += Rows)
      for (unsigned Column = 0; Column < Op->Size; Column += Columns)
        if (Op->Positions)
          Self.multiplySparse(Row, Column);
        else if (Op->Scales)
          Self.multiplyScaled(Row, Column);
        else
          Self.multiplyTile(Row, Column);
    Self.pack();
  }

private:
  static constexpr unsigned Rows = 8, Columns = 32 / sizeof(T);
  using Line [[gnu::vector_size(32)]] = T;

  // The arrays are left uninitialised.
  Multiplier(const Mma &Op, Wave &W) : Op(Op), W(W) {}

  /// Convert is given a word whose low bits are the element.
  template <typename Fn>
  [[gnu::always_inline]] void unpackWith(const Fragment &F, T *__restrict Out,
                                         Fn Convert) {
    for (unsigned Slot = 0; Slot < F.Slots; ++Slot, Out += MaxLanes) {
      unsigned Bit = F.FirstBit + Slot * F.Stride;
      const uint32_t *In = W.vector(F.Where.Index + Bit / 32);
      forLanes(W.Lanes, [&](uint64_t Lane) {
        if constexpr (sizeof(T) == 8)
          Out[Lane] = Convert(Make_64(In[MaxLanes + Lane], In[Lane]));
        else
          Out[Lane] = Convert(In[Lane] >> Bit % 32);
      });
    }
  }

  /// These have no infinity or NaN, and six bits can lie across two registers.
  void unpackNarrow(const Fragment &F, T *Out) {
    unsigned Bits = bitsOf(F.Kind),
             Fraction = F.Kind == Element::Bf6 ? 2 : Bits - 3;
    int Bias = F.Kind == Element::Bf6 ? 3 : 1, Sign = 1 << (Bits - 1);
    T Values[64];
    for (int Code = 0; Code < Sign; ++Code) {
      int Exponent = std::max(Code >> Fraction, 1);
      Values[Code] = std::ldexp(Code - ((Exponent - 1) << Fraction),
                                Exponent - Bias - int(Fraction));
      Values[Sign + Code] = -Values[Code];
    }
    for (unsigned Slot = 0; Slot < F.Slots; ++Slot) {
      unsigned Bit = Slot * Bits;
      const uint32_t *Low = W.vector(F.Where.Index + Bit / 32),
                     *High = W.vector(F.Where.Index + (Bit + Bits - 1) / 32);
      for (unsigned Lane = 0; Lane < W.Lanes; ++Lane)
        Out[Slot * MaxLanes + Lane] =
            Values[Make_64(High[Lane], Low[Lane]) >> Bit % 32 & (2 * Sign - 1)];
    }
  }

  [[gnu::always_inline]] void unpackFloats(const Fragment &F, T *Out) {
    using enum Element;
    bool Flush = Op.FlushesDenormals ||
                 (Op.A.Kind == F32 && &F != &Op.C &&
                  !(W.Scalars[Mode] >> SingleDenormalShift & KeepInputs));
    if (F.Kind == F16 && Flush)
      return unpackWith(F, Out,
                        [](uint32_t X) { return fromHalf(flushedHalf(X)); });
    if (F.Kind == F16)
      return unpackWith(F, Out, [](uint32_t X) { return fromHalf(X); });
    if (bitsOf(F.Kind) == 8) {
      const float *Values = valuesOf(ByteFloat(int(F.Kind) - int(Fp8))).data();
      return unpackWith(F, Out, [=](uint32_t X) { return Values[X & 0xff]; });
    }
    if (bitsOf(F.Kind) < 8)
      return unpackNarrow(F, Out);
    // xf32 drops all but ten bits of the fraction.
    unsigned Shift = F.Kind == BF16 ? 16 : 0;
    uint32_t Kept = F.Kind == Xf32 ? ~0x1fffu : ~0u;
    unpackWith(F, Out, [=](uint32_t X) {
      float Value = asFloat(X << Shift & Kept);
      return Flush ? flushed(Value) : Value;
    });
  }

  T constant(const Fragment &F) const {
    const Operand &Value = F.Where;
    if constexpr (sizeof(T) == 8)
      return std::bit_cast<T>(Value.bits64());
    else if (bitsOf(F.Kind) == 32 || Value.Kind == Operand::InlineFloat)
      return std::bit_cast<T>(Value.bits32());
    else
      return F.Kind == Element::F16 ? fromHalf(Value.Integer)
                                    : fromBFloat(Value.Integer);
  }

  [[gnu::always_inline]] void unpack(const Fragment &F, T *Out) {
    if (F.Where.isConstant()) {
      std::fill_n(Out, F.Slots * MaxLanes, constant(F));
    } else if constexpr (std::is_same_v<T, double>) {
      unpackWith(F, Out, [](uint64_t X) { return std::bit_cast<double>(X); });
    } else if constexpr (std::is_same_v<T, float>) {
      unpackFloats(F, Out);
    } else {
      unsigned Unused = 32 - bitsOf(F.Kind);
      uint32_t Kept =
          F.Kind == Element::U8 || F.Kind == Element::U4 ? ~0u >> Unused : ~0u;
      unpackWith(F, Out, [=](uint32_t X) {
        return int32_t(X << Unused) >> Unused & Kept;
      });
    }
    if (F.Absolute || F.NegatesSlot[0] || F.NegatesSlot[1])
      applySigns(F, Out);
  }

  void applySigns(const Fragment &F, T *Values) const {
    for (unsigned Slot = 0; Slot < F.Slots; ++Slot)
      for (T &Value : MutableArrayRef(Values + Slot * MaxLanes, W.Lanes)) {
        Value = F.Absolute ? std::abs(Value) : Value;
        Value = F.NegatesSlot[Slot % 2] ? -Value : Value;
      }
  }

  [[gnu::always_inline]] void multiplyTile(unsigned Row, unsigned Column) {
    // Integer products are summed apart from C, where they cannot overflow.
    Line Tile[Rows] = {};
    if constexpr (!std::is_integral_v<T>)
      for (unsigned R = 0; R < Rows; ++R)
        std::memcpy(&Tile[R], Sums + Op.RowPlace[Row + R] + Column,
                    sizeof(Line));
    for (unsigned K = 0; K < Op.Depth; ++K) {
      Line Right;
      std::memcpy(&Right, B + Op.PlaceInB[K] + Column, sizeof(Line));
#pragma unroll
      for (unsigned R = 0; R < Rows; ++R) {
        Line Left = A[Op.PlaceInA[K] + Row + R] - Line{};
        if constexpr (std::is_integral_v<T>)
          Tile[R] += Left * Right;
        else
          Tile[R] = __builtin_elementwise_fma(Left, Right, Tile[R]);
      }
    }
    for (unsigned R = 0; R < Rows; ++R) {
      T *Out = Sums + Op.RowPlace[Row + R] + Column;
      if constexpr (std::is_integral_v<T>)
        for (unsigned J = 0; J < Columns; ++J)
          Out[J] = uint32_t(Out[J]) + Tile[R][J];
      else
        std::memcpy(Out, &Tile[R], sizeof(Line));
    }
  }

  uint32_t bitsAt(const Field &F, unsigned Lane) const {
    return W.vector(F.Where.Index)[Lane] >> F.FirstBit;
  }

  /// Adds \p Factor times the part of B's row \p K from \p Column on.
  [[gnu::always_inline]] void addRow(Line &Total, T Factor, unsigned K,
                                     unsigned Column) const {
    Line Right;
    std::memcpy(&Right, B + Op.PlaceInB[K] + Column, sizeof(Line));
    if constexpr (std::is_integral_v<T>)
      Total += Factor * Right;
    else
      Total = __builtin_elementwise_fma(Factor - Line{}, Right, Total);
  }

  /// The elements of B that meet no element of A are not read.
  [[gnu::always_inline]] void multiplySparse(unsigned FirstRow,
                                             unsigned Column) {
    for (unsigned Row = FirstRow; Row < FirstRow + Rows; ++Row) {
      T *Out = Sums + Op.RowPlace[Row] + Column;
      Line Total = {};
      if constexpr (!std::is_integral_v<T>)
        std::memcpy(&Total, Out, sizeof(Line));
      for (unsigned Kept = 0; Kept < Op.Depth / 2; ++Kept) {
        unsigned Group = Kept / 2 * 4,
                 Lane = Op.PlaceInA[Group] % MaxLanes + Row,
                 Slot = Op.PlaceInA[Group] / MaxLanes / 2 + Kept % 2;
        addRow(Total, A[Slot * MaxLanes + Lane],
               Group + (bitsAt(*Op.Positions, Lane) >> 2 * Slot & 3), Column);
      }
      for (unsigned J = 0; J < Columns; ++J)
        if constexpr (std::is_integral_v<T>)
          Out[J] = uint32_t(Out[J]) + Total[J];
        else
          Out[J] = Total[J];
    }
  }

  [[gnu::always_inline]] void multiplyScaled(unsigned FirstRow,
                                             unsigned Column) {
    constexpr unsigned BlockDepth = 32, Bias = 127, NaN = 255;
    auto Exponent = [&](unsigned Which, unsigned Block, unsigned Index) {
      return bitsAt((*Op.Scales)[Which], Block * Op.Size + Index) & 0xff;
    };
    if constexpr (std::is_same_v<T, float>)
      for (unsigned Row = FirstRow; Row < FirstRow + Rows; ++Row)
        for (unsigned Block = 0; Block < Op.Depth / BlockDepth; ++Block) {
          Line Total = {};
          for (unsigned K = Block * BlockDepth; K < (Block + 1) * BlockDepth;
               ++K)
            addRow(Total, A[Op.PlaceInA[K] + Row], K, Column);
          for (unsigned J = 0; J < Columns; ++J) {
            uint64_t OfA = Exponent(0, Block, Row),
                     OfB = Exponent(1, Block, Column + J);
            double Factor = OfA == NaN || OfB == NaN
                                ? NAN
                                : std::bit_cast<double>(
                                      (OfA + OfB + 1023 - 2 * Bias) << 52);
            T &Out = Sums[Op.RowPlace[Row] + Column + J];
            Out = Out + Factor * Total[J];
          }
        }
  }

  [[gnu::always_inline]] void pack() {
    const Fragment &D = Op.D;
    for (unsigned Slot = 0; Slot < D.Slots; ++Slot) {
      unsigned Bit = D.FirstBit + Slot * D.Stride, Shift = Bit % 32;
      uint32_t *__restrict Out = W.vector(D.Where.Index + Bit / 32);
      const T *In = Sums + Slot * MaxLanes;
      auto Insert = [&](uint64_t Lane, uint32_t Half) {
        Out[Lane] = (Out[Lane] & ~(0xffffu << Shift)) | Half << Shift;
      };
      if constexpr (sizeof(T) == 8)
        forLanes(W.Lanes, [&](uint64_t Lane) {
          Out[Lane] = Lo_32(bitsOf(In[Lane]));
          Out[MaxLanes + Lane] = Hi_32(bitsOf(In[Lane]));
        });
      else if (D.Kind == Element::F16)
        forLanes(W.Lanes,
                 [&](uint64_t Lane) { Insert(Lane, toHalf(In[Lane])); });
      else if (D.Kind == Element::BF16)
        forLanes(W.Lanes,
                 [&](uint64_t Lane) { Insert(Lane, toBFloat(In[Lane])); });
      else if (Op.FlushesDenormals)
        forLanes(W.Lanes, [&](uint64_t Lane) {
          Out[Lane] = bitsOf(flushed<float>(In[Lane]));
        });
      else
        std::memcpy(Out, In, W.Lanes * 4);
    }
  }

  const Mma &Op;
  Wave &W;
  static constexpr unsigned Places = Mma::MaxSlots * MaxLanes;
  alignas(64) T A[Places], B[Places], Sums[Places];
};

} // namespace

static bool rowsAgree(Wave &W, const Operand &Where) {
  for (unsigned Register = 0; Register < Where.Count; ++Register) {
    const uint32_t *Lanes = W.vector(Where.Index + Register);
    if (!std::equal(Lanes, Lanes + W.Lanes - 16, Lanes + 16))
      return false;
  }
  return true;
}

std::function<void(Wave &)> executor(const Mma &Op) {
  auto *Multiply =
      Op.D.Kind == Element::F64   ? fastestVersion<&Multiplier<double>::run>()
      : Op.D.Kind == Element::I32 ? fastestVersion<&Multiplier<int32_t>::run>()
                                  : fastestVersion<&Multiplier<float>::run>();
  return [=](Wave &W) {
    if (W.exec() != W.AllLanes)
      return W.fault(Failure::IllegalInstruction,
                     "a matrix instruction needs a full EXEC, which is 0x" +
                         Twine::utohexstr(W.exec()));
    if (Op.OperandsAreCopied &&
        !(rowsAgree(W, Op.A.Where) && rowsAgree(W, Op.B.Where)))
      return W.fault(Failure::IllegalInstruction,
                     "the other lanes do not hold copies of the operands of "
                     "lanes 0 to 15");
    Multiply(&Op, &W);
  };
}

} // namespace forge::sim
