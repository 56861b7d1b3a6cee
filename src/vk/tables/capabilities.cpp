#include "vk/tables/capabilities.hpp"

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <vector>

#include "vk/idioms.hpp"
#include "vk/result.hpp"

namespace pumice::vk {
namespace {

struct Extension {
  const char* name;
  uint32_t version;
  ExtensionLevel level;
};

/// Where one member lies in a structure of a chain, and in the flat table.
struct Field {
  VkStructureType structure;
  uint16_t offset;
  uint16_t flatOffset;
  uint16_t bytes;
};

#include "vk/tables/capabilities.gen.def"

void fillChain(std::span<const Field> fields, const void* flat, void* chain) {
  for (auto* link = static_cast<VkBaseOutStructure*>(chain); link != nullptr; link = link->pNext) {
    for (const Field& field : fields) {
      if (field.structure != link->sType) continue;
      std::memcpy(reinterpret_cast<std::byte*>(link) + field.offset,
                  static_cast<const std::byte*>(flat) + field.flatOffset, field.bytes);
    }
  }
}

/// kExtensionCount if it is not supported.
uint32_t indexOf(std::string_view name) {
  uint32_t index = 0;
  while (index < kExtensionCount && kExtensions[index].name != name) ++index;
  return index;
}

using FeatureWords = std::array<VkBool32, sizeof(Features) / sizeof(VkBool32)>;

FeatureWords requestedFeatures(const VkDeviceCreateInfo& info) {
  Features core{};
  if (info.pEnabledFeatures != nullptr) core.core = *info.pEnabledFeatures;
  if (const auto* head = find<VkPhysicalDeviceFeatures2>(info)) core.core = head->features;

  auto words = std::bit_cast<FeatureWords>(core);
  for (const auto* link = static_cast<const VkBaseInStructure*>(info.pNext); link != nullptr; link = link->pNext) {
    for (const Field& field : kFeatureFields) {
      if (field.structure != link->sType) continue;
      words[field.flatOffset / sizeof(VkBool32)] |=
          reinterpret_cast<const VkBool32*>(link)[field.offset / sizeof(VkBool32)];
    }
  }
  return words;
}

}  // namespace

ExtensionSet supportedExtensions(ExtensionLevel level) {
  ExtensionSet set;
  for (uint32_t index = 0; index < kExtensionCount; ++index) set[index] = kExtensions[index].level == level;
  return set;
}

VkResult enumerateExtensions(ExtensionLevel level, uint32_t* count, VkExtensionProperties* properties) {
  std::vector<Extension> extensions;
  for (const Extension& extension : kExtensions) {
    if (extension.level == level) extensions.push_back(extension);
  }
  return enumerate(extensions, count, properties, [](VkExtensionProperties& out, const Extension& extension) {
    out = {.specVersion = extension.version};
    std::memcpy(out.extensionName, extension.name, std::strlen(extension.name) + 1);
  });
}

ExtensionSet enableExtensions(ExtensionLevel level, std::span<const char* const> names) {
  ExtensionSet set;
  for (const char* name : names) {
    const uint32_t index = indexOf(name);
    if (index == kExtensionCount || kExtensions[index].level != level) failWith(VK_ERROR_EXTENSION_NOT_PRESENT);
    set[index] = true;
  }
  return set;
}

bool contains(const ExtensionSet& set, std::string_view name) { return set.test(indexOf(name)); }

void reportFeatures(VkPhysicalDeviceFeatures2& head) {
  head.features = kFeatures.core;
  fillChain(kFeatureFields, &kFeatures, head.pNext);
}

Features enableFeatures(const VkDeviceCreateInfo& info) {
  const FeatureWords requested = requestedFeatures(info);
  const auto supported = std::bit_cast<FeatureWords>(kFeatures);
  for (size_t index = 0; index < requested.size(); ++index) {
    if (requested[index] != VK_FALSE && supported[index] == VK_FALSE) failWith(VK_ERROR_FEATURE_NOT_PRESENT);
  }
  return std::bit_cast<Features>(requested);
}

void reportProperties(const Properties& properties, VkPhysicalDeviceProperties2& head) {
  head.properties = properties.core;
  fillChain(kPropertyFields, &properties, head.pNext);
}

}  // namespace pumice::vk
