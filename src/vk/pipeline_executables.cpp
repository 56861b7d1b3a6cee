// What the driver made of a pipeline's shaders, for tools. Each stage is one executable.
#include <string>

#include "compiler/cache/entry.hpp"
#include "compiler/cache/key.hpp"
#include "compiler/spirv/listing.hpp"
#include "rasterizer/compute/compute_program.hpp"
#include "util/deep_stack.hpp"
#include "util/error.hpp"
#include "vk/idioms.hpp"
#include "vk/pipeline.hpp"

namespace pumice::vk {
namespace {

template <typename Value>
struct Item {
  const char* name;
  const char* description;
  Value value;
};

template <typename Out>
void label(Out& out, std::string_view name, std::string_view description) {
  out = {out.sType, out.pNext};
  name.copy(out.name, VK_MAX_DESCRIPTION_SIZE - 1);
  description.copy(out.description, VK_MAX_DESCRIPTION_SIZE - 1);
}

backend::KernelReport describeKernel(const Pipeline& pipeline) {
  backend::KernelReport report;
  withDeepStack([&] { report = pipeline.compute->describe(); });
  return report;
}

/// Gives whether all of it fitted.
bool copyText(const std::string& text, size_t& bytes, void* data) {
  const size_t needed = text.size() + 1;
  bytes = data != nullptr ? std::min(bytes, needed) : needed;
  if (data != nullptr && bytes != 0) static_cast<char*>(data)[text.copy(static_cast<char*>(data), bytes - 1)] = '\0';
  return bytes == needed;
}

}  // namespace

VkResult api::getPipelineExecutableProperties(Device& /*device*/, const VkPipelineInfoKHR* info, uint32_t* count,
                                              VkPipelineExecutablePropertiesKHR* executables) {
  return enumerate(from(info->pipeline)->shaders, count, executables, [](auto& out, const auto& entry) {
    const spirv::Interface& interface = entry->shader.interface;
    label(out, nameOf(interface.stage),
          concat("The ", nameOf(interface.stage), " shader, with the cache key ", cache::toHex(entry->summary.key)));
    out.stages = infoOf(interface.stage).vulkanBit;
    out.subgroupSize = interface.subgroupSize;
  });
}

VkResult api::getPipelineExecutableStatistics(Device& /*device*/, const VkPipelineExecutableInfoKHR* info,
                                              uint32_t* count, VkPipelineExecutableStatisticKHR* statistics) {
  const Pipeline& pipeline = *from(info->pipeline);
  const cache::Entry& entry = *pipeline.shaders.at(info->executableIndex);
  const spirv::Statistics& front = entry.shader.statistics;
  std::vector<Item<uint64_t>> items{
      {"Functions", "Functions that the entry point reaches", front.functionsEmitted},
      {"Translated instructions", "IR instructions before optimisation", front.translatedInstructions},
      {"Instructions", "IR instructions after optimisation", entry.summary.instructions},
      {"Descriptors", "Descriptor variables that are used", entry.shader.descriptors.size()}};
  // A graphics stage has no machine code of its own: it is fused with the state of each draw.
  if (pipeline.compute) {
    const backend::KernelReport kernel = describeKernel(pipeline);
    items.insert(items.end(), {{"Code size", "Bytes of machine code", kernel.codeBytes},
                               {"Spills", "Stores of a register to memory", kernel.spills},
                               {"Reloads", "Loads of a spilled register", kernel.reloads}});
  }
  return enumerate(items, count, statistics, [](auto& out, const auto& item) {
    label(out, item.name, item.description);
    out.format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR;
    out.value.u64 = item.value;
  });
}

VkResult api::getPipelineExecutableInternalRepresentations(Device& /*device*/, const VkPipelineExecutableInfoKHR* info,
                                                           uint32_t* count,
                                                           VkPipelineExecutableInternalRepresentationKHR* texts) {
  const Pipeline& pipeline = *from(info->pipeline);
  std::vector<Item<std::string>> items{
      {"IR", "One invocation, optimised", spirv::listing(pipeline.shaders.at(info->executableIndex)->shader.function)}};
  if (std::string assembly = pipeline.compute ? describeKernel(pipeline).assembly : ""; !assembly.empty()) {
    items.push_back({"Assembly", "The machine code of the kernel", std::move(assembly)});
  }
  bool complete = true;
  const VkResult result = enumerate(items, count, texts, [&](auto& out, const auto& item) {
    const auto request = out;
    label(out, item.name, item.description);
    out.isText = VK_TRUE;
    out.dataSize = request.dataSize;
    out.pData = request.pData;
    complete &= copyText(item.value, out.dataSize, out.pData);
  });
  return complete ? result : VK_INCOMPLETE;
}

}  // namespace pumice::vk
