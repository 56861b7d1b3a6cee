// Sparse buffers and images: their layout, what binds do, and the shader's residency codes.
#include <fstream>
#include <random>

#include "submission.hpp"

namespace api {
namespace {

using Words = std::vector<uint32_t>;

constexpr VkDeviceSize kPage = 65536;
constexpr VkImageSubresource kFirstLevel{VK_IMAGE_ASPECT_COLOR_BIT};

Words noise(size_t count) {
  Words words(count);
  std::ranges::generate(words, std::mt19937(count));  // NOLINT(cert-msc51-cpp)
  return words;
}

struct Pages {
  VkDeviceMemory memory;
  uint32_t* words;
};

Pages allocatePages(Device& device, uint32_t count) {
  Pages pages{device.allocate({count * kPage, kPage, 1}, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT)};
  check(vkMapMemory(device, pages.memory, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&pages.words)), "vkMapMemory");
  return pages;
}

Buffer makeSparseBuffer(Device& device, uint32_t pages) {
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .flags = VK_BUFFER_CREATE_SPARSE_BINDING_BIT | VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT |
                                         VK_BUFFER_CREATE_SPARSE_ALIASED_BIT,
                                .size = pages * kPage,
                                .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  return {device.create(vkCreateBuffer, vkDestroyBuffer, info), info.size};
}

void bindPages(Device& device, const Buffer& buffer, const std::vector<VkSparseMemoryBind>& binds) {
  const VkSparseBufferMemoryBindInfo info{buffer.handle, static_cast<uint32_t>(binds.size()), binds.data()};
  bindSparse(device, {.bufferBindCount = 1, .pBufferBinds = &info});
}

void bindBox(Device& device, const Image& image, const VkSparseImageMemoryBind& bind) {
  const VkSparseImageMemoryBindInfo info{image.handle, 1, &bind};
  bindSparse(device, {.imageBindCount = 1, .pImageBinds = &info});
}

Words firstWordOfEachPage(Gpu& gpu, const Buffer& buffer) {
  const uint32_t pages = buffer.size / kPage;
  const Buffer result = makeBuffer(gpu, Words(pages));
  gpu.compute(R"(
    layout(binding = 0) buffer S { uint sparse[]; };
    layout(binding = 1) buffer R { uint result[]; };
    void main() { result[gl_WorkGroupID.x] = sparse[gl_WorkGroupID.x * 16384]; })",
              {storage(buffer), storage(result)}, {pages, 1, 1});
  return result.read<uint32_t>();
}

TEST(Sparse, BoundPagesKeepTheirContentsAndAliasEachOther) {
  Gpu gpu;
  const Pages pages = allocatePages(gpu, 2);
  pages.words[0] = 10;
  pages.words[kPage / 4] = 11;
  const Buffer buffer = makeSparseBuffer(gpu, 4);
  bindPages(gpu, buffer, {{0, kPage, pages.memory, kPage}, {2 * kPage, 2 * kPage, pages.memory, 0}});
  EXPECT_EQ(firstWordOfEachPage(gpu, buffer), (Words{11, 0, 10, 11}));

  gpu.compute("layout(binding = 0) buffer S { uint first; }; void main() { first = 12; }", {storage(buffer)});
  EXPECT_EQ(pages.words[kPage / 4], 12);
  pages.words[0] = 13;
  bindPages(gpu, buffer, {{0, kPage}});
  EXPECT_EQ(firstWordOfEachPage(gpu, buffer), (Words{0, 0, 13, 12}));
}

