// Draws from Vulkan's structures for their arguments, which direct, indirect and generated commands share.
#pragma once

#include "util/unaligned.hpp"
#include "vk/commands/executor.hpp"

namespace pumice::vk {

inline void runDraw(Executor& executor, const VkDrawIndirectCommand& draw, uint32_t drawIndex) {
  executor.draw({draw.vertexCount, draw.firstVertex, draw.instanceCount, draw.firstInstance, 0, drawIndex}, false);
}

inline void runDraw(Executor& executor, const VkDrawIndexedIndirectCommand& draw, uint32_t drawIndex) {
  executor.draw(
      {draw.indexCount, draw.firstIndex, draw.instanceCount, draw.firstInstance, draw.vertexOffset, drawIndex}, true);
}

inline void runDraw(Executor& executor, const VkDrawMeshTasksIndirectCommandEXT& draw, uint32_t drawIndex) {
  executor.draw(
      {.count = 1, .drawIndex = drawIndex, .workgroups = {draw.groupCountX, draw.groupCountY, draw.groupCountZ}},
      false);
}

template <typename Draw>
void runDraws(Executor& executor, const std::byte* draws, uint32_t count, uint32_t stride) {
  for (uint32_t index = 0; index < count; ++index) runDraw(executor, read<Draw>(draws + size_t{index} * stride), index);
}

}  // namespace pumice::vk
