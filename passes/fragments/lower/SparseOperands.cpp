// Prepares a sparse A for an instruction that is dense, or that needs its
// positions in order. Each lane has whole groups, so none needs another lane.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/lower/Lowering.h"

using namespace mlir;
using namespace forge;

/// Appends the words of four units of \p Bits: zeros, but for the two units of
/// \p Kept at the \p Positions.
static void expandGroup(Emitter &E, const Registers &Kept, unsigned Bits,
                        Value Positions, SmallVector<Value> &Words) {
  Value Places[] = {E.bitAnd(Positions, 3), E.shiftRight(Positions, 2)};
  if (Bits < 32) {
    auto Placed = [&](unsigned Unit) {
      return E.shiftLeft(
          E.resize(E.extractBits(Kept.Words[0], Unit * Bits, Bits), 4 * Bits),
          E.resize(E.mul(Places[Unit], Bits), 4 * Bits));
    };
    Value First = Placed(0);
    return Words.append(E.splitBits(E.bitOr(First, Placed(1)), 32));
  }
  unsigned Each = Bits / 32;
  for (unsigned Index : llvm::seq(4 * Each)) {
    Value Word = E.int32(0);
    for (unsigned Unit : {0, 1})
      Word = E.select(E.equal(Places[Unit], Index / Each),
                      Kept.Words[Unit * Each + Index % Each], Word);
    Words.push_back(Word);
  }
}

void forge::expandSparse(Emitter &E, Tiling &T, unsigned Lanes,
                         PerMatrix<Registers> &Operands) {
  Basis KeptSlots = T.layoutAlongK(MatrixA, Lanes).Registers,
        Groups = T.layoutAlongK(MatrixSparsity, Lanes).Registers;
  unsigned Group = std::exchange(T.Group, 1);
  Registers &A = Operands[MatrixA],
            Sparsity = std::exchange(Operands[MatrixSparsity], {});
  Registers Dense{A.Bits, 2 * A.Count};
  for (unsigned Slot : llvm::seq(Sparsity.Count)) {
    Registers Kept =
        A.rearrange(E, KeptSlots, columnBits(Group / 2), combine(Groups, Slot));
    expandGroup(E, Kept, Group * A.Bits / 4,
                E.resize(Sparsity.part(E, Slot), 32), Dense.Words);
  }
  Basis Slots = columnBits(Group);
  Slots.append(Groups);
  A = Dense.rearrange(E, Slots, T.fragmentLayout(MatrixA, Lanes).Registers);
}

void forge::sortSparse(Emitter &E, Registers &Kept, Value &Positions) {
  // Each nibble is compared at once: 4 + first - second keeps its 4 unless the
  // first is less.
  constexpr uint32_t Fields = 0x33333333, Fours = 0x44444444;
  Value First = E.bitAnd(Positions, Fields),
        Second = E.bitAnd(E.shiftRight(Positions, 2), Fields);
  Value Descends = E.bitAnd(E.sub(E.bitOr(First, Fours), Second), Fours);
  Value Differences = E.bitXor(First, Second);
  Differences =
      E.bitAnd(Differences, E.sub(Descends, E.shiftRight(Descends, 2)));
  Positions =
      E.bitXor(Positions, E.bitOr(Differences, E.shiftLeft(Differences, 2)));

  SmallVector<Value> Pairs;
  for (unsigned Group : llvm::seq(Kept.Count / 2)) {
    Value Pair = Kept.part(E, 2 * Group, 2);
    Value Exchanged =
        E.intrinsic("llvm.fshl", Pair.getType(),
                    {Pair, Pair, E.constant(Pair.getType(), Kept.Bits)});
    Pairs.push_back(E.select(E.notEqual(E.bitAnd(Descends, 4U << 4 * Group), 0),
                             Exchanged, Pair));
  }
  Kept = Registers::fromParts(E, Kept.Bits, Pairs);
}
