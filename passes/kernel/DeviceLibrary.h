// The memory that the device library shares with the runtime. This header is
// compiled for both, so it includes nothing.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_KERNEL_DEVICELIBRARY_H
#define FORGE_PASSES_KERNEL_DEVICELIBRARY_H

namespace forge {

/// Followed by a ring of Capacity bytes, in which new records overwrite the
/// oldest. A record is a RecordHeader, the format with its NUL, and each
/// argument: 8 bytes, or a string with its NUL.
struct PrintBuffer {
  unsigned long long Capacity;
  /// The position of the next record. Positions count on past the ring's end.
  unsigned long long End;
};

/// Lets the host tell a whole record from one that is unfinished or partly
/// overwritten, with no lock or fence on the device.
struct RecordHeader {
  /// The low half of the header's own position.
  unsigned Position;
  /// Of the bytes after the header.
  unsigned Length, Checksum;

  /// A step of FNV-1a, which here starts from the position.
  static constexpr unsigned addToChecksum(unsigned Sum, char Byte) {
    return (Sum ^ static_cast<unsigned char>(Byte)) * 16777619;
  }
};

/// Before lower-traps, a trap with a cause is a call of llvm.ubsantrap. The
/// numbers lie above those of clang's sanitizer.
enum class TrapCause : unsigned {
  None = 0,
  Instruction = 0xf0,
  Assertion,
  StackOverflow,
  UnknownCallee,
  TensorCopy,
  MatrixDescriptor,
};

/// From this bit up, a shared address has 0 for the thread's own block, or else
/// one more than the rank of a block of its cluster.
constexpr unsigned ClusterRankShift = 24;

struct TrapState {
  /// What the other waves watch.
  TrapCause Cause;
  /// A copy in pinned memory, which the host can read at any time.
  TrapCause *HostCause;
  PrintBuffer Assertions;
};

/// Finds the arguments that a printf format takes, a character at a time.
class FormatScanner {
public:
  enum Argument { None, Word, DoubleWord, String };

  /// The argument that \p C consumes.
  constexpr Argument step(char C) {
    if (C == '%') {
      InConversion = !InConversion;
      IsLong = false;
    }
    if (!InConversion || C == '%')
      return None;
    if (C == '*')
      return Word;
    IsLong |= isOneOf(C, "lzjt");
    if (isOneOf(C, "0123456789.+- #hlzjtL"))
      return None;
    InConversion = false;
    if (C == 's')
      return String;
    if (isOneOf(C, "diouxXc"))
      return IsLong && C != 'c' ? DoubleWord : Word;
    return isOneOf(C, "aAeEfFgGp") ? DoubleWord : None;
  }

  constexpr bool inConversion() const { return InConversion; }

private:
  static constexpr bool isOneOf(char C, const char *Set) {
    for (; *Set; ++Set)
      if (*Set == C)
        return true;
    return false;
  }

  bool InConversion = false, IsLong = false;
};

/// Followed by a bitmap of the units in use, and then by Capacity units. A
/// block is a unit that holds its length, and the bytes asked for. Freeing
/// clears its bits, which merges it with its free neighbours.
struct alignas(16) Heap {
  static constexpr unsigned UnitBytes = 16;

  /// In units. A multiple of 128, so that the bitmap fills whole units.
  unsigned long long Capacity;
  /// The units of all blocks, with and without those still being looked for.
  unsigned long long Wanted, Used;
  /// Where the next search starts, with a count of laps in the high bits.
  unsigned long long Cursor;
};

} // namespace forge

#endif
