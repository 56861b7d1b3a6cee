#include "vk/tables/entry_points.hpp"

#include <algorithm>
#include <string_view>

#include "vk/command_buffer.hpp"
#include "vk/device.hpp"
#include "vk/instance.hpp"

namespace pumice::vk {
namespace {

/// A command that returns nothing keeps its failure for vkEndCommandBuffer.
template <typename... Rest>
void keepFailure(VkResult result, CommandBuffer& commands, const Rest&... /*rest*/) {
  commands.noteFailure(result);
}

template <typename... Args>
void keepFailure(VkResult /*result*/, const Args&... /*args*/) {}

/// The function that the application calls. Handles and references to objects are passed alike.
template <auto kFunction, bool kReturnsResult>
struct Guard;

template <typename Return, typename... Args, Return (*kFunction)(Args...), bool kReturnsResult>
struct Guard<kFunction, kReturnsResult> {
  static std::conditional_t<kReturnsResult, VkResult, Return> call(Args... args) noexcept {
    try {
      if constexpr (kReturnsResult && std::is_void_v<Return>) {
        kFunction(args...);
        return VK_SUCCESS;
      } else {
        return kFunction(args...);
      }
    } catch (...) {
      if constexpr (kReturnsResult) {
        return resultOfException();
      } else {
        keepFailure(resultOfException(), args...);
        return Return();
      }
    }
  }
};

/// Stands for any command that sets state which the device lacks. Callers clean up their own arguments.
void ignoreState(VkCommandBuffer /*commands*/) {}

enum class Level : uint8_t { Global, Instance, PhysicalDevice, Device };
constexpr uint32_t kCore = kExtensionCount;

struct EntryPoint {
  std::string_view name;
  PFN_vkVoidFunction function;
  Level level;
  uint8_t minorVersion;
  uint32_t extension;
};

/// Sorted by name. A name that several extensions bring has a row for each.
const EntryPoint kEntryPoints[] = {
#define ENTRY_POINT(name, function, returnsResult, level, minorVersion, extension)                        \
  {#name, reinterpret_cast<PFN_vkVoidFunction>(&Guard<api::function, returnsResult>::call), Level::level, \
   minorVersion, extension},
#define IGNORED_STATE(name, extension) \
  {#name, reinterpret_cast<PFN_vkVoidFunction>(&ignoreState), Level::Device, 0, extension},
#include "vk/tables/entry_points.gen.def"
#undef IGNORED_STATE
#undef ENTRY_POINT
};

PFN_vkVoidFunction findCommand(std::string_view name, Level first, Level last, uint32_t apiVersion,
                               const ExtensionSet& extensions) {
  const auto* row = std::partition_point(std::begin(kEntryPoints), std::end(kEntryPoints),
                                         [name](const EntryPoint& entry) { return entry.name < name; });
  for (; row != std::end(kEntryPoints) && row->name == name; ++row) {
    const bool enabled =
        row->extension == kCore ? row->minorVersion <= VK_API_VERSION_MINOR(apiVersion) : extensions[row->extension];
    if (enabled && row->level >= first && row->level <= last) return row->function;
  }
  return nullptr;
}

/// An instance gives out the commands of every device extension, enabled or not.
ExtensionSet visibleExtensions(const Instance& instance) {
  return instance.extensions | supportedExtensions(ExtensionLevel::Device);
}

}  // namespace

PFN_vkVoidFunction findInstanceCommand(const Instance* instance, const char* name) {
  if (instance == nullptr) return findCommand(name, Level::Global, Level::Global, kApiVersion, {});
  return findCommand(name, Level::Instance, Level::Device, kApiVersion, visibleExtensions(*instance));
}

PFN_vkVoidFunction findPhysicalDeviceCommand(const Instance& instance, const char* name) {
  return findCommand(name, Level::PhysicalDevice, Level::PhysicalDevice, kApiVersion, visibleExtensions(instance));
}

PFN_vkVoidFunction api::getInstanceProcAddr(Instance& instance, const char* name) {
  return findInstanceCommand(&instance, name);
}

PFN_vkVoidFunction api::getDeviceProcAddr(Device& device, const char* name) {
  // An instance extension may have commands for devices too, as VK_EXT_debug_utils does.
  return findCommand(name, Level::Device, Level::Device, device.instance.apiVersion,
                     device.extensions | device.instance.extensions);
}

}  // namespace pumice::vk
