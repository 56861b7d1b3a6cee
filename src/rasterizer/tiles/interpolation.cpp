#include "rasterizer/tiles/interpolation.hpp"

namespace pumice::rast {
namespace {

using ir::F32;
using ir::U32;

Fields weightOf(const TriangleFields& triangle, size_t vertex) {
  return triangle.at(offsetof(Triangle, vertices) + vertex * sizeof(VertexWeight));
}

}  // namespace

Interpolator::Interpolator(const TriangleFields& triangle, const SlotLayout& varyings)
    : triangle_(triangle), varyings_(varyings) {
  for (size_t i = 0; i < 3; ++i) vertices_[i] = weightOf(triangle, i).get(offsetof(VertexWeight, varyings));
}

Barycentrics Interpolator::locate(const ScreenOffset& position) const {
  Barycentrics result;
  for (size_t i = 0; i < 3; ++i) {
    result.planes[i] = triangle_.planeAt(
        offsetof(Triangle, vertices) + i * sizeof(VertexWeight) + offsetof(VertexWeight, plane), position);
  }
  const F32 w = 1.0F / result.inverseW();
  result.weights = {result.planes[1] * w, result.planes[2] * w};
  return result;
}

U32 Interpolator::vertexWord(size_t vertex, uint32_t slot) const {
  const ir::Address address{triangle_.address.pointer, vertices_[vertex], triangle_.address.flags};
  return ir::load<U32>(triangle_.b, address + varyings_.offsetOf(slot));
}

F32 Interpolator::weight(size_t vertex, const Barycentrics& at, bool perspective) const {
  return perspective ? at.weights[vertex - 1] : at.planes[vertex] * F32(vertexWord(vertex, kClipWSlot));
}

// Differences from the first vertex keep a varying that is the same at all three exact.
F32 Interpolator::interpolate(uint32_t slot, const Barycentrics& at, bool perspective) const {
  const F32 first(vertexWord(0, slot));
  F32 value = first;
  for (size_t vertex = 1; vertex < 3; ++vertex) {
    value = fma(F32(vertexWord(vertex, slot)) - first, weight(vertex, at, perspective), value);
  }
  return value;
}

}  // namespace pumice::rast
