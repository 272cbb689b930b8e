// Layouts and cycles are those of AMD's ISA manuals and Matrix Instruction
// Calculator. The 32×32 MFMA forms have the same rate as the 16×16 ones, and
// no tile of NVIDIA's fills them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/target/MatrixInstructions.h"

using namespace llvm;
using namespace forge;

namespace {

constexpr unsigned only(Format F) { return 1U << static_cast<unsigned>(F); }
constexpr unsigned F16 = only(Format::F16), BF16 = only(Format::BF16),
                   TF32 = only(Format::TF32), F32 = only(Format::F32),
                   F64 = only(Format::F64), FP8 = only(Format::E4M3),
                   BF8 = only(Format::E5M2), S8 = only(Format::S8),
                   S32 = only(Format::S32), IU8 = S8 | only(Format::U8),
                   IU4 = only(Format::S4) | only(Format::U4),
                   FP6 = only(Format::E3M2) | only(Format::E2M3),
                   FP4 = only(Format::E2M1);

constexpr unsigned CDNA = CDNA1 | CDNA2 | CDNA3 | CDNA4;
constexpr unsigned Any = CDNA | RDNA2 | RDNA3 | RDNA4;

// MFMA operands, by K: lane 0 holds the first K / 4 elements of row 0.
constexpr StringLiteral K4 = "| r0 r1 r2 r3 c0 c1",
                        K8 = "c0 | r0 r1 r2 r3 c1 c2",
                        K16 = "c0 c1 | r0 r1 r2 r3 c2 c3",
                        K32 = "c0 c1 c2 | r0 r1 r2 r3 c3 c4",
                        K64 = "c0 c1 c2 c3 | r0 r1 r2 r3 c4 c5",
                        K128 = "c0 c1 c2 c3 c6 | r0 r1 r2 r3 c4 c5";
// Lane 0 holds rows 0 to 3 of column 0; in f64, rows 0, 4, 8 and 12.
constexpr StringLiteral MfmaD = "r0 r1 | c0 c1 c2 c3 r2 r3",
                        MfmaD64 = "r2 r3 | c0 c1 c2 c3 r0 r1";
// RDNA 3: lanes 0 and 16 both hold all of row 0.
constexpr StringLiteral Gfx11 = "c0 c1 c2 c3 | r0 r1 r2 r3 -",
                        Gfx11D = "r1 r2 r3 | c0 c1 c2 c3 r0";
// RDNA 4: lanes 0 and 16 share row 0.
constexpr StringLiteral Gfx12Half = "c0 c1 c3 | r0 r1 r2 r3 c2",
                        Gfx12K16 = "c0 c1 c2 | r0 r1 r2 r3 c3",
                        Gfx12K32 = "c0 c1 c2 c3 | r0 r1 r2 r3 c4",
                        Gfx12D = "r0 r1 r2 | c0 c1 c2 c3 r3";
// In wave64, RDNA 3 has four copies of each row. RDNA 4 gives the upper half of
// each lane's registers to the upper half of the wave.
constexpr StringLiteral Gfx11W64 = "c0 c1 c2 c3 | r0 r1 r2 r3 - -",
                        Gfx11DW64 = "r2 r3 | c0 c1 c2 c3 r0 r1",
                        Gfx12K16W64 = "c0 c1 | r0 r1 r2 r3 c3 c2",
                        Gfx12K32W64 = "c0 c1 c2 | r0 r1 r2 r3 c4 c3",
                        Gfx12DW64 = "r0 r1 | c0 c1 c2 c3 r3 r2";
// In 4 and 6 bits, a lane holds one block of 32, and it always holds the scale
// of that block.
constexpr StringLiteral K128Narrow = "c0 c1 c2 c3 c4 | r0 r1 r2 r3 c5 c6",
                        BlockScales = "| r0 r1 r2 r3 c5 c6";
// Sparse instructions. On CDNA 4, a lane's elements of A meet other lanes' of
// B.
constexpr StringLiteral Kept32 = "c0 c2 | r0 r1 r2 r3 c3 c4",
                        Kept64 = "c0 c2 c3 | r0 r1 r2 r3 c4 c5",
                        Kept128 = "c0 c2 c3 c4 | r0 r1 r2 r3 c5 c6",
                        K64Half = "c0 c1 c2 c5 | r0 r1 r2 r3 c3 c4",
                        Gfx12KeptHalf = "c0 c2 c4 | r0 r1 r2 r3 c3",
                        Gfx12K32Half = "c0 c1 c2 c4 | r0 r1 r2 r3 c3",
                        Gfx12Kept32 = "c0 c2 c3 | r0 r1 r2 r3 c4",
                        Gfx12Kept32W64 = "c0 c2 | r0 r1 r2 r3 c4 c3";
// Scalar code: the lanes form a grid of 8×4 or 8×8 results.
constexpr StringLiteral A32 = "| - - r0 r1 r2", B32 = "| r0 r1 - - -",
                        D32 = "| c0 c1 r0 r1 r2", A64 = "| - - - r0 r1 r2",
                        B64 = "| r0 r1 r2 - - -", D64 = "| c0 c1 c2 r0 r1 r2";

using enum Signature;

// gfx942's own fp8 is FNUZ, which has no place for NVIDIA's values. RDNA 4's
// sparse iu4 keeps single elements and NVIDIA's keeps pairs, so it would need
// every nibble moved.
// clang-format off
constexpr MatrixInstruction Instructions[] = {
  {"v_mfma_f32_16x16x16_f16",      "mfma.f32.16x16x16f16",      "4xf16",  Mfma, CDNA1,         F16,  F16,  32, K16, K16, MfmaD},
  {"v_mfma_f32_16x16x16_f16",      "mfma.f32.16x16x16f16",      "4xf16",  Mfma, CDNA2,         F16,  F16,  32, K16, K16, MfmaD, true},
  {"v_mfma_f32_16x16x16_f16",      "mfma.f32.16x16x16f16",      "4xf16",  Mfma, CDNA3 | CDNA4, F16,  F16,  16, K16, K16, MfmaD},
  {"v_mfma_f32_16x16x32_f16",      "mfma.f32.16x16x32.f16",     "8xf16",  Mfma, CDNA4,         F16,  F16,  16, K32, K32, MfmaD},
  {"v_mfma_f32_16x16x8_bf16",      "mfma.f32.16x16x8bf16",      "2xi16",  Mfma, CDNA1,         BF16, BF16, 32, K8,  K8,  MfmaD},
  {"v_mfma_f32_16x16x16_bf16",     "mfma.f32.16x16x16bf16.1k",  "4xi16",  Mfma, CDNA2,         BF16, BF16, 32, K16, K16, MfmaD, true},
  {"v_mfma_f32_16x16x16_bf16",     "mfma.f32.16x16x16bf16.1k",  "4xi16",  Mfma, CDNA3 | CDNA4, BF16, BF16, 16, K16, K16, MfmaD},
  {"v_mfma_f32_16x16x32_bf16",     "mfma.f32.16x16x32.bf16",    "8xbf16", Mfma, CDNA4,         BF16, BF16, 16, K32, K32, MfmaD},
  {"v_mfma_f32_16x16x8_xf32",      "mfma.f32.16x16x8.xf32",     "2xf32",  Mfma, CDNA3,         TF32, TF32, 16, K8,  K8,  MfmaD},
  {"v_mfma_f32_16x16x4_f32",       "mfma.f32.16x16x4f32",       "f32",    Mfma, CDNA,          F32,  F32,  32, K4,  K4,  MfmaD},
  {"v_mfma_f64_16x16x4_f64",       "mfma.f64.16x16x4f64",       "f64",    Mfma, CDNA2 | CDNA3, F64,  F64,  32, K4,  K4,  MfmaD64},
  {"v_mfma_f64_16x16x4_f64",       "mfma.f64.16x16x4f64",       "f64",    Mfma, CDNA4,         F64,  F64,  64, K4,  K4,  MfmaD64},
  {"v_mfma_i32_16x16x16_i8",       "mfma.i32.16x16x16i8",       "i32",    Mfma, CDNA1 | CDNA2, S8,   S8,   32, K16, K16, MfmaD},
  {"v_mfma_i32_16x16x32_i8",       "mfma.i32.16x16x32.i8",      "i64",    Mfma, CDNA3 | CDNA4, S8,   S8,   16, K32, K32, MfmaD},
  {"v_mfma_i32_16x16x64_i8",       "mfma.i32.16x16x64.i8",      "4xi32",  Mfma, CDNA4,         S8,   S8,   16, K64, K64, MfmaD},
  {"v_mfma_f32_16x16x32_fp8_fp8",  "mfma.f32.16x16x32.fp8.fp8", "i64",    Mfma, CDNA4,         FP8,  FP8,  16, K32, K32, MfmaD},
  {"v_mfma_f32_16x16x32_fp8_bf8",  "mfma.f32.16x16x32.fp8.bf8", "i64",    Mfma, CDNA4,         FP8,  BF8,  16, K32, K32, MfmaD},
  {"v_mfma_f32_16x16x32_bf8_fp8",  "mfma.f32.16x16x32.bf8.fp8", "i64",    Mfma, CDNA4,         BF8,  FP8,  16, K32, K32, MfmaD},
  {"v_mfma_f32_16x16x32_bf8_bf8",  "mfma.f32.16x16x32.bf8.bf8", "i64",    Mfma, CDNA4,         BF8,  BF8,  16, K32, K32, MfmaD},
  {"v_mfma_f32_16x16x128_f8f6f4",  "mfma.scale.f32.16x16x128.f8f6f4", "8xi32", MfmaAnyFormat, CDNA4, FP8 | BF8, FP8 | BF8, 32, K128, K128, MfmaD},
  {"v_mfma_f32_16x16x128_f8f6f4_f8_f6", "mfma.scale.f32.16x16x128.f8f6f4", "8xi32 6xi32", MfmaAnyFormat, CDNA4, FP8 | BF8, FP6,       32, K128,       K128Narrow, MfmaD},
  {"v_mfma_f32_16x16x128_f8f6f4_f6_f8", "mfma.scale.f32.16x16x128.f8f6f4", "6xi32 8xi32", MfmaAnyFormat, CDNA4, FP6,       FP8 | BF8, 32, K128Narrow, K128,       MfmaD},
  {"v_mfma_f32_16x16x128_f8f6f4_f6_f6", "mfma.scale.f32.16x16x128.f8f6f4", "6xi32",       MfmaAnyFormat, CDNA4, FP6,       FP6,       16, K128Narrow, K128Narrow, MfmaD},
  {"v_mfma_f32_16x16x128_f8f6f4_f4_f4", "mfma.scale.f32.16x16x128.f8f6f4", "4xi32",       MfmaAnyFormat, CDNA4, FP4,       FP4,       16, K128Narrow, K128Narrow, MfmaD},

  {"v_wmma_f32_16x16x16_f16",      "wmma.f32.16x16x16.f16",     "16xf16", Wmma,        RDNA3, F16,  F16,  32, Gfx11, Gfx11, Gfx11D},
  {"v_wmma_f32_16x16x16_bf16",     "wmma.f32.16x16x16.bf16",    "16xi16", Wmma,        RDNA3, BF16, BF16, 32, Gfx11, Gfx11, Gfx11D},
  {"v_wmma_i32_16x16x16_iu8",      "wmma.i32.16x16x16.iu8",     "4xi32",  WmmaInteger, RDNA3, IU8,  IU8,  32, Gfx11, Gfx11, Gfx11D},
  {"v_wmma_i32_16x16x16_iu4",      "wmma.i32.16x16x16.iu4",     "2xi32",  WmmaInteger, RDNA3, IU4,  IU4,  16, Gfx11, Gfx11, Gfx11D},
  {"v_wmma_f32_16x16x16_f16",      "wmma.f32.16x16x16.f16",     "16xf16", Wmma,        RDNA3, F16,  F16,  32, Gfx11W64, Gfx11W64, Gfx11DW64},
  {"v_wmma_f32_16x16x16_bf16",     "wmma.f32.16x16x16.bf16",    "16xi16", Wmma,        RDNA3, BF16, BF16, 32, Gfx11W64, Gfx11W64, Gfx11DW64},
  {"v_wmma_i32_16x16x16_iu8",      "wmma.i32.16x16x16.iu8",     "4xi32",  WmmaInteger, RDNA3, IU8,  IU8,  32, Gfx11W64, Gfx11W64, Gfx11DW64},
  {"v_wmma_i32_16x16x16_iu4",      "wmma.i32.16x16x16.iu4",     "2xi32",  WmmaInteger, RDNA3, IU4,  IU4,  16, Gfx11W64, Gfx11W64, Gfx11DW64},

  {"v_wmma_f32_16x16x16_f16",      "wmma.f32.16x16x16.f16",     "8xf16",  Wmma,        RDNA4, F16,  F16,  16, Gfx12Half, Gfx12Half, Gfx12D},
  {"v_wmma_f32_16x16x16_bf16",     "wmma.f32.16x16x16.bf16",    "8xi16",  Wmma,        RDNA4, BF16, BF16, 16, Gfx12Half, Gfx12Half, Gfx12D},
  {"v_wmma_i32_16x16x16_iu8",      "wmma.i32.16x16x16.iu8",     "2xi32",  WmmaInteger, RDNA4, IU8,  IU8,  8,  Gfx12K16, Gfx12K16, Gfx12D},
  {"v_wmma_i32_16x16x32_iu4",      "wmma.i32.16x16x32.iu4",     "2xi32",  WmmaInteger, RDNA4, IU4,  IU4,  8,  Gfx12K32, Gfx12K32, Gfx12D},
  {"v_wmma_f32_16x16x16_fp8_fp8",  "wmma.f32.16x16x16.fp8.fp8", "2xi32",  Wmma,        RDNA4, FP8,  FP8,  8,  Gfx12K16, Gfx12K16, Gfx12D},
  {"v_wmma_f32_16x16x16_fp8_bf8",  "wmma.f32.16x16x16.fp8.bf8", "2xi32",  Wmma,        RDNA4, FP8,  BF8,  8,  Gfx12K16, Gfx12K16, Gfx12D},
  {"v_wmma_f32_16x16x16_bf8_fp8",  "wmma.f32.16x16x16.bf8.fp8", "2xi32",  Wmma,        RDNA4, BF8,  FP8,  8,  Gfx12K16, Gfx12K16, Gfx12D},
  {"v_wmma_f32_16x16x16_bf8_bf8",  "wmma.f32.16x16x16.bf8.bf8", "2xi32",  Wmma,        RDNA4, BF8,  BF8,  8,  Gfx12K16, Gfx12K16, Gfx12D},
  {"v_wmma_f32_16x16x16_f16",      "wmma.f32.16x16x16.f16",     "4xf16",  Wmma,        RDNA4, F16,  F16,  16, K16, K16, Gfx12DW64},
  {"v_wmma_f32_16x16x16_bf16",     "wmma.f32.16x16x16.bf16",    "4xi16",  Wmma,        RDNA4, BF16, BF16, 16, K16, K16, Gfx12DW64},
  {"v_wmma_i32_16x16x16_iu8",      "wmma.i32.16x16x16.iu8",     "i32",    WmmaInteger, RDNA4, IU8,  IU8,  8,  Gfx12K16W64, Gfx12K16W64, Gfx12DW64},
  {"v_wmma_i32_16x16x32_iu4",      "wmma.i32.16x16x32.iu4",     "i32",    WmmaInteger, RDNA4, IU4,  IU4,  8,  Gfx12K32W64, Gfx12K32W64, Gfx12DW64},
  {"v_wmma_f32_16x16x16_fp8_fp8",  "wmma.f32.16x16x16.fp8.fp8", "i32",    Wmma,        RDNA4, FP8,  FP8,  8,  Gfx12K16W64, Gfx12K16W64, Gfx12DW64},
  {"v_wmma_f32_16x16x16_fp8_bf8",  "wmma.f32.16x16x16.fp8.bf8", "i32",    Wmma,        RDNA4, FP8,  BF8,  8,  Gfx12K16W64, Gfx12K16W64, Gfx12DW64},
  {"v_wmma_f32_16x16x16_bf8_fp8",  "wmma.f32.16x16x16.bf8.fp8", "i32",    Wmma,        RDNA4, BF8,  FP8,  8,  Gfx12K16W64, Gfx12K16W64, Gfx12DW64},
  {"v_wmma_f32_16x16x16_bf8_bf8",  "wmma.f32.16x16x16.bf8.bf8", "i32",    Wmma,        RDNA4, BF8,  BF8,  8,  Gfx12K16W64, Gfx12K16W64, Gfx12DW64},

  {"v_smfmac_f32_16x16x32_f16",      "smfmac.f32.16x16x32.f16",      "4xf16 8xf16",    Smfmac, CDNA3, F16,  F16,  16, Kept32,  K32,     MfmaD},
  {"v_smfmac_f32_16x16x32_bf16",     "smfmac.f32.16x16x32.bf16",     "4xi16 8xi16",    Smfmac, CDNA3, BF16, BF16, 16, Kept32,  K32,     MfmaD},
  {"v_smfmac_i32_16x16x64_i8",       "smfmac.i32.16x16x64.i8",       "2xi32 4xi32",    Smfmac, CDNA3, S8,   S8,   16, Kept64,  K64,     MfmaD},
  {"v_smfmac_f32_16x16x64_f16",      "smfmac.f32.16x16x64.f16",      "8xf16 16xf16",   Smfmac, CDNA4, F16,  F16,  16, Kept64,  K64Half, MfmaD},
  {"v_smfmac_f32_16x16x64_bf16",     "smfmac.f32.16x16x64.bf16",     "8xbf16 16xbf16", Smfmac, CDNA4, BF16, BF16, 16, Kept64,  K64Half, MfmaD},
  {"v_smfmac_i32_16x16x128_i8",      "smfmac.i32.16x16x128.i8",      "4xi32 8xi32",    Smfmac, CDNA4, S8,   S8,   16, Kept128, K128,    MfmaD},
  {"v_smfmac_f32_16x16x128_fp8_fp8", "smfmac.f32.16x16x128.fp8.fp8", "4xi32 8xi32",    Smfmac, CDNA4, FP8,  FP8,  16, Kept128, K128,    MfmaD},
  {"v_smfmac_f32_16x16x128_fp8_bf8", "smfmac.f32.16x16x128.fp8.bf8", "4xi32 8xi32",    Smfmac, CDNA4, FP8,  BF8,  16, Kept128, K128,    MfmaD},
  {"v_smfmac_f32_16x16x128_bf8_fp8", "smfmac.f32.16x16x128.bf8.fp8", "4xi32 8xi32",    Smfmac, CDNA4, BF8,  FP8,  16, Kept128, K128,    MfmaD},
  {"v_smfmac_f32_16x16x128_bf8_bf8", "smfmac.f32.16x16x128.bf8.bf8", "4xi32 8xi32",    Smfmac, CDNA4, BF8,  BF8,  16, Kept128, K128,    MfmaD},

  {"v_swmmac_f32_16x16x32_f16",     "swmmac.f32.16x16x32.f16",     "8xf16 16xf16", Swmmac,        RDNA4, F16,  F16,  16, Gfx12KeptHalf,  Gfx12K32Half, Gfx12D},
  {"v_swmmac_f32_16x16x32_bf16",    "swmmac.f32.16x16x32.bf16",    "8xi16 16xi16", Swmmac,        RDNA4, BF16, BF16, 16, Gfx12KeptHalf,  Gfx12K32Half, Gfx12D},
  {"v_swmmac_i32_16x16x32_iu8",     "swmmac.i32.16x16x32.iu8",     "2xi32 4xi32",  SwmmacInteger, RDNA4, IU8,  IU8,  8,  Gfx12Kept32,    Gfx12K32,     Gfx12D},
  {"v_swmmac_f32_16x16x32_fp8_fp8", "swmmac.f32.16x16x32.fp8.fp8", "2xi32 4xi32",  Swmmac,        RDNA4, FP8,  FP8,  8,  Gfx12Kept32,    Gfx12K32,     Gfx12D},
  {"v_swmmac_f32_16x16x32_fp8_bf8", "swmmac.f32.16x16x32.fp8.bf8", "2xi32 4xi32",  Swmmac,        RDNA4, FP8,  BF8,  8,  Gfx12Kept32,    Gfx12K32,     Gfx12D},
  {"v_swmmac_f32_16x16x32_bf8_fp8", "swmmac.f32.16x16x32.bf8.fp8", "2xi32 4xi32",  Swmmac,        RDNA4, BF8,  FP8,  8,  Gfx12Kept32,    Gfx12K32,     Gfx12D},
  {"v_swmmac_f32_16x16x32_bf8_bf8", "swmmac.f32.16x16x32.bf8.bf8", "2xi32 4xi32",  Swmmac,        RDNA4, BF8,  BF8,  8,  Gfx12Kept32,    Gfx12K32,     Gfx12D},
  {"v_swmmac_f32_16x16x32_f16",     "swmmac.f32.16x16x32.f16",     "4xf16 8xf16",  Swmmac,        RDNA4, F16,  F16,  16, Kept32,         K32,          Gfx12DW64},
  {"v_swmmac_f32_16x16x32_bf16",    "swmmac.f32.16x16x32.bf16",    "4xi16 8xi16",  Swmmac,        RDNA4, BF16, BF16, 16, Kept32,         K32,          Gfx12DW64},
  {"v_swmmac_i32_16x16x32_iu8",     "swmmac.i32.16x16x32.iu8",     "i32 2xi32",    SwmmacInteger, RDNA4, IU8,  IU8,  8,  Gfx12Kept32W64, Gfx12K32W64,  Gfx12DW64},
  {"v_swmmac_f32_16x16x32_fp8_fp8", "swmmac.f32.16x16x32.fp8.fp8", "i32 2xi32",    Swmmac,        RDNA4, FP8,  FP8,  8,  Gfx12Kept32W64, Gfx12K32W64,  Gfx12DW64},
  {"v_swmmac_f32_16x16x32_fp8_bf8", "swmmac.f32.16x16x32.fp8.bf8", "i32 2xi32",    Swmmac,        RDNA4, FP8,  BF8,  8,  Gfx12Kept32W64, Gfx12K32W64,  Gfx12DW64},
  {"v_swmmac_f32_16x16x32_bf8_fp8", "swmmac.f32.16x16x32.bf8.fp8", "i32 2xi32",    Swmmac,        RDNA4, BF8,  FP8,  8,  Gfx12Kept32W64, Gfx12K32W64,  Gfx12DW64},
  {"v_swmmac_f32_16x16x32_bf8_bf8", "swmmac.f32.16x16x32.bf8.bf8", "i32 2xi32",    Swmmac,        RDNA4, BF8,  BF8,  8,  Gfx12Kept32W64, Gfx12K32W64,  Gfx12DW64},

  {"v_dot4_i32_i8", "sdot4", "i32", Scalar, CDNA | RDNA2, S8,  S8,  1, "c0 c1 | - - r0 r1 r2", "c0 c1 | r0 r1 - - -", D32},
  {"v_mad_i32_i24", "",      "i32", Scalar, Any,          S32, S32, 1, A32, B32, D32},
  {"v_fma_f32",     "",      "f32", Scalar, Any,          F32, F32, 1, A32, B32, D32},
  {"v_fma_f64",     "",      "f64", Scalar, Any,          F64, F64, 1, A32, B32, D32},
  {"v_mad_i32_i24", "",      "i32", Scalar, Any,          S32, S32, 4, A64, B64, D64},
  {"v_fma_f32",     "",      "f32", Scalar, Any,          F32, F32, 4, A64, B64, D64},
  {"v_fma_f64",     "",      "f64", Scalar, Any,          F64, F64, 4, A64, B64, D64},
};
// clang-format on

} // namespace

