// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/abi/cudart/texture/Descriptor.h"
#include "runtime/abi/cudart/texture/Arrays.h"
#include <cmath>

using namespace llvm;
using namespace forge;
using namespace forge::cudart;
using namespace __forge_texture;

namespace {

/// The texels of a resource, whatever its type.
struct Texels {
  unsigned faces() const { return IsCubemap ? 6 : 1; }
  unsigned layers() const {
    return Dimensions == 3 ? 1 : Levels.front().__size[2] / faces();
  }

  TexelFormat Format;
  SmallVector<__level> Levels;
  unsigned Dimensions;
  bool IsCubemap = false;
};

} // namespace

static Texels texelsOf(ArrayRef<Array> Levels) {
  const Array &Base = Levels.front();
  Texels Found = {Base.Format,
                  {},
                  1u + (Base.Size.height != 0) + Base.hasDepth(),
                  (Base.Flags & cudaArrayCubemap) != 0};
  for (const Array &Level : Levels) {
    auto [Bytes, Rows, Slices] = Level.extent();
    Found.Levels.push_back({uintptr_t(Level.Start),
                            Bytes * Rows,
                            unsigned(Bytes),
                            {int(Level.Size.width), int(Rows), int(Slices)}});
  }
  return Found;
}

static Expected<Texels> texelsInMemory(const cudaResourceDesc &Resource) {
  bool IsPitched = Resource.resType == cudaResourceTypePitch2D;
  const auto &Flat = Resource.res.linear;
  const auto &Pitched = Resource.res.pitch2D;
  Expected<TexelFormat> Format =
      TexelFormat::of(IsPitched ? Pitched.desc : Flat.desc);
  if (!Format)
    return Format.takeError();
  auto Start = uintptr_t(IsPitched ? Pitched.devPtr : Flat.devPtr);
  size_t Bytes = Format->bytes();
  size_t Width = IsPitched ? Pitched.width : Flat.sizeInBytes / Bytes;
  size_t Height = IsPitched ? Pitched.height : 1;
  size_t Pitch = IsPitched ? Pitched.pitchInBytes : 0;
  bool Fits = IsPitched ? Width && Height && Pitch <= INT_MAX &&
                              std::max(Width, Height) <= MaxTextureSize &&
                              Width * Bytes <= Pitch
                        : Width <= MaxLinearTextureSize;
  if (!Start || (Start | Pitch) % Bytes || !Fits)
    return error(cudaErrorInvalidValue);
  __level Only = {Start, 0, unsigned(Pitch), {int(Width), int(Height), 1}};
  return Texels{*Format, {Only}, 1u + IsPitched};
}

static Expected<Texels> texelsOf(const cudaResourceDesc &Resource) {
  auto OfArrays = [](auto Found) -> Expected<Texels> {
    if (!Found)
      return Found.takeError();
    return texelsOf(*Found);
  };
  switch (Resource.resType) {
  case cudaResourceTypeArray:
    return OfArrays(Array::find(Resource.res.array.array));
  case cudaResourceTypeMipmappedArray:
    return OfArrays(Array::findLevels(Resource.res.mipmap.mipmap));
  case cudaResourceTypeLinear:
  case cudaResourceTypePitch2D:
    return texelsInMemory(Resource);
  }
  return error(cudaErrorInvalidValue);
}

/// Narrows \p All to some levels and layers, perhaps in another format.
static Error applyView(const cudaResourceViewDesc &View, Texels &All) {
  if (View.format != cudaResViewFormatNone) {
    unsigned Bytes = All.Format.bytes();
    if (Error E = TexelFormat::of(View.format).moveInto(All.Format))
      return E;
    if (All.Format.bytes() != Bytes)
      return error(cudaErrorInvalidValue);
  }
  if (View.width != size_t(All.Levels.front().__size[0]) ||
      View.firstMipmapLevel > View.lastMipmapLevel ||
      View.lastMipmapLevel >= All.Levels.size() ||
      View.firstLayer > View.lastLayer || View.lastLayer >= All.layers())
    return error(cudaErrorInvalidValue);
  All.Levels.truncate(View.lastMipmapLevel + 1);
  All.Levels.erase(All.Levels.begin(),
                   All.Levels.begin() + View.firstMipmapLevel);
  if (All.Dimensions < 3)
    for (__level &Level : All.Levels) {
      Level.__start += Level.__slice_bytes * All.faces() * View.firstLayer;
      Level.__size[2] = All.faces() * (View.lastLayer - View.firstLayer + 1);
    }
  return Error::success();
}

