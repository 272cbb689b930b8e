// Runs generated kernels on a GPU and on the model, and compares all that they
// write. It builds with nvcc too.
//
//   program [SEED[:DEVICE]...]
//
// Prints "SEED:DEVICE VERDICT" for each, and stops after an error that sticks.
#include "Threads.h"
#include <cstdio>
#include <cstring>
#include <cuda.h>
#include <string>
#include <vector>

/// One allocation, as kernels see it.
struct Memory {
  unsigned In[InputWords], OfWarp[1024];
  float Reals[RealCount];
  unsigned short Small[SmallCount];
  Maps Encoded;
};

static void fill(Memory &M, unsigned State) {
  auto Draw = [&] { return (State = State * 1664525 + 1013904223) >> 16; };
  for (unsigned &Word : M.In)
    Word = Draw() << 16, Word |= Draw();
  for (unsigned T = 0; T < 1024; ++T)
    M.OfWarp[T] = M.In[T / 32];
  constexpr unsigned short Halves[] = {0xc000, 0xbc00, 0, 0x3c00, 0x4000};
  for (unsigned short &Half : M.Small)
    Half = Halves[Draw() % 5];
  // Zero, subnormals, limits of float and half, ties, infinity and NaN.
  constexpr unsigned Special[] = {
      0,          0,          0,          1,          0x00400000, 0x00800000,
      0x33000000, 0x3f000000, 0x3f800000, 0x3f801000, 0x40200000, 0x477ff000,
      0x4f000000, 0x7f7fffff, 0x7f800000, 0x7fc00000};
  for (unsigned I = 0; I < RealCount; ++I) {
    unsigned Bits = I < 32 ? Special[I / 2] : 0x3e000000 + (M.In[I] >> 6);
    Bits |= I << 31;
    memcpy(&M.Reals[I], &Bits, sizeof(Bits));
  }
}

using Words = std::vector<unsigned>;

static Maps modelMaps(const Launch &How, const unsigned *In,
                      unsigned *Scratch) {
  Maps All = {};
  for (unsigned I = 0; I < MapCount; ++I) {
    const Tensor &T = How.Tensors[I];
    All.Of[I] = {&T, (char *)((I + 1 < MapCount ? In : Scratch) + T.FirstWord)};
  }
  return All;
}

/// Turns the model's map into the GPU's.
static CUresult encode(Map &Either) {
  const Tensor &T = *Either.Shape;
  if (!T.Rank)
    return CUDA_SUCCESS;
  std::vector<cuuint64_t> Sizes(T.Sizes, std::end(T.Sizes)),
      Strides(T.Strides, std::end(T.Strides));
  constexpr CUtensorMapDataType Types[] = {
      CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
      CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_DATA_TYPE_UINT64};
  return cuTensorMapEncodeTiled(
      reinterpret_cast<CUtensorMap *>(&Either),
      Types[__builtin_ctz(T.ElementBytes)], T.Rank, Either.Start, Sizes.data(),
      Strides.data(), T.Box, T.Steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
      CUtensorMapSwizzle(__builtin_ffs(T.Swizzle / 32)),
      CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

/// Empty if the kernel has a race or a deadlock, which is the generator's
/// fault.
static Words modelResults(const Launch &How, const Memory &M) {
  Words Results[2];
  for (bool Descending : {false, true}) {
    Words &Got = Results[Descending];
    Got.resize(How.ScratchWords + How.OutWords);
    Maps All = modelMaps(How, M.In, Got.data());
    if (!runOnModel(How, Descending, [&] {
          How.Kernel(M.In, M.Reals, M.Small, M.OfWarp, Got.data(),
                     Got.data() + How.ScratchWords, 2, All, &All);
        }))
      return {};
  }
  return Results[0] == Results[1] ? Results[0] : Words();
}

static std::string judge(const Launch &How, Memory &M, const Words &Want) {
  if (Want.empty())
    return "invalid";
  Words Got(Want.size());
  size_t Bytes = Got.size() * sizeof(unsigned);
  Memory *Inputs = nullptr;
  unsigned *Results = nullptr;
  cudaMalloc(&Inputs, sizeof(M));
  cudaMalloc(&Results, Bytes);
  M.Encoded = modelMaps(How, Inputs->In, Results);
  for (Map &Each : M.Encoded.Of)
    if (encode(Each))
      return "refused a tensor map";
  cudaMemcpy(Inputs, &M, sizeof(M), cudaMemcpyHostToDevice);
  cudaMemset(Results, 0, Bytes);
  cudaFuncSetAttribute(How.Kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       How.DynamicBytes);
  How.Kernel<<<Blocks, dim3(How.X, How.Y, How.Z), How.DynamicBytes>>>(
      Inputs->In, Inputs->Reals, Inputs->Small, Inputs->OfWarp, Results,
      Results + How.ScratchWords, 2, M.Encoded, &Inputs->Encoded);
  cudaError_t Launched = cudaGetLastError();
  cudaError_t Ran =
      cudaMemcpy(Got.data(), Results, Bytes, cudaMemcpyDeviceToHost);
  cudaFree(Inputs);
  cudaFree(Results);
  if (Launched)
    return "refused";
  if (Ran)
    return std::string("failed with ") + cudaGetErrorName(Ran);
  for (size_t I = 0; I < Got.size(); ++I)
    if (Got[I] != Want[I])
      return "wrong at word " + std::to_string(long(I) - How.ScratchWords) +
             " of out: " + std::to_string(Got[I]) + ", not " +
             std::to_string(Want[I]);
  return "right";
}

int main(int Argc, char **Argv) {
  static Memory M;
  bool AllRight = true;
  for (unsigned I = 0; DeviceLaunches[I].Kernel; ++I) {
    unsigned Seed = DeviceLaunches[I].Seed;
    std::vector<int> Devices(Argc == 1);
    for (int A = 1; A < Argc; ++A)
      if (unsigned Named, Device = 0;
          sscanf(Argv[A], "%u:%u", &Named, &Device) > 0 && Named == Seed)
        Devices.push_back(Device);
    if (Devices.empty())
      continue;
    fill(M, Seed);
    Words Want = modelResults(ModelLaunches[I], M);
    for (int Device : Devices) {
      cudaSetDevice(Device);
      std::string Verdict = judge(DeviceLaunches[I], M, Want);
      printf("%u:%d %s\n", Seed, Device, Verdict.c_str());
      fflush(stdout);
      AllRight &= Verdict == "right";
      if (cudaDeviceSynchronize())
        return 1;
    }
  }
  return !AllRight;
}
