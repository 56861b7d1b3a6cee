// The API layer's own work: allocation callbacks, queries of the device, descriptors, pipeline state and render passes.
#include <cstdlib>
#include <cstring>

#include "harness.hpp"

namespace api {
namespace {

constexpr const char* kWhiteShader = "layout(location = 0) out vec4 color; void main() { color = vec4(1); }";
constexpr uint32_t kWhite = 0xffffffff;

/// Fails every allocation after the first `allowed`.
struct Heap {
  int allowed = 0;
  int live = 0;
  VkAllocationCallbacks callbacks{
      this,
      [](void* self, size_t bytes, size_t /*alignment*/, VkSystemAllocationScope /*scope*/) -> void* {
        Heap& heap = *static_cast<Heap*>(self);
        if (heap.allowed-- <= 0) return nullptr;
        ++heap.live;
        return std::malloc(bytes);
      },
      [](void*, void*, size_t, size_t, VkSystemAllocationScope) -> void* { return nullptr; },
      [](void* self, void* memory) {
        static_cast<Heap*>(self)->live -= memory ? 1 : 0;
        std::free(memory);
      }};
};

TEST(Object, ReusedMemoryNeverServesTwoAllocations) {
  Gpu gpu;
  struct Allocation {
    VkDeviceMemory handle = VK_NULL_HANDLE;
    std::span<uint8_t> bytes;
    uint8_t fill = 0;
  };
  std::array<Allocation, 3> live;
  for (uint8_t round = 1; round <= 40; ++round) {
    Allocation& slot = live[round % live.size()];
    vkFreeMemory(gpu, slot.handle, nullptr);
    const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, (8U + round % 5) << 16};
    ASSERT_EQ(vkAllocateMemory(gpu, &info, nullptr, &slot.handle), VK_SUCCESS);
    void* mapped = nullptr;
    ASSERT_EQ(vkMapMemory(gpu, slot.handle, 0, VK_WHOLE_SIZE, 0, &mapped), VK_SUCCESS);
    slot = {slot.handle, {static_cast<uint8_t*>(mapped), info.allocationSize}, round};
    std::memset(mapped, round, slot.bytes.size());
    for (const Allocation& other : live) {
      if (other.bytes.empty()) continue;
      EXPECT_EQ(other.bytes.front(), other.fill);
      EXPECT_EQ(other.bytes.back(), other.fill);
    }
  }
  for (const Allocation& allocation : live) vkFreeMemory(gpu, allocation.handle, nullptr);
}

TEST(Object, NewMemoryIsZeroWhateverWasFreedBefore) {
  Gpu gpu;
  for (const VkDeviceSize bytes : {256, 4096, 65536, 1 << 20}) {
    for (int round = 0; round < 12; ++round) {
      const Device::Scope scope(gpu);
      void* mapped = nullptr;
      check(vkMapMemory(gpu, gpu.allocate({bytes, 4, 1}, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT), 0, bytes, 0, &mapped),
            "vkMapMemory");
      const std::span words(static_cast<uint32_t*>(mapped), bytes / sizeof(uint32_t));
      ASSERT_EQ(std::ranges::count(words, 0U), std::ssize(words)) << bytes << " bytes, round " << round;
      std::ranges::fill(words, UINT32_MAX);
    }
  }
}

TEST(Object, AFailedAllocationUnwindsTheWholeCommand) {
  Gpu gpu;
  Heap heap{.allowed = 3};
  const VkCommandPoolCreateInfo poolInfo{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandPool pool = VK_NULL_HANDLE;
  ASSERT_EQ(vkCreateCommandPool(gpu, &poolInfo, &heap.callbacks, &pool), VK_SUCCESS);
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                         VK_COMMAND_BUFFER_LEVEL_PRIMARY, 4};
  std::array<VkCommandBuffer, 4> buffers{};
  EXPECT_EQ(vkAllocateCommandBuffers(gpu, &info, buffers.data()), VK_ERROR_OUT_OF_HOST_MEMORY);
  EXPECT_EQ(buffers, (std::array<VkCommandBuffer, 4>{}));
  EXPECT_EQ(heap.live, 1);

  heap.allowed = 4;
  EXPECT_EQ(vkAllocateCommandBuffers(gpu, &info, buffers.data()), VK_SUCCESS);
  vkDestroyCommandPool(gpu, pool, &heap.callbacks);
  EXPECT_EQ(heap.live, 0);
}

TEST(Object, OnlyWhatIsSupportedCanBeEnabledAndOnlyWhatIsEnabledIsFound) {
  const Instance instance;
  VkPhysicalDeviceRobustness2FeaturesEXT supported{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT};
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &supported};
  vkGetPhysicalDeviceFeatures2(instance.physical, &features);
  EXPECT_TRUE(supported.nullDescriptor);

