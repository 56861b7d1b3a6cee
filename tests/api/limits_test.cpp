// The limits that the driver reports can be reached. Large resources are hardly touched, so they cost little memory.
#include <numeric>

#include "huge.hpp"

namespace api {
namespace {

using Texel = std::array<uint32_t, 4>;

constexpr VkImageAspectFlags kColor = VK_IMAGE_ASPECT_COLOR_BIT;
constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;

const VkPhysicalDeviceLimits& limitsOf(const Device& device) { return device.instance.properties.limits; }

template <typename T>
T readTexel(Gpu& gpu, const Image& image, VkOffset3D at, uint32_t layer = 0) {
  const Buffer buffer = makeBuffer(gpu, sizeof(T));
  const VkBufferImageCopy region{0, 0, 0, {image.aspects, 0, layer, 1}, at, {1, 1, 1}};
  run(gpu,
      [&](Commands& commands) { vkCmdCopyImageToBuffer(commands, image.handle, kGeneral, buffer.handle, 1, &region); });
  return buffer.as<T>()[0];
}

/// What a call that must fail says.
std::string messageOf(const std::function<void()>& call) {
  testing::internal::CaptureStderr();
  EXPECT_THROW(call(), std::runtime_error);
  return testing::internal::GetCapturedStderr();
}

constexpr const char* kPointShader = R"(
  layout(location = 0) out uint passed;
  void main() { passed = gl_VertexIndex + gl_InstanceIndex; gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1; })";
constexpr const char* kPassingShader = R"(
  layout(location = 0) flat in uint passed;
  layout(location = 0) out uint color;
  void main() { color = passed; })";

/// The sum of the vertex and instance indices of the last point that is drawn.
uint32_t lastPoint(Gpu& gpu, const std::function<void(Commands&)>& record) {
  return gpu
      .draw({.vertex = kPointShader,
             .fragment = kPassingShader,
             .target = {.format = VK_FORMAT_R32_UINT},
             .pipeline = {.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST},
             .record = record})
      .at(0, 0);
}

TEST(Limits, TheLargestPlaneIsDrawnToSampledStoredToAndCopied) {
  Gpu gpu;
  if (!hasRoomFor(gpu, 5 * kGibibyte)) GTEST_SKIP() << "this machine cannot reserve 5 GiB";
  const uint32_t side = limitsOf(gpu).maxImageDimension2D;
  const auto last = static_cast<int32_t>(side - 1);
  const Image image = makeImage(gpu, {.format = VK_FORMAT_R32G32B32A32_UINT, .width = side, .height = side});
  const Pipeline pipeline =
      makePipeline(gpu, {.vertex = gpu.shader(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader),
                         .fragment = gpu.shader(VK_SHADER_STAGE_FRAGMENT_BIT, R"(
        layout(location = 0) in vec2 uv;
        layout(location = 0) out uvec4 color;
        void main() { color = uvec4(gl_FragCoord.xy, 3, 4); })"),
                         .colors = {image.format}});
  run(gpu, [&](Commands& commands) {
    commands.beginPass({.colors = {{&image}}, .edit = [&](VkRenderingInfo& info) {
                          info.renderArea = {{last - 1, last}, {2, 1}};
                        }});
    commands.bind(pipeline);
    vkCmdDraw(commands, 3, 1, 0, 0);
    commands.endPass();
  });
  gpu.compute(
      R"(
    layout(binding = 0) uniform usampler2D source;
    layout(binding = 1, rgba32ui) uniform writeonly uimage2D target;
    void main() { imageStore(target, imageSize(target) - ivec2(2, 1), textureLod(source, vec2(1), 0) + 1); })",
      {sampled(image, makeSampler(gpu, {VK_FILTER_NEAREST, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE})), storage(image)});
  EXPECT_EQ(readTexel<Texel>(gpu, image, {last, last, 0}), (Texel{side - 1, side - 1, 3, 4}));
  EXPECT_EQ(readTexel<Texel>(gpu, image, {last - 1, last, 0}), (Texel{side, side, 4, 5}));
}

