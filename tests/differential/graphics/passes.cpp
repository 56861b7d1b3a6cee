// Images rest in VK_IMAGE_LAYOUT_GENERAL, and leave it only for a pass that samples them while they are attached.
#include "graphics/passes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace differential::graphics {
namespace {

constexpr VkPipelineStageFlags kWritingStages = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT |
                                                VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT |
                                                VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;
constexpr VkAccessFlags kReads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_INPUT_ATTACHMENT_READ_BIT;

constexpr VkSubpassDescriptionFlags kOrderedReads =
    VK_SUBPASS_DESCRIPTION_RASTERIZATION_ORDER_ATTACHMENT_COLOR_ACCESS_BIT_EXT |
    VK_SUBPASS_DESCRIPTION_RASTERIZATION_ORDER_ATTACHMENT_DEPTH_ACCESS_BIT_EXT |
    VK_SUBPASS_DESCRIPTION_RASTERIZATION_ORDER_ATTACHMENT_STENCIL_ACCESS_BIT_EXT;

/// Each library, with the stages of its shaders.
constexpr std::pair<VkGraphicsPipelineLibraryFlagsEXT, VkShaderStageFlags> kLibraries[] = {
    {VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT, 0},
    {VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT, VK_SHADER_STAGE_VERTEX_BIT},
    {VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT, VK_SHADER_STAGE_FRAGMENT_BIT},
    {VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT, 0},
};

VkAttachmentReference2 reference(uint32_t attachment = VK_ATTACHMENT_UNUSED,
                                 VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL, VkImageAspectFlags aspect = 0) {
  return {VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_2, nullptr, attachment, layout, aspect};
}

/// The attachments of a render pass object and of its framebuffer.
struct AttachmentList {
  std::vector<VkAttachmentDescription2> descriptions;
  std::vector<VkImageView> views;
  std::vector<VkClearValue> clears;

  /// `stencil` is the same as `attachment`, unless the image has two aspects.
  uint32_t add(const kit::Image& image, VkImageLayout layout, const Attachment& attachment, const Attachment& stencil) {
    descriptions.push_back({VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2, nullptr, 0, image.format, image.samples,
                            attachment.load, attachment.store, stencil.load, stencil.store, layout, layout});
    views.push_back(image.view);
    clears.push_back(attachment.clear);
    if (image.aspects != VK_IMAGE_ASPECT_COLOR_BIT)
      clears.back().depthStencil.stencil = stencil.clear.depthStencil.stencil;
    return views.size() - 1;
  }
};

kit::Pipeline linkLibraries(kit::Device& device, const kit::GraphicsInfo& whole, bool optimise) {
  std::vector<VkPipeline> libraries;
  kit::Pipeline linked;
  VkGraphicsPipelineCreateInfo link{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO};
  for (const auto& library : kLibraries) {
    VkGraphicsPipelineLibraryCreateInfoEXT part{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, nullptr,
                                                library.first};
    kit::GraphicsInfo info = whole;
    info.edit = [&](kit::GraphicsState& state) {
      whole.edit(state);
      std::erase_if(state.stages, [&](const auto& stage) { return (stage.stage & library.second) == 0; });
      // Only the output interface may depend on the formats.
      if (library.first != VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT)
        state.rendering = {state.rendering.sType};
      part.pNext = const_cast<void*>(std::exchange(state.pipeline.pNext, &part));
      link.flags = state.pipeline.flags;
      state.pipeline.flags |= VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
      if (optimise) state.pipeline.flags |= VK_PIPELINE_CREATE_RETAIN_LINK_TIME_OPTIMIZATION_INFO_BIT_EXT;
    };
    linked = kit::makePipeline(device, info);
    libraries.push_back(linked.handle);
  }
  const VkPipelineLibraryCreateInfoKHR parts{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr,
                                             static_cast<uint32_t>(libraries.size()), libraries.data()};
  link.pNext = &parts;
  link.layout = linked.layout;
  if (optimise) link.flags |= VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT;
  kit::check(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &link, nullptr, &linked.handle), "linking libraries");
  device.own(linked.handle, vkDestroyPipeline);
  return linked;
}

}  // namespace

OpenPass::OpenPass(Resources& resources, VkCommandBuffer commands, const Pass& pass)
    : resources_(resources), commands_(commands), pass_(pass) {
  changeLayouts(true);
  if (pass.isObject) {
    beginObject();
  } else {
    beginRendering();
  }
}

OpenPass::~OpenPass() {
  (pass_.isObject ? vkCmdEndRenderPass : vkCmdEndRendering)(commands_);
  changeLayouts(false);
}

VkImageLayout OpenPass::layoutOf(uint32_t target) const {
  return pass_.attachments[target].isFeedbackLoop ? VK_IMAGE_LAYOUT_ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT
                                                  : VK_IMAGE_LAYOUT_GENERAL;
}

