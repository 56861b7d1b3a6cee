#include "vk/graphics_pipeline.hpp"

#include "util/error.hpp"
#include "vk/bind_point.hpp"
#include "vk/descriptor_set_layout.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/stage_compiler.hpp"

namespace pumice::vk {
namespace {

bool isLibrary(const VkGraphicsPipelineCreateInfo& info) {
  return (flagsOf(info) & VK_PIPELINE_CREATE_2_LIBRARY_BIT_KHR) != 0;
}

std::span<const VkPipeline> librariesOf(const VkGraphicsPipelineCreateInfo& info) {
  const auto* libraries = find<VkPipelineLibraryCreateInfoKHR>(info);
  return libraries != nullptr ? spanOf(libraries->pLibraries, libraries->libraryCount) : std::span<const VkPipeline>();
}

/// The parts that the create info itself describes.
VkFlags partsOf(const VkGraphicsPipelineCreateInfo& info) {
  if (const auto* parts = find<VkGraphicsPipelineLibraryCreateInfoEXT>(info)) return parts->flags;
  if (isLibrary(info) || !librariesOf(info).empty()) return 0;
  return kVertexInputPart | kPreRasterizationPart | kFragmentPart | kOutputPart;
}

VkFlags partOf(spirv::Stage stage) {
  return has(stage, spirv::kShadesFragments) ? kFragmentPart : kPreRasterizationPart;
}

/// Vertex input state is ignored once the stages before the rasterizer are known, and none is a vertex shader.
bool mayFetchVertices(const GraphicsPipeline::Shaders& shaders) {
  bool known = false;
  for (const auto& entry : shaders) {
    if (entry->shader.interface.stage == spirv::Stage::Vertex) return true;
    known |= partOf(entry->shader.interface.stage) == kPreRasterizationPart;
  }
  return !known;
}

}  // namespace

GraphicsPipeline::GraphicsPipeline(StageCompiler& compiler, const VkGraphicsPipelineCreateInfo& info,
                                   Shaders& shaders) {
  for (VkPipeline handle : librariesOf(info)) {
    const Pipeline& library = *from(handle);
    state_.merge(library.graphics->state_);
    addSets(sets_, library.graphics->sets_);
    shaders.insert(shaders.end(), library.shaders.begin(), library.shaders.end());
  }

  const VkFlags parts = partsOf(info);
  if ((parts & (kPreRasterizationPart | kFragmentPart)) != 0) {
    if (info.layout != VK_NULL_HANDLE) addSets(sets_, from(info.layout)->sets);
    for (uint32_t index = 0; index < info.stageCount; ++index) {
      const VkPipelineShaderStageCreateInfo& stage = info.pStages[index];
      if ((parts & partOf(stageOf(stage.stage))) != 0) shaders.push_back(compiler.compile(stage, index));
    }
  }
  state_.read(info, mayFetchVertices(shaders) ? parts : parts & ~kVertexInputPart,
              compiler.device.features.dynamicRenderingUnusedAttachments != VK_FALSE);
  if (!isLibrary(info)) finish(*compiler.device.rasterizer, shaders);
}

void GraphicsPipeline::finish(rast::Device& device, const Shaders& shaders) {
  rast::GraphicsStages stages;
  for (const auto& entry : shaders) stages[entry->shader.interface.stage] = shaderOf(entry);
  program_.emplace(device, stages, sets_);
}

}  // namespace pumice::vk
