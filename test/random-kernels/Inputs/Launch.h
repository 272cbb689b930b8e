// What the harness, the model and the generated kernels agree on.
#pragma once

constexpr unsigned Blocks = 2, InputWords = 16384, RealCount = 64;
/// Small integers, whose products and sums are exact in every format.
constexpr unsigned SmallCount = 4096;

/// What a tensor map is made from. Its Rank is 0 if the kernel has none.
struct Tensor {
  /// In `in`, or for the last map in `scratch`.
  unsigned FirstWord;
  unsigned Rank, ElementBytes, Swizzle, Sizes[5], Strides[4], Box[5], Steps[5];
};

/// The model's, or else the bytes of a CUtensorMap.
struct alignas(128) Map {
  const Tensor *Shape;
  char *Start;
  char Rest[112];
};

constexpr unsigned MapCount = 3;
struct Maps {
  Map Of[MapCount];
};

#define PARAMETERS(Restrict, Constant)                                         \
  const unsigned *Restrict in, const float *Restrict reals,                    \
      const unsigned short *Restrict small, const unsigned *Restrict ofWarp,   \
      unsigned *Restrict scratch, unsigned *Restrict out, unsigned two,        \
      const Constant Maps maps, const Maps *mapsInMemory

struct Launch {
  unsigned Seed;
  void (*Kernel)(PARAMETERS(, ));
  unsigned X, Y, Z, DynamicBytes, ScratchWords, OutWords;
  Tensor Tensors[MapCount];
};

/// The same kernels, as CUDA and as plain C++. Each list ends with a null one.
extern const Launch DeviceLaunches[], ModelLaunches[];
