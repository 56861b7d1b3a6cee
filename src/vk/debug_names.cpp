// Object names and labels, from VK_EXT_debug_utils and the older VK_EXT_debug_marker. They are kept only while a tool
// is on that shows them, but for the name that the shader cache records with each entry. Tags and single labels mark
// nothing that a tool reports.
#include <bit>

#include "compiler/cache/shader_cache.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/commands/origin_tracker.hpp"
#include "vk/device.hpp"
#include "vk/instance.hpp"
#include "vk/pipeline.hpp"
#include "vk/queue.hpp"
#include "vk/shader_object.hpp"

namespace pumice::vk {
namespace {

std::string_view textOf(const char* text) { return text != nullptr ? text : ""; }

/// Other handles are left alone, since some are the loader's and not ours.
bool isShownByTools(VkObjectType type) {
  switch (type) {
    case VK_OBJECT_TYPE_BUFFER:
    case VK_OBJECT_TYPE_IMAGE:
    case VK_OBJECT_TYPE_IMAGE_VIEW:
    case VK_OBJECT_TYPE_PIPELINE:
    case VK_OBJECT_TYPE_RENDER_PASS:
    case VK_OBJECT_TYPE_SHADER_EXT:
    case VK_OBJECT_TYPE_SHADER_MODULE: return true;
    default: return false;
  }
}

void setName(const Device& device, VkObjectType type, uint64_t handle, std::string_view name) {
  if (handle == 0 || !isShownByTools(type)) return;
  if (device.instance.settings.keepsNames()) std::bit_cast<Object*>(handle)->name = rast::keepName(name);
  if (type == VK_OBJECT_TYPE_SHADER_EXT)
    device.shaderCache->notePipelineName(std::bit_cast<Shader*>(handle)->entry, name);
  if (type != VK_OBJECT_TYPE_PIPELINE) return;
  for (const auto& entry : std::bit_cast<Pipeline*>(handle)->shaders) device.shaderCache->notePipelineName(entry, name);
}

void beginLabel(CommandBuffer& commands, const char* text) {
  if (!commands.keepsNames) return;
  commands.record([label = rast::keepName(textOf(text))](Executor& executor) { executor.origins->beginLabel(label); });
}

}  // namespace

void api::setDebugUtilsObjectName(Device& device, const VkDebugUtilsObjectNameInfoEXT* info) {
  setName(device, info->objectType, info->objectHandle, textOf(info->pObjectName));
}

/// The two enums agree on the objects of Vulkan 1.0.
void api::debugMarkerSetObjectName(Device& device, const VkDebugMarkerObjectNameInfoEXT* info) {
  setName(device, static_cast<VkObjectType>(info->objectType), info->object, textOf(info->pObjectName));
}

void api::cmdBeginDebugUtilsLabel(CommandBuffer& commands, const VkDebugUtilsLabelEXT* label) {
  beginLabel(commands, label->pLabelName);
}

void api::cmdDebugMarkerBegin(CommandBuffer& commands, const VkDebugMarkerMarkerInfoEXT* info) {
  beginLabel(commands, info->pMarkerName);
}

void api::cmdEndDebugUtilsLabel(CommandBuffer& commands) {
  if (commands.keepsNames) commands.record([](Executor& executor) { executor.origins->endLabel(); });
}

void api::cmdDebugMarkerEnd(CommandBuffer& commands) { cmdEndDebugUtilsLabel(commands); }

void api::queueBeginDebugUtilsLabel(Queue& queue, const VkDebugUtilsLabelEXT* label) {
  if (queue.device.instance.settings.keepsNames()) queue.labels.push(textOf(label->pLabelName));
}

void api::queueEndDebugUtilsLabel(Queue& queue) { queue.labels.pop(); }

void api::setDebugUtilsObjectTag(Device& /*device*/, const VkDebugUtilsObjectTagInfoEXT* /*info*/) {}
void api::debugMarkerSetObjectTag(Device& /*device*/, const VkDebugMarkerObjectTagInfoEXT* /*info*/) {}
void api::cmdInsertDebugUtilsLabel(CommandBuffer& /*commands*/, const VkDebugUtilsLabelEXT* /*label*/) {}
void api::cmdDebugMarkerInsert(CommandBuffer& /*commands*/, const VkDebugMarkerMarkerInfoEXT* /*info*/) {}
void api::queueInsertDebugUtilsLabel(Queue& /*queue*/, const VkDebugUtilsLabelEXT* /*label*/) {}

}  // namespace pumice::vk
