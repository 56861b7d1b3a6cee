// How a geometry stage leaves its vertices to the next stage, or to primitive setup.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "compiler/spirv/slots.hpp"
#include "rasterizer/device/fields.hpp"
#include "rasterizer/geometry/slot_layout.hpp"

namespace pumice::rast {

/// The planes that a vertex lies outside of.
enum Outcode : uint32_t {
  kOutsideSides = 0xf,
  kOutsideNear = 1 << 4,
  kOutsideFar = 1 << 5,
  kOutsideVolume = kOutsideSides | kOutsideNear | kOutsideFar,
  /// Triangles that use it must be clipped, and its screen position means nothing.
  kMustClip = 1 << 6,
};
inline constexpr uint32_t kOutcodeBits = 8;
inline constexpr uint32_t kOutcodeByte = (1 << kOutcodeBits) - 1;

/// All that the setup of an unclipped triangle needs of a vertex.
struct ScreenVertex {
  int32_t x;  ///< Fixed point, shifted left, above the Outcode.
  int32_t y;  ///< Likewise, above a bit for each negative clip or cull distance.
  float depth;
  float inverseW;
};

/// What is seldom read is kept in one array a word.
enum Column : uint32_t {
  kPositionColumn = 0,
  kPointSizeColumn = 4,
  kLayerColumn,
  kViewportColumn,
  kDistanceColumn,  ///< The first of one for each clip distance.
};

struct VertexStore {
  std::byte* records = nullptr;  ///< As the stage's SlotLayout says.
  ScreenVertex* screen = nullptr;
  uint32_t* columns = nullptr;
  uint32_t columnLength = 0;

  uint32_t word(uint32_t column, uint32_t vertex) const { return columns[size_t{column} * columnLength + vertex]; }
};

/// What one stage writes of a vertex.
struct OutputLayout {
  SlotLayout record;
  // The rest is for the last stage, which also fills the screen vertices and the columns.
  bool isLast = false;
  bool hasPointSize = false;
  bool hasLayer = false;
  bool hasViewport = false;
  uint32_t clipDistances = 0;
};

/// The values of a stage's Output intrinsics. One that it never writes is zero.
using StageOutputs = std::array<ir::U32, spirv::slot::kCount>;

/// Stores the vertex at `index` of a VertexStore.
void storeVertex(const OutputLayout& layout, const StageOutputs& outputs, const Fields& store, ir::U32 index);

}  // namespace pumice::rast
