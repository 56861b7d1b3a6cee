#include "scene.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>

namespace bench {
namespace {

// Device options that enable all that the driver offers of the needed extension.
struct OptionsFor : DeviceOptions {
  OptionsFor(const Instance& instance, const Needs& needs) : DeviceOptions{.robust = needs.robust} {
    if (!needs.extension) return;
    require(instance.hasExtension(needs.extension), needs.extension);
    extensions = {needs.extension};
    if (needs.prerequisite) extensions.push_back(needs.prerequisite);
    if (needs.featureOffset == 0) return;
    offered.header.sType = needs.features;
    VkPhysicalDeviceFeatures2 query{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &offered};
    vkGetPhysicalDeviceFeatures2(instance.physical, &query);
    require(offered.members[(needs.featureOffset - sizeof(offered.header)) / sizeof(VkBool32)], needs.extension);
    features = &offered;
    if (!needs.accelerationStructures) return;
    extensions.insert(extensions.end(),
                      {VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME, VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME});
    features = &structures;
  }

  struct {
    VkBaseOutStructure header;
    VkBool32 members[64];
  } offered{};  // Has the layout of any feature structure.
  VkPhysicalDeviceAccelerationStructureFeaturesKHR structures{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, &offered, VK_TRUE};
};

}  // namespace

Context::Context(const Instance& instance, uint32_t width, uint32_t height, const Needs& needs)
    : Device(instance, OptionsFor(instance, needs)), width(width), height(height) {
  vkGetPhysicalDeviceFeatures2(instance.physical, &features);
}

Spirv Context::code(const std::string& name) {
  const auto path = std::filesystem::canonical("/proc/self/exe").parent_path() / "shaders" / (name + ".spv");
  Spirv words(std::filesystem::file_size(path) / 4);
  if (!std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(words.data()), long(words.size() * 4))) {
    throw std::runtime_error("cannot read " + path.string());
  }
  return words;
}

std::vector<float> Context::randomFloats(size_t count) {
  std::vector<float> values(count);
  for (float& value : values) value = random(-1, 1);
  return values;
}

std::vector<uint32_t> Context::randomWords(size_t count) {
  std::vector<uint32_t> values(count);
  for (uint32_t& value : values) value = randomBits();
  return values;
}

void require(bool supported, const char* feature) {
  if (!supported) throw Unsupported(fmt::format("the driver lacks {}", feature));
}

void expectNear(double actual, double expected, double tolerance, size_t index) {
  if (std::abs(actual - expected) <= tolerance) return;
  throw std::runtime_error(fmt::format("wrong result {}: {} instead of {}", index, actual, expected));
}

std::vector<uint32_t> variation(uint32_t frame) { return {std::bit_cast<uint32_t>(1.0F) + frame}; }

}  // namespace bench
