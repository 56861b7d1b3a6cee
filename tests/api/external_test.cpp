// Memory, fences and semaphores that come from outside the device.
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include <numeric>

#include "submission.hpp"

namespace api {
namespace {

using Words = std::vector<uint32_t>;

/// Imported pages that hold 0, 1, 2 and so on, between two that fault.
class HostMemory : public testing::Test {
 protected:
  static constexpr auto kType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
  static constexpr size_t kGuardBytes = 4096;
  static constexpr uint32_t kWords = 4096;
  static constexpr size_t kBytes = size_t{4} * kWords;

  HostMemory() {
    mprotect(words, kBytes, PROT_READ | PROT_WRITE);
    std::iota(words, words + kWords, 0);
    const VkImportMemoryHostPointerInfoEXT host{VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, nullptr, kType,
                                                words};
    const VkMemoryAllocateFlagsInfo addressable{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, &host,
                                                VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    memory = gpu.allocate({kBytes, 1, 1}, 0, &addressable);
  }
  ~HostMemory() override { munmap(mapping, kBytes + 2 * kGuardBytes); }

  Buffer makeLentBuffer(VkBufferUsageFlags usage) {
    const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr,
                                                    kType};
    const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, &external, 0, kBytes, usage};
    const Buffer buffer{gpu.create(vkCreateBuffer, vkDestroyBuffer, info), kBytes, words};
    check(vkBindBufferMemory(gpu, buffer.handle, memory, 0), "vkBindBufferMemory");
    return buffer;
  }

  /// Runs `uint f(uint i)` for each index of a word.
  Words map(const std::string& glsl, const Binding& source) {
    const Buffer result = makeBuffer(gpu, Words(kWords));
    gpu.compute(glsl + R"(
      layout(local_size_x = 64) in;
      layout(binding = 1) buffer R { uint result[]; };
      void main() { result[gl_GlobalInvocationID.x] = f(gl_GlobalInvocationID.x); })",
                {source, storage(result)}, {kWords / 64, 1, 1});
    return result.read<uint32_t>();
  }

  static Words table(const std::function<uint32_t(uint32_t)>& f) {
    Words values;
    for (uint32_t i = 0; i < kWords; ++i) values.push_back(f(i));
    return values;
  }

  void* mapping = mmap(nullptr, kBytes + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  uint32_t* words = static_cast<uint32_t*>(mapping) + kGuardBytes / 4;
  Gpu gpu{{.extensions = {VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME}, .robust = true}};
  VkDeviceMemory memory;
};

TEST_F(HostMemory, AShaderReadsUpToBothEndsAndPastThem) {
  const Buffer buffer = makeLentBuffer(VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  EXPECT_EQ(map(R"(
    layout(binding = 0) buffer B { uint words[]; };
    uint f(uint i) { return words[i - 5] + words[i + 5]; })",
                storage(buffer)),
            table([](uint32_t i) { return (i >= 5 ? i - 5 : 0) + (i + 5 < kWords ? i + 5 : 0); }));
  EXPECT_EQ(map(R"(
    #extension GL_EXT_shader_8bit_storage : require
    layout(binding = 0) buffer B { uint8_t bytes[]; };
    uint f(uint i) { return uint(bytes[4 * i + 1]) + uint(bytes[4 * i + 3]); })",
                storage(buffer)),
            table([](uint32_t i) { return i >> 8; }));
}

TEST_F(HostMemory, AShaderWritesUpToBothEnds) {
  map(R"(
    layout(binding = 0) buffer B { uint words[]; };
    uint f(uint i) { words[i - 5] = 7; if (i >= 4086) words[i + 5] = 7; return 0; })",
      storage(makeLentBuffer(VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)));
  EXPECT_EQ(Words(words, words + kWords), Words(kWords, 7));
}

TEST_F(HostMemory, ItIsReadThroughItsAddress) {
  const Buffer buffer = makeLentBuffer(VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
  for (const std::string qualifier : {"", "coherent"}) {
    EXPECT_EQ(map("#extension GL_EXT_buffer_reference : require\n" + qualifier + R"(
      layout(buffer_reference) buffer Words { uint words[]; };
      layout(binding = 0) buffer B { Words lent; };
      uint f(uint i) { return (i >= 5 ? lent.words[i - 5] : 0) + (i + 5 < 4096 ? lent.words[i + 5] : 0); })",
                  storage(makeBuffer(gpu, std::vector{addressOf(gpu, buffer)}))),
              table([](uint32_t i) { return (i >= 5 ? i - 5 : 0) + (i + 5 < kWords ? i + 5 : 0); }));
  }
}

TEST_F(HostMemory, ItsLastTexelIsFetched) {
  const Buffer buffer = makeLentBuffer(VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT);
  const VkBufferViewCreateInfo view{
      VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, buffer.handle, VK_FORMAT_R16_UINT, 0, VK_WHOLE_SIZE};
  EXPECT_EQ(map(R"(
    layout(binding = 0) uniform usamplerBuffer halves;
    uint f(uint i) { return texelFetch(halves, int(2 * i)).x + texelFetch(halves, int(2 * i + 1)).x; })",
                {.type = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
                 .texelBuffers = {gpu.create(vkCreateBufferView, vkDestroyBufferView, view)}}),
            table([](uint32_t i) { return i; }));
}

