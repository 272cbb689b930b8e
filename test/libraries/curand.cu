// cuRAND's host API gives NVIDIA's sequences, in its documented orders.
// RUN: forge-cc -O1 %s -lcurand -o %t
// RUN: env FORGE_DEVICE=sim:gfx942 %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=forge:

#define QUALIFIERS static inline __host__ __device__

#include "../programs/cudart/expect.cuh"
#include <algorithm>
#include <curand_kernel.h>
#include <curand_mtgp32_host.h>
#include <random>
#include <vector>

constexpr auto Xorwow = CURAND_RNG_PSEUDO_XORWOW;
constexpr auto Mrg = CURAND_RNG_PSEUDO_MRG32K3A;
constexpr auto Philox = CURAND_RNG_PSEUDO_PHILOX4_32_10;
constexpr auto Mtgp = CURAND_RNG_PSEUDO_MTGP32;
constexpr auto Mt = CURAND_RNG_PSEUDO_MT19937;
constexpr unsigned long long seed = 1234;

enum Place { Host, Device };

struct Generator {
  Generator(curandRngType_t type, Place place = Host) {
    EXPECT(!(place == Host ? curandCreateGeneratorHost
                           : curandCreateGenerator)(&handle, type));
    EXPECT(!curandSetPseudoRandomGeneratorSeed(handle, seed));
  }
  ~Generator() { EXPECT(!curandDestroyGenerator(handle)); }

  /// In one call for each count.
  template <typename T, typename... Parameters, typename... Arguments>
  std::vector<T> draw(curandStatus_t (*function)(curandGenerator_t, T *, size_t,
                                                 Parameters...),
                      std::vector<size_t> counts, Arguments... arguments) {
    std::vector<T> all;
    for (size_t count : counts) {
      T *numbers;
      OK(cudaMallocManaged(&numbers, count * sizeof(T)));
      EXPECT(!function(handle, numbers, count, arguments...));
      OK(cudaDeviceSynchronize());
      all.insert(all.end(), numbers, numbers + count);
      OK(cudaFree(numbers));
    }
    return all;
  }

  curandGenerator_t handle;
};

template <typename T>
static bool areClose(const std::vector<T> &a, const std::vector<T> &b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](T x, T y) {
    return std::abs(x - y) <= 1e-5 * (1 + std::abs(y));
  });
}

/// NVIDIA publishes these with the samples for its libraries.
static void publishedValues(Place place) {
  auto uniform = [&](curandRngType_t type, std::vector<float> wanted) {
    return areClose(Generator(type, place).draw(curandGenerateUniform, {6}),
                    wanted);
  };
  auto normal = [&](curandRngType_t type, std::vector<float> wanted) {
    return areClose(
        Generator(type, place).draw(curandGenerateNormal, {6}, 1, 2), wanted);
  };
  // clang-format off
  EXPECT(uniform(Xorwow, {0.145468, 0.820181, 0.550399, 0.294830, 0.914733, 0.868979}));
  EXPECT(uniform(Philox, {0.127208, 0.853469, 0.265649, 0.796055, 0.816736, 0.324165}));
  EXPECT(normal(Xorwow, {2.561947, -2.603156, 0.438303, 2.127093, -1.022666, 1.828079}));
  EXPECT(normal(Mrg, {0.278692, -0.182563, -2.437073, -0.803224, 1.687799, 1.267587}));
  EXPECT(normal(Philox, {-2.232981, 3.458311, -2.121081, 1.929243, 2.136910, 0.428207}));
  EXPECT(normal(Mtgp, {1.415674, 0.817308, 1.588038, 6.369638, -1.367920, -0.242695}));
  EXPECT(areClose(Generator(Xorwow, place).draw(curandGenerateLogNormal, {2}, 1, 2), {12.961029, 0.074040}));
  EXPECT(areClose(Generator(Mt, place).draw(curandGenerateUniform, {3, 9}),
                  {0.191519, 0.068085, 0.149834, 0.657769, 0.593411, 0.759158, 0.658873, 0.109174, 0.434190, 0.135581, 0.658952, 0.996097}));
  EXPECT((Generator(Xorwow, place).draw(curandGeneratePoisson, {12}, 10) == std::vector<unsigned>{14, 7, 10, 12, 6, 7, 12, 8, 3, 12, 8, 13}));
  EXPECT((Generator(Philox, place).draw(curandGeneratePoisson, {12}, 10) == std::vector<unsigned>{15, 7, 12, 8, 7, 12, 8, 17, 10, 6, 11, 12}));
  // clang-format on
}

