// Static and dynamic graphics state, in whole pipelines and in pipeline libraries.
#include "harness.hpp"

namespace api {
namespace {

constexpr VkFlags kVertexInput = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
constexpr VkFlags kPreRasterization = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
constexpr VkFlags kFragment = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
constexpr VkFlags kOutput = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
constexpr VkFormat kFormat = VK_FORMAT_R32_SFLOAT;
constexpr VkSampleMask kOneSample = 0x1;
constexpr VkSampleMask kThreeSamples = 0x7;

/// Draws ones into four samples, so that the resolved pixel tells which sample mask applied. It runs without the
/// validation layer, whose rules for libraries differ from release to release.
class StaticState : public testing::Test {
 protected:
  using Edit = std::function<void(GraphicsState&)>;

  static void listMask(GraphicsState& state) { state.dynamic.push_back(VK_DYNAMIC_STATE_SAMPLE_MASK_EXT); }
  static void shadeSamples(GraphicsState& state) { state.multisample.sampleShadingEnable = VK_TRUE; }

  /// Its static mask is kOneSample. Without `parts` it is a whole pipeline.
  Pipeline make(VkFlags parts, const Edit& edit = {}) {
    VkGraphicsPipelineLibraryCreateInfoEXT library{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT};
    return makePipeline(device_, {.vertex = parts == 0 || (parts & kPreRasterization) != 0 ? vertex_ : nullptr,
                                  .fragment = parts == 0 || (parts & kFragment) != 0 ? fragment_ : nullptr,
                                  .samples = VK_SAMPLE_COUNT_4_BIT,
                                  .colors = {kFormat},
                                  .edit = [&](GraphicsState& state) {
                                    state.multisample.pSampleMask = &kOneSample;
                                    if (edit) edit(state);
                                    if (parts == 0) return;
                                    library.flags = parts;
                                    state.rendering.pNext = &library;
                                    state.pipeline.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
                                  }});
  }

  Pipeline link(const std::vector<Pipeline>& libraries, const Edit& edit = {}) {
    std::vector<VkPipeline> handles{make(kVertexInput | kPreRasterization).handle};
    for (const Pipeline& library : libraries) handles.push_back(library.handle);
    const VkPipelineLibraryCreateInfoKHR list{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr,
                                              static_cast<uint32_t>(handles.size()), handles.data()};
    return makePipeline(device_, {.edit = [&](GraphicsState& state) {
                          if (edit) edit(state);
                          state.pipeline.pNext = &list;
                        }});
  }

  /// Sets kThreeSamples, binds the pipelines in turn, and draws with the last.
  float samplesDrawn(const std::vector<Pipeline>& pipelines) {
    const Image target = makeImage(device_, {.format = kFormat, .samples = VK_SAMPLE_COUNT_4_BIT});
    const Image resolved = makeImage(device_, {.format = kFormat});
    run(device_, [&](Commands& commands) {
      commands.beginPass({.colors = {{.image = &target, .resolve = &resolved}}});
      KIT_FUNCTION(device_, vkCmdSetSampleMaskEXT)(commands, VK_SAMPLE_COUNT_4_BIT, &kThreeSamples);
      for (const Pipeline& pipeline : pipelines) commands.bind(pipeline);
      vkCmdDraw(commands, 3, 1, 0, 0);
      commands.endPass();
    });
    return 4 * readImage<float>(device_, resolved)[0];
  }

 private:
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, nullptr, VK_TRUE};
  VkPhysicalDeviceExtendedDynamicState3FeaturesEXT features_{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_3_FEATURES_EXT,
      .pNext = &libraries_,
      .extendedDynamicState3SampleMask = VK_TRUE};
  Instance instance_;
  Device device_{
      instance_,
      {.extensions = {VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME, VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME,
                      VK_EXT_EXTENDED_DYNAMIC_STATE_3_EXTENSION_NAME},
       .features = &features_}};
  VkShaderModule vertex_ = makeModule(device_, compileGlsl(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader));
  VkShaderModule fragment_ = makeModule(
      device_, compileGlsl(VK_SHADER_STAGE_FRAGMENT_BIT, "layout(location = 0) out float o; void main() { o = 1; }"));
};

TEST_F(StaticState, BindingOverwritesOnlyStaticState) {
  EXPECT_EQ(samplesDrawn({make(0)}), 1);
  EXPECT_EQ(samplesDrawn({make(0, listMask)}), 3);
}

TEST_F(StaticState, APipelineThatDiscardsLeavesFragmentStateAlone) {
  const Pipeline discards = make(0, [](GraphicsState& state) { state.raster.rasterizerDiscardEnable = VK_TRUE; });
  EXPECT_EQ(samplesDrawn({discards, make(0, listMask)}), 3);
}

TEST_F(StaticState, MultisampleStateIsDynamicIfEitherLibraryThatHoldsItSaysSo) {
  const Edit both = [](GraphicsState& state) {
    shadeSamples(state);
    listMask(state);
  };
  for (const auto& [fragment, output] : {std::pair(make(kFragment), make(kOutput, listMask)),
                                         std::pair(make(kFragment, shadeSamples), make(kOutput, both)),
                                         std::pair(make(kFragment, both), make(kOutput, shadeSamples))}) {
    EXPECT_EQ(samplesDrawn({link({fragment, output})}), 3);
    EXPECT_EQ(samplesDrawn({link({output, fragment})}), 3);
  }
}

// Without sample shading or a render pass, multisample state is no part of a fragment library.
TEST_F(StaticState, ListingAStateThatTheCreateInfoDoesNotHoldChangesNothing) {
  EXPECT_EQ(samplesDrawn({link({make(kOutput), make(kFragment, listMask)})}), 1);
  EXPECT_EQ(samplesDrawn({link({make(kFragment), make(kOutput)}, listMask)}), 1);
}

TEST_F(StaticState, IgnoredPointersAreNotFollowed) {
  const auto spoil = []<typename T>(T*& pointer) { pointer = reinterpret_cast<T*>(uintptr_t{64}); };
  const Pipeline vertexInput = make(kVertexInput, [&](GraphicsState& state) {
    spoil(state.pipeline.renderPass);
    spoil(state.pipeline.pRasterizationState);
    spoil(state.pipeline.pMultisampleState);
  });
  EXPECT_NE(vertexInput.handle, VK_NULL_HANDLE);
  const Pipeline whole = make(0, [&](GraphicsState& state) {
    listMask(state);
    spoil(state.multisample.pSampleMask);
    spoil(state.viewport.pViewports);
    spoil(state.viewport.pScissors);
    spoil(state.pipeline.pTessellationState);
    spoil(state.pipeline.pDepthStencilState);
  });
  EXPECT_EQ(samplesDrawn({whole}), 3);
}

TEST_F(StaticState, MoreViewportsThanTheLimitAreAnError) {
  const std::vector<VkViewport> viewports(17);
  const Edit tooMany = [&](GraphicsState& state) {
    state.dynamic = {VK_DYNAMIC_STATE_SCISSOR};
    state.viewport.viewportCount = viewports.size();
    state.viewport.pViewports = viewports.data();
  };
  testing::internal::CaptureStderr();
  EXPECT_THROW(make(0, tooMany), std::runtime_error);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("VIEWPORT has 16 elements, not 17"), std::string::npos);
}

}  // namespace
}  // namespace api
