// Images as newer extensions make and view them. The validation layer is too old to know most of these.
#include <numeric>

#include "harness.hpp"

namespace api {
namespace {

using Words = std::vector<uint32_t>;

constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;

Words counting(size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 0);
  return words;
}

class Images : public testing::Test {
 protected:
  Image viewWith(Image image, const void* next) {
    image.view = device.create(vkCreateImageView, vkDestroyImageView,
                               VkImageViewCreateInfo{VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                                     next,
                                                     0,
                                                     image.handle,
                                                     image.type,
                                                     image.format,
                                                     {},
                                                     image.range()});
    return image;
  }

  /// The shader's last binding is `uint result[]`.
  Words compute(const std::string& glsl, std::vector<Binding> bindings, size_t count) {
    const Buffer result = makeBuffer(device, Words(count));
    const std::string output = "layout(binding = " + std::to_string(bindings.size()) + ") buffer R { uint result[]; };";
    bindings.push_back(storage(result));
    const Set set = makeSet(device, bindings);
    const Pipeline pipeline = makePipeline(
        device, ComputeInfo{makeModule(device, compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, output + glsl)), {set}});
    run(device, [&](Commands& commands) {
      commands.bind(pipeline, {set});
      vkCmdDispatch(commands, 1, 1, 1);
    });
    return result.read<uint32_t>();
  }

  Instance instance;
  VkPhysicalDeviceHostImageCopyFeaturesEXT hostCopy{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_IMAGE_COPY_FEATURES_EXT,
                                                    nullptr, VK_TRUE};
  VkPhysicalDeviceImageViewMinLodFeaturesEXT minLod{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_VIEW_MIN_LOD_FEATURES_EXT,
                                                    &hostCopy, VK_TRUE};
  VkPhysicalDeviceImageSlicedViewOf3DFeaturesEXT sliced{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_SLICED_VIEW_OF_3D_FEATURES_EXT, &minLod, VK_TRUE};
  Device device{instance,
                {.extensions = {VK_EXT_HOST_IMAGE_COPY_EXTENSION_NAME, VK_EXT_IMAGE_VIEW_MIN_LOD_EXTENSION_NAME,
                                VK_EXT_IMAGE_SLICED_VIEW_OF_3D_EXTENSION_NAME},
                 .features = &sliced}};
};

TEST_F(Images, TheHostCopiesARegionInAndOut) {
  const Image image = makeImage(device, {.format = VK_FORMAT_R32_UINT,
                                         .width = 4,
                                         .height = 3,
                                         .usage = VK_IMAGE_USAGE_HOST_TRANSFER_BIT_EXT | VK_IMAGE_USAGE_SAMPLED_BIT |
                                                  VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  writeImage(device, image, Words(12, 9));
  const Words source = counting(8);
  const VkImageSubresourceLayers layers = wholeRegion(image).imageSubresource;
  const VkMemoryToImageCopy in{
      VK_STRUCTURE_TYPE_MEMORY_TO_IMAGE_COPY, nullptr, source.data(), 5, 0, layers, {1, 1, 0}, {2, 2, 1}};
  const VkCopyMemoryToImageInfo upload{
      VK_STRUCTURE_TYPE_COPY_MEMORY_TO_IMAGE_INFO, nullptr, 0, image.handle, kGeneral, 1, &in};
  ASSERT_EQ(KIT_FUNCTION(device, vkCopyMemoryToImageEXT)(device, &upload), VK_SUCCESS);
  EXPECT_EQ(readImage<uint32_t>(device, image), (Words{9, 9, 9, 9, 9, 0, 1, 9, 9, 5, 6, 9}));

  Words target(2);
  const VkImageToMemoryCopy out{
      VK_STRUCTURE_TYPE_IMAGE_TO_MEMORY_COPY, nullptr, target.data(), 0, 0, layers, {2, 1, 0}, {1, 2, 1}};
  const VkCopyImageToMemoryInfo download{
      VK_STRUCTURE_TYPE_COPY_IMAGE_TO_MEMORY_INFO, nullptr, 0, image.handle, kGeneral, 1, &out};
  ASSERT_EQ(KIT_FUNCTION(device, vkCopyImageToMemoryEXT)(device, &download), VK_SUCCESS);
  EXPECT_EQ(target, (Words{1, 6}));
}

TEST_F(Images, AnAlphaAloneIsFiltered) {
  const Image image = makeImage(device, {.format = VK_FORMAT_A8_UNORM, .width = 2});
  writeImage(device, image, std::vector<uint8_t>{100, 200});
  EXPECT_EQ(compute(R"(
    layout(binding = 0) uniform sampler2D image;
    void main() { result[0] = packUnorm4x8(textureLod(image, vec2(0.5), 0)); })",
                    {sampled(image, makeSampler(device))}, 1),
            Words{150U << 24});
}

TEST_F(Images, AViewHidesTheLevelsBelowItsMinimum) {
  const Image image = makeImage(device, {.format = VK_FORMAT_R32_SFLOAT, .width = 4, .height = 4, .levels = 3});
  for (uint32_t level = 0; level < 3; ++level)
    writeImage(device, image, std::vector(16 >> 2 * level, 100.0F * float(level + 1)), {level});
  const VkImageViewMinLodCreateInfoEXT minimum{VK_STRUCTURE_TYPE_IMAGE_VIEW_MIN_LOD_CREATE_INFO_EXT, nullptr, 1.25F};
  EXPECT_EQ(compute(R"(
    layout(binding = 0) uniform sampler2D image;
    void main() {
      result[0] = uint(textureLod(image, vec2(0.5), 0).x);
      result[1] = uint(textureLod(image, vec2(0.5), 1.5).x);
      result[2] = uint(texelFetch(image, ivec2(0), 0).x);
      result[3] = uint(texelFetch(image, ivec2(0), 1).x);
      result[4] = uint(textureGather(image, vec2(0.5)).x);
    })",
                    {sampled(viewWith(image, &minimum), makeSampler(device))}, 5),
            (Words{225, 250, 0, 200, 0}));
}

