// Runs the two kernels that each front end's file has, and checks the results.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <forge/forge.hpp>
#include <fstream>
#include <numeric>
#include <sstream>

/// product(A, B, C): one warp multiplies row-major matrices of 16 by 16.
static bool multiplies(const forge::Device &Gpu, const forge::Program &Code) {
  constexpr int Size = 16;
  std::vector<_Float16> A, B;
  for (int I = 0; I < Size * Size; ++I) {
    A.push_back(_Float16(I * 7 % 11 - 5));
    B.push_back(_Float16(I * 5 % 13 - 6));
  }
  std::vector<float> Wanted(A.size());
  for (int I = 0; I < Size * Size; ++I)
    for (int K = 0; K < Size; ++K)
      Wanted[I] += float(A[I / Size * Size + K] * B[K * Size + I % Size]);

  forge::Buffer Left(Gpu, A), Right(Gpu, B);
  forge::Buffer Result(Gpu, std::vector<float>(A.size(), -1));
  Code.launch("product", {1, 32}, Left.data(), Right.data(), Result.data());
  Gpu.synchronize();
  return Result.read() == Wanted;
}

/// sum(Values, Total): blocks of two warps add one value a thread to the total.
static bool sums(const forge::Device &Gpu, const forge::Program &Code) {
  constexpr int Blocks = 3, Threads = 64, Start = 1000;
  std::vector<int> Values(size_t(Blocks) * Threads);
  for (size_t I = 0; I < Values.size(); ++I)
    Values[I] = int(I * I);
  forge::Buffer Input(Gpu, Values), Total(Gpu, std::vector{Start});
  Code.launch("sum", {Blocks, Threads}, Input.data(), Total.data());
  Gpu.synchronize();
  return Total.read()[0] ==
         std::accumulate(Values.begin(), Values.end(), Start);
}

int main(int, char **Argv) try {
  std::ostringstream IR;
  IR << std::ifstream(Argv[1]).rdbuf();
  forge::Device Gpu;
  forge::Program Code(Gpu, forge::Module(IR.str(), Argv[1]));
  puts(!multiplies(Gpu, Code) ? "wrong product"
       : !sums(Gpu, Code)     ? "wrong sum"
                              : "PASS");
} catch (const std::exception &Failure) {
  puts(Failure.what());
  return 1;
}