void OpenPass::changeLayouts(bool begins) const {
  for (uint32_t target = 0; target < pass_.attachments.size(); ++target) {
    if (!pass_.attachments[target].isFeedbackLoop || resources_.scene.targets[target].image != target) continue;
    const kit::Image& image = resources_.targets.whole[target];
    const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                       .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                       .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                       .oldLayout = begins ? VK_IMAGE_LAYOUT_GENERAL : layoutOf(target),
                                       .newLayout = begins ? layoutOf(target) : VK_IMAGE_LAYOUT_GENERAL,
                                       .image = image.handle,
                                       .subresourceRange = image.range()};
    vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                         nullptr, 0, nullptr, 1, &barrier);
  }
}

void OpenPass::beginRendering() const {
  const Scene& scene = resources_.scene;
  std::vector<VkRenderingAttachmentInfo> attachments(scene.targets.size());
  VkRenderingInfo info{
      VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, pass_.area, 1, 0, scene.colors(), attachments.data()};
  for (uint32_t index = 0; index < attachments.size(); ++index) {
    const Target& target = scene.targets[index];
    const Attachment& attachment = pass_.attachments[index];
    const bool averages = target.isColor() && !target.format->isInteger();
    const auto mode = averages ? VK_RESOLVE_MODE_AVERAGE_BIT : VK_RESOLVE_MODE_SAMPLE_ZERO_BIT;
    attachments[index] = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = attachment.isPresent ? resources_.targets.whole[index].view : VK_NULL_HANDLE,
        .imageLayout = layoutOf(index),
        .resolveMode = attachment.resolves ? mode : VK_RESOLVE_MODE_NONE,
        .resolveImageView = attachment.resolves ? resources_.resolved.whole[index].view : VK_NULL_HANDLE,
        .resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL,
        .loadOp = attachment.load,
        .storeOp = attachment.store,
        .clearValue = attachment.clear};
    if (target.aspect == VK_IMAGE_ASPECT_DEPTH_BIT) info.pDepthAttachment = &attachments[index];
    if (target.aspect == VK_IMAGE_ASPECT_STENCIL_BIT) info.pStencilAttachment = &attachments[index];
  }
  vkCmdBeginRendering(commands_, &info);
}

VkDependencyFlags OpenPass::dependencyFlags() const {
  const bool loops = std::ranges::any_of(pass_.attachments, &Attachment::isFeedbackLoop);
  return VK_DEPENDENCY_BY_REGION_BIT | (loops ? VK_DEPENDENCY_FEEDBACK_LOOP_BIT_EXT : 0);
}

void OpenPass::beginObject() {
  const Scene& scene = resources_.scene;
  kit::Device& device = resources_.device;
  const uint32_t colors = scene.colors();
  AttachmentList list;
  // By image: the colours, and then depth and stencil.
  std::vector<VkAttachmentReference2> attached(colors + 1, reference());
  std::vector<VkAttachmentReference2> resolved = attached;
  for (uint32_t image = 0; image <= scene.targets.back().image; ++image) {
    const Attachment& attachment = pass_.attachments[image];
    if (!attachment.isPresent) continue;
    const Attachment& stencil = image < colors ? attachment : pass_.attachments.back();
    attached[image] =
        reference(list.add(resources_.targets.whole[image], layoutOf(image), attachment, stencil), layoutOf(image));
    if (attachment.resolves)
      resolved[image] = reference(list.add(resources_.resolved.whole[image], VK_IMAGE_LAYOUT_GENERAL, {}, {}));
  }
  std::vector<VkAttachmentReference2> inputs(scene.targets.size(), reference());
  for (const auto& command : pass_.commands) {
    const Draw* draw = std::get_if<Draw>(&command);
    if (draw == nullptr || draw->read != Read::InputAttachment) continue;
    const uint32_t index = scene.programs[draw->program].reads.value_or(0);
    inputs[index] =
        reference(attached[scene.targets[index].image].attachment, layoutOf(index), scene.targets[index].aspect);
  }

  const VkSubpassDescriptionDepthStencilResolve depthResolve{
      VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE, nullptr, VK_RESOLVE_MODE_SAMPLE_ZERO_BIT,
      VK_RESOLVE_MODE_SAMPLE_ZERO_BIT, &resolved[colors]};
  const VkSubpassDescription2 subpass{
      .sType = VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2,
      .pNext = resolved[colors].attachment != VK_ATTACHMENT_UNUSED ? &depthResolve : nullptr,
      .flags = pass_.ordersReads ? kOrderedReads : 0,
      .inputAttachmentCount = static_cast<uint32_t>(inputs.size()),
      .pInputAttachments = inputs.data(),
      .colorAttachmentCount = colors,
      .pColorAttachments = attached.data(),
      .pResolveAttachments = resolved.data(),
      .pDepthStencilAttachment = &attached[colors]};
  const VkSubpassDependency2 onItself{VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2,
                                      nullptr,
                                      0,
                                      0,
                                      kWritingStages,
                                      VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT,
                                      kWrites,
                                      kReads,
                                      dependencyFlags()};
  const auto count = static_cast<uint32_t>(list.views.size());
  object_ = device.create(vkCreateRenderPass2, vkDestroyRenderPass,
                          VkRenderPassCreateInfo2{VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2, nullptr, 0, count,
                                                  list.descriptions.data(), 1, &subpass, 1, &onItself});
  VkFramebuffer framebuffer =
      device.create(vkCreateFramebuffer, vkDestroyFramebuffer,
                    VkFramebufferCreateInfo{VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, object_, count,
                                            list.views.data(), scene.extent.width, scene.extent.height, 1});
  const VkRenderPassBeginInfo begin{
      VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, object_, framebuffer, pass_.area, count, list.clears.data()};
  vkCmdBeginRenderPass(commands_, &begin, VK_SUBPASS_CONTENTS_INLINE);
}

