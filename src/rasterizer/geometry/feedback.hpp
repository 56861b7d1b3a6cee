// Transform feedback. Jobs note their primitives in parallel; room in the buffers is then given out in order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "rasterizer/geometry/linkage.hpp"
#include "rasterizer/state/draw_call.hpp"

namespace pumice::rast {

/// Primitives of one stream, whose vertices and corners lie in the heap.
struct CapturedPrimitives {
  const Linkage* linkage;
  TransformFeedback* feedback;
  DrawCounters* counters;
  const std::byte* records;
  const uint32_t* corners;
  uint32_t count;
  uint32_t cornersEach;
  uint32_t stream;
  std::array<std::byte*, spirv::kMaxFeedbackBuffers> targets;

  /// Takes room in the buffers, and cuts `count` down to what fits.
  void place();
  void write() const;
};

}  // namespace pumice::rast
