#include "checked.hpp"

#include <regex>

namespace api {
namespace {

constexpr const char* kExtensions = R"(#version 460
#extension GL_EXT_buffer_reference : enable
#extension GL_EXT_debug_printf : enable
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_KHR_memory_scope_semantics : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#line 1
)";

constexpr const char* kUsual = R"(
layout(binding = 0) buffer O { uint o[]; };
layout(binding = 1) coherent buffer Other { uint other[]; };
layout(binding = 2, r32ui) uniform uimage2D image;
layout(binding = 3, r32ui) uniform uimageBuffer texels;
#define id gl_GlobalInvocationID.x
#define lid gl_LocalInvocationIndex
)";

}  // namespace

Checked::Checked(const char* kinds, const DeviceOptions& options)
    : kinds_("PUMICE_CHECK", kinds),
      instance_(nullptr, {VK_EXT_DEBUG_UTILS_EXTENSION_NAME}),
      gpu_(std::make_unique<Gpu>(instance_, options)) {
  testing::internal::CaptureStderr();
}

Checked::~Checked() {
  if (gpu_) finish();
}

Spirv Checked::compile(VkShaderStageFlagBits stage, const std::string& glsl, DebugInfo debug) {
  std::istringstream lines(glsl);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const size_t mark = line.find("// ");
    if (mark != std::string::npos) marks_.insert(line.substr(mark + 3) + " at test.glsl:" + std::to_string(number));
  }
  return compileGlsl(stage, kExtensions + glsl, debug);
}

std::string Checked::finish() {
  gpu_.reset();
  return testing::internal::GetCapturedStderr();
}

std::string Checked::finishAsMarked() {
  std::string output = finish();
  const std::regex heading("pumice: check: (\\S+ at .*)");
  std::multiset<std::string> found;
  for (std::sregex_iterator match(output.begin(), output.end(), heading); match != std::sregex_iterator(); ++match)
    found.insert((*match)[1]);
  EXPECT_EQ(found, marks_) << output;
  return output;
}

std::vector<Binding> usualBindings(Gpu& gpu) {
  Binding texels{VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER};
  texels.texelBuffers = {gpu.create(vkCreateBufferView, vkDestroyBufferView,
                                    VkBufferViewCreateInfo{VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0,
                                                           makeBuffer(gpu, 512).handle, VK_FORMAT_R32_UINT, 0, 512})};
  return {storage(makeBuffer(gpu, 1024)), storage(makeBuffer(gpu, 1024)),
          storage(makeImage(gpu, {VK_FORMAT_R32_UINT, 16, 8})), texels};
}

Set emptySet(Gpu& gpu, VkDescriptorType type, uint32_t count, uint32_t bindings) {
  std::vector<VkDescriptorSetLayoutBinding> list(bindings);
  for (uint32_t binding = 0; binding < bindings; ++binding) list[binding] = {binding, type, count, VK_SHADER_STAGE_ALL};
  const VkDescriptorPoolSize size{type, count * bindings};
  Set set;
  set.layout = gpu.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                          VkDescriptorSetLayoutCreateInfo{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr,
                                                          0, bindings, list.data()});
  const VkDescriptorSetAllocateInfo info{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
      gpu.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                 VkDescriptorPoolCreateInfo{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size}),
      1, &set.layout};
  check(vkAllocateDescriptorSets(gpu, &info, &set.handle), "allocating a set");
  return set;
}

void write(Gpu& gpu, const Set& set, uint32_t binding, uint32_t element, const Binding& with) {
  const VkWriteDescriptorSet update{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                    nullptr,
                                    set.handle,
                                    binding,
                                    element,
                                    1,
                                    with.type,
                                    with.images.data(),
                                    with.buffers.data()};
  vkUpdateDescriptorSets(gpu, 1, &update, 0, nullptr);
}

std::string expectMarked(const std::string& glsl, uint32_t workgroups, bool robust, const char* kinds) {
  Checked checked(kinds, {.robust = robust});
  const std::string size = glsl.find("local_size") == std::string::npos ? "layout(local_size_x = 64) in;" : "";
  checked.compute(kUsual + size + glsl, usualBindings(checked.gpu()), {workgroups, 1, 1});
  return checked.finishAsMarked();
}

}  // namespace api
