#include "scenes/textures.hpp"

#include <stb_dxt.h>
// Compiled here, since the library's own build fuses multiplies with adds on some CPUs, and so makes other scenes.
#define STB_PERLIN_IMPLEMENTATION
#include <stb_perlin.h>

#include <array>
#include <bit>

namespace bench {
namespace {

constexpr uint32_t kNoiseSize = 256;

std::vector<float> makeNoiseTable() {
  std::vector<float> table(size_t{kNoiseSize} * kNoiseSize, 0.5F);
  for (uint32_t index = 0; index < table.size(); ++index) {
    for (int period = 4; period <= 64; period *= 2) {
      const vec2 position = vec2(index % kNoiseSize, index / kNoiseSize) * float(period) / float(kNoiseSize);
      table[index] += stb_perlin_noise3(position.x, position.y, 0.37F, period, period, 0) * 2 / float(period);
    }
  }
  return table;
}

uint32_t paintTexel(const Painter& paint, uint32_t x, uint32_t y, uint32_t size) {
  return glm::packUnorm4x8(paint((vec2(x, y) + 0.5F) / float(size)));
}

void appendBlock(std::vector<uint8_t>& bytes, VkFormat format, const std::array<uint32_t, 16>& texels) {
  const bool small = format == VK_FORMAT_BC1_RGB_UNORM_BLOCK || format == VK_FORMAT_BC1_RGB_SRGB_BLOCK;
  std::array<uint8_t, 16> block{};
  if (format == VK_FORMAT_BC5_UNORM_BLOCK) {
    std::array<uint16_t, 16> pairs{};
    std::copy(texels.begin(), texels.end(), pairs.begin());
    stb_compress_bc5_block(block.data(), reinterpret_cast<const uint8_t*>(pairs.data()));
  } else {
    stb_compress_dxt_block(block.data(), reinterpret_cast<const uint8_t*>(texels.data()), !small, STB_DXT_NORMAL);
  }
  bytes.insert(bytes.end(), block.begin(), block.begin() + (small ? 8 : 16));
}

std::vector<uint8_t> compress(uint32_t size, VkFormat format, const Painter& paint) {
  std::vector<uint8_t> bytes;
  for (uint32_t y = 0; y < size; y += 4) {
    for (uint32_t x = 0; x < size; x += 4) {
      std::array<uint32_t, 16> texels{};
      for (uint32_t i = 0; i < 16; ++i) texels[i] = paintTexel(paint, x + i % 4, y + i / 4, size);
      appendBlock(bytes, format, texels);
    }
  }
  return bytes;
}

// The distance to the nearest joint between stones, in stone heights.
float jointDistance(vec2 uv) {
  const vec2 cell = glm::fract(vec2(uv.x * 4 + std::floor(uv.y * 8) / 2, uv.y * 8));
  return std::min(std::min(cell.x, 1 - cell.x) * 2, std::min(cell.y, 1 - cell.y));
}

float stone(vec2 uv) { return glm::smoothstep(0.02F, 0.1F, jointDistance(uv)); }
float inlay(vec2 uv) { return glm::smoothstep(0.42F, 0.45F, jointDistance(uv)); }

vec4 pavingNormal(vec2 uv) {
  const auto height = [&](vec2 offset) { return stone(uv + offset) + noise((uv + offset) * 3.0F) * 2; };
  const vec2 slope = (height({0, 0}) - vec2(height({0.001F, 0}), height({0, 0.001F}))) * 3.0F;
  return {glm::normalize(vec3(slope, 1)) * 0.5F + 0.5F, 1};
}

vec4 pavingProperties(vec2 uv) {
  return {0.4F + 0.6F * stone(uv), glm::mix(0.35F + 0.5F * noise(uv * 2.0F), 0.3F, inlay(uv)), inlay(uv), 1};
}

vec4 pavingEmission(vec2 uv) { return {vec3(0.8F, 0.4F, 0.1F) * inlay(uv) * noise(uv), 1}; }

}  // namespace

float noise(vec2 position) {
  static const std::vector<float> table = makeNoiseTable();
  const vec2 scaled = position * float(kNoiseSize);
  const glm::ivec2 cell(glm::floor(scaled));
  const vec2 weight = scaled - vec2(cell);
  const auto at = [&](int x, int y) {
    return table[uint32_t(cell.y + y) % kNoiseSize * kNoiseSize + uint32_t(cell.x + x) % kNoiseSize];
  };
  return glm::mix(glm::mix(at(0, 0), at(1, 0), weight.x), glm::mix(at(0, 1), at(1, 1), weight.x), weight.y);
}

Image makeTexture(Context& context, uint32_t size, VkFormat format, const Painter& paint) {
  const Image image = makeImage(context, {.format = format,
                                          .width = size,
                                          .height = size,
                                          .levels = uint32_t(std::bit_width(size)),
                                          .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                                   VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  if (format >= VK_FORMAT_BC1_RGB_UNORM_BLOCK) {
    for (uint32_t level = 0; level < image.levels; ++level) {
      writeImage(context, image, compress(size >> level, format, paint), {level});
    }
    return image;
  }
  std::vector<uint32_t> texels(size_t{size} * size);
  for (uint32_t index = 0; index < texels.size(); ++index) {
    texels[index] = paintTexel(paint, index % size, index / size, size);
  }
  writeImage(context, image, texels);
  run(context, [&](Commands& commands) { commands.generateMips(image); });
  return image;
}

vec4 pavingAlbedo(vec2 uv) {
  const vec3 rock = glm::mix(vec3(0.55F, 0.5F, 0.45F), vec3(0.95F, 0.92F, 0.85F), noise(uv * 3.0F));
  return {glm::mix(rock * (0.4F + 0.6F * stone(uv)), vec3(1, 0.8F, 0.4F), inlay(uv)), 1};
}

Set makePavingMaterial(Context& context, bool compressed) {
  VkSampler sampler = makeSampler(context);
  const auto map = [&](uint32_t size, VkFormat plain, VkFormat blocks, const Painter& paint) {
    return sampled(makeTexture(context, size, compressed ? blocks : plain, paint), sampler);
  };
  return makeSet(context, {map(1024, VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_BC3_SRGB_BLOCK, pavingAlbedo),
                           map(512, VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_BC5_UNORM_BLOCK, pavingNormal),
                           map(512, VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_BC1_RGB_UNORM_BLOCK, pavingProperties),
                           map(256, VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_BC1_RGB_SRGB_BLOCK, pavingEmission)});
}

Binding pavingTexture(Context& context, const SamplerInfo& sampler) {
  return sampled(makeTexture(context, 512, VK_FORMAT_R8G8B8A8_SRGB, pavingAlbedo), makeSampler(context, sampler));
}

}  // namespace bench
