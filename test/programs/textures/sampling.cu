// Each kind of fetch agrees with a model of the programming guide's formulas.
// RUN: forge-cc %s -o %t && %{run-on} gfx942,gfx1100 %t

#include "Inputs/Model.cuh"

struct Query {
  float x, y, z;
  int layer;
  float level;
};

constexpr int count = 128;
using Texture = cudaTextureObject_t;

template <typename T, typename Fetch>
__global__ void fetchAll(Texture texture, const Query *queries, T *results,
                         Fetch fetch) {
  results[threadIdx.x] = fetch(texture, queries[threadIdx.x]);
}

/// Some lie on the edges and centres of texels, and the rest have more than 8
/// bits of fraction. All are exact in float, also when scaled.
static float randomCoordinate(float reach) {
  int steps = generator() % 4 ? 8192 : 4, range = reach * steps;
  int step = int(generator() % (3 * range)) - range;
  return float(steps == 4 ? step : step | 1) / steps;
}

template <typename T, typename Element = float, typename Fetch,
          typename Predict>
static void compare(Texture texture, float reach, double tolerance, Fetch fetch,
                    Predict predict, void (*adjust)(Query &) = nullptr) {
  static Query *queries;
  static T *results;
  if (!queries) {
    OK(cudaMallocManaged(&queries, count * sizeof(Query)));
    OK(cudaMallocManaged(&results, count * sizeof(T)));
  }
  for (int i = 0; i < count; ++i) {
    queries[i] = {randomCoordinate(reach), randomCoordinate(reach),
                  randomCoordinate(reach), int(generator() % 5) - 1,
                  int(generator() % 96) / 16.0f - 1};
    if (adjust)
      adjust(queries[i]);
  }
  fetchAll<<<1, count>>>(texture, queries, results, fetch);
  OK(cudaDeviceSynchronize());
  for (int i = 0; i < count; ++i) {
    Query q = queries[i];
    Colour wanted = predict(q);
    for (unsigned c = 0; c < sizeof(T) / sizeof(Element); ++c) {
      double got = reinterpret_cast<Element *>(results + i)[c];
      if (!(std::abs(got - wanted[c]) <= tolerance)) {
        printf("FAIL %s: channel %u at (%g, %g, %g), layer %d, level %g: %.9g, "
               "not %.9g\n",
               __PRETTY_FUNCTION__, c, q.x, q.y, q.z, q.layer, q.level, got,
               wanted[c]);
        exit(1);
      }
    }
  }
}

/// A model, and the texture that it describes.
struct Case : Model {
  Case(cudaChannelFormatDesc format, cudaExtent size, unsigned flags,
       cudaTextureDesc how, int levelCount = 1)
      : Model{1 + (size.height != 0) + (size.depth && !flags), how} {
    OK(cudaMallocMipmappedArray(&mipmap, &format, size, levelCount, flags));
    cudaArray_t array;
    for (int level = 0; level < levelCount; ++level) {
      auto shrunk = [&](int texels) { return std::max(texels >> level, 1); };
      OK(cudaGetMipmappedArrayLevel(&array, mipmap, level));
      levels
          .emplace_back(format, shrunk(size.width), shrunk(size.height),
                        flags ? size.depth : shrunk(size.depth))
          .copyTo(array);
    }
    cudaResourceDesc resource = {cudaResourceTypeArray, {{array}}};
    if (levelCount > 1) {
      resource.resType = cudaResourceTypeMipmappedArray;
      resource.res.mipmap.mipmap = mipmap;
    }
    OK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  }
  ~Case() {
    OK(cudaDestroyTextureObject(texture));
    OK(cudaFreeMipmappedArray(mipmap));
  }

  template <typename T, typename Element = float, typename... Rest>
  void check(Rest... rest) const {
    bool isExact = how.filterMode == cudaFilterModePoint &&
                   how.mipmapFilterMode == cudaFilterModePoint;
    compare<T, Element>(texture, how.normalizedCoords ? 2 : 8,
                        isExact ? 0 : 2e-6, rest...);
  }

  cudaMipmappedArray_t mipmap;
  Texture texture;
};

static cudaChannelFormatDesc formatOf(cudaChannelFormatKind kind, int bits,
                                      int channels) {
  return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0,
          channels > 2 ? bits : 0, kind};
}

/// The low four bits choose the filter, the coordinates and x's address mode.
static cudaTextureDesc variant(int number, cudaChannelFormatDesc format) {
  cudaTextureDesc how = {.borderColor = {0.25, 0.5, 0.75, 1}};
  how.filterMode = cudaTextureFilterMode(number & 1);
  how.normalizedCoords = number >> 1 & 1;
  how.addressMode[0] = cudaTextureAddressMode(number >> 2 & 3);
  how.addressMode[1] = cudaTextureAddressMode(generator() % 4);
  how.addressMode[2] = cudaTextureAddressMode(generator() % 4);
  if (format.f != cudaChannelFormatKindFloat)
    how.readMode = cudaReadModeNormalizedFloat;
  return how;
}

