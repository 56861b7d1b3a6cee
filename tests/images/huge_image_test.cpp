// Images so large that 32-bit offsets wrap. They lie in address space that costs nothing until a page is touched.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstring>

#include "lab.hpp"
#include "rasterizer/transfer/transfer.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast {
namespace {

using spirv::ImageAction;
using spirv::ImageDim;
using spirv::kCoordinate;

constexpr uint32_t kSide = kMaxImageSide;
constexpr int32_t kLast = kSide - 1;
constexpr VkImageAspectFlags kColor = VK_IMAGE_ASPECT_COLOR_BIT;
constexpr VkImageSubresourceRange kAll{kColor, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS};

class HugeImage : public testing::Test {
 protected:
  static constexpr size_t kReserved = size_t{4} << 40;

  void SetUp() override {
    memory_ = mmap(nullptr, kReserved, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory_ == MAP_FAILED) GTEST_SKIP() << "this machine cannot reserve 4 TiB of address space";
    madvise(memory_, kReserved, MADV_NOHUGEPAGE);
  }
  void TearDown() override {
    if (memory_ != MAP_FAILED) munmap(memory_, kReserved);
  }

  /// Zeros.
  std::byte* take(uint64_t bytes) {
    std::byte* start = static_cast<std::byte*>(memory_) + used_ + ir::kOverread;
    used_ += bytes + ir::kOverread;
    EXPECT_LT(used_ + ir::kOverread, kReserved);
    return start;
  }

  Image make(const ImageShape& shape) {
    Image image(shape);
    image.bind(take(image.bytes()));
    return image;
  }

