// cuRAND's host API: a generator's settings, and its place in its output.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "libraries/curand/Generator.h"
#include "libraries/curand/Histogram.h"
#include "libraries/curand/Twister.h"
#include <cstdio>
#include <curand_globals.h>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>
#include <type_traits>
#include <utility>

using namespace forge::curand;

// NOLINTNEXTLINE(readability-identifier-naming): the header names it.
struct curandGenerator_st {
  void restart();
  curandStatus_t allocate();
  const char *whatIsUnspecified(const Request &R) const;
  curandStatus_t seedTwisters(uint64_t Items, bool IsCaptured);
  curandDiscreteDistribution_t histogram(double Lambda, bool IsCaptured);
  void dropHistograms();
  curandStatus_t generate(Request R);

  const Engine Type;
  const bool IsOnHost;
  curandOrdering_t Ordering = CURAND_ORDERING_PSEUDO_DEFAULT;
  uint64_t Offset = 0;
  cudaStream_t Stream = nullptr;
  Seeding From;

  /// The next item, and how many of its values have been used.
  uint64_t Item = 0;
  unsigned Used = 0;
  /// The call that used them. Without one, the offset skipped them.
  std::optional<Request> Previous;

  std::vector<char> HostStates;
  void *DeviceStates = nullptr;
  /// How many of MT19937's sequences are seeded, and the last one's start.
  unsigned Twisters = 0;
  Twister LastTwister;

  /// By lambda. A graph may use them until the generator's end.
  std::map<double, curandDiscreteDistribution_t> Histograms;
  bool WasCaptured = false;
};

using Generator = curandGenerator_st;

void Generator::restart() {
  unsigned Width = widthOf(Type, Distribution::Bits);
  Item = From.FirstItem = Offset / Width;
  Used = Offset % Width;
  Previous.reset();
  From.Sequences = sequencesOf(Type, Ordering == CURAND_ORDERING_PSEUDO_LEGACY);
  From.SeedsEachSequence =
      Type == Engine::Xorwow && Ordering == CURAND_ORDERING_PSEUDO_SEEDED;
  ++From.Epoch;
  Twisters = 0;
}

/// Not on a generator's stream, which a graph may be capturing.
static bool upload(void *To, const void *From, size_t Bytes) {
  cudaStream_t Own;
  if (cudaStreamCreateWithFlags(&Own, cudaStreamNonBlocking))
    return false;
  bool Failed = cudaMemcpyAsync(To, From, Bytes, cudaMemcpyHostToDevice, Own) ||
                cudaStreamSynchronize(Own);
  cudaStreamDestroy(Own);
  return !Failed;
}

/// Null if there is no memory.
static curandDiscreteDistribution_t makeHistogram(double Lambda,
                                                  bool IsOnHost) {
  PoissonHistogram Table(Lambda);
  char *Home = nullptr;
  if (IsOnHost) {
    Home = new char[Table.bytes()];
    Table.write(Home, Home);
  } else if (!cudaMalloc(reinterpret_cast<void **>(&Home), Table.bytes())) {
    std::vector<char> Bytes(Table.bytes());
    Table.write(Bytes.data(), Home);
    if (!upload(Home, Bytes.data(), Bytes.size()))
      cudaFree(std::exchange(Home, nullptr));
  }
  return reinterpret_cast<curandDiscreteDistribution_t>(Home);
}

void Generator::dropHistograms() {
  for (auto [Lambda, Table] : std::exchange(Histograms, {}))
    if (IsOnHost)
      delete[] reinterpret_cast<char *>(Table);
    else
      cudaFree(Table);
}

curandDiscreteDistribution_t Generator::histogram(double Lambda,
                                                  bool IsCaptured) {
  constexpr size_t MostKept = 64;
  WasCaptured |= IsCaptured;
  if (!WasCaptured && Histograms.size() > MostKept)
    dropHistograms();
  curandDiscreteDistribution_t &Table = Histograms[Lambda];
  return Table ? Table : Table = makeHistogram(Lambda, IsOnHost);
}

