#include "scenes/wide/texels.hpp"

#include <array>

namespace bench::wide {
namespace {

using Block = std::span<uint32_t, 4>;

void setBits(Block block, uint32_t first, uint32_t count, uint32_t value) {
  for (uint32_t bit = first; bit < first + count; ++bit, value >>= 1) {
    block[bit / 32] = (block[bit / 32] & ~(1U << bit % 32)) | (value & 1) << bit % 32;
  }
}

// One region with two endpoints of 10 bits, or two regions with differences from one. 430 to 493 stand for 0.25 to 1.
void mendBc6h(Block block, uint32_t choice) {
  const bool oneRegion = choice & 1;
  setBits(block, 0, oneRegion ? 5 : 2, oneRegion ? 3 : 0);
  for (uint32_t field = 0; field < (oneRegion ? 6 : 3); ++field) {
    setBits(block, 5 + field * 10, 10, 430 + (choice >> (1 + field * 4) & 63));
  }
}

// The lowest set bit gives the mode, so random bits would make half of the blocks mode 0.
void mendBc7(Block block, uint32_t choice) { setBits(block, 0, choice % 8 + 1, 1U << choice % 8); }

// One or two partitions with direct RGB or RGBA endpoints, and one of the given block modes.
void mendAstc(Block block, uint32_t choice, const std::array<uint32_t, 4>& modes) {
  constexpr uint32_t kRgb = 8;
  constexpr uint32_t kRgba = 12;
  const bool twoPartitions = (choice >> 2) % 3 == 0;
  setBits(block, 0, 13, modes[choice % 4] | uint32_t{twoPartitions} << 11);
  if (twoPartitions) {
    setBits(block, 23, 6, kRgb << 2);
  } else {
    setBits(block, 13, 4, choice >> 31 ? kRgb : kRgba);
  }
}

// Grids of 4x4 weights with 4, 5, 8 and 12 steps.
void mendSmallAstc(Block block, uint32_t choice) { mendAstc(block, choice, {0x042, 0x052, 0x053, 0x251}); }
// Grids of 4x4 weights with 8 and 12 steps, and of 5x5 and 6x5 with 4.
void mendLargeAstc(Block block, uint32_t choice) { mendAstc(block, choice, {0x053, 0x251, 0x0e2, 0x162}); }

struct Layout {
  VkFormat format;
  uint32_t bytes;
  uint32_t blockSize = 1;
  uint32_t mask = ~0U;  // Each word is (random & mask) + base.
  uint32_t base = 0;
  void (*mend)(Block, uint32_t choice) = nullptr;
};

constexpr Layout halves(VkFormat format, uint32_t bytes) { return {format, bytes, 1, 0x07ff07ff, 0x34003400}; }
constexpr Layout floats(VkFormat format, uint32_t bytes) { return {format, bytes, 1, 0x00ffffff, 0x3e800000}; }

constexpr Layout kLayouts[] = {
    {VK_FORMAT_R8_UNORM, 1},
    {VK_FORMAT_R8G8_UNORM, 2},
    {VK_FORMAT_R8G8_SNORM, 2},
    {VK_FORMAT_R5G6B5_UNORM_PACK16, 2},
    {VK_FORMAT_R16_UNORM, 2},
    {VK_FORMAT_D16_UNORM, 2},
    {kRgba8, 4},
    {kSrgb8, 4},
    {VK_FORMAT_B8G8R8A8_UNORM, 4},
    {VK_FORMAT_R8G8B8A8_SNORM, 4},
    {VK_FORMAT_R8G8B8A8_UINT, 4},
    {VK_FORMAT_A2B10G10R10_UNORM_PACK32, 4},
    {VK_FORMAT_R16G16_SNORM, 4},
    {VK_FORMAT_R16G16_SINT, 4},
    {VK_FORMAT_R32_UINT, 4},
    {VK_FORMAT_R16G16B16A16_UNORM, 8},
    halves(VK_FORMAT_R16_SFLOAT, 2),
    halves(VK_FORMAT_R16G16_SFLOAT, 4),
    halves(kRgba16f, 8),
    floats(VK_FORMAT_R32_SFLOAT, 4),
    floats(kD32, 4),
    floats(VK_FORMAT_R32G32B32_SFLOAT, 12),
    floats(kRgba32f, 16),
    {VK_FORMAT_B10G11R11_UFLOAT_PACK32, 4, 1, 0x7f | 0x7f << 11 | 0x3f << 22, 13 << 6 | 13 << 17 | 13 << 27},
    {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, 4, 1, 0x0fffffff, 14 << 27},
    {VK_FORMAT_BC1_RGBA_UNORM_BLOCK, 8, 4},
    {VK_FORMAT_BC2_UNORM_BLOCK, 16, 4},
    {VK_FORMAT_BC3_SRGB_BLOCK, 16, 4},
    {VK_FORMAT_BC4_UNORM_BLOCK, 8, 4},
    {VK_FORMAT_BC5_UNORM_BLOCK, 16, 4},
    {VK_FORMAT_BC6H_UFLOAT_BLOCK, 16, 4, ~0U, 0, mendBc6h},
    {VK_FORMAT_BC7_UNORM_BLOCK, 16, 4, ~0U, 0, mendBc7},
    {VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK, 8, 4},
    {VK_FORMAT_ETC2_R8G8B8A8_SRGB_BLOCK, 16, 4},
    {VK_FORMAT_EAC_R11G11_UNORM_BLOCK, 16, 4},
    {VK_FORMAT_ASTC_4x4_UNORM_BLOCK, 16, 4, ~0U, 0, mendSmallAstc},
    {VK_FORMAT_ASTC_6x6_SRGB_BLOCK, 16, 6, ~0U, 0, mendLargeAstc},
    {VK_FORMAT_ASTC_8x8_UNORM_BLOCK, 16, 8, ~0U, 0, mendLargeAstc},
};

const Layout& layoutOf(VkFormat format) {
  for (const Layout& layout : kLayouts) {
    if (layout.format == format) return layout;
  }
  throw std::logic_error("kLayouts lacks format " + std::to_string(format));
}

}  // namespace

uint32_t bytesOf(VkFormat format) { return layoutOf(format).bytes; }

std::vector<uint32_t> randomTexels(Context& context, VkFormat format, VkExtent3D extent, uint32_t layers) {
  const Layout& layout = layoutOf(format);
  const auto blocks = [&](uint32_t texels) { return size_t{(texels + layout.blockSize - 1) / layout.blockSize}; };
  const size_t bytes = blocks(extent.width) * blocks(extent.height) * extent.depth * layers * layout.bytes;
  std::vector<uint32_t> words = context.randomWords((bytes + 3) / 4);
  for (uint32_t& word : words) word = (word & layout.mask) + layout.base;
  for (size_t word = 0; layout.mend && word < words.size(); word += 4) {
    layout.mend(Block(&words[word], 4), context.randomBits());
  }
  return words;
}

Image makeNoise(Context& context, ImageInfo info) {
  requireFormat(context, info.format, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT);
  info.usage |= VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  const Image image = makeImage(context, info);
  for (uint32_t level = 0; level < image.levels; ++level) {
    writeImage(context, image, randomTexels(context, image.format, image.extent(level), image.layers), {level});
  }
  return image;
}

}  // namespace bench::wide
