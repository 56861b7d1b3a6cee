// How texels combine into a sample: bilinear weights, depth comparison, minimum and maximum, and the loop that blends
// slices, levels and anisotropic taps.
#pragma once

#include <optional>

#include "rasterizer/sampling/footprint.hpp"
#include "util/function_ref.hpp"

namespace pumice::rast {

struct Comparison {
  VkCompareOp op;
  ir::F32 reference;
};

class Filter {
 public:
  /// A filter that is `bilinear` takes quads, and any other single texels.
  Filter(const Format& format, bool bilinear, VkSamplerReductionMode reduction = {},
         const std::optional<Comparison>& comparison = {});

  /// The texel's channels, or the outcome of the comparison.
  Texel decode(const PackedTexel& texel) const;
  /// The weights are as in Axis.
  Texel bilinear(const Quad& quad, ir::U32 weightX, ir::U32 weightY) const;
  /// The same bits as `bilinear`, but it leaves out the texels whose weight is zero in every lane. `quad` may be called
  /// twice, and `first` gives its top left texel alone.
  Texel bilinearSkipping(ir::Builder& b, FunctionRef<Quad()> quad, FunctionRef<PackedTexel()> first, ir::U32 weightX,
                         ir::U32 weightY) const;
  /// The weight of `second` is as in Axis.
  Texel mix(const Texel& first, const Texel& second, ir::U32 weight) const;
  /// `coverage` of the sample, and for the rest the border.
  Texel fadeTo(const PackedTexel& border, const Texel& sample, ir::F32 coverage) const;
  /// The mean of `count` calls of `tap`, in a loop that runs as long as any lane needs it. A lane ignores the taps past
  /// its own count, which is at least one.
  Texel average(ir::Builder& b, ir::U32 count, FunctionRef<Texel()> tap) const;
  /// Mixes `tap(0)` with `tap(1)` in a loop, which skips the second if its weight is zero in every lane.
  Texel blendPair(ir::Builder& b, ir::U32 weight, FunctionRef<Texel(ir::U32 index)> tap) const;
  /// The same bits as `blendPair` for a filter that averages finite texels, but all lanes take each level together.
  /// `steps` is a level with its weight below it.
  Texel blendLevels(ir::Builder& b, ir::U32 steps, FunctionRef<Texel(ir::U32 level)> tap) const;
  /// Until this, samples are in a unit of the filter's choice.
  Texel finish(const Texel& blended) const;

  bool averages() const { return reduction_ == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE; }

 private:
  Texel bilinearInFixedPoint(const Quad& quad, ir::U32 weightX, ir::U32 weightY) const;
  /// One texel with all of the weight.
  Texel inFixedPoint(const PackedTexel& texel) const;
  ir::Bool passes(const PackedTexel& texel) const;
  ir::F32 interpolate(ir::F32 first, ir::F32 second, ir::F32 share) const;
  ir::U32 combine(ir::U32 first, ir::U32 second, ir::F32 share) const;

  /// Whether a share of zero is sure to cancel a texel.
  bool isFinite() const { return !format_.isFloat() || comparison_; }
  uint32_t channels() const;

  Format format_;
  VkSamplerReductionMode reduction_;
  std::optional<Comparison> comparison_;
  bool fixedPoint_;
};

}  // namespace pumice::rast
