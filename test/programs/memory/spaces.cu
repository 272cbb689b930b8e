// Shared memory, local arrays, struct arguments and ids, in every mapping.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} families %t
// RUN: env FORGE_OPTIONS=--mapping=wide %{run-on} gfx942 %t

#include "../Inputs/Check.cuh"

__global__ void ids(unsigned *Out) {
  unsigned Block =
      (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  unsigned Thread =
      (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned Lane, Below;
  asm("mov.u32 %0, %%laneid;" : "=r"(Lane));
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(Below));
  unsigned *Mine =
      Out + 2 * (Block * blockDim.x * blockDim.y * blockDim.z + Thread);
  Mine[0] = threadIdx.x | threadIdx.y << 8 | threadIdx.z << 16 | Lane << 24;
  Mine[1] = Below;
}

static void testIds(dim3 Block) {
  unsigned Threads = Block.x * Block.y * Block.z;
  auto *Out = allocate<unsigned>(2 * 12 * Threads);
  ids<<<dim3(2, 3, 2), Block>>>(Out);
  finish();
  for (unsigned I = 0; I < 12 * Threads; ++I) {
    unsigned T = I % Threads;
    EXPECT(Out[2 * I], T % Block.x | T / Block.x % Block.y << 8 |
                           T / Block.x / Block.y << 16 | T % 32 << 24);
    EXPECT(Out[2 * I + 1], (1u << T % 32) - 1);
  }
}

// The two dynamic arrays are one, and neither overlaps the static one.
__global__ void sharedArrays(unsigned *Out) {
  __shared__ unsigned Static[65];
  extern __shared__ unsigned Words[];
  extern __shared__ unsigned char Bytes[];
  unsigned T = threadIdx.x, Size, ByAddress;
  Static[T] = 1000 * T;
  Words[T] = 0;
  Bytes[4 * T + 1] = T;
  unsigned Own = Words[T];
  __syncthreads();
  unsigned Address = __cvta_generic_to_shared(Static);
  asm volatile("ld.shared.u32 %0, [%1];"
               : "=r"(ByAddress)
               : "r"(Address + 4 * (63 - T)));
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(Size));
  Out[T] = Own + Words[63 - T] + ByAddress + Size;
}

static void testSharedArrays() {
  auto *Out = allocate<unsigned>(64);
  // More sizes than get code of their own.
  for (unsigned Size : {256, 512, 1024, 4096}) {
    sharedArrays<<<1, 64, Size>>>(Out);
    finish();
    for (unsigned T = 0; T < 64; ++T)
      EXPECT(Out[T], 256 * 63 + 1000 * (63 - T) + Size);
  }
}

// Which space a pointer is in is known only at run time.
__global__ void genericPointers(int *Out, int Stride) {
  __shared__ int Shared[96];
  int Local[8];
  unsigned T = threadIdx.x;
  for (int I = 0; I < 8; ++I)
    Local[I * Stride % 8] = I;
  Shared[T] = 100;
  Out[T] = 200;
  int *Choices[] = {&Local[T % 8], &Shared[T], &Out[T]};
  int *P = Choices[T * Stride % 3];
  *P += 10;
  Out[T] = *P + 1000 * (__isLocal(P) + 2 * __isShared(P) + 4 * __isGlobal(P));
}

static void testGenericPointers() {
  int *Out = allocate<int>(96);
  genericPointers<<<1, 96>>>(Out, 1);
  finish();
  for (int T = 0; T < 96; ++T)
    EXPECT(Out[T], T % 3 == 0 ? 1010 + T % 8 : T % 3 == 1 ? 2110 : 4210);
}

struct Wide {
  char Tag;
  __int128 Number;
  short Tail;
};
struct alignas(32) Table {
  int Entries[9];
  int *Out;
};
struct Empty {};

__device__ const Wide Wides[2] = {{1, 2, 3}, {4, __int128(5) << 64, 6}};

__global__ void structs(char First, Wide W, Empty, Table Changed, bool Flag,
                        const __grid_constant__ Table Fixed, Wide *Array) {
  unsigned T = threadIdx.x;
  Changed.Entries[T % 9] += T;
  Changed.Out[T] = First + Flag + W.Tag + int(W.Number >> 64) + W.Tail +
                   Changed.Entries[T % 9] + Fixed.Entries[T % 9];
  Array[T] = Wides[T % 2];
  Array[T].Tail += T;
}

