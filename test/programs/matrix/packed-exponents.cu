// The weights of a softmax, from the scores of an MMA.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx90a,gfx942,gfx950 %t
// RUN: env FORGE_DEVICE=sim:gfx942 FORGE_OPTIONS=--remarks %t 2>&1 | FileCheck %s

// CHECK: pairs of exponentials are packed
// CHECK: PASS

#include "../Inputs/Check.cuh"
#include <cmath>
#include <mma.h>

using namespace nvcuda::wmma;

constexpr int Side = 16;

__global__ void weigh(const half *In, float *Out, float Scale, float Top) {
  fragment<matrix_a, Side, Side, Side, half, row_major> Queries;
  fragment<matrix_b, Side, Side, Side, half, col_major> Keys;
  fragment<accumulator, Side, Side, Side, float> Scores;
  fill_fragment(Scores, 0);
  load_matrix_sync(Queries, In, Side);
  load_matrix_sync(Keys, In + Side * Side, Side);
  mma_sync(Scores, Queries, Keys, Scores);
  store_matrix_sync(Out, Scores, Side, mem_row_major);
  __syncwarp();
  float *Own = Out + threadIdx.x, Weights[8];
  for (int I = 0; I < 8; ++I)
    Weights[I] = __expf(Own[32 * I] * Scale - Top);
  for (int I = 0; I < 8; ++I)
    Own[32 * I] = Weights[I];
}

int main() {
  half *In = allocate<half>(2 * Side * Side);
  float *Out = allocate<float>(Side * Side);
  for (int I = 0; I < 2 * Side * Side; ++I)
    In[I] = rand() % 5 - 2;
  weigh<<<1, 32>>>(In, Out, 0.125f, 3);
  finish();
  for (int I = 0; I < Side * Side; ++I) {
    double Score = 0;
    for (int K = 0; K < Side; ++K)
      Score += float(In[I / Side * Side + K]) *
               float(In[(Side + I % Side) * Side + K]);
    EXPECT(std::abs(Out[I] / std::exp(Score / 8 - 3) - 1) < 2e-6, true);
  }
  return verdict();
}