constexpr auto Float = cudaChannelFormatKindFloat;
constexpr auto Signed = cudaChannelFormatKindSigned;
constexpr auto Unsigned = cudaChannelFormatKindUnsigned;

#define FETCH(...) [] __device__(Texture t, Query q) { return __VA_ARGS__; }

static void formatsAndModes() {
  const std::pair<cudaChannelFormatKind, int> kinds[] = {
      {Float, 32},  {Float, 16},   {Signed, 8},
      {Signed, 16}, {Unsigned, 8}, {Unsigned, 16}};
  for (auto [kind, bits] : kinds)
    for (int number = 0; number < 24; ++number) {
      int channels = 1 << number % 3;
      cudaChannelFormatDesc format = formatOf(kind, bits, channels);
      cudaTextureDesc how = variant(number, format);
      how.sRGB = kind == Unsigned && bits == 8 && number >= 16;
      Case c(format, {7, 5}, 0, how);
      auto predict = [&](Query q) { return c.sample(0, {q.x, q.y}, 0); };
      if (channels == 1)
        c.check<float>(FETCH(tex2D<float>(t, q.x, q.y)), predict);
      else if (channels == 2)
        c.check<float2>(FETCH(tex2D<float2>(t, q.x, q.y)), predict);
      else
        c.check<float4>(FETCH(tex2D<float4>(t, q.x, q.y)), predict);
    }
}

static void integers() {
  for (int bits : {8, 16, 32})
    for (auto kind : {Signed, Unsigned}) {
      cudaTextureDesc how = {{cudaAddressModeBorder, cudaAddressModeClamp}};
      Case c(formatOf(kind, bits, 4), {6, 3}, 0, how);
      c.check<int4, int>(FETCH(tex2D<int4>(t, q.x, q.y)), [&](Query q) {
        Colour colour = c.sample(0, {q.x, q.y}, 0);
        for (double &channel : colour)
          channel = int(int64_t(channel));
        return colour;
      });
    }
}

static void shapes() {
  cudaChannelFormatDesc format = formatOf(Float, 32, 1);
  for (int number = 0; number < 16; ++number) {
    Case line(format, {9, 0, 3}, cudaArrayLayered, variant(number, format));
    line.check<float>(FETCH(tex1DLayered<float>(t, q.x, q.layer)),
                      [&](Query q) {
                        return line.sample(0, {q.x}, std::clamp(q.layer, 0, 2));
                      });
    Case volume(format, {3, 6, 5}, 0, variant(number, format));
    volume.check<float>(FETCH(tex3D<float>(t, q.x, q.y, q.z)), [&](Query q) {
      return volume.sample(0, {q.x, q.y, q.z}, 0);
    });
  }
}

static void gather() {
  for (int number = 0; number < 16; number += 2) {
    cudaChannelFormatDesc format = formatOf(Unsigned, 8, 4);
    Case c(format, {7, 5}, 0, variant(number, format));
    c.check<float4>(
        FETCH(tex2Dgather<float4>(t, q.x, q.y, q.layer & 3)), [&](Query q) {
          int i = Model::straddle(c.inTexels(0, q.x, 7)).first;
          int j = Model::straddle(c.inTexels(1, q.y, 5)).first;
          auto at = [&](int x, int y) {
            return c.texel(c.levels[0], {x, y, 0})[q.layer & 3];
          };
          return Colour{at(i, j + 1), at(i + 1, j + 1), at(i + 1, j), at(i, j)};
        });
  }
}

/// The guide's table, as the face and (s, t, m).
static std::pair<int, std::array<double, 3>> faceOf(Query q) {
  auto [x, y, z] = std::array<double, 3>{q.x, q.y, q.z};
  const std::array<double, 3> rows[] = {{-z, -y, x}, {z, -y, -x}, {x, z, y},
                                        {x, -z, -y}, {x, -y, z},  {-x, -y, -z}};
  auto *row = std::max_element(rows, rows + 6,
                               [](auto &a, auto &b) { return a[2] < b[2]; });
  return {row - rows, *row};
}

