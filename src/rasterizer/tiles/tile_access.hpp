// What the coverage and fragment kernels share: their pixels in the tile, their triangle and their samples.
#pragma once

#include "rasterizer/device/fields.hpp"
#include "rasterizer/tiles/tile_layout.hpp"

namespace pumice::rast {

/// Each lane's pixel in the planes of a tile.
struct TilePixels {
  ir::Builder& b;
  ir::Pointer planes;
  ir::U32 pixel;
  /// Two lanes may have the same pixel, though they never cover the same sample.
  bool overlapping;

  ir::Address address(ir::U32 plane) const { return {planes, pixel * 4 + plane * kPlaneBytes, ir::kAnyLane}; }
  ir::U32 load(ir::U32 plane) const { return ir::load<ir::U32>(b, address(plane)); }
  void store(ir::U32 plane, ir::U32 value, ir::Bool condition) const {
    if (overlapping) {
      ir::Address own = address(plane);
      own.flags |= ir::kOwned;
      when(condition, [&] { ir::store(b, own, value); });
    } else {
      // A later load takes its value straight from a whole store, but must wait for a masked one.
      ir::store(b, address(plane), select(condition, value, load(plane)));
    }
  }
};

/// In sub-pixel steps.
struct ScreenOffset {
  ir::F32 x;
  ir::F32 y;

  ScreenOffset operator+(const ScreenOffset& other) const { return {x + other.x, y + other.y}; }
};

/// From the centre of a pixel to one of its samples.
inline ScreenOffset sampleOffset(const Fields& state, ir::U32 sample) {
  const Fields positions = state.follow(offsetof(DrawState, samples)).indexed(sample * 4);
  return {positions.real(offsetof(SamplePositions, fromCentreX)),
          positions.real(offsetof(SamplePositions, fromCentreY))};
}

/// A Triangle.
struct TriangleFields : Fields {
  static TriangleFields in(ir::Builder& b, ir::Pointer heap, ir::U32 offset) {
    return {{b, {heap, offset, ir::kReadOnly | ir::kAnyLane}}};
  }

  ir::U32 flags() const { return get(offsetof(Triangle, originX)); }
  ir::Bool frontFacing() const { return (flags() & kFrontFacing) != 0; }
  ir::I32 originX() const { return ir::I32(flags()) >> kFlagBits; }
  ir::I32 originY() const { return integer(offsetof(Triangle, originY)); }

  /// From the origin to the centre of a pixel. It is exact, so no way of finding it changes a result.
  ScreenOffset toCentre(ir::I32 x, ir::I32 y) const {
    return {toFloat(x * kSubPixels + kSubPixels / 2 - originX()), toFloat(y * kSubPixels + kSubPixels / 2 - originY())};
  }
  /// The value of the Plane that lies at an offset in the record.
  ir::F32 planeAt(size_t plane, const ScreenOffset& position) const {
    return fma(real(plane + offsetof(Plane, perX)), position.x,
               fma(real(plane + offsetof(Plane, perY)), position.y, real(plane + offsetof(Plane, atOrigin))));
  }
  ir::F32 depthAt(const ScreenOffset& centre) const {
    return fma(real(offsetof(Triangle, depthPerX)), centre.x,
               fma(real(offsetof(Triangle, depthPerY)), centre.y, real(offsetof(Triangle, depth))));
  }
  /// A sample's depth is that of the centre plus this.
  ir::F32 depthChange(const ScreenOffset& offset) const {
    return fma(real(offsetof(Triangle, depthPerX)), offset.x, real(offsetof(Triangle, depthPerY)) * offset.y);
  }
};

/// How many lanes hold true.
inline ir::U32 countLanes(ir::Builder& b, ir::Bool condition) { return popCount(ballot(b, condition)); }

}  // namespace pumice::rast
