// ASTC's bounded integers: sequences that pack bits with trits or quints, and their scaling to a common range.
#pragma once

#include <cstdint>
#include <span>

#include "rasterizer/formats/block_decoders.hpp"

namespace pumice::rast::astc {

/// Ranges are numbered by their count of values: 2, 3, 4, 5, 6, 8, 10, 12 and so on to 256.
inline constexpr uint32_t kRanges = 21;
inline constexpr uint32_t kSmallestColorRange = 4;

uint32_t sequenceBits(uint32_t range, uint32_t count);

/// From 0 to 255.
void readColors(BitReader bits, uint32_t range, std::span<uint8_t> values);
/// From 0 to 64.
void readWeights(BitReader bits, uint32_t range, std::span<uint8_t> values);

}  // namespace pumice::rast::astc
