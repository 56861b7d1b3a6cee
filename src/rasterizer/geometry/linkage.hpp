// How a program's stages pass data to each other. Each writes only what the next one, or the rasterizer, reads.
#pragma once

#include <cstdint>

#include "rasterizer/geometry/primitive_kernels.hpp"
#include "rasterizer/state/graphics_stages.hpp"

namespace pumice::rast {

struct Linkage {
  /// Throws an Error if the stages do not fit together.
  explicit Linkage(const GraphicsStages& stages);

  OutputLayout vertex;
  PatchLayout patches;
  OutputLayout evaluation;
  OutputLayout geometry;

  TessellationMode tessellation;
  const spirv::Interface* geometryShader = nullptr;
  const spirv::Shader* lastShader = nullptr;  ///< Before the rasterizer.
  /// Of the primitives that the last stage gives, or zero if the topology decides.
  uint32_t corners = 0;
  bool needsPrimitiveIds = false;  ///< For the fragment shader.
  // In any stage before the rasterizer.
  bool writesMemory = false;
  bool usesSubgroups = false;

  const OutputLayout& last() const { return geometry.isLast ? geometry : evaluation.isLast ? evaluation : vertex; }
  /// About how many primitives of work each one that is assembled makes.
  uint32_t amplification() const;
};

}  // namespace pumice::rast
