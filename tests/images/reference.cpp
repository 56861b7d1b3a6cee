#include "reference.hpp"

#include <algorithm>
#include <cmath>

namespace pumice::rast {
namespace {

using spirv::ImageDim;
using Point = std::array<double, 3>;

int modulo(int a, int b) { return (a % b + b) % b; }
int mirror(int n) { return n >= 0 ? n : -(1 + n); }

int wrap(int i, int size, VkSamplerAddressMode mode) {
  switch (mode) {
    case VK_SAMPLER_ADDRESS_MODE_REPEAT: return modulo(i, size);
    case VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT: return size - 1 - mirror(modulo(i, 2 * size) - size);
    case VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE: return std::clamp(i, 0, size - 1);
    case VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE: return std::clamp(mirror(i), 0, size - 1);
    default: return i;
  }
}

/// Two coordinates from zero to one, and the face.
Point projectOnCube(const Point& r) {
  const auto on = [](double face, double s, double t, double major) {
    return Point{0.5 * s / std::abs(major) + 0.5, 0.5 * t / std::abs(major) + 0.5, face};
  };
  const double largest = std::max({std::abs(r[0]), std::abs(r[1]), std::abs(r[2])});
  if (std::abs(r[2]) == largest) return r[2] > 0 ? on(4, r[0], -r[1], r[2]) : on(5, -r[0], -r[1], r[2]);
  if (std::abs(r[1]) == largest) return r[1] > 0 ? on(2, r[0], r[2], r[1]) : on(3, r[0], -r[2], r[1]);
  return r[0] > 0 ? on(0, -r[2], -r[1], r[0]) : on(1, r[2], -r[1], r[0]);
}

Point directionOf(int face, double s, double t) {
  const std::array<Point, 6> directions{{{1, -t, -s}, {-1, -t, s}, {s, 1, t}, {s, -1, -t}, {s, -t, 1}, {-s, -t, -1}}};
  return directions[face];
}

struct Reference {
  const TestImage& image;
  const SamplerState& sampler;
  spirv::ImageOp op;
  const Lane& lane;

  int layer(int faces) const {
    const int layers = static_cast<int>(image.shape().layers) / faces;
    return op.arrayed ? std::clamp(static_cast<int>(std::nearbyint(lane.real(spirv::kLayer))), 0, layers - 1) * faces
                      : 0;
  }

  /// A texel past an edge is the one that its direction points at.
  Color cubeTexel(uint32_t level, int x, int y, int face) const {
    const int size = static_cast<int>(image.level(level).width);
    if (x < 0 || x >= size) y = std::clamp(y, 0, size - 1);
    const auto centre = [&](int i) { return std::clamp((2.0 * i + 1) / size - 1, -1.001, 1.001); };
    const Point p = projectOnCube(directionOf(face, centre(x), centre(y)));
    return image.color(level, static_cast<int>(p[0] * size), static_cast<int>(p[1] * size),
                       layer(6) + static_cast<int>(p[2]));
  }

  Color texel(uint32_t level, std::array<int, 3> at, const std::array<int, 3>& size) const {
    for (uint32_t i = 0; i < dimensions(); ++i) {
      at[i] = wrap(at[i] + lane.integer(spirv::kOffset + i), size[i], sampler.addressModes[i]);
      if (at[i] >= 0 && at[i] < size[i]) continue;
      const Format& format = formatOf(image.shape().format);
      return {1, format.hasChannel(1) ? 1.0 : 0.0, format.hasChannel(2) ? 1.0 : 0.0, 1};
    }
    return image.color(level, at[0], at[1], at[2] + layer(1));
  }

  uint32_t dimensions() const { return op.dim == ImageDim::k1D ? 1 : op.dim == ImageDim::k3D ? 3 : 2; }

  Color sampleLevel(uint32_t level, bool linear) const {
    const Surface surface = image.level(level);
    const std::array size{static_cast<int>(surface.width), static_cast<int>(surface.height),
                          static_cast<int>(surface.layers)};
    Point p{lane.real(spirv::kCoordinate), lane.real(spirv::kCoordinate + 1), lane.real(spirv::kCoordinate + 2)};
    if (op.dim == ImageDim::kCube) p = projectOnCube(p);
    Color sum{};
    for (uint32_t corner = 0; corner < (linear ? 1U << dimensions() : 1); ++corner) {
      std::array<int, 3> at{};
      double weight = 1;
      for (uint32_t i = 0; i < dimensions(); ++i) {
        const double u = p[i] * size[i] - (linear ? 0.5 : 0);
        const bool second = (corner >> i & 1) != 0;
        at[i] = static_cast<int>(std::floor(u)) + (second ? 1 : 0);
        if (linear) weight *= second ? u - std::floor(u) : 1 - (u - std::floor(u));
      }
      Color color =
          op.dim == ImageDim::kCube ? cubeTexel(level, at[0], at[1], static_cast<int>(p[2])) : texel(level, at, size);
      if (op.compare) color[0] = lane.real(spirv::kReference) < color[0] ? 1 : 0;
      for (uint32_t c = 0; c < 4; ++c) sum[c] += weight * color[c];
    }
    return sum;
  }
};

}  // namespace

Color referenceSample(const TestImage& image, const SamplerState& sampler, spirv::ImageOp op, const Lane& lane) {
  const Reference reference{image, sampler, op, lane};
  const double lod = std::clamp<double>(lane.real(spirv::kLod) + sampler.lodBias, sampler.minLod, sampler.maxLod);
  const bool linear = (lod <= 0 ? sampler.magFilter : sampler.minFilter) == VK_FILTER_LINEAR;
  const double level = std::clamp<double>(lod, 0, image.shape().levels - 1);
  if (sampler.mipmapMode == VK_SAMPLER_MIPMAP_MODE_NEAREST) {
    return reference.sampleLevel(static_cast<uint32_t>(std::floor(level + 0.5)), linear);
  }
  Color color = reference.sampleLevel(static_cast<uint32_t>(level), linear);
  const Color next = reference.sampleLevel(static_cast<uint32_t>(std::ceil(level)), linear);
  for (uint32_t c = 0; c < 4; ++c) color[c] += (next[c] - color[c]) * (level - std::floor(level));
  return color;
}

}  // namespace pumice::rast
