#include "lab.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "rasterizer/formats/texel.hpp"
#include "rasterizer/sampling/image_access.hpp"
#include "rasterizer/sampling/routines.hpp"
#include "util/float_mode.hpp"

namespace pumice::rast {
namespace {

using ir::U32;

Words literalsOf(const std::array<U32, 4>& values) {
  Words words;
  for (size_t i = 0; i < words.size(); ++i) words[i] = static_cast<uint32_t>(values[i].constant().value());
  return words;
}

struct Constants {
  std::array<std::byte, ir::kOverread> before;
  ImageDescriptor image;
  SamplerDescriptor sampler;
  std::array<std::byte, ir::kOverread> after;
};

template <typename Key>
DescriptorRef<Key> refer(ir::Builder& b, size_t offset, const Key& key, KeyUse use) {
  const ir::Address address{constantsPointer(b), offset, ir::kInvariant};
  if (use == KeyUse::Unknown) return {address};
  return {address, use == KeyUse::Known ? key : Key{}, use == KeyUse::WronglyGuessed};
}

}  // namespace

const std::vector<std::unique_ptr<Device>>& devices() {
  static const auto kDevices = [] {
    std::vector<std::unique_ptr<Device>> all;
    for (const Backend backend : {Backend::Interpreter, Backend::Neon, Backend::Avx2, Backend::Avx512}) {
      Settings settings = Settings::fromEnvironment();
      settings.backend = backend;
      settings.threads = 3;
      settings.set(Debug::Validate);
      if (cpuSupports(backend)) all.push_back(std::make_unique<Device>(settings));
    }
    return all;
  }();
  return kDevices;
}

Words encodeOnHost(const Format& format, const Words& channels) {
  return literalsOf(encodeTexel(format, {channels[0], channels[1], channels[2], channels[3]}).words);
}

Words decodeOnHost(const Format& format, const Words& packed) {
  return literalsOf(decodeTexel(format, {{packed[0], packed[1], packed[2], packed[3]}}));
}

Color asColor(const Words& floats) {
  const auto values = std::bit_cast<std::array<float, 4>>(floats);
  return {values[0], values[1], values[2], values[3]};
}

TestImage::TestImage(const ImageShape& shape, uint32_t seed) : Image(shape), storage_(allocateForKernels(bytes())) {
  bind(storage_.data());
  std::mt19937 random(seed);
  std::generate_n(memory(), bytes(), [&] { return static_cast<std::byte>(random()); });
  const Format& format = formatOf(shape.format);
  if (!format.isFloat() || format.encoding != Encoding::Plain) return;
  for (size_t offset = 0; offset + format.bytes <= bytes(); offset += format.bytes) {
    std::array<float, 4> color;
    for (float& channel : color) channel = static_cast<float>(random() % 1000) / 1000;
    std::memcpy(memory() + offset, encodeOnHost(format, std::bit_cast<Words>(color)).data(), format.bytes);
  }
}

ImageDescriptor TestImage::view(VkComponentMapping components) const {
  return describeImageView(
      *this, {.type = shape().type == VK_IMAGE_TYPE_3D ? VK_IMAGE_VIEW_TYPE_3D : VK_IMAGE_VIEW_TYPE_2D_ARRAY,
              .format = shape().format,
              .components = components,
              .range = {formatOf(shape().format).aspects, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS}});
}

Words TestImage::packed(uint32_t index, uint32_t x, uint32_t y, uint32_t layer, uint32_t sample) const {
  const Surface surface = level(index);
  Words words{};
  std::memcpy(words.data(), surface.at(x, y, layer, sample), surface.blockBytes);
  return words;
}

Color TestImage::color(uint32_t index, uint32_t x, uint32_t y, uint32_t layer, uint32_t sample) const {
  return asColor(decodeOnHost(formatOf(shape().format), packed(index, x, y, layer, sample)));
}

Lane& Lane::set(uint32_t first, std::initializer_list<int32_t> values) {
  std::copy(values.begin(), values.end(), &operands[first]);
  return *this;
}

Lane& Lane::setReal(uint32_t first, std::initializer_list<float> values) {
  std::memcpy(&operands[first], values.begin(), values.size() * sizeof(float));
  return *this;
}

std::vector<Words> run(Device& device, KeyUse keys, spirv::ImageOp op, const ImageDescriptor& image,
                       const SamplerDescriptor& sampler, const std::vector<Lane>& lanes) {
  const FloatMode mode;
  const ImageRoutines routines(device);
  ir::Builder b(device.lanes());
  forRange(b, 0, lanes.size(), b.lanes(), [&](U32 first) {
    const U32 index = first + laneId(b);
    const ir::Address lane{workPointer(b), index * sizeof(Lane)};
    std::array<ir::Value, spirv::kImageOperandCount> operands;
    for (uint32_t i = 0; i < operands.size(); ++i) {
      const bool used = std::any_of(lanes.begin(), lanes.end(), [&](const Lane& l) { return l.operands[i] != 0; });
      operands[i] = (used ? ir::load<U32>(b, lane + 4 * i) : U32(0)).in(b);
    }
    when(index < lanes.size(), [&] {
      const ImageAccess access{op, refer(b, offsetof(Constants, image), image.key, keys),
                               refer(b, offsetof(Constants, sampler), sampler.key, keys)};
      const Texel texel = buildImageAccess(b, routines, access, operands);
      for (uint32_t c = 0; c < 4; ++c) store(b, lane + 4 * c, texel[c]);
    });
  });
  const auto kernel = device.compile(b.finish());

  const Constants constants{{}, image, sampler, {}};
  const AlignedMemory table = allocateForKernels(kernel->tableBytes());
  const AlignedMemory work = allocateForKernels((lanes.size() + ir::kMaxLanes) * sizeof(Lane));
  std::memcpy(work.data(), lanes.data(), lanes.size() * sizeof(Lane));
  kernel->prepare(&constants, table.data());
  kernel->run(table.data(), work.data());
  std::vector<Words> results(lanes.size());
  for (size_t i = 0; i < lanes.size(); ++i) std::memcpy(&results[i], work.data() + i * sizeof(Lane), sizeof(Words));
  return results;
}

std::vector<Words> runEverywhere(spirv::ImageOp op, const ImageDescriptor& image, const SamplerDescriptor& sampler,
                                 const std::vector<Lane>& lanes) {
  std::vector<Words> results = run(*devices().back(), KeyUse::Unknown, op, image, sampler, lanes);
  ImageDescriptor wide = image;
  wide.key.wideOffsets = 1;
  for (const auto& device : devices()) {
    SCOPED_TRACE(testing::Message() << "on back end " << static_cast<int>(device->settings().backend));
    EXPECT_TRUE(run(*device, KeyUse::Known, op, image, sampler, lanes) == results);
    EXPECT_TRUE(run(*device, KeyUse::Known, op, wide, sampler, lanes) == results) << "in the wide form";
  }
  return results;
}

}  // namespace pumice::rast