  VkPhysicalDeviceProtectedMemoryFeatures missing{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROTECTED_MEMORY_FEATURES, nullptr,
                                                  VK_TRUE};
  EXPECT_THROW(Device(instance, {.features = &missing}), std::runtime_error);
  const Device plain(instance);
  const Device extended(instance, {.extensions = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME}});
  EXPECT_EQ(vkGetDeviceProcAddr(plain, "vkCmdPushDescriptorSetKHR"), nullptr);
  EXPECT_NE(vkGetDeviceProcAddr(extended, "vkCmdPushDescriptorSetKHR"), nullptr);
}

TEST(Object, PrivateDataDiesWithItsObject) {
  const Instance instance;
  Device device(instance);
  VkPrivateDataSlot slot = device.create(vkCreatePrivateDataSlot, vkDestroyPrivateDataSlot,
                                         VkPrivateDataSlotCreateInfo{VK_STRUCTURE_TYPE_PRIVATE_DATA_SLOT_CREATE_INFO});
  for (int round = 0; round < 2; ++round) {
    const Device::Scope scope(device);
    const auto sampler = reinterpret_cast<uint64_t>(makeSampler(device));
    uint64_t value = 1;
    vkGetPrivateData(device, VK_OBJECT_TYPE_SAMPLER, sampler, slot, &value);
    EXPECT_EQ(value, 0U);
    vkSetPrivateData(device, VK_OBJECT_TYPE_SAMPLER, sampler, slot, 42);
    vkGetPrivateData(device, VK_OBJECT_TYPE_SAMPLER, sampler, slot, &value);
    EXPECT_EQ(value, 42U);
  }
}

TEST(Object, ASavedPipelineCacheSparesTheCompilerOnAnotherDevice) {
  const auto create = [](std::vector<std::byte>& saved) {
    Gpu gpu;
    VkPipelineCache cache = gpu.create(vkCreatePipelineCache, vkDestroyPipelineCache,
                                       VkPipelineCacheCreateInfo{VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, nullptr,
                                                                 0, saved.size(), saved.data()});
    VkPipelineCreationFeedback feedback{};
    VkPipelineCreationFeedback stage{};
    const VkPipelineCreationFeedbackCreateInfo request{VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO,
                                                       nullptr, &feedback, 1, &stage};
    makePipeline(
        gpu, GraphicsInfo{.vertex = gpu.shader(VK_SHADER_STAGE_VERTEX_BIT, "void main() { gl_Position = vec4(1); }"),
                          .colors = {},
                          .cache = cache,
                          .edit = [&](GraphicsState& state) { state.rendering.pNext = &request; }});
    size_t bytes = 0;
    vkGetPipelineCacheData(gpu, cache, &bytes, nullptr);
    saved.resize(bytes);
    EXPECT_EQ(vkGetPipelineCacheData(gpu, cache, &bytes, saved.data()), VK_SUCCESS);
    return feedback.flags;
  };
  std::vector<std::byte> saved;
  EXPECT_EQ(create(saved), VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT);
  EXPECT_EQ(create(saved),
            VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT | VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT);
}

TEST(Descriptors, AnUpdateRunsOnIntoTheNextBindingAndACopyCarriesIt) {
  Gpu gpu;
  const Buffer words = makeBuffer(gpu, std::vector<uint32_t>{1, 0, 0, 0, 20, 0, 0, 0, 300, 0, 0, 0});
  const Buffer result = makeBuffer(gpu, 4);
  const Set source = makeSet(gpu, {storage(result), storage(result), storage(result)});
  const Set target = makeSet(gpu, {storage(result), storage(words), storage(words)});
  const std::array<VkDescriptorBufferInfo, 2> ranges{{{words.handle, 16, 4}, {words.handle, 32, 4}}};
  const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, source.handle, 0, 0, 2,
                                   VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,      nullptr, ranges.data()};
  const VkCopyDescriptorSet copy{
      VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, source.handle, 0, 0, target.handle, 1, 0, 2};
  vkUpdateDescriptorSets(gpu, 1, &write, 1, &copy);
  const Pipeline pipeline = makePipeline(gpu, ComputeInfo{gpu.shader(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(binding = 0) buffer Result { uint sum; };
    layout(binding = 1) buffer A { uint a; };
    layout(binding = 2) buffer B { uint b; };
    void main() { sum = a + b; })"),
                                                          {target}});
  run(gpu, [&](Commands& commands) {
    commands.bind(pipeline, {target});
    vkCmdDispatch(commands, 1, 1, 1);
  });
  EXPECT_EQ(result.as<uint32_t>()[0], 320U);
}

