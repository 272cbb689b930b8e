// A texture or surface object is the address of a __descriptor in device
// memory. The runtime writes it, and code that is compiled into programs reads
// it, so no field may move or change its meaning.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TEXTURE_DESCRIPTOR_H
#define FORGE_TEXTURE_DESCRIPTOR_H

// NOLINTBEGIN: every program sees these names, so they are reserved ones.
namespace __forge_texture {

/// What becomes of a channel of 8 or 16 bits.
enum __conversion : unsigned {
  __extend,
  __from_half,
  __normalise,
  __from_srgb
};

struct alignas(16) __sampler {
  unsigned __texel_bytes, __channel_bits, __has_sign;
  __conversion __convert;
  /// The integer that is normalised to 1, and its reciprocal.
  float __largest, __unit;
  unsigned __is_normalised, __is_filtered;
  /// Each a cudaTextureAddressMode.
  unsigned __address[3];
  /// A cubemap is one layer.
  int __last_layer;
  /// As the bits of the result.
  unsigned __border[4];
  unsigned __blends_levels;
  float __bias, __lowest_level, __highest_level;
};

/// One level of a mipmap. Layers and faces are slices, as a third dimension is.
struct alignas(16) __level {
  unsigned long long __start, __slice_bytes;
  unsigned __row_bytes;
  int __size[3];
};

struct __descriptor {
  __sampler __rules;
  __level __levels[18];
  float __linear_of_srgb[256];
  /// The most samples that a fetch with gradients averages.
  float __max_anisotropy;
};

} // namespace __forge_texture
// NOLINTEND

#endif
