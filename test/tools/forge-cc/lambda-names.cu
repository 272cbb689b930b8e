// A launch runs its own lambda, whatever lambdas only one side has.
// RUN: forge-cc --extended-lambda %s -o %t && %{run-on} gfx942 %t
// RUN: forge-cc --extended-lambda -rdc=true -O2 -Xcompiler -fopenmp %s -o %t
// RUN: %{run-on} gfx942 %t

#ifdef __CUDA_ARCH__
#define ON_HOST(...)
#define ON_DEVICE(...) __VA_ARGS__
#define LAMBDA [=] __device__
#else
#define ON_HOST(...) __VA_ARGS__
#define ON_DEVICE(...)
#define LAMBDA [=]
#endif

__managed__ int Result;
static int Failures;

template <typename F>
__global__ void call(F Body) {
  Result = Body();
}

template <typename F>
static void expect(int Wanted, F Body) {
  Result = 0;
  call<<<1, 1>>>(Body);
  cudaDeviceSynchronize();
  if (Result != Wanted) {
    printf("got %d, not %d\n", Result, Wanted);
    ++Failures;
  }
}

#define EXPECT(Value) expect(Value, [] __device__ { return Value; })
#define SHIFTED_PAIR(Value)                                                    \
  ON_HOST([] {}(); (void)[] __device__{};)                                     \
  EXPECT(Value);                                                               \
  EXPECT(Value + 1);

static void inFunction() {
  SHIFTED_PAIR(1)
  ON_DEVICE([] {}(); [] {}(); [] {}();)
  EXPECT(3);
  int Four = 4;
  expect(4, LAMBDA { return Four; });
}

template <int Base>
void inTemplate() {
  SHIFTED_PAIR(Base)
  if constexpr (Base == 10 ON_DEVICE(+10))
    [] {}();
  EXPECT(Base + 2);
  EXPECT(Base + 3);
}

template <int... Values>
void inPack() {
  ON_HOST([] {}();)
  (EXPECT(Values), ...);
}

static void inLambdas() {
  ON_HOST([] {}();)
  [] { SHIFTED_PAIR(40) }();
  [] { SHIFTED_PAIR(42) }();
  auto Generic = [](auto Value) {
    ON_DEVICE([] {}();)
    expect(Value, [=] __device__ { return int(Value); });
    expect(Value + 1, [=] __device__ { return int(Value + 1); });
  };
  Generic(44);
  Generic(46L);
}

struct Members {
  Members() { SHIFTED_PAIR(50) }
  int Field = (ON_HOST([] {}(), ) EXPECT(52), EXPECT(53), 0);
};

namespace outer {
ON_HOST(auto Extra = [] { return -1; };)
auto First = [] __device__ { return 60; };
auto Second = [] __device__ { return 61; };
} // namespace outer

static void inParallelRegion() {
  EXPECT(70);
#pragma omp parallel num_threads(1)
  {
    SHIFTED_PAIR(71)
  }
}

// The device's text is the one that runs.
static void inBothBranches() {
  ON_HOST([] {}();)
#ifdef __CUDA_ARCH__
  expect(80, [] __device__ { return 80; });
  expect(81, [] __device__ { return 81; });
#else
  expect(80, [] __device__ { return -1; });
  expect(81, [] __device__ { return -1; });
#endif
  EXPECT(82);
}

// The device has no such kernel, though it has one of the same number.
static void onHostOnly() {
  Result = 0;
  ON_HOST(call<<<1, 1>>>([] __device__ { return 90; });)
  Failures += cudaGetLastError() == cudaSuccess;
  if (Result)
    EXPECT(91);
}

template <typename F>
__device__ int Tag = F::Value;
template <typename F, int V>
struct Tagged {
  static constexpr int Value = V;
};
template <typename F>
static void expectVariable(int Wanted, F) {
  int Found = 0;
  cudaMemcpyFromSymbol(&Found, Tag<Tagged<F, 100>>, sizeof(int));
  Failures += Found != Wanted;
}

int main() {
  inFunction();
  inTemplate<10>();
  inTemplate<20>();
  inPack<30, 31, 32>();
  inLambdas();
  Members();
  expect(60, outer::First);
  expect(61, outer::Second);
  inParallelRegion();
  inBothBranches();
  ON_HOST([] {}();)
  expectVariable(100, [] {});
  onHostOnly();
  puts(Failures ? "FAIL" : "PASS");
}
