// What a queue knows while it replays commands: the bound state, the open pass and the open queries. State reaches
// the rasterizer only when a draw needs it, and only if it has changed.
#pragma once

#include <array>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include "rasterizer/device/memory.hpp"
#include "rasterizer/draw/render_pass.hpp"
#include "vk/bind_point.hpp"
#include "vk/commands/query_tracker.hpp"

namespace pumice::rast {
class ComputeProgram;
struct Dispatch;
}  // namespace pumice::rast

namespace pumice::vk {

class PipelineState;

class Executor {
 public:
  explicit Executor(Device& owner);

  void run(const CommandBuffer& commands);

  // Shaders and static state arrive apart, since the one need not come with the other.
  void apply(const PipelineState& pipelineState);
  void bind(const rast::GraphicsProgram& program) {
    changed_.state |= std::exchange(graphicsProgram_, &program) != &program;
  }
  void bind(rast::ComputeProgram& program) { computeProgram_ = &program; }

  rast::Bindings& editBindings(BindPoint point) {
    bound_[point].changed = true;
    return *bound_[point].bindings;
  }

  void setVertexBuffer(uint32_t binding, rast::BufferRange range) {
    changed_.vertexBuffers |= assign(vertexBuffers_[binding], range);
  }

  /// `field` is a part of `state`.
  template <typename T>
  void setState(T& field, const std::type_identity_t<T>& value) {
    if (!assign(field, value)) return;
    changed_.state = true;
    applied_ = nullptr;
  }

  void beginPass(const rast::PassDescription& description);
  void flushPass();
  void endPass();
  /// For a lost device: waits for the workers to leave the draws that have been queued.
  void abandonPass() noexcept { pass_.reset(); }
  void draw(rast::DrawCall call, bool indexed);
  void clear(std::span<const VkClearAttachment> attachments, std::span<const VkClearRect> rects);
  void dispatch(const rast::Dispatch& dispatch);

  void beginFeedback();
  /// Leaves the offsets in `feedback` up to date.
  void endFeedback();

  void beginQuery(QueryPool& pool, uint32_t query, uint32_t stream);
  void endQuery(QueryPool& pool, uint32_t query);
  void writeTimestamp(QueryPool& pool, uint32_t query);

  Device& device;
  rast::Device& rasterizer;
  rast::GraphicsState state;  ///< Change it through `setState`.
  rast::BufferRange indexBuffer;
  uint32_t indexBytes = 0;
  rast::TransformFeedback feedback;
  bool conditionFails = false;  ///< Conditional rendering discards draws, dispatches and clears in a pass.

 private:
  struct Changes {
    bool state = true;
    bool vertexBuffers = true;
  };

  struct BindPointState {
    rast::Bindings* bindings = nullptr;
    bool changed = true;  ///< Since the rasterizer last took a copy.
  };

  /// Whether any byte changed.
  template <typename T>
  static bool assign(T& target, const T& value) {
    if (std::memcmp(static_cast<const void*>(&target), static_cast<const void*>(&value), sizeof(T)) == 0) return false;
    target = value;
    return true;
  }

  void queriesChanged();

  rast::KernelArena memory_;
  ByBindPoint<BindPointState> bound_;
  std::array<rast::BufferRange, rast::kMaxVertexBindings> vertexBuffers_;
  const rast::GraphicsProgram* graphicsProgram_ = nullptr;
  rast::ComputeProgram* computeProgram_ = nullptr;
  const PipelineState* applied_ =
      nullptr;  ///< If `state` has not changed since, so that applying it again does nothing.
  Changes changed_;

  std::optional<rast::RenderPass> pass_;
  bool insidePass_ = false;
  uint32_t viewCount_ = 1;
  QueryTracker queries_;
};

}  // namespace pumice::vk