TEST_F(Images, OnlyAStorageImageIsSliced) {
  for (const VkImageCreateFlags flags : {0U, kSparse}) {
    const Image image = makeImage(device, {.format = VK_FORMAT_R32_UINT,
                                           .width = 32,
                                           .height = 32,
                                           .depth = 40,
                                           .type = VK_IMAGE_VIEW_TYPE_3D,
                                           .flags = flags});
    writeImage(device, image, counting(size_t{1024} * 40));
    const VkImageViewSlicedCreateInfoEXT slices{VK_STRUCTURE_TYPE_IMAGE_VIEW_SLICED_CREATE_INFO_EXT, nullptr, 13, 6};
    const Image view = viewWith(image, &slices);
    EXPECT_EQ(compute(R"(
      layout(binding = 0, r32ui) uniform uimage3D slices;
      layout(binding = 1) uniform usampler3D whole;
      void main() {
        result[0] = imageSize(slices).z;
        result[1] = imageLoad(slices, ivec3(1, 0, 5)).x;
        result[2] = imageLoad(slices, ivec3(1, 0, 6)).x;
        result[3] = texelFetch(whole, ivec3(1, 0, 5), 0).x;
      })",
                      {storage(view), sampled(view, makeSampler(device, {.filter = VK_FILTER_NEAREST}))}, 4),
              (Words{6, 18 * 1024 + 1, 0, 5 * 1024 + 1}));
  }
}

