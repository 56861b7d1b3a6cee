// Sampler YCbCr conversion: a format's luma and chroma as images of their own, and the way from there to RGB.
#pragma once

#include <array>
#include <vector>

#include "rasterizer/formats/texel.hpp"
#include "rasterizer/images/descriptors.hpp"

namespace pumice::rast {

/// Channels of a YCbCr format that lie together as plain texels.
struct YcbcrPart {
  Format format;
  uint32_t plane = 0;
  bool isChroma = false;
  std::array<uint32_t, 2> targets{};  ///< Where its first and its second channel go: Cr is red, Y green and Cb blue.
};

std::vector<YcbcrPart> ycbcrParts(const Format& format);

/// Expands the range and converts the model. `texel` is already swizzled.
Texel convertYcbcr(const Texel& texel, ImageKey key);

}  // namespace pumice::rast
