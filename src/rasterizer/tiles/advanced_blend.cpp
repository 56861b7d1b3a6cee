#include "rasterizer/tiles/advanced_blend.hpp"

namespace pumice::rast {
namespace {

using ir::F32;

constexpr size_t kAlpha = 3;

/// Changes red, green and blue, and keeps alpha.
Rgba eachChannel(Rgba color, FunctionRef<F32(size_t)> channel) {
  for (size_t i = 0; i < kAlpha; ++i) color[i] = channel(i);
  return color;
}

Rgba premultiplied(const Rgba& color) {
  return eachChannel(color, [&](size_t i) { return color[i] * color[kAlpha]; });
}

/// Each channel is truly divided, so that one which equals alpha gives exactly one: several operations jump there.
Rgba unpremultiplied(const Rgba& color) {
  return eachChannel(color, [&](size_t i) { return select(color[kAlpha] == 0, F32(0), color[i] / color[kAlpha]); });
}

F32 least(const Rgba& color) { return min(min(color[0], color[1]), color[2]); }
F32 greatest(const Rgba& color) { return max(max(color[0], color[1]), color[2]); }
F32 saturation(const Rgba& color) { return greatest(color) - least(color); }
F32 luminosity(const Rgba& color) { return fma(color[0], F32(0.3F), fma(color[1], F32(0.59F), color[2] * 0.11F)); }

/// Moves the colour along the grey axis, and then towards it until it lies between zero and one.
Rgba withLuminosity(const Rgba& color, F32 wanted) {
  const Rgba moved = eachChannel(color, [&](size_t i) { return color[i] + (wanted - luminosity(color)); });
  const F32 low = least(moved);
  const F32 high = greatest(moved);
  // A grey has no distance to the axis that could shrink.
  const F32 scale = select((low < 0) & (low < wanted), wanted / (wanted - low), F32(1)) *
                    select((high > 1) & (high > wanted), (1.0F - wanted) / (high - wanted), F32(1));
  return eachChannel(moved, [&](size_t i) { return fma(moved[i] - wanted, scale, wanted); });
}

Rgba withSaturation(const Rgba& color, F32 wanted) {
  const F32 scale = select(saturation(color) > 0, wanted / saturation(color), F32(0));
  return eachChannel(color, [&](size_t i) { return (color[i] - least(color)) * scale; });
}

F32 hardLight(F32 s, F32 d) { return select(s <= 0.5F, s * d * 2, 1.0F - (1.0F - s) * (1.0F - d) * 2); }
F32 dodge(F32 s, F32 d) { return select(s < 1, min(d / (1.0F - s), F32(1)), F32(1)); }
F32 burn(F32 s, F32 d) { return select(s > 0, 1.0F - min((1.0F - d) / s, F32(1)), F32(0)); }

F32 softLight(F32 s, F32 d) {
  const F32 lighter = select(d <= 0.25F, d * polynomial(d, {3, -12, 16}), sqrt(d) - d);
  return fma(fma(s, F32(2), F32(-1)), select(s <= 0.5F, d * (1.0F - d), lighter), d);
}

F32 pinLight(F32 s, F32 d) {
  const F32 floor = fma(s, F32(2), F32(-1));
  return select(floor > d, max(floor, F32(0)), min(s * 2, d));
}

/// What is painted where both cover, for the operations that treat each channel alone.
F32 mixChannel(VkBlendOp op, F32 s, F32 d, float rounding) {
  switch (op) {
    case VK_BLEND_OP_SRC_EXT:
    case VK_BLEND_OP_SRC_OVER_EXT:
    case VK_BLEND_OP_SRC_IN_EXT:
    case VK_BLEND_OP_SRC_ATOP_EXT: return s;
    case VK_BLEND_OP_MULTIPLY_EXT: return s * d;
    case VK_BLEND_OP_SCREEN_EXT: return fma(-s, d, s + d);
    case VK_BLEND_OP_OVERLAY_EXT: return hardLight(d, s);
    case VK_BLEND_OP_DARKEN_EXT: return min(s, d);
    case VK_BLEND_OP_LIGHTEN_EXT: return max(s, d);
    case VK_BLEND_OP_COLORDODGE_EXT: return select(d <= 0, F32(0), dodge(s, d));
    case VK_BLEND_OP_COLORBURN_EXT: return select(d >= 1, F32(1), burn(s, d));
    case VK_BLEND_OP_HARDLIGHT_EXT: return hardLight(s, d);
    case VK_BLEND_OP_SOFTLIGHT_EXT: return softLight(s, d);
    case VK_BLEND_OP_DIFFERENCE_EXT: return abs(d - s);
    case VK_BLEND_OP_EXCLUSION_EXT: return fma(s * -2, d, s + d);
    case VK_BLEND_OP_INVERT_EXT: return 1.0F - d;
    case VK_BLEND_OP_INVERT_RGB_EXT: return s * (1.0F - d);
    case VK_BLEND_OP_LINEARDODGE_EXT: return min(s + d, F32(1));
    case VK_BLEND_OP_LINEARBURN_EXT: return max(s + d - 1, F32(0));
    case VK_BLEND_OP_VIVIDLIGHT_EXT: return select(s < 0.5F, burn(s * 2, d), dodge(s * 2 - 1, d));
    case VK_BLEND_OP_LINEARLIGHT_EXT: return clamp(fma(s, F32(2), d) - 1, F32(0), F32(1));
    case VK_BLEND_OP_PINLIGHT_EXT: return pinLight(s, d);
    // Colours that were given as complements stay so, though 0.75 is stored in eight bits as 0.749.
    case VK_BLEND_OP_HARDMIX_EXT: return select(s + d < 1 - rounding, F32(0), F32(1));
    default: return d;
  }
}

Rgba mix(VkBlendOp op, const Rgba& s, const Rgba& d, float rounding) {
  switch (op) {
    case VK_BLEND_OP_HSL_HUE_EXT: return withLuminosity(withSaturation(s, saturation(d)), luminosity(d));
    case VK_BLEND_OP_HSL_SATURATION_EXT: return withLuminosity(withSaturation(d, saturation(s)), luminosity(d));
    case VK_BLEND_OP_HSL_COLOR_EXT: return withLuminosity(s, luminosity(d));
    case VK_BLEND_OP_HSL_LUMINOSITY_EXT: return withLuminosity(d, luminosity(s));
    default: return eachChannel(s, [&](size_t i) { return mixChannel(op, s[i], d[i], rounding); });
  }
}

/// The regions of a pixel, as bits. Lists of their areas and colours are in the same order.
enum Region : uint32_t { kBoth = 1, kSourceOnly = 2, kDestinationOnly = 4 };

uint32_t paintedRegions(VkBlendOp op) {
  switch (op) {
    case VK_BLEND_OP_ZERO_EXT: return 0;
    case VK_BLEND_OP_SRC_IN_EXT:
    case VK_BLEND_OP_DST_IN_EXT: return kBoth;
    case VK_BLEND_OP_SRC_OUT_EXT: return kSourceOnly;
    case VK_BLEND_OP_DST_OUT_EXT: return kDestinationOnly;
    case VK_BLEND_OP_SRC_EXT:
    case VK_BLEND_OP_DST_ATOP_EXT: return kBoth | kSourceOnly;
    case VK_BLEND_OP_DST_EXT:
    case VK_BLEND_OP_SRC_ATOP_EXT:
    case VK_BLEND_OP_INVERT_EXT:
    case VK_BLEND_OP_INVERT_RGB_EXT: return kBoth | kDestinationOnly;
    case VK_BLEND_OP_XOR_EXT: return kSourceOnly | kDestinationOnly;
    default: return kBoth | kSourceOnly | kDestinationOnly;
  }
}

/// `s` and `d` are the shares of the pixel that the two colours cover.
std::array<F32, 3> regionAreas(uint32_t overlap, F32 s, F32 d) {
  const F32 both = overlap == VK_BLEND_OVERLAP_CONJOINT_EXT   ? min(s, d)
                   : overlap == VK_BLEND_OVERLAP_DISJOINT_EXT ? max(s + d - 1, F32(0))
                                                              : s * d;
  return {both, s - both, d - both};
}

/// The colours are not premultiplied, and the result is.
Rgba blendRegions(VkBlendOp op, uint32_t overlap, const Rgba& s, const Rgba& d, float rounding) {
  const std::array<F32, 3> areas = regionAreas(overlap, s[kAlpha], d[kAlpha]);
  const std::array<Rgba, 3> colors{mix(op, s, d, rounding), s, d};
  Rgba sum;
  for (size_t region = 0; region < areas.size(); ++region) {
    if ((paintedRegions(op) >> region & 1) == 0) continue;
    sum = eachChannel(sum, [&](size_t i) { return fma(colors[region][i], areas[region], sum[i]); });
    sum[kAlpha] += areas[region];
  }
  return sum;
}

/// Any channel of the other operations, whose colours and result are all premultiplied.
F32 blendWhole(VkBlendOp op, size_t channel, const Rgba& source, const Rgba& destination) {
  const F32 s = source[channel];
  const F32 d = destination[channel];
  const F32 sourceAlpha = source[kAlpha];
  const F32 destinationAlpha = destination[kAlpha];
  const F32 jointAlpha = min(sourceAlpha + destinationAlpha, F32(1));
  switch (op) {
    case VK_BLEND_OP_PLUS_EXT: return s + d;
    case VK_BLEND_OP_PLUS_CLAMPED_EXT: return min(s + d, F32(1));
    case VK_BLEND_OP_PLUS_CLAMPED_ALPHA_EXT: return min(s + d, jointAlpha);
    case VK_BLEND_OP_PLUS_DARKER_EXT: return max(jointAlpha - ((sourceAlpha - s) + (destinationAlpha - d)), F32(0));
    case VK_BLEND_OP_MINUS_EXT: return d - s;
    case VK_BLEND_OP_MINUS_CLAMPED_EXT: return max(d - s, F32(0));
    case VK_BLEND_OP_CONTRAST_EXT:
      return channel == kAlpha ? d : fma(d - destinationAlpha * 0.5F, s * 2 - sourceAlpha, destinationAlpha * 0.5F);
    case VK_BLEND_OP_INVERT_OVG_EXT:
      return fma(sourceAlpha, channel == kAlpha ? F32(1) : 1.0F - d, (1.0F - sourceAlpha) * d);
    // RED, GREEN and BLUE follow each other.
    default: return static_cast<size_t>(op - VK_BLEND_OP_RED_EXT) == channel ? s : d;
  }
}

}  // namespace

Rgba blendAdvanced(VkBlendOp op, const AdvancedBlend& mode, const Rgba& source, const Rgba& destination,
                   float rounding) {
  Rgba result;
  if (op < VK_BLEND_OP_PLUS_EXT) {
    result = blendRegions(op, mode.overlap, mode.sourcePremultiplied ? unpremultiplied(source) : source,
                          mode.destinationPremultiplied ? unpremultiplied(destination) : destination, rounding);
  } else {
    const Rgba s = mode.sourcePremultiplied ? source : premultiplied(source);
    const Rgba d = mode.destinationPremultiplied ? destination : premultiplied(destination);
    for (size_t i = 0; i < result.size(); ++i) result[i] = blendWhole(op, i, s, d);
  }
  if (!mode.destinationPremultiplied) result = unpremultiplied(result);
  if (mode.clampsResult) {
    for (F32& channel : result) channel = clamp(channel, F32(0), F32(1));
  }
  return result;
}

}  // namespace pumice::rast
