// Recording and submitting. Commands converts to a VkCommandBuffer, so vkCmd* functions mix with its own.
#pragma once

#include <vector>

#include "kit/pipelines.hpp"

namespace kit {

struct Attachment {
  const Image* image = nullptr;
  VkAttachmentLoadOp load = VK_ATTACHMENT_LOAD_OP_CLEAR;
  VkAttachmentStoreOp store = VK_ATTACHMENT_STORE_OP_STORE;
  VkClearColorValue clear{};       // Depth is cleared to 1 and stencil to 0.
  const Image* resolve = nullptr;  // Colour is averaged; depth and stencil take sample 0.
};

struct Pass {
  std::vector<Attachment> colors;
  Attachment depth;
  std::function<void(VkRenderingInfo&)> edit;
};

class Commands {
 public:
  explicit Commands(VkCommandBuffer handle) : handle_(handle) {}

  operator VkCommandBuffer() const { return handle_; }  // For vkCmd* functions.

  // Begins dynamic rendering, with the viewport and the scissor on the whole of the first attachment.
  void beginPass(const Pass& pass);
  void endPass() { vkCmdEndRendering(handle_); }

  void bind(const Pipeline& pipeline, const std::vector<Set>& sets = {});
  // Sets and push constants go to the layout of the pipeline that was bound last.
  void bindSet(uint32_t index, const Set& set, std::span<const uint32_t> dynamicOffsets = {});
  template <class T>
  void push(const T& constants) {
    vkCmdPushConstants(handle_, bound_.layout, VK_SHADER_STAGE_ALL, 0, sizeof(T), &constants);
  }
  void bindVertices(const Buffer& buffer, uint32_t stream = 0);

  // All writes of the earlier stages become visible to the later ones.
  void barrier(VkPipelineStageFlags before = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
               VkPipelineStageFlags after = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);

  void copy(const Buffer& from, const Image& to, ImagePart part = {});
  void copy(const Image& from, const Buffer& to, ImagePart part = {});
  // Fills each level from the one before, by linear blits.
  void generateMips(const Image& image);

 private:
  VkCommandBuffer handle_;
  Pipeline bound_;
};

// Records a command buffer, submits it and waits. Its writes are then visible to the host and to later work.
void run(Device& device, const std::function<void(Commands&)>& record);

}  // namespace kit