TEST_F(Images, DisjointPlanesLieInTheirOwnMemory) {
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .flags = VK_IMAGE_CREATE_DISJOINT_BIT,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM,
                               .extent = {4, 4, 1},
                               .mipLevels = 1,
                               .arrayLayers = 2,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .tiling = VK_IMAGE_TILING_LINEAR,
                               .usage = VK_IMAGE_USAGE_SAMPLED_BIT,
                               .initialLayout = VK_IMAGE_LAYOUT_PREINITIALIZED};
  Image image{{.format = info.format, .layers = 2, .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY},
              device.create(vkCreateImage, vkDestroyImage, info),
              {},
              VK_IMAGE_ASPECT_COLOR_BIT};
  // Small and large allocations lie far apart, and the first plane then comes last.
  for (const uint32_t plane : {0U, 1U, 2U}) {
    const auto aspect = static_cast<VkImageAspectFlagBits>(VK_IMAGE_ASPECT_PLANE_0_BIT << plane);
    VkDeviceMemory memory = device.allocate({plane == 0 ? 1U << 20 : 1024, 64, 1}, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
    const VkBindImagePlaneMemoryInfo which{VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO, nullptr, aspect};
    const VkBindImageMemoryInfo bind{VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, &which, image.handle, memory};
    ASSERT_EQ(vkBindImageMemory2(device, 1, &bind), VK_SUCCESS);
    const VkImageSubresource secondLayer{aspect, 0, 1};
    VkSubresourceLayout layout{};
    vkGetImageSubresourceLayout(device, image.handle, &secondLayer, &layout);
    void* mapped = nullptr;
    ASSERT_EQ(vkMapMemory(device, memory, layout.offset, layout.size, 0, &mapped), VK_SUCCESS);
    std::memset(mapped, static_cast<int>(0x10 * (plane + 1)), layout.size);
  }
  const VkSamplerYcbcrConversionInfo conversion{
      VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO, nullptr,
      device.create(vkCreateSamplerYcbcrConversion, vkDestroySamplerYcbcrConversion,
                    VkSamplerYcbcrConversionCreateInfo{VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO, nullptr,
                                                       info.format})};
  VkSampler sampler = makeSampler(device, {.filter = VK_FILTER_NEAREST,
                                           .address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                           .edit = [&](VkSamplerCreateInfo& create) { create.pNext = &conversion; }});
  EXPECT_EQ(compute(R"(
    layout(binding = 0) uniform sampler2DArray image;
    void main() { result[0] = packUnorm4x8(textureLod(image, vec3(0.6, 0.6, 1), 0)); })",
                    {sampled(viewWith(image, &conversion), sampler)}, 1),
            Words{0xff201030});
}

TEST(WideTexels, BothWordsAreSampledSwizzledAndGathered) {
  VkPhysicalDeviceShaderImageAtomicInt64FeaturesEXT wide{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT, nullptr, VK_TRUE};
  Gpu gpu({.extensions = {VK_EXT_SHADER_IMAGE_ATOMIC_INT64_EXTENSION_NAME}, .features = &wide});
  const Image image = makeImage(gpu, {.format = VK_FORMAT_R64_UINT, .width = 2});
  writeImage(gpu, image, Words{1, 2, 3, 4});
  const Image view =
      makeView(gpu, image, image.type, image.range(), {}, {VK_COMPONENT_SWIZZLE_ONE, VK_COMPONENT_SWIZZLE_R});
  const Buffer result = makeBuffer(gpu, Words(16));
  gpu.compute(assembleSpirv(R"(
    OpCapability Shader OpCapability Int64 OpCapability Int64ImageEXT
    OpExtension "SPV_EXT_shader_image_int64"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %image %result
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %image DescriptorSet 0 OpDecorate %image Binding 0
    OpDecorate %result DescriptorSet 0 OpDecorate %result Binding 1
    OpDecorate %Result Block OpMemberDecorate %Result 0 Offset 0 OpMemberDecorate %Result 1 Offset 32
    %void = OpTypeVoid %Function = OpTypeFunction %void
    %float = OpTypeFloat 32 %vec2 = OpTypeVector %float 2 %uint = OpTypeInt 32 0
    %ulong = OpTypeInt 64 0 %Texel = OpTypeVector %ulong 4
    %Image = OpTypeImage %ulong 2D 0 0 0 1 Unknown %Sampled = OpTypeSampledImage %Image
    %Result = OpTypeStruct %Texel %Texel
    %SampledPointer = OpTypePointer UniformConstant %Sampled %image = OpVariable %SampledPointer UniformConstant
    %ResultPointer = OpTypePointer StorageBuffer %Result %result = OpVariable %ResultPointer StorageBuffer
    %lod = OpConstant %float 0 %x = OpConstant %float 0.6 %at = OpConstantComposite %vec2 %x %x
    %green = OpConstant %uint 1
    %main = OpFunction %void None %Function %entry = OpLabel
    %sampled = OpLoad %Sampled %image
    %sample = OpImageSampleExplicitLod %Texel %sampled %at Lod %lod
    %gather = OpImageGather %Texel %sampled %at %green
    %both = OpCompositeConstruct %Result %sample %gather
    OpStore %result %both
    OpReturn OpFunctionEnd)"),
              {sampled(view, makeSampler(gpu, {.filter = VK_FILTER_NEAREST})), storage(result)});
  EXPECT_EQ(result.read<uint32_t>(), (Words{1, 0, 3, 4, 0, 0, 1, 0, 1, 2, 3, 4, 3, 4, 1, 2}));
}

