// Uploads, mip generation and readback.
#include <glm/glm.hpp>
#include <glm/gtc/color_space.hpp>

#include "scenes/kernel.hpp"

namespace bench {
namespace {

constexpr uint32_t kSize = 2048;
constexpr VkImageUsageFlags kUsage =
    VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

// Four textures, as when a level is streamed in.
Workload upload(Context& context) {
  const Buffer staging = makeBuffer(context, context.randomWords(size_t{kSize} * kSize));
  const Image layers = makeImage(
      context,
      {.width = kSize / 2, .height = kSize / 2, .layers = 4, .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY, .usage = kUsage});
  return {repeat(context, [=](Commands& commands) { commands.copy(staging, layers); }), staging,
          [=, &context] { expectEqual(staging, readImage<uint32_t>(context, layers)); }};
}

Workload readback(Context& context) {
  const Image screen =
      makeImage(context, {.width = 3840, .height = 2160, .usage = kUsage | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT});
  const std::vector<uint32_t> pixels = context.randomWords(size_t{screen.width} * screen.height);
  writeImage(context, screen, pixels);
  const Buffer output = makeBuffer(context, pixels.size() * 4);
  return {repeat(context, [=](Commands& commands) { commands.copy(screen, output); }), output,
          [=] { expectEqual(output, pixels); }};
}

// The fourth level is checked against the means of the blocks that it comes from.
Workload mipGeneration(Context& context, VkFormat format) {
  constexpr uint32_t kLevel = 3;
  constexpr uint32_t kBlock = 1 << kLevel;
  constexpr uint32_t kSmall = kSize / kBlock;
  const Image texture =
      makeImage(context, {.format = format, .width = kSize, .height = kSize, .levels = 12, .usage = kUsage});
  const std::vector<uint32_t> texels = context.randomWords(size_t{kSize} * kSize);
  writeImage(context, texture, texels);
  const Buffer output = makeBuffer(context, sizeof(uint32_t) * kSmall * kSmall);
  const auto record = [=](Commands& commands) {
    commands.generateMips(texture);
    commands.copy(texture, output, {kLevel});
  };
  const auto decode = [=](uint32_t texel) {
    const glm::vec4 stored = glm::unpackUnorm4x8(texel);
    return format == VK_FORMAT_R8G8B8A8_SRGB ? glm::convertSRGBToLinear(stored) : stored;
  };
  const auto verify = [=] {
    for (uint32_t index = 0; index < kSmall * kSmall; index += 37) {
      glm::vec4 mean(0);
      for (uint32_t i = 0; i < kBlock * kBlock; ++i) {
        const uint32_t y = index / kSmall * kBlock + i / kBlock;
        mean += decode(texels[y * kSize + index % kSmall * kBlock + i % kBlock]) / float(kBlock * kBlock);
      }
      expectNear(glm::distance(decode(output.as<uint32_t>()[index]), mean), 0, 0.025, index);
    }
  };
  return {repeat(context, record), output, verify};
}

}  // namespace

std::vector<Scene> transferScenes() {
  return {{"transfer/upload", upload},
          {"transfer/readback", readback},
          {"transfer/mips", [](Context& context) { return mipGeneration(context, VK_FORMAT_R8G8B8A8_UNORM); }},
          {"transfer/mips-srgb", [](Context& context) { return mipGeneration(context, VK_FORMAT_R8G8B8A8_SRGB); }}};
}

}  // namespace bench
