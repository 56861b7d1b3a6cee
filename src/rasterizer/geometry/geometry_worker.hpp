// One thread's way from a piece of a draw to bin entries: assemble, shade stage by stage, capture, set up.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/backend/kernel.hpp"
#include "rasterizer/device/memory.hpp"
#include "rasterizer/geometry/assembly.hpp"
#include "rasterizer/geometry/binner.hpp"
#include "rasterizer/geometry/feedback.hpp"
#include "rasterizer/geometry/linkage.hpp"
#include "rasterizer/geometry/mesh_kernels.hpp"
#include "rasterizer/geometry/primitive_setup.hpp"
#include "rasterizer/state/draw_call.hpp"

namespace pumice::rast {

/// The kernels that a draw's geometry runs through.
struct GeometryPlan {
  const Linkage* linkage = nullptr;
  ByStage<const backend::Kernel*> stages{};
  const backend::Kernel* setup = nullptr;
};

struct GeometryDraw {
  DrawConstants constants;
  DrawCall call;
  const GeometryPlan* plan;
  TransformFeedback* feedback;
  DrawCounters* counters;
};

/// A piece of a draw that is shaded at once: some primitives of some instances, in one view.
struct Segment {
  DrawRange range;
  uint32_t firstInstance = 0;
  uint32_t instances = 1;
  std::optional<uint32_t> view;
  /// For a mesh shader. The range is then of workgroups, and runs on from this grid into those that follow it.
  const MeshGrid* grids = nullptr;
};

/// What a job's segments leave. It takes effect only once the jobs before it have fitted in the heap too.
struct GeometryResults {
  JobRuns runs;
  std::vector<CapturedPrimitives> captured;
  /// For each change of counters among its draws, what has been counted.
  std::vector<std::pair<DrawCounters*, DrawCounters>> counted;
};

class GeometryWorker {
 public:
  explicit GeometryWorker(GeometryHeap& heap) : cursor_(heap), binner_(cursor_) {}

  HeapCursor& cursor() { return cursor_; }
  Binner& binner() { return binner_; }

  void beginJob(const TileGrid& grid, GeometryResults& results);
  /// Throws GeometryHeap::Full.
  void run(const GeometryDraw& draw, const Segment& segment);

 private:
  bool has(spirv::Stage stage) const { return draw_->plan->stages[stage] != nullptr; }
  void runKernel(spirv::Stage stage, void* work, uint64_t invocations);
  StageWork allocateVertices(const OutputLayout& layout, uint32_t count, uint32_t vertices, Arena& scratch);
  void keepVertices(const OutputLayout& layout, uint32_t count);
  const uint32_t* numberPrimitives(uint32_t perInstance);

  /// The source of primitives for a draw of vertices. All that follows takes its primitives from any source.
  Primitives shadeVertices(const Segment& segment);
  /// The source of primitives for a draw of meshes.
  Primitives shadeMeshes(const Segment& segment);
  void tessellatePatches(const Primitives& patches);
  void evaluate(const std::byte* patches, const uint32_t* patchIds);
  void shadePrimitives(const Primitives& primitives);
  void assembleEmitted(const GeometryShaderWork& work, uint32_t stream);
  void finish(const Primitives& primitives, uint32_t stream);

  HeapCursor cursor_;
  Binner binner_;
  Assembler assembler_;
  TessellatedPatches tessellated_;
  std::vector<uint32_t> tessellatedIds_;
  /// For what lasts as long as a segment, a batch of tessellated patches, and a batch of geometry shader invocations.
  KernelArena segmentScratch_;
  KernelArena evaluationScratch_;
  KernelArena emissionScratch_;

  GeometryResults* results_ = nullptr;
  uint32_t layers_ = 0;
  const GeometryDraw* draw_ = nullptr;
  const Linkage* linkage_ = nullptr;
  std::optional<uint32_t> view_;
  ByStage<void*> tables_{};
  DrawCounters* counters_ = nullptr;
  DrawCounters unwanted_;
};

}  // namespace pumice::rast