TEST(WideTexels, EveryChannelIsReadAndWritten) {
  VkPhysicalDeviceShaderImageAtomicInt64FeaturesEXT wide{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT, nullptr, VK_TRUE};
  Gpu gpu({.extensions = {VK_EXT_SHADER_IMAGE_ATOMIC_INT64_EXTENSION_NAME}, .features = &wide});
  // Each invocation swaps a texel with the four channels that the buffer holds for it.
  const Words swap = assembleSpirv(R"(
    OpCapability Shader OpCapability Int64 OpCapability Int64ImageEXT
    OpCapability StorageImageReadWithoutFormat OpCapability StorageImageWriteWithoutFormat
    OpExtension "SPV_EXT_shader_image_int64"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %image %list %index
    OpExecutionMode %main LocalSize 19 1 1
    OpDecorate %index BuiltIn LocalInvocationIndex
    OpDecorate %image DescriptorSet 0 OpDecorate %image Binding 0
    OpDecorate %list DescriptorSet 0 OpDecorate %list Binding 1
    OpDecorate %List Block OpMemberDecorate %List 0 Offset 0 OpDecorate %Texels ArrayStride 32
    %void = OpTypeVoid %Function = OpTypeFunction %void
    %uint = OpTypeInt 32 0 %uvec2 = OpTypeVector %uint 2 %zero = OpConstant %uint 0
    %ulong = OpTypeInt 64 0 %Texel = OpTypeVector %ulong 4
    %Image = OpTypeImage %ulong 2D 0 0 0 2 Unknown
    %Texels = OpTypeRuntimeArray %Texel %List = OpTypeStruct %Texels
    %ImagePointer = OpTypePointer UniformConstant %Image %image = OpVariable %ImagePointer UniformConstant
    %ListPointer = OpTypePointer StorageBuffer %List %list = OpVariable %ListPointer StorageBuffer
    %IndexPointer = OpTypePointer Input %uint %index = OpVariable %IndexPointer Input
    %TexelPointer = OpTypePointer StorageBuffer %Texel
    %main = OpFunction %void None %Function %entry = OpLabel
    %x = OpLoad %uint %index
    %at = OpCompositeConstruct %uvec2 %x %zero
    %place = OpAccessChain %TexelPointer %list %zero %x
    %fresh = OpLoad %Texel %place
    %loaded = OpLoad %Image %image
    %old = OpImageRead %Texel %loaded %at
    OpImageWrite %loaded %at %fresh
    OpStore %place %old
    OpReturn OpFunctionEnd)");
  constexpr uint32_t kWidth = 19;
  uint32_t words = 0;
  for (const VkFormat format :
       {VK_FORMAT_R64_UINT, VK_FORMAT_R64G64_UINT, VK_FORMAT_R64G64B64_UINT, VK_FORMAT_R64G64B64A64_UINT}) {
    words += 2;
    Words texels(size_t{kWidth} * words);
    Words channels(size_t{kWidth} * 8);
    std::iota(texels.begin(), texels.end(), 1000);
    std::iota(channels.begin(), channels.end(), 2000);
    const Image image = makeImage(gpu, {.format = format, .width = kWidth});
    writeImage(gpu, image, texels);
    const Buffer list = makeBuffer(gpu, channels);
    gpu.compute(swap, {storage(image), storage(list)});

    for (size_t x = 0; x < kWidth; ++x) {
      for (size_t word = 0; word < 8; ++word) {
        if (word < words) std::swap(texels[x * words + word], channels[x * 8 + word]);
        if (word >= words) channels[x * 8 + word] = word == 6 ? 1 : 0;
      }
    }
    Words written(texels.size());
    readImageBytes(gpu, image, std::as_writable_bytes(std::span(written)), {});
    EXPECT_EQ(written, texels) << format;
    EXPECT_EQ(list.read<uint32_t>(), channels) << format;
  }
}

}  // namespace
}  // namespace api
