// From a fragment's colour to its attachment: blending, logic operations and write masks.
#pragma once

#include <array>
#include <cstdint>

#include "rasterizer/state/graphics_state.hpp"
#include "rasterizer/tiles/tile_access.hpp"

namespace pumice::rast {

/// What has no effect is left at its default.
struct ColorKey {
  struct Equation {
    uint8_t source = VK_BLEND_FACTOR_ONE;
    uint8_t destination = VK_BLEND_FACTOR_ZERO;
    uint8_t op = VK_BLEND_OP_ADD;

    bool operator==(const Equation&) const = default;
  };

  uint8_t writeMask = 0;  ///< All four channels, if it has all those of the format.
  uint8_t logicOp = VK_LOGIC_OP_COPY;
  Equation color;
  Equation alpha;
  uint8_t advancedOp = 0;  ///< Counted from one, which is VK_BLEND_OP_ZERO_EXT. It takes the place of the equations.
  AdvancedBlend advanced;
  uint8_t location = 0;  ///< Of the shader's output.

  static ColorKey of(const BlendState& state, uint32_t attachment, const Format& format);
  bool blends() const { return color != Equation() || alpha != Equation() || advancedOp != 0; }
  /// Whether nothing of what was in a covered sample is left.
  bool overwrites() const { return writeMask == 0xf && logicOp == VK_LOGIC_OP_COPY && !blends(); }
};

struct FragmentColor {
  Texel first;
  Texel second;  ///< For dual-source blending.
};

/// Writes one sample in the `covered` lanes. Its words lie in the planes from `firstPlane` on. `toPixels` moves a value
/// from the lanes of fragments to those of their pixels.
void writeColor(const ColorKey& key, const Format& format, const Fields& state, const FragmentColor& color,
                FunctionRef<ir::U32(ir::U32)> toPixels, const TilePixels& pixels, ir::U32 firstPlane, ir::Bool covered);

}  // namespace pumice::rast