 private:
  void* memory_ = MAP_FAILED;
  uint64_t used_ = 0;
};

ImageDescriptor viewOf(const Image& image, const VkImageSubresourceRange& range = kAll) {
  const VkImageViewType type =
      image.shape().type == VK_IMAGE_TYPE_3D ? VK_IMAGE_VIEW_TYPE_3D : VK_IMAGE_VIEW_TYPE_2D_ARRAY;
  return describeImageView(image, {type, image.shape().format, {}, range});
}

/// The last texel of the last sample of the last layer.
std::byte* lastTexel(const Image& image, uint32_t level = 0) {
  const Surface surface = image.surface(kColor, level);
  return surface.at(surface.width - 1, surface.height - 1, surface.layers - 1, surface.samples - 1);
}

spirv::ImageOp opOf(ImageAction action, ImageDim dim = ImageDim::k2D) {
  spirv::ImageOp op;
  op.action = action;
  op.dim = dim;
  op.arrayed = dim == ImageDim::k2D || dim == ImageDim::kCube;
  return op;
}

SamplerDescriptor linearSampler() {
  constexpr auto kClamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
  return describeSampler({.magFilter = VK_FILTER_LINEAR,
                          .minFilter = VK_FILTER_LINEAR,
                          .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
                          .addressModes = {kClamp, kClamp, kClamp},
                          .maxLod = VK_LOD_CLAMP_NONE});
}

std::vector<double> redsOf(const std::vector<Words>& results) {
  std::vector<double> reds;
  reds.reserve(results.size());
  for (const Words& result : results) reds.push_back(asColor(result)[0]);
  return reds;
}

TEST_F(HugeImage, OnlyAViewThatNeedsItIsWide) {
  const Image image = make({.format = VK_FORMAT_R32_SFLOAT, .extent = {kSide, kSide, 1}, .levels = 2, .layers = 8});
  EXPECT_EQ(viewOf(image, {kColor, 0, 1, 0, 4}).key.wideOffsets, 1U);
  EXPECT_EQ(viewOf(image, {kColor, 0, 2, 0, 1}).key.wideOffsets, 1U) << "its second level lies far from its first";
  const ImageDescriptor narrow = viewOf(image, {kColor, 0, 1, 5, 3});
  ASSERT_EQ(narrow.key.wideOffsets, 0U);
  write(lastTexel(image), 5.0F);
  const std::vector lanes{Lane().set(kCoordinate, {kLast, kLast, 0, 2}), Lane()};
  EXPECT_EQ(redsOf(runEverywhere(opOf(ImageAction::Fetch), narrow, {}, lanes)), (std::vector{5.0, 0.0}));
  EXPECT_EQ(&viewOf(image).memory().back() - lastTexel(image, 1), kImageAlignment + 3) << "the last row's padding";
}

TEST_F(HugeImage, EveryLevelOfTheLastLayerIsFetchedAndSampled) {
  constexpr uint32_t kLevels = std::bit_width(kMaxImageSide);
  const Image image =
      make({.format = VK_FORMAT_R32_SFLOAT, .extent = {kSide, kSide, 1}, .levels = kLevels, .layers = kMaxImageLayers});
  ASSERT_GT(image.bytes(), uint64_t{2} << 40);
  std::vector<Lane> fetches;
  std::vector<Lane> samples;
  std::vector<double> stored;
  std::vector<double> blended;
  for (int32_t level = 0; level < static_cast<int32_t>(kLevels); ++level) {
    write(lastTexel(image, level), static_cast<float>(level + 1));
    fetches.push_back(Lane().set(kCoordinate, {kLast >> level, kLast >> level, 0, kMaxImageLayers - 1, level}));
    samples.push_back(Lane().setReal(kCoordinate, {1, 1, 0, kMaxImageLayers, level + 0.5F}));
    stored.push_back(level + 1);
    blended.push_back(std::min<double>(level + 1.5, kLevels));
  }
  EXPECT_EQ(redsOf(runEverywhere(opOf(ImageAction::Fetch), viewOf(image), {}, fetches)), stored);
  EXPECT_EQ(redsOf(runEverywhere(opOf(ImageAction::Sample), viewOf(image), linearSampler(), samples)), blended);
}

TEST_F(HugeImage, AVolumeIsFilteredBetweenItsLastSlices) {
  constexpr uint32_t kDepth = kMaxImageDepth;
  const Image image = make({VK_IMAGE_TYPE_3D, VK_FORMAT_R32_SFLOAT, {kDepth, kDepth, kDepth}});
  write(lastTexel(image), 8.0F);
  constexpr float kBetween = 1 - 1.0F / kDepth;
  const std::vector lanes{Lane().setReal(kCoordinate, {1, 1, 1}), Lane().setReal(kCoordinate, {1, 1, kBetween}),
                          Lane().setReal(kCoordinate, {kBetween, kBetween, kBetween})};
  EXPECT_EQ(redsOf(runEverywhere(opOf(ImageAction::Sample, ImageDim::k3D), viewOf(image), linearSampler(), lanes)),
            (std::vector{8.0, 4.0, 1.0}));
}

TEST_F(HugeImage, ACubeIsFilteredAcrossAnEdge) {
  const Image image = make({.format = VK_FORMAT_R32_SFLOAT, .extent = {kSide, kSide, 1}, .layers = 12});
  // In the second cube, the right edge of +Z meets the left edge of +X.
  for (const uint32_t y : {kSide / 2 - 1, kSide / 2}) {
    write(image.surface(kColor, 0).at(kLast, y, 10), 6.0F);
    write(image.surface(kColor, 0).at(0, y, 6), 2.0F);
  }
  const std::vector lanes{Lane().setReal(kCoordinate, {1, 0, 1, 1})};
  EXPECT_EQ(redsOf(runEverywhere(opOf(ImageAction::Sample, ImageDim::kCube), viewOf(image), linearSampler(), lanes)),
            std::vector{4.0});
}

TEST_F(HugeImage, CompressedBlocksDecodeAsTheyDoInASmallImage) {
  for (const VkFormat format : {VK_FORMAT_BC1_RGB_UNORM_BLOCK, VK_FORMAT_BC7_UNORM_BLOCK}) {
    const TestImage small({.format = format, .extent = {4, 4, 1}, .layers = 2});
    const Image image = make({.format = format, .extent = {kSide, kSide, 1}, .layers = kMaxImageLayers});
    constexpr int32_t kFar = 1024;
    std::vector<Lane> inSmall;
    std::vector<Lane> inHuge;
    for (const int32_t layer : {0, 1}) {
      copyImage(&*devices().back(), small, image,
                {{kColor, 0, static_cast<uint32_t>(layer), 1},
                 {},
                 {kColor, 0, static_cast<uint32_t>(layer * kFar), 1},
                 {},
                 {4, 4, 1}});
      for (int32_t i = 0; i < 4; ++i) {
        inSmall.push_back(Lane().set(kCoordinate, {i, i, 0, layer}));
        inHuge.push_back(Lane().set(kCoordinate, {i, i, 0, layer * kFar}));
      }
    }
    EXPECT_EQ(runEverywhere(opOf(ImageAction::Fetch), viewOf(image), {}, inHuge),
              runEverywhere(opOf(ImageAction::Fetch), small.view(), {}, inSmall));
  }
}

TEST_F(HugeImage, TheLastSampleIsWrittenAndAddedTo) {
  const Image image = make({.format = VK_FORMAT_R32_UINT, .extent = {kSide, kSide, 1}, .layers = 3, .samples = 8});
  const auto at = [](int32_t layer) {
    return Lane().set(kCoordinate, {kLast, kLast, 0, layer}).set(spirv::kSample, {7}).set(spirv::kTexel, {7});
  };
  spirv::ImageOp store = opOf(ImageAction::Write);
  spirv::ImageOp add = opOf(ImageAction::Atomic);
  store.multisampled = add.multisampled = true;
  for (const auto& device : devices()) {
    run(*device, KeyUse::Unknown, store, viewOf(image), {}, {at(2), at(3)});
    EXPECT_EQ(run(*device, KeyUse::Known, add, viewOf(image), {}, {at(2), at(3)})[0][0], 7U);
    EXPECT_EQ(read<uint32_t>(lastTexel(image)), 14U);
  }
}

TEST_F(HugeImage, TheLongestTexelBufferEndsAtItsLastElement) {
  constexpr uint64_t kBytes = uint64_t{kMaxTexelBufferElements} * sizeof(Words);
  std::byte* data = take(kBytes);
  const ImageDescriptor buffer = describeTexelBuffer(data, kBytes, VK_FORMAT_R32G32B32A32_UINT);
  const auto at = [](int32_t index) { return Lane().set(kCoordinate, {index}).set(spirv::kTexel, {1, 2, 3, index}); };
  const std::vector lanes{at(INT32_MAX - 1), at(INT32_MAX), at(-1), at(5)};
  run(*devices().back(), KeyUse::Known, opOf(ImageAction::Write, ImageDim::kBuffer), buffer, {}, lanes);
  EXPECT_EQ(read<Words>(data + kBytes - sizeof(Words)), (Words{1, 2, 3, INT32_MAX - 1}));
  EXPECT_EQ(read<Words>(data + kBytes), Words{});
  EXPECT_EQ(runEverywhere(opOf(ImageAction::Fetch, ImageDim::kBuffer), buffer, {}, lanes),
            (std::vector<Words>{{1, 2, 3, INT32_MAX - 1}, {}, {}, {1, 2, 3, 5}}));
}

TEST_F(HugeImage, AResolveReadsSamplesThatLieFourGibibytesApart) {
  const Image source = make({.format = VK_FORMAT_R32G32B32A32_SFLOAT, .extent = {kSide, kSide, 1}, .samples = 8});
  const Image target = make({.format = VK_FORMAT_R32G32B32A32_SFLOAT, .extent = {kSide, kSide, 1}});
  write(lastTexel(source), 16.0F);
  // The whole of the last column, so that one run of the kernel spans the image.
  const VkImageSubresourceLayers layer{kColor, 0, 0, 1};
  for (const auto& device : devices()) {
    write(lastTexel(target), 0.0F);
    resolveImage(*device, source, target, {layer, {kLast, 0, 0}, layer, {kLast, 0, 0}, {1, kSide, 1}});
    EXPECT_EQ(read<float>(lastTexel(target)), 2);
  }
}

TEST_F(HugeImage, ClearsCopiesAndBlitsReachTheFarEnd) {
  const Image image = make({.format = VK_FORMAT_R32_SFLOAT, .extent = {kSide, kSide, 1}, .levels = 13, .layers = 9});
  Device& device = *devices().back();
  clearImage(device, image, {.color = {.float32 = {3}}}, {kColor, 12, 1, 8, 1});
  EXPECT_EQ(read<float>(lastTexel(image, 12)), 3);

  const VkImageSubresourceLayers lastLayer{kColor, 0, 8, 1};
  copyImage(&device, image, image, {{kColor, 12, 8, 1}, {}, lastLayer, {kLast - 3, kLast - 3, 0}, {4, 4, 1}});
  write(lastTexel(image), 7.0F);
  // Rows of a buffer may lie 4 GiB apart too.
  std::byte* buffer = take((uint64_t{4} << 30) + 8);
  copyImageToBuffer(&device, image, buffer, {0, 1 << 30, 0, lastLayer, {kLast - 1, kLast - 1, 0}, {2, 2, 1}});
  EXPECT_EQ((read<std::array<float, 2>>(buffer + (uint64_t{4} << 30))), (std::array{3.0F, 7.0F}));

  // All nine layers at once, since a blit of one would be narrow.
  const Image target = make({.format = VK_FORMAT_R32G32_SFLOAT, .extent = {kSide, kSide, 1}, .layers = 9});
  const VkImageSubresourceLayers layers{kColor, 0, 0, 9};
  const auto corner = [](int32_t size) { return VkOffset3D{kLast + 1 - size, kLast + 1 - size, 0}; };
  constexpr VkOffset3D kEnd{kSide, kSide, 1};
  for (const auto& each : devices()) {
    for (const auto& [size, expected] : {std::pair(2, 7.0F), std::pair(1, 4.0F), std::pair(4, 7.0F)}) {
      write(lastTexel(target), 0.0F);
      blitImage(*each, image, target, {layers, {corner(2), kEnd}, layers, {corner(size), kEnd}}, VK_FILTER_LINEAR);
      EXPECT_EQ(read<float>(lastTexel(target)), expected) << "to " << size;
    }
  }
}

}  // namespace
}  // namespace pumice::rast