TEST_F(HostMemory, ItsLastVertexIsFetched) {
  const Buffer buffer = makeLentBuffer(VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
  const Draw draw{
      .vertex = R"(
    layout(location = 0) in uvec3 words;
    layout(location = 0) out uint sum;
    void main() {
      int corner = gl_VertexIndex - 1021;
      gl_Position = vec4(vec2(corner & 2, (corner << 1) & 2) * 2 - 1, 0, 1);
      sum = words.x + words.y + words.z;
    })",
      .fragment =
          "layout(location = 0) flat in uint sum; layout(location = 0) out uint color; void main() { color = sum; }",
      .vertexBuffers = {buffer},
      .target = {.format = VK_FORMAT_R32_UINT},
      .pipeline =
          {.edit =
               [](GraphicsState& state) {
                 static constexpr VkVertexInputBindingDescription kBinding{0, 16};
                 static constexpr VkVertexInputAttributeDescription kAttribute{0, 0, VK_FORMAT_R32G32B32_UINT, 4};
                 static constexpr VkPipelineVertexInputStateCreateInfo kInput{
                     VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                     nullptr,
                     0,
                     1,
                     &kBinding,
                     1,
                     &kAttribute};
                 state.pipeline.pVertexInputState = &kInput;
               }},
      .record = [](Commands& commands) { vkCmdDraw(commands, 3, 1, 1021, 0); }};
  EXPECT_EQ(gpu.draw(draw).at(0, 0), 3 * (4 * 1021 + 2));
}

TEST_F(HostMemory, AnImageInItIsLoadedFrom) {
  const VkExternalMemoryImageCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, nullptr, kType};
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .pNext = &external,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = VK_FORMAT_R32_UINT,
                               .extent = {16, 16, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .tiling = VK_IMAGE_TILING_LINEAR,
                               .usage = VK_IMAGE_USAGE_STORAGE_BIT};
  const Image image{{info.format}, gpu.create(vkCreateImage, vkDestroyImage, info), {}, VK_IMAGE_ASPECT_COLOR_BIT};
  ASSERT_EQ(vkBindImageMemory(gpu, image.handle, memory, 0), VK_SUCCESS);
  makeLayoutGeneral(gpu, image);
  const VkImageSubresource level{VK_IMAGE_ASPECT_COLOR_BIT};
  VkSubresourceLayout layout{};
  vkGetImageSubresourceLayout(gpu, image.handle, &level, &layout);
  EXPECT_EQ(map(R"(
    layout(binding = 0, r32ui) uniform uimage2D image;
    uint f(uint i) { return imageLoad(image, ivec2(i % 16, i / 16 % 16)).x; })",
                storage(makeView(gpu, image, VK_IMAGE_VIEW_TYPE_2D, image.range()))),
            table([&](uint32_t i) { return (layout.offset + i / 16 % 16 * layout.rowPitch) / 4 + i % 16; }));
}

class ExternalFence : public testing::Test {
 protected:
  VkFence makeExportable(VkExternalFenceHandleTypeFlagBits type) {
    const VkExportFenceCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_FENCE_CREATE_INFO, nullptr, type};
    return gpu.create(vkCreateFence, vkDestroyFence, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, &exported});
  }
  int exportFile(VkFence fence, VkExternalFenceHandleTypeFlagBits type) {
    const VkFenceGetFdInfoKHR info{VK_STRUCTURE_TYPE_FENCE_GET_FD_INFO_KHR, nullptr, fence, type};
    int file = 0;
    check(KIT_FUNCTION(gpu, vkGetFenceFdKHR)(gpu, &info, &file), "vkGetFenceFdKHR");
    return file;
  }
  VkFence importForAWhile(int file, VkExternalFenceHandleTypeFlagBits type) {
    const VkImportFenceFdInfoKHR info{
        VK_STRUCTURE_TYPE_IMPORT_FENCE_FD_INFO_KHR, nullptr, makeFence(gpu), VK_FENCE_IMPORT_TEMPORARY_BIT, type, file};
    check(KIT_FUNCTION(gpu, vkImportFenceFdKHR)(gpu, &info), "vkImportFenceFdKHR");
    return info.fence;
  }

  Instance instance;  // The layer loses track of imported fences.
  Device gpu{instance, {.extensions = {VK_KHR_EXTERNAL_FENCE_FD_EXTENSION_NAME}}};
};

TEST_F(ExternalFence, AnOpaqueFileSharesTheFenceUntilAReset) {
  constexpr auto kType = VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_FD_BIT;
  VkFence source = makeExportable(kType);
  VkFence copy = importForAWhile(exportFile(source, kType), kType);
  EXPECT_EQ(vkGetFenceStatus(gpu, copy), VK_NOT_READY);
  submit(gpu.queue, {.fence = source});
  EXPECT_EQ(vkWaitForFences(gpu, 1, &copy, VK_TRUE, UINT64_MAX), VK_SUCCESS);
  vkResetFences(gpu, 1, &copy);
  EXPECT_EQ(vkGetFenceStatus(gpu, copy), VK_NOT_READY);
  EXPECT_EQ(vkGetFenceStatus(gpu, source), VK_SUCCESS);
}

TEST_F(ExternalFence, ASyncFileTakesTheSignalWithIt) {
  constexpr auto kType = VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT;
  VkFence source = makeExportable(kType);
  submit(gpu.queue, {.fence = source});
  EXPECT_EQ(vkGetFenceStatus(gpu, importForAWhile(exportFile(source, kType), kType)), VK_SUCCESS);
  EXPECT_EQ(vkGetFenceStatus(gpu, source), VK_NOT_READY);

  // An eventfd becomes readable just as another driver's sync file does.
  const int event = eventfd(0, EFD_CLOEXEC);
  VkFence foreign = importForAWhile(dup(event), kType);
  EXPECT_EQ(vkWaitForFences(gpu, 1, &foreign, VK_TRUE, 1'000'000), VK_TIMEOUT);
  eventfd_write(event, 1);
  close(event);
  EXPECT_EQ(vkWaitForFences(gpu, 1, &foreign, VK_TRUE, UINT64_MAX), VK_SUCCESS);
}

}  // namespace
}  // namespace api
