#include "rasterizer/geometry/primitive_setup.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "rasterizer/geometry/conservative.hpp"
#include "rasterizer/geometry/setup_kernel.hpp"

namespace pumice::rast {
namespace {

/// So many records stay in the first-level cache until they are binned.
constexpr uint32_t kSetupBatch = 128;

using Vector3 = std::array<double, 3>;

Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// A triangle's interpolants straight from its clip coordinates, which holds whatever their signs (Olano and Greer).
struct HomogeneousTriangle {
  Interpolants<ScreenFunction> functions;
  double determinant;  ///< Has the sign of the area of the part in front of the eye.

  HomogeneousTriangle(std::span<const ClipPoint, 3> points, const Viewport& viewport) {
    std::array<Vector3, 3> columns{};
    for (size_t i = 0; i < 3; ++i) {
      const auto& [x, y, z, w] = points[i].position;
      columns[i] = {x * viewport.scale[0] + w * viewport.offset[0], y * viewport.scale[1] + w * viewport.offset[1], w};
    }
    const std::array rows{cross(columns[1], columns[2]), cross(columns[2], columns[0]), cross(columns[0], columns[1])};
    determinant = rows[0][0] * columns[0][0] + rows[0][1] * columns[0][1] + rows[0][2] * columns[0][2];
    const auto weigh = [&](const Vector3& values) {
      ScreenFunction sum;
      for (size_t i = 0; i < 3; ++i) {
        sum.gradient = sum.gradient + Vector2{rows[i][0], rows[i][1]} * (values[i] / determinant);
        sum.atZero += rows[i][2] * (values[i] / determinant);
      }
      return sum;
    };

    // Depth is taken relative to one vertex's, so that a constant depth stays exact.
    const ClipPoint& base = *std::ranges::max_element(points, {}, [](const ClipPoint& p) { return p.position[3]; });
    const double baseDepth = base.position[2] / base.position[3];
    const auto depth = [&](size_t i) {
      return (points[i].position[2] - points[i].position[3] * baseDepth) * viewport.scale[2];
    };
    functions = {weigh({1, 1, 1}), weigh({0, 1, 0}), weigh({0, 0, 1}), weigh({depth(0), depth(1), depth(2)})};
    functions[kDepthInterpolant].atZero += baseDepth * viewport.scale[2] + viewport.offset[2];
  }
};

}  // namespace

PrimitiveSetup::PrimitiveSetup(const DrawState& state, const OutputLayout& layout, const Primitives& primitives,
                               const SetupTarget& target)
    : state_(state),
      layout_(layout),
      primitives_(primitives),
      target_(target),
      firstVaryings_(target.cursor.heap().offsetOf(primitives.vertices.records)),
      shapes_(state, target.cursor, target.binner) {}

void PrimitiveSetup::run(const backend::Kernel& setupKernel) {
  target_.binner.setOverhang(overhangOf(state_.conservativeReach));
  if (primitives_.cornersEach == 3 && state_.polygonMode == VK_POLYGON_MODE_FILL) {
    fillTriangles(setupKernel);
    return;
  }
  for (uint32_t primitive = 0; primitive < primitives_.count; ++primitive) {
    switch (primitives_.cornersEach) {
      case 1: setUpPoint(primitive); break;
      case 2: setUpLine(primitive); break;
      default: setUpPolygon(primitive);
    }
  }
}

void PrimitiveSetup::fillTriangles(const backend::Kernel& setupKernel) {
  const bool routed = layout_.hasLayer || layout_.hasViewport;
  const uint32_t layer = target_.view.value_or(0);
  SetupWork work{.vertices = primitives_.vertices.screen,
                 .corners = primitives_.corners,
                 .varyings = firstVaryings_,
                 .varyingStride = layout_.record.stride()};
  for (; work.first < primitives_.count; work.first = work.limit) {
    work.limit = std::min(work.first + kSetupBatch, primitives_.count);
    work.triangles = reinterpret_cast<Triangle*>(target_.cursor.reserve((work.limit - work.first) * sizeof(Triangle)));
    setupKernel.run(&state_, &work);
    target_.cursor.commit(work.written * sizeof(Triangle));
    for (Triangle& triangle : std::span(work.triangles, work.written)) {
      if ((triangle.originX & kNeedsClipping) != 0) {
        setUpPolygon(triangle.primitive);
      } else if (routed) {
        route(triangle);
      } else {
        if (primitives_.ids != nullptr) triangle.primitive = primitives_.ids[triangle.primitive];
        target_.binner.add(triangle, layer);
      }
    }
  }
}

void PrimitiveSetup::route(Triangle& triangle) {
  const std::optional<PrimitiveInfo> info = describe(triangle.primitive);
  if (!info) return;
  const PixelBox box = triangle.box() & state_.viewports[info->viewport].scissor;
  if (box.empty()) return;
  triangle.originX |= static_cast<int32_t>(info->viewport | (box != triangle.box() ? kScissored : 0U));
  triangle.primitive = info->id;
  triangle.setBox(box);
  target_.binner.add(triangle, info->layer);
}

uint32_t PrimitiveSetup::vertexAt(uint32_t primitive, uint32_t corner) const {
  const uint32_t each = primitives_.cornersEach;
  if (corner >= each) corner = 0;
  if (state_.provokingLast != 0) corner = corner == 0 ? each - 1 : corner - 1;
  return primitives_.corners[primitive * each + corner];
}

std::optional<PrimitiveInfo> PrimitiveSetup::describe(uint32_t primitive) const {
  const VertexStore& vertices = primitives_.vertices;
  PrimitiveInfo info{.id = primitives_.ids != nullptr ? primitives_.ids[primitive] : 0, .frontFacing = true};
  int32_t outcodes = kOutsideVolume;
  int32_t distances = kOutcodeByte;
  for (uint32_t corner = 0; corner < 3; ++corner) {
    const uint32_t vertex = vertexAt(primitive, corner);
    info.varyings[corner] = firstVaryings_ + vertex * layout_.record.stride();
    outcodes &= vertices.screen[vertex].x;
    distances &= vertices.screen[vertex].y;
  }
  const uint32_t provoking = vertexAt(primitive, 0);
  if (layout_.hasViewport) info.viewport = std::min(vertices.word(kViewportColumn, provoking), state_.lastViewport);
  // Vulkan leaves a layer that is not there undefined. Direct3D takes the first, and OpenGL needs that without layers.
  const uint32_t layer = layout_.hasLayer ? vertices.word(kLayerColumn, provoking) : 0;
  info.layer = target_.view.value_or(layer < target_.layers ? layer : 0);
  if (outcodes != 0 || distances != 0 || info.layer >= target_.layers) return std::nullopt;
  return info;
}

ClipPoint PrimitiveSetup::clipPoint(uint32_t primitive, uint32_t corner) const {
  ClipPoint point{.weights = {corner == 1 ? 1.0 : 0.0, corner == 2 ? 1.0 : 0.0}, .vertex = vertexAt(primitive, corner)};
  const auto real = [&](uint32_t column) {
    return std::bit_cast<float>(primitives_.vertices.word(column, point.vertex));
  };
  for (uint32_t i = 0; i < 4; ++i) point.position[i] = real(kPositionColumn + i);
  for (uint32_t i = 0; i < layout_.clipDistances; ++i) point.distances[i] = real(kDistanceColumn + i);
  return point;
}

std::optional<ScreenPoint> PrimitiveSetup::project(const ClipPoint& point, const Viewport& viewport) const {
  // Neighbours that need no clipping use the kernel's results, and so must this primitive.
  if (point.vertex != ClipPoint::kMadeByClipping && (primitives_.vertices.screen[point.vertex].x & kMustClip) == 0) {
    return screenPoint(point.vertex, point.weights);
  }
  const double inverseW = 1 / point.position[3];
  const auto transform = [&](size_t axis) {
    return point.position[axis] / point.position[3] * viewport.scale[axis] + viewport.offset[axis];
  };
  const ScreenPoint result{{std::nearbyint(transform(0)), std::nearbyint(transform(1))},
                           {inverseW, point.weights[0] * inverseW, point.weights[1] * inverseW, transform(2)}};
  if (!(inverseW > 0) || !std::isfinite(result.position.dot(result.position))) return std::nullopt;
  return result;
}

ScreenPoint PrimitiveSetup::screenPoint(uint32_t vertex, const std::array<double, 2>& weights) const {
  const auto& [x, y, depth, inverseW] = primitives_.vertices.screen[vertex];
  return {{static_cast<double>(x >> kOutcodeBits), static_cast<double>(y >> kOutcodeBits)},
          {inverseW, weights[0] * inverseW, weights[1] * inverseW, depth}};
}

float PrimitiveSetup::pointSize(uint32_t vertex) const {
  return layout_.hasPointSize ? std::bit_cast<float>(primitives_.vertices.word(kPointSizeColumn, vertex)) : 1;
}

void PrimitiveSetup::setUpPoint(uint32_t primitive) {
  const std::optional<PrimitiveInfo> info = describe(primitive);
  const uint32_t vertex = primitives_.corners[primitive];
  if (!info || (primitives_.vertices.screen[vertex].x & kMustClip) != 0) return;
  shapes_.beginPrimitive(*info);
  shapes_.point(screenPoint(vertex, {}), pointSize(vertex), true);
}

void PrimitiveSetup::setUpLine(uint32_t primitive) {
  const uint32_t* const corners = primitives_.corners + size_t{primitive} * 2;
  if (!primitives_.inStrips || primitive == 0 || corners[0] != corners[-1]) shapes_.restartStipple();
  const std::optional<PrimitiveInfo> info = describe(primitive);
  if (!info) return;

  shapes_.beginPrimitive(*info);
  if (((primitives_.vertices.screen[corners[0]].x | primitives_.vertices.screen[corners[1]].x) & kMustClip) == 0) {
    const double startWeight = state_.provokingLast;
    shapes_.line(screenPoint(corners[0], {startWeight, 0}), screenPoint(corners[1], {1 - startWeight, 0}));
    return;
  }
  const Viewport& viewport = state_.viewports[info->viewport];
  ClipPoint start = clipPoint(primitive, state_.provokingLast);
  ClipPoint end = clipPoint(primitive, 1 - state_.provokingLast);
  if (!Clipper(state_, viewport, layout_.clipDistances).clip(start, end)) return;
  const std::optional<ScreenPoint> from = project(start, viewport);
  const std::optional<ScreenPoint> to = project(end, viewport);
  if (from && to) shapes_.line(*from, *to);
}

void PrimitiveSetup::setUpPolygon(uint32_t primitive) {
  std::optional<PrimitiveInfo> info = describe(primitive);
  if (!info) return;
  const Viewport& viewport = state_.viewports[info->viewport];
  ClipPolygon polygon;
  for (; polygon.count < 3; ++polygon.count) polygon.points[polygon.count] = clipPoint(primitive, polygon.count);

  HomogeneousTriangle triangle(std::span(polygon.points).first<3>(), viewport);
  const bool positive = triangle.determinant > 0;
  const bool filled = state_.polygonMode == VK_POLYGON_MODE_FILL;
  if (!std::isfinite(triangle.determinant) || (filled && triangle.determinant == 0)) return;
  if ((positive ? state_.drawsPositive : state_.drawsNegative) == 0) return;
  info->frontFacing = positive == (state_.positiveIsFront != 0);
  shapes_.beginPrimitive(*info);

  Clipper(state_, viewport, layout_.clipDistances).clip(polygon);
  std::array<ScreenPoint, std::tuple_size_v<decltype(polygon.points)>> storage;
  const std::span points(storage.data(), polygon.count);
  double greatestDepth = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    const std::optional<ScreenPoint> point = project(polygon.points[i], viewport);
    if (!point) return;
    points[i] = *point;
    greatestDepth = std::max(greatestDepth, std::abs(point->values[kDepthInterpolant]));
  }
  ScreenFunction& depth = triangle.functions[kDepthInterpolant];
  const Plane slopes = triangle.determinant != 0 ? depth.from({0, 0}) : Plane{};
  const float bias = depthBiasOf(state_.bias, slopes.perX, slopes.perY, static_cast<float>(greatestDepth));
  if (!filled) {
    for (ScreenPoint& point : points) point.values[kDepthInterpolant] += bias;
    outline(polygon, points, vertexAt(primitive, 0));
    return;
  }

  // Planes are most exact near their origin, and the far end of a polygon needs that most.
  depth.atZero += bias;
  const auto farthest = std::ranges::min_element(points, {}, [](const ScreenPoint& p) { return p.values[0]; });
  std::rotate(points.begin(), farthest, points.end());
  shapes_.polygon(points, triangle.functions, positive);
}

void PrimitiveSetup::outline(const ClipPolygon& polygon, std::span<ScreenPoint> points, uint32_t provoking) {
  shapes_.restartStipple();
  for (size_t i = 0; i < points.size(); ++i) {
    if (state_.polygonMode == VK_POLYGON_MODE_LINE) {
      shapes_.line(points[i], points[(i + 1) % points.size()]);
    } else {
      const uint32_t vertex = polygon.points[i].vertex;
      shapes_.point(points[i], pointSize(vertex != ClipPoint::kMadeByClipping ? vertex : provoking), false);
    }
  }
}

}  // namespace pumice::rast
