// The supported extensions and features, and the copying between flat tables and Vulkan's chains of structures.
#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <string_view>

#include "vk/tables/capabilities.gen.hpp"

namespace pumice::vk {

enum class ExtensionLevel : uint8_t { Instance, Device };
using ExtensionSet = std::bitset<kExtensionCount>;

ExtensionSet supportedExtensions(ExtensionLevel level);
VkResult enumerateExtensions(ExtensionLevel level, uint32_t* count, VkExtensionProperties* properties);
/// Fails with VK_ERROR_EXTENSION_NOT_PRESENT.
ExtensionSet enableExtensions(ExtensionLevel level, std::span<const char* const> names);
bool contains(const ExtensionSet& set, std::string_view name);

void reportFeatures(VkPhysicalDeviceFeatures2& head);
/// Fails with VK_ERROR_FEATURE_NOT_PRESENT.
Features enableFeatures(const VkDeviceCreateInfo& info);

void reportProperties(const Properties& properties, VkPhysicalDeviceProperties2& head);

}  // namespace pumice::vk
