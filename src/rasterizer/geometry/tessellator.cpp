#include "rasterizer/geometry/tessellator.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

namespace pumice::rast {
namespace {

using spirv::Spacing;

constexpr uint32_t kOne = 1 << 22;

/// An edge cut into segments, symmetrically. Vulkan leaves the lengths at a fractional level open, and where the two
/// short segments lie. These are Direct3D's, which GPUs give: a blend of the even cuts at the whole levels on either
/// side.
class Subdivision {
 public:
  Subdivision(float level, Spacing spacing) {
    const float least = spacing == Spacing::FractionalEven ? 2 : 1;
    const float most = kMaxTessellationLevel - (spacing == Spacing::FractionalOdd ? 1 : 0);
    level = level > least ? std::min(level, most) : least;
    segments_ = static_cast<uint32_t>(std::ceil(level));
    if (spacing == Spacing::FractionalEven) segments_ += segments_ % 2;
    if (spacing == Spacing::FractionalOdd) segments_ |= 1;
    if (spacing != Spacing::Equal) coarseness_ = (segments_ - static_cast<double>(level)) / 2;
  }

  /// An inner level of one counts as a little more, unless the patch is not cut at all.
  Subdivision withInterior(Spacing spacing) const { return segments_ > 1 ? *this : Subdivision(1 + 0x1p-23F, spacing); }

  uint32_t segments() const { return segments_; }

  uint32_t at(uint32_t point) const {
    if (2 * point > segments_) return kOne - at(segments_ - point);
    if (2 * point == segments_) return kOne / 2;
    double place = static_cast<double>(point) / segments_;
    if (coarseness_ != 0 && point != 0) {
      const double coarse = static_cast<double>(point > shortSegment() ? point - 1 : point) / (segments_ - 2);
      place += (coarse - place) * coarseness_;
    }
    return static_cast<uint32_t>(std::lrint(place * kOne));
  }

 private:
  /// As the level rises, each half gains segments like the marks of a ruler: one in each gap of the last power of two,
  /// from the end inwards. With 1 to 7 whole segments in the half, the new one is number 1; 1, 3; 1, 3, 5, 7.
  uint32_t shortSegment() const {
    const uint32_t whole = segments_ / 2 - 1;
    return whole == 0 ? 0 : 2 * (whole - std::bit_floor(whole)) + 1;
  }

  uint32_t segments_;
  double coarseness_ = 0;  ///< The weight of the cut that has two segments fewer.
};

/// Points along one side of a ring of points. Rings run the way that gives a positive area in (u, v).
struct Side {
  uint32_t first;
  int32_t step;
  uint32_t segments;
  uint32_t last;

  uint32_t at(uint32_t i) const { return i == segments ? last : first + static_cast<int32_t>(i) * step; }
};

class Tessellator {
 public:
  Tessellator(const TessellationMode& mode, bool lowerLeftOrigin, uint32_t patch, TessellatedPatches& output)
      : mode_(mode), flips_(mode.clockwise == lowerLeftOrigin), patch_(patch), output_(output) {}

  void isolines(const TessellationLevels& levels) {
    const Subdivision lines(levels.outer[0], Spacing::Equal);
    const Subdivision along(levels.outer[1], mode_.spacing);
    for (uint32_t line = 0; line < lines.segments(); ++line) {
      for (uint32_t i = 0; i <= along.segments(); ++i) {
        const uint32_t point = addPoint(along.at(i), lines.at(line));
        if (i != 0 && !mode_.points) output_.corners.insert(output_.corners.end(), {point - 1, point});
      }
    }
  }

  void triangles(const TessellationLevels& levels) {
    // Rings start at v = 1, as on GPUs, which decides the order of points.
    const std::array edges{cut(levels.outer[0]), cut(levels.outer[1]), cut(levels.outer[2])};
    const auto place = [&](size_t side, uint32_t along, uint32_t third) {
      const std::array<uint32_t, 3> rotated{along - third, 2 * third, kOne - along - third};
      addPoint(rotated[(4 - side) % 3], rotated[(5 - side) % 3]);
    };
    std::array<Side, 3> outer = ring<3>([&](size_t side) { return edges[side].segments(); },
                                        [&](size_t side, uint32_t i) { place(side, edges[side].at(i), 0); });
    if (!isWhole(edges) || cut(levels.inner[0]).segments() != 1) {
      const Subdivision inner = cut(levels.inner[0]).withInterior(mode_.spacing);
      for (uint32_t depth = 1; 2 * depth <= inner.segments(); ++depth) {
        const uint32_t third = (inner.at(depth) + 1) / 3;
        const uint32_t segments = inner.segments() - 2 * depth;
        const std::array<Side, 3> next =
            ring<3>([&](size_t) { return segments; },
                    [&](size_t side, uint32_t i) { place(side, inner.at(depth + i), third); });
        if (segments == 0) place(0, kOne / 2, third);
        for (size_t side = 0; side < 3; ++side) stitch(outer[side], next[side]);
        outer = next;
      }
    }
    if (outer[0].segments == 1) addTriangle(outer[0].first, outer[1].first, outer[2].first);
  }