ArrayRef<MatrixInstruction> forge::allMatrixInstructions() {
  return Instructions;
}

bool forge::isMatrixOpcode(StringRef Name) {
  return Name.consume_front("V_") &&
         is_contained({"MFMA", "SMFMAC", "WMMA", "SWMMAC"},
                      Name.split('_').first);
}

bool MatrixInstruction::takes(Format First, Format Second) const {
  return (FirstFormats & only(First)) && (SecondFormats & only(Second));
}

const InstructionLayouts &MatrixInstruction::layouts() const {
  static const auto Parsed =
      to_vector<0>(map_range(Instructions, [](const MatrixInstruction &Row) {
        InstructionLayouts Own = {*LinearLayout::parse(Row.FirstLayout),
                                  *LinearLayout::parse(Row.SecondLayout),
                                  *LinearLayout::parse(Row.ResultLayout)};
        if (Row.isSparse())
          Own.Sparsity = {Basis(drop_begin(Own.First.Registers)),
                          Own.First.Lanes};
        if (Row.Operands == MfmaAnyFormat)
          Own.Scales = *LinearLayout::parse(BlockScales);
        return Own;
      }));
  return Parsed[this - Instructions];
}

/// Two packed warps issue a wave64 matrix instruction each.
static bool runsOn(const MatrixInstruction &Row, const Target &Gpu,
                   unsigned Lanes) {
  return (Row.Families & Gpu.Generation) &&
         Row.lanes() == (Row.usesMatrixCores() ? Gpu.WaveSize : Lanes);
}