/// Seeds the sequences that the first \p Items items come from.
curandStatus_t Generator::seedTwisters(uint64_t Items, bool IsCaptured) {
  std::vector<Twister> New;
  for (unsigned I = Twisters; I < Items && I < From.Sequences; ++I)
    New.push_back(LastTwister =
                      I ? LastTwister.jumped()
                        : Twister::seeded(From.Seed ^ From.Seed >> 32));
  if (New.empty())
    return CURAND_STATUS_SUCCESS;
  if (IsOnHost) {
    std::copy(New.begin(), New.end(),
              reinterpret_cast<Twister *>(HostStates.data()) + Twisters);
  } else if (
      // Kernels may still be drawing with the last seed.
      (!Twisters && !IsCaptured && cudaStreamSynchronize(Stream)) ||
      !upload(static_cast<Twister *>(DeviceStates) + Twisters, New.data(),
              New.size() * sizeof(Twister))) {
    Twisters = 0;
    return CURAND_STATUS_PREEXISTING_FAILURE;
  }
  Twisters += New.size();
  return CURAND_STATUS_SUCCESS;
}

/// Null if NVIDIA's documents, headers or published values fix the output.
const char *Generator::whatIsUnspecified(const Request &R) const {
  if (R.Kind == Distribution::Poisson)
    return "Poisson values";
  if (From.SeedsEachSequence)
    return "the seeds of CURAND_ORDERING_PSEUDO_SEEDED";
  if (Type != Engine::Mt19937)
    return nullptr;
  if (R.Kind == Distribution::Normal || R.IsDouble)
    return "MT19937's normal and double values";
  if (From.Seed > UINT32_MAX)
    return "MT19937's values for a seed of over 32 bits";
  unsigned Width = widthOf(Type, R.Kind);
  if (Item * Width + Used + R.Count > From.Sequences * Width)
    return "MT19937's order beyond 65,536 values";
  return nullptr;
}

curandStatus_t Generator::allocate() {
  if (IsOnHost && HostStates.empty())
    HostStates = makeStates(Type);
  if (IsOnHost || DeviceStates)
    return CURAND_STATUS_SUCCESS;
  std::vector<char> States = makeStates(Type);
  if (!cudaMalloc(&DeviceStates, States.size()) &&
      upload(DeviceStates, States.data(), States.size()))
    return CURAND_STATUS_SUCCESS;
  cudaFree(std::exchange(DeviceStates, nullptr));
  return CURAND_STATUS_ALLOCATION_FAILED;
}

static void warnOfUnspecified(const char *What) {
  static std::mutex Lock;
  static std::set<std::string_view> Said;
  std::lock_guard Guard(Lock);
  if (Said.insert(What).second)
    std::fprintf(
        stderr,
        "forge: warning: cuRAND: NVIDIA does not specify %s, so the "
        "numbers have the right distribution but may not be NVIDIA's\n",
        What);
}

curandStatus_t Generator::generate(Request R) {
  if (R.Kind == Distribution::Normal && R.Count % 2)
    return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
  if (!R.Count)
    return CURAND_STATUS_SUCCESS;
  if (!R.Output)
    return CURAND_STATUS_OUT_OF_RANGE;
  if (const char *What = whatIsUnspecified(R)) {
    if (Ordering == CURAND_ORDERING_PSEUDO_LEGACY) {
      std::fprintf(stderr,
                   "forge: error: cuRAND: CURAND_ORDERING_PSEUDO_LEGACY "
                   "promises NVIDIA's values, but NVIDIA does not specify %s; "
                   "choose CURAND_ORDERING_PSEUDO_DEFAULT\n",
                   What);
      return CURAND_STATUS_TYPE_ERROR;
    }
    warnOfUnspecified(What);
  }
  if (curandStatus_t Failed = allocate())
    return Failed;

  // The rest of an item is dropped where it would not be random: if another
  // distribution has used the same bits, or if a graph would repeat it.
  cudaStreamCaptureStatus Capture = cudaStreamCaptureStatusNone;
  if (!IsOnHost && cudaStreamIsCapturing(Stream, &Capture))
    return CURAND_STATUS_LAUNCH_FAILURE;
  if (Used && Previous &&
      (Capture ||
       (Type == Engine::Philox &&
        (Previous->Kind != R.Kind || Previous->IsDouble != R.IsDouble)))) {
    ++Item;
    Used = 0;
  }

  if (R.Kind == Distribution::Poisson)
    if (R.Histogram = histogram(R.Mean, Capture); !R.Histogram)
      return CURAND_STATUS_ALLOCATION_FAILED;
  unsigned Width = widthOf(Type, R.Kind);
  uint64_t End = Used + R.Count;
  Batch Work = {
      R, From, Item, (End + Width - 1) / Width, Used, Used && Previous};
  if (Type == Engine::Mt19937)
    if (curandStatus_t Failed = seedTwisters(Item + Work.Items, Capture))
      return Failed;
  if (IsOnHost)
    generateOnHost(Type, HostStates.data(), Work);
  else if (generateOnDevice(Type, DeviceStates, Work, Stream))
    return CURAND_STATUS_LAUNCH_FAILURE;
  Item += Capture ? Work.Items : End / Width;
  Used = Capture ? 0 : End % Width;
  Previous = R;
  return CURAND_STATUS_SUCCESS;
}

