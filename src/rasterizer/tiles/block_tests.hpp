// The second half of the coverage kernel: given the samples that a triangle covers in a block, it runs the early depth
// and stencil tests on them, counts those that pass, and queues them for shading as a stamp.
#pragma once

#include <array>

#include "rasterizer/tiles/coverage_kernel.hpp"
#include "rasterizer/tiles/edge_functions.hpp"

namespace pumice::rast {

class BlockTests {
 public:
  BlockTests(ir::Builder& b, const CoverageKey& key);

  /// `firstPixel` is the block's place in a plane.
  void run(const TriangleFields& triangle, ir::U32 firstPixel, const BlockCoverage& coverage);

  /// Whether every covered pixel is queued just as it is, so that a region inside a triangle needs no look at all.
  bool passesEverything() const;
  /// For such a region. `firstPixelOf` gives the place of each of its blocks.
  void queueWholeRegion(const TriangleFields& triangle, FunctionRef<ir::U32(ir::U32 block)> firstPixelOf);

  ir::Bool queueIsFull() const;
  /// Leaves the counts in the kernel's work.
  void finish() const;

 private:
  /// For each sample, a bit for each pixel of the block.
  using SampleMasks = std::array<ir::U32, kMaxSamples>;

  void queue(const TriangleFields& triangle, ir::U32 firstPixel, const SampleMasks& masks);
  Fields nextStamp() const { return work_.follow(offsetof(CoverageWork, stamps)).at(stampBytes_.get()); }

  ir::Builder& b_;
  const CoverageKey& key_;
  SixteenLanes lanes_;
  Fields state_;
  Fields work_;
  ir::Variable<ir::U32> stampBytes_;
  ir::Variable<ir::U32> samplesPassed_;
};

}  // namespace pumice::rast