TEST(Limits, TheLastLayerOfHugeAttachmentsIsTestedDrawnAndResolved) {
  Gpu gpu;
  if (!hasRoomFor(gpu, 11 * kGibibyte)) GTEST_SKIP() << "this machine cannot reserve 11 GiB";
  ImageInfo info{.format = VK_FORMAT_R32_SFLOAT,
                 .width = 512,
                 .height = 512,
                 .layers = limitsOf(gpu).maxFramebufferLayers,
                 .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY};
  const Image resolved = makeImage(gpu, info);
  info.samples = VK_SAMPLE_COUNT_2_BIT;
  const Image color = makeImage(gpu, info);
  info.format = VK_FORMAT_D32_SFLOAT;
  const Image depth = makeImage(gpu, info);
  const uint32_t layer = info.layers - 1;
  const Pipeline pipeline = makePipeline(gpu, {.vertex = gpu.shader(VK_SHADER_STAGE_VERTEX_BIT, R"(
        #extension GL_ARB_shader_viewport_layer_array : require
        layout(constant_id = 0) const int kLayer = 0;
        layout(location = 0) out float depth;
        void main() {
          depth = gl_InstanceIndex == 0 ? .25 : .5;
          gl_Layer = kLayer;
          gl_Position = vec4(vec2(gl_VertexIndex & 2, (gl_VertexIndex << 1) & 2) * 2 - 1, depth, 1);
        })"),
                                               .fragment = gpu.shader(VK_SHADER_STAGE_FRAGMENT_BIT, R"(
        layout(location = 0) flat in float depth;
        layout(location = 0) out float color;
        void main() { color = depth; })"),
                                               .constants = {layer},
                                               .samples = info.samples,
                                               .colors = {color.format},
                                               .depth = depth.format});
  // Each pass loads what the one before stored. Only the last layer is cleared, drawn and resolved.
  constexpr VkRect2D kCorner{{511, 511}, {1, 1}};
  run(gpu, [&](Commands& commands) {
    for (uint32_t pass = 0; pass < 2; ++pass) {
      commands.beginPass({.colors = {{&color, VK_ATTACHMENT_LOAD_OP_LOAD}},
                          .depth = {&depth, VK_ATTACHMENT_LOAD_OP_LOAD},
                          .edit = [&](VkRenderingInfo& rendering) { rendering.renderArea = kCorner; }});
      const VkClearAttachment clear{VK_IMAGE_ASPECT_DEPTH_BIT, 0, {.depthStencil = {1, 0}}};
      const VkClearRect rect{kCorner, layer, 1};
      if (pass == 0) vkCmdClearAttachments(commands, 1, &clear, 1, &rect);
      commands.bind(pipeline);
      vkCmdDraw(commands, 3, 1, 0, pass);
      commands.endPass();
      commands.barrier();
    }
    const VkImageResolve region{{kColor, 0, layer, 1}, {511, 511, 0}, {kColor, 0, layer, 1}, {511, 511, 0}, {1, 1, 1}};
    vkCmdResolveImage(commands, color.handle, kGeneral, resolved.handle, kGeneral, 1, &region);
  });
  EXPECT_EQ(readTexel<float>(gpu, resolved, {511, 511, 0}, layer), 0.25F);
}

TEST(Limits, TheLastElementOfTheLongestTexelBufferIsAddedTo) {
  Gpu gpu;
  const uint64_t bytes = uint64_t{limitsOf(gpu).maxTexelBufferElements} * sizeof(uint32_t);
  if (!hasRoomFor(gpu, bytes)) GTEST_SKIP() << "this machine cannot reserve 8 GiB";
  const Buffer buffer = makeUntouchedBuffer(gpu, bytes, VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT);
  VkBufferView view = gpu.create(vkCreateBufferView, vkDestroyBufferView,
                                 VkBufferViewCreateInfo{VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0,
                                                        buffer.handle, VK_FORMAT_R32_UINT, 0, VK_WHOLE_SIZE});
  buffer.as<uint32_t>().back() = 5;
  gpu.compute(R"(
    layout(local_size_x = 20) in;
    layout(binding = 0, r32ui) uniform uimageBuffer words;
    void main() { imageAtomicAdd(words, imageSize(words) - 1, 2u); })",
              {{.type = VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, .texelBuffers = {view}}});
  EXPECT_EQ(buffer.as<uint32_t>().back(), 45);
}

