// The kernel that fetches and shades a list of vertices.
#pragma once

#include <array>
#include <cstdint>

#include "rasterizer/geometry/stage_builder.hpp"
#include "rasterizer/state/graphics_state.hpp"

namespace pumice::rast {

enum class AttributeRate : uint8_t { Vertex, Instance, DividedInstance };

struct VertexKey {
  struct Attribute {
    uint8_t format = 0;  ///< formatIndex, or zero if it is not fetched.
    AttributeRate rate = AttributeRate::Vertex;
  };

  ResourceKey resources{};
  uint32_t hugeBuffers = 0;  ///< A vertex buffer is over ir::kLargeRange, so 32-bit offsets would wrap.
  std::array<Attribute, kMaxVertexAttributes> attributes;
};

struct VertexWork {
  StageWork stage;
  const uint32_t* vertexIndices;
  const uint32_t* instances;  ///< Counted from the draw's first.
};

/// How many locations an attribute of the format fills.
uint32_t locationsOf(VkFormat format);

ir::Function buildVertexKernel(const StageSource& source, const VertexKey& key, const OutputLayout& outputs);

}  // namespace pumice::rast