static void mipmaps() {
  cudaChannelFormatDesc format = formatOf(Float, 16, 1);
  for (int number = 2; number < 16; number += number & 1 ? 3 : 1) {
    cudaTextureDesc how = variant(number, format);
    how.mipmapFilterMode = cudaTextureFilterMode(number >> 2 & 1);
    how.mipmapLevelBias = number % 3 * 0.25f;
    how.minMipmapLevelClamp = number > 8 ? 0.5f : 0;
    how.maxMipmapLevelClamp = number > 12 ? 2.25f : 100;

    Case c(format, {8, 5, 3}, cudaArrayLayered, how, 4);
    c.check<float>(FETCH(tex2DLayeredLod<float>(t, q.x, q.y, q.layer, q.level)),
                   [&](Query q) {
                     return c.sampleAt(q.level, {q.x, q.y},
                                       std::clamp(q.layer, 0, 2));
                   });
    // The longer gradient is (3, 4) / 5 * 2^layer texels long.
    how.mipmapLevelBias = number % 2 * 0.25f;
    Case flat(format, {8, 4}, 0, how, 4);
    flat.check<float>(
        FETCH(tex2DGrad<float>(
            t, q.x, q.y, {0.01f, 0},
            {ldexpf(0.6f / 8, q.layer), ldexpf(0.8f / 4, q.layer)})),
        [&](Query q) { return flat.sampleAt(q.layer, {q.x, q.y}, 0); });

    // Gradients of 15 and 4 texels ask for four samples, and may get two.
    cudaTextureDesc sharper = how;
    sharper.maxAnisotropy = number > 8 ? 16 : 2;
    Case slanted(format, {8, 4}, 0, sharper, 4);
    slanted.check<float>(
        FETCH(tex2DGrad<float>(t, q.x, q.y, {0, 1}, {1.875f, 0})),
        [&](Query q) {
          int n = how.filterMode == cudaFilterModePoint ? 1
                  : number > 8                          ? 4
                                                        : 2;
          Colour mean = {};
          for (int i = 1; i <= n; ++i)
            mean[0] += slanted.sampleAt(
                           std::round(std::log2(15.0 / n) * 256) / 256,
                           {q.x + 1.875 * (i / (n + 1.0) - 0.5), q.y}, 0)[0] /
                       n;
          return mean;
        });

    Case cube(format, {6, 6, 12}, cudaArrayLayered | cudaArrayCubemap, how, 3);
    cube.check<float>(
        FETCH(texCubemapLayeredLod<float>(t, q.x, q.y, q.z, q.layer, q.level)),
        [&](Query q) {
          auto [face, stm] = faceOf(q);
          return cube.sampleAt(
              q.level, {(stm[0] / stm[2] + 1) / 2, (stm[1] / stm[2] + 1) / 2},
              6 * std::clamp(q.layer, 0, 1) + face);
        },
        +[](Query &q) {
          float *axes[] = {&q.x, &q.y, &q.z};
          for (float *axis : axes)
            *axis = std::fmod(*axis, 1.0f);
          *axes[generator() % 3] = generator() % 2 ? 1 : -1;
        });
  }
}

static void plainMemory() {
  Model m = {2, variant(7, formatOf(Float, 32, 1))};
  Image &image = m.levels.emplace_back(formatOf(Float, 32, 1), 7, 5, 1);
  cudaResourceDesc resource = {cudaResourceTypePitch2D};
  auto &rows = resource.res.pitch2D = {nullptr, image.format, 7, 5};
  OK(cudaMallocPitch(&rows.devPtr, &rows.pitchInBytes, 28, 5));
  OK(cudaMemcpy2D(rows.devPtr, rows.pitchInBytes, image.bytes.data(), 28, 28, 5,
                  cudaMemcpyHostToDevice));
  Texture texture;
  OK(cudaCreateTextureObject(&texture, &resource, &m.how, nullptr));
  compare<float>(texture, 2, 2e-6, FETCH(tex2D<float>(t, q.x, q.y)),
                 [&](Query q) { return m.sample(0, {q.x, q.y}, 0); });

  // A fetch by index ignores filters and address modes, and reads 0 outside.
  Image flat(formatOf(Signed, 8, 2), 11, 1, 1);
  resource = {cudaResourceTypeLinear};
  auto &line = resource.res.linear = {nullptr, flat.format, 22};
  OK(cudaMalloc(&line.devPtr, 22));
  OK(cudaMemcpy(line.devPtr, flat.bytes.data(), 22, cudaMemcpyHostToDevice));
  OK(cudaCreateTextureObject(&texture, &resource, &m.how, nullptr));
  compare<char2, signed char>(
      texture, 8, 0, FETCH(tex1Dfetch<char2>(t, q.x)), [&](Query q) {
        int i = q.x;
        return i >= 0 && i < 11 ? flat.texel(m.how, {i, 0, 0}) : Colour{};
      });
}

int main() {
  formatsAndModes();
  integers();
  shapes();
  gather();
  mipmaps();
  plainMemory();
  puts("PASS");
}
