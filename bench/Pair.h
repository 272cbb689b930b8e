// A CUDA kernel, its native port, and their launch, as a JSON file describes
// them. docs/performance.md has the format.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_BENCH_PAIR_H
#define FORGE_BENCH_PAIR_H

#include "passes/kernel/TensorMap.h"
#include "llvm/Support/Error.h"
#include <array>
#include <map>
#include <optional>
#include <vector>

namespace forge::bench {

/// The last two are words of eight nibbles: FP4 elements, and the ascending
/// positions of two elements among four.
enum class NumberType {
  F16,
  BF16,
  TF32,
  F32,
  I8,
  I32,
  U32,
  E2M1x8,
  TwoOfFourX8
};

struct Argument {
  NumberType Type = NumberType::F32;
  /// Of a buffer's elements. Without one, the argument is Value.
  std::optional<uint64_t> Count;
  double Value = 0;
  /// An output starts as zeros, and any other buffer as random values.
  bool IsOutput = false;
  double Low = -1, High = 1;
};

/// A CUtensorMap of a whole buffer, but for its address.
struct MappedBuffer {
  size_t Argument;
  TensorMap Map;
};

struct Side {
  std::string Source, Kernel;
  /// If there is one, this kernel takes the pair's arguments and an address,
  /// and writes there the one parameter of Kernel.
  std::string Setup;
  /// These follow the pair's arguments.
  std::vector<MappedBuffer> TensorMaps;
  std::vector<std::string> Flags;
  std::array<unsigned, 3> Grid = {1, 1, 1}, Block = {1, 1, 1};
  unsigned SharedBytes = 0;
  /// One of References.cpp's, or empty.
  std::string Reference;
};

using Sizes = std::map<std::string, uint64_t, std::less<>>;

struct Pair {
  /// The file's, without its extension, and then the variant's.
  std::string Name;
  Sizes Size;
  std::vector<Argument> Arguments;
  /// The useful work of a launch. Either may be 0.
  uint64_t Flops = 0, Bytes = 0;
  /// What a tensor-core kernel multiplies. An ordinary kernel has none.
  std::optional<NumberType> MatrixType;
  /// As a fraction of the largest expected value in a row of the output.
  double Tolerance = 0;
  /// The further targets that it is held to.
  bool WantsPeakMatrixRate = false, HasOperandsFromMemory = false;
  Side Cuda, Native;
};

/// A pair for each of the file's variants. SizeName chooses among its "sizes".
llvm::Expected<std::vector<Pair>>
readPairs(llvm::StringRef Path, llvm::StringRef SizeName, unsigned WaveSize);

} // namespace forge::bench

#endif
