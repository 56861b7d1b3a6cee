// The depth bounds, stencil and depth tests, for whichever kernel runs them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "rasterizer/state/graphics_state.hpp"
#include "rasterizer/tiles/tile_access.hpp"

namespace pumice::rast {

/// What has no effect is left at its default.
struct DepthStencilKey {
  struct Face {
    uint8_t compare = VK_COMPARE_OP_ALWAYS;
    uint8_t onFail = VK_STENCIL_OP_KEEP;
    uint8_t onDepthFail = VK_STENCIL_OP_KEEP;
    uint8_t onPass = VK_STENCIL_OP_KEEP;

    bool operator==(const Face&) const = default;
    bool writes() const { return (onFail | onDepthFail | onPass) != VK_STENCIL_OP_KEEP; }
  };

  uint8_t depthFormat = 0;  ///< formatIndex
  uint8_t depthCompare = VK_COMPARE_OP_ALWAYS;
  bool writesDepth = false;
  bool testsBounds = false;
  bool countsSamples = false;
  bool severalViewports = false;
  std::array<Face, 2> faces;  ///< Front, then back.

  static DepthStencilKey of(const DepthStencilState& state, VkFormat depthFormat, bool hasStencil);
  bool operator==(const DepthStencilKey&) const = default;
  bool usesDepth() const { return depthFormat != 0; }
  bool usesStencil() const { return faces[0] != Face() || faces[1] != Face(); }
  bool writesStencil() const { return faces[0].writes() || faces[1].writes(); }
  bool hasEffects() const { return writesDepth || writesStencil() || countsSamples; }
};

struct TestedSample {
  ir::U32 index;
  ir::Bool covered;
  ir::F32 depth;                            ///< Not yet clamped.
  std::optional<ir::U32> stencilReference;  ///< If the shader gives one.
};

/// Tests one sample in each lane, updates the tile, and gives the lanes that pass. `state` is the DrawState.
ir::Bool testDepthAndStencil(const DepthStencilKey& key, uint32_t samples, const Fields& state,
                             const TriangleFields& triangle, const TilePixels& pixels, const TestedSample& sample);

}  // namespace pumice::rast