TEST(Sparse, ABindWaitsForItsSemaphore) {
  Gpu gpu({.queueCount = 2});
  const Pages pages = allocatePages(gpu, 1);
  pages.words[0] = 7;
  const Buffer buffer = makeSparseBuffer(gpu, 1);
  const Point start{makeSemaphore(gpu, VK_SEMAPHORE_TYPE_TIMELINE), 5};
  const VkTimelineSemaphoreSubmitInfo values{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 1,
                                             &start.value};
  const VkSparseMemoryBind page{0, kPage, pages.memory};
  const VkSparseBufferMemoryBindInfo binds{buffer.handle, 1, &page};
  const VkBindSparseInfo info{VK_STRUCTURE_TYPE_BIND_SPARSE_INFO, &values, 1, &start.semaphore, 1, &binds};
  VkQueue other = VK_NULL_HANDLE;
  vkGetDeviceQueue(gpu, 0, 1, &other);
  VkFence fence = makeFence(gpu);
  ASSERT_EQ(vkQueueBindSparse(other, 1, &info, fence), VK_SUCCESS);
  EXPECT_EQ(firstWordOfEachPage(gpu, buffer), Words{0});
  signalFromHost(gpu, start);
  ASSERT_EQ(vkWaitForFences(gpu, 1, &fence, VK_TRUE, UINT64_MAX), VK_SUCCESS);
  EXPECT_EQ(firstWordOfEachPage(gpu, buffer), Words{7});
}

TEST(Sparse, APageOfAnImageIsTheStandardBox) {
  Gpu gpu;
  const Image image =
      makeImage(gpu, {.format = VK_FORMAT_R32_UINT, .width = 300, .height = 256, .levels = 9, .flags = kSparse});
  VkSparseImageMemoryRequirements needs{};
  uint32_t count = 1;
  vkGetImageSparseMemoryRequirements(gpu, image.handle, &count, &needs);
  EXPECT_EQ(needs.formatProperties.imageGranularity.width, 128);
  EXPECT_EQ(needs.imageMipTailFirstLod, 2);
  EXPECT_EQ(needs.imageMipTailSize, kPage);

  Words expected(size_t{300} * 256, 1);
  writeImage(gpu, image, expected);
  const Pages pages = allocatePages(gpu, 2);
  std::fill_n(pages.words, kPage / 4, 2);
  std::fill_n(pages.words + kPage / 4, kPage / 4, 3);
  bindBox(gpu, image, {kFirstLevel, {128, 128, 0}, {172, 128, 1}, pages.memory});
  for (size_t y = 128; y < 256; ++y) {
    for (size_t x = 128; x < 300; ++x) expected[y * 300 + x] = x < 256 ? 2 : 3;
  }
  EXPECT_EQ(readImage<uint32_t>(gpu, image), expected);
}

TEST(Sparse, NoTexelOfTwelveBytesStraddlesTwoPages) {
  Gpu gpu;
  const Image image =
      makeImage(gpu, {.format = VK_FORMAT_R32G32B32_UINT, .width = 200, .height = 64, .flags = kSparse});
  VkSparseImageMemoryRequirements needs{};
  uint32_t count = 1;
  vkGetImageSparseMemoryRequirements(gpu, image.handle, &count, &needs);
  EXPECT_EQ(needs.formatProperties.imageGranularity.width, 64);
  EXPECT_NE(needs.formatProperties.flags & VK_SPARSE_IMAGE_FORMAT_NONSTANDARD_BLOCK_SIZE_BIT, 0);

  Words expected = noise(size_t{200} * 64 * 3);
  writeImage(gpu, image, expected);
  bindBox(gpu, image, {kFirstLevel, {64, 0, 0}, {64, 64, 1}});
  for (size_t y = 0; y < 64; ++y) std::fill_n(&expected[(y * 200 + 64) * 3], 64 * 3, 0);
  Words found(expected.size());
  readImageBytes(gpu, image, std::as_writable_bytes(std::span(found)), {});
  EXPECT_EQ(found, expected);

  const Buffer result = makeBuffer(gpu, Words(200));
  gpu.compute(R"(
    #extension GL_ARB_sparse_texture2 : require
    layout(binding = 0) uniform usampler2D image;
    layout(binding = 1) buffer R { uint result[]; };
    void main() {
      uvec4 texel;
      int code = sparseTexelFetchARB(image, ivec2(gl_WorkGroupID.x, 63), 0, texel);
      result[gl_WorkGroupID.x] = sparseTexelsResidentARB(code) ? texel.b : 1;
    })",
              {sampled(image, makeSampler(gpu, {.filter = VK_FILTER_NEAREST})), storage(result)}, {200, 1, 1});
  const Words blues = result.read<uint32_t>();
  for (size_t x = 0; x < 200; ++x) EXPECT_EQ(blues[x], x / 64 == 1 ? 1 : expected[(size_t{63} * 200 + x) * 3 + 2]) << x;
}

