// The kernel that fetches and shades a list of vertices.
#pragma once

#include <array>
#include <cstdint>

#include "rasterizer/draw/graphics_state.hpp"
#include "rasterizer/geometry/vertex_output.hpp"
#include "rasterizer/kernels/resources.hpp"

namespace pumice::rast {

enum class AttributeRate : uint8_t { Vertex, Instance, DividedInstance };

struct VertexKey {
  struct Attribute {
    uint8_t format = 0;  ///< formatIndex, or zero if it is not fetched.
    AttributeRate rate = AttributeRate::Vertex;
  };

  ResourceKey resources{};
  std::array<Attribute, kMaxVertexAttributes> attributes;
};

/// The lists, and the store, have room for `count` rounded up to a whole vector, and the lists are valid that far.
struct VertexWork {
  const uint32_t* vertexIndices;
  const uint32_t* instances;  ///< Counted from the draw's first.
  uint32_t count;
  uint32_t view;
  VertexStore store;
};

/// How many locations an attribute of the format fills.
uint32_t locationsOf(VkFormat format);

ir::Function buildVertexKernel(const spirv::Shader& shader, const ShaderResources& resources,
                               const OutputLayout& layout, const VertexKey& key, uint32_t lanes);

}  // namespace pumice::rast
