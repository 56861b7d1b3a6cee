// Draws into a set of attachments, in the manner of dynamic rendering. Draws are queued, and run when the pass is
// flushed or ended, or when the queue is full.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <memory>
#include <span>

#include "rasterizer/draw/graphics_program.hpp"
#include "rasterizer/state/draw_call.hpp"
#include "rasterizer/state/graphics_state.hpp"
#include "rasterizer/state/pass_description.hpp"

namespace pumice::rast {

struct Bindings;

/// One object serves a queue's passes one after another, and keeps its memory between them. It is for one thread.
///
/// Every argument is copied, so it need only live during the call. What the arguments point to (programs, images,
/// buffers, descriptor sets) is read as late as `end`. Any method may throw, which leaves it fit only to be destroyed.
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
  /// The draws that follow are captured, and advance the offsets, by the next flush; null ends that, as `begin` does.
  void setFeedback(TransformFeedback* feedback);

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