static void testStructs() {
  Table Values = {{0, 10, 20, 30, 40, 50, 60, 70, 80}, allocate<int>(40)};
  Wide *Array = allocate<Wide>(40);
  structs<<<1, 40>>>(1, Wide{2, __int128(3) << 64, 4}, {}, Values, true, Values,
                     Array);
  finish();
  for (int T = 0; T < 40; ++T) {
    EXPECT(Values.Out[T], 11 + T + T % 9 * 20);
    EXPECT(Array[T].Number, T % 2 ? __int128(5) << 64 : 2);
    EXPECT(Array[T].Tail, (T % 2 ? 6 : 3) + T);
  }
}

__global__ void clamps(const float *In, long long *Out) {
  unsigned N = threadIdx.x;
  long long *Mine = Out + 6 * N;
  Mine[0] = (1u << N) - 1;
  Mine[1] = -8 >> N;
  Mine[2] = ~0ull >> 2 * N;
  Mine[3] = int(In[N % 4]);
  Mine[4] = unsigned(In[N % 4]);
  Mine[5] = (long long)In[N % 4];
}

static void testClamps() {
  float *In = allocate<float>(4);
  In[0] = 1e30f, In[1] = -1e30f, In[2] = NAN, In[3] = -2.5f;
  auto *Out = allocate<long long>(6 * 40);
  clamps<<<1, 40>>>(In, Out);
  finish();
  const long long Converted[4][3] = {{INT_MAX, UINT_MAX, LLONG_MAX},
                                     {INT_MIN, 0, LLONG_MIN},
                                     {0, 0, LLONG_MIN},
                                     {-2, 0, -2}};
  for (int N = 0; N < 40; ++N) {
    EXPECT(Out[6 * N], N < 32 ? (1u << N) - 1 : UINT_MAX);
    EXPECT(Out[6 * N + 1], N < 32 ? -8 >> N : -1);
    EXPECT(Out[6 * N + 2], N < 32 ? ~0ull >> 2 * N : 0);
    for (int I = 0; I < 3; ++I)
      EXPECT(Out[6 * N + 3 + I], Converted[N % 4][I]);
  }
}

// Parts of each index are negative, or wrap around, though the whole is in
// range.
__global__ void indices(int *Middle, int Stride, int Back, unsigned Wraps) {
  int X = threadIdx.x, Y = int(blockIdx.x) * 2 + int(threadIdx.y);
  Middle[(Y + Back) * Stride - X] += 1;
  Middle[(X - 16) * Back + Y * 200 + 1000] += 10;
  Middle[Wraps + (threadIdx.x + 2000) + Y * 32] += 100;
}

static void testIndices() {
  int *Memory = allocate<int>(4000);
  indices<<<2, dim3(32, 2)>>>(Memory + 500, -40, -3, -5u);
  finish();
  std::vector<int> Want(4000);
  for (int Y = 0; Y < 4; ++Y)
    for (int X = 0; X < 32; ++X) {
      Want[500 + (Y - 3) * -40 - X] += 1;
      Want[500 + (X - 16) * -3 + Y * 200 + 1000] += 10;
      Want[500 + X + 1995 + Y * 32] += 100;
    }
  for (int I = 0; I < 4000; ++I)
    EXPECT(Memory[I], Want[I]);
}

// A local array that the back end might move to LDS, beside a dynamic one.
__global__ void localBesideDynamic(int *Out, const int *In) {
  extern __shared__ int Dynamic[];
  struct {
    float Number;
    int Mark;
    short Thread;
  } Local[5];
  int T = threadIdx.x;
  Dynamic[T] = 1000 + T;
  __syncthreads();
  for (int I = 0; I < 5; ++I)
    Local[I] = {float(In[T + I]), I, short(T)};
  Local[In[T] % 5].Mark = 77;
  __syncthreads();
  auto Chosen = Local[In[T + 1] % 5];
  Out[T] = Dynamic[T ^ 1];
  Out[64 + T] = Chosen.Number + Chosen.Mark + Chosen.Thread;
}

static void testLocalBesideDynamic() {
  int *Out = allocate<int>(128), *In = allocate<int>(69);
  for (int I = 0; I < 69; ++I)
    In[I] = I;
  localBesideDynamic<<<1, 64, 64 * sizeof(int)>>>(Out, In);
  finish();
  for (int T = 0; T < 64; ++T) {
    EXPECT(Out[T], 1000 + (T ^ 1));
    EXPECT(Out[64 + T], 2 * (T + (T + 1) % 5));
  }
}

int main() {
  testIds(dim3(5, 3, 7));
  testIds(dim3(32, 2));
  testIds(dim3(1, 1, 33));
  testSharedArrays();
  testGenericPointers();
  testStructs();
  testClamps();
  testIndices();
  testLocalBesideDynamic();
  return verdict();
}
