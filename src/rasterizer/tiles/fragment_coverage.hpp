// Where a vector of fragments lies, and which of its samples are left. A fragment is usually one pixel, in the same
// lane. Coarse ones have several, which are held as further vectors of pixels: see coarse_quad.hpp.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "rasterizer/tiles/coarse_quad.hpp"
#include "rasterizer/tiles/fragment_kernel.hpp"

namespace pumice::rast {

/// The pixels of one vector: a quad from each of several stamps, or all or part of one stamp's block.
struct StampVector {
  Fields stamp;
  ir::U32 first;  ///< The stamp's first pixel.
  ir::U32 part;   ///< From there to the vector's, where a block takes several vectors.
  ir::U32 lane;   ///< And from there to each lane's.

  ir::U32 pixel() const { return first + part + lane; }
  ir::I32 x() const { return ir::I32(pixelX(lane)); }
  ir::I32 y() const { return ir::I32(pixelY(part) + pixelY(lane)); }
  ir::Bool covers(const FragmentKey& key, ir::U32 sample) const;
};

/// One pixel in each lane, as it is tested and written.
struct PixelVector {
  uint32_t part;  ///< Of a CoarseQuad.
  TilePixels pixels;
  ScreenOffset centre;                   ///< From the triangle's origin.
  std::vector<TestedSample> whole;       ///< All the pixel's samples, as the triangle covers them.
  std::vector<TestedSample> rasterized;  ///< Those that this run of the shader stands for.
  std::vector<TestedSample> alive;       ///< The same, less what tests and the shader have taken away.
};

class FragmentCoverage {
 public:
  /// `state` is the DrawState and `work` the FragmentWork. With a `sample`, the fragments stand for that one alone.
  FragmentCoverage(const FragmentKey& key, const Fields& state, const Fields& work, const StampVector& stamps,
                   const TriangleFields& triangle, std::optional<ir::U32> sample);

  // These have a fragment in each lane.
  /// Of its first pixel.
  ir::I32 x() const { return x_; }
  ir::I32 y() const { return y_; }
  TilePixels firstPixels() const;
  ScreenOffset firstPixelToCentre() const;
  /// From the triangle's origin.
  ScreenOffset centre() const { return centre_; }
  ScreenOffset offsetOfSample(ir::U32 sample) const;
  /// The centre of a fragment that is covered wholly or not at all, and otherwise its first covered sample.
  ScreenOffset centroidOffset() const;
  ir::Bool anyAlive() const;
  ir::U32 sampleMask(bool onlyAlive) const;
  ir::U32 shadingRate() const { return coarse_ ? coarse_->code() : 0; }
  ir::Bool isFullyCovered() const;

  // These have a pixel in each lane.
  std::span<PixelVector> parts() { return parts_; }
  /// The value of the fragment that covers it.
  ir::U32 spread(ir::U32 value, const PixelVector& to) const;
  ir::Bool spread(ir::Bool value, const PixelVector& to) const;
  /// Of one of its samples, in that fragment's sample mask.
  ir::U32 bitInMask(ir::U32 sample) const;

 private:
  /// A sample as its fragment sees it.
  struct Sample {
    ir::Bool exists;
    ir::Bool covered;
    ir::U32 bit;
    ScreenOffset offset;
  };

  std::vector<Sample> samplesOf(std::vector<TestedSample> PixelVector::*list) const;

  const FragmentKey& key_;
  Fields state_;
  TriangleFields triangle_;
  std::optional<CoarseQuad> coarse_;
  ir::U32 firstPixel_;
  ir::I32 x_;
  ir::I32 y_;
  ScreenOffset centre_;
  std::vector<PixelVector> parts_;
};

}  // namespace pumice::rast
