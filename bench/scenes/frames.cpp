#include "scenes/frames.hpp"

#include <utility>

namespace bench {

Image makeTarget(Context& context, VkFormat format, VkExtent2D size, VkSampleCountFlagBits samples) {
  const VkImageUsageFlags attachment = aspectsOf(format) == VK_IMAGE_ASPECT_COLOR_BIT
                                           ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
                                           : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  const VkImageUsageFlags afterwards = samples == VK_SAMPLE_COUNT_1_BIT
                                           ? VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT
                                           : VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT;
  return makeImage(context, {.format = format,
                             .width = size.width ? size.width : context.width,
                             .height = size.height ? size.height : context.height,
                             .samples = samples,
                             .usage = attachment | afterwards});
}

void finishAttachments(Commands& commands) {
  constexpr VkPipelineStageFlags kStages = VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT |
                                           VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT |
                                           VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
  commands.barrier(kStages, kStages);
}

Workload animate(Context& context, const Image& target, const std::function<void(Commands&, float time)>& record) {
  const Buffer output = makeBuffer(context, VkDeviceSize{target.width} * target.height * 4);
  const auto step = [&context, target, record, output](uint32_t frame) {
    run(context, [&](Commands& commands) {
      // The animation repeats, so that a fast driver and a slow one are timed on like frames.
      record(commands, float(frame % 16) / 60);
      commands.barrier(VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT);
      commands.copy(target, output);
    });
  };
  return {.step = step, .output = output, .picture = {target.width, target.height}};
}

ScreenPass::ScreenPass(Context& context, const std::string& fragment, const Image& target, std::vector<Set> sets,
                       Blend blend, const std::vector<uint32_t>& constants)
    : target_(target),
      sets_(std::move(sets)),
      blend_(blend),
      pipeline_(makePipeline(context, {.vertex = context.shader("fullscreen.vert"),
                                       .fragment = context.shader(fragment),
                                       .sets = sets_,
                                       .constants = constants,
                                       .colors = {target.format},
                                       .blend = blend})) {}

ScreenPass ScreenPass::with(const Image& target, const Set& set) const {
  ScreenPass pass = *this;
  pass.target_ = target;
  pass.sets_ = {set};
  return pass;
}

void ScreenPass::record(Commands& commands, float pushed) const {
  commands.beginPass(
      {.colors = {{&target_, blend_ == Blend::None ? VK_ATTACHMENT_LOAD_OP_DONT_CARE : VK_ATTACHMENT_LOAD_OP_LOAD}}});
  commands.bind(pipeline_, sets_);
  commands.push(pushed);
  vkCmdDraw(commands, 3, 1, 0, 0);
  commands.endPass();
}

PostChain::PostChain(Context& context, const Image& radiance, float bloomThreshold)
    : result(makeTarget(context, VK_FORMAT_R8G8B8A8_UNORM)), bloomThreshold_(bloomThreshold) {
  constexpr uint32_t kLevels = 6;
  VkSampler sampler = makeSampler(context, {.address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE});
  std::vector<Image> levels{radiance};
  std::vector<Set> sources{makeSet(context, {sampled(radiance, sampler)})};
  for (uint32_t level = 1; level <= kLevels; ++level) {
    levels.push_back(makeTarget(context, kHdrFormat, {radiance.extent(level).width, radiance.extent(level).height}));
    sources.push_back(makeSet(context, {sampled(levels.back(), sampler)}));
  }
  const ScreenPass down(context, "downsample.frag", levels[1], {sources[0]});
  const ScreenPass up(context, "upsample.frag", levels[1], {sources[2]}, Blend::Additive);
  for (uint32_t level = 1; level <= kLevels; ++level) passes_.push_back(down.with(levels[level], sources[level - 1]));
  for (uint32_t level = kLevels - 1; level > 0; --level) passes_.push_back(up.with(levels[level], sources[level + 1]));

  const Image mapped = makeTarget(context, result.format);
  const Set radianceAndBloom = makeSet(context, {sampled(radiance, sampler), sampled(levels[1], sampler)});
  passes_.push_back({context, "tonemap.frag", mapped, {radianceAndBloom}});
  passes_.push_back({context, "antialias.frag", result, {makeSet(context, {sampled(mapped, sampler)})}});
}

void PostChain::record(Commands& commands) const {
  for (const ScreenPass& pass : passes_) {
    finishAttachments(commands);
    pass.record(commands, &pass == passes_.data() ? bloomThreshold_ : 0);
  }
}

}  // namespace bench
