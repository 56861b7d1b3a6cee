// What a queue knows while it replays commands: the bound state, the open pass and the open queries. State reaches
// the rasterizer only when a draw needs it, and only if it has changed.
#pragma once

#include <array>
#include <cstring>
#include <optional>
#include <span>

#include "rasterizer/device/memory.hpp"
#include "rasterizer/draw/render_pass.hpp"
#include "vk/commands/query_tracker.hpp"

namespace pumice::rast {
class ComputeProgram;
struct Dispatch;
}  // namespace pumice::rast

namespace pumice::vk {

class GraphicsPipeline;

class Executor {
 public:
  explicit Executor(Device& owner);

  void run(const CommandBuffer& commands);

  void bind(const GraphicsPipeline& pipeline);
  void bind(const Pipeline& computePipeline) { computePipeline_ = &computePipeline; }

  rast::Bindings& editBindings(VkPipelineBindPoint bindPoint) {
    if (bindPoint == VK_PIPELINE_BIND_POINT_COMPUTE) return computeBindings_;
    changed_.bindings = true;
    return graphicsBindings_;
  }

  void setVertexBuffer(uint32_t binding, rast::BufferRange range) {
    changed_.vertexBuffers |= assign(vertexBuffers_[binding], range);
  }

  /// `field` is a part of `state`.
  template <typename T>
  void setState(T& field, const std::type_identity_t<T>& value) {
    if (assign(field, value)) changed_.state = stateEdited_ = true;
  }

  void beginPass(const rast::PassDescription& description);
  void flushPass();
  void endPass();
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
    bool bindings = true;
    bool vertexBuffers = true;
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
  rast::Bindings& graphicsBindings_;
  rast::Bindings& computeBindings_;
  std::array<rast::BufferRange, rast::kMaxVertexBindings> vertexBuffers_;
  const GraphicsPipeline* graphicsPipeline_ = nullptr;
  const Pipeline* computePipeline_ = nullptr;
  bool stateEdited_ = false;  ///< Since the graphics pipeline was bound.
  Changes changed_;

  std::optional<rast::RenderPass> pass_;
  bool insidePass_ = false;
  uint32_t viewCount_ = 1;
  QueryTracker queries_;
};

}  // namespace pumice::vk