TEST(Sparse, TexelsOf32BytesHaveAPageOfTheirOwn) {
  Gpu gpu;
  const Image image =
      makeImage(gpu, {.format = VK_FORMAT_R64G64B64A64_UINT, .width = 70, .height = 64, .flags = kSparse});
  Words expected = noise(size_t{70} * 64 * 8);
  writeImage(gpu, image, expected);
  bindBox(gpu, image, {kFirstLevel, {0, 32, 0}, {64, 32, 1}});
  for (size_t y = 32; y < 64; ++y) std::fill_n(&expected[y * 70 * 8], 64 * 8, 0);
  Words found(expected.size());
  readImageBytes(gpu, image, std::as_writable_bytes(std::span(found)), {});
  EXPECT_EQ(found, expected);
}

TEST(Sparse, ALinearImageIsAllMipTail) {
  const Instance instance;  // Vulkan forbids this use, which programs written for lavapipe may make.
  Device device(instance);
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .flags = kSparse,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = VK_FORMAT_R8G8B8A8_UNORM,
                               .extent = {300, 256, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .tiling = VK_IMAGE_TILING_LINEAR,
                               .usage = VK_IMAGE_USAGE_SAMPLED_BIT};
  VkImage image = device.create(vkCreateImage, vkDestroyImage, info);
  VkSparseImageMemoryRequirements needs{};
  uint32_t count = 1;
  vkGetImageSparseMemoryRequirements(device, image, &count, &needs);
  VkSubresourceLayout layout;
  vkGetImageSubresourceLayout(device, image, &kFirstLevel, &layout);
  EXPECT_EQ(needs.imageMipTailFirstLod, 0);
  EXPECT_GE(layout.rowPitch, 300 * 4);
  EXPECT_GE(needs.imageMipTailSize, layout.rowPitch * 256);
}

TEST(Sparse, ResidencyCodesCountTheTexelsThatHaveWeight) {
  Gpu gpu;
  const Image image = makeImage(gpu, {.width = 256, .height = 128, .flags = kSparse});
  writeImage(gpu, image, Words(size_t{256} * 128, 0xffffffff));
  bindBox(gpu, image, {kFirstLevel, {128, 0, 0}, {128, 128, 1}});
  const Buffer result = makeBuffer(gpu, Words(9));
  const SamplerInfo border{.address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER, .edit = [](VkSamplerCreateInfo& info) {
                             info.borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE;
                           }};
  gpu.compute(R"(
    #extension GL_ARB_sparse_texture2 : require
    layout(binding = 0) uniform sampler2D image;
    layout(binding = 1, rgba8) uniform image2D stored;
    layout(binding = 2) buffer R { bool result[]; };
    vec4 texel;
    bool sampleAt(float x) { return sparseTexelsResidentARB(sparseTextureLodARB(image, vec2(x / 256, 0.5), 0, texel)); }
    void main() {
      result[0] = sampleAt(127.5) && texel == vec4(1);
      result[1] = sampleAt(127.75);
      result[2] = sampleAt(0.25);
      result[3] = sampleAt(300);
      result[4] = sparseTexelsResidentARB(sparseTextureGatherARB(image, vec2(127.75 / 256, 0.5), texel));
      result[5] = sparseTexelsResidentARB(sparseTexelFetchARB(image, ivec2(127, 127), 0, texel));
      result[6] = sparseTexelsResidentARB(sparseTexelFetchARB(image, ivec2(128, 0), 0, texel));
      imageStore(stored, ivec2(200, 5), vec4(1));
      result[7] = sparseTexelsResidentARB(sparseImageLoadARB(stored, ivec2(200, 5), texel));
      result[8] = texel == vec4(0);
    })",
              {sampled(image, makeSampler(gpu, border)), storage(image), storage(result)});
  EXPECT_EQ(result.read<uint32_t>(), (Words{1, 0, 1, 1, 0, 1, 0, 0, 1}));
}