void OpenPass::barrier() const {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, kWrites, kReads};
  vkCmdPipelineBarrier(commands_, kWritingStages, VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT, dependencyFlags(), 1, &memory,
                       0, nullptr, 0, nullptr);
}

std::string OpenPass::key() const {
  std::string key = fmt::format("{}", fmt::ptr(object_));
  for (const Attachment& attachment : pass_.attachments)
    key += fmt::format(" {:d}{:d}", attachment.isPresent, attachment.isFeedbackLoop);
  return key;
}

void OpenPass::describePass(kit::GraphicsState& state) const {
  state.pipeline.renderPass = object_;
  if (pass_.isObject) state.pipeline.pNext = nullptr;
  if (pass_.ordersReads) {
    state.blend.flags = VK_PIPELINE_COLOR_BLEND_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_BIT_EXT;
    state.depthStencil.flags =
        VK_PIPELINE_DEPTH_STENCIL_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_DEPTH_ACCESS_BIT_EXT |
        VK_PIPELINE_DEPTH_STENCIL_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_STENCIL_ACCESS_BIT_EXT;
  }
  for (size_t index = 0; index < pass_.attachments.size(); ++index) {
    if (!pass_.attachments[index].isFeedbackLoop) continue;
    state.pipeline.flags |= resources_.scene.targets[index].isColor()
                                ? VK_PIPELINE_CREATE_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT
                                : VK_PIPELINE_CREATE_DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT;
  }
}

kit::Pipeline OpenPass::makePipeline(const Draw& draw, const kit::Set& set) const {
  const Scene& scene = resources_.scene;
  kit::Device& device = resources_.device;
  const Program& program = scene.programs[draw.program];
  const auto module = [&](VkShaderStageFlagBits stage, const std::string& source) {
    return source.empty() ? VK_NULL_HANDLE : kit::makeModule(device, spirvOf(stage, source, program.isOptimised));
  };
  const State fixed = staticPart(draw.state, draw.dynamic);
  Extensions extensions{};
  kit::GraphicsInfo info{
      .vertex = module(VK_SHADER_STAGE_VERTEX_BIT, program.vertex),
      .fragment = module(VK_SHADER_STAGE_FRAGMENT_BIT,
                         draw.read == Read::InputAttachment ? program.fragmentWithInput : program.fragment),
      .sets = {set},
      .streams = {{sizeof(Vertex),
                   {{VK_FORMAT_R32G32B32A32_SFLOAT, offsetof(Vertex, position)},
                    {VK_FORMAT_R32G32_SFLOAT, offsetof(Vertex, uv)},
                    {VK_FORMAT_R8G8B8A8_UNORM, offsetof(Vertex, color)},
                    {VK_FORMAT_R32_UINT, offsetof(Vertex, id)}}}},
      .samples = scene.samples,
      .colors = {},
      .edit = [&](kit::GraphicsState& state) {
        describePass(state);
        describe(fixed, draw.dynamic, state, extensions);
      }};
  for (size_t index = 0; index < scene.targets.size(); ++index) {
    const VkFormat format =
        pass_.attachments[index].isPresent ? scene.targets[index].format->format : VK_FORMAT_UNDEFINED;
    (scene.targets[index].isColor() ? info.colors.emplace_back() : info.depth) = format;
  }
  if (draw.linking == Linking::Monolithic) return kit::makePipeline(device, info);
  return linkLibraries(device, info, draw.linking == Linking::OptimisedLibraries);
}

}  // namespace differential::graphics
