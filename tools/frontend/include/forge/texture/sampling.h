// From coordinates to texels and their weights, as the programming guide's
// appendix on texture fetching defines them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TEXTURE_SAMPLING_H
#define FORGE_TEXTURE_SAMPLING_H

#include "texels.h"

namespace __forge_texture {

template <int _Dims>
struct __point {
  float __coordinate[_Dims];
  int __layer;
  /// Only in a cubemap, which has 6 slices in a layer.
  int __face, __more_faces;
};

__device__ __forceinline__ int __clamp(int __index, int __last) {
  return max(0, min(__index, __last));
}

/// In texels, and at most one outside the texture.
__device__ __forceinline__ float __position(const __sampler &__rules,
                                            int __axis, float __x, int __size) {
  if (__rules.__is_normalised) {
    float __whole = __builtin_floorf(__x), __fraction = __x - __whole;
    bool __is_odd = __builtin_floorf(__whole * 0.5f) != __whole * 0.5f;
    if (__rules.__address[__axis] == cudaAddressModeWrap)
      __x = __fraction;
    if (__rules.__address[__axis] == cudaAddressModeMirror)
      __x = __is_odd ? 1 - __fraction : __fraction;
    __x *= __size;
  }
  return __x != __x ? 0
                    : __builtin_fminf(__builtin_fmaxf(__x, -1), __size + 1.0f);
}

/// Rounded to the 8 bits of fraction that NVIDIA's filters have.
struct __fixed {
  __device__ __forceinline__ __fixed(float __x, int __less = 0)
      : __steps((int)__builtin_rintf(__x * 256) - __less) {}

  __device__ __forceinline__ int __whole() const { return __steps >> 8; }
  __device__ __forceinline__ float __fraction() const {
    return (__steps & 255) * (1.0f / 256);
  }

  int __steps;
};

/// The texel that holds a point, or else the 2^_Dims whose centres surround it.
/// Bit d of a texel's number steps along axis d.
template <int _Dims, bool _Surround>
struct __footprint {
  static const int __count = _Surround ? 1 << _Dims : 1;

  __device__ __forceinline__ __footprint(const __sampler &__rules,
                                         const __level &__in,
                                         const __point<_Dims> &__at) {
    int __slice =
        __clamp(__at.__layer, __rules.__last_layer) * (1 + __at.__more_faces) +
        __at.__face;
    int __index[3][2] = {{0, 0}, {0, 0}, {__slice, __slice}};
    bool __is_border[3][2] = {};
    FORGE_EACH (__d, _Dims) {
      int __size = __in.__size[__d];
      float __x = __position(__rules, __d, __at.__coordinate[__d], __size);
      __fixed __from_centre(__x, 128);
      __weight[__d] = __from_centre.__fraction();
      FORGE_EACH (__step, 1 + _Surround) {
        int __i = _Surround ? __from_centre.__whole() + __step
                            : (int)__builtin_floorf(__x);
        if (_Surround && __rules.__address[__d] == cudaAddressModeWrap)
          __i = __i < 0 ? __size - 1 : __i < __size ? __i : 0;
        __index[__d][__step] = __clamp(__i, __size - 1);
        __is_border[__d][__step] =
            __rules.__address[__d] == cudaAddressModeBorder &&
            __index[__d][__step] != __i;
      }
    }
    FORGE_EACH (__n, __count) {
      int __x = __n & 1, __y = __n >> 1 & 1, __z = __n >> 2;
      __sources[__n] = {
          __address_of(__in,
                       (unsigned long long)(unsigned)__index[0][__x] *
                           __rules.__texel_bytes,
                       __index[1][__y], __index[2][__z]),
          __is_border[0][__x] || __is_border[1][__y] || __is_border[2][__z]};
    }
  }

