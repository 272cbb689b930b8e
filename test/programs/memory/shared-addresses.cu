// The words that barriers take do not move a kernel's shared arrays, whose
// addresses are as aligned as on NVIDIA's GPUs, and do not overlap them.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1100 %t

#include "../Inputs/Check.cuh"

template <int StaticWords>
__global__ void fillAndCount(int *Out, int Bytes) {
  extern __shared__ char Dynamic[];
  int T = threadIdx.x, Sum = 0;
  if constexpr (StaticWords > 0) {
    __shared__ int Static[StaticWords];
    Static[T] = T;
    __syncthreads();
    Sum = Static[T ^ 1] - (T ^ 1);
  }
  for (int I = T; I < Bytes; I += blockDim.x)
    Dynamic[I] = 1;
  int Votes = __syncthreads_count(T % 4 == 0);
  if (T < 64)
    asm volatile("bar.sync 1, 64;" ::: "memory");
  for (int I = 0; I < Bytes; ++I)
    Sum += Dynamic[I];
  if (T == 0) {
    Out[0] = __cvta_generic_to_shared(Dynamic) % 1024;
    Out[1] = Votes;
    Out[2] = Sum;
  }
}

int main() {
  int *Out = allocate(3);
  // From the third size on, the code does not know it.
  for (int Bytes : {333, 4096, 1001})
    for (auto [Kernel, Start] :
         {std::pair(&fillAndCount<0>, 0), {&fillAndCount<128>, 512}}) {
      Kernel<<<1, 96, Bytes>>>(Out, Bytes);
      finish();
      expect("address", Bytes, Out[0], Start);
      expect("votes", Bytes, Out[1], 24);
      expect("sum", Bytes, Out[2], Bytes);
    }
  return verdict();
}
