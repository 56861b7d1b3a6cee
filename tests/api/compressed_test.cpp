// Compressed images are read through a decoded copy, which must give what decoding each block anew gives.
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

TEST(Compressed, ADecodedCopyFollowsEveryUpload) {
  for (const BlockFormat& format :
       {BlockFormat{VK_FORMAT_BC7_SRGB_BLOCK, 4, 16}, BlockFormat{VK_FORMAT_BC6H_UFLOAT_BLOCK, 4, 16},
        BlockFormat{VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK, 4, 8}, BlockFormat{VK_FORMAT_ASTC_5x5_UNORM_BLOCK, 5, 16}}) {
    const std::vector<uint32_t> expected = sampleBetweenUploads(format, "no-fast-paths");
    EXPECT_FALSE(std::equal(expected.begin(), expected.begin() + 16384, expected.end() - 16384)) << format.format;
    EXPECT_TRUE(sampleBetweenUploads(format, "") == expected) << format.format;
  }
}

}  // namespace
}  // namespace api
