#include "rasterizer/sampling/filter.hpp"

#include <algorithm>
#include <limits>

#include "rasterizer/formats/compare.hpp"
#include "rasterizer/formats/packed_math.hpp"
#include "rasterizer/images/descriptors.hpp"
#include "util/bits.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::I32;
using ir::U32;

constexpr uint32_t kWeightMask = (1 << kSubTexelBits) - 1;
/// The four weights of a quad add up to exactly this.
constexpr uint32_t kWeightOne = 1 << 14;
/// What sRGB code 255 becomes in fixed point.
constexpr uint32_t kLinearOne = 255 << 7;

F32 shareOf(U32 weight) { return toFloat(I32(weight & kWeightMask)) * (1.0F / (kWeightMask + 1)); }

/// Each channel must fit a signed half word as it lies, and its largest code must come out as exactly one.
bool suitsFixedPoint(const Format& format) {
  if (format.encoding != Encoding::Plain || (format.numeric != Numeric::Unorm && format.numeric != Numeric::Srgb))
    return false;
  return std::all_of(format.channels.begin(), format.channels.end(), [](Channel channel) {
    const auto top = static_cast<float>(lowBits(channel.bits));
    return channel.bits == 0 || (channel.bits < 16 && channel.offset % 16 + channel.bits <= 16 && top * (1 / top) == 1);
  });
}

bool isSrgbChannel(const Format& format, uint32_t channel) { return format.numeric == Numeric::Srgb && channel < 3; }

/// Takes a code in the high byte of each half. A quartic from the knee on adds to a line, within 0.12 of a code.
U32 srgbToFixedPoint(U32 codes) {
  constexpr uint32_t kKnee = 10 << 8;
  const U32 t = subSaturated16(codes, inBothHalves(kKnee));
  const U32 cubic = sub16(inBothHalves(17866), mulHigh16(t, inBothHalves(4439)));
  const U32 quadratic = add16(inBothHalves(19846), mulHigh16(t, cubic));
  return add16(mulHigh16(mulHigh16(t, t), quadratic), mulHigh16(codes, inBothHalves(2537)));
}

/// Takes a channel's bits out of each half of a word, in fixed point.
U32 fieldInHalves(const Format& format, uint32_t index, U32 word) {
  const Channel channel = format.channels[index];
  const uint32_t shift = channel.offset % 16;
  if (isSrgbChannel(format, index))
    return srgbToFixedPoint(shift == 0 ? shiftLeft16(word, 8) : word & inBothHalves(0xff00));
  const U32 field = shiftRight16(word, shift);
  return shift + channel.bits == 16 ? field : field & inBothHalves(lowBits(channel.bits));
}

/// One channel of two texels, in the low and the high half of a word: the greens of the RGBA8 texels 0x44332211 and
/// 0x88776655 give 0x00660022.
U32 channelPair(const Format& format, uint32_t index, const PackedTexel& top, const PackedTexel& bottom) {
  const Channel channel = format.channels[index];
  const U32 upper = top.words[channel.offset / 32];
  const U32 lower = bottom.words[channel.offset / 32];
  const bool isLow = channel.offset % 32 < 16;
  return fieldInHalves(format, index, isLow ? (upper & UINT16_MAX) | lower << 16 : upper >> 16 | (lower & ~UINT16_MAX));
}

}  // namespace

Filter::Filter(const Format& format, bool bilinear, VkSamplerReductionMode reduction,
               const std::optional<Comparison>& comparison)
    : format_(format),
      reduction_(reduction),
      comparison_(comparison),
      fixedPoint_(bilinear && !comparison && averages() && suitsFixedPoint(format)) {
  if (comparison_ && !format.isFloat()) comparison_->reference = clamp(comparison_->reference, 0, 1);
}

Bool Filter::passes(const PackedTexel& texel) const {
  return compare(comparison_->op, comparison_->reference, F32(decodeTexel(format_, texel)[0]));
}

Texel Filter::decode(const PackedTexel& texel) const {
  Texel decoded = decodeTexel(format_, texel);
  if (comparison_) decoded[0] = U32(select(passes(texel), F32(1), F32(0)));
  return decoded;
}

// Equal texels must give their own value, and an infinite one infinity, though its difference from anything is not a
// number. Weights do both for narrow floats, whose products with them are exact.
F32 Filter::interpolate(F32 first, F32 second, F32 share) const {
  if (!isFinite() && format_.channels[0].bits <= 16) return fma(share, second, first * (1 - share));
  const F32 mixed = fma(share, second - first, first);
  return isFinite() ? mixed : select(abs(first) == std::numeric_limits<float>::infinity(), first, mixed);
}

