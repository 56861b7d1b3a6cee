#include "rasterizer/sampling/ycbcr.hpp"

namespace pumice::rast {
namespace {

using ir::F32;
using ir::U32;

constexpr uint32_t kCr = 0;
constexpr uint32_t kY = 1;
constexpr uint32_t kCb = 2;

Format partOfBlock(const Format& format, uint8_t bytes, Channel first, Channel second) {
  Format part{VK_FORMAT_UNDEFINED, Encoding::Plain, format.numeric, bytes};
  part.channels = {first, second};
  return part;
}

/// The shares of red and of blue in luma.
std::array<float, 2> lumaWeights(uint32_t model) {
  if (model == VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_709) return {0.2126F, 0.0722F};
  if (model == VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_601) return {0.299F, 0.114F};
  return {0.2627F, 0.0593F};
}

}  // namespace

std::vector<YcbcrPart> ycbcrParts(const Format& format) {
  if (format.encoding == Encoding::Interleaved422) {
    return {{partOfBlock(format, format.bytes / 2, format.channels[kY], {}), 0, false, {kY}},
            {partOfBlock(format, format.bytes, format.channels[kCb], format.channels[kCr]), 0, true, {kCb, kCr}}};
  }
  std::vector<YcbcrPart> parts{{format.plane(0), 0, false, {kY}}, {format.plane(1), 1, true, {kCb, kCr}}};
  if (format.planeCount == 3) parts.push_back({format.plane(2), 2, true, {kCr}});
  return parts;
}

Texel convertYcbcr(const Texel& texel, ImageKey key) {
  if (key.ycbcrModel == VK_SAMPLER_YCBCR_MODEL_CONVERSION_RGB_IDENTITY) return texel;

  const auto codes = static_cast<float>(uint64_t{1} << formatAt(key.format).plane(0).channels[0].bits % 64);
  const auto expand = [&](uint32_t channel, float zero, float range) {
    const F32 value(texel[channel]);
    if (key.narrowRange != 0) return fma(value, (codes - 1) * 256 / codes / range, -zero / range);
    return channel == kY ? value : value - codes / 2 / (codes - 1);
  };
  const F32 y = expand(kY, 16, 219);
  const F32 cb = expand(kCb, 128, 224);
  const F32 cr = expand(kCr, 128, 224);
  if (key.ycbcrModel == VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_IDENTITY) return {U32(cr), U32(y), U32(cb), texel[3]};

  const std::array<float, 2> weights = lumaWeights(key.ycbcrModel);
  const float redScale = 2 - 2 * weights[0];
  const float blueScale = 2 - 2 * weights[1];
  const float green = 1 - weights[0] - weights[1];
  const F32 g = fma(cb, -weights[1] * blueScale / green, fma(cr, -weights[0] * redScale / green, y));
  return {U32(fma(cr, redScale, y)), U32(g), U32(fma(cb, blueScale, y)), texel[3]};
}

}  // namespace pumice::rast
