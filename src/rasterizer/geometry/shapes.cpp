#include "rasterizer/geometry/shapes.hpp"

#include <algorithm>
#include <cmath>

namespace pumice::rast {
namespace {

constexpr double kPixel = kSubPixels;
constexpr double kHalfPixel = kPixel / 2;

/// Wide points and lines may reach a little beyond the guard band.
int32_t snap(double coordinate) {
  constexpr double kReach = 400 * kPixel;
  return static_cast<int32_t>(std::lrint(std::clamp(coordinate, kGuardLow - kReach, kGuardHigh + kReach)));
}

/// The first pixel along an x-major line whose diamond the line has not left when it reaches `point`.
double firstPixelAhead(Vector2 point, double direction) {
  const Vector2 nudged = point - Vector2{0x1p-6, 0x1p-12};
  const double column = std::floor(nudged.x / kPixel);
  const double fromCentreX = nudged.x - (column * kPixel + kHalfPixel);
  const double fromCentreY = nudged.y - (std::floor(nudged.y / kPixel) * kPixel + kHalfPixel);
  const bool inDiamond = std::abs(fromCentreX) + std::abs(fromCentreY) < kHalfPixel;
  return inDiamond || fromCentreX * direction < 0 ? column : column + direction;
}

}  // namespace

/// A line as a row of parallelograms, each of which takes one count of the stipple pattern.
struct ShapeWriter::Stroke {
  Vector2 start;
  Vector2 step;
  Vector2 halfWidth;
  double length;  ///< In steps.
};

void ShapeWriter::triangle(const std::array<Vector2, 3>& corners, const Interpolants<ScreenFunction>& functions,
                           int winding) {
  const std::array x{snap(corners[0].x), snap(corners[1].x), snap(corners[2].x)};
  const std::array y{snap(corners[0].y), snap(corners[1].y), snap(corners[2].y)};
  const int64_t area = int64_t{x[1] - x[0]} * (y[2] - y[0]) - int64_t{x[2] - x[0]} * (y[1] - y[0]);
  if (area == 0 || area * winding < 0) return;

  const int32_t margin = state_.sampleMargin;
  const auto low = [&](const auto& values) { return (std::ranges::min(values) + margin - 1) >> kSubPixelBits; };
  const auto high = [&](const auto& values) { return (std::ranges::max(values) - margin - 1) >> kSubPixelBits; };
  const PixelBox whole{low(x), low(y), high(x), high(y)};
  const PixelBox box = whole & state_.viewports[info_.viewport].scissor;
  if (box.empty()) return;

  Triangle& record = *cursor_.allocate<Triangle>();
  const uint32_t flags = info_.viewport | (info_.frontFacing ? kFrontFacing : 0U) | (box != whole ? kScissored : 0U);
  record.originX = x[0] << kFlagBits | static_cast<int32_t>(flags);
  record.originY = y[0];
  record.primitive = info_.id;
  const size_t second = area > 0 ? 1 : 2;
  record.corners = {{x[second] - x[0], x[3 - second] - x[0]}, {y[second] - y[0], y[3 - second] - y[0]}};
  record.setBox(box);

  const Vector2 origin{static_cast<double>(x[0]), static_cast<double>(y[0])};
  for (size_t i = 0; i < 3; ++i) record.vertices[i] = {functions[i].from(origin), info_.varyings[i]};
  const Plane depth = functions[kDepthInterpolant].from(origin);
  record.depth = depth.atOrigin;
  record.depthPerX = depth.perX;
  record.depthPerY = depth.perY;
  binner_.add(record, info_.layer);
}

void ShapeWriter::polygon(std::span<const Vector2> corners, const Interpolants<ScreenFunction>& functions,
                          int winding) {
  for (size_t i = 2; i < corners.size(); ++i) triangle({corners[0], corners[i - 1], corners[i]}, functions, winding);
}

void ShapeWriter::point(const ScreenPoint& centre, float size, bool hasCoordinates) {
  const double side = (size >= 1 ? std::min(size, kMaxPointSize) : 1) * kPixel;
  Interpolants<ScreenFunction> functions;
  for (size_t i = 0; i < functions.size(); ++i) functions[i].atZero = centre.values[i];
  if (hasCoordinates) {
    const double inverseW = centre.values[0];
    functions[1] = ScreenFunction::through(centre.position, inverseW / 2, {inverseW / side, 0});
    functions[2] = ScreenFunction::through(centre.position, inverseW / 2, {0, inverseW / side});
  }
  const Vector2 low = centre.position - Vector2{side, side} * 0.5;
  const std::array corners{low, low + Vector2{side, 0}, low + Vector2{side, side}, low + Vector2{0, side}};
  polygon(corners, functions, 0);
}

ShapeWriter::Stroke ShapeWriter::rectangularStroke(Vector2 start, Vector2 end) const {
  const double length = std::sqrt((end - start).dot(end - start)) / kPixel;
  const Vector2 step = (end - start) * (1 / length);
  // A smooth line also touches the pixels whose centres lie up to half a pixel outside it.
  const double width = state_.lineWidth + (state_.lineShape == LineShape::Smooth ? 1.0 : 0.0);
  return {start, step, Vector2{-step.y, step.x} * (width / 2), length};
}

ShapeWriter::Stroke ShapeWriter::bresenhamStroke(Vector2 start, Vector2 end) const {
  const bool xMajor = std::abs(end.x - start.x) >= std::abs(end.y - start.y);
  const auto turned = [xMajor](Vector2 v) { return xMajor ? v : Vector2{v.y, v.x}; };
  const Vector2 from = turned(start);
  const Vector2 to = turned(end);
  const double width = std::nearbyint(state_.lineWidth);
  const double direction = to.x > from.x ? 1 : -1;
  const double slope = (to.y - from.y) / (to.x - from.x);

  const Vector2 toLowestRow{0, (width - 1) * kHalfPixel};
  const double first = firstPixelAhead(from - toLowestRow, direction);
  const double length = (firstPixelAhead(to - toLowestRow, direction) - first) * direction;
  const double x = first * kPixel + kHalfPixel - direction * kHalfPixel;
  return {turned({x, from.y + (x - from.x) * slope}), turned(Vector2{1, slope} * (direction * kPixel)),
          turned({0, width * kHalfPixel}), length};
}

void ShapeWriter::line(const ScreenPoint& start, const ScreenPoint& end) {
  const Vector2 along = end.position - start.position;
  if (along.dot(along) == 0) return;
  const Stroke stroke = state_.lineShape == LineShape::Bresenham ? bresenhamStroke(start.position, end.position)
                                                                 : rectangularStroke(start.position, end.position);
  Interpolants<ScreenFunction> functions;
  for (size_t i = 0; i < functions.size(); ++i) {
    const Vector2 gradient = along * ((end.values[i] - start.values[i]) / along.dot(along));
    functions[i] = ScreenFunction::through(start.position, start.values[i], gradient);
  }
  if (state_.lineShape == LineShape::Smooth) {
    functions[2] =
        ScreenFunction::through(start.position, 0, Vector2{-stroke.step.y, stroke.step.x} * (1 / (kPixel * kPixel)));
  }
  const auto dash = [&](double from, double to) {
    const Vector2 a = stroke.start + stroke.step * from;
    const Vector2 b = stroke.start + stroke.step * to;
    polygon(std::array{a - stroke.halfWidth, b - stroke.halfWidth, b + stroke.halfWidth, a + stroke.halfWidth},
            functions, 0);
  };
  if (stroke.length <= 0) return;
  if (!state_.stippled) {
    dash(0, stroke.length);
    return;
  }

  const double factor = state_.stippleFactor;
  for (auto bit = static_cast<uint32_t>(stipple_ / factor); bit * factor < stipple_ + stroke.length; ++bit) {
    if ((state_.stipplePattern >> bit % 16 & 1) == 0) continue;
    dash(std::max(bit * factor - stipple_, 0.0), std::min((bit + 1) * factor - stipple_, stroke.length));
  }
  stipple_ = std::fmod(stipple_ + stroke.length, 16 * factor);
}

}  // namespace pumice::rast