static __conversion conversionOf(TexelFormat Format,
                                 const cudaTextureDesc &Sampling) {
  if (Format.Bits == 32)
    return __extend;
  if (Format.Kind == TexelFormat::Float)
    return __from_half;
  if (!Format.IsNormalised && Sampling.readMode == cudaReadModeElementType)
    return __extend;
  return Sampling.sRGB && Format.Bits == 8 &&
                 Format.Kind == TexelFormat::Unsigned
             ? __from_srgb
             : __normalise;
}

static Expected<__sampler> makeSampler(const Texels &From,
                                       const cudaTextureDesc &Sampling,
                                       cudaResourceType Type) {
  bool IsFlat = Type == cudaResourceTypeLinear;
  bool IsMipmap = Type == cudaResourceTypeMipmappedArray;
  bool IsSigned = From.Format.Kind == TexelFormat::Signed;
  auto Largest = float(maxUIntN(From.Format.Bits - IsSigned));
  // fmax and fmin also replace a NaN.
  auto ToLevel = [&](float Level) {
    return std::fmin(std::fmax(Level, 0.0f), float(From.Levels.size() - 1));
  };
  __sampler Rules = {.__texel_bytes = From.Format.bytes(),
                     .__channel_bits = From.Format.Bits,
                     .__has_sign = IsSigned,
                     .__convert = conversionOf(From.Format, Sampling),
                     .__largest = Largest,
                     .__unit = 1 / Largest,
                     .__is_normalised = From.IsCubemap ||
                                        (!IsFlat && Sampling.normalizedCoords),
                     .__is_filtered =
                         !IsFlat && Sampling.filterMode == cudaFilterModeLinear,
                     .__last_layer = int(From.layers() - 1),
                     .__blends_levels = IsMipmap && Sampling.mipmapFilterMode ==
                                                        cudaFilterModeLinear,
                     .__bias = Sampling.mipmapLevelBias,
                     .__lowest_level = ToLevel(Sampling.minMipmapLevelClamp),
                     .__highest_level = ToLevel(Sampling.maxMipmapLevelClamp)};
  std::memcpy(Rules.__border, Sampling.borderColor, sizeof(Rules.__border));
  for (auto [Axis, Mode] : enumerate(Sampling.addressMode)) {
    bool IsUsed = !IsFlat && Axis < From.Dimensions;
    if (IsUsed && unsigned(Mode) > cudaAddressModeBorder)
      return error(cudaErrorInvalidValue);
    // Only normalised coordinates wrap or mirror.
    Rules.__address[Axis] =
        IsUsed && (Rules.__is_normalised || Mode == cudaAddressModeBorder)
            ? Mode
            : cudaAddressModeClamp;
  }

  if (unsigned(Sampling.readMode) > cudaReadModeNormalizedFloat ||
      (!IsFlat && unsigned(Sampling.filterMode) > cudaFilterModeLinear))
    return error(cudaErrorInvalidValue);
  if (IsMipmap && !Rules.__is_normalised)
    return error(cudaErrorInvalidValue,
                 "a texture of a mipmapped array needs normalised coordinates");
  if ((Rules.__is_filtered || Rules.__blends_levels) &&
      Rules.__convert == __extend && From.Format.Kind != TexelFormat::Float)
    return error(cudaErrorInvalidFilterSetting);
  if (From.IsCubemap && Sampling.seamlessCubemap) {
    if (Rules.__is_filtered)
      return error(cudaErrorNotSupported,
                   "seamlessCubemap: a filter cannot cross a cubemap's edges");
    fill(Rules.__address, cudaAddressModeClamp);
  }
  return Rules;
}

Expected<Descriptor> cudart::makeDescriptor(const TextureRequest &Request) {
  cudaResourceType Type = Request.Resource.resType;
  Expected<Texels> From = texelsOf(Request.Resource);
  if (!From)
    return From.takeError();
  if (Request.View) {
    if (Type == cudaResourceTypeLinear || Type == cudaResourceTypePitch2D)
      return error(cudaErrorInvalidValue);
    if (Error E = applyView(*Request.View, *From))
      return E;
  }
  Descriptor Result = {};
  if (Error E =
          makeSampler(*From, Request.Sampling, Type).moveInto(Result.__rules))
    return E;
  static_assert(MaxTextureSize < 1 << std::extent_v<decltype(Result.__levels)>);
  copy(From->Levels, Result.__levels);
  Result.__max_anisotropy =
      Result.__rules.__is_filtered
          ? std::clamp(Request.Sampling.maxAnisotropy, 1U, 16U)
          : 1;
  if (Result.__rules.__convert == __from_srgb)
    for (auto [Code, Linear] : enumerate(Result.__linear_of_srgb)) {
      double Value = Code / 255.0;
      Linear = Value <= 0.04045 ? Value / 12.92
                                : std::pow((Value + 0.055) / 1.055, 2.4);
    }
  return Result;
}
