// Draws into a set of attachments, in the manner of dynamic rendering. Draws are queued, and run when the pass is
// flushed or ended, or when the queue is full.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "rasterizer/draw/graphics_program.hpp"
#include "rasterizer/draw/graphics_state.hpp"
#include "rasterizer/images/image.hpp"

namespace pumice::rast {

struct Bindings;

struct Attachment {
  Surface surface;     ///< Without data if unused.
  bool clear = false;  ///< Otherwise its contents are loaded.
  bool store = true;   ///< False lets the end of the pass leave the render area undefined.
  VkClearValue clearValue{};
  Surface resolveSurface;
  VkResolveModeFlagBits resolveMode = VK_RESOLVE_MODE_NONE;
};

struct PassDescription {
  VkRect2D area{};
  uint32_t layers = 1;  ///< Ignored with a view mask.
  uint32_t viewMask = 0;
  std::array<Attachment, kMaxColorAttachments> colors;
  Attachment depth;
  Attachment stencil;
};

/// Null, with no size, reads as zeros.
struct BufferRange {
  const void* data = nullptr;
  uint64_t size = 0;
};

struct DrawCall {
  uint32_t count = 0;  ///< Of vertices, or of indices.
  uint32_t first = 0;
  uint32_t instanceCount = 1;
  uint32_t firstInstance = 0;
  int32_t vertexOffset = 0;
  uint32_t drawIndex = 0;
  uint32_t indexBytes = 0;  ///< 1, 2 or 4, or 0 if the draw is not indexed.
  BufferRange indices;
};

/// What queries count. It only ever grows: a query is the difference of two readings.
struct DrawCounters {
  uint64_t samplesPassed = 0;
  uint64_t primitivesGenerated = 0;
  /// Element n belongs to bit n of VkQueryPipelineStatisticFlagBits.
  std::array<uint64_t, 10> statistics{};
};

/// One object serves a queue's passes one after another, and keeps its memory between them. It is for one thread.
///
/// Every argument is copied, so it need only live during the call. What the arguments point to (programs, images,
/// buffers, descriptor sets) is read as late as `end`. Any method may throw; `begin` starts afresh after that.
class RenderPass {
 public:
  explicit RenderPass(Device& device);
  ~RenderPass();

  void begin(const PassDescription& description);

  // Each of these must be set after `begin` and before the first draw, and stays until it is set again. Setting one
  // costs more than a draw does, so leave alone what has not changed.
  void setState(const GraphicsProgram& program, const GraphicsState& state);
  void setBindings(const Bindings& bindings);
  void setVertexBuffers(std::span<const BufferRange, kMaxVertexBindings> buffers);

  /// The draws that follow add to `counters`, by the next flush; null turns counting off, as `begin` does. With a
  /// view mask, they add the sum over all views.
  void setCounters(DrawCounters* counters);

  void draw(const DrawCall& call);
  void clear(std::span<const VkClearAttachment> attachments, std::span<const VkClearRect> rects);

  /// Finishes all that is queued, and leaves the attachments' memory up to date. For barriers and queries.
  void flush();
  /// Flushes, and resolves.
  void end();

 private:
  class Recorder;
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace pumice::rast