const MatrixInstruction *
forge::findInstruction(StringRef Name, const Target &Gpu, unsigned Lanes) {
  for (const MatrixInstruction &Row : Instructions)
    if (Row.Name == Name && runsOn(Row, Gpu, Lanes))
      return &Row;
  return nullptr;
}

const MatrixInstruction &forge::mirrored(const MatrixInstruction &Instruction) {
  return *find_if(Instructions, [&](const MatrixInstruction &Row) {
    return Row.Families == Instruction.Families &&
           Row.FirstLayout == Instruction.FirstLayout &&
           Row.FirstFormats == Instruction.SecondFormats &&
           Row.SecondFormats == Instruction.FirstFormats;
  });
}

/// The formats that hold every value of \p F, nearest first.
static SmallVector<Format> carriersOf(Format F) {
  using enum Format;
  switch (F) {
  case E4M3:
  case E5M2:
  case E3M2:
  case E2M3:
  case E2M1:
    return {F, F16, F32};
  case F16:
  case BF16:
  case TF32:
    return {F, F32};
  case B1:
    return {U4, S8, S32};
  case S4:
  case U4:
  case U8:
    return {F, S8, S32};
  case S8:
    return {F, S32};
  default:
    return {F};
  }
}

static unsigned cyclesFor(const MmaSpec &P, const MatrixInstruction &Row,
                          Format A, Format B) {
  auto Terms = [](Format From, Format To) {
    return From == Format::U8 && To == Format::S8 ? 2U : 1U;
  };
  Coord Tile = Row.layouts().Result.shape();
  return divideCeil(P.M, Tile.Row) * divideCeil(P.N, Tile.Column) *
         divideCeil(P.K, Row.depth()) * Terms(P.Math.A, A) *
         Terms(P.Math.B, B) * Row.Cycles;
}

