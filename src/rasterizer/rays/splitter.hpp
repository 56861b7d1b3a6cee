// The two ways of dividing primitives: by surface area for fast tracing, and by Morton order for fast building.
// Each puts the primitives in an order in which every subtree is a range.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "rasterizer/device/device.hpp"
#include "rasterizer/rays/box.hpp"

namespace pumice::rast::rays {

/// Passes over all primitives are cut into chunks of so many, whatever the number of threads.
inline constexpr uint32_t kChunk = 8192;

/// An active primitive. Its bounds are finite, and only guide the build.
struct Primitive {
  std::array<float, 3> low;
  uint32_t geometry;
  std::array<float, 3> high;
  uint32_t index;

  Box bounds() const { return std::bit_cast<Box>(*this); }
  /// Twice over.
  Point centre() const { return bounds().low + bounds().high; }
};

struct Range {
  uint32_t first = 0;
  uint32_t limit = 0;
  float weight = 0;  ///< The heaviest child of a node is split first.
  Box centres;       ///< Only the SurfaceSplitter keeps them up.

  uint32_t size() const { return limit - first; }
};

struct Split {
  std::array<Range, 2> halves;  ///< Neither is empty.
  uint32_t axis = 0;            ///< Along which the first lies lower.
};

/// Several threads may split ranges that do not overlap.
class Splitter {
 public:
  virtual ~Splitter() = default;
  /// Takes two primitives or more.
  virtual Split split(const Range& range) = 0;
  /// The primitive at a position in the order.
  virtual const Primitive& at(uint32_t position) const = 0;
  /// Asks for primitives that do not lie in that order.
  virtual void prefetch(const Range& /*range*/) const {}

  /// For primitives that cannot be told apart, and for trees that grow too deep.
  static Split halve(const Range& range) {
    Split split{{range, range}};
    split.halves[0].limit = split.halves[1].first = range.first + range.size() / 2;
    return split;
  }
};

/// The surface area heuristic over bins, after Wald's "On fast Construction of SAH-based Bounding Volume Hierarchies".
class SurfaceSplitter : public Splitter {
 public:
  /// `leafSize` is a power of two.
  SurfaceSplitter(std::span<Primitive> primitives, uint32_t leafSize) : primitives_(primitives), leafSize_(leafSize) {}

  Split split(const Range& range) override;
  const Primitive& at(uint32_t position) const override { return primitives_[position]; }

 private:
  std::span<Primitive> primitives_;
  uint32_t leafSize_;
};

/// Sorts the centres along a Morton curve once, and splits where the highest bit of their codes changes.
class MortonSplitter final : public Splitter {
 public:
  static constexpr size_t kScratchPerPrimitive = 2 * sizeof(uint64_t);

  MortonSplitter(Device& device, std::span<const Primitive> primitives, const Box& centres, std::byte* scratch);

  Split split(const Range& range) override;
  const Primitive& at(uint32_t position) const override { return primitives_[static_cast<uint32_t>(keys_[position])]; }
  void prefetch(const Range& range) const override {
    for (uint32_t position = range.first; position < range.limit; ++position) __builtin_prefetch(&at(position));
  }

 private:
  void recode(const Range& range);

  std::span<const Primitive> primitives_;
  uint64_t* keys_;  ///< A code above the index of a primitive.
};

}  // namespace pumice::rast::rays
