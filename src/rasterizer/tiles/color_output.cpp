#include "rasterizer/tiles/color_output.hpp"

#include <algorithm>

#include "rasterizer/tiles/advanced_blend.hpp"
#include "util/bits.hpp"

namespace pumice::rast {
namespace {

using ir::F32;
using ir::U32;

constexpr size_t kAlpha = 3;
constexpr uint32_t kBeforeAdvancedOps = VK_BLEND_OP_ZERO_EXT - 1;

ColorKey::Equation equationOf(VkBlendFactor source, VkBlendFactor destination, VkBlendOp op) {
  if (op == VK_BLEND_OP_MIN || op == VK_BLEND_OP_MAX) source = destination = VK_BLEND_FACTOR_ONE;
  return {static_cast<uint8_t>(source), static_cast<uint8_t>(destination), static_cast<uint8_t>(op)};
}

class Blender {
 public:
  Blender(const Format& format, const Fields& state, const FragmentColor& color, const PackedTexel& old)
      : format_(format) {
    const auto inRange = [&](F32 value) {
      return format.isFloat() ? value : clamp(value, F32(format.numeric == Numeric::Snorm ? -1.0F : 0.0F), F32(1.0F));
    };
    const Texel destination = decodeTexel(format, old);
    for (size_t i = 0; i < 4; ++i) {
      source_[i] = inRange(F32(color.first[i]));
      second_[i] = inRange(F32(color.second[i]));
      destination_[i] = F32(destination[i]);
      constant_[i] = inRange(state.real(offsetof(DrawState, blendConstants) + 4 * i));
    }
    Format codes = format;
    codes.numeric = Numeric::Uint;
    if (format.numeric == Numeric::Unorm) codes_ = decodeTexel(codes, old);
  }

  PackedTexel blend(const ColorKey& key) const {
    Texel texel;
    if (key.advancedOp != 0) {
      const auto op = static_cast<VkBlendOp>(kBeforeAdvancedOps + key.advancedOp);
      const float rounding = format_.numeric == Numeric::Unorm
                                 ? 0.5F / static_cast<float>(lowBits(std::max<uint32_t>(format_.channels[0].bits, 8)))
                                 : 0;
      const Rgba color = blendAdvanced(op, key.advanced, source_, destination_, rounding);
      return encodeTexel(format_, {U32(color[0]), U32(color[1]), U32(color[2]), U32(color[3])});
    }
    PackedTexel packed;
    for (size_t i = 0; i < 4; ++i) {
      const ColorKey::Equation& equation = i == kAlpha ? key.alpha : key.color;
      const Channel channel = format_.channels[i];
      if (format_.numeric != Numeric::Unorm) {
        texel[i] = U32(combine(equation, i, 1.0F, destination_[i]));
      } else if (channel.bits != 0) {
        packed.words[channel.offset / 32] |= blendCodes(equation, i) << channel.offset % 32;
      }
    }
    return format_.numeric == Numeric::Unorm ? packed : encodeTexel(format_, texel);
  }

 private:
  /// Blending in steps of a normalised format spares scaling the destination twice, and most of the clamping.
  U32 blendCodes(const ColorKey::Equation& equation, size_t channel) const {
    const auto greatest = static_cast<float>(lowBits(format_.channels[channel].bits));
    F32 code = combine(equation, channel, greatest, toFloat(ir::I32(codes_[channel])));
    const bool subtracts = equation.op == VK_BLEND_OP_SUBTRACT || equation.op == VK_BLEND_OP_REVERSE_SUBTRACT;
    const bool isMix =
        equation.source == VK_BLEND_FACTOR_SRC_ALPHA && equation.destination == VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA;
    if (subtracts) code = max(code, F32(0.0F));
    if (equation.op == VK_BLEND_OP_ADD && !isMix) code = min(code, F32(greatest));
    return U32(roundToInt(code));
  }

  /// The source is multiplied by `scale`, which the destination has already.
  F32 combine(const ColorKey::Equation& equation, size_t channel, float scale, F32 destination) const {
    const auto scaled = [&](F32 value) { return scale == 1 ? value : value * scale; };
    if (equation.op == VK_BLEND_OP_MIN) return min(scaled(source_[channel]), destination);
    if (equation.op == VK_BLEND_OP_MAX) return max(scaled(source_[channel]), destination);
    const F32 source = equation.op == VK_BLEND_OP_REVERSE_SUBTRACT ? -source_[channel] : source_[channel];
    if (equation.op == VK_BLEND_OP_SUBTRACT) destination = -destination;

    // A factor of zero drops its term, even if that is infinite.
    const F32 kept = equation.destination == VK_BLEND_FACTOR_ZERO ? F32(0.0F)
                     : equation.destination == VK_BLEND_FACTOR_ONE
                         ? destination
                         : destination * factor(equation.destination, channel);
    if (equation.source == VK_BLEND_FACTOR_ZERO) return kept;
    return fma(source, equation.source == VK_BLEND_FACTOR_ONE ? F32(scale) : scaled(factor(equation.source, channel)),
               kept);
  }

