// From coordinates to the texels that a filter needs: address modes, borders, and the loads.
#pragma once

#include <array>
#include <optional>

#include "rasterizer/sampling/texel_source.hpp"

namespace pumice::rast {

/// Which texels a coordinate picks along one axis. Both can be read, whatever the coordinate.
struct Axis {
  std::array<ir::U32, 2> texels;
  std::array<ir::Bool, 2> isBorder;
  ir::U32 weight;     ///< Of the second texel, in its low kSubTexelBits. The other bits are to be ignored.
  ir::I32 unwrapped;  ///< The first texel before the address mode.
  VkSamplerAddressMode mode = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
  bool adjacent = false;  ///< The second texel always follows the first. Past the edge its weight is zero.
  ir::F32 coverage = 1;   ///< Of adjacent texels: the share that is theirs, and not the border's.
};

struct AxisInput {
  ir::F32 coordinate;
  ir::U32 size;
  ir::I32 offset;
  VkSamplerAddressMode mode;
  bool unnormalized = false;
  bool mayPassEdge = false;  ///< The texels are averaged, and nothing needs `unwrapped`.
};

/// In lanes that are not `linear`, the first texel is the nearest and the weight is zero.
Axis addressAxis(const AxisInput& input, ir::Bool linear);

/// Top left, top right, bottom left, bottom right.
using Quad = std::array<PackedTexel, 4>;

struct Footprint {
  Axis x;
  Axis y;
  ir::U32 slice;
  ir::Bool sliceIsBorder;
  /// If set, `slice` is this face of a cube, and texels past its edges come from the next face.
  std::optional<ir::U32> seamlessFace;
};

PackedTexel fetchNearest(const TexelSource& source, const Level& level, const Footprint& at, const PackedTexel& border);
Quad fetchQuad(const TexelSource& source, const Level& level, const Footprint& at, const PackedTexel& border);

}  // namespace pumice::rast