TEST(Limits, AnImageOfEveryTypeCanBeMadeAtItsLargestExtent) {
  Gpu gpu;
  for (const VkImageType type : {VK_IMAGE_TYPE_1D, VK_IMAGE_TYPE_2D, VK_IMAGE_TYPE_3D}) {
    VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                           .imageType = type,
                           .format = VK_FORMAT_R32G32B32A32_SFLOAT,
                           .samples = VK_SAMPLE_COUNT_1_BIT,
                           .usage = VK_IMAGE_USAGE_SAMPLED_BIT};
    VkImageFormatProperties most;
    check(vkGetPhysicalDeviceImageFormatProperties(gpu.instance.physical, info.format, type, info.tiling, info.usage, 0,
                                                   &most),
          "asking for limits");
    info.extent = most.maxExtent;
    if (type == VK_IMAGE_TYPE_3D) info.extent.height /= 2;  // To stay within maxResourceSize.
    info.mipLevels = most.maxMipLevels;
    info.arrayLayers = most.maxArrayLayers;
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu, gpu.create(vkCreateImage, vkDestroyImage, info), &needs);
    EXPECT_GT(needs.size,
              sizeof(Texel) * info.extent.width * info.extent.height * info.extent.depth * info.arrayLayers);
    EXPECT_LE(needs.size, most.maxResourceSize);
  }
}

TEST(Limits, ACubeWhoseRowsAreTooLongForADescriptorIsRefused) {
  const Instance instance;  // The validation layer would object to its size.
  Device device(instance);
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = VK_FORMAT_R64G64B64A64_UINT,
                               .extent = {32767, 32767, 1},
                               .mipLevels = 1,
                               .arrayLayers = 6,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_SAMPLED_BIT};
  VkImage image = VK_NULL_HANDLE;
  EXPECT_EQ(vkCreateImage(device, &info, nullptr, &image), VK_ERROR_OUT_OF_DEVICE_MEMORY);
}

TEST(Limits, TheLastOfTheMostDescriptorsIsReached) {
  const Instance instance;  // The validation layer would take seconds over so many.
  Device device(instance);
  const uint32_t count = limitsOf(device).maxPerStageResources - 1;
  const Image black = makeImage(device, {.format = VK_FORMAT_R32_UINT});
  const Image marked = makeImage(device, {.format = VK_FORMAT_R32_UINT});
  writeImage(device, black, std::vector{0U});
  writeImage(device, marked, std::vector{77U});
  Binding images = sampled(black, makeSampler(device, {VK_FILTER_NEAREST}));
  images.images.resize(count, images.images[0]);
  images.images.back().imageView = marked.view;
  const Buffer result = makeBuffer(device, std::vector{count - 1});
  const Set set = makeSet(device, {images, storage(result)});
  const Pipeline pipeline =
      makePipeline(device, ComputeInfo{makeModule(device, compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    #extension GL_EXT_nonuniform_qualifier : require
    layout(binding = 0) uniform usampler2D images[];
    layout(binding = 1) buffer Result { uint word; };
    void main() { word = texelFetch(images[word], ivec2(0), 0).x; })")),
                                       {set}});
  run(device, [&](Commands& commands) {
    commands.bind(pipeline, {set});
    vkCmdDispatch(commands, 1, 1, 1);
  });
  EXPECT_EQ(result.as<uint32_t>()[0], 77);
}

