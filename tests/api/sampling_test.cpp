// The shortcuts of sampling give the bits of the general path, on random texels.
#include <random>

#include "../util/support.hpp"
#include "harness.hpp"

namespace api {
namespace {

struct BlockFormat {
  VkFormat format;
  uint32_t side;
  uint32_t bytes;
};

/// Samples random blocks at random places, and again after each of several uploads to a part of the image.
std::vector<uint32_t> sampleBetweenUploads(const BlockFormat& format, const char* debug) {
  constexpr uint32_t kBlocks = 40;
  constexpr uint32_t kSamples = 4096;
  const pumice::test::ScopedVariable variable("PUMICE_DEBUG", debug);
  const Instance instance;
  Device device(instance);
  std::mt19937 random(format.format);
  const auto randomBlocks = [&] {
    std::vector<uint32_t> words(2 * kBlocks * kBlocks * format.bytes / 4);
    std::ranges::generate(words, std::ref(random));
    // Most random bits are no valid ASTC block, so every second one gets the header of a small grid of weights.
    for (size_t i = 0; i < words.size(); i += 8) words[i] = (words[i] & ~0x1ffffU) | 0x10042;
    return makeBuffer(device, words);
  };
  const ImageInfo shape{.format = format.format,
                        .width = kBlocks * format.side,
                        .height = kBlocks * format.side,
                        .layers = 2,
                        .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY};
  const Image image = makeImage(device, shape);
  const Image other = makeImage(device, shape);
  const Image secondLayer = makeView(device, image, VK_IMAGE_VIEW_TYPE_2D, {image.aspects, 0, 1, 1, 1});
  const Buffer colors = makeBuffer(device, kSamples * 4 * sizeof(float));
  const Set set = makeSet(device, {storage(colors), sampled(secondLayer, makeSampler(device))});
  const Pipeline pipeline =
      makePipeline(device, ComputeInfo{makeModule(device, compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer B { vec4 colors[]; };
    layout(binding = 1) uniform sampler2D image;
    void main() {
      uint id = gl_GlobalInvocationID.x;
      vec2 at = fract(id * vec2(0.7548777, 0.5698403));
      colors[id] = id % 3 == 0 ? texelFetch(image, ivec2(at * textureSize(image, 0)), 0) : textureLod(image, at, 0);
    })")),
                                       {set}});

  std::vector<uint32_t> seen;
  for (uint32_t round = 0; round < 8; ++round) {
    const Buffer blocks = randomBlocks();
    const auto somewhere = [&] { return static_cast<int32_t>(random() % (kBlocks / 2) * format.side); };
    const VkOffset3D corner{somewhere(), somewhere(), 0};
    const VkExtent3D extent{somewhere() + format.side, somewhere() + format.side, 1};
    const VkImageSubresourceLayers layer{image.aspects, 0, 1, 1};
    run(device, [&](Commands& commands) {
      constexpr VkImageLayout kLayout = VK_IMAGE_LAYOUT_GENERAL;
      const VkBufferImageCopy upload{0, 0, 0, layer, corner, extent};
      const VkImageCopy copy{layer, {}, layer, corner, extent};
      commands.copy(blocks, round == 0 ? image : other);
      commands.barrier();
      if (round % 3 == 1) vkCmdCopyBufferToImage(commands, blocks.handle, image.handle, kLayout, 1, &upload);
      if (round % 3 == 2) vkCmdCopyImage(commands, other.handle, kLayout, image.handle, kLayout, 1, &copy);
      commands.barrier();
      commands.bind(pipeline, {set});
      vkCmdDispatch(commands, kSamples / 64, 1, 1);
    });
    std::ranges::copy(colors.as<uint32_t>(), std::back_inserter(seen));
  }
  return seen;
}

TEST(Sampling, ADecodedCopyFollowsEveryUpload) {
  for (const BlockFormat& format :
       {BlockFormat{VK_FORMAT_BC7_SRGB_BLOCK, 4, 16}, BlockFormat{VK_FORMAT_BC6H_UFLOAT_BLOCK, 4, 16},
        BlockFormat{VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK, 4, 8}, BlockFormat{VK_FORMAT_ASTC_5x5_UNORM_BLOCK, 5, 16}}) {
    const std::vector<uint32_t> expected = sampleBetweenUploads(format, "no-fast-paths");
    EXPECT_FALSE(std::equal(expected.begin(), expected.begin() + 16384, expected.end() - 16384)) << format.format;
    EXPECT_TRUE(sampleBetweenUploads(format, "") == expected) << format.format;
  }
}

/// Each workgroup samples at the centres of texels, or between them along one axis or both.
std::vector<uint32_t> sampleOnAndOffCentres(const char* debug) {
  constexpr uint32_t kSide = 16;
  constexpr uint32_t kGroups = 64;
  const pumice::test::ScopedVariable variable("PUMICE_DEBUG", debug);
  const Instance instance;
  Device device(instance);
  std::mt19937 random(1);
  VkShaderModule shader = makeModule(device, compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer B { vec4 colors[]; };
    layout(binding = 1) uniform sampler2D image;
    void main() {
      uint id = gl_GlobalInvocationID.x, group = gl_WorkGroupID.x;
      vec2 offCentre = vec2(group & 1, group >> 1 & 1) * (id % 4) / 4;
      vec4 color = textureLod(image, (vec2(id % 23, id % 29) - 3.5 + offCentre) / 16, 0);
      colors[id] = mix(color, vec4(-1), isnan(color));
    })"));
  std::vector<uint32_t> seen;
  for (const VkFormat format : {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_B8G8R8A8_SRGB, VK_FORMAT_R8_UNORM,
                                VK_FORMAT_R5G6B5_UNORM_PACK16, VK_FORMAT_R16G16_SNORM, VK_FORMAT_R16G16B16A16_SFLOAT,
                                VK_FORMAT_B10G11R11_UFLOAT_PACK32, VK_FORMAT_R32G32_SFLOAT}) {
    for (const VkSamplerAddressMode mode :
         {VK_SAMPLER_ADDRESS_MODE_REPEAT, VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
          VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER}) {
      const Device::Scope scope(device);
      std::vector<uint32_t> words(size_t{2} * kSide * kSide);
      std::ranges::generate(words, std::ref(random));
      const Buffer texels = makeBuffer(device, words);
      const Image image = makeImage(device, {.format = format, .width = kSide, .height = kSide});
      const Buffer colors = makeBuffer(device, sizeof(float) * 4 * 32 * kGroups);
      const Set set = makeSet(device, {storage(colors), sampled(image, makeSampler(device, {.address = mode}))});
      const Pipeline pipeline = makePipeline(device, ComputeInfo{shader, {set}});
      run(device, [&](Commands& commands) {
        commands.copy(texels, image);
        commands.barrier();
        commands.bind(pipeline, {set});
        vkCmdDispatch(commands, kGroups, 1, 1);
      });
      std::ranges::copy(colors.as<uint32_t>(), std::back_inserter(seen));
    }
  }
  return seen;
}

TEST(Sampling, LeavingOutTexelsOfNoWeightChangesNoBit) {
  const std::vector<uint32_t> expected = sampleOnAndOffCentres("no-fast-paths");
  const std::vector<uint32_t> seen = sampleOnAndOffCentres("");
  EXPECT_EQ(std::ranges::mismatch(seen, expected).in1 - seen.begin(), expected.size());
}

TEST(Sampling, TheNearestLevelToAHalfIsTheSmallerImage) {
  Gpu gpu;
  const Image image = makeImage(gpu, {.format = VK_FORMAT_R32_UINT, .width = 4, .height = 4, .levels = 3});
  run(gpu, [&](Commands& commands) {
    for (uint32_t level = 0; level < image.levels; ++level) {
      const VkClearColorValue color{.uint32 = {level}};
      const VkImageSubresourceRange range{image.aspects, level, 1, 0, 1};
      vkCmdClearColorImage(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, &color, 1, &range);
    }
  });
  const Buffer levels = makeBuffer(gpu, 5 * sizeof(uint32_t));
  gpu.compute(R"(
    layout(binding = 0) buffer B { uint levels[]; };
    layout(binding = 1) uniform usampler2D image;
    const float lods[] = {0.49, 0.5, 1.49, 1.5, 2.5};
    void main() { levels[gl_WorkGroupID.x] = textureLod(image, vec2(0.5), lods[gl_WorkGroupID.x]).r; })",
              {storage(levels), sampled(image, makeSampler(gpu, {.filter = VK_FILTER_NEAREST}))}, {5, 1, 1});
  EXPECT_EQ(levels.read<uint32_t>(), (std::vector<uint32_t>{0, 1, 1, 2, 2}));
}

}  // namespace
}  // namespace api