  void quads(const TessellationLevels& levels) {
    const std::array edges{cut(levels.outer[1]), cut(levels.outer[2]), cut(levels.outer[3]), cut(levels.outer[0])};
    const std::array<Side, 4> outer =
        ring<4>([&](size_t side) { return edges[side].segments(); },
                [&](size_t side, uint32_t i) {
                  const std::array<uint32_t, 4> around{edges[side].at(i), kOne, kOne - edges[side].at(i), 0};
                  addPoint(around[side], around[(side + 3) % 4]);
                });
    const std::array inner{cut(levels.inner[0]), cut(levels.inner[1])};
    if (isWhole(edges) && isWhole(inner)) {
      // In Direct3D's order, which transform feedback and flat inputs show.
      addTriangle(outer[0].first, outer[1].first, outer[3].first);
      addTriangle(outer[3].first, outer[1].first, outer[2].first);
      return;
    }

    const Subdivision alongU = inner[0].withInterior(mode_.spacing);
    const Subdivision alongV = inner[1].withInterior(mode_.spacing);
    const uint32_t columns = alongU.segments() - 2;
    const uint32_t rows = alongV.segments() - 2;
    const auto pitch = static_cast<int32_t>(columns + 1);
    const auto first = static_cast<uint32_t>(output_.points.size());
    for (uint32_t row = 0; row <= rows; ++row) {
      for (uint32_t column = 0; column <= columns; ++column) {
        const uint32_t point = addPoint(alongU.at(column + 1), alongV.at(row + 1));
        if (row == 0 || column == 0) continue;
        // Diagonals run towards the centre, as they do in the outer band, so that all four corners look alike.
        // The one at the centre runs from (1, 0) to (0, 1), as on GPUs.
        const bool isCentre = 2 * row == rows + 1 && 2 * column == columns + 1;
        if (!isCentre && (2 * row <= rows) == (2 * column <= columns)) {
          addQuad(point - pitch - 1, point - pitch, point, point - 1);
        } else {
          addQuad(point - pitch, point, point - 1, point - pitch - 1);
        }
      }
    }
    const uint32_t last = first + rows * pitch + columns;
    stitch(outer[0], {first, 1, columns, first + columns});
    stitch(outer[1], {first + columns, pitch, rows, last});
    stitch(outer[2], {last, -1, columns, last - columns});
    stitch(outer[3], {last - columns, -pitch, rows, first});
  }

 private:
  Subdivision cut(float level) const { return {level, mode_.spacing}; }
  static bool isWhole(std::span<const Subdivision> edges) {
    return std::ranges::all_of(edges, [](const Subdivision& edge) { return edge.segments() == 1; });
  }

  uint32_t addPoint(uint32_t u, uint32_t v) {
    const auto index = static_cast<uint32_t>(output_.points.size());
    const auto real = [](uint32_t fixed) { return static_cast<float>(fixed) / kOne; };
    output_.points.push_back(
        {real(u), real(v), mode_.domain == spirv::Primitive::Triangles ? real(kOne - u - v) : 0, patch_});
    if (mode_.points) output_.corners.push_back(index);
    return index;
  }

  void addTriangle(uint32_t a, uint32_t b, uint32_t c) {
    if (!mode_.points) output_.corners.insert(output_.corners.end(), {a, flips_ ? c : b, flips_ ? b : c});
  }

  void addQuad(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    addTriangle(a, b, c);
    addTriangle(a, c, d);
  }

  /// `add` adds the point that begins one segment of a side.
  template <size_t kSides, typename Segments, typename Add>
  std::array<Side, kSides> ring(const Segments& segmentsOf, const Add& add) {
    std::array<Side, kSides> sides{};
    for (size_t side = 0; side < kSides; ++side) {
      const auto first = static_cast<uint32_t>(output_.points.size());
      sides[side] = {first, 1, segmentsOf(side), first + segmentsOf(side)};
      for (uint32_t i = 0; i < sides[side].segments; ++i) add(side, i);
    }
    sides.back().last = sides.front().first;
    return sides;
  }

  /// Fills the band between two sides, taking their segments in the order of their middles. Where two middles
  /// face each other, the diagonal runs towards the centre.
  void stitch(const Side& outer, const Side& inner) {
    for (uint32_t i = 0, j = 0; i < outer.segments || j < inner.segments;) {
      const uint32_t outerMiddle = (2 * i + 1) * (inner.segments + 2);
      const uint32_t innerMiddle = (2 * j + 3) * outer.segments;
      const bool outerFirst = outerMiddle != innerMiddle ? outerMiddle < innerMiddle : 2 * i + 1 > outer.segments;
      if (j == inner.segments || (i < outer.segments && outerFirst)) {
        addTriangle(outer.at(i), outer.at(i + 1), inner.at(j));
        ++i;
      } else {
        addTriangle(outer.at(i), inner.at(j + 1), inner.at(j));
        ++j;
      }
    }
  }

  const TessellationMode& mode_;
  bool flips_;
  uint32_t patch_;
  TessellatedPatches& output_;
};

}  // namespace

void tessellate(const TessellationMode& mode, bool lowerLeftOrigin, const TessellationLevels& levels, uint32_t patch,
                TessellatedPatches& output) {
  const size_t edges = mode.domain == spirv::Primitive::Lines ? 2 : mode.domain == spirv::Primitive::Quads ? 4 : 3;
  if (!std::all_of(levels.outer.begin(), levels.outer.begin() + edges, [](float level) { return level > 0; })) return;
  Tessellator tessellator(mode, lowerLeftOrigin, patch, output);
  switch (edges) {
    case 2: tessellator.isolines(levels); break;
    case 3: tessellator.triangles(levels); break;
    default: tessellator.quads(levels);
  }
}

}  // namespace pumice::rast
