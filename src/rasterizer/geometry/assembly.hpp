// Input assembly: from a part of a draw to primitives, and to the list of distinct vertices that they use.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "rasterizer/geometry/draw_constants.hpp"
#include "rasterizer/state/draw_call.hpp"

namespace pumice::rast {

/// How a topology cuts a strip or list of vertices into primitives.
struct PrimitiveShape {
  uint32_t vertices;  ///< That each takes, adjacent ones too.
  uint32_t step;      ///< From one's first vertex to the next one's.
  uint32_t corners;   ///< Without the adjacent ones.

  static PrimitiveShape of(VkPrimitiveTopology topology, uint32_t patchControlPoints);
  uint32_t primitivesIn(uint32_t length) const { return length < vertices ? 0 : (length - vertices) / step + 1; }
};

/// The primitives that begin from position `first` up to `limit` among a draw's vertices or indices.
struct DrawRange {
  uint32_t first = 0;
  uint32_t limit = 0;
  uint32_t stripStart = 0;      ///< Where the strip that holds `first` begins.
  uint32_t stripPrimitive = 0;  ///< The number of primitives before that strip.

  /// The range of `length` positions that follows this one. It looks for restarts, and so reads the indices.
  DrawRange next(const DrawState& state, const DrawCall& call, uint32_t length) const;
};

/// Holds the result until it is used again.
class Assembler {
 public:
  void assemble(const DrawState& state, const DrawCall& call, const DrawRange& range, bool keepAdjacent);
  /// Repeats the primitives for each instance, and pads the lists to a whole vector.
  void instantiate(uint32_t firstInstance, uint32_t instances);

  uint32_t vertexCount() const { return vertexCount_; }
  const uint32_t* vertexIndices() const { return vertexIndices_.data(); }
  const uint32_t* instances() const { return instances_.data(); }

  uint32_t primitiveCount() const { return cornerCount_ / cornersEach_; }
  uint32_t cornersEach() const { return cornersEach_; }
  /// Places in the list of vertices. The provoking vertex is a primitive's first or last, as the state says.
  const uint32_t* corners() const { return corners_.data(); }
  uint32_t firstPrimitiveId() const { return firstPrimitiveId_; }
  uint32_t restarts() const { return restarts_; }

 private:
  static constexpr uint32_t kCacheSlots = 4096;

  void addStrip(const DrawState& state, const DrawRange& range, uint32_t start, uint32_t end);
  bool copyList(const DrawState& state, const DrawCall& call, const DrawRange& range);
  void addStrips(const DrawState& state, const DrawCall& call, const DrawRange& range);
  void numberInOrder(const DrawCall& call);
  void numberByPosition(const DrawCall& call);
  /// These replace the indices in `corners_` by places in the list of distinct ones.
  void numberDistinct(uint32_t offset);
  void numberByTable(uint32_t lowest, uint32_t range, uint32_t offset);
  void numberByCache(uint32_t offset);

  PrimitiveShape shape_{};
  std::vector<uint32_t> corners_;
  std::vector<uint32_t> vertexIndices_;
  std::vector<uint32_t> instances_;
  std::vector<uint32_t> places_;
  uint32_t cornerCount_ = 0;
  uint32_t cornersEach_ = 1;
  uint32_t vertexCount_ = 0;
  uint32_t firstPrimitiveId_ = 0;
  uint32_t restarts_ = 0;
  /// By the low bits of an index, where it may be in `vertexIndices_`.
  std::array<uint32_t, kCacheSlots> cache_{};
};

}  // namespace pumice::rast
