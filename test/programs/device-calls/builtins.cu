// Device functions that clang lacks, or defines otherwise than nvcc.
//
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1100 %t

#include "../Inputs/Check.cuh"

constexpr int Threads = 96;

struct Totals {
  int Add, Least, Swapped, Last;
  unsigned Greatest, Bits, Counted;
  unsigned long long Sub;
  float Float;
  unsigned char Byte;
};

__global__ void update(Totals *S) {
  int T = threadIdx.x;
  __nv_atomic_add(&S->Add, T, __NV_ATOMIC_RELAXED);
  __nv_atomic_fetch_sub(&S->Sub, 2, __NV_ATOMIC_ACQ_REL,
                        __NV_THREAD_SCOPE_DEVICE);
  __nv_atomic_min(&S->Least, 3 - T, __NV_ATOMIC_RELAXED);
  __nv_atomic_max(&S->Greatest, 3u - T, __NV_ATOMIC_RELAXED);
  __nv_atomic_or(&S->Bits, 1u << T % 20, __NV_ATOMIC_RELEASE);
  __nv_atomic_add(&S->Float, 0.5f, __NV_ATOMIC_RELAXED);
  __nv_atomic_add(&S->Swapped,
                  __nv_atomic_exchange_n(&S->Last, T, __NV_ATOMIC_SEQ_CST),
                  __NV_ATOMIC_RELAXED);
  unsigned Seen = __nv_atomic_load_n(&S->Counted, __NV_ATOMIC_ACQUIRE);
  while (!__nv_atomic_compare_exchange_n(&S->Counted, &Seen, Seen + 5, true,
                                         __NV_ATOMIC_RELAXED,
                                         __NV_ATOMIC_RELAXED))
    ;
  __nv_atomic_thread_fence(__NV_ATOMIC_SEQ_CST, __NV_THREAD_SCOPE_BLOCK);
  __nv_atomic_store_n(&S->Byte, 7, __NV_ATOMIC_RELAXED);
}

__global__ void swapBytes(size_t *Words) {
  __stwt(Words + 1, __nv_bswap64(__ldcg(Words)));
  Words[2] = __nv_bswap32(__ldcs(Words));
  Words[3] = __nv_bswap16(__ldcv(Words));
}

__global__ void widen(double *Out, float Huge) {
  static_assert(sizeof(clock()) == sizeof(clock_t));
  Out[0] = __reduce_add_sync(~0u, -1);
  Out[1] = pow(Huge, 2);
  Out[2] = std::pow(Huge, 3);
  Out[3] = __vimax3_u32(1, 1u << 31, 2) + double(__viaddmin_u32(1, 2, ~0u));
  Out[4] = scalblnf(0, 1L << 40);
}

int main() {
  double *Wide = allocate<double>(5);
  widen<<<1, 32>>>(Wide, 0x1p100f);
  Totals *S = allocate<Totals>(1);
  update<<<1, Threads>>>(S);
  size_t *Words = allocate<size_t>(4);
  Words[0] = 0x0102030405060708;
  swapBytes<<<1, 1>>>(Words);
  finish();

  constexpr int Sum = Threads * (Threads - 1) / 2;
  EXPECT(Wide[0], -32);
  EXPECT(Wide[1], 0x1p200);
  EXPECT(Wide[2], 0x1p300);
  EXPECT(Wide[3], 0x1p31 + 3);
  EXPECT(Wide[4], 0);
  EXPECT(S->Add, Sum);
  EXPECT(S->Sub, -2ull * Threads);
  EXPECT(S->Least, 4 - Threads);
  EXPECT(S->Greatest, ~0u);
  EXPECT(S->Bits, 0xfffff);
  EXPECT(S->Float, Threads / 2);
  EXPECT(S->Swapped + S->Last, Sum);
  EXPECT(S->Counted, 5 * Threads);
  EXPECT(S->Byte, 7);
  EXPECT(Words[1], 0x0807060504030201);
  EXPECT(Words[2], 0x08070605);
  EXPECT(Words[3], 0x0807);
  return verdict();
}
