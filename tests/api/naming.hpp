// For the tests of tools that show an application's own names: a device with VK_EXT_debug_utils, and shaders with
// lines.
#pragma once

#include "../util/support.hpp"
#include "submission.hpp"

namespace api {

using pumice::test::contains;
using pumice::test::ScopedVariable;

/// It reads the settings when it is made. There is no validation layer, which predates shader objects and cannot tell
/// that a lost device has ended its work.
class NamingGpu : private Instance, public Gpu {
 public:
  explicit NamingGpu(const DeviceOptions& options = {})
      : Instance(nullptr, {VK_EXT_DEBUG_UTILS_EXTENSION_NAME}), Gpu(*this, options) {}

  template <typename Handle>
  Handle name(VkObjectType type, Handle object, const char* text) {
    const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr, type,
                                             reinterpret_cast<uint64_t>(object), text};
    check(KIT_FUNCTION(*this, vkSetDebugUtilsObjectNameEXT)(*this, &info), "naming an object");
    return object;
  }
  Pipeline name(const Pipeline& pipeline, const char* text) {
    name(VK_OBJECT_TYPE_PIPELINE, pipeline.handle, text);
    return pipeline;
  }

  static VkDebugUtilsLabelEXT label(const char* text) {
    return {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, text};
  }
  void beginLabel(VkCommandBuffer commands, const char* text) {
    const VkDebugUtilsLabelEXT info = label(text);
    KIT_FUNCTION(*this, vkCmdBeginDebugUtilsLabelEXT)(commands, &info);
  }
  void endLabel(VkCommandBuffer commands) { KIT_FUNCTION(*this, vkCmdEndDebugUtilsLabelEXT)(commands); }

  VkShaderModule shaderWithLines(VkShaderStageFlagBits stage, const std::string& glsl,
                                 DebugInfo debug = DebugInfo::OpLine) {
    return makeModule(*this, compileGlsl(stage, glsl, debug));
  }
};

}  // namespace api
