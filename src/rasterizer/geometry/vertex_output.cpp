#include "rasterizer/geometry/vertex_output.hpp"

#include <vector>

#include "rasterizer/geometry/draw_constants.hpp"
#include "rasterizer/geometry/triangle.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::U32;
namespace slot = spirv::slot;

U32 bitIf(Bool condition, uint32_t bit) { return select(condition, U32(bit), U32(0)); }

/// Clip distances count from the lowest bit and cull distances from the highest, as there are eight in all.
U32 negativeDistances(const StageOutputs& outputs, uint32_t firstSlot) {
  U32 bits;
  for (uint32_t i = 0; i < spirv::kMaxDistances; ++i) {
    const uint32_t bit = firstSlot == slot::kClipDistance ? i : spirv::kMaxDistances - 1 - i;
    bits |= bitIf(F32(outputs[firstSlot + i]) < 0.0F, 1 << bit);
  }
  return bits;
}

void storeScreenVertex(const OutputLayout& layout, const StageOutputs& outputs, const Fields& vertex) {
  const Fields state = Fields::constants(vertex.b).follow(offsetof(DrawConstants, state));
  const U32 viewportIndex =
      layout.hasViewport ? min(outputs[slot::kViewportIndex], state.get(offsetof(DrawState, lastViewport))) : U32(0);
  const Fields viewport = state.follow(offsetof(DrawState, viewports)).indexed(viewportIndex * sizeof(Viewport));
  const auto transform = [&](size_t axis, F32 value) {
    return fma(value, viewport.real(offsetof(Viewport, scale) + 4 * axis),
               viewport.real(offsetof(Viewport, offset) + 4 * axis));
  };

  const F32 x(outputs[slot::kPosition]);
  const F32 y(outputs[slot::kPosition + 1]);
  const F32 z(outputs[slot::kPosition + 2]);
  const F32 w(outputs[slot::kPosition + 3]);
  const F32 inverseW = 1.0F / w;
  const F32 screenX = transform(0, x * inverseW);
  const F32 screenY = transform(1, y * inverseW);

  U32 outcode = bitIf(x < -w, 1) | bitIf(x > w, 2) | bitIf(y < -w, 4) | bitIf(y > w, 8) |
                bitIf(z < w * state.real(offsetof(DrawState, nearPlane)), kOutsideNear | kMustClip) |
                bitIf(z > w, kOutsideFar | kMustClip);
  outcode &= state.get(offsetof(DrawState, outcodeMask));
  const auto inGuardBand = [](F32 value) { return (value >= kGuardLow) & (value <= kGuardHigh); };
  const U32 clipped = negativeDistances(outputs, slot::kClipDistance);
  outcode |= bitIf(!((inverseW > 0.0F) & inGuardBand(screenX) & inGuardBand(screenY) & (clipped == 0)), kMustClip);

  vertex.set(offsetof(ScreenVertex, x), U32(roundToInt(screenX)) << kOutcodeBits | outcode);
  vertex.set(offsetof(ScreenVertex, y),
             U32(roundToInt(screenY)) << kOutcodeBits | clipped | negativeDistances(outputs, slot::kCullDistance));
  // A true division keeps what lies on the far plane exactly there.
  vertex.set(offsetof(ScreenVertex, depth), transform(2, z / w));
  vertex.set(offsetof(ScreenVertex, inverseW), inverseW);
}

void storeColumns(const OutputLayout& layout, const StageOutputs& outputs, const Fields& store, U32 index) {
  const Fields columns = store.follow(offsetof(VertexStore, columns));
  const U32 columnBytes = store.get(offsetof(VertexStore, columnLength)) * 4;
  const auto put = [&](uint32_t column, uint32_t firstSlot, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i)
      columns.at(columnBytes * (column + i) + index * 4).set(0, outputs[firstSlot + i]);
  };
  put(kPositionColumn, slot::kPosition, 4);
  put(kDistanceColumn, slot::kClipDistance, layout.clipDistances);
  if (layout.hasPointSize) put(kPointSizeColumn, slot::kPointSize, 1);
  if (layout.hasLayer) put(kLayerColumn, slot::kLayer, 1);
  if (layout.hasViewport) put(kViewportColumn, slot::kViewportIndex, 1);
}

}  // namespace

void storeVertex(const OutputLayout& layout, const StageOutputs& outputs, const Fields& store, U32 index) {
  std::vector<U32> words(layout.record.stride() / 4);
  for (uint32_t i = 0; i < slot::kCount; ++i) {
    if (layout.record.has(i)) words[layout.record.offsetOf(i) / 4] = outputs[i];
  }
  const Fields record = store.follow(offsetof(VertexStore, records)).at(index * layout.record.stride());
  for (size_t i = 0; i < words.size(); ++i) record.set(4 * i, words[i]);

  if (!layout.isLast) return;
  storeColumns(layout, outputs, store, index);
  storeScreenVertex(layout, outputs, store.follow(offsetof(VertexStore, screen)).at(index * sizeof(ScreenVertex)));
}

}  // namespace pumice::rast