// Vulkan wants the type that the shader reads, but Direct3D 12 programs bind any null descriptor.
TEST(Descriptors, AMutableNullReadsAsZeroInEitherType) {
  VkPhysicalDeviceRobustness2FeaturesEXT nulls{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
                                               .nullDescriptor = VK_TRUE};
  VkPhysicalDeviceMutableDescriptorTypeFeaturesEXT features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MUTABLE_DESCRIPTOR_TYPE_FEATURES_EXT, &nulls, VK_TRUE};
  const Instance instance;
  Gpu gpu(instance, {.extensions = {"VK_EXT_robustness2", "VK_EXT_mutable_descriptor_type"}, .features = &features});
  constexpr std::array kTypes{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE};
  const VkMutableDescriptorTypeListEXT list{kTypes.size(), kTypes.data()};
  const VkMutableDescriptorTypeCreateInfoEXT types{VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT, nullptr,
                                                   1, &list};
  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_MUTABLE_EXT, 2, VK_SHADER_STAGE_ALL};
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_MUTABLE_EXT, 2};
  Set heap;
  heap.layout = gpu.create(
      vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
      VkDescriptorSetLayoutCreateInfo{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &types, 0, 1, &binding});
  VkDescriptorPool pool =
      gpu.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                 VkDescriptorPoolCreateInfo{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size});
  const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                               &heap.layout};
  check(vkAllocateDescriptorSets(gpu, &allocation, &heap.handle), "vkAllocateDescriptorSets");
  const VkDescriptorImageInfo noImage{};
  const VkDescriptorBufferInfo noBuffer{.range = VK_WHOLE_SIZE};
  for (uint32_t element = 0; element < kTypes.size(); ++element) {
    const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     nullptr,
                                     heap.handle,
                                     0,
                                     element,
                                     1,
                                     kTypes[element],
                                     &noImage,
                                     &noBuffer};
    vkUpdateDescriptorSets(gpu, 1, &write, 0, nullptr);
  }

  const Buffer result = makeBuffer(gpu, std::vector<uint32_t>(5, 1));
  const std::vector sets{heap, makeSet(gpu, {storage(result)})};
  const Pipeline pipeline = makePipeline(gpu, ComputeInfo{gpu.shader(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    #extension GL_EXT_samplerless_texture_functions : require
    layout(binding = 0) uniform utexture2D images[2];
    layout(binding = 0) buffer B { uint word; } buffers[2];
    layout(set = 1, binding = 0) buffer Result { uvec4 texel; uint word; };
    void main() {
      texel = texelFetch(images[0], ivec2(0), 0);
      word = buffers[1].word;
    })"),
                                                          sets});
  run(gpu, [&](Commands& commands) {
    commands.bind(pipeline, sets);
    vkCmdDispatch(commands, 1, 1, 1);
  });
  EXPECT_EQ(result.read<uint32_t>(), std::vector<uint32_t>(5, 0));
}

TEST(PipelineState, BindingKeepsDynamicStateAndOverwritesTheRest) {
  Gpu gpu;
  const auto pipelineWith = [&](bool dynamicCulling) {
    return makePipeline(
        gpu, GraphicsInfo{.vertex = gpu.shader(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader),
                          .fragment = gpu.shader(VK_SHADER_STAGE_FRAGMENT_BIT,
                                                 std::string("layout(location = 0) in vec2 uv;") + kWhiteShader),
                          .edit = [=](GraphicsState& state) {
                            if (dynamicCulling) state.dynamic.push_back(VK_DYNAMIC_STATE_CULL_MODE);
                          }});
  };
  const auto whiteAfter = [&](const Pipeline& pipeline) {
    return gpu
        .draw({.fragment = kWhiteShader,
               .record =
                   [&](Commands& commands) {
                     commands.bind(pipeline);
                     vkCmdSetCullMode(commands, VK_CULL_MODE_FRONT_AND_BACK);
                     commands.bind(pipeline);
                     vkCmdDraw(commands, 3, 1, 0, 0);
                   }})
        .count(kWhite);
  };
  EXPECT_EQ(whiteAfter(pipelineWith(true)), 0U);
  EXPECT_EQ(whiteAfter(pipelineWith(false)), 256U);
}

