// Kernels for SparseAndScaledTest.cpp, each of one 16x16 instruction.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Hip.h"

struct alignas(32) Lane {
  U32 A[8], B[8], D[8], Positions, ScaleOfA, ScaleOfB;
};

using F4 = Vector<float, 4>;
using I2 = Vector<int, 2>;
using I4 = Vector<int, 4>;
using I8 = Vector<int, 8>;

#define MATRIX(Name, Left, Right, Sums, ...)                                   \
  KERNEL Name(Lane *All) {                                                     \
    Lane &Own = All[thread()];                                                 \
    auto A = *(Left *)Own.A;                                                   \
    auto B = *(Right *)Own.B;                                                  \
    auto &D = *(Sums *)Own.D;                                                  \
    D = __VA_ARGS__;                                                           \
  }

#ifdef __GFX9__
#define SMFMAC(Name, Builtin, Element, Count, Sums, Set)                       \
  using Left##Name = Vector<Element, Count>;                                   \
  using Right##Name = Vector<Element, 2 * Count>;                              \
  MATRIX(Name, Left##Name, Right##Name, Sums,                                  \
         __builtin_amdgcn_smfmac_##Builtin(A, B, D, Own.Positions, 0, Set))
#endif

#ifdef __gfx942__
SMFMAC(f16, f32_16x16x32_f16, _Float16, 4, F4, 3)
SMFMAC(bf16, f32_16x16x32_bf16, short, 4, F4, 0)
SMFMAC(i8, i32_16x16x64_i8, int, 2, I4, 1)
SMFMAC(fp8_bf8, f32_16x16x64_fp8_bf8, int, 2, F4, 0)
#endif

#ifdef __gfx950__
SMFMAC(f16, f32_16x16x64_f16, _Float16, 8, F4, 1)
SMFMAC(bf16, f32_16x16x64_bf16, __bf16, 8, F4, 0)
SMFMAC(i8, i32_16x16x128_i8, int, 4, I4, 0)
SMFMAC(fp8_bf8, f32_16x16x128_fp8_bf8, int, 4, F4, 0)

// The scales are in byte 1 of A's word and in byte 2 of B's.
#define SCALED(Name, Left, Right)                                              \
  MATRIX(scaled_##Name, I8, I8, F4,                                            \
         __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(                     \
             A, B, D, Left, Right, 1, Own.ScaleOfA, 2, Own.ScaleOfB))
SCALED(fp8_bf8, 0, 1)
SCALED(bf8_fp6, 1, 2)
SCALED(fp6_bf6, 2, 3)
SCALED(fp4_fp4, 4, 4)
#endif

#ifdef __GFX12__
#ifdef WAVE64
#define SWMMAC(Name) __builtin_amdgcn_swmmac_##Name##_w64
constexpr int Share = 4;
using Bytes = int;
#else
#define SWMMAC(Name) __builtin_amdgcn_swmmac_##Name##_w32
constexpr int Share = 8;
using Bytes = I2;
#endif
using Halves = Vector<_Float16, Share>;
using MoreHalves = Vector<_Float16, 2 * Share>;
using Shorts = Vector<short, Share>;
using MoreShorts = Vector<short, 2 * Share>;
using MoreBytes = Vector<int, Share / 2>;
using Floats = Vector<float, Share>;
using Integers = Vector<int, Share>;
MATRIX(f16, Halves, MoreHalves, Floats,
       SWMMAC(f32_16x16x32_f16)(A, B, D, Own.Positions >> 16))
MATRIX(bf16, Shorts, MoreShorts, Floats,
       SWMMAC(f32_16x16x32_bf16)(A, B, D, Own.Positions))
MATRIX(i8, Bytes, MoreBytes, Integers,
       SWMMAC(i32_16x16x32_iu8)(true, A, true, B, D, Own.Positions, false))
MATRIX(i4, Bytes, MoreBytes, Integers,
       SWMMAC(i32_16x16x64_iu4)(true, A, true, B, D, Own.Positions, false))
MATRIX(fp8_bf8, Bytes, MoreBytes, Floats,
       SWMMAC(f32_16x16x32_fp8_bf8)(A, B, D, Own.Positions))
#endif