TEST(Sparse, TheLargestCubeNeedsOnlyThePagesThatItUses) {
  constexpr uint32_t kSide = 32768;
  Gpu gpu;
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .flags = kSparse | VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = VK_FORMAT_R32G32B32A32_UINT,
                               .extent = {kSide, kSide, 1},
                               .mipLevels = 16,
                               .arrayLayers = 6,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  const Image image{{.format = info.format, .levels = 16, .layers = 6},
                    gpu.create(vkCreateImage, vkDestroyImage, info),
                    {},
                    VK_IMAGE_ASPECT_COLOR_BIT};
  const Pages corner = allocatePages(gpu, 1);
  std::fill_n(corner.words, kPage / 4, 8);
  bindBox(gpu, image, {{image.aspects, 0, 5}, {kSide - 64, kSide - 64, 0}, {64, 64, 1}, corner.memory});
  VkSparseImageMemoryRequirements needs{};
  uint32_t count = 1;
  vkGetImageSparseMemoryRequirements(gpu, image.handle, &count, &needs);
  const VkSparseMemoryBind tail{needs.imageMipTailOffset, needs.imageMipTailSize,
                                allocatePages(gpu, needs.imageMipTailSize / kPage).memory};
  const VkSparseImageOpaqueMemoryBindInfo binds{image.handle, 1, &tail};
  bindSparse(gpu, {.imageOpaqueBindCount = 1, .pImageOpaqueBinds = &binds});
  makeLayoutGeneral(gpu, image);
  run(gpu, [&](Commands& commands) {
    const VkClearColorValue nine{.uint32 = {9}};
    const VkImageSubresourceRange lastLevel{image.aspects, 15, 1, 5, 1};
    vkCmdClearColorImage(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, &nine, 1, &lastLevel);
  });
  const Buffer result = makeBuffer(gpu, Words(3));
  gpu.compute(R"(
    layout(binding = 0) uniform usamplerCube cube;
    layout(binding = 1) buffer R { uint result[]; };
    void main() {
      result[0] = textureLod(cube, vec3(-0.99999, -0.99999, -1), 0).x;
      result[1] = textureLod(cube, vec3(-0.9, -0.9, -1), 0).x;
      result[2] = textureLod(cube, vec3(0, 0, -1), 15).x;
    })",
              {sampled(makeView(gpu, image, VK_IMAGE_VIEW_TYPE_CUBE, image.range()),
                       makeSampler(gpu, {.filter = VK_FILTER_NEAREST})),
               storage(result)});
  EXPECT_EQ(result.read<uint32_t>(), (Words{8, 0, 9}));
}

TEST(Sparse, RunningOutOfMappingsLosesTheDevice) {
  uint32_t limit = 0;
  std::ifstream("/proc/sys/vm/max_map_count") >> limit;
  if (limit == 0 || limit > 100'000) GTEST_SKIP() << "it would take too long";
  const Instance instance;
  Device device(instance);
  const Buffer buffer = makeSparseBuffer(device, limit);
  std::vector<VkSparseMemoryBind> binds(limit, {0, kPage, allocatePages(device, 1).memory});
  for (size_t page = 0; page < limit; ++page) binds[page].resourceOffset = page * kPage;
  EXPECT_THROW(bindPages(device, buffer, binds), std::runtime_error);
  EXPECT_EQ(vkDeviceWaitIdle(device), VK_ERROR_DEVICE_LOST);
}

/// Uploads, blits down its levels, and samples all over.
Words samplesOf(Gpu& gpu, const ImageInfo& info) {
  const Image image = makeImage(gpu, info);
  const Buffer texels = makeBuffer(gpu, noise(size_t{info.width} * info.height * info.depth * info.layers * 3));
  run(gpu, [&](Commands& commands) {
    commands.copy(texels, image);
    commands.barrier();
    if (info.levels > 1) commands.generateMips(image);
  });
  const Buffer result = makeBuffer(gpu, Words(size_t{4} * 4096));
  const std::string type = info.type == VK_IMAGE_VIEW_TYPE_3D     ? "3D"
                           : info.type == VK_IMAGE_VIEW_TYPE_CUBE ? "Cube"
                                                                  : "2DArray";
  gpu.compute("layout(binding = 0) uniform sampler" + type + R"( image;
    layout(local_size_x = 64) in;
    layout(binding = 1) buffer R { vec4 result[]; };
    void main() {
      vec4 at = fract(gl_GlobalInvocationID.x * vec4(0.8567, 0.7339, 0.6287, 0.5386));
      result[gl_GlobalInvocationID.x] = textureLod(image, at.xyz * 2.5 - 1.25, at.w * at.w * 4);
    })",
              {sampled(image, makeSampler(gpu, {.address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE})), storage(result)},
              {64, 1, 1});
  return result.read<uint32_t>();
}

