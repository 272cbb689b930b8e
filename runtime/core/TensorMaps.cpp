// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/core/TensorMaps.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace forge;

static unsigned alignmentOf(const TensorMap &Map) {
  return Map.Element >= TensorElement::PaddedU4 ? 32 : 16;
}

/// The bytes that a row of the box takes in shared memory.
static unsigned rowBytes(const TensorMap &Map) {
  return Map.Element >= TensorElement::PaddedU4
             ? Map.Box[0]
             : Map.Box[0] * bitsOf(Map.Element) / 8;
}

bool core::isValid(const TensorMap &Map) {
  using enum TensorElement;
  auto InRange = [&](ArrayRef<unsigned> Values, unsigned Most) {
    return all_of(Values.take_front(Map.Rank),
                  [&](unsigned Value) { return Value && Value <= Most; });
  };
  bool IsPadded = Map.Element >= PaddedU4;
  return Map.Address % alignmentOf(Map) == 0 &&
         InRange(Map.Sizes, UINT32_MAX) && InRange(Map.Box, 256) &&
         InRange(Map.Steps, 8) &&
         all_of(Map.Strides,
                [&](uint64_t Stride) {
                  return Stride % alignmentOf(Map) == 0 && isUInt<40>(Stride);
                }) &&
         Map.Box[0] * bitsOf(Map.Element) % 128 == 0 &&
         Map.Sizes[0] % (IsPadded            ? 128
                         : Map.Element == U4 ? 2
                                             : 1) ==
             0 &&
         (!IsPadded || Map.Box[0] == 128) &&
         (!Map.SwizzleMask || rowBytes(Map) <= 16 * (Map.SwizzleMask + 1)) &&
         (!Map.Fill || (Map.Element >= F16 && Map.Element <= TF32));
}

bool core::fillsSwizzle(const TensorMap &Map) {
  return !Map.SwizzleMask || rowBytes(Map) == 16 * (Map.SwizzleMask + 1);
}

std::vector<std::string> core::findBoxShapes(const KernelSignature &Kernel,
                                             ArrayRef<uint8_t> Arguments) {
  constexpr unsigned MapAlignment = 64;
  std::vector<std::string> Shapes;
  for (auto [Index, Place] : enumerate(Kernel.Parameters))
    for (unsigned At = 0; At + sizeof(TensorMap) <= Place.Bytes;
         At += MapAlignment) {
      TensorMap Map;
      std::memcpy(&Map, &Arguments[Place.Offset + At], sizeof(Map));
      if (Map.Mark != TensorMap::Encoded || !Map.Rank ||
          Map.Rank > TensorMap::MaxRank || !isValid(Map))
        continue;
      Shapes.resize(Kernel.Parameters.size());
      Shapes[Index] += formatv("{0}:{1:x} ", At, BoxShape::of(Map)).str();
    }
  return Shapes;
}