TEST(PipelineState, ViewIndexCanBeMadeTheDeviceIndex) {
  Gpu gpu;
  const Image target = makeImage(gpu, {.format = VK_FORMAT_R32_UINT, .layers = 2, .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY});
  GraphicsInfo info{.vertex = gpu.shader(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader),
                    .fragment = gpu.shader(VK_SHADER_STAGE_FRAGMENT_BIT, R"(
    #extension GL_EXT_multiview : require
    layout(location = 0) out uint view;
    void main() { view = 10 + gl_ViewIndex; })"),
                    .colors = {target.format}};
  const auto drawWith = [&](VkPipelineCreateFlags flags) {
    info.edit = [=](GraphicsState& state) {
      state.pipeline.flags = flags;
      state.rendering.viewMask = 3;
    };
    const Pipeline pipeline = makePipeline(gpu, info);
    run(gpu, [&](Commands& commands) {
      commands.beginPass({.colors = {{&target}}, .edit = [](VkRenderingInfo& pass) { pass.viewMask = 3; }});
      commands.bind(pipeline);
      vkCmdDraw(commands, 3, 1, 0, 0);
      commands.endPass();
    });
    return readImage<uint32_t>(gpu, target);
  };
  EXPECT_EQ(drawWith(0), (std::vector<uint32_t>{10, 11}));
  EXPECT_EQ(drawWith(VK_PIPELINE_CREATE_VIEW_INDEX_FROM_DEVICE_INDEX_BIT), (std::vector<uint32_t>{10, 10}));
}

// The first subpass renders to view 0, and the second to both. View 1 is cleared only then, and view 0 not again.
TEST(RenderPass, EachViewIsClearedByTheFirstSubpassThatUsesIt) {
  Gpu gpu;
  const Image target = makeImage(gpu, {.layers = 2, .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY});
  const VkAttachmentDescription attachment{0,
                                           target.format,
                                           target.samples,
                                           VK_ATTACHMENT_LOAD_OP_CLEAR,
                                           VK_ATTACHMENT_STORE_OP_STORE,
                                           VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                           VK_ATTACHMENT_STORE_OP_DONT_CARE,
                                           VK_IMAGE_LAYOUT_GENERAL,
                                           VK_IMAGE_LAYOUT_GENERAL};
  const VkAttachmentReference color{0, VK_IMAGE_LAYOUT_GENERAL};
  const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &color};
  const std::array subpasses{subpass, subpass};
  const VkSubpassDependency order{0, 1, VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT, VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT};
  const std::array<uint32_t, 2> masks{1, 3};
  const VkRenderPassMultiviewCreateInfo views{VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, nullptr, 2,
                                              masks.data()};
  VkRenderPass pass = gpu.create(vkCreateRenderPass, vkDestroyRenderPass,
                                 VkRenderPassCreateInfo{VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, &views, 0, 1,
                                                        &attachment, 2, subpasses.data(), 1, &order});
  VkFramebuffer framebuffer = gpu.create(
      vkCreateFramebuffer, vkDestroyFramebuffer,
      VkFramebufferCreateInfo{VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass, 1, &target.view, 1, 1, 1});
  run(gpu, [&](Commands& commands) {
    const VkClearValue red{{{1, 0, 0, 1}}};
    const VkClearRect all{{{}, {1, 1}}, 0, 1};
    const VkRenderPassBeginInfo begin{
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, framebuffer, all.rect, 1, &red};
    vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    const VkClearAttachment white{VK_IMAGE_ASPECT_COLOR_BIT, 0, {{{1, 1, 1, 1}}}};
    vkCmdClearAttachments(commands, 1, &white, 1, &all);
    vkCmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(commands);
  });
  EXPECT_EQ(readImage<uint32_t>(gpu, target), (std::vector<uint32_t>{kWhite, 0xff0000ff}));
}

}  // namespace
}  // namespace api