TEST(Sparse, APagedImageSamplesAsAnyOther) {
  constexpr VkImageViewType kArray = VK_IMAGE_VIEW_TYPE_2D_ARRAY;
  Gpu gpu;
  for (ImageInfo info : std::initializer_list<ImageInfo>{
           {.format = VK_FORMAT_R8_UNORM, .width = 600, .height = 512, .levels = 4, .layers = 2, .type = kArray},
           {.format = VK_FORMAT_R16G16B16A16_UNORM,
           .width = 256,
           .height = 131,
           .levels = 3,
           .layers = 2,
           .type = kArray},
           {.format = VK_FORMAT_BC7_UNORM_BLOCK, .width = 516, .height = 260, .layers = 2, .type = kArray},
           {.format = VK_FORMAT_R8G8B8_UNORM, .width = 390, .height = 260, .levels = 4, .layers = 2, .type = kArray},
           {.format = VK_FORMAT_R16G16B16_UNORM,
           .width = 70,
           .height = 40,
           .depth = 37,
           .levels = 2,
           .type = VK_IMAGE_VIEW_TYPE_3D},
           {.width = 16384, .height = 32, .depth = 17, .type = VK_IMAGE_VIEW_TYPE_3D},
           {.width = 130, .height = 130, .levels = 2, .layers = 6, .type = VK_IMAGE_VIEW_TYPE_CUBE},
           {.width = 70, .height = 64, .depth = 37, .levels = 3, .type = VK_IMAGE_VIEW_TYPE_3D},
       }) {
    const Words expected = samplesOf(gpu, info);
    info.flags = kSparse;
    EXPECT_TRUE(samplesOf(gpu, info) == expected) << "format " << info.format << ", view type " << info.type;
  }
}

TEST(Sparse, APassDrawsClearsAndResolvesAcrossPages) {
  Gpu gpu;
  Draw draw{.fragment = R"(
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 color;
    void main() { color = vec4(uv, 0, 1); })",
            .target = {.width = 400, .height = 200},
            .clear = {.float32 = {0, 0, 1, 1}},
            .record = [](Commands& commands) {
              const VkRect2D scissor{{100, 110}, {50, 40}};
              vkCmdSetScissor(commands, 0, 1, &scissor);
              vkCmdDraw(commands, 3, 1, 0, 0);
            }};
  const Words expected = gpu.draw(draw).texels;
  draw.target.flags = kSparse;
  EXPECT_TRUE(gpu.draw(draw).texels == expected);

  const Image samples = makeImage(gpu, {.width = 400, .height = 200, .samples = VK_SAMPLE_COUNT_4_BIT});
  const Image resolved = makeImage(gpu, draw.target);
  run(gpu, [&](Commands& commands) {
    commands.beginPass({.colors = {{.image = &samples, .clear = draw.clear}}});
    commands.endPass();
    commands.barrier();
    const VkImageSubresourceLayers layers = wholeRegion(resolved).imageSubresource;
    const VkImageResolve region{layers, {}, layers, {}, resolved.extent()};
    vkCmdResolveImage(commands, samples.handle, VK_IMAGE_LAYOUT_GENERAL, resolved.handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                      &region);
  });
  EXPECT_TRUE(readImage<uint32_t>(gpu, resolved) == Words(expected.size(), 0xffff0000));
}

}  // namespace
}  // namespace api
