#include "rasterizer/tiles/fragment_coverage.hpp"

#include <algorithm>

#include "rasterizer/tiles/edge_functions.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::I32;
using ir::U32;

constexpr int32_t kHalfPixel = kSubPixels / 2;

/// Whether two lanes that run side by side may belong to different stamps, and so have the same pixel.
bool mixesStamps(const FragmentKey& key, uint32_t lanes) {
  return key.packed || key.interleaving.turns > 1 || (key.interleaving.paired && lanes == kBlockPixels);
}

ScreenOffset stepsOf(I32 x, I32 y, int32_t unit) { return {toFloat(x * unit), toFloat(y * unit)}; }

}  // namespace

Bool StampVector::covers(const FragmentKey& key, U32 sample) const {
  const uint32_t maskOffset = StampLayout::of(key.planes.samples).maskOffset;
  const U32 pair = key.planes.samples <= 2 ? stamp.get(maskOffset & ~3U) : stamp.at((sample >> 1) * 4).get(maskOffset);
  const U32 inBlock = key.packed ? first & (kBlockPixels - 4) : part;
  return (pair & U32(1) << (inBlock + lane + (sample & 1) * 16 + maskOffset % 4 * 8)) != 0;
}

FragmentCoverage::FragmentCoverage(const FragmentKey& key, const Fields& state, const Fields& work,
                                   const StampVector& stamps, const TriangleFields& triangle, std::optional<U32> sample)
    : key_(key), state_(state), triangle_(triangle) {
  ir::Builder& b = state.b;
  if (key.coarse) coarse_.emplace(CoarseQuad{b, stamps.stamp.get(StampLayout::kPixelOffset) >> kStampRateShift & 3});
  const I32 left = work.integer(offsetof(FragmentWork, tileX)) + I32(pixelX(stamps.first));
  const I32 top = work.integer(offsetof(FragmentWork, tileY)) + I32(pixelY(stamps.first));
  const auto centreOf = [&](const StampVector& own) {
    return triangle.toCentre(left, top) + stepsOf(own.x(), own.y(), kSubPixels);
  };
  const auto movedTo = [&](U32 lane) { return StampVector{stamps.stamp, stamps.first, stamps.part, lane}; };

  const StampVector fragments = coarse_ ? movedTo(coarse_->toPixel(0)) : stamps;
  firstPixel_ = fragments.pixel();
  x_ = left + fragments.x();
  y_ = top + fragments.y();
  centre_ = coarse_ ? centreOf(fragments) + firstPixelToCentre() : centreOf(fragments);

  for (uint32_t part = 0; part < (coarse_ ? CoarseQuad::kParts : 1); ++part) {
    const StampVector own = coarse_ ? movedTo(coarse_->toPart(part) + stamps.lane) : stamps;
    const Bool exists = coarse_ ? coarse_->has(part) : true;
    const auto tested = [&](U32 index) { return TestedSample{index, own.covers(key, index) & exists, 0.0F}; };
    PixelVector& vector = parts_.emplace_back(
        PixelVector{part,
                    {b, work.pointer(offsetof(FragmentWork, planes)), own.pixel(), mixesStamps(key, b.lanes())},
                    centreOf(own)});
    for (uint32_t index = 0; index < key.planes.samples; ++index) vector.whole.push_back(tested(index));
    vector.alive = vector.rasterized = sample ? std::vector{tested(*sample)} : vector.whole;
  }
}

TilePixels FragmentCoverage::firstPixels() const {
  TilePixels pixels = parts_[0].pixels;
  pixels.pixel = firstPixel_;
  return pixels;
}

ScreenOffset FragmentCoverage::firstPixelToCentre() const {
  return coarse_ ? stepsOf(coarse_->extraWidth(), coarse_->extraHeight(), kHalfPixel) : ScreenOffset();
}

ScreenOffset FragmentCoverage::offsetOfSample(U32 sample) const {
  return key_.planes.samples == 1 ? ScreenOffset() : sampleOffset(state_, sample % key_.planes.samples);
}

std::vector<FragmentCoverage::Sample> FragmentCoverage::samplesOf(std::vector<TestedSample> PixelVector::*list) const {
  std::vector<Sample> samples;
  for (size_t i = 0; i < (parts_[0].*list).size(); ++i) {
    const TestedSample& first = (parts_[0].*list)[i];
    if (!coarse_) {
      samples.push_back({true, first.covered, first.index, offsetOfSample(first.index)});
      continue;
    }
    U32 covered;
    for (const PixelVector& vector : parts_) covered |= coarse_->gather((vector.*list)[i].covered, vector.part);
    for (uint32_t pixel = 0; pixel < 4; ++pixel) {
      const ScreenOffset toPixel =
          stepsOf(I32(2 * (pixel & 1)) - coarse_->extraWidth(), I32(pixel & 2) - coarse_->extraHeight(), kHalfPixel);
      samples.push_back({coarse_->has(pixel), coarse_->has(pixel) & ((covered >> coarse_->toPixel(pixel) & 1) != 0),
                         coarse_->placeInMask(pixel) * key_.planes.samples + first.index,
                         toPixel + offsetOfSample(first.index)});
    }
  }
  return samples;
}

ScreenOffset FragmentCoverage::centroidOffset() const {
  ScreenOffset offset;
  Bool isWhole = true;
  std::vector<Sample> samples = samplesOf(&PixelVector::whole);
  std::ranges::reverse(samples);
  for (const Sample& sample : samples) {
    offset = {select(sample.covered, sample.offset.x, offset.x), select(sample.covered, sample.offset.y, offset.y)};
    isWhole &= sample.covered | !sample.exists;
  }
  return {select(isWhole, F32(), offset.x), select(isWhole, F32(), offset.y)};
}

Bool FragmentCoverage::anyAlive() const {
  Bool alive = false;
  for (const Sample& sample : samplesOf(&PixelVector::alive)) alive |= sample.covered;
  return alive;
}

U32 FragmentCoverage::sampleMask(bool onlyAlive) const {
  U32 mask;
  for (const Sample& sample : samplesOf(onlyAlive ? &PixelVector::alive : &PixelVector::rasterized))
    mask |= select(sample.covered, U32(1) << sample.bit, U32(0));
  return mask;
}

Bool FragmentCoverage::isFullyCovered() const {
  const ScreenOffset extra = firstPixelToCentre();
  return holdsRectangle(triangle_, key_.parallelograms, centre_, roundToInt(extra.x) + kHalfPixel,
                        roundToInt(extra.y) + kHalfPixel);
}

U32 FragmentCoverage::spread(U32 value, const PixelVector& to) const {
  return coarse_ && !value.constant() ? coarse_->spread(value, to.part) : value;
}

Bool FragmentCoverage::spread(Bool value, const PixelVector& to) const {
  return coarse_ ? spread(select(value, U32(1), U32(0)), to) != 0 : value;
}

U32 FragmentCoverage::bitInMask(U32 sample) const {
  return coarse_ ? coarse_->placeInMask(coarse_->lane()) * key_.planes.samples + sample : sample;
}

}  // namespace pumice::rast
