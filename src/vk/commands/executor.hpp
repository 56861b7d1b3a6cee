// What a queue knows while it replays commands: the bound state, the open pass and the open queries. State reaches
// the rasterizer only when a draw needs it, and only if it has changed.
#pragma once

#include <array>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "rasterizer/device/memory.hpp"
#include "rasterizer/draw/render_pass.hpp"
#include "vk/bind_point.hpp"
#include "vk/commands/query_tracker.hpp"

namespace pumice::rast {
class ComputeProgram;
class RayProgram;
struct Dispatch;
}  // namespace pumice::rast

namespace pumice::vk {

class OriginTracker;
class PipelineState;

class Executor {
 public:
  explicit Executor(Device& owner);
  ~Executor();

  void run(const CommandBuffer& commands);

  void bind(const Pipeline& pipeline);
  /// Null for no shader. The graphics stages are linked when a draw needs them.
  void bind(spirv::Stage stage, const Shader* shader);

  rast::Bindings& editBindings(BindPoint point) {
    bound_[point].changed = true;
    return *bound_[point].bindings;
  }

  void pushConstants(BindPoint point, uint32_t offset, std::span<const std::byte> values) {
    std::memcpy(editBindings(point).pushConstants.data() + offset, values.data(), values.size());
  }

  void setIndexBuffer(rast::BufferRange range, VkIndexType type) {
    indexBuffer_ = range;
    indexBytes_ = type == VK_INDEX_TYPE_UINT8 ? 1 : type == VK_INDEX_TYPE_UINT16 ? 2 : 4;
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

  void beginPass(const rast::PassDescription& description, const char* name);
  void flushPass();
  void endPass();
  /// For a lost device: waits for the workers to leave the draws that have been queued.
  void abandonPass() noexcept { pass_.reset(); }
  void draw(rast::DrawCall call, bool indexed);
  void clear(std::span<const VkClearAttachment> attachments, std::span<const VkClearRect> rects);
  void dispatch(const rast::Dispatch& dispatch);
  void traceRays(const VkTraceRaysIndirectCommand2KHR& command);

  void beginFeedback();
  /// Leaves the offsets in `feedback` up to date.
  void endFeedback();

  void beginQuery(QueryPool& pool, uint32_t query, uint32_t stream);
  void endQuery(QueryPool& pool, uint32_t query);
  void writeTimestamp(QueryPool& pool, uint32_t query);

  Device& device;
  rast::Device& rasterizer;
  rast::GraphicsState state;  ///< Change it through `setState`.
  rast::TransformFeedback feedback;
  bool conditionFails = false;             ///< Conditional rendering discards draws, dispatches and clears in a pass.
  std::unique_ptr<OriginTracker> origins;  ///< Null unless a tool shows names.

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

  void apply(const PipelineState& pipelineState);
  void linkShaders();
  /// Tells the rasterizer, through the bindings, where the next command comes from.
  void setOrigin(BindPoint point, const rast::Origin& origin);
  void queriesChanged();

  rast::KernelArena memory_;
  ByBindPoint<BindPointState> bound_;
  std::array<rast::BufferRange, rast::kMaxVertexBindings> vertexBuffers_;
  rast::BufferRange indexBuffer_;
  uint32_t indexBytes_ = 0;
  rast::ByStage<const Shader*> shaders_{};
  bool shadersAreBound_ = false;                            ///< In place of a graphics pipeline.
  const rast::GraphicsProgram* graphicsProgram_ = nullptr;  ///< Null while `shaders_` wait to be linked.
  const rast::ComputeProgram* computeProgram_ = nullptr;
  const rast::RayProgram* rayProgram_ = nullptr;
  /// If `state` has not changed since, so that applying it again does nothing.
  const PipelineState* applied_ = nullptr;
  Changes changed_;

  std::optional<rast::RenderPass> pass_;
  bool insidePass_ = false;
  uint32_t viewCount_ = 1;
  QueryTracker queries_;
};

}  // namespace pumice::vk
