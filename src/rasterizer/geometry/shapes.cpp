#include "rasterizer/geometry/shapes.hpp"

#include <algorithm>
#include <cmath>

namespace pumice::rast {
namespace {

constexpr double kPixel = kSubPixels;
constexpr double kHalfPixel = kPixel / 2;

struct Fixed {
  int32_t x;
  int32_t y;

  Fixed operator+(Fixed other) const { return {x + other.x, y + other.y}; }
  Fixed operator-(Fixed other) const { return {x - other.x, y - other.y}; }
  int32_t extent() const { return std::max(std::abs(x), std::abs(y)); }
};

Fixed snap(Vector2 point) {
  // Wide points and lines reach a little beyond the guard band.
  constexpr double kReach = 200 * kPixel;
  const auto round = [](double value) {
    return static_cast<int32_t>(std::lrint(std::clamp(value, kGuardLow - kReach, kGuardHigh + kReach)));
  };
  return {round(point.x), round(point.y)};
}

int64_t cross(Fixed a, Fixed b) { return int64_t{a.x} * b.y - int64_t{b.x} * a.y; }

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

/// A triangle, or the parallelogram that two of its sides span.
struct ShapeWriter::Outline {
  Fixed origin;
  Fixed first;  ///< From the origin.
  Fixed second;
  bool isParallelogram = false;

  /// Of the coordinates that count, along one axis.
  std::pair<int32_t, int32_t> range(int32_t Fixed::*axis) const {
    const int32_t opposite = isParallelogram ? first.*axis + second.*axis : 0;
    return {origin.*axis + std::min({0, first.*axis, second.*axis, opposite}),
            origin.*axis + std::max({0, first.*axis, second.*axis, opposite})};
  }

  /// The pixels that may have a sample in it.
  PixelBox box(int32_t margin) const {
    const auto x = range(&Fixed::x);
    const auto y = range(&Fixed::y);
    return {(x.first + margin - 1) >> kSubPixelBits, (y.first + margin - 1) >> kSubPixelBits,
            (x.second - margin - 1) >> kSubPixelBits, (y.second - margin - 1) >> kSubPixelBits};
  }

