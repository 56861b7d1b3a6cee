#include "kit/commands.hpp"

namespace kit {
namespace {

VkRenderingAttachmentInfo describe(const Attachment& attachment, VkClearValue clear, VkResolveModeFlagBits resolve) {
  return {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
          .imageView = attachment.image ? attachment.image->view : VK_NULL_HANDLE,
          .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
          .resolveMode = attachment.resolve ? resolve : VK_RESOLVE_MODE_NONE,
          .resolveImageView = attachment.resolve ? attachment.resolve->view : VK_NULL_HANDLE,
          .resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL,
          .loadOp = attachment.load,
          .storeOp = attachment.store,
          .clearValue = clear};
}

VkOffset3D farCorner(const Image& image, uint32_t level) {
  const VkExtent3D extent = image.extent(level);
  return {int32_t(extent.width), int32_t(extent.height), int32_t(extent.depth)};
}

}  // namespace

void Commands::beginPass(const Pass& pass) {
  std::vector<VkRenderingAttachmentInfo> colors;
  colors.reserve(pass.colors.size());
  for (const Attachment& color : pass.colors) {
    colors.push_back(describe(color, {.color = color.clear}, VK_RESOLVE_MODE_AVERAGE_BIT));
  }
  const VkRenderingAttachmentInfo depth =
      describe(pass.depth, {.depthStencil = {1, 0}}, VK_RESOLVE_MODE_SAMPLE_ZERO_BIT);
  const VkImageAspectFlags aspects = pass.depth.image ? pass.depth.image->aspects : 0;
  const Image& first = pass.depth.image ? *pass.depth.image : *pass.colors.at(0).image;
  VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                       .renderArea = {{0, 0}, {first.width, first.height}},
                       .layerCount = first.layers,
                       .colorAttachmentCount = uint32_t(colors.size()),
                       .pColorAttachments = colors.data(),
                       .pDepthAttachment = aspects & VK_IMAGE_ASPECT_DEPTH_BIT ? &depth : nullptr,
                       .pStencilAttachment = aspects & VK_IMAGE_ASPECT_STENCIL_BIT ? &depth : nullptr};
  if (pass.edit) pass.edit(info);
  const VkViewport viewport{0, 0, float(first.width), float(first.height), 0, 1};
  vkCmdSetViewport(handle_, 0, 1, &viewport);
  vkCmdSetScissor(handle_, 0, 1, &info.renderArea);
  vkCmdBeginRendering(handle_, &info);
}

void Commands::bind(const Pipeline& pipeline, const std::vector<Set>& sets) {
  bound_ = pipeline;
  vkCmdBindPipeline(handle_, pipeline.bindPoint, pipeline.handle);
  for (uint32_t index = 0; index < sets.size(); ++index) bindSet(index, sets[index]);
}

void Commands::bindSet(uint32_t index, const Set& set, std::span<const uint32_t> dynamicOffsets) {
  vkCmdBindDescriptorSets(handle_, bound_.bindPoint, bound_.layout, index, 1, &set.handle,
                          uint32_t(dynamicOffsets.size()), dynamicOffsets.data());
}

void Commands::bindVertices(const Buffer& buffer, uint32_t stream) {
  const VkDeviceSize offset = 0;
  vkCmdBindVertexBuffers(handle_, stream, 1, &buffer.handle, &offset);
}

void Commands::barrier(VkPipelineStageFlags before, VkPipelineStageFlags after) {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(handle_, before, after, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

void Commands::copy(const Buffer& from, const Image& to, ImagePart part) {
  const VkBufferImageCopy region = wholeRegion(to, part);
  vkCmdCopyBufferToImage(handle_, from.handle, to.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
}

void Commands::copy(const Image& from, const Buffer& to, ImagePart part) {
  const VkBufferImageCopy region = wholeRegion(from, part);
  vkCmdCopyImageToBuffer(handle_, from.handle, VK_IMAGE_LAYOUT_GENERAL, to.handle, 1, &region);
}

void Commands::generateMips(const Image& image) {
  for (uint32_t level = 1; level < image.levels; ++level) {
    barrier(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT);
    const VkImageBlit blit{.srcSubresource = {image.aspects, level - 1, 0, image.layers},
                           .srcOffsets = {{}, farCorner(image, level - 1)},
                           .dstSubresource = {image.aspects, level, 0, image.layers},
                           .dstOffsets = {{}, farCorner(image, level)}};
    vkCmdBlitImage(handle_, image.handle, VK_IMAGE_LAYOUT_GENERAL, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &blit,
                   VK_FILTER_LINEAR);
  }
}

void run(Device& device, const std::function<void(Commands&)>& record) {
  const VkCommandBufferAllocateInfo allocation{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                               device.commandPool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device, &allocation, &buffer), "vkAllocateCommandBuffers");
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                       .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(vkBeginCommandBuffer(buffer, &begin), "vkBeginCommandBuffer");
  Commands commands(buffer);
  record(commands);
  commands.barrier(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT);
  check(vkEndCommandBuffer(buffer), "vkEndCommandBuffer");

  const Device::Scope scope(device);
  VkFence done = device.create(vkCreateFence, vkDestroyFence, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &buffer};
  check(vkQueueSubmit(device.queue, 1, &submit, done), "vkQueueSubmit");
  check(vkWaitForFences(device, 1, &done, VK_TRUE, UINT64_MAX), "vkWaitForFences");
  vkFreeCommandBuffers(device, device.commandPool, 1, &buffer);
}

}  // namespace kit
