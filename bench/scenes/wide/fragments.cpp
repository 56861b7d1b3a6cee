// The extensions that change how fragments are made, ordered and blended. The geometry is that of the plain workloads,
// so each can be set beside its older counterpart.
#include <cstddef>

#include "kit/ordered_pass.hpp"
#include "scenes/wide/canvas.hpp"

namespace bench::wide {
namespace {

constexpr Geometry kSmallTriangles{.primitives = 40000, .size = 6};

std::function<void(GraphicsState&)> advanced(VkBlendOp op) {
  return [op](GraphicsState& state) { state.attachments[0].colorBlendOp = state.attachments[0].alphaBlendOp = op; };
}

void overestimate(GraphicsState& state) {
  static constexpr VkPipelineRasterizationConservativeStateCreateInfoEXT kMode{
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT, nullptr, 0,
      VK_CONSERVATIVE_RASTERIZATION_MODE_OVERESTIMATE_EXT};
  state.raster.pNext = &kMode;
}

void shadeCoarsely(GraphicsState& state) {
  static constexpr VkPipelineFragmentShadingRateStateCreateInfoKHR kRate{
      VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR, nullptr, {2, 2}};
  state.rendering.pNext = &kRate;
}

// A blend in the shader, with a storage image as its target.
Workload interlocked(Context& context) {
  const Image target = makeImage(context, {.width = kScreen.width, .height = kScreen.height});
  const Set set = makeSet(context, {storage(target)});
  const Canvas canvas(context, {.fragment = "fragments.interlock.frag"}, {set});
  const Step step = repeat(context, [=](Commands& commands) {
    const VkClearColorValue black{};
    const VkImageSubresourceRange range = target.range();
    vkCmdClearColorImage(commands, target.handle, VK_IMAGE_LAYOUT_GENERAL, &black, 1, &range);
    commands.barrier();
    canvas.beginPass(commands, false);
    canvas.bind(commands);
    commands.bindSet(1, set);
    canvas.draw(commands);
    commands.endPass();
  });
  return shown(context, step, {target});
}

// The same blend, with the colour attachment as its target.
Workload readInOrder(Context& context) {
  const Image target = makeImage(context, {.width = kScreen.width,
                                           .height = kScreen.height,
                                           .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                                    VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT});
  const OrderedPass pass(context, target);
  const Set set = makeSet(
      context, {{VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, {}, {{VK_NULL_HANDLE, target.view, VK_IMAGE_LAYOUT_GENERAL}}}});
  const Canvas canvas(
      context,
      {.fragment = "fragments.attachment.frag", .edit = [pass](GraphicsState& state) { pass.describe(state); }}, {set});
  const Step step = repeat(context, [=](Commands& commands) {
    pass.begin(commands);
    canvas.bind(commands);
    commands.bindSet(1, set);
    canvas.draw(commands);
    vkCmdEndRenderPass(commands);
  });
  return shown(context, step, {target});
}

Workload renderToSingleSampled(Context& context) {
  constexpr VkSampleCountFlagBits kSamples = VK_SAMPLE_COUNT_4_BIT;
  const Image target = makeImage(context, {.width = kScreen.width,
                                           .height = kScreen.height,
                                           .flags = VK_IMAGE_CREATE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_BIT_EXT});
  const Canvas canvas(context, {.samples = kSamples});
  const Step step = repeat(context, [=](Commands& commands) {
    const VkMultisampledRenderToSingleSampledInfoEXT samples{
        VK_STRUCTURE_TYPE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_INFO_EXT, nullptr, VK_TRUE, kSamples};
    commands.beginPass({.colors = {{&target}}, .edit = [&](VkRenderingInfo& info) { info.pNext = &samples; }});
    canvas.bind(commands);
    canvas.draw(commands);
    commands.endPass();
  });
  return shown(context, step, {target});
}

}  // namespace

void addFragments(Scenes& scenes) {
  addRows<Drawing>(scenes, paint,
                   {{"blend-advanced-multiply", {.blend = Blend::Alpha, .edit = advanced(VK_BLEND_OP_MULTIPLY_EXT)}},
                    {"blend-advanced-hue", {.blend = Blend::Alpha, .edit = advanced(VK_BLEND_OP_HSL_HUE_EXT)}}},
                   {VK_EXT_BLEND_OPERATION_ADVANCED_EXTENSION_NAME,
                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BLEND_OPERATION_ADVANCED_FEATURES_EXT,
                    offsetof(VkPhysicalDeviceBlendOperationAdvancedFeaturesEXT, advancedBlendCoherentOperations)});
  addRows<Drawing>(scenes, paint,
                   {{"conservative", {.edit = overestimate}},
                    {"conservative-small", {.geometry = kSmallTriangles, .edit = overestimate}}},
                   {VK_EXT_CONSERVATIVE_RASTERIZATION_EXTENSION_NAME});
  addRows<Drawing>(scenes, paint, {{"barycentric-wireframe", {.fragment = "fragments.wireframe.frag"}}},
                   {VK_KHR_FRAGMENT_SHADER_BARYCENTRIC_EXTENSION_NAME,
                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR,
                    offsetof(VkPhysicalDeviceFragmentShaderBarycentricFeaturesKHR, fragmentShaderBarycentric)});
  addRows<Drawing>(scenes, paint, {{"rate-1x1", {.fragment = "fragments.costly.frag"}}});
  addRows<Drawing>(scenes, paint, {{"rate-2x2", {.fragment = "fragments.costly.frag", .edit = shadeCoarsely}}},
                   {VK_KHR_FRAGMENT_SHADING_RATE_EXTENSION_NAME,
                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR,
                    offsetof(VkPhysicalDeviceFragmentShadingRateFeaturesKHR, pipelineFragmentShadingRate)});
  scenes.push_back({"ordered-interlock",
                    interlocked,
                    {VK_EXT_FRAGMENT_SHADER_INTERLOCK_EXTENSION_NAME,
                     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT,
                     offsetof(VkPhysicalDeviceFragmentShaderInterlockFeaturesEXT, fragmentShaderPixelInterlock)}});
  scenes.push_back({"ordered-attachment",
                    readInOrder,
                    {VK_EXT_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_EXTENSION_NAME,
                     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_FEATURES_EXT,
                     offsetof(VkPhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT,
                              rasterizationOrderColorAttachmentAccess)}});
  scenes.push_back(
      {"samples-to-single",
       renderToSingleSampled,
       {VK_EXT_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_EXTENSION_NAME,
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_FEATURES_EXT,
        offsetof(VkPhysicalDeviceMultisampledRenderToSingleSampledFeaturesEXT, multisampledRenderToSingleSampled)}});
}

}  // namespace bench::wide