TEST(Limits, TheLargestUniformRangeIsReadAtTheLargestDynamicOffset) {
  Gpu gpu;
  if (!hasRoomFor(gpu, 5 * kGibibyte)) GTEST_SKIP() << "this machine cannot reserve 5 GiB";
  const uint32_t range = limitsOf(gpu).maxUniformBufferRange;
  const uint32_t offset = UINT32_MAX - 15;
  const Buffer buffer = makeUntouchedBuffer(gpu, uint64_t{offset} + range, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT);
  buffer.as<uint32_t>().back() = 77;
  const Buffer result = makeBuffer(gpu, std::vector{range / 16 - 1});
  const Set set = makeSet(gpu, {dynamicUniform(buffer, range), storage(result)});
  const Pipeline pipeline = makePipeline(
      gpu, ComputeInfo{gpu.shader(VK_SHADER_STAGE_COMPUTE_BIT, "layout(binding = 0) uniform Big { uvec4 vectors[" +
                                                                   std::to_string(range / 16) + R"(]; };
    layout(binding = 1) buffer Result { uint word; };
    void main() { word = vectors[word].w; })"),
                       {set}});
  run(gpu, [&](Commands& commands) {
    commands.bind(pipeline);
    commands.bindSet(0, set, {&offset, 1});
    vkCmdDispatch(commands, 1, 1, 1);
  });
  EXPECT_EQ(result.as<uint32_t>()[0], 77);
}

TEST(Limits, IndicesAndIndirectDrawsAreReadPastFourGibibytes) {
  Gpu gpu;
  if (!hasRoomFor(gpu, 8 * kGibibyte)) GTEST_SKIP() << "this machine cannot reserve 8 GiB";
  const Buffer buffer = makeUntouchedBuffer(gpu, 8 * kGibibyte + 64,
                                            VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
  const std::span<uint32_t> words = buffer.as<uint32_t>();
  const uint32_t largest = limitsOf(gpu).maxDrawIndexedIndexValue;
  words[2 * kGibibyte + 8] = largest;
  EXPECT_EQ(lastPoint(gpu,
                      [&](Commands& commands) {
                        vkCmdBindIndexBuffer(commands, buffer.handle, 0, VK_INDEX_TYPE_UINT32);
                        vkCmdDrawIndexed(commands, 1, 1, 2 * kGibibyte + 8, 0, 0);
                      }),
            largest);

  constexpr uint32_t kStride = UINT32_MAX - 3;
  for (const uint32_t draw : {0, 1, 2}) {
    const VkDrawIndirectCommand command{1, 1, 10 * draw, 1};
    std::memcpy(&words[uint64_t{draw} * kStride / 4], &command, sizeof command);
  }
  EXPECT_EQ(lastPoint(gpu, [&](Commands& commands) { vkCmdDrawIndirect(commands, buffer.handle, 0, 3, kStride); }), 21);
}

TEST(Limits, TheLastVertexAndTheLastInstanceHaveTheirIndices) {
  Gpu gpu;
  EXPECT_EQ(lastPoint(gpu, [](Commands& commands) { vkCmdDraw(commands, 40, 1, UINT32_MAX - 39, 0); }), UINT32_MAX);
  EXPECT_EQ(lastPoint(gpu, [](Commands& commands) { vkCmdDraw(commands, 1, 40, 0, UINT32_MAX - 39); }), UINT32_MAX);
}

TEST(Limits, TheLastAttributeIsReadAtTheLargestOffsetAndStride) {
  Gpu gpu;
  const VkPhysicalDeviceLimits& limits = limitsOf(gpu);
  const Buffer buffer =
      makeBuffer(gpu, 2 * limits.maxVertexInputBindingStride + limits.maxVertexInputAttributeOffset + 1);
  buffer.as<uint8_t>().back() = 77;
  const VkVertexInputBindingDescription binding{limits.maxVertexInputBindings - 1, limits.maxVertexInputBindingStride};
  const VkVertexInputAttributeDescription attribute{limits.maxVertexInputAttributes - 1, binding.binding,
                                                    VK_FORMAT_R8_UINT, limits.maxVertexInputAttributeOffset};
  const auto pixels = gpu.draw(
      {.vertex = "layout(location = " + std::to_string(attribute.location) + R"() in uint value;
        layout(location = 0) out uint passed;
        void main() { passed = value; gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1; })",
       .fragment = kPassingShader,
       .target = {.format = VK_FORMAT_R32_UINT},
       .pipeline = {.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
                    .edit =
                        [&](GraphicsState& state) {
                          state.vertexInput = {state.vertexInput.sType, nullptr, 0, 1, &binding, 1, &attribute};
                        }},
       .record = [&](Commands& commands) {
         commands.bindVertices(buffer, binding.binding);
         vkCmdDraw(commands, 1, 1, 2, 0);
       }});
  EXPECT_EQ(pixels.at(0, 0), 77);
}

