// One thread's way from a piece of a draw to bin entries: assemble, shade, set up.
#pragma once

#include <cstdint>
#include <optional>

#include "compiler/backend/kernel.hpp"
#include "rasterizer/device/memory.hpp"
#include "rasterizer/draw/draw_call.hpp"
#include "rasterizer/geometry/assembly.hpp"
#include "rasterizer/geometry/bins.hpp"
#include "rasterizer/geometry/primitive_setup.hpp"

namespace pumice::rast {

/// The kernels that a draw's geometry runs through.
struct GeometryPlan {
  const backend::Kernel* vertex = nullptr;
  const backend::Kernel* setup = nullptr;
  const OutputLayout* outputs = nullptr;
  bool needsPrimitiveIds = false;
};

struct GeometryDraw {
  DrawConstants constants;
  DrawCall call;
  const GeometryPlan* plan;
};

/// A piece of a draw that is shaded at once: some primitives of some instances, in one view.
struct Segment {
  DrawRange range;
  uint32_t firstInstance = 0;
  uint32_t instances = 1;
  std::optional<uint32_t> view;
};

class GeometryWorker {
 public:
  explicit GeometryWorker(GeometryHeap& heap) : cursor_(heap), binner_(cursor_) {}

  HeapCursor& cursor() { return cursor_; }
  Binner& binner() { return binner_; }

  /// Throws GeometryHeap::Full.
  void run(const GeometryDraw& draw, const Segment& segment, uint32_t layers, DrawCounters& counters);

 private:
  const void* prepare(const backend::Kernel& kernel, const GeometryDraw& draw);
  VertexStore allocateVertices(const OutputLayout& layout, uint32_t count);

  HeapCursor cursor_;
  Binner binner_;
  Assembler assembler_;
  KernelArena scratch_;
};

}  // namespace pumice::rast