/// The same for an operand of \p P. An e2m1 times its scale is a half, or with
/// a ue8m0 four times a bfloat16.
static SmallVector<Format> carriersOf(const MmaSpec &P, Format F) {
  using enum Format;
  if (F != E2M1 || !P.Scales)
    return carriersOf(F);
  if (P.Scales == UE4M3)
    return carriersOf(F16);
  return P.Group > 1 ? carriersOf(BF16) : SmallVector<Format>{E2M1, BF16, F32};
}

static Scaling scalingOf(const MmaSpec &P, const MatrixInstruction &Row) {
  if (!P.Scales)
    return Scaling::None;
  if (P.Group == 1 && Row.Operands == MfmaAnyFormat)
    return Scaling::ByInstruction;
  return P.Math.A == Format::E2M1 ? Scaling::ToOperands : Scaling::ToSums;
}

std::optional<Selection> forge::selectInstruction(const MmaSpec &P,
                                                  const SelectionRules &Rules) {
  auto Rank = [&](const Selection &S) {
    return std::tuple(!S.Instruction->usesMatrixCores(), S.Scales, S.Cycles,
                      S.A != P.Math.A, !S.Instruction->isSparse());
  };
  // Matrix cores round f64 to nearest, whatever the mode.
  bool MatrixCores = Rules.MatrixCores && !P.Math.hasDirectedRounding();
  std::optional<Selection> Best;
  for (Format A : carriersOf(P, P.Math.A))
    for (Format B : carriersOf(P, P.Math.B))
      for (const MatrixInstruction &Row : Instructions) {
        if (!Row.takes(A, B) || !runsOn(Row, Rules.Gpu, Rules.Lanes) ||
            (Row.usesMatrixCores() && !MatrixCores) ||
            (Row.isSparse() && P.Group < 4) ||
            (Row.FlushesDenormals && !Rules.AllowFlushing) ||
            (!Rules.Forced.empty() && Row.Name != Rules.Forced))
          continue;
        Selection Candidate{&Row, A, B, cyclesFor(P, Row, A, B),
                            scalingOf(P, Row)};
        if (!Best || Rank(Candidate) < Rank(*Best))
          Best = Candidate;
      }
  return Best;
}
