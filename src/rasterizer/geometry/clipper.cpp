#include "rasterizer/geometry/clipper.hpp"

#include <algorithm>

#include "rasterizer/geometry/triangle.hpp"
#include "rasterizer/geometry/vertex_output.hpp"

namespace pumice::rast {

Clipper::Clipper(const DrawState& state, const Viewport& viewport, uint32_t distances)
    : volume_{}, volumePlanes_((state.outcodeMask & kOutsideNear) != 0 ? 6 : 4), distances_(distances) {
  for (size_t axis = 0; axis < 2; ++axis) {
    auto& low = volume_[2 * axis];
    auto& high = volume_[2 * axis + 1];
    low[axis] = viewport.scale[axis];
    high[axis] = -low[axis];
    low[3] = double{viewport.offset[axis]} - kGuardLow;
    high[3] = kGuardHigh - double{viewport.offset[axis]};
  }
  volume_[4] = {0, 0, 1, -state.nearPlane};
  volume_[5] = {0, 0, -1, 1};
}

double Clipper::distance(const ClipPoint& point, uint32_t plane) const {
  if (plane < distances_) return point.distances[plane];
  const auto& [x, y, z, w] = volume_[volumePlanes_ - 1 - (plane - distances_)];
  return x * point.position[0] + y * point.position[1] + z * point.position[2] + w * point.position[3];
}

ClipPoint Clipper::cut(const ClipPoint& inside, const ClipPoint& outside, uint32_t plane) const {
  const double t = distance(inside, plane) / (distance(inside, plane) - distance(outside, plane));
  ClipPoint point = inside;
  const auto move = [t](auto& from, const auto& to, size_t count) {
    for (size_t i = 0; i < count; ++i) from[i] += t * (to[i] - from[i]);
  };
  move(point.position, outside.position, 4);
  move(point.weights, outside.weights, 2);
  move(point.distances, outside.distances, distances_);
  if (t != 0) point.vertex = ClipPoint::kMadeByClipping;
  return point;
}

void Clipper::clip(ClipPolygon& polygon) const {
  for (uint32_t plane = 0; plane < distances_ + volumePlanes_; ++plane) {
    const auto isInside = [&](const ClipPoint& point) { return distance(point, plane) >= 0; };
    if (std::all_of(polygon.points.begin(), polygon.points.begin() + polygon.count, isInside)) continue;

    ClipPolygon kept;
    // Rounding can make a sliver cross a plane more than twice.
    const auto keep = [&](const ClipPoint& point) {
      if (kept.count < kept.points.size()) kept.points[kept.count++] = point;
    };
    for (uint32_t i = 0; i < polygon.count; ++i) {
      const ClipPoint& from = polygon.points[i];
      const ClipPoint& to = polygon.points[(i + 1) % polygon.count];
      if (isInside(from)) keep(from);
      if (isInside(from) != isInside(to)) keep(isInside(from) ? cut(from, to, plane) : cut(to, from, plane));
    }
    std::copy_n(kept.points.begin(), kept.count, polygon.points.begin());
    polygon.count = kept.count;
  }
}

bool Clipper::clip(ClipPoint& start, ClipPoint& end) const {
  for (uint32_t plane = 0; plane < distances_ + volumePlanes_; ++plane) {
    const bool startsInside = distance(start, plane) >= 0;
    const bool endsInside = distance(end, plane) >= 0;
    if (!startsInside && !endsInside) return false;
    if (!startsInside) start = cut(end, start, plane);
    if (!endsInside) end = cut(start, end, plane);
  }
  return true;
}

}  // namespace pumice::rast