  __source __sources[__count];
  /// That of the second texel along each axis.
  float __weight[_Dims];
};

/// A texel of no weight is left out, since it may be infinite.
template <int _Channels>
__device__ __forceinline__ void __blend(__colour<_Channels> &__first,
                                        __colour<_Channels> __second,
                                        float __weight) {
  FORGE_EACH (__c, _Channels) {
    float __mix = __builtin_fmaf(
        __weight, __uint_as_float(__second.__channel[__c]),
        (1 - __weight) * __uint_as_float(__first.__channel[__c]));
    if (__weight != 0)
      __first.__channel[__c] = __float_as_uint(__mix);
  }
}

template <class _T, int _Dims, int _Channels = __result<_T>::__channels>
__device__ __forceinline__ __colour<_Channels>
__sample_level(const __texture &__t, const __point<_Dims> &__at, int __index) {
  __level __in = __t.__level_at(__index);
  if (!__is_same(typename __result<_T>::__element, float) ||
      !__t.__rules.__is_filtered) {
    __colour<_Channels> __texel[1];
    __fetch(__t, __footprint<_Dims, false>(__t.__rules, __in, __at).__sources,
            __texel);
    return __texel[0];
  }
  __footprint<_Dims, true> __around(__t.__rules, __in, __at);
  __colour<_Channels> __texels[1 << _Dims];
  __fetch(__t, __around.__sources, __texels);
  FORGE_EACH (__d, _Dims)
    FORGE_EACH (__n, 1 << _Dims)
      if (__n % (2 << __d) == 0)
        __blend(__texels[__n], __texels[__n | 1 << __d],
                __around.__weight[__d]);
  return __texels[0];
}

template <class _T, int _Dims>
__device__ __forceinline__ _T __sample(const __texture &__t,
                                       const __point<_Dims> &__at) {
  return __as<_T>(__sample_level<_T>(__t, __at, 0));
}

template <class _T, int _Dims, int _Channels = __result<_T>::__channels>
__device__ __forceinline__ __colour<_Channels>
__sample_mipmap(const __texture &__t, const __point<_Dims> &__at,
                float __detail) {
  const __sampler &__rules = __t.__rules;
  __detail = __builtin_fminf(
      __builtin_fmaxf(__detail + __rules.__bias, __rules.__lowest_level),
      __rules.__highest_level);
  __fixed __between(
      __rules.__blends_levels ? __detail : __builtin_floorf(__detail + 0.5f));
  __colour<_Channels> __mix = {};
#pragma unroll 1
  for (int __step = 0; __step <= (__between.__fraction() != 0); ++__step) {
    auto __next = __sample_level<_T>(__t, __at, __between.__whole() + __step);
    if (__step)
      __blend(__mix, __next, __between.__fraction());
    else
      __mix = __next;
  }
  return __mix;
}

template <class _T, int _Dims>
__device__ __forceinline__ _T __sample(const __texture &__t,
                                       const __point<_Dims> &__at,
                                       float __detail) {
  return __as<_T>(__sample_mipmap<_T>(__t, __at, __detail));
}

/// Anisotropic filtering as Vulkan describes it: the mean of N samples along
/// the longer gradient, at the level in which an Nth of it spans one texel.
template <class _T, int _Dims>
__device__ __forceinline__ _T __sample(const __texture &__t,
                                       const __point<_Dims> &__at,
                                       const __point<_Dims> &__along_x,
                                       const __point<_Dims> &__along_y) {
  __level __base = __t.__level_at(0);
  float __xx = 0, __yy = 0;
  FORGE_EACH (__d, _Dims) {
    float __x = __along_x.__coordinate[__d] * __base.__size[__d];
    float __y = __along_y.__coordinate[__d] * __base.__size[__d];
    __xx += __x * __x;
    __yy += __y * __y;
  }
  float __longer = __builtin_fmaxf(__xx, __yy);
  // No sample stands for less than a texel of the base level.
  float __ratio = __builtin_sqrtf(
      __longer / __builtin_fmaxf(__builtin_fminf(__xx, __yy), 1));
  float __count = 1;
  if (__is_same(typename __result<_T>::__element, float) && _Dims > 1)
    __count = __builtin_fminf(__builtin_fmaxf(__builtin_ceilf(__ratio), 1),
                              __t.__stored.__max_anisotropy);
  float __detail = 0.5f * __log2f(__longer / (__count * __count));
  __colour<__result<_T>::__channels> __mean = {};
#pragma unroll 1
  for (float __n = 1; __n <= __count; ++__n) {
    __point<_Dims> __moved = __at;
    if (__count > 1)
      FORGE_EACH (__d, _Dims)
        __moved.__coordinate[__d] +=
            (__n / (__count + 1) - 0.5f) * (__xx > __yy
                                                ? __along_x.__coordinate[__d]
                                                : __along_y.__coordinate[__d]);
    auto __next = __sample_mipmap<_T>(__t, __moved, __detail);
    if (__n > 1)
      __blend(__mean, __next, 1 / __n);
    else
      __mean = __next;
  }
  return __as<_T>(__mean);
}

/// One channel of the four texels that a filter would blend.
template <class _T>
__device__ __forceinline__ _T __gather(const __texture &__t,
                                       const __point<2> &__at, int __channel) {
  const int _Channels = __result<_T>::__channels;
  __colour<4> __texels[4];
  __fetch(__t,
          __footprint<2, true>(__t.__rules, __t.__level_at(0), __at).__sources,
          __texels);
  // Counter-clockwise from the lower left, with the first row on top.
  const int __order[] = {2, 3, 1, 0};
  __colour<_Channels> __gathered = {};
  FORGE_EACH (__n, _Channels)
    FORGE_EACH (__c, 4)
      if (__c == __channel)
        __gathered.__channel[__n] = __texels[__order[__n]].__channel[__c];
  return __as<_T>(__gathered);
}

/// By index, with zeros outside.
template <class _T>
__device__ __forceinline__ _T __element_at(const __texture &__t, int __index) {
  __level __in = __t.__level_at(0);
  __colour<__result<_T>::__channels> __texel[1] = {};
  const __source __from[] = {
      {__in.__start + (unsigned long long)__index * __t.__rules.__texel_bytes}};
  if ((unsigned)__index < (unsigned)__in.__size[0])
    __fetch(__t, __from, __texel);
  return __as<_T>(__texel[0]);
}

/// The face of a cubemap that a direction points at.
struct __cube {
  __device__ __forceinline__ __cube(float __x, float __y, float __z) {
    float __ax = fabsf(__x), __ay = fabsf(__y), __az = fabsf(__z);
    __axis = __az >= __ax && __az >= __ay ? 2 : __ay >= __ax ? 1 : 0;
    __sign = (__axis == 2 ? __z : __axis == 1 ? __y : __x) < 0 ? -1 : 1;
    __direction = __in_face({__x, __y, __z, 0});
  }

  /// As (s, t, m) in the guide's table.
  __device__ __forceinline__ float3 __in_face(float4 __v) const {
    return __axis == 0   ? float3{-__sign * __v.z, -__v.y, __sign * __v.x}
           : __axis == 1 ? float3{__v.x, __sign * __v.z, __sign * __v.y}
                         : float3{__sign * __v.x, -__v.y, __sign * __v.z};
  }

  __device__ __forceinline__ __point<2> __place(int __layer = 0) const {
    return {{(__direction.x / __direction.z + 1) / 2,
             (__direction.y / __direction.z + 1) / 2},
            __layer,
            2 * __axis + (__sign < 0),
            5};
  }

  /// How the place moves as the direction does.
  __device__ __forceinline__ __point<2> __gradient(float4 __change) const {
    float3 __p = __direction, __d = __in_face(__change);
    float __scale = 0.5f / (__p.z * __p.z);
    return {{(__d.x * __p.z - __p.x * __d.z) * __scale,
             (__d.y * __p.z - __p.y * __d.z) * __scale}};
  }

  int __axis;
  float __sign;
  float3 __direction;
};

} // namespace __forge_texture

#undef FORGE_EACH

#endif