TEST(Limits, TheLastWorkgroupHasItsId) {
  Gpu gpu;
  const uint32_t* most = limitsOf(gpu).maxComputeWorkGroupCount;
  const Buffer result = makeBuffer(gpu, sizeof(Texel));
  const Set set = makeSet(gpu, {storage(result)});
  const Pipeline pipeline = makePipeline(gpu, {.shader = gpu.shader(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(binding = 0) buffer Result { uint most[4]; };
    void main() {
      for (int i = 0; i < 3; ++i) atomicMax(most[i], gl_WorkGroupID[i]);
      atomicAdd(most[3], 1);
    })"),
                                               .sets = {set},
                                               .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT});
  run(gpu, [&](Commands& commands) {
    commands.bind(pipeline, {set});
    vkCmdDispatchBase(commands, most[0] - 50, most[1] - 2, most[2] - 2, 50, 2, 2);
  });
  EXPECT_EQ(result.as<Texel>()[0], (Texel{most[0] - 1, most[1] - 1, most[2] - 1, 200}));
}

TEST(Limits, EveryViewOfTheMostIsDrawn) {
  Gpu gpu;
  const Image target =
      makeImage(gpu, {.format = VK_FORMAT_R32_UINT, .layers = 32, .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY});
  const Pipeline pipeline =
      makePipeline(gpu, {.vertex = gpu.shader(VK_SHADER_STAGE_VERTEX_BIT, kPointShader),
                         .fragment = gpu.shader(VK_SHADER_STAGE_FRAGMENT_BIT, R"(
        #extension GL_EXT_multiview : require
        layout(location = 0) flat in uint passed;
        layout(location = 0) out uint color;
        void main() { color = passed + gl_ViewIndex; })"),
                         .topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
                         .colors = {target.format},
                         .edit = [](GraphicsState& state) { state.rendering.viewMask = UINT32_MAX; }});
  run(gpu, [&](Commands& commands) {
    commands.beginPass({.colors = {{&target}}, .edit = [](VkRenderingInfo& info) { info.viewMask = UINT32_MAX; }});
    commands.bind(pipeline);
    vkCmdDraw(commands, 1, 1, 0, INT32_MAX);
    commands.endPass();
  });
  std::vector<uint32_t> expected(32);
  std::iota(expected.begin(), expected.end(), uint32_t{INT32_MAX});
  EXPECT_EQ(readImage<uint32_t>(gpu, target), expected);
}

