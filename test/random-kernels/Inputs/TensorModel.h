// Tensor copies and clusters in plain C++, from the PTX ISA.
#pragma once
#include "LaterModel.h"

#define __cluster_dims__(...)

namespace model {

inline unsigned clusterRank() { return BlockIndex.x; }
inline void clusterArrive() { ++Block::Current->thread().ClusterArrivals; }
inline void clusterWait() { Block::Current->waitForCluster(); }

template <typename T>
T *inBlock(T *Own, unsigned Rank) {
  return reinterpret_cast<T *>(Block::Current->sameIn(Rank, Own));
}

inline void arriveInBlock(unsigned long long *Own, unsigned Rank) {
  arrive(inBlock(Own, Rank));
}
inline void waitForCluster(unsigned long long *Object, unsigned Parity) {
  waitForPhase(Object, Parity);
}

inline void bulkSend(unsigned *To, const unsigned *From, unsigned Bytes,
                     unsigned long long *Object, unsigned Rank) {
  bulkLoad(inBlock(To, Rank), From, Bytes, inBlock(Object, Rank));
}
inline void bulkLoadToBoth(unsigned *To, const unsigned *From, unsigned Bytes,
                           unsigned long long *Object) {
  for (unsigned Rank = 0; Rank < Blocks; ++Rank)
    bulkSend(To, From, Bytes, Object, Rank);
}

/// Gives \p Visit each element of the box, its place in the tensor or else
/// null, and its bytes. Returns the bytes of all.
template <unsigned Rank, typename Visitor>
unsigned forEachElement(const Map *Of, const int (&At)[Rank], unsigned *Box,
                        Visitor Visit) {
  const Tensor &T = *Of->Shape;
  for (unsigned Number = 0;; ++Number) {
    unsigned Rest = Number;
    long Offset = 0;
    bool IsInside = true;
    for (unsigned Axis = 0; Axis < Rank; ++Axis) {
      unsigned Count = (T.Box[Axis] + T.Steps[Axis] - 1) / T.Steps[Axis];
      long Index = At[Axis] + long(Rest % Count * T.Steps[Axis]);
      Rest /= Count;
      IsInside &= Index >= 0 && Index < T.Sizes[Axis];
      Offset += Index * (Axis ? T.Strides[Axis - 1] : T.ElementBytes);
    }
    unsigned Byte = Number * T.ElementBytes;
    if (Rest)
      return Byte;
    if (T.Swizzle)
      Byte ^= Byte / 128 % (T.Swizzle / 16) * 16;
    Visit(reinterpret_cast<char *>(Box) + Byte,
          IsInside ? Of->Start + Offset : nullptr, T.ElementBytes);
  }
}

template <unsigned Rank>
void tensorLoad(unsigned *To, const Map *Of, const int (&At)[Rank],
                unsigned long long *Object) {
  auto Load = [](char *Near, char *Far, unsigned Bytes) {
    Far ? memcpy(Near, Far, Bytes) : memset(Near, 0, Bytes);
  };
  update(Object, 0, -int(forEachElement(Of, At, To, Load)));
}

template <unsigned Rank>
void tensorLoadToBoth(unsigned *To, const Map *Of, const int (&At)[Rank],
                      unsigned long long *Object) {
  for (unsigned Block = 0; Block < Blocks; ++Block)
    tensorLoad(inBlock(To, Block), Of, At, inBlock(Object, Block));
}

template <unsigned Rank>
void tensorStore(const Map *Of, const int (&At)[Rank], unsigned *From) {
  forEachElement(Of, At, From, [](char *Near, char *Far, unsigned Bytes) {
    if (Far)
      memcpy(Far, Near, Bytes);
  });
}

template <unsigned Rank>
void tensorAdd(const Map *Of, const int (&At)[Rank], unsigned *From) {
  forEachElement(Of, At, From, [](char *Near, char *Far, unsigned) {
    if (Far)
      *reinterpret_cast<unsigned *>(Far) += *reinterpret_cast<unsigned *>(Near);
  });
}

} // namespace model
