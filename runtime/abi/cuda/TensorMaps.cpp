// The driver API's descriptors for tensor copies.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/core/TensorMaps.h"
#include "runtime/abi/cuda/Driver.h"

using namespace llvm;
using namespace forge;
using namespace forge::driver;
using cudart::error;

static std::optional<TensorElement> elementOf(CUtensorMapDataType Type) {
  using enum TensorElement;
  // In the order of CUtensorMapDataType. Only NVIDIA knows what its two types
  // that flush do.
  constexpr std::optional<TensorElement> Elements[] = {
      U8,  U16,  U32, S32,  U64, S64, F16,      F32,
      F64, BF16, {},  TF32, {},  U4,  PaddedU4, PaddedU6};
  return Elements[Type];
}

static bool isAligned(const CUtensorMap *Map) {
  return Map && isAddrAligned(Align(64), Map);
}

CUresult cuTensorMapEncodeTiled(
    CUtensorMap *Result, CUtensorMapDataType Type, cuuint32_t Rank,
    void *Address, const cuuint64_t *Sizes, const cuuint64_t *Strides,
    const cuuint32_t *Box, const cuuint32_t *Steps,
    CUtensorMapInterleave Interleave, CUtensorMapSwizzle Swizzle,
    CUtensorMapL2promotion Promotion, CUtensorMapFloatOOBfill Fill) {
  if (!isAligned(Result) || !Rank || Rank > TensorMap::MaxRank || !Sizes ||
      (Rank > 1 && !Strides) || !Box || !Steps ||
      unsigned(Type) > CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B ||
      unsigned(Interleave) > CU_TENSOR_MAP_INTERLEAVE_32B ||
      unsigned(Swizzle) > CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B ||
      unsigned(Promotion) > CU_TENSOR_MAP_L2_PROMOTION_L2_256B ||
      unsigned(Fill) > CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA)
    return CUDA_ERROR_INVALID_VALUE;
  return withRuntime([&]() -> Error {
    std::optional<TensorElement> Element = elementOf(Type);
    if (!Element || Interleave || Swizzle > CU_TENSOR_MAP_SWIZZLE_128B)
      return error(cudaErrorNotSupported,
                   "cuTensorMapEncodeTiled: interleaved layouts, the ATOM "
                   "swizzles and the FTZ types are not supported");
    TensorMap Map = {.Address = reinterpret_cast<uintptr_t>(Address),
                     .Rank = Rank,
                     .Element = *Element,
                     .SwizzleMask = (1U << Swizzle) - 1,
                     .Fill = Fill ? TensorMap::NaN : 0};
    std::copy_n(Strides, Rank - 1, Map.Strides);
    std::copy_n(Box, Rank, Map.Box);
    std::copy_n(Steps, Rank, Map.Steps);
    // No coordinate reaches the end of a size of 2^32.
    for (auto [Size, Given] : zip(Map.Sizes, ArrayRef(Sizes, Rank)))
      Size = Given == 1ULL << 32 ? 0U - 128 : isUInt<32>(Given) ? Given : 0;
    if (!core::isValid(Map))
      return error(cudaErrorInvalidValue);
    if (!core::fillsSwizzle(Map))
      return error(cudaErrorNotSupported,
                   "cuTensorMapEncodeTiled: a box whose rows are shorter than "
                   "its swizzle is not supported");
    std::memcpy(Result, &Map, sizeof(Map));
    return Error::success();
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap *Given, void *Address) {
  if (!isAligned(Given))
    return CUDA_ERROR_INVALID_VALUE;
  auto Map = std::bit_cast<TensorMap>(*Given);
  Map.Address = reinterpret_cast<uintptr_t>(Address);
  if (Map.Mark != TensorMap::Encoded || !core::isValid(Map))
    return CUDA_ERROR_INVALID_VALUE;
  *Given = std::bit_cast<CUtensorMap>(Map);
  return CUDA_SUCCESS;
}