/// The status alone would not say that NVIDIA's library differs.
static curandStatus_t refuse(const char *What) {
  std::fprintf(stderr,
               "forge: error: cuRAND: %s not supported; the generators are "
               "XORWOW, MRG32k3a, MTGP32, MT19937 and Philox\n",
               What);
  return CURAND_STATUS_TYPE_ERROR;
}

static curandStatus_t create(curandGenerator_t *Result, curandRngType_t Name,
                             bool IsOnHost) {
  auto Make = [&](Engine Type) {
    if (!Result)
      return CURAND_STATUS_NOT_INITIALIZED;
    (*Result = new Generator{Type, IsOnHost})->restart();
    return CURAND_STATUS_SUCCESS;
  };
  switch (Name) {
  case CURAND_RNG_PSEUDO_DEFAULT:
  case CURAND_RNG_PSEUDO_XORWOW:
    return Make(Engine::Xorwow);
  case CURAND_RNG_PSEUDO_MRG32K3A:
    return Make(Engine::Mrg32k3a);
  case CURAND_RNG_PSEUDO_PHILOX4_32_10:
    return Make(Engine::Philox);
  case CURAND_RNG_PSEUDO_MTGP32:
    return Make(Engine::Mtgp32);
  case CURAND_RNG_PSEUDO_MT19937:
    return Make(Engine::Mt19937);
  case CURAND_RNG_QUASI_DEFAULT:
  case CURAND_RNG_QUASI_SOBOL32:
  case CURAND_RNG_QUASI_SCRAMBLED_SOBOL32:
  case CURAND_RNG_QUASI_SOBOL64:
  case CURAND_RNG_QUASI_SCRAMBLED_SOBOL64:
    return refuse("Sobol's sequences are");
  default:
    return CURAND_STATUS_TYPE_ERROR;
  }
}

curandStatus_t curandCreateGenerator(curandGenerator_t *Result,
                                     curandRngType_t Name) {
  return create(Result, Name, /*IsOnHost=*/false);
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t *Result,
                                         curandRngType_t Name) {
  return create(Result, Name, /*IsOnHost=*/true);
}

