// Device-generated commands. The queue reads the sequences when it reaches them, and does for each token what the
// recorded command would do. So there is nothing to preprocess.
#include <algorithm>

#include "rasterizer/compute/compute_program.hpp"
#include "util/bits.hpp"
#include "vk/buffer.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/draw.hpp"
#include "vk/indirect_commands.hpp"
#include "vk/limits.hpp"

namespace pumice::vk {
namespace {

using Token = IndirectCommandsLayout::Token;

/// Direct3D's view of an index buffer is laid out as Vulkan's, with a format in place of the type.
constexpr uint32_t kDxgiFormatR32Uint = 42;

/// The index comes from a shader, which may have got it wrong.
template <typename T>
const T& slotOf(const std::vector<const T*>& slots, uint32_t index) {
  if (index >= slots.size() || slots[index] == nullptr)
    fail("a generated command names slot ", index, " of its execution set, which is empty");
  return *slots[index];
}

class Generator {
 public:
  explicit Generator(const VkGeneratedCommandsInfoEXT& info)
      : layout_(*from(info.indirectCommandsLayout)),
        set_(from(info.indirectExecutionSet)),
        sequences_(bytesAt(info.indirectAddress)),
        count_(bytesAt(info.sequenceCountAddress)),
        maxCount_(info.maxSequenceCount),
        maxDraws_(info.maxDrawCount) {}

  void operator()(Executor& executor) const {
    if (executor.conditionFails) return;
    const uint32_t count = count_ != nullptr ? std::min(maxCount_, read<uint32_t>(count_)) : maxCount_;
    for (uint32_t index = 0; index < count && !executor.rasterizer.cancelled(); ++index) {
      const std::byte* sequence = sequences_ + size_t{index} * layout_.stride;
      for (const Token& token : layout_.tokens) run(executor, token, sequence + token.offset, index);
    }
  }

 private:
  void run(Executor& executor, const Token& token, const std::byte* data, const uint32_t sequence) const {
    switch (token.type) {
      case VK_INDIRECT_COMMANDS_TOKEN_TYPE_EXECUTION_SET_EXT: return bindFromSet(executor, token, data);
      case VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_CONSTANT_EXT:
        return executor.pushConstants(layout_.bindPoint, token.constants.offset, {data, token.constants.size});
      case VK_INDIRECT_COMMANDS_TOKEN_TYPE_SEQUENCE_INDEX_EXT:
        return executor.pushConstants(layout_.bindPoint, token.constants.offset,
                                      std::as_bytes(std::span(&sequence, 1)));
      case VK_INDIRECT_COMMANDS_TOKEN_TYPE_INDEX_BUFFER_EXT: return bindIndices(executor, token, data);
      case VK_INDIRECT_COMMANDS_TOKEN_TYPE_VERTEX_BUFFER_EXT: return bindVertices(executor, token, data);
      case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_EXT: return runDraws<VkDrawIndirectCommand>(executor, data, 1, 0);
      case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_INDEXED_EXT:
        return runDraws<VkDrawIndexedIndirectCommand>(executor, data, 1, 0);
      case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_COUNT_EXT: return drawMany<VkDrawIndirectCommand>(executor, data);
      case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_INDEXED_COUNT_EXT:
        return drawMany<VkDrawIndexedIndirectCommand>(executor, data);
      case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_MESH_TASKS_EXT:
        return runDraws<VkDrawMeshTasksIndirectCommandEXT>(executor, data, 1, 0);
      case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_MESH_TASKS_COUNT_EXT:
        return drawMany<VkDrawMeshTasksIndirectCommandEXT>(executor, data);
      case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DISPATCH_EXT: {
        const auto groups = read<VkDispatchIndirectCommand>(data);
        return executor.dispatch({{}, {groups.x, groups.y, groups.z}});
      }
      case VK_INDIRECT_COMMANDS_TOKEN_TYPE_TRACE_RAYS2_EXT:
        return executor.traceRays(read<VkTraceRaysIndirectCommand2KHR>(data));
      default: fail("indirect command token ", static_cast<uint32_t>(token.type), " is not supported");
    }
  }

  /// Shaders take one index for each stage, in the order of their bits.
  void bindFromSet(Executor& executor, const Token& token, const std::byte* data) const {
    if (token.shaderStages == 0) return executor.bind(slotOf(set_->pipelines, read<uint32_t>(data)));
    for (const uint32_t bit : SetBits(token.shaderStages)) {
      executor.bind(stageOf(static_cast<VkShaderStageFlagBits>(1U << bit)),
                    &slotOf(set_->shaders, read<uint32_t>(data)));
      data += sizeof(uint32_t);
    }
  }

  static rast::BufferRange rangeAt(VkDeviceAddress address, uint32_t bytes) {
    return {bytesAt(address), address != 0 ? bytes : 0};
  }

  static void bindIndices(Executor& executor, const Token& token, const std::byte* data) {
    auto view = read<VkBindIndexBufferIndirectCommandEXT>(data);
    if (token.hasDxgiFormat)
      view.indexType = view.indexType == kDxgiFormatR32Uint ? VK_INDEX_TYPE_UINT32 : VK_INDEX_TYPE_UINT16;
    executor.setIndexBuffer(rangeAt(view.bufferAddress, view.size), view.indexType);
  }

  static void bindVertices(Executor& executor, const Token& token, const std::byte* data) {
    const auto view = read<VkBindVertexBufferIndirectCommandEXT>(data);
    executor.setVertexBuffer(token.vertexBinding, rangeAt(view.bufferAddress, view.size));
    executor.setState(executor.state.vertexStrides[token.vertexBinding], view.stride);
  }

  template <typename Draw>
  void drawMany(Executor& executor, const std::byte* data) const {
    const auto list = read<VkDrawIndirectCountIndirectCommandEXT>(data);
    runDraws<Draw>(executor, bytesAt(list.bufferAddress), std::min(list.commandCount, maxDraws_), list.stride);
  }

  const IndirectCommandsLayout& layout_;
  const IndirectExecutionSet* set_;
  const std::byte* sequences_;
  const std::byte* count_;  ///< Null if all `maxCount_` are run.
  uint32_t maxCount_;
  uint32_t maxDraws_;
};

}  // namespace

/// No memory is used, but applications make a buffer of this size, which must not be zero.
void api::getGeneratedCommandsMemoryRequirements(Device& /*device*/,
                                                 const VkGeneratedCommandsMemoryRequirementsInfoEXT* /*info*/,
                                                 VkMemoryRequirements2* requirements) {
  requirements->memoryRequirements = {kMemoryAlignment, kMemoryAlignment, kMemoryTypeBits};
}

void api::cmdPreprocessGeneratedCommands(CommandBuffer& /*commands*/, const VkGeneratedCommandsInfoEXT* /*info*/,
                                         CommandBuffer* /*state*/) {}

void api::cmdExecuteGeneratedCommands(CommandBuffer& commands, VkBool32 /*isPreprocessed*/,
                                      const VkGeneratedCommandsInfoEXT* info) {
  commands.record(CommandBuffer::kUnbounded, Generator(*info));
}

}  // namespace pumice::vk