  F32 factor(uint32_t name, size_t channel) const {
    switch (name) {
      case VK_BLEND_FACTOR_SRC_COLOR: return source_[channel];
      case VK_BLEND_FACTOR_DST_COLOR: return destination_[channel];
      case VK_BLEND_FACTOR_SRC_ALPHA: return source_[kAlpha];
      case VK_BLEND_FACTOR_DST_ALPHA: return destination_[kAlpha];
      case VK_BLEND_FACTOR_CONSTANT_COLOR: return constant_[channel];
      case VK_BLEND_FACTOR_CONSTANT_ALPHA: return constant_[kAlpha];
      case VK_BLEND_FACTOR_SRC1_COLOR: return second_[channel];
      case VK_BLEND_FACTOR_SRC1_ALPHA: return second_[kAlpha];
      case VK_BLEND_FACTOR_SRC_ALPHA_SATURATE:
        return channel == kAlpha ? F32(1.0F) : min(source_[kAlpha], 1.0F - destination_[kAlpha]);
      // Each ONE_MINUS factor follows the one that it complements.
      default: return 1.0F - factor(name - 1, channel);
    }
  }

  const Format& format_;
  Texel codes_;
  std::array<F32, 4> source_;
  std::array<F32, 4> second_;
  std::array<F32, 4> destination_;
  std::array<F32, 4> constant_;
};

/// A VkLogicOp is its own truth table.
U32 applyLogicOp(uint32_t op, U32 source, U32 destination) {
  const std::array minterms{source & destination, source & ~destination, ~source & destination,
                            ~(source | destination)};
  U32 result;
  for (size_t i = 0; i < minterms.size(); ++i) {
    if ((op >> i & 1) != 0) result |= minterms[i];
  }
  return result;
}

}  // namespace

ColorKey ColorKey::of(const BlendState& state, uint32_t attachment, const Format& format) {
  const VkPipelineColorBlendAttachmentState given = state.attachment(attachment);
  uint32_t present = 0;
  for (uint32_t channel = 0; channel < 4; ++channel) present |= format.hasChannel(channel) ? 1 << channel : 0;
  const uint32_t written = (state.colorWriteEnables >> attachment & 1) != 0 ? given.colorWriteMask & present : 0;

  ColorKey key;
  if (written == 0) return key;
  key.writeMask = static_cast<uint8_t>(written == present ? 0xf : written);
  const bool blends = given.blendEnable != VK_FALSE && !format.isInteger();
  if (state.logicOpEnable) {
    if (!format.isFloat() && format.numeric != Numeric::Srgb) key.logicOp = static_cast<uint8_t>(state.logicOp);
  } else if (blends && isAdvanced(given.colorBlendOp)) {
    key.advancedOp = static_cast<uint8_t>(given.colorBlendOp - kBeforeAdvancedOps);
    key.advanced = state.advanced[attachment];
  } else if (blends) {
    key.color = equationOf(given.srcColorBlendFactor, given.dstColorBlendFactor, given.colorBlendOp);
    key.alpha = equationOf(given.srcAlphaBlendFactor, given.dstAlphaBlendFactor, given.alphaBlendOp);
  }
  return key;
}

void writeColor(const ColorKey& key, const Format& format, const Fields& state, const FragmentColor& color,
                FunctionRef<U32(U32)> toPixels, const TilePixels& pixels, U32 firstPlane, ir::Bool covered) {
  const uint32_t words = wordsOf(format);
  PackedTexel old;
  if (!key.overwrites()) {
    for (uint32_t i = 0; i < words; ++i) old.words[i] = pixels.load(firstPlane + i);
  }

  const auto moved = [&](Texel values) {
    std::ranges::transform(values, values.begin(), toPixels);
    return values;
  };
  PackedTexel fresh = key.blends() ? Blender(format, state, {moved(color.first), moved(color.second)}, old).blend(key)
                                   : PackedTexel{moved(encodeTexel(format, color.first).words)};
  if (key.logicOp != VK_LOGIC_OP_COPY) {
    for (uint32_t i = 0; i < words; ++i) fresh.words[i] = applyLogicOp(key.logicOp, fresh.words[i], old.words[i]);
    // A negation also sets the bits above the texel, which a later blend would read as part of its highest channel.
    if (format.bytes % 4 != 0) fresh.words[words - 1] &= static_cast<uint32_t>(lowBits(format.bytes % 4 * 8));
  }
  if (key.writeMask != 0xf) fresh = mergeChannels(format, key.writeMask, fresh, old);
  for (uint32_t i = 0; i < words; ++i) pixels.store(firstPlane + i, fresh.words[i], covered);
}

}  // namespace pumice::rast
