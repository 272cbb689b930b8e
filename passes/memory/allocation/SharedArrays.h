// Finds each shared array's accesses, and the parts that they fall into.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_ALLOCATION_SHAREDARRAYS_H
#define FORGE_PASSES_MEMORY_ALLOCATION_SHAREDARRAYS_H

#include "passes/memory/swizzle/AddressBuilder.h"
#include "passes/target/LdsBanks.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace llvm {
class ScalarEvolution;
} // namespace llvm

namespace forge {

/// That of the first address of a block's shared memory, from sm_80 on.
constexpr llvm::Align BaseAlignment = llvm::Align::Constant<1024>();

/// Where a guarded store goes that is not to happen. Nothing reads it.
constexpr llvm::StringLiteral DiscardedName = "forge.discarded";

/// A variable that Forge has added.
inline bool isOwnWord(const llvm::GlobalVariable &G) {
  return G.getName().starts_with("forge.");
}

llvm::GlobalVariable *createOwnWord(llvm::Module &M, llvm::StringRef Name,
                                    uint64_t Bytes, llvm::Align Alignment);

struct SharedAccess {
  llvm::Use *Pointer;
  unsigned Bytes;
  llvm::Align Alignment;
  bool IsWrite;
  const SharedAddress *Address = nullptr;
  /// Of a masked store, which writes all of its bytes or none.
  llvm::Value *Guard = nullptr;

  /// Without its address. Empty if the pointer's user is no plain access.
  static std::optional<SharedAccess> through(llvm::Use &Pointer);

  /// The most bytes that are aligned to their size, and that one instruction
  /// moves. The access is a whole number of such pieces.
  unsigned piece() const {
    return llvm::MinAlign(Bytes | WidestSharedAccess, Alignment.value());
  }
  /// Of a load or a store.
  llvm::Type *type() const {
    return (IsWrite ? instruction().getOperand(0) : &instruction())->getType();
  }
  llvm::Instruction &instruction() const {
    return *llvm::cast<llvm::Instruction>(Pointer->getUser());
  }
};

struct SharedArray {
  std::vector<SharedAccess> Accesses;
  /// Why there may be accesses besides these. Empty if there are none.
  llvm::StringRef Obstacle;
};

bool isSharedPointer(const llvm::Value *V);
bool hasSharedArrays(const llvm::Module &M);
/// Without what aligning the arrays adds.
uint64_t staticSharedBytes(const llvm::Module &M);
/// The same, and the launch's dynamic bytes as far as they are known.
uint64_t sharedBytes(llvm::Module &M);
bool knowsSharedBytes(llvm::Module &M);
/// Whether \p Bytes more are known to cost no resident block that matters.
bool hasRoomInLds(llvm::Module &M, unsigned Bytes);

llvm::MapVector<llvm::GlobalVariable *, SharedArray>
findSharedArrays(llvm::Module &M, SharedAddresses &Addresses);

/// An offset, modulo 2^32: each work-item's entry, plus the terms.
struct OffsetSum {
  LaneOffsets Fixed;
  Terms Variable;
  bool MayWrap = false;
};

/// Some bytes of an array, with every access that may touch them.
struct ArrayPart {
  llvm::GlobalVariable *Array;
  uint32_t Start, Size;
  std::vector<SharedAccess> Accesses;

  /// From the part's start. A term that is a pointer counts as its offset in
  /// the array.
  OffsetSum offsetOf(const SharedAccess &Access) const;
  /// The first byte that \p Access may touch, and the one after its last.
  std::pair<uint64_t, uint64_t>
  extentOf(const SharedAccess &Access, llvm::ScalarEvolution &Evolution) const;
};

class ReachableOffsets;

/// Such as the parts that a kernel carves out of its dynamic array. With
/// \p Reachable, which takes longer, it also tells rings of stages apart.
std::vector<ArrayPart> splitIntoParts(const ArrayPart &Whole,
                                      llvm::ScalarEvolution &Evolution,
                                      ReachableOffsets *Reachable);

llvm::ConstantRange rangeOf(llvm::Value *Term, uint32_t Scale,
                            llvm::ScalarEvolution &Evolution);

} // namespace forge

#endif
