// The fixed-function tessellator: cuts a patch's domain into triangles, lines or points.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "compiler/spirv/shader.hpp"

namespace pumice::rast {

inline constexpr uint32_t kMaxTessellationLevel = 64;

struct TessellationMode {
  spirv::Primitive domain = spirv::Primitive::Triangles;
  spirv::Spacing spacing = spirv::Spacing::Equal;
  bool clockwise = false;
  bool points = false;

  uint32_t cornersEach() const { return points ? 1 : domain == spirv::Primitive::Lines ? 2 : 3; }
};

struct TessellationLevels {
  std::array<float, 4> outer;
  std::array<float, 2> inner;
};

/// Coordinates are multiples of 2^-22, so that sums and differences of them are exact and edges meet.
struct DomainPoint {
  float u;
  float v;
  float w;
  uint32_t patch;
};

struct TessellatedPatches {
  std::vector<DomainPoint> points;
  std::vector<uint32_t> corners;
};

/// Appends one patch.
void tessellate(const TessellationMode& mode, bool lowerLeftOrigin, const TessellationLevels& levels, uint32_t patch,
                TessellatedPatches& output);

}  // namespace pumice::rast
