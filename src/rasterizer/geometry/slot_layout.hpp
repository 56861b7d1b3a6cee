// Varyings are packed: a vertex record holds only the slots that the next stage reads.
#pragma once

#include <array>
#include <cassert>
#include <cstdint>

#include "compiler/spirv/slots.hpp"
#include "util/bits.hpp"

namespace pumice::rast {

/// Linear interpolation needs each vertex's w among the varyings.
inline constexpr uint32_t kClipWSlot = spirv::slot::kPosition + 3;

/// Where the slots that pass from one stage to the next lie in a vertex's record.
class SlotLayout {
 public:
  /// Appends those of the slots that are not there yet.
  void add(const spirv::SlotSet& slots) {
    for (uint32_t slot = 0; slot < spirv::slot::kCount; ++slot) {
      if (slots[slot] && !has(slot)) places_[slot] = static_cast<uint16_t>(++words_);
    }
  }

  bool has(uint32_t slot) const { return places_[slot] != 0; }
  uint32_t offsetOf(uint32_t slot) const {
    assert(has(slot));
    return (places_[slot] - 1U) * 4;
  }
  /// Records are read and written four words at a time.
  uint32_t stride() const { return alignUp(words_, 4) * 4; }

 private:
  /// Counted in words from one, or zero. Their number is even, so that no padding spoils a hash of the layout.
  std::array<uint16_t, alignUp(spirv::slot::kCount, 2)> places_{};
  uint32_t words_ = 0;
};

}  // namespace pumice::rast
