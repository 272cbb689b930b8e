// --extended-lambda makes NVIDIA's headers include <new> early.
// RUN: forge-cc --extended-lambda -Xcompiler -fopenmp %s -o %t
// RUN: %{run-on} gfx942 %t

__managed__ int Result;

__global__ void allocate(int Value) {
  int *Copy = new int(Value);
  Result = std::abs(*Copy);
  delete Copy;
}

int main() {
  allocate<<<1, 1>>>(-7);
  cudaDeviceSynchronize();
  puts(Result == 7 ? "PASS" : "FAIL");
}
