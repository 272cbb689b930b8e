// Sums and comparisons of four bytes, for every two values in each place.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1100 %t
// RUN: env FORGE_DEVICE=sim:gfx942 FORGE_OPTIONS=--remarks %t 2>&1 | FileCheck %s

// CHECK: operations on four bytes leave their word whole
// CHECK: PASS

#include "../Inputs/Check.cuh"
#include <algorithm>

constexpr unsigned Pairs = 1 << 16, Forms = 8;

__global__ void combine(const uint2 *In, unsigned (*Out)[Forms]) {
  unsigned I = blockIdx.x * blockDim.x + threadIdx.x, A = In[I].x, B = In[I].y;
  unsigned Signs = __vcmpne4(B & 0x08040201, 0);
  unsigned Results[Forms] = {__vadd4(A, B),
                             __vsub4(A, B),
                             __vcmpeq4(A, B),
                             __vcmpne4(A, B),
                             __vsub4(A ^ Signs, Signs),
                             __vsubss4(A & 0x0f0f0f0f, 0x08080808),
                             __vsubss4(A & 0x0f8f0f0f, 0x08080808),
                             __vaddus4(A & 0x7f7f7f7f, B & 0x7f7f7f7f)};
  for (unsigned Form = 0; Form < Forms; ++Form)
    Out[I][Form] = Results[Form];
}

static void check(const unsigned (&Got)[Forms], uint2 In, unsigned Place) {
  auto ByteOf = [&](unsigned Word) { return int(Word >> 8 * Place & 255); };
  int A = ByteOf(In.x), B = ByteOf(In.y);
  int Want[Forms] = {
      A + B,
      A - B,
      -(A == B),
      -(A != B),
      B >> Place & 1 ? -A : A,
      (A & 15) - 8,
      std::max(static_cast<signed char>(A & ByteOf(0x0f8f0f0f)) - 8, -128),
      (A & 127) + (B & 127)};
  for (unsigned Form = 0; Form < Forms; ++Form)
    expect("form", Form, ByteOf(Got[Form]), Want[Form] & 255);
}

int main() {
  auto *In = allocate<uint2>(Pairs);
  auto *Out = allocate<unsigned[Forms]>(Pairs);
  for (unsigned I = 0; I < Pairs; ++I)
    for (unsigned Place = 0; Place < 4; ++Place) {
      // An odd factor leads through all pairs, with other neighbours.
      unsigned Pair = I * (1 + Place * 7482);
      In[I].x |= (Pair & 255) << 8 * Place;
      In[I].y |= (Pair >> 8 & 255) << 8 * Place;
    }
  combine<<<Pairs / 256, 256>>>(In, Out);
  finish();
  for (unsigned I = 0; I < Pairs; ++I)
    for (unsigned Place = 0; Place < 4; ++Place)
      check(Out[I], In[I], Place);
  return verdict();
}
