#include "rasterizer/rays/geometry.hpp"

#include <algorithm>
#include <bit>

#include "compiler/ir/alu.hpp"
#include "util/bits.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast::rays {
namespace {

float readChannel(const std::byte* vertex, Channel channel, Numeric numeric) {
  if (channel.bits == 0) return 0;
  const std::byte* first = vertex + channel.offset / 8;
  if (channel.bits == 32) return read<float>(first);
  const uint32_t bits = ((channel.bits > 8 ? read<uint16_t>(first) : read<uint8_t>(first)) >> channel.offset % 8) &
                        static_cast<uint32_t>(lowBits(channel.bits));
  if (numeric == Numeric::Sfloat) return std::bit_cast<float>(ir::alu::halfToFloat(bits));
  if (numeric == Numeric::Unorm) return static_cast<float>(bits) / static_cast<float>(lowBits(channel.bits));
  return std::max(static_cast<float>(extendSign(bits, channel.bits)) / static_cast<float>(lowBits(channel.bits - 1)),
                  -1.0F);
}

Point readVertex(const std::byte* vertex, const Format& format) {
  Point point{};
  for (uint32_t axis = 0; axis < 3; ++axis) point[axis] = readChannel(vertex, format.channels[axis], format.numeric);
  return point;
}

Point columnOf(const VkTransformMatrixKHR& transform, uint32_t column) {
  return Point{transform.matrix[0][column], transform.matrix[1][column], transform.matrix[2][column], 0};
}

Point transformed(const VkTransformMatrixKHR& m, Point p) {
  return columnOf(m, 0) * p[0] + columnOf(m, 1) * p[1] + columnOf(m, 2) * p[2] + columnOf(m, 3);
}

class InstanceBounds {
 public:
  InstanceBounds(const VkTransformMatrixKHR& transform, const Node* nodes) : transform_(transform), nodes_(nodes) {}

  void add(uint32_t index, uint32_t levels) {
    const Node& node = nodes_[index];
    for (uint32_t slot = 0; slot < node.branch.childCount; ++slot) {
      if (!(node.bounds[0][0][slot] <= node.bounds[0][1][slot])) continue;
      const Box box = transformed(node, slot);
      const Child child = node.branch.children[slot];
      if (levels == 1 || !child.isNode()) {
        world_.add(box);
      } else if (largest(greater(world_.low - box.low, box.high - world_.high)) > 0) {
        add(child.index(), levels - 1);
      }
    }
  }

  const Box& world() const { return world_; }

 private:
  Box transformed(const Node& node, uint32_t slot) const {
    constexpr float kRoundingError = 0x1p-20F;
    const Point translation = columnOf(transform_, 3);
    Box box{translation, translation};
    Point terms = magnitude(translation);
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const Point a = columnOf(transform_, axis) * node.bounds[axis][0][slot];
      const Point b = columnOf(transform_, axis) * node.bounds[axis][1][slot];
      box.low += lesser(a, b);
      box.high += greater(a, b);
      terms += greater(magnitude(a), magnitude(b));
    }
    const float error = largest(terms) * kRoundingError;
    return {greater(box.low - error, splat(-INFINITY)), lesser(box.high + error, splat(INFINITY))};
  }

  const VkTransformMatrixKHR& transform_;
  const Node* nodes_;
  Box world_;
};

}  // namespace

Point Geometry::convertVertex(const std::byte* vertex) const {
  const Point point = readVertex(vertex, *format);
  return transform != nullptr ? transformed(read<VkTransformMatrixKHR>(transform), point) : point;
}

Box Geometry::box(uint32_t index) const {
  const std::byte* box = data + index * stride;
  return {readPoint(box), readPoint(box + offsetof(VkAabbPositionsKHR, maxX))};
}

VkAccelerationStructureInstanceKHR Geometry::instance(uint32_t index) const {
  const std::byte* element = data + index * stride;
  return read<VkAccelerationStructureInstanceKHR>(holdsPointers ? read<const std::byte*>(element) : element);
}

Box boundsOf(const VkAccelerationStructureInstanceKHR& instance, Structure structure, uint32_t levels) {
  if (!inverseOf(instance.transform)) return {};
  InstanceBounds bounds(instance.transform, structure.nodes());
  bounds.add(0, levels);
  return bounds.world();
}

std::optional<std::array<float, 12>> inverseOf(const VkTransformMatrixKHR& transform) {
  const auto at = [&](size_t row, size_t column) { return double{transform.matrix[row % 3][column % 3]}; };
  const auto cofactor = [&](size_t row, size_t column) {
    return at(row + 1, column + 1) * at(row + 2, column + 2) - at(row + 1, column + 2) * at(row + 2, column + 1);
  };
  const double determinant = at(0, 0) * cofactor(0, 0) + at(0, 1) * cofactor(0, 1) + at(0, 2) * cofactor(0, 2);
  std::array<float, 12> inverse{};
  for (size_t axis = 0; axis < 3; ++axis) {
    double translation = 0;
    for (size_t column = 0; column < 3; ++column) {
      const double element = cofactor(column, axis) / determinant;
      inverse[3 * column + axis] = static_cast<float>(element);
      translation -= element * transform.matrix[column][3];
    }
    inverse[9 + axis] = static_cast<float>(translation);
  }
  if (!std::ranges::all_of(inverse, [](float x) { return std::isfinite(x); })) return std::nullopt;
  return inverse;
}

}  // namespace pumice::rast::rays
