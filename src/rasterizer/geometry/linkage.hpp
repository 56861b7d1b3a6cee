// How a program's stages pass data to each other. Each writes only what the next one, or the rasterizer, reads.
#pragma once

#include <cstdint>
#include <memory>

#include "rasterizer/geometry/primitive_kernels.hpp"
#include "rasterizer/state/graphics_stages.hpp"

namespace pumice::rast {

/// All that a stage's kernels know of the other stages. Pipelines that agree on it share those kernels.
struct StageLink {
  SlotLayout inputs;     ///< The records of the stage before, if that writes vertices.
  PatchLayout patches;   ///< For the two tessellation stages.
  OutputLayout outputs;  ///< If it writes vertices.
};

struct Linkage {
  /// Throws an Error if the stages do not fit together.
  explicit Linkage(const GraphicsStages& stages);

  ByStage<std::unique_ptr<StageLink>> links;  ///< Null for a stage that is not there.
  spirv::Stage source{};                      ///< The first stage, whose primitives the others take.
  const spirv::Shader* lastShader = nullptr;  ///< Before the rasterizer.

  TessellationMode tessellation;
  const spirv::Interface* geometryShader = nullptr;
  const spirv::Interface* taskShader = nullptr;
  const spirv::Interface* meshShader = nullptr;
  uint32_t meshVertices = 0;  ///< The most that one workgroup stores.
  /// Of the primitives that the last stage gives, or zero if the topology decides.
  uint32_t corners = 0;
  bool needsPrimitiveIds = false;  ///< For the fragment shader.
  // In any stage that runs in geometry jobs: those before the rasterizer, but for a task shader.
  bool writesMemory = false;
  bool usesSubgroups = false;

  const OutputLayout& outputsOf(spirv::Stage stage) const { return links[stage]->outputs; }
  const OutputLayout& last() const { return outputsOf(lastStage_); }
  const PatchLayout& patches() const { return links[spirv::Stage::TessControl]->patches; }
  /// About how many primitives of work each one that is assembled makes, or each workgroup of a mesh shader.
  uint32_t amplification() const;

 private:
  void append(const spirv::Shader& shader);

  spirv::Stage lastStage_{};
};

}  // namespace pumice::rast
