// What Forge keeps in a CUtensorMap. The runtime writes it and the device
// library reads it, so this header includes nothing.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_KERNEL_TENSORMAP_H
#define FORGE_PASSES_KERNEL_TENSORMAP_H

namespace forge {

/// A padded element is in a piece of 16 that takes 16 bytes of shared memory.
enum class TensorElement : unsigned {
  U8,
  U16,
  U32,
  S32,
  U64,
  S64,
  F16,
  F32,
  F64,
  BF16,
  TF32,
  U4,
  PaddedU4,
  PaddedU6,
};

constexpr unsigned bitsOf(TensorElement Element) {
  // Half of each, a byte apiece in the order above. A table or a switch would
  // cost a kernel loads or branches.
  constexpr unsigned long long Low = 0x1008'2020'1010'0804,
                               High = 0x0302'0210'0820;
  auto Index = static_cast<unsigned>(Element);
  return 2 * ((Index < 8 ? Low : High) >> Index % 8 * 8 & 0xff);
}
static_assert(bitsOf(TensorElement::U8) == 8 &&
              bitsOf(TensorElement::F64) == 64 &&
              bitsOf(TensorElement::PaddedU6) == 6);

/// What a bulk copy does to each element.
enum class BulkUpdate : unsigned {
  /// From a tensor to shared memory.
  Load,
  Store,
  Add,
  Min,
  Max,
  Increment,
  Decrement,
  And,
  Or,
  Xor,
};

struct TensorMap {
  static constexpr unsigned MaxRank = 5;
  /// CUTLASS clears bit 21 of this word, for a fault of NVIDIA's driver.
  static constexpr unsigned long long Encoded = 0x70614d726f0e6554;
  /// This is a NaN of every floating-point type.
  static constexpr unsigned NaN = 0x7ff77ff7;

  unsigned long long Address, Mark = Encoded;
  /// In bytes, from the second dimension on.
  unsigned long long Strides[MaxRank - 1];
  /// In elements.
  unsigned Sizes[MaxRank], Box[MaxRank], Steps[MaxRank];
  unsigned Rank;
  TensorElement Element;
  /// These bits of an address's 128-byte line flip those of its 16-byte piece.
  unsigned SwizzleMask;
  /// What is loaded from beyond the tensor, for each word.
  unsigned Fill;
};
static_assert(sizeof(TensorMap) == 128 && !(TensorMap::Encoded >> 21 & 1));

/// All of a valid map that does not depend on its tensor, as one number, which
/// is never 0. A kernel is compiled for the shapes among its arguments.
class BoxShape {
public:
  static constexpr unsigned long long of(TensorMap Map) {
    unsigned long long Shape = 0;
    forEachField(Map, [&](unsigned Value, unsigned First, unsigned Bits) {
      Shape |= (Value & (1ULL << Bits) - 1) << First;
      return Value;
    });
    return Shape;
  }

  /// \p Map, with the fields that \p Shape has.
  static constexpr TensorMap apply(unsigned long long Shape, TensorMap Map) {
    forEachField(Map, [&](unsigned, unsigned First, unsigned Bits) {
      return unsigned(Shape >> First) & (1U << Bits) - 1;
    });
    return Map;
  }

private:
  /// \p Visit takes a field's value and its bits, and gives its new value.
  template <typename Visitor>
  static constexpr void forEachField(TensorMap &Map, Visitor Visit) {
    auto Axis = [&](unsigned Index) {
      Map.Box[Index] = Visit(Map.Box[Index] - 1, 8 * Index, 8) + 1;
      if (Index)
        Map.Steps[Index] = Visit(Map.Steps[Index] - 1, 37 + 3 * Index, 3) + 1;
    };
    // A loop would keep a kernel's copy of the map in memory.
    Axis(0), Axis(1), Axis(2), Axis(3), Axis(4);
    Map.Rank = Visit(Map.Rank, 52, 3);
    Map.Element = TensorElement(Visit(unsigned(Map.Element), 55, 4));
    Map.SwizzleMask = Visit(Map.SwizzleMask, 59, 3);
    Map.Fill = Visit(Map.Fill != 0, 62, 1) * TensorMap::NaN;
  }
};

} // namespace forge

#endif