  void store(Triangle& record, bool isCompact) const {
    const int64_t area = cross(first, second);
    const Fixed a = area > 0 ? first : second;
    const Fixed b = area > 0 ? second : first;
    if (!isCompact) {
      record.corners = {{a.x, b.x}, {a.y, b.y}};
      return;
    }
    const auto pair = [](int32_t low, int32_t high) {
      return std::array{static_cast<int16_t>(low), static_cast<int16_t>(high)};
    };
    record.edges = {{pair(-a.y, a.x), pair(b.y, -b.x)},
                    static_cast<int32_t>(std::abs(area)),
                    pair(~tieBreak(-a.y, a.x), ~tieBreak(b.y, -b.x))};
  }
};

void ShapeWriter::write(const Outline& outline, const Interpolants<ScreenFunction>& functions) {
  const PixelBox whole = outline.box(state_.sampleMargin);
  const PixelBox box = whole & state_.viewports[info_.viewport].scissor;
  if (box.empty()) return;
  const int32_t extent = std::max(whole.maxX - whole.minX, whole.maxY - whole.minY) + 2;
  const bool isCompact =
      outline.isParallelogram && box == whole && extent < kCompactExtent / kSubPixels && state_.compactTriangles != 0;

  const bool isScissored = box != whole || state_.conservativeReach != 0;

  SmoothLine* const smooth = state_.lineShape == LineShape::Smooth ? cursor_.allocate<SmoothLine>() : nullptr;
  Triangle& record = smooth != nullptr ? smooth->outline : *cursor_.allocate<Triangle>();
  const uint32_t flags = info_.viewport | (info_.frontFacing ? kFrontFacing : 0U) | (isScissored ? kScissored : 0U) |
                         (isCompact ? kCompact : 0U);
  record.originX = outline.origin.x << kFlagBits | static_cast<int32_t>(flags);
  record.originY = outline.origin.y;
  record.primitive = info_.id;
  outline.store(record, isCompact);
  record.setBox(box);

  const Vector2 origin{static_cast<double>(outline.origin.x), static_cast<double>(outline.origin.y)};
  for (size_t i = 0; i < 3; ++i) record.vertices[i] = {functions[i].from(origin), info_.varyings[i]};
  if (smooth != nullptr) smooth->distance = distance_.from(origin);
  const Plane depth = functions[kDepthInterpolant].from(origin);
  record.depth = depth.atOrigin;
  record.depthPerX = depth.perX;
  record.depthPerY = depth.perY;
  binner_.add(record, info_.layer, outline.isParallelogram);
}

void ShapeWriter::polygon(std::span<const ScreenPoint> corners, const Interpolants<ScreenFunction>& functions,
                          bool positive) {
  for (size_t i = 2; i < corners.size(); ++i) {
    const Fixed origin = snap(corners[0].position);
    const Outline outline{origin, snap(corners[i - 1].position) - origin, snap(corners[i].position) - origin};
    if (cross(outline.first, outline.second) * (positive ? 1 : -1) > 0) write(outline, functions);
  }
}

void ShapeWriter::parallelogram(Vector2 origin, Vector2 along, Vector2 across,
                                const Interpolants<ScreenFunction>& functions) {
  const Fixed corner = snap(origin);
  const Outline outline{corner, snap(origin + along) - corner, snap(origin + across) - corner, true};
  if (cross(outline.first, outline.second) == 0) return;

  // A long, thin one is drawn faster in pieces that are compact. They share their `second`, and so leave no gap.
  // With several samples, or conservatively, a pixel at a joint would become two fragments.
  constexpr int32_t kPieceExtent = kCompactExtent * 3 / 4;
  const bool isThin =
      outline.second.extent() < kCompactExtent / 6 && !state_.isMultisampled && state_.conservativeReach == 0;
  const int64_t pieces = isThin ? 1 + outline.first.extent() / kPieceExtent : 1;
  if (pieces == 1) return write(outline, functions);
  Fixed start = corner;
  for (int64_t piece = 1; piece <= pieces; ++piece) {
    const Fixed end = corner + Fixed{static_cast<int32_t>(outline.first.x * piece / pieces),
                                     static_cast<int32_t>(outline.first.y * piece / pieces)};
    if (cross(end - start, outline.second) != 0) write({start, end - start, outline.second, true}, functions);
    start = end;
  }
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
  parallelogram(centre.position - Vector2{side, side} * 0.5, {side, 0}, {0, side}, functions);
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
    distance_ =
        ScreenFunction::through(start.position, 0, Vector2{-stroke.step.y, stroke.step.x} * (1 / (kPixel * kPixel)));
  }
  const auto dash = [&](double from, double to) {
    // A smooth line also takes the pixels at its ends that it covers by a quarter or more.
    const double overhang = state_.lineShape == LineShape::Smooth ? 0.25 : 0;
    if (from == 0) from -= overhang;
    if (to == stroke.length) to += overhang;
    parallelogram(stroke.start + stroke.step * from - stroke.halfWidth, stroke.step * (to - from), stroke.halfWidth * 2,
                  functions);
  };
  if (stroke.length <= 0) return;
  if (!state_.stippled) {
    dash(0, stroke.length);
    return;
  }

  const double factor = state_.stippleFactor;
  const auto begins = [&](uint32_t bit) { return std::clamp(bit * factor - stipple_, 0.0, stroke.length); };
  const auto isSet = [&](uint32_t bit) { return (state_.stipplePattern >> bit % 16 & 1) != 0; };
  for (auto bit = static_cast<uint32_t>(stipple_ / factor); begins(bit) < stroke.length; ++bit) {
    const uint32_t first = bit;
    while (isSet(bit) && begins(bit) < stroke.length) ++bit;
    if (bit != first) dash(begins(first), begins(bit));
  }
  stipple_ = std::fmod(stipple_ + stroke.length, 16 * factor);
}

}  // namespace pumice::rast
