// What the harness, the model and the generated kernels agree on.
#pragma once

constexpr unsigned Blocks = 2, InputWords = 16384, RealCount = 64;
/// Small integers, whose products and sums are exact in every format.
constexpr unsigned SmallCount = 4096;

#define PARAMETERS(Restrict)                                                   \
  const unsigned *Restrict in, const float *Restrict reals,                    \
      const unsigned short *Restrict small, const unsigned *Restrict ofWarp,   \
      unsigned *Restrict scratch, unsigned *Restrict out, unsigned two

struct Launch {
  unsigned Seed;
  void (*Kernel)(PARAMETERS());
  unsigned X, Y, Z, DynamicBytes, ScratchWords, OutWords;
};

/// The same kernels, as CUDA and as plain C++. Each list ends with a null one.
extern const Launch DeviceLaunches[], ModelLaunches[];
