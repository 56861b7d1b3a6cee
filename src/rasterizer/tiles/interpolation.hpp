// Finds a fragment's varyings by weighing those of its primitive's three vertices.
#pragma once

#include <array>
#include <cstdint>

#include "rasterizer/geometry/slot_layout.hpp"
#include "rasterizer/tiles/tile_access.hpp"

namespace pumice::rast {

/// The values of a triangle's planes at some point.
struct Barycentrics {
  std::array<ir::F32, 3> planes;
  /// Of the second and third vertices, with perspective.
  std::array<ir::F32, 2> weights;

  ir::F32 inverseW() const { return planes[0]; }
};

class Interpolator {
 public:
  Interpolator(const TriangleFields& triangle, const SlotLayout& varyings);

  /// `position` is from the triangle's origin.
  Barycentrics locate(const ScreenOffset& position) const;
  ir::U32 flat(uint32_t slot) const { return vertexWord(0, slot); }
  ir::F32 interpolate(uint32_t slot, const Barycentrics& at, bool perspective) const;
  /// Of the second or the third vertex.
  ir::F32 weight(size_t vertex, const Barycentrics& at, bool perspective) const;
  ir::U32 vertexWord(size_t vertex, uint32_t slot) const;

 private:
  TriangleFields triangle_;
  const SlotLayout& varyings_;
  std::array<ir::U32, 3> vertices_;
};

}  // namespace pumice::rast
