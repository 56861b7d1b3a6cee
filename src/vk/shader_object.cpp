#include "vk/shader_object.hpp"

#include <algorithm>

#include "compiler/cache/entry_format.hpp"
#include "compiler/cache/shader_cache.hpp"
#include "rasterizer/compute/compute_program.hpp"
#include "rasterizer/draw/stage_program.hpp"
#include "util/float_mode.hpp"
#include "vk/bind_point.hpp"
#include "vk/descriptor_set_layout.hpp"
#include "vk/device.hpp"
#include "vk/instance.hpp"
#include "vk/shader_links.hpp"
#include "vk/stage_compiler.hpp"

namespace pumice::vk {
namespace {

std::shared_ptr<const cache::Entry> compile(Device& device, const VkShaderCreateInfoEXT& info) {
  const VkShaderModuleCreateInfo code{.sType = kStructureType<VkShaderModuleCreateInfo>,
                                      .codeSize = info.codeSize,
                                      .pCode = static_cast<const uint32_t*>(info.pCode)};
  return StageCompiler(device).compile(
      {.pNext = &code, .stage = info.stage, .pName = info.pName, .pSpecializationInfo = info.pSpecializationInfo}, 0);
}

/// A binary is a cache entry, without the timings that would make each one differ.
cache::Bytes binaryOf(cache::Entry entry) {
  entry.summary.compileNanoseconds = 0;
  entry.passes.clear();
  return cache::encode(entry);
}

/// Applications keep binaries across updates of the driver, and fall back on SPIR-V, so a stale one needs no message.
std::shared_ptr<const cache::Entry> load(const Device& device, const VkShaderCreateInfoEXT& info) {
  std::shared_ptr<const cache::Entry> entry;
  try {
    entry = device.shaderCache->load({static_cast<const std::byte*>(info.pCode), info.codeSize});
  } catch (const Error&) {
    failWith(VK_INCOMPATIBLE_SHADER_BINARY_EXT);
  }
  const spirv::Interface& interface = entry->shader.interface;
  const bool suitsLanes =
      interface.subgroupSize == 0 || interface.subgroupSize == device.instance.physicalDevice.properties.subgroupSize;
  if (entry->shader.checks.kinds != device.instance.settings.checkBits) failWith(VK_INCOMPATIBLE_SHADER_BINARY_EXT);
  if (interface.stage != stageOf(info.stage) || !suitsLanes || (needsRobustBuffers(device) && !entry->robustBuffers))
    failWith(VK_INCOMPATIBLE_SHADER_BINARY_EXT);
  return entry;
}

}  // namespace

Shader::Shader(Device& device, const VkShaderCreateInfoEXT& info)
    : entry(info.codeType == VK_SHADER_CODE_TYPE_BINARY_EXT ? load(device, info) : compile(device, info)),
      sets(setsOf({info.pSetLayouts, info.setLayoutCount})) {
  if (info.stage == VK_SHADER_STAGE_COMPUTE_BIT) {
    compute = std::make_unique<rast::ComputeProgram>(*device.rasterizer, shaderOf(entry), sets);
  } else {
    graphics = rast::StageProgram::of(*device.rasterizer, shaderOf(entry), sets);
  }
}

Shader::~Shader() = default;

/// It stops at the first failure, which the application can then tell by the first null handle.
VkResult api::createShaders(Device& device, uint32_t count, const VkShaderCreateInfoEXT* infos,
                            const VkAllocationCallbacks* callbacks, VkShaderEXT* handles) {
  const FloatMode mode;
  std::fill_n(handles, count, VK_NULL_HANDLE);
  for (const VkShaderCreateInfoEXT& info : spanOf(infos, count)) device.create(handles++, callbacks, device, info);
  return VK_SUCCESS;
}

void api::destroyShader(Device& device, Shader* shader, const VkAllocationCallbacks* callbacks) {
  if (shader != nullptr && shader->graphics) device.rasterizer->part<ShaderLinks>().forget(*shader);
  device.destroy(shader, callbacks);
}

VkResult api::getShaderBinaryData(Device& /*device*/, Shader* shader, size_t* bytes, void* data) {
  const cache::Bytes binary = binaryOf(*shader->entry);
  if (data != nullptr && *bytes < binary.size()) {
    *bytes = 0;
    return VK_INCOMPLETE;
  }
  *bytes = binary.size();
  if (data != nullptr) std::ranges::copy(binary, static_cast<std::byte*>(data));
  return VK_SUCCESS;
}

}  // namespace pumice::vk
