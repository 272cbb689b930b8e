// A generator of cuRAND's host API.
//
// It interleaves many sequences. Its output is a row of items, and item i is
// the next draw of sequence i mod N: one value, a Box-Muller pair, Philox's
// four values, MT19937's eight, or MTGP32's 256.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_LIBRARIES_CURAND_GENERATOR_H
#define FORGE_LIBRARIES_CURAND_GENERATOR_H

#include <cstdint>
#include <curand.h>
#include <vector>

namespace forge::curand {

enum class Engine { Xorwow, Mrg32k3a, Philox, Mtgp32, Mt19937 };
enum class Distribution { Bits, Poisson, Uniform, Normal };

/// What one call asks for.
struct Request {
  Distribution Kind;
  bool IsDouble;
  void *Output;
  size_t Count;
  /// The mean is also Poisson's lambda.
  double Mean = 0, Deviation = 1;
  /// For a log-normal distribution.
  bool Exponentiates = false;
  /// For a Poisson distribution.
  curandDiscreteDistribution_t Histogram = nullptr;
};

/// A sequence is seeded when it is first drawn from, so a few numbers cost
/// little, and seeding needs no place in a stream. The host seeds MT19937's.
struct Seeding {
  uint64_t Seed = 0;
  /// The item at which the output starts.
  uint64_t FirstItem = 0;
  unsigned Sequences = 0;
  /// CURAND_ORDERING_PSEUDO_SEEDED
  bool SeedsEachSequence = false;
  /// A state of any other epoch is stale.
  uint64_t Epoch = 0;
};

/// One call's part of the row of items.
struct Batch : Request {
  Seeding From;
  uint64_t FirstItem, Items;
  /// How many values of the first item come before the output.
  unsigned Skipped;
  /// Whether the last call drew that item, so that its sequence must step back.
  bool Resumes;
};

/// The values in an item.
constexpr unsigned widthOf(Engine Type, Distribution Kind) {
  return Type == Engine::Mtgp32    ? 256
         : Type == Engine::Mt19937 ? 8
         : Type == Engine::Philox  ? 4
                                   : 1 + (Kind == Distribution::Normal);
}

constexpr unsigned sequencesOf(Engine Type, bool IsLegacy) {
  switch (Type) {
  case Engine::Xorwow:
    return 4096;
  case Engine::Mrg32k3a:
    return IsLegacy ? 4096 : 81920;
  case Engine::Philox:
    return 65536;
  case Engine::Mtgp32:
    return IsLegacy ? 64 : 192;
  case Engine::Mt19937:
    return 8192;
  }
}

/// The states of all sequences, none of them seeded.
std::vector<char> makeStates(Engine Type);
void generateOnHost(Engine Type, void *States, const Batch &Work);
cudaError_t generateOnDevice(Engine Type, void *States, const Batch &Work,
                             cudaStream_t Stream);

} // namespace forge::curand

#endif