TEST(Limits, FeedbackFillsTheLargestBufferToItsEndAndQueriesLieFarApart) {
  VkPhysicalDeviceTransformFeedbackFeaturesEXT feature{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT, nullptr, VK_TRUE};
  Gpu gpu({.extensions = {VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME}, .features = &feature});
  if (!hasRoomFor(gpu, 12 * kGibibyte)) GTEST_SKIP() << "this machine cannot reserve 12 GiB";
  constexpr uint32_t kSize = UINT32_MAX - 3;
  const Buffer buffer = makeUntouchedBuffer(gpu, kSize, VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT);
  const Buffer counter = makeBuffer(gpu, 4, VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT);
  counter.as<uint32_t>()[0] = kSize - 8;
  VkQueryPool pool = gpu.create(vkCreateQueryPool, vkDestroyQueryPool,
                                VkQueryPoolCreateInfo{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0,
                                                      VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT, 2});
  vkResetQueryPool(gpu, pool, 0, 2);
  gpu.draw({.vertex = R"(
        layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out uint passed;
        void main() { passed = 10 + gl_VertexIndex; gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1; })",
            .fragment = kPassingShader,
            .target = {.format = VK_FORMAT_R32_UINT},
            .pipeline = {.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST},
            .record = [&](Commands& commands) {
              const VkDeviceSize start = 0;
              KIT_FUNCTION(gpu, vkCmdBindTransformFeedbackBuffersEXT)(commands, 0, 1, &buffer.handle, &start, nullptr);
              vkCmdBeginQuery(commands, pool, 0, 0);
              vkCmdEndQuery(commands, pool, 0);
              vkCmdBeginQuery(commands, pool, 1, 0);
              KIT_FUNCTION(gpu, vkCmdBeginTransformFeedbackEXT)(commands, 0, 1, &counter.handle, &start);
              vkCmdDraw(commands, 3, 1, 0, 0);
              KIT_FUNCTION(gpu, vkCmdEndTransformFeedbackEXT)(commands, 0, 1, &counter.handle, &start);
              vkCmdEndQuery(commands, pool, 1);
            }});
  EXPECT_EQ(buffer.as<uint32_t>().back(), 11);
  EXPECT_EQ(counter.as<uint32_t>()[0], kSize);

  const Buffer results = makeUntouchedBuffer(gpu, 8 * kGibibyte, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  run(gpu, [&](Commands& commands) {
    vkCmdCopyQueryPoolResults(commands, pool, 0, 2, results.handle, 0, 4 * kGibibyte,
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
  });
  using Counts = std::array<uint64_t, 2>;
  EXPECT_EQ(results.as<Counts>()[4 * kGibibyte / sizeof(Counts)], (Counts{2, 3})) << "written and needed";
}

TEST(Limits, WhatGoesPastOneFailsAndNamesIt) {
  const Instance instance;
  Device device(instance);
  const VkPhysicalDeviceLimits& limits = limitsOf(device);
  const auto says = [](const std::string& message, const char* words) {
    return message.find(words) != std::string::npos;
  };
  EXPECT_PRED2(says, messageOf([&] { makeImage(device, {.width = limits.maxImageDimension2D + 1}); }),
               "maxExtent is 16384");
  EXPECT_PRED2(says, messageOf([&] { makeImage(device, {.layers = limits.maxImageArrayLayers + 1}); }),
               "maxArrayLayers is 2048");
  if (!hasRoomFor(device, 5 * kGibibyte)) GTEST_SKIP() << "this machine cannot reserve 5 GiB";

  const Buffer buffer = makeUntouchedBuffer(
      device, 4 * kGibibyte, VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  const VkBufferViewCreateInfo view{
      VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, buffer.handle, VK_FORMAT_R8_UINT, 0, VK_WHOLE_SIZE};
  EXPECT_PRED2(says, messageOf([&] { device.create(vkCreateBufferView, vkDestroyBufferView, view); }),
               "maxTexelBufferElements");
  testing::internal::CaptureStderr();
  makeSet(device, {storage(buffer)});
  EXPECT_PRED2(says, testing::internal::GetCapturedStderr(), "maxStorageBufferRange");
}

TEST(Limits, AResourceMustFitItsMemory) {
  const Instance instance;
  Device device(instance);
  VkBuffer buffer = device.create(
      vkCreateBuffer, vkDestroyBuffer,
      VkBufferCreateInfo{
          .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 128, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT});
  VkDeviceMemory memory = device.allocate({192, 64, 1}, 0);
  const std::string message = messageOf([&] { check(vkBindBufferMemory(device, buffer, memory, 128), "binding"); });
  EXPECT_NE(message.find("does not fit"), std::string::npos);
  EXPECT_EQ(vkBindBufferMemory(device, buffer, memory, 64), VK_SUCCESS);
}

}  // namespace
}  // namespace api