/// Value n comes from sequence (n / run) % sequences of the device API.
template <typename State>
static void expectOrder(curandRngType_t type, curandOrdering_t ordering,
                        size_t sequences, size_t run) {
  size_t offset = 3 * sequences * run - 7, count = sequences * run + 20;
  Generator g(type);
  EXPECT(!curandSetGeneratorOrdering(g.handle, ordering));
  EXPECT(!curandSetGeneratorOffset(g.handle, offset));
  std::vector words = g.draw(curandGenerate, {1, 1, 9, count - 11});
  for (size_t i = 0; i < count; i += i < 20 || i > count - 1100 ? 1 : 997) {
    size_t item = (offset + i) / run;
    State state;
    curand_init(seed, item % sequences,
                item / sequences * run + (offset + i) % run, &state);
    EXPECT(words[i] == curand(&state));
  }
}

__global__ void twister(curandStateMtgp32 *states, unsigned *words) {
  for (int round = 0; round < 2; ++round)
    words[(round * gridDim.x + blockIdx.x) * 256 + threadIdx.x] =
        curand(states + blockIdx.x);
}

static void expectTwisterOrder() {
  constexpr size_t count = 2 * 64 * 256;
  curandStateMtgp32 *states;
  mtgp32_kernel_params *constants;
  unsigned *wanted;
  OK(cudaMalloc(&states, 64 * sizeof(*states)));
  OK(cudaMalloc(&constants, sizeof(*constants)));
  OK(cudaMallocManaged(&wanted, count * sizeof(unsigned)));
  EXPECT(!curandMakeMTGP32Constants(mtgp32dc_params_fast_11213, constants));
  EXPECT(!curandMakeMTGP32KernelState(states, mtgp32dc_params_fast_11213,
                                      constants, 64, seed));
  twister<<<64, 256>>>(states, wanted);
  for (Place place : {Host, Device}) {
    Generator g(Mtgp, place);
    EXPECT(
        !curandSetGeneratorOrdering(g.handle, CURAND_ORDERING_PSEUDO_LEGACY));
    std::vector words = g.draw(curandGenerate, {5, 300, count - 305});
    EXPECT(std::equal(words.begin(), words.end(), wanted));
  }
}

/// The first of the 8,192 sequences has each of the standard generator's words.
static void expectStandardTwister() {
  constexpr size_t row = 8 * 8192, state = 624;
  std::vector words = Generator(Mt).draw(curandGenerate, {state / 8 * row + 1});
  std::mt19937 standard(seed);
  std::vector<unsigned> got, wanted;
  for (size_t i = 0; i < state; ++i) {
    got.push_back(words[i / 8 * row + i % 8]);
    wanted.push_back(standard());
  }
  EXPECT(std::is_permutation(got.begin(), got.end(), wanted.begin()));
  EXPECT(words.back() == standard());
}

__global__ void discrete(curandDiscreteDistribution_t table, unsigned *out) {
  curandStateXORWOW state;
  curand_init(seed, threadIdx.x, 0, &state);
  out[threadIdx.x] = curand_discrete(&state, table);
}

static void histogramForKernels() {
  curandDiscreteDistribution_t table;
  unsigned *drawn;
  OK(cudaMallocManaged(&drawn, 8 * sizeof(unsigned)));
  EXPECT(!curandCreatePoissonDistribution(900, &table));
  discrete<<<1, 8>>>(table, drawn);
  EXPECT(!curandDestroyDistribution(table));
  EXPECT(std::vector(drawn, drawn + 8) ==
         Generator(Xorwow).draw(curandGeneratePoisson, {8}, 900));
}

