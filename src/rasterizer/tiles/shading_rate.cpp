#include "rasterizer/tiles/shading_rate.hpp"

#include <algorithm>
#include <bit>

#include "util/unaligned.hpp"

namespace pumice::rast {
namespace {

constexpr uint32_t kCoarsestCode = 0xf;

uint32_t logarithmOf(uint32_t side) { return std::bit_width(side / 2); }

/// Of two logarithms. It never falls as either of them grows.
uint32_t combineSides(VkFragmentShadingRateCombinerOpKHR op, uint32_t a, uint32_t b) {
  switch (op) {
    case VK_FRAGMENT_SHADING_RATE_COMBINER_OP_REPLACE_KHR: return b;
    case VK_FRAGMENT_SHADING_RATE_COMBINER_OP_MIN_KHR: return std::min(a, b);
    case VK_FRAGMENT_SHADING_RATE_COMBINER_OP_MAX_KHR: return std::max(a, b);
    case VK_FRAGMENT_SHADING_RATE_COMBINER_OP_MUL_KHR: return a + b;
    default: return a;
  }
}

}  // namespace

ShadingRates::ShadingRates(const ShadingRateState& state, std::optional<uint32_t> primitiveOffset,
                           const RateAttachment& attachment)
    : ofDraw_{logarithmOf(state.size.width), logarithmOf(state.size.height)},
      combiners_(state.combiners),
      primitiveOffset_(primitiveOffset),
      attachment_(attachment.surface.data != nullptr ? &attachment : nullptr) {}

uint32_t ShadingRates::combine(uint32_t ofPrimitive, uint32_t ofAttachment) const {
  const auto side = [&](uint32_t ofDraw, uint32_t shift) {
    return combineSides(combiners_[1], combineSides(combiners_[0], ofDraw, ofPrimitive >> shift & 3),
                        ofAttachment >> shift & 3);
  };
  return (side(ofDraw_.x, 2) != 0 ? kTwoWide : 0U) | (side(ofDraw_.y, 0) != 0 ? kTwoHigh : 0U);
}

bool ShadingRates::mayBeCoarse() const {
  return combine(primitiveOffset_ ? kCoarsestCode : 0, attachment_ != nullptr ? kCoarsestCode : 0) != 0;
}

uint32_t ShadingRates::rateAt(const std::byte* heap, uint32_t triangle, uint32_t x, uint32_t y, uint32_t layer) const {
  uint32_t ofPrimitive = 0;
  if (primitiveOffset_) {
    const uint32_t provoking = reinterpret_cast<const Triangle*>(heap + triangle)->vertices[0].varyings;
    ofPrimitive = read<uint32_t>(heap + provoking + *primitiveOffset_);
  }
  if (attachment_ == nullptr) return combine(ofPrimitive, 0);
  const auto& [surface, texelSize] = *attachment_;
  x >>= logarithmOf(texelSize.width);
  y >>= logarithmOf(texelSize.height);
  if (surface.layers == 1) layer = 0;
  const bool isInside = x < surface.width && y < surface.height && layer < surface.layers;
  return combine(ofPrimitive, isInside ? read<uint8_t>(surface.at(x, y, layer)) : 0);
}

}  // namespace pumice::rast
