// A sample from the outside in: levels, anisotropic taps, slices, and the quad of texels.
#include <cstddef>

#include "rasterizer/sampling/filter.hpp"
#include "rasterizer/sampling/lod.hpp"
#include "rasterizer/sampling/operation.hpp"
#include "rasterizer/sampling/ycbcr.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::I32;
using ir::U32;
using spirv::ImageDim;

static_assert(kMipmapBits == kSubTexelBits, "Filter::blendPair takes the weights of levels as if they were of texels");

std::optional<Comparison> comparisonOf(const Operation& operation) {
  if (!operation.op.compare) return std::nullopt;
  return Comparison{static_cast<VkCompareOp>(operation.samplerKey.compareOp), operation.real(spirv::kReference)};
}

/// Samples one plane of texels.
class Sampler {
 public:
  Sampler(const Operation& operation, const Format& format, Bool linear);

  const Vector& coordinates() const { return coordinates_; }
  Texel sample(const LevelChoice& choice) const;
  Texel sampleAt(const Level& level, const Vector& at) const { return filter_.finish(sampleSlices(level, at)); }
  Texel gather() const;

 private:
  VkSamplerAddressMode addressMode(uint32_t axis) const;
  bool mayBeAligned() const;
  PackedTexel loadBorder() const;
  Axis address(uint32_t axis, const Vector& at, U32 size) const;
  Footprint footprint(const Level& level, const Vector& at) const;
  Texel sampleSlice(const Level& level, const Footprint& at) const;
  Texel sampleSlices(const Level& level, const Vector& at) const;
  Texel sampleTaps(const Level& level, U32 taps, const Vector& span) const;

  const Operation& operation_;
  TexelSource source_;
  Bool linear_;
  Filter filter_;
  Vector coordinates_;
  U32 slice_;
  std::optional<U32> seamlessFace_;
  PackedTexel border_;
  bool prefetches_;
};

// Addresses are clamped in every lane, whatever it holds, hence kAnyLane.
Sampler::Sampler(const Operation& operation, const Format& format, Bool linear)
    : operation_(operation),
      source_(operation.source(format, ir::kReadOnly | ir::kAnyLane)),
      linear_(linear),
      filter_(source_.format(), linear.constant() != 0 && operation.op.action == spirv::ImageAction::Sample,
              static_cast<VkSamplerReductionMode>(operation.samplerKey.reduction), comparisonOf(operation)),
      coordinates_(operation.vector(spirv::kCoordinate)),
      prefetches_(operation.prefetches && operation.imageKey.mipmapped == 0) {
  const bool isCube = operation.op.dim == ImageDim::kCube;
  const uint32_t faces = isCube ? kCubeFaces : 1;
  if (operation.op.arrayed) {
    const F32 last = toFloat(max(I32(operation.fields().layers() / faces) - 1, 0));
    slice_ = U32(roundToInt(clamp(operation.real(spirv::kLayer), 0, last))) * faces;
  }
  if (isCube) {
    const CubeFace face(coordinates_);
    coordinates_ = face.coordinates();
    slice_ += face.index();
    if (operation.samplerKey.nonSeamless == 0) seamlessFace_ = face.index();
  }
  border_ = loadBorder();
}

VkSamplerAddressMode Sampler::addressMode(uint32_t axis) const {
  if (seamlessFace_) return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
  const SamplerKey key = operation_.samplerKey;
  return static_cast<VkSamplerAddressMode>(std::array{key.addressU, key.addressV, key.addressW}[axis]);
}

/// Whether the image could be a render target or a sprite, whose texels match pixels. For others the test would only
/// cost time.
bool Sampler::mayBeAligned() const {
  const bool hasOneLevel = operation_.imageKey.mipmapped == 0 || operation_.samplerKey.baseLevelOnly != 0;
  return operation_.effort != Effort::Least && hasOneLevel && operation_.op.dim == ImageDim::k2D &&
         !operation_.format().isCompressed() && operation_.samplerKey.anisotropic == 0;
}

/// As the format would hold it, so that it takes the same way through the filter as any texel.
PackedTexel Sampler::loadBorder() const {
  const auto hasBorder = [&](uint32_t axis) { return addressMode(axis) == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER; };
  if ((!hasBorder(0) && !hasBorder(1) && !hasBorder(2)) || operation_.asksForResidency()) return {};
  Texel color;
  for (uint32_t c = 0; c < 4; ++c) {
    color[c] = U32(operation_.samplerField(offsetof(SamplerDescriptor, border) + c * sizeof(uint32_t)));
  }
  if (operation_.movesHighWords()) {
    for (U32& word : color) word = source_.format().numeric == Numeric::Sint ? U32(I32(word) >> 31) : U32(0);
  }
  return encodeTexel(source_.format(), color);
}

Axis Sampler::address(uint32_t axis, const Vector& at, U32 size) const {
  const I32 offset(operation_.operands[spirv::kOffset + axis]);

  const bool mayPassEdge = operation_.op.action == spirv::ImageAction::Sample && filter_.averages() && !seamlessFace_;
  return addressAxis({at[axis], size, offset, addressMode(axis), operation_.samplerKey.unnormalized != 0, mayPassEdge},
                     linear_);
}

Footprint Sampler::footprint(const Level& level, const Vector& at) const {
  return {address(0, at, level.width), operation_.op.dim == ImageDim::k1D ? Axis{} : address(1, at, level.height),
          slice_, false, seamlessFace_};
}

