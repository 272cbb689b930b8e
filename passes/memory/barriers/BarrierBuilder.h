// The pieces that software barriers are built from.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_BARRIERS_BARRIERBUILDER_H
#define FORGE_PASSES_MEMORY_BARRIERS_BARRIERBUILDER_H

#include "dialects/MemoryOps.h"
#include "passes/support/WaveBuilder.h"

namespace forge {

/// A barrier's state is a 64-bit word of shared memory, made of fields.
struct BitField {
  unsigned First, Width;

  uint64_t mask() const {
    return llvm::maskTrailingOnes<uint64_t>(Width) << First;
  }
};

class BarrierBuilder : public WaveBuilder {
public:
  using WaveBuilder::WaveBuilder;

  Value field(Value Word, BitField Field) {
    return resize(shiftRight(bitAnd(Word, Field.mask()), Field.First), 32);
  }
  /// A word with \p Number in \p Field, and zeros elsewhere.
  Value inField(BitField Field, Value Number) {
    return bitAnd(shiftLeft(resize(Number, 64), Field.First), Field.mask());
  }

  mlir::Type sharedPointer();
  /// The block's threads, rounded up to whole warps as barriers count them.
  Value allThreads(const KernelConfig &Config) {
    return bitAnd(add(blockThreads(Config), WarpSize - 1), ~(WarpSize - 1));
  }
  /// PTX's cp.async.wait_all.
  void completeCopies();

  void fence(mlir::LLVM::AtomicOrdering Order);
  /// Returns the old value.
  Value atomicAdd(Value Address, Value Amount);
  /// The same, where one lane of each warp is active.
  Value leaderAdd(Value Address, Value Amount);
  /// Atomically replaces the state by \p Next of it. Returns the old state.
  Value update(Value Address, llvm::function_ref<Value(Value)> Next);
};

} // namespace forge

#endif
