// A program with a state, and all that follows from the two. A pass keeps a few, so that draws which return to an
// earlier pipeline share its constants and plans, and find them in the cache.
#pragma once

#include <cstdint>
#include <span>

#include "rasterizer/draw/program_variants.hpp"
#include "util/arena.hpp"

namespace pumice::rast {

struct DrawPlans {
  GeometryPlan geometry;
  FragmentPlan fragments;
};

class PreparedState {
 public:
  const ProgramVariants* program() const { return program_; }
  void set(const ProgramVariants& program, const GraphicsState& state);
  /// Must follow each reset of the arena, and each change of what `prepare` is given.
  void forget() { drawState_ = nullptr; }

  /// Does nothing if it has been done.
  void prepare(Device& device, const RenderTargets& targets, bool counts, bool hugeVertexBuffers, Arena& arena);

  // These need `prepare`.
  const DrawState* drawState() const { return drawState_; }
  /// Compiles the kernels that are missing.
  const DrawPlans* plansFor(Device& device, const Bindings& bindings, Arena& arena);
  const AttributeStream* streamsOf(std::span<const BufferRange, kMaxVertexBindings> buffers, Arena& arena) const;

 private:
  void describeAttributes();

  const ProgramVariants* program_ = nullptr;
  GraphicsState state_;
  const DrawState* drawState_ = nullptr;
  VertexKey vertexKey_;
  uint32_t fetched_ = 0;  ///< The locations whose attributes have a stream.
  FragmentStrategy strategy_;
  StageKeys keys_{};
  const DrawPlans* plans_ = nullptr;  ///< For `keys_`.
};

}  // namespace pumice::rast