static void distributions(curandRngType_t type) {
  Generator host(type), device(type, Device);
  EXPECT(host.draw(curandGenerateUniformDouble, {70}) ==
         device.draw(curandGenerateUniformDouble, {3, 67}));
  EXPECT(areClose(host.draw(curandGenerateNormalDouble, {70}, 1, 2),
                  device.draw(curandGenerateNormalDouble, {2, 68}, 1, 2)));

  // Five standard errors.
  for (double lambda : {1e-300, 3.0, 1999.0, 5000.0}) {
    double mean = 0, variance = 0;
    for (unsigned k : host.draw(curandGeneratePoisson, {4000}, lambda)) {
      mean += k / 4000.0;
      variance += (k - lambda) * (k - lambda) / 4000;
    }
    EXPECT(std::abs(mean - lambda) < 5 * sqrt(lambda / 4000));
    EXPECT(lambda < 1 ||
           std::abs(variance / lambda - 1) < 5 * sqrt(2.4 / 4000));
  }
}

static void eachLaunchOfAGraphIsNew() {
  Generator g(Philox, Device);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  float *number;
  OK(cudaMallocManaged(&number, sizeof(float)));
  OK(cudaStreamCreate(&stream));
  EXPECT(!curandSetStream(g.handle, stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT(!curandGenerateUniform(g.handle, number, 1));
  EXPECT(!curandGenerateUniform(g.handle, number, 1));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&exec, graph));
  float last = *number = 0;
  for (int launch = 0; launch < 3; ++launch, last = *number) {
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaStreamSynchronize(stream));
    EXPECT(*number != last);
  }
}

int main() {
  // CHECK: forge: warning: cuRAND: NVIDIA does not specify Poisson values
  publishedValues(Host);
  publishedValues(Device);
  expectOrder<curandStateXORWOW>(Xorwow, CURAND_ORDERING_PSEUDO_BEST, 4096, 1);
  expectOrder<curandStateMRG32k3a>(Mrg, CURAND_ORDERING_PSEUDO_BEST, 81920, 1);
  expectOrder<curandStateMRG32k3a>(Mrg, CURAND_ORDERING_PSEUDO_LEGACY, 4096, 1);
  expectOrder<curandStatePhilox4_32_10>(Philox, CURAND_ORDERING_PSEUDO_DEFAULT,
                                        65536, 4);
  expectTwisterOrder();
  // CHECK: forge: warning: {{.*}} MT19937's order beyond 65,536 values
  expectStandardTwister();
  histogramForKernels();
  distributions(Xorwow);
  distributions(Philox);
  eachLaunchOfAGraphIsNew();

  Generator g(Xorwow);
  std::vector first = g.draw(curandGenerate, {9});
  EXPECT(first != g.draw(curandGenerate, {9}));
  EXPECT(!curandSetPseudoRandomGeneratorSeed(g.handle, seed));
  EXPECT(first == g.draw(curandGenerate, {9}));
  float three[3];
  EXPECT(curandGenerateNormal(g.handle, three, 3, 0, 1) ==
         CURAND_STATUS_LENGTH_NOT_MULTIPLE);

  // CHECK: forge: warning: {{.*}} seeds of CURAND_ORDERING_PSEUDO_SEEDED
  EXPECT(!curandSetGeneratorOrdering(g.handle, CURAND_ORDERING_PSEUDO_SEEDED));
  EXPECT(first != g.draw(curandGenerate, {9}));
  // CHECK: forge: error: {{.*}}_LEGACY promises {{.*}} Poisson values
  EXPECT(!curandSetGeneratorOrdering(g.handle, CURAND_ORDERING_PSEUDO_LEGACY));
  EXPECT(curandGeneratePoisson(g.handle, first.data(), 9, 10) ==
         CURAND_STATUS_TYPE_ERROR);

  // CHECK: forge: error: cuRAND: Sobol's sequences are not supported
  curandGenerator_t none;
  EXPECT(curandCreateGenerator(&none, CURAND_RNG_QUASI_SOBOL32) ==
         CURAND_STATUS_TYPE_ERROR);
  // CHECK: PASS
  puts("PASS");
}
