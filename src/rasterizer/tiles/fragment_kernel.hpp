// The kernel that shades a list of stamps: interpolation, the shader, any tests that could not run before, blending.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "rasterizer/device/interleaving.hpp"
#include "rasterizer/geometry/slot_layout.hpp"
#include "rasterizer/kernels/resources.hpp"
#include "rasterizer/tiles/attachment_reads.hpp"
#include "rasterizer/tiles/barycentrics.hpp"
#include "rasterizer/tiles/color_output.hpp"
#include "rasterizer/tiles/depth_stencil.hpp"

namespace pumice::rast {

struct FragmentKey {
  ResourceKey resources{};
  OrderedReads reads;
  PlaneLayout planes;
  std::array<ColorKey, kMaxColorAttachments> colors;
  DepthStencilKey tests;
  bool testsFirst = false;  ///< Before the shader.
  bool perSample = false;
  /// Sample shading is on in the pipeline. Where only the shader asks for it, inputs without Sample stay where they
  /// are.
  bool allInputsAtSample = false;
  bool alphaToCoverage = false;
  bool alphaToOne = false;
  bool smoothLines = false;
  // These two keep their defaults unless the shader can tell.
  bool parallelograms = false;
  VertexOrder vertexOrder;
  bool coarse = false;  ///< Each stamp is a CoarseQuad. It is then packed.
  /// Each quad of a vector has a stamp of its own. Otherwise a stamp is a block, whose triangle is then uniform.
  bool packed = true;
  Interleaving interleaving;  ///< With any, it cannot count samples.
};

/// No two of the stamps cover the same sample. They are padded to two whole vectors with stamps that cover none.
struct FragmentWork {
  const std::byte* heap;
  std::byte* planes;
  const std::byte* stamps;
  uint32_t stampBytes;
  int32_t tileX;
  int32_t tileY;
  uint32_t layer;
  uint32_t view;
  uint32_t samplesPassed;  ///< The result.
};

ir::Function buildFragmentKernel(const spirv::Shader& shader, const ShaderResources& resources,
                                 const SlotLayout& varyings, const FragmentKey& key, uint32_t lanes);

}  // namespace pumice::rast
