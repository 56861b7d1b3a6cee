#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "reference.hpp"
#include "util/hash.hpp"

namespace pumice::rast {
namespace {

using spirv::ImageAction;
using spirv::ImageDim;
using spirv::ImageOp;
using spirv::kCoordinate;
using spirv::LodMode;

constexpr VkFormat kRgba8 = VK_FORMAT_R8G8B8A8_UNORM;

SamplerState samplerState(VkFilter filter, VkSamplerAddressMode mode = VK_SAMPLER_ADDRESS_MODE_REPEAT) {
  return {.magFilter = filter,
          .minFilter = filter,
          .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
          .addressModes = {mode, mode, mode},
          .maxLod = VK_LOD_CLAMP_NONE,
          .border = std::bit_cast<Words>(std::array{1.0F, 1.0F, 1.0F, 1.0F})};
}

/// On a 2D array, whose layer is zero unless a lane sets it.
ImageOp opOf(ImageAction action = ImageAction::Sample, LodMode lod = LodMode::Explicit) {
  ImageOp op;
  op.action = action;
  op.lod = lod;
  op.arrayed = true;
  return op;
}

void expectNear(const Words& got, const Color& expected, double tolerance) {
  for (uint32_t c = 0; c < 4; ++c) EXPECT_NEAR(asColor(got)[c], expected[c], tolerance) << "channel " << c;
}

std::vector<Lane> everyTexel(int32_t width, int32_t height) {
  std::vector<Lane> lanes(width * height);
  for (int32_t i = 0; i < width * height; ++i) lanes[i].set(kCoordinate, {i % width, i / width});
  return lanes;
}

class RandomSampling : public testing::TestWithParam<uint32_t> {
 protected:
  uint32_t below(uint32_t limit) { return random_() % limit; }
  /// An odd multiple of 2^-8: never on the edge of a texel, and weighted without rounding.
  float coordinate(float reach) {
    return static_cast<float>(2 * below(static_cast<uint32_t>(256 * reach)) + 1) / 256 - reach;
  }

  ImageShape randomShape(ImageOp op) {
    constexpr std::array kFormats{kRgba8,
                                  VK_FORMAT_B8G8R8A8_SRGB,
                                  VK_FORMAT_R8_UNORM,
                                  VK_FORMAT_R8G8B8_UNORM,
                                  VK_FORMAT_R5G6B5_UNORM_PACK16,
                                  VK_FORMAT_R8G8_SNORM,
                                  VK_FORMAT_R16G16B16A16_SFLOAT,
                                  VK_FORMAT_A2B10G10R10_UNORM_PACK32,
                                  VK_FORMAT_R32G32B32A32_SFLOAT,
                                  VK_FORMAT_D32_SFLOAT,
                                  VK_FORMAT_D16_UNORM};
    ImageShape shape{
        .format = kFormats[GetParam() % kFormats.size()], .extent = {4 + below(14), 1, 1}, .levels = 1 + below(3)};
    if (op.dim != ImageDim::k1D) shape.extent.height = op.dim == ImageDim::kCube ? shape.extent.width : 1 + below(16);
    if (op.dim == ImageDim::k3D) {
      shape.type = VK_IMAGE_TYPE_3D;
      shape.extent.depth = 1 + below(6);
    }
    shape.layers = (op.arrayed ? 3 : 1) * (op.dim == ImageDim::kCube ? 6 : 1);
    return shape;
  }

  SamplerState randomSampler() {
    SamplerState info = samplerState(VK_FILTER_LINEAR);
    for (VkFilter* filter : {&info.magFilter, &info.minFilter})
      *filter = below(4) == 0 ? VK_FILTER_NEAREST : VK_FILTER_LINEAR;
    for (auto& mode : info.addressModes) mode = static_cast<VkSamplerAddressMode>(below(5));
    info.mipmapMode = static_cast<VkSamplerMipmapMode>(below(2));
    info.lodBias = 0.25F * static_cast<float>(below(2));
    info.maxLod = below(2) == 0 ? 1.25F : VK_LOD_CLAMP_NONE;
    info.compareOp = VK_COMPARE_OP_LESS;
    return info;
  }

  Lane randomLane(ImageOp op, bool hasOffset) {
    Lane lane;
    lane.setReal(kCoordinate, {coordinate(2), coordinate(2), coordinate(2), coordinate(4), coordinate(3)});
    lane.setReal(spirv::kReference, {std::abs(coordinate(1))});
    if (op.dim == ImageDim::kCube) lane.setReal(kCoordinate + below(3), {below(2) == 0 ? 2.0F : -2.0F});
    for (uint32_t i = 0; i < 3 && hasOffset; ++i) lane.set(spirv::kOffset + i, {static_cast<int32_t>(below(64)) - 32});
    return lane;
  }