curandStatus_t curandDestroyGenerator(curandGenerator_t G) {
  if (!G)
    return CURAND_STATUS_NOT_INITIALIZED;
  if (G->DeviceStates)
    cudaFree(G->DeviceStates);
  G->dropHistograms();
  delete G;
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetStream(curandGenerator_t G, cudaStream_t Stream) {
  if (!G)
    return CURAND_STATUS_NOT_INITIALIZED;
  G->Stream = Stream;
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t G,
                                                  unsigned long long Seed) {
  if (!G)
    return CURAND_STATUS_NOT_INITIALIZED;
  G->From.Seed = Seed;
  G->restart();
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t G,
                                        unsigned long long Offset) {
  if (!G)
    return CURAND_STATUS_NOT_INITIALIZED;
  if (Offset && (G->Type == Engine::Mtgp32 || G->Type == Engine::Mt19937))
    return CURAND_STATUS_TYPE_ERROR;
  G->Offset = Offset;
  G->restart();
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t G,
                                          curandOrdering_t Ordering) {
  if (!G)
    return CURAND_STATUS_NOT_INITIALIZED;
  if (Ordering < CURAND_ORDERING_PSEUDO_BEST ||
      Ordering > (G->IsOnHost ? CURAND_ORDERING_PSEUDO_LEGACY
                              : CURAND_ORDERING_PSEUDO_DYNAMIC))
    return CURAND_STATUS_OUT_OF_RANGE;
  G->Ordering = Ordering;
  G->restart();
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGenerateSeeds(curandGenerator_t G) {
  if (!G)
    return CURAND_STATUS_NOT_INITIALIZED;
  G->restart();
  return G->allocate();
}

template <typename T, typename... Parameters>
static curandStatus_t generate(curandGenerator_t G, Distribution Kind,
                               T *Output, size_t Count, Parameters... Rest) {
  return G ? G->generate(
                 {Kind, std::is_same_v<T, double>, Output, Count, Rest...})
           : CURAND_STATUS_NOT_INITIALIZED;
}

curandStatus_t curandGenerate(curandGenerator_t G, unsigned *Output,
                              size_t Count) {
  return generate(G, Distribution::Bits, Output, Count);
}

curandStatus_t curandGenerateUniform(curandGenerator_t G, float *Output,
                                     size_t Count) {
  return generate(G, Distribution::Uniform, Output, Count);
}

curandStatus_t curandGenerateUniformDouble(curandGenerator_t G, double *Output,
                                           size_t Count) {
  return generate(G, Distribution::Uniform, Output, Count);
}

curandStatus_t curandGenerateNormal(curandGenerator_t G, float *Output,
                                    size_t Count, float Mean, float Deviation) {
  return generate(G, Distribution::Normal, Output, Count, Mean, Deviation);
}

curandStatus_t curandGenerateNormalDouble(curandGenerator_t G, double *Output,
                                          size_t Count, double Mean,
                                          double Deviation) {
  return generate(G, Distribution::Normal, Output, Count, Mean, Deviation);
}

curandStatus_t curandGenerateLogNormal(curandGenerator_t G, float *Output,
                                       size_t Count, float Mean,
                                       float Deviation) {
  return generate(G, Distribution::Normal, Output, Count, Mean, Deviation,
                  /*Exponentiates=*/true);
}

curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t G,
                                             double *Output, size_t Count,
                                             double Mean, double Deviation) {
  return generate(G, Distribution::Normal, Output, Count, Mean, Deviation,
                  /*Exponentiates=*/true);
}

curandStatus_t curandGeneratePoisson(curandGenerator_t G, unsigned *Output,
                                     size_t Count, double Lambda) {
  if (!(Lambda > 0 && Lambda <= MAX_LAMBDA))
    return CURAND_STATUS_OUT_OF_RANGE;
  return generate(G, Distribution::Poisson, Output, Count, Lambda);
}

curandStatus_t
curandCreatePoissonDistribution(double Lambda,
                                curandDiscreteDistribution_t *Result) {
  if (!Result)
    return CURAND_STATUS_NOT_INITIALIZED;
  if (!(Lambda > 0 && Lambda <= MAX_LAMBDA))
    return CURAND_STATUS_OUT_OF_RANGE;
  if (Lambda < MIN_GAUSS_LAMBDA)
    warnOfUnspecified("Poisson values");
  *Result = makeHistogram(Lambda, /*IsOnHost=*/false);
  return *Result ? CURAND_STATUS_SUCCESS : CURAND_STATUS_ALLOCATION_FAILED;
}

curandStatus_t curandDestroyDistribution(curandDiscreteDistribution_t Table) {
  return Table && !cudaFree(Table) ? CURAND_STATUS_SUCCESS
                                   : CURAND_STATUS_NOT_INITIALIZED;
}

// The next two suit only quasi-random generators.

curandStatus_t curandGenerateLongLong(curandGenerator_t G, unsigned long long *,
                                      size_t) {
  return G ? CURAND_STATUS_TYPE_ERROR : CURAND_STATUS_NOT_INITIALIZED;
}

curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t G,
                                                       unsigned) {
  return G ? CURAND_STATUS_TYPE_ERROR : CURAND_STATUS_NOT_INITIALIZED;
}

curandStatus_t curandGetDirectionVectors32(curandDirectionVectors32_t *[],
                                           curandDirectionVectorSet_t) {
  return refuse("Sobol's direction vectors are");
}

curandStatus_t curandGetDirectionVectors64(curandDirectionVectors64_t *[],
                                           curandDirectionVectorSet_t) {
  return refuse("Sobol's direction vectors are");
}

curandStatus_t curandGetProperty(libraryPropertyType Which, int *Value) {
  const int Parts[] = {CURAND_VER_MAJOR, CURAND_VER_MINOR, CURAND_VER_PATCH};
  if (!Value || unsigned(Which) > PATCH_LEVEL)
    return CURAND_STATUS_OUT_OF_RANGE;
  *Value = Parts[Which];
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGetVersion(int *Version) {
  if (!Version)
    return CURAND_STATUS_OUT_OF_RANGE;
  *Version = CURAND_VERSION;
  return CURAND_STATUS_SUCCESS;
}