U32 Filter::combine(U32 first, U32 second, F32 share) const {
  const U32 mixed = averages() ? U32(interpolate(F32(first), F32(second), share))
                               : extreme(format_, reduction_ == VK_SAMPLER_REDUCTION_MODE_MAX, first, second);
  return averages() && isFinite() ? mixed : select(share != 0, mixed, first);
}

Texel Filter::bilinearInFixedPoint(const Quad& quad, U32 weightX, U32 weightY) const {
  // Each word holds a column's two weights, top in the low half, and one dot product applies them to a channel pair.
  // Weights of 64 and 128 out of 256 give rows (8192, 8192), right (2048, 2048) and left (6144, 6144). The left is
  // found by subtracting, so that the four add up to kWeightOne however the right was rounded.
  constexpr uint32_t kStep = kWeightOne >> kSubTexelBits;
  const U32 rows = add16(mul16(lowByteInBothHalves(weightY), halves(-kStep, kStep)), halves(kWeightOne, 0));
  const U32 right = mulQ15(rows, shiftLeft16(lowByteInBothHalves(weightX), 15 - kSubTexelBits));
  const U32 left = sub16(rows, right);
  Texel sum;
  for (uint32_t c = 0; c < 4; ++c) {
    if (!format_.hasChannel(c)) continue;
    sum[c] = U32(toFloat(dot16(channelPair(format_, c, quad[0], quad[2]), left) +
                         dot16(channelPair(format_, c, quad[1], quad[3]), right)));
  }
  return sum;
}

Texel Filter::bilinear(const Quad& quad, U32 weightX, U32 weightY) const {
  if (fixedPoint_) return bilinearInFixedPoint(quad, weightX, weightY);
  if (!comparison_) {
    return mix(mix(decode(quad[0]), decode(quad[1]), weightX), mix(decode(quad[2]), decode(quad[3]), weightX), weightY);
  }
  const F32 right = shareOf(weightX);
  const auto row = [&](uint32_t first) {
    const F32 left = select(passes(quad[first]), 1 - right, 0);
    return Texel{U32(select(passes(quad[first + 1]), left + right, left))};
  };
  return mix(row(0), row(2), weightY);
}

// A pass over the screen samples at the centres of texels, along one axis or both. Leaving a texel out is exact because
// a weight of zero gives the other texel's own bits, in `combine` and in fixed point.
Texel Filter::bilinearSkipping(ir::Builder& b, FunctionRef<Quad()> quad, FunctionRef<PackedTexel()> first, U32 weightX,
                               U32 weightY) const {
  const auto anyLaneHas = [&](U32 weight) { return anyMay(isActive(b) & ((weight & kWeightMask) != 0)); };
  if (comparison_) return bilinear(quad(), weightX, weightY);
  const TexelVariable sample(b, {}, channels());
  const auto whole = [&] { sample.set(bilinear(quad(), weightX, weightY)); };
  const auto topRow = [&] {
    const Quad texels = quad();
    sample.set(mix(decode(texels[0]), decode(texels[1]), weightX));
  };
  // In fixed point the two rows are filtered at once.
  const auto between = [&] { fixedPoint_ ? whole() : when(anyLaneHas(weightY), whole, topRow); };
  when(anyLaneHas(weightX | weightY), between,
       [&] { sample.set(fixedPoint_ ? inFixedPoint(first()) : decode(first())); });
  return sample.get();
}

Texel Filter::inFixedPoint(const PackedTexel& texel) const {
  Texel weighed;
  for (uint32_t c = 0; c < 4; ++c) {
    if (!format_.hasChannel(c)) continue;
    // Channels that lie alike in the two halves, as red and blue do, are worked out together.
    const Channel channel = format_.channels[c];
    const U32 field = fieldInHalves(format_, c, texel.words[channel.offset / 32]);
    weighed[c] = U32(toFloat(dot16(field, kWeightOne << (channel.offset & 16))));
  }
  return weighed;
}

Texel Filter::mix(const Texel& first, const Texel& second, U32 weight) const {
  const F32 share = shareOf(weight);
  Texel mixed;
  for (uint32_t c = 0; c < channels(); ++c) mixed[c] = combine(first[c], second[c], share);
  return mixed;
}

