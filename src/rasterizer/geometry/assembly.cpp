#include "rasterizer/geometry/assembly.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "compiler/ir/function.hpp"
#include "util/bits.hpp"

namespace pumice::rast {
namespace {

/// Kernels read the lists in whole vectors.
constexpr size_t kSlack = ir::kOverread / 4;

void makeRoom(std::vector<uint32_t>& list, size_t count) {
  if (list.size() < count + kSlack) list.resize(2 * count + kSlack);
}

/// Calls `use` with those of a draw's indices that lie in their buffer. The others count as zero.
template <typename Use>
auto withIndices(const DrawCall& call, const Use& use) {
  const auto typed = [&]<typename Index>(const Index* indices) {
    const uint64_t inBuffer = call.indices.size / sizeof(Index);
    if (call.first >= inBuffer) return use(std::span<const Index>());
    return use(std::span(indices + call.first, std::min<uint64_t>(call.count, inBuffer - call.first)));
  };
  if (call.indexBytes == 4) return typed(static_cast<const uint32_t*>(call.indices.data));
  if (call.indexBytes == 2) return typed(static_cast<const uint16_t*>(call.indices.data));
  return typed(static_cast<const uint8_t*>(call.indices.data));
}

/// The position of the first restart from `first` on, or `limit`.
uint32_t findRestart(const DrawState& state, const DrawCall& call, uint32_t first, uint32_t limit) {
  if (!state.primitiveRestart || call.indexBytes == 0) return limit;
  return withIndices(call, [&]<typename Index>(std::span<const Index> indices) {
    const auto end = indices.begin() + std::min<size_t>(limit, indices.size());
    const auto found =
        std::find(indices.begin() + std::min<size_t>(first, indices.size()), end, std::numeric_limits<Index>::max());
    return found == end ? limit : static_cast<uint32_t>(found - indices.begin());
  });
}

using Corners = std::array<uint32_t, 6>;

/// The corners, then in the order of a geometry shader's inputs the adjacent vertices between them.
Corners stripTriangleWithAdjacency(uint32_t i, bool isLast, bool provokingLast) {
  const uint32_t v = 2 * i;
  const uint32_t before = i == 0 ? 1 : v - 2;
  const uint32_t after = isLast ? v + 5 : v + 6;
  if (i % 2 == 0) return {v, before, v + 2, after, v + 4, v + 3};
  if (provokingLast) return {v + 2, before, v, v + 3, v + 4, after};
  return {v, v + 3, v + 4, after, v + 2, before};
}

/// The positions in its strip of the vertices of primitive `i`, for the topologies that are not plain lists.
Corners cornersOf(const DrawState& state, uint32_t i, bool isLast) {
  const bool provokingLast = state.provokingLast != 0;
  const uint32_t odd = i % 2;
  switch (state.topology) {
    case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP:
      return provokingLast ? Corners{i + odd, i + 1 - odd, i + 2} : Corners{i, i + 1 + odd, i + 2 - odd};
    case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN: return provokingLast ? Corners{0, i + 1, i + 2} : Corners{i + 1, i + 2, 0};
    case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY:
      return stripTriangleWithAdjacency(i, isLast, provokingLast);
    case VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY: return {4 * i, 4 * i + 1, 4 * i + 2, 4 * i + 3};
    case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY:
      return {6 * i, 6 * i + 1, 6 * i + 2, 6 * i + 3, 6 * i + 4, 6 * i + 5};
    default: return {i, i + 1, i + 2, i + 3};
  }
}

}  // namespace

PrimitiveShape PrimitiveShape::of(VkPrimitiveTopology topology, uint32_t patchControlPoints) {
  static constexpr std::array<PrimitiveShape, VK_PRIMITIVE_TOPOLOGY_PATCH_LIST> kShapes{
      {{1, 1, 1}, {2, 2, 2}, {2, 1, 2}, {3, 3, 3}, {3, 1, 3}, {3, 1, 3}, {4, 4, 2}, {4, 1, 2}, {6, 6, 3}, {6, 2, 3}}};
  if (static_cast<size_t>(topology) < kShapes.size()) return kShapes[topology];
  const uint32_t points = std::max(patchControlPoints, 1U);
  return {points, points, points};
}

DrawRange DrawRange::next(const DrawState& state, const DrawCall& call, uint32_t length) const {
  const PrimitiveShape shape = PrimitiveShape::of(state.topology, state.patchControlPoints);
  DrawRange result{limit, limit + std::min(length, call.count - limit), stripStart, stripPrimitive};
  for (uint32_t end = findRestart(state, call, first, limit); end < limit;
       end = findRestart(state, call, end + 1, limit)) {
    result.stripPrimitive += shape.primitivesIn(end - result.stripStart);
    result.stripStart = end + 1;
  }
  return result;
}

void Assembler::assemble(const DrawState& state, const DrawCall& call, const DrawRange& range, bool keepAdjacent) {
  shape_ = PrimitiveShape::of(state.topology, state.patchControlPoints);
  cornersEach_ = keepAdjacent ? shape_.vertices : shape_.corners;
  cornerCount_ = 0;
  restarts_ = 0;
  makeRoom(corners_, (size_t{range.limit - range.first} / shape_.step + 1) * cornersEach_);

  if (copyList(state, call, range)) {
    numberDistinct(call.vertexOffset);
    return;
  }
  addStrips(state, call, range);
  if (call.indexBytes != 0 && state.stippled && cornersEach_ == 2) {
    numberByPosition(call);
  } else if (call.indexBytes != 0) {
    withIndices(call, [&](auto indices) {
      for (uint32_t& corner : std::span(corners_.data(), cornerCount_))
        corner = corner < indices.size() ? indices[corner] : 0;
    });
    numberDistinct(call.vertexOffset);
  } else if (state.topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN) {
    numberDistinct(call.first);
  } else {
    numberInOrder(call);
  }
}

/// The usual case, in which the indices are the corners as they stand.
bool Assembler::copyList(const DrawState& state, const DrawCall& call, const DrawRange& range) {
  if (call.indexBytes == 0 || state.primitiveRestart || shape_.step != cornersEach_ || shape_.vertices != cornersEach_)
    return false;
  return withIndices(call, [&](auto indices) {
    if (range.limit > indices.size()) return false;
    firstPrimitiveId_ = range.first / cornersEach_;
    cornerCount_ = (range.limit - range.first) / cornersEach_ * cornersEach_;
    std::copy_n(indices.begin() + range.first, cornerCount_, corners_.begin());
    return true;
  });
}

void Assembler::addStrips(const DrawState& state, const DrawCall& call, const DrawRange& range) {
  // Far enough to see the end of the last primitive, and whether another follows it.
  const uint32_t horizon = range.limit + std::min(shape_.vertices + shape_.step, call.count - range.limit);
  for (uint32_t start = range.stripStart; start < range.limit;) {
    const uint32_t end = findRestart(state, call, std::max(start, range.first), horizon);
    addStrip(state, range, start, end);
    if (end >= range.limit) break;
    ++restarts_;
    start = end + 1;
  }
}

void Assembler::addStrip(const DrawState& state, const DrawRange& range, uint32_t start, uint32_t end) {
  const uint32_t inStrip = shape_.primitivesIn(end - start);
  const auto primitivesBefore = [&](uint32_t position) {
    const uint64_t length = position - std::min(position, start);
    return static_cast<uint32_t>(std::min<uint64_t>(divideRoundingUp(length, shape_.step), inStrip));
  };
  const uint32_t first = primitivesBefore(range.first);
  const uint32_t limit = primitivesBefore(range.limit);
  if (start == range.stripStart) firstPrimitiveId_ = range.stripPrimitive + first;

  uint32_t* out = corners_.data() + cornerCount_;
  const uint32_t added = (limit - first) * cornersEach_;
  cornerCount_ += added;
  if (shape_.step == shape_.vertices && cornersEach_ == shape_.vertices) {
    std::iota(out, out + added, start + first * shape_.step);
    return;
  }
  const bool dropsAdjacent = cornersEach_ != shape_.vertices;
  const uint32_t firstKept = dropsAdjacent && cornersEach_ == 2 ? 1 : 0;
  const uint32_t keptStep = dropsAdjacent && cornersEach_ == 3 ? 2 : 1;
  for (uint32_t i = first; i < limit; ++i) {
    const Corners corners = cornersOf(state, i, i + 1 == inStrip);
    for (uint32_t k = 0; k < cornersEach_; ++k) *out++ = start + corners[firstKept + k * keptStep];
  }
}

void Assembler::numberInOrder(const DrawCall& call) {
  vertexCount_ = 0;
  if (cornerCount_ == 0) return;
  const std::span corners(corners_.data(), cornerCount_);
  const uint32_t lowest = *std::min_element(corners.begin(), corners.begin() + cornersEach_);
  vertexCount_ = *std::max_element(corners.end() - cornersEach_, corners.end()) - lowest + 1;
  if (lowest != 0) {
    for (uint32_t& corner : corners) corner -= lowest;
  }
  makeRoom(vertexIndices_, vertexCount_);
  std::iota(vertexIndices_.begin(), vertexIndices_.begin() + vertexCount_, call.first + lowest);
}

// Two lines then share a vertex only within a strip, which is how the stipple knows to run on.
void Assembler::numberByPosition(const DrawCall& call) {
  makeRoom(vertexIndices_, cornerCount_);
  vertexCount_ = 0;
  withIndices(call, [&](auto indices) {
    uint32_t previous = 0;
    for (uint32_t& corner : std::span(corners_.data(), cornerCount_)) {
      if (vertexCount_ == 0 || corner != previous) {
        vertexIndices_[vertexCount_++] = (corner < indices.size() ? indices[corner] : 0) + call.vertexOffset;
      }
      previous = std::exchange(corner, vertexCount_ - 1);
    }
  });
}

void Assembler::numberDistinct(uint32_t offset) {
  vertexCount_ = 0;
  if (cornerCount_ == 0) return;
  makeRoom(vertexIndices_, cornerCount_);
  // Signed, for which every CPU has vector instructions. The range comes out right all the same.
  using Indices = int32_t __attribute__((vector_size(16)));
  std::fill_n(corners_.begin() + cornerCount_, 8, corners_[0]);
  std::array<Indices, 2> least;
  std::memcpy(least.data(), corners_.data(), sizeof least);
  std::array<Indices, 2> greatest = least;
  for (uint32_t i = 8; i < cornerCount_; i += 8) {
#pragma GCC unroll 2
    for (size_t half = 0; half < 2; ++half) {
      Indices indices;
      std::memcpy(&indices, corners_.data() + i + 4 * half, sizeof indices);
      least[half] = indices < least[half] ? indices : least[half];
      greatest[half] = indices > greatest[half] ? indices : greatest[half];
    }
  }
  const int64_t lowest = std::ranges::min(std::bit_cast<std::array<int32_t, 8>>(least));
  const int64_t range = std::ranges::max(std::bit_cast<std::array<int32_t, 8>>(greatest)) - lowest + 1;
  if (range <= 2 * int64_t{cornerCount_}) {
    numberByTable(static_cast<uint32_t>(lowest), static_cast<uint32_t>(range), offset);
  } else {
    numberByCache(offset);
  }
}

void Assembler::numberByTable(uint32_t lowest, uint32_t range, uint32_t offset) {
  makeRoom(places_, range);
  const std::span corners(corners_.data(), cornerCount_);
  uint32_t* const places = places_.data();
  uint32_t* const indices = vertexIndices_.data();
  std::fill_n(places, range, 0);
#pragma GCC unroll 4
  for (const uint32_t index : corners) places[index - lowest] = 1;
  uint32_t count = 0;
#pragma GCC unroll 4
  for (uint32_t i = 0; i < range; ++i) {
    indices[count] = lowest + offset + i;
    count += std::exchange(places[i], count);
  }
  vertexCount_ = count;
#pragma GCC unroll 4
  for (uint32_t& corner : corners) corner = places[corner - lowest];
}

void Assembler::numberByCache(uint32_t offset) {
  uint32_t* const indices = vertexIndices_.data();
  uint32_t count = 0;
  // Hits and misses follow no pattern, so the loop has no branch on them. Stale slots fail the check.
  for (uint32_t& corner : std::span(corners_.data(), cornerCount_)) {
    const uint32_t index = corner + offset;
    uint32_t& slot = cache_[index % kCacheSlots];
    const uint32_t known = slot;
    const auto miss = static_cast<uint32_t>(known >= count) | static_cast<uint32_t>(indices[known] != index);
    corner = slot = known + ((count - known) & -miss);
    indices[count] = index;
    count += miss;
  }
  vertexCount_ = count;
}

void Assembler::instantiate(uint32_t firstInstance, uint32_t instances) {
  const uint32_t vertices = vertexCount_;
  const uint32_t corners = cornerCount_;
  if (vertices == 0) return;
  vertexCount_ *= instances;
  cornerCount_ *= instances;
  makeRoom(vertexIndices_, vertexCount_);
  makeRoom(instances_, vertexCount_);
  makeRoom(corners_, cornerCount_);

  std::fill_n(instances_.begin(), vertices, firstInstance);
  for (uint32_t i = vertices; i < vertexCount_; ++i) {
    vertexIndices_[i] = vertexIndices_[i - vertices];
    instances_[i] = instances_[i - vertices] + 1;
  }
  for (uint32_t i = corners; i < cornerCount_; ++i) corners_[i] = corners_[i - corners] + vertices;

  std::fill_n(vertexIndices_.begin() + vertexCount_, ir::kMaxLanes, vertexIndices_[0]);
  std::fill_n(instances_.begin() + vertexCount_, ir::kMaxLanes, firstInstance);
  std::fill_n(corners_.begin() + cornerCount_, 3 * ir::kMaxLanes, 0);
}

}  // namespace pumice::rast
