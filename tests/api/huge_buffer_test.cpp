// The largest storage buffer range, whose last vectors lie where 32-bit offsets wrap.
#include <numeric>
#include <optional>

#include "harness.hpp"

namespace api {
namespace {

/// Unlike makeBuffer it touches no page, so the buffer costs next to nothing.
std::optional<Buffer> makeUntouchedBuffer(Gpu& gpu, VkDeviceSize size) {
  Buffer buffer{.size = size};
  buffer.handle = gpu.create(
      vkCreateBuffer, vkDestroyBuffer,
      VkBufferCreateInfo{
          .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT});
  VkMemoryRequirements requirements;
  vkGetBufferMemoryRequirements(gpu, buffer.handle, &requirements);
  const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = requirements.size};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  if (vkAllocateMemory(gpu, &info, nullptr, &memory) != VK_SUCCESS) return std::nullopt;
  gpu.own(memory, vkFreeMemory);
  EXPECT_EQ(vkBindBufferMemory(gpu, buffer.handle, memory, 0), VK_SUCCESS);
  EXPECT_EQ(vkMapMemory(gpu, memory, 0, VK_WHOLE_SIZE, 0, &buffer.mapped), VK_SUCCESS);
  return buffer;
}

TEST(HugeBuffer, ItsLastWordsAreReadAndWritten) {
  Gpu gpu;
  const std::optional<Buffer> buffer = makeUntouchedBuffer(gpu, UINT32_MAX - 3);
  if (!buffer) GTEST_SKIP() << "this machine cannot reserve 4 GiB";
  const std::span<uint32_t> last = buffer->as<uint32_t>().last(30);
  std::iota(last.begin(), last.end(), 100);
  gpu.compute(R"(
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Words { uint words[]; };
    void main() {
      uint id = gl_LocalInvocationIndex, at = 0x3fffffffu - 30 + 3 * id;
      if (id < 10) words[at + 2] = words[at] + words[at + 1];
    })",
              {storage(*buffer)});
  for (uint32_t id = 0; id < 10; ++id) EXPECT_EQ(last[3 * id + 2], 201 + 6 * id) << id;
}

}  // namespace
}  // namespace api