Texel Filter::fadeTo(const PackedTexel& border, const Texel& sample, F32 coverage) const {
  if (coverage.constant()) return sample;
  const Texel outside = fixedPoint_ ? bilinear({border, border, border, border}, 0, 0) : decode(border);
  Texel faded;
  for (uint32_t c = 0; c < channels(); ++c) {
    const F32 rest = fma(-coverage, F32(outside[c]), F32(outside[c]));
    const F32 sum = fma(coverage, F32(sample[c]), rest);
    faded[c] = U32(isFinite() ? sum : select(coverage != 0, sum, rest));
  }
  return faded;
}

uint32_t Filter::channels() const {
  uint32_t count = 4;  // Up to the last that is there: A8_UNORM has no other.
  while (count != 0 && !format_.hasChannel(count - 1)) --count;
  return count;
}

Texel Filter::average(ir::Builder& b, U32 count, FunctionRef<Texel()> tap) const {
  const TexelVariable mean(b, {}, channels());
  repeat(b, 0, 1, [&](U32 index) {
    const Texel next = tap();
    const F32 share = 1.0F / toFloat(I32(index) + 1);
    Texel texel = mean.get();
    for (uint32_t c = 0; c < channels(); ++c) {
      const U32 before = averages() ? texel[c] : select(index == 0, next[c], texel[c]);
      texel[c] = select(index < count, combine(before, next[c], share), before);
    }
    mean.set(texel);
    return anyMay(isActive(b) & (index + 1 < count));
  });
  return mean.get();
}

Texel Filter::blendPair(ir::Builder& b, U32 weight, FunctionRef<Texel(U32)> tap) const {
  if (weight.constant() == 0) return tap(0);
  const F32 secondShare = shareOf(weight);
  const ir::Variable<F32> pendingShare(b, secondShare);
  const ir::Variable<F32> nextShare(b, 1 - secondShare);
  const TexelVariable blended(b, {}, channels());
  repeat(b, 0, 1, [&](U32 index) {
    const Texel next = tap(index);
    const F32 share = nextShare.get();
    Texel texel = blended.get();
    for (uint32_t c = 0; c < channels(); ++c) {
      const U32 sum = averages() ? U32(fma(share, F32(next[c]), F32(texel[c])))
                                 : select(index == 0, next[c], combine(texel[c], next[c], share));
      texel[c] = isFinite() ? sum : select(share != 0, sum, texel[c]);
    }
    blended.set(texel);
    const F32 pending = pendingShare.get();
    nextShare.set(pending);
    pendingShare.set(0);
    return anyMay(isActive(b) & (pending != 0));
  });
  return blended.get();
}

// A lane gives no share to the levels that only others want. The lowest level is found by branches, which the processor
// predicts from the vectors before, so it loads texels while it still works out the level of detail.
Texel Filter::blendLevels(ir::Builder& b, U32 steps, FunctionRef<Texel(U32)> tap) const {
  const ir::Variable<U32> lowest(b);
  repeat(b, 0, 1, [&](U32 candidate) {
    lowest.set(candidate);
    return !anyMay(isActive(b) & (I32(steps) < I32((candidate + 1) << kMipmapBits)));
  });
  const F32 position = toFloat(I32(steps)) * (1.0F / (1 << kMipmapBits));
  const TexelVariable blended(b, {}, channels());
  repeat(b, lowest.get(), 1, [&](U32 level) {
    const Texel next = tap(level);
    const F32 ahead = position - toFloat(I32(level));
    const F32 share = max(1 - abs(ahead), 0);
    Texel texel = blended.get();
    for (uint32_t c = 0; c < channels(); ++c) texel[c] = U32(fma(share, F32(next[c]), F32(texel[c])));
    blended.set(texel);
    return anyMay(isActive(b) & (ahead > 0));
  });
  return blended.get();
}

Texel Filter::finish(const Texel& blended) const {
  Texel texel{0, 0, 0, oneOf(format_)};
  for (uint32_t c = 0; c < 4; ++c) {
    if (!format_.hasChannel(c)) continue;
    const auto top = static_cast<float>(isSrgbChannel(format_, c) ? kLinearOne : lowBits(format_.channels[c].bits));
    texel[c] = fixedPoint_ ? U32(F32(blended[c]) * (1 / top / kWeightOne)) : blended[c];
  }
  return texel;
}

}  // namespace pumice::rast