 private:
  std::mt19937 random_{GetParam()};
};

TEST_P(RandomSampling, MatchesTheSpecification) {
  ImageOp op;
  op.dim = static_cast<ImageDim>(below(4));
  op.arrayed = op.dim != ImageDim::k3D && below(2) == 0;
  const bool hasOffset = op.dim != ImageDim::kCube && below(3) == 0;
  const TestImage image(randomShape(op), GetParam());
  op.compare = formatOf(image.shape().format).hasDepth();
  const SamplerState sampler = randomSampler();
  std::vector<Lane> lanes(45);
  for (Lane& lane : lanes) lane = randomLane(op, hasOffset);

  const std::vector<Words> results = runEverywhere(op, image.view(), describeSampler(sampler), lanes);
  const double tolerance = op.dim == ImageDim::kCube ? 0.005 : 0.001;
  for (size_t i = 0; i < lanes.size() && !HasFailure(); ++i) {
    expectNear(results[i], referenceSample(image, sampler, op, lanes[i]), tolerance);
  }
}
INSTANTIATE_TEST_SUITE_P(Seeds, RandomSampling, testing::Range(0U, 132U));

TEST(Sampling, ImplicitDetailFollowsTheQuad) {
  const TestImage image({.format = kRgba8, .extent = {64, 32, 1}, .levels = 6});
  const SamplerState sampler = samplerState(VK_FILTER_LINEAR);
  std::vector<Lane> lanes;
  for (const float texels : {0.5F, 1.0F, 1.5F, 2.0F, 3.0F, 7.0F, 500.0F}) {
    for (const auto& [x, y] : {std::pair{0.0F, 0.0F}, {1, 0}, {0, 1}, {1, 1}}) {
      lanes.push_back(
          Lane().setReal(kCoordinate, {0.25F + x * texels / 128, 0.5F + y * texels / 32, 0, 0, std::log2(texels)}));
    }
  }
  const std::vector<Words> results =
      runEverywhere(opOf(ImageAction::Sample, LodMode::Implicit), image.view(), describeSampler(sampler), lanes);
  for (size_t i = 0; i < lanes.size(); ++i)
    expectNear(results[i], referenceSample(image, sampler, opOf(), lanes[i]), 0.003);
}

TEST(Sampling, AnisotropyAveragesAlongTheMajorAxis) {
  const TestImage image({.format = kRgba8, .extent = {16, 16, 1}, .levels = 5});
  SamplerState sampler = samplerState(VK_FILTER_LINEAR);
  sampler.maxAnisotropy = 16;
  std::vector<Lane> lanes;
  for (const float texels : {1.0F, 4.0F, 16.0F}) {
    lanes.push_back(Lane()
                        .setReal(kCoordinate, {texels / 32, 1.0F / 32})
                        .setReal(spirv::kGradientX, {texels / 16, 0, 0, 0, 1.0F / 16}));
  }
  for (const VkFilter minFilter : {VK_FILTER_LINEAR, VK_FILTER_NEAREST}) {
    sampler.minFilter = minFilter;
    const std::vector<Words> results =
        runEverywhere(opOf(ImageAction::Sample, LodMode::Gradient), image.view(), describeSampler(sampler), lanes);
    for (uint32_t i = 0, texels = 1; i < lanes.size(); ++i, texels *= 4) {
      Color mean{};
      for (uint32_t k = 0; k < 4 * texels; ++k) mean[k % 4] += image.color(0, k / 4, 0)[k % 4] / texels;
      expectNear(results[i], mean, 0.001);
    }
  }
}

TEST(Sampling, WhiteStaysExactlyWhite) {
  for (const VkFormat format :
       {kRgba8, VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_R5G6B5_UNORM_PACK16, VK_FORMAT_R16G16B16A16_UNORM}) {
    const TestImage image({.format = format, .extent = {8, 8, 1}, .levels = 4});
    std::memset(image.memory(), 0xff, image.bytes());
    const Lane lane = Lane().setReal(kCoordinate, {0.123F, 0.777F, 0, 0, 0.37F});
    expectNear(runEverywhere(opOf(), image.view(), describeSampler(samplerState(VK_FILTER_LINEAR)), {lane})[0],
               {1, 1, 1, 1}, 0);
  }
}

TEST(Sampling, TexelsWithoutWeightDoNotCount) {
  const TestImage image({.format = VK_FORMAT_R32_SFLOAT, .extent = {2, 2, 1}, .levels = 2});
  std::memset(image.memory(), 0xff, image.bytes());
  std::memset(image.level().at(1, 1), 0, sizeof(float));
  const std::vector<Lane> lanes{Lane().setReal(kCoordinate, {0.75F, 2}), Lane().setReal(spirv::kLod, {0.5F})};
  const SamplerDescriptor sampler =
      describeSampler(samplerState(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE));
  expectNear(run(*devices().back(), KeyUse::Known, opOf(), image.view(), sampler, lanes)[0], {0, 0, 0, 1}, 0);
}

TEST(Sampling, WildCoordinatesStayInTheImage) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const TestImage image({.format = kRgba8, .extent = {5, 5, 1}, .levels = 3, .layers = 6});
  std::memset(image.memory(), 0xff, image.bytes());
  std::vector<Lane> lanes;
  for (const float wild : {kInfinity, -kInfinity, std::nanf(""), 1e30F, -1e30F, 3e9F, -1e-20F, 0.0F}) {
    lanes.push_back(Lane().setReal(kCoordinate, {wild, wild, wild, wild, wild}));
    lanes.push_back(Lane().setReal(kCoordinate, {wild, 0.5F}));
  }
  for (uint32_t variant = 0; variant < 12; ++variant) {
    const auto sampler =
        samplerState(static_cast<VkFilter>(variant % 2), static_cast<VkSamplerAddressMode>(variant / 2 % 5));
    ImageOp op = opOf(ImageAction::Sample, LodMode::Bias);
    op.dim = variant < 10 ? ImageDim::k2D : ImageDim::kCube;
    for (const Words& result : runEverywhere(op, image.view(), describeSampler(sampler), lanes))
      expectNear(result, {1, 1, 1, 1}, 0);
  }
}

TEST(Sampling, GatherAndMinimumSeeTheSameQuad) {
  const TestImage image({.format = kRgba8, .extent = {4, 4, 1}});
  SamplerState sampler = samplerState(VK_FILTER_LINEAR);
  sampler.reduction = VK_SAMPLER_REDUCTION_MODE_MIN;
  const ImageDescriptor view = image.view({.g = VK_COMPONENT_SWIZZLE_B});
  const std::vector<Lane> lanes{Lane().setReal(kCoordinate, {0, 0.5F})};
  const Color blue{image.color(0, 3, 2)[2], image.color(0, 0, 2)[2], image.color(0, 0, 1)[2], image.color(0, 3, 1)[2]};
  ImageOp gather = opOf(ImageAction::Gather);
  gather.component = 1;
  expectNear(runEverywhere(gather, view, describeSampler(sampler), lanes)[0], blue, 0);
  EXPECT_EQ(asColor(runEverywhere(opOf(), view, describeSampler(sampler), lanes)[0])[1],
            *std::min_element(blue.begin(), blue.end()));
}

TEST(Sampling, TheMinimumOfIntegersIsSigned) {
  const TestImage image({.format = VK_FORMAT_R8_SINT, .extent = {2, 1, 1}});
  std::memcpy(image.memory(), "\x05\xfd", 2);
  SamplerState sampler = samplerState(VK_FILTER_LINEAR);
  sampler.reduction = VK_SAMPLER_REDUCTION_MODE_MIN;
  const std::vector<Lane> lanes{Lane().setReal(kCoordinate, {0.3F, 0.5F})};
  EXPECT_EQ(runEverywhere(opOf(), image.view(), describeSampler(sampler), lanes)[0][0], static_cast<uint32_t>(-3));
}

TEST(Sampling, AnExplicitLevelOfZeroStillTakesTheBias) {
  const TestImage image({.format = kRgba8, .extent = {2, 2, 1}, .levels = 2});
  for (const uint32_t level : {0, 1}) {
    SamplerState sampler = samplerState(VK_FILTER_NEAREST);
    sampler.lodBias = static_cast<float>(level);
    expectNear(runEverywhere(opOf(), image.view(), describeSampler(sampler), {Lane()})[0], image.color(level, 0, 0), 0);
  }
}

TEST(Sampling, AWrongGuessFallsBackToARoutine) {
  const TestImage image({.format = kRgba8, .extent = {4, 4, 1}});
  const SamplerDescriptor sampler = describeSampler(samplerState(VK_FILTER_LINEAR));
  const std::vector<Lane> lanes{Lane().setReal(kCoordinate, {0.375F, 0.625F})};
  expectNear(run(*devices().back(), KeyUse::WronglyGuessed, opOf(), image.view(), sampler, lanes)[0],
             image.color(0, 1, 2), 1e-6);
}

TEST(Sampling, NarrowRangeYcbcrBecomesRgb) {
  const TestImage image({.format = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, .extent = {2, 2, 1}});
  *image.surface(VK_IMAGE_ASPECT_PLANE_0_BIT, 0).data = std::byte{63};
  std::memcpy(image.surface(VK_IMAGE_ASPECT_PLANE_1_BIT, 0).data, "\x66\xf0", 2);
  const YcbcrConversion conversion{.model = VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_709, .narrowRange = true};
  const ViewShape view{.format = image.shape().format, .range = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  const SamplerDescriptor sampler =
      describeSampler(samplerState(VK_FILTER_NEAREST, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE));
  const std::vector<Lane> lanes{Lane().setReal(kCoordinate, {0.25F, 0.25F})};
  expectNear(runEverywhere(opOf(), describeImageView(image, view, conversion), sampler, lanes)[0], {1, 0, 0, 1}, 0.005);
}

TEST(Access, NullDescriptorsGiveZeros) {
  for (const ImageAction action :
       {ImageAction::Sample, ImageAction::Read, ImageAction::Atomic, ImageAction::QuerySize}) {
    EXPECT_EQ(runEverywhere(opOf(action), {}, {}, {Lane().set(spirv::kLod, {1})})[0], Words{});
  }
}

TEST(Access, AWideTexelHasAnAlphaOfOne) {
  const TestImage image({.format = VK_FORMAT_R64_UINT});
  ImageOp read = opOf(ImageAction::Read);
  read.words = spirv::TexelWords::Red;
  const Words stored = image.packed(0, 0, 0);
  EXPECT_EQ(runEverywhere(read, image.view(), {}, {Lane()})[0], (Words{stored[0], stored[1], 0, 1}));
}

TEST(Access, FetchesOutOfBoundsDecodeZeros) {
  const TestImage image({.format = VK_FORMAT_R16G16_UINT, .extent = {6, 4, 1}, .levels = 2, .layers = 2});
  const auto at = [](int32_t x, int32_t y, int32_t layer, int32_t level) {
    return Lane().set(kCoordinate, {x, y, 0, layer, level});
  };
  const std::vector<Words> results =
      runEverywhere(opOf(ImageAction::Fetch), image.view(), {},
                    {at(2, 1, 1, 1), at(3, 0, 0, 1), at(0, -1, 0, 0), at(0, 0, 2, 0), at(0, 0, 0, 2)});
  EXPECT_EQ(results[0], decodeOnHost(formatOf(VK_FORMAT_R16G16_UINT), image.packed(1, 2, 1, 1)));
  for (size_t i = 1; i < results.size(); ++i) EXPECT_EQ(results[i], (Words{0, 0, 0, 1}));
}

TEST(Access, WritesAndAtomicsTouchOnlyTheirTexel) {
  const TestImage image({.format = VK_FORMAT_R32_UINT, .extent = {3, 3, 1}, .samples = 4});
  const auto at = [](int32_t x, int32_t sample) {
    return Lane().set(kCoordinate, {x, 1}).set(spirv::kSample, {sample}).set(spirv::kTexel, {7});
  };
  const std::vector<Lane> lanes{at(2, 3), at(3, 0), at(-1, 0), at(0, 4)};
  ImageOp write = opOf(ImageAction::Write);
  ImageOp add = opOf(ImageAction::Atomic);
  write.multisampled = add.multisampled = true;
  std::vector<std::byte> expected = image.contents();
  std::memcpy(&expected[image.level().at(2, 1, 0, 3) - image.memory()], "\x0e\0\0", 4);
  for (const auto& device : devices()) {
    run(*device, KeyUse::Unknown, write, image.view(), {}, lanes);
    EXPECT_EQ(run(*device, KeyUse::Known, add, image.view(), {}, lanes)[0][0], 7U);
    EXPECT_TRUE(image.contents() == expected);
  }
}

TEST(Compressed, Bc1HasFourColoursOrThreeAndAHole) {
  const TestImage image({.format = VK_FORMAT_BC1_RGBA_UNORM_BLOCK, .extent = {8, 4, 1}});
  const Words blocks{0x001ff800, 0xe4, 0xffff0000, 0xe4};
  std::memcpy(image.memory(), blocks.data(), sizeof blocks);
  const std::vector<Color> expected{{1, 0, 0, 1}, {0, 0, 1, 1}, {0.667, 0, 0.333, 1}, {0.333, 0, 0.667, 1},
                                    {0, 0, 0, 1}, {1, 1, 1, 1}, {0.5, 0.5, 0.5, 1},   {0, 0, 0, 0}};
  const std::vector<Words> results = runEverywhere(opOf(ImageAction::Fetch), image.view(), {}, everyTexel(8, 1));
  for (size_t i = 0; i < expected.size(); ++i) expectNear(results[i], expected[i], 0.003);
}

TEST(Compressed, Bc4HasEightStepsOrSixAndBothExtremes) {
  const TestImage image({.format = VK_FORMAT_BC4_SNORM_BLOCK, .extent = {8, 4, 1}});
  const Words blocks{0x0f88807f, 0, 0x0f907f00, 0};
  std::memcpy(image.memory(), blocks.data(), sizeof blocks);
  const std::vector<double> expected{1, -1, -3.0 / 7, -5.0 / 7, 0, 0.2, -1, 1};
  const std::vector<Words> results = runEverywhere(opOf(ImageAction::Fetch), image.view(), {}, everyTexel(8, 1));
  for (size_t i = 0; i < expected.size(); ++i) expectNear(results[i], {expected[i], 0, 0, 1}, 0.0005);
}

// The hashes are of results that matched the decoders of dEQP.
TEST(Compressed, RandomBlocksDecodeAsTheyDid) {
  const std::vector<std::pair<VkFormat, uint64_t>> cases{{VK_FORMAT_BC6H_UFLOAT_BLOCK, 0x04f6ccd17da3a902},
                                                         {VK_FORMAT_BC6H_SFLOAT_BLOCK, 0x4158a6330ce442b3},
                                                         {VK_FORMAT_BC7_UNORM_BLOCK, 0x7f9d2cf7196f8184},
                                                         {VK_FORMAT_ETC2_R8G8B8A1_UNORM_BLOCK, 0x9b105c1b15553c37},
                                                         {VK_FORMAT_ETC2_R8G8B8A8_UNORM_BLOCK, 0x366ef91c0026ed48},
                                                         {VK_FORMAT_EAC_R11G11_SNORM_BLOCK, 0x763ca297f27cc6c4},
                                                         {VK_FORMAT_ASTC_5x4_UNORM_BLOCK, 0x6bcda85bf1d01e3a},
                                                         {VK_FORMAT_ASTC_12x10_SRGB_BLOCK, 0x8fe2a861636cc1d0}};
  for (const auto& [format, hash] : cases) {
    const TestImage image({.format = format, .extent = {120, 80, 1}});
    const std::vector<Words> results = runEverywhere(opOf(ImageAction::Fetch), image.view(), {}, everyTexel(120, 80));
    EXPECT_EQ(hash64(results.data(), results.size() * sizeof(Words)), hash) << "format " << format;
  }
}

TEST(Compressed, FilteringBlendsTheTexelsThatFetchesGive) {
  for (const VkFormat format : {VK_FORMAT_BC1_RGB_SRGB_BLOCK, VK_FORMAT_BC2_UNORM_BLOCK, VK_FORMAT_BC3_UNORM_BLOCK,
                                VK_FORMAT_BC5_UNORM_BLOCK, VK_FORMAT_BC7_SRGB_BLOCK, VK_FORMAT_EAC_R11_UNORM_BLOCK}) {
    const TestImage image({.format = format, .extent = {8, 8, 1}});
    const std::vector<Words> texels = runEverywhere(opOf(ImageAction::Fetch), image.view(), {}, everyTexel(8, 8));
    std::vector<Lane> corners;
    for (const Lane& lane : everyTexel(8, 8)) {
      corners.push_back(Lane().setReal(
          kCoordinate, {(lane.integer(kCoordinate) + 1) / 8.0F, (lane.integer(kCoordinate + 1) + 1) / 8.0F}));
    }
    const std::vector<Words> results =
        runEverywhere(opOf(), image.view(), describeSampler(samplerState(VK_FILTER_LINEAR)), corners);
    for (uint32_t i = 0; i < results.size(); ++i) {
      Color mean{};
      for (uint32_t k = 0; k < 16; ++k)
        mean[k / 4] += asColor(texels[(i / 8 + k / 2 % 2) % 8 * 8 + (i + k % 2) % 8])[k / 4] / 4;
      expectNear(results[i], mean, 0.001);
    }
  }
}

}  // namespace
}  // namespace pumice::rast
