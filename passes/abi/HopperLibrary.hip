// What a thread does alone of Hopper's instructions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/abi/HopperLibrary.h"

using namespace forge;

ENTRY(always_inline, void, copyInCluster,
      (SHARED char *To, SHARED const char *From, unsigned Bytes,
       BulkUpdate Update, TensorElement Element)) {
  if (Update == BulkUpdate::Store)
    for (unsigned At = 0; At < Bytes; At += PieceBytes)
      *(SHARED Piece *)(To + At) = *(SHARED const Piece *)(From + At);
  else
    for (unsigned At = 0; At < Bytes; At += bitsOf(Element) / 8)
      update((char *)(To + At), (const char *)(From + At), Update, Element);
}

// The barrier's state counts the threads that have arrived in its low 16 bits,
// those that have exited in the next 16, and then the phases.

ENTRY(always_inline, void, clusterArrive,
      (Size * State, unsigned Threads, unsigned Exits)) {
  Size Own = Exits ? 1 << 16 : 1;
  Size Now =
      __scoped_atomic_fetch_add(State, Own, __ATOMIC_RELAXED, Agent) + Own;
  if (Size Arrived = Now & 0xffff; Arrived + (Now >> 16 & 0xffff) == Threads)
    __scoped_atomic_fetch_add(State, (Size(1) << 32) - Arrived,
                              __ATOMIC_RELAXED, Agent);
}

ENTRY(always_inline, void, clusterWait, (Size * State, unsigned Phases)) {
  while (int((__scoped_atomic_load_n(State, __ATOMIC_RELAXED, Agent) >> 32) -
             Phases) < 0)
    ;
}