Texel Sampler::sampleSlice(const Level& level, const Footprint& at) const {
  if (prefetches_)
    source_.prefetchBelow(level, {at.x.texels[0], at.y.texels[0], at.slice}, linear_.constant() == 0 ? 1 : 2);
  if (linear_.constant() == 0) return filter_.decode(fetchNearest(source_, level, at, border_));
  const auto quad = [&] { return fetchQuad(source_, level, at, border_); };
  const auto first = [&] { return fetchNearest(source_, level, at, border_); };
  const Texel sample = mayBeAligned() ? filter_.bilinearSkipping(operation_.b, quad, first, at.x.weight, at.y.weight)
                                      : filter_.bilinear(quad(), at.x.weight, at.y.weight);
  return filter_.fadeTo(border_, sample, at.x.coverage * at.y.coverage);
}

Texel Sampler::sampleSlices(const Level& level, const Vector& at) const {
  Footprint flat = footprint(level, at);
  if (operation_.op.dim != ImageDim::k3D) return sampleSlice(level, flat);
  const Axis z = address(2, at, level.depth);
  const auto sampleDepth = [&](uint32_t index) {
    // An image has spare rows after its last, but no spare slice, hence the minimum.
    flat.slice = z.adjacent && index == 1 ? min(z.texels[1], level.depth - 1) : z.texels[index];
    flat.sliceIsBorder = z.isBorder[index];
    return sampleSlice(level, flat);
  };
  const Texel front = sampleDepth(0);
  return linear_.constant() == 0 ? front
                                 : filter_.fadeTo(border_, filter_.mix(front, sampleDepth(1), z.weight), z.coverage);
}

Texel Sampler::sampleTaps(const Level& level, U32 taps, const Vector& span) const {
  const F32 step = 1.0F / toFloat(I32(taps));
  const F32 start = fma(step, 0.5F, -0.5F);
  const ir::Variable<F32> u(operation_.b, fma(span[0], start, coordinates_[0]));
  const ir::Variable<F32> v(operation_.b, fma(span[1], start, coordinates_[1]));
  return filter_.average(operation_.b, taps, [&] {
    const Vector at{u.get(), v.get(), 0};
    u.set(fma(span[0], step, at[0]));
    v.set(fma(span[1], step, at[1]));
    return sampleSlices(level, at);
  });
}

Texel Sampler::sample(const LevelChoice& choice) const {
  if (choice.steps) {
    return filter_.finish(filter_.blendLevels(operation_.b, *choice.steps, [&](U32 level) {
      return sampleSlices(operation_.fields().uniformLevel(level), coordinates_);
    }));
  }
  return filter_.finish(filter_.blendPair(operation_.b, choice.nextLevelWeight, [&](U32 next) {
    const Level level = operation_.fields().level(choice.level + next);
    if (choice.taps.constant() == 1) return sampleSlices(level, coordinates_);
    // The texels of the next level are twice as large, so half as many taps cover the span.
    return sampleTaps(level, (choice.taps + next) >> next, choice.tapSpan);
  }));
}

Texel Sampler::gather() const {
  const Level level = operation_.fields().level(0);
  const Quad quad = fetchQuad(source_, level, footprint(level, coordinates_), border_);
  // A gather reads the first level, so a view that hides it gives what lies out of bounds.
  const Bool isHidden = operation_.imageKey.hasMinLod != 0 ? operation_.fields().minLod() >= 1 : Bool(false);
  const auto component = [&](const PackedTexel& packed) {
    const Texel texel = filter_.decode(select(isHidden, {}, packed));
    if (operation_.op.compare) return texel[0];
    return swizzle(texel, operation_.imageKey.swizzle, source_.format())[operation_.op.component];
  };
  return {component(quad[2]), component(quad[3]), component(quad[1]), component(quad[0])};
}

/// Chroma is reconstructed implicitly: by sampling its smaller planes at the same place.
Texel sampleYcbcrPlanes(const Operation& operation) {
  const Format& format = operation.format();
  const ImageKey key = operation.imageKey;
  Texel texel{0, 0, 0, oneOf(format)};
  for (const YcbcrPart& part : ycbcrParts(format)) {
    const Sampler sampler(operation, part.format, operation.samplerKey.magLinear != 0);
    Level level = operation.fields().plane(part.plane);
    Vector at = sampler.coordinates();
    const auto subsample = [](U32& size, F32& coordinate, bool midpoint) {
      if (!midpoint) coordinate += 0.5F / toFloat(I32(size));
      size = max(size >> 1, 1);
    };
    if (part.isChroma && format.chromaShiftX != 0) subsample(level.width, at[0], key.midpointX != 0);
    if (part.isChroma && format.chromaShiftY != 0) subsample(level.height, at[1], key.midpointY != 0);
    const Texel sampled = sampler.sampleAt(level, at);
    for (uint32_t c = 0; c < part.targets.size(); ++c) {
      if (part.format.hasChannel(c)) texel[part.targets[c]] = sampled[c];
    }
  }
  return texel;
}

Texel sampleLevels(const Operation& operation) {
  const LevelChoice choice = chooseLevels(operation);
  return Sampler(operation, operation.format(), choice.linear).sample(choice);
}

}  // namespace

Texel buildSample(const Operation& operation) {
  const Format& format = operation.format();
  if (operation.op.action == spirv::ImageAction::Gather) return Sampler(operation, format, true).gather();
  const Texel sampled = format.isYcbcr() ? sampleYcbcrPlanes(operation) : sampleLevels(operation);
  const Texel texel = swizzle(sampled, operation.imageKey.swizzle, format);
  return operation.imageKey.ycbcr != 0 ? convertYcbcr(texel, operation.imageKey) : texel;
}

}  // namespace pumice::rast
