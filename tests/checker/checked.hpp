// A device under PUMICE_CHECK, and what it says. There is no validation layer, as these tests break rules on purpose.
//
// Most tests are a shader in which each faulty line ends in a comment such as `// race`. The findings must be just
// those.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "../api/harness.hpp"
#include "../util/support.hpp"

namespace api {

using pumice::test::contains;

class Checked {
 public:
  explicit Checked(const char* kinds = "all", const DeviceOptions& options = {});
  ~Checked();
  Checked(const Checked&) = delete;
  Checked& operator=(const Checked&) = delete;

  Gpu& gpu() { return *gpu_; }
  // With lines. `#version` and the extensions are supplied, and do not count as lines.
  Spirv compile(VkShaderStageFlagBits stage, const std::string& glsl, DebugInfo debug = DebugInfo::OpLine);
  VkShaderModule shader(VkShaderStageFlagBits stage, const std::string& glsl) {
    return makeModule(*gpu_, compile(stage, glsl));
  }
  void compute(const std::string& glsl, const std::vector<Binding>& bindings, VkExtent3D groups = {1, 1, 1}) {
    gpu_->compute(compile(VK_SHADER_STAGE_COMPUTE_BIT, glsl), bindings, groups);
  }

  // Destroys the device, and gives all that the driver has written to standard error.
  std::string finish();
  // The same, and expects the findings to be those that the comments of the shaders ask for.
  std::string finishAsMarked();

 private:
  pumice::test::ScopedVariable kinds_;
  Instance instance_;
  std::unique_ptr<Gpu> gpu_;
  std::multiset<std::string> marks_;
};

// Runs a compute shader that has 64 invocations, unless it says otherwise, and expects its marked findings. It may use:
//   id, lid           its global and local number
//   o[], other[]      two buffers of 256 words, which start as zeros; `other` is coherent
//   image, texels     a storage image of 16 x 8 and a storage texel buffer of 128, both r32ui
std::string expectMarked(const std::string& glsl, uint32_t workgroups = 1, bool robust = false,
                         const char* kinds = "all");
std::vector<Binding> usualBindings(Gpu& gpu);

// A set that the test writes itself. Its bindings are alike, and have `count` elements each.
Set emptySet(Gpu& gpu, VkDescriptorType type, uint32_t count, uint32_t bindings = 1);
void write(Gpu& gpu, const Set& set, uint32_t binding, uint32_t element, const Binding& with);

}  // namespace api
