#include "rasterizer/tiles/color_output.hpp"

#include <optional>

namespace pumice::rast {
namespace {

using ir::F32;
using ir::U32;

constexpr size_t kAlpha = 3;

ColorKey::Equation equationOf(VkBlendFactor source, VkBlendFactor destination, VkBlendOp op) {
  if (op == VK_BLEND_OP_MIN || op == VK_BLEND_OP_MAX) source = destination = VK_BLEND_FACTOR_ONE;
  return {static_cast<uint8_t>(source), static_cast<uint8_t>(destination), static_cast<uint8_t>(op)};
}

class Blender {
 public:
  Blender(const Format& format, const Fields& state, const FragmentColor& color, const Texel& destination) {
    const auto inRange = [&](F32 value) {
      return format.isFloat() ? value : clamp(value, F32(format.numeric == Numeric::Snorm ? -1.0F : 0.0F), F32(1.0F));
    };
    for (size_t i = 0; i < 4; ++i) {
      source_[i] = inRange(F32(color.first[i]));
      second_[i] = inRange(F32(color.second[i]));
      destination_[i] = F32(destination[i]);
      constant_[i] = inRange(state.real(offsetof(DrawState, blendConstants) + 4 * i));
    }
  }

  F32 blend(const ColorKey::Equation& equation, size_t channel) const {
    const F32 source = source_[channel];
    const F32 destination = destination_[channel];
    switch (equation.op) {
      case VK_BLEND_OP_MIN: return min(source, destination);
      case VK_BLEND_OP_MAX: return max(source, destination);
      case VK_BLEND_OP_SUBTRACT: return sum(source, -destination, equation, channel);
      case VK_BLEND_OP_REVERSE_SUBTRACT: return sum(-source, destination, equation, channel);
      default: return sum(source, destination, equation, channel);
    }
  }

 private:
  F32 sum(F32 source, F32 destination, const ColorKey::Equation& equation, size_t channel) const {
    std::optional<F32> total;
    const auto add = [&](F32 value, uint32_t factorName) {
      if (factorName == VK_BLEND_FACTOR_ZERO) return;
      if (factorName == VK_BLEND_FACTOR_ONE) {
        total = total ? value + *total : value;
      } else {
        const F32 weight = factor(factorName, channel);
        total = total ? fma(value, weight, *total) : value * weight;
      }
    };
    add(source, equation.source);
    add(destination, equation.destination);
    return total.value_or(0.0F);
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
  const VkPipelineColorBlendAttachmentState& given = state.attachments[attachment];
  uint32_t present = 0;
  for (uint32_t channel = 0; channel < 4; ++channel) present |= format.hasChannel(channel) ? 1 << channel : 0;
  const uint32_t written = (state.colorWriteEnables >> attachment & 1) != 0 ? given.colorWriteMask & present : 0;

  ColorKey key;
  if (written == 0) return key;
  key.writeMask = static_cast<uint8_t>(written == present ? 0xf : written);
  if (state.logicOpEnable) {
    if (!format.isFloat() && format.numeric != Numeric::Srgb) key.logicOp = static_cast<uint8_t>(state.logicOp);
  } else if (given.blendEnable != VK_FALSE && !format.isInteger()) {
    key.color = equationOf(given.srcColorBlendFactor, given.dstColorBlendFactor, given.colorBlendOp);
    key.alpha = equationOf(given.srcAlphaBlendFactor, given.dstAlphaBlendFactor, given.alphaBlendOp);
  }
  return key;
}

void writeColor(const ColorKey& key, const Format& format, const Fields& state, const FragmentColor& color,
                const TilePixels& pixels, U32 firstPlane, ir::Bool covered) {
  const uint32_t words = wordsOf(format);
  PackedTexel old;
  if (!key.overwrites()) {
    for (uint32_t i = 0; i < words; ++i) old.words[i] = pixels.load(firstPlane + i);
  }

  Texel texel = color.first;
  if (key.blends()) {
    const Blender blender(format, state, color, decodeTexel(format, old));
    for (size_t i = 0; i < 4; ++i) texel[i] = U32(blender.blend(i == kAlpha ? key.alpha : key.color, i));
  }
  PackedTexel fresh = encodeTexel(format, texel);
  if (key.logicOp != VK_LOGIC_OP_COPY) {
    for (uint32_t i = 0; i < words; ++i) fresh.words[i] = applyLogicOp(key.logicOp, fresh.words[i], old.words[i]);
  }
  if (key.writeMask != 0xf) fresh = mergeChannels(format, key.writeMask, fresh, old);
  for (uint32_t i = 0; i < words; ++i) pixels.store(firstPlane + i, fresh.words[i], covered);
}

}  // namespace pumice::rast
