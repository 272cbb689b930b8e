// Random webs of gotos, with cycles of several entries, compute what they do on
// the host. To try more, define FIRST_SEED.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1201 %t

#include "Inputs/SameAsHost.cuh"
#include <string>
#include <utility>

#ifndef FIRST_SEED
#define FIRST_SEED 0
#endif

constexpr unsigned Seeds = 32, Labels = 6;

__host__ __device__ constexpr unsigned pick(unsigned Seed, unsigned Choice,
                                            unsigned Among) {
  unsigned long long Bits = (Seed * 64ULL + Choice + 1) * 0x9e3779b97f4a7c15;
  Bits = (Bits ^ Bits >> 31) * 0xbf58476d1ce4e5b9;
  return (Bits >> 32) % Among;
}

#define JUMP_IF_PICKED(Choice, To)                                             \
  if constexpr (pick(Seed, Choice, Labels) == (To))                            \
  goto Label##To

#define JUMP(Choice)                                                           \
  {                                                                            \
    JUMP_IF_PICKED(Choice, 0);                                                 \
    JUMP_IF_PICKED(Choice, 1);                                                 \
    JUMP_IF_PICKED(Choice, 2);                                                 \
    JUMP_IF_PICKED(Choice, 3);                                                 \
    JUMP_IF_PICKED(Choice, 4);                                                 \
    JUMP_IF_PICKED(Choice, 5);                                                 \
  }

// Only a jump forward is free, so every thread ends.
#define BLOCK(Number)                                                          \
  Label##Number : X = X * 2654435761U + Y + (Number);                          \
  if constexpr (pick(Seed, 8 + (Number), 2))                                   \
    Y ^= X >> 7;                                                               \
  if (pick(Seed, Number, Labels) > (Number) ? X >> 20 & 1                      \
                                            : ++Jumps < 24 + (X >> 29))        \
  JUMP(Number)

template <unsigned Seed>
__host__ __device__ unsigned wander(unsigned X, unsigned) {
  unsigned Y = 1, Jumps = X % 32;
  if (X & 1)
    JUMP(16)
  if (X & 2)
    JUMP(17)
  BLOCK(0)
  BLOCK(1)
  BLOCK(2)
  BLOCK(3)
  BLOCK(4)
  BLOCK(5)
  return X ^ Y ^ Jumps;
}

template <unsigned... Numbers>
void checkAll(std::integer_sequence<unsigned, Numbers...>) {
  (expectSameAsHost<wander<FIRST_SEED + Numbers>>(
       std::to_string(FIRST_SEED + Numbers).c_str()),
   ...);
}

int main() {
  checkAll(std::make_integer_sequence<unsigned, Seeds>());
  return verdict();
}
