// The kernels of the stages that see whole primitives: tessellation control, tessellation evaluation and geometry.
#pragma once

#include <cstddef>
#include <cstdint>

#include "rasterizer/geometry/stage_builder.hpp"
#include "rasterizer/geometry/tessellator.hpp"

namespace pumice::rast {

/// The primitives that a control or geometry shader reads.
struct PrimitiveInputs {
  const std::byte* records;
  const uint32_t* corners;
  const uint32_t* ids;
  uint32_t cornersEach;
};

/// A control shader's output for one patch: its own record, which starts with the TessellationLevels, then those of
/// its vertices.
struct PatchLayout {
  SlotLayout patch;
  SlotLayout vertex;
  uint32_t vertices = 0;

  uint32_t stride() const { return patch.stride() + vertices * vertex.stride(); }
};

/// The patches go to the store's records.
struct ControlWork {
  StageWork stage;
  PrimitiveInputs inputs;
};

struct EvaluationWork {
  StageWork stage;
  const DomainPoint* points;
  const std::byte* patches;
  const uint32_t* ids;  ///< By patch.
};

/// A vertex that a geometry shader has emitted.
enum EmittedVertex : uint32_t {
  kEmittedPlace = (1 << 24) - 1,  ///< In the store, which is filled without gaps.
  kEmittedStreamShift = 24,
  kEmittedStartsStrip = 1U << 31,
};

struct GeometryShaderWork {
  StageWork stage;
  PrimitiveInputs inputs;
  uint32_t* emitted;  ///< For each invocation: how many vertices, then room for as many as it may emit.
  uint32_t stored;    ///< Advanced by the kernel.
};

/// How many fibers the control kernel needs.
uint32_t controlFibers(const PatchLayout& patches, uint32_t lanes);
ir::Function buildControlKernel(const StageSource& source, const SlotLayout& inputs, const PatchLayout& patches);
ir::Function buildEvaluationKernel(const StageSource& source, const PatchLayout& patches, const OutputLayout& outputs);
ir::Function buildGeometryKernel(const StageSource& source, const SlotLayout& inputs, const OutputLayout& outputs);

}  // namespace pumice::rast
