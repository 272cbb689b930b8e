// Sparse, narrow and scaled mma, wgmma, bulk copies and mbarriers that count
// bytes, in plain C++, from the PTX ISA.
#pragma once
#include "Threads.h"
#include <cstring>

#define PTX_OR_MODEL(Ptx, ...) __VA_ARGS__

namespace model {

/// Kinds of meeting, after Model.h's.
enum { Mma = 16, Election };

struct Format {
  /// Of its place in a register. An integer has no exponent.
  unsigned Bits, Exponent, Mantissa, Padding;
  bool IsSigned;

  /// Of element \p Index of \p Word, which is finite.
  double value(unsigned Word, unsigned Index = 0) const;
};

struct Form {
  Format D, A, B;
  unsigned K;
  bool Saturates;
};

struct Sparsity {
  bool IsSparse = false;
  unsigned Word = 0, Selector = 0;
};

struct Scales {
  unsigned Blocks = 0, Word = 0, Byte = 0, Thread = 0;
};

void mma(const Form &F, void *Sums, const unsigned *A, const unsigned *B,
         Sparsity S, Scales ForA = {}, Scales ForB = {});

// wgmma, which is complete at once. A descriptor's address counts from the
// array that comes with it.

inline unsigned sharedAddress(const void *) { return 0; }
inline void fenceProxies() {}
inline void beginGroupMmas() {}
inline void finishGroupMmas() {}
template <typename T>
void pin(T &) {}

struct Described {
  const unsigned *Array;
  unsigned long long Descriptor;
  bool IsTransposed;

  double at(const Format &F, unsigned Row, unsigned K) const;
};

/// \p A is a Described, or the lane's registers.
template <typename Left>
void wgmma(const Form &F, unsigned Columns, void *Sums, Left A, Described B,
           Sparsity S, bool Adds, int Sign);

// mbarriers and bulk copies.

struct Counting {
  unsigned Count : 15, Pending : 15, Phase : 1;
  int Bytes;
};

inline Counting &counting(unsigned long long *Object) {
  return *reinterpret_cast<Counting *>(Object);
}
inline void update(unsigned long long *Object, unsigned Arrivals, int Bytes) {
  Counting &State = counting(Object);
  State.Pending -= Arrivals;
  State.Bytes += Bytes;
  if (!State.Pending && !State.Bytes)
    State = {State.Count, State.Count, !State.Phase, 0};
}
inline void initCounting(unsigned long long *Object, unsigned Count) {
  counting(Object) = {Count, Count, 0, 0};
}
inline void arrive(unsigned long long *Object) { update(Object, 1, 0); }
inline void arriveExpecting(unsigned long long *Object, unsigned Bytes) {
  update(Object, 1, Bytes);
}
inline void expectBytes(unsigned long long *Object, unsigned Bytes) {
  update(Object, 0, Bytes);
}
inline void waitForPhase(unsigned long long *Object, unsigned Parity) {
  Block::Current->waitUntil([&] { return counting(Object).Phase != Parity; });
}

/// Any lane will do, so it is not the likeliest.
inline bool electOne() {
  Block::Current->meet(Election, ~0U, {});
  return Block::Current->Running % 32 == 13;
}

inline void bulkStore(unsigned *To, const unsigned *From, unsigned Bytes) {
  memcpy(To, From, Bytes);
}
inline void bulkAdd(unsigned *To, const unsigned *From, unsigned Bytes) {
  for (unsigned I = 0; I < Bytes / 4; ++I)
    To[I] += From[I];
}
inline void finishBulkStores() {}
inline void bulkLoad(unsigned *To, const unsigned *From, unsigned Bytes,
                     unsigned long long *Object) {
  memcpy(To, From, Bytes);
  update(Object, 0, -int(Bytes));
}

} // namespace model
