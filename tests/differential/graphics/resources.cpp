// Images are read back by a compute shader, which is the only way to see each sample of a multisampled one.
#include "graphics/resources.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "shaders.hpp"

namespace differential::graphics {
namespace {

constexpr const char* kReadShader = R"(
  layout(local_size_x = 16) in;
  layout(binding = 0) uniform {prefix}sampler2D{suffix} image;
  layout(binding = 1) writeonly buffer Samples {{ {prefix}vec4 values[]; }};
  layout(push_constant) uniform Push {{ uint width; }};
  void main() {{
    uvec3 at = gl_GlobalInvocationID;
    if (at.x >= width) return;
    values[(at.z * gl_NumWorkGroups.y + at.y) * width + at.x] = texelFetch(image, ivec2(at.xy), int(at.z));
  }})";

/// A buffer of random texels that is large enough for any level of the image.
kit::Buffer makeNoise(kit::Device& device, const kit::Image& image, const Format& format) {
  // Without these bits of each byte, no float is huge or NaN.
  const bool isFloat = std::string_view(format.name).find("FLOAT") != std::string_view::npos;
  const uint64_t mask = isFloat ? 0x3b3b3b3b3b3b3b3b : UINT64_MAX;
  std::vector<uint64_t> words(size_t{image.width} * image.height * format.bytes / 8 + 1);
  for (size_t i = 0; i < words.size(); ++i) words[i] = noise(format.format, i) & mask;
  return kit::makeBuffer(device, words);
}

}  // namespace

const kit::Spirv& spirvOf(VkShaderStageFlagBits stage, const std::string& source, bool optimise) {
  constexpr size_t kMostKept = 1000;
  static std::map<std::pair<std::string, bool>, kit::Spirv> known;
  if (known.size() > kMostKept) known.clear();
  kit::Spirv& code = known[{source, optimise}];
  if (code.empty()) code = compile(stage, source, optimise);
  return code;
}

void clearImage(VkCommandBuffer commands, const kit::Image& image, VkImageAspectFlags aspect,
                const VkClearValue& value) {
  const VkImageSubresourceRange range{aspect, 0, 1, 0, 1};
  if (aspect == VK_IMAGE_ASPECT_COLOR_BIT) {
    vkCmdClearColorImage(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, &value.color, 1, &range);
  } else {
    vkCmdClearDepthStencilImage(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, &value.depthStencil, 1, &range);
  }
}

Resources::Resources(kit::Device& device, const Scene& scene)
    : device(device),
      scene(scene),
      targets(makeImages(scene.samples)),
      resolved(scene.isMultisampled() ? makeImages(VK_SAMPLE_COUNT_1_BIT) : ImageSet()),
      texture(kit::makeImage(device, {.format = scene.texture.format->format,
                                      .width = scene.texture.extent.width,
                                      .height = scene.texture.extent.height,
                                      .levels = scene.texture.levels,
                                      .flags = scene.isSparse ? kit::kSparse : 0})),
      sampler(kit::makeSampler(device, scene.texture.sampler)),
      nearest(kit::makeSampler(device, {VK_FILTER_NEAREST})),
      effects(kit::makeBuffer(device, 4 * (kVertexMarks + scene.extent.width * scene.extent.height))),
      queries(device.create(
          vkCreateQueryPool, vkDestroyQueryPool,
          VkQueryPoolCreateInfo{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_OCCLUSION,
                                static_cast<uint32_t>(scene.sumOfQuery.size() + 1)})) {}

ImageSet Resources::makeImages(VkSampleCountFlagBits samples) {
  constexpr VkImageUsageFlags kUsage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                       VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT |
                                       VK_IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT;
  ImageSet set;
  for (const Target& target : scene.targets) {
    const kit::ImageInfo info{.format = target.format->format,
                              .width = scene.extent.width,
                              .height = scene.extent.height,
                              .samples = samples,
                              .usage = kUsage | (target.isColor() ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
                                                                  : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT),
                              .flags = scene.isSparse && samples == VK_SAMPLE_COUNT_1_BIT ? kit::kSparse : 0};
    const kit::Image image = target.image < set.whole.size() ? set.whole[target.image] : kit::makeImage(device, info);
    set.whole.push_back(image);
    set.aspects.push_back(kit::makeView(device, image, VK_IMAGE_VIEW_TYPE_2D, {target.aspect, 0, 1, 0, 1}));
  }
  return set;
}

const ImageSet& Resources::snapshots() {
  if (snapshots_.whole.empty()) snapshots_ = makeImages(scene.samples);
  return snapshots_;
}

void Resources::initialise(kit::Commands& commands) {
  vkCmdResetQueryPool(commands, queries, 0, scene.sumOfQuery.size() + 1);
  const kit::Buffer texels = makeNoise(device, texture, *scene.texture.format);
  for (uint32_t level = 0; level < texture.levels; ++level) commands.copy(texels, texture, {level});
  for (const ImageSet* set : {&targets, &resolved}) {
    for (size_t index = 0; index < set->whole.size(); ++index) {
      const Target& target = scene.targets[index];
      const kit::Image& image = set->whole[index];
      if (!target.isColor()) {
        clearImage(commands, image, target.aspect, {.depthStencil = {0.8F, 2}});
      } else if (image.samples == VK_SAMPLE_COUNT_1_BIT) {
        commands.copy(makeNoise(device, image, *target.format), image);
      } else if (target.format->isInteger()) {
        clearImage(commands, image, target.aspect, {.color = {.uint32 = {20, 40, 60, 80}}});
      } else {
        clearImage(commands, image, target.aspect, {.color = {.float32 = {0.2F, 0.4F, 0.6F, 0.8F}}});
      }
      commands.barrier();
    }
  }
}

void Resources::readBack(kit::Commands& commands, const kit::Image& image, const Target& target, const char* suffix) {
  const std::string source = fmt::format(fmt::runtime(kReadShader), fmt::arg("prefix", target.prefix()),
                                         fmt::arg("suffix", image.samples != VK_SAMPLE_COUNT_1_BIT ? "MS" : ""));
  const bool isInteger = *target.prefix() != 0;
  // Each sample is an image of its own, below the one before.
  const Result result{.name = target.name() + suffix,
                      .elementBytes = 16,
                      .width = image.width,
                      .holdsFloats = !isInteger,
                      .slack = isInteger ? (target.isColor() ? 5.0 : 0.0)
                                         : std::ldexp(2.1, -static_cast<int>(target.format->precision))};
  const kit::Buffer buffer = kit::makeBuffer(device, VkDeviceSize{16} * image.width * image.height * image.samples);
  const kit::Set set = kit::makeSet(device, {kit::sampled(image, nearest), kit::storage(buffer)});
  VkShaderModule shader = kit::makeModule(device, spirvOf(VK_SHADER_STAGE_COMPUTE_BIT, source, false));
  commands.bind(kit::makePipeline(device, kit::ComputeInfo{shader, {set}}), {set});
  commands.push(image.width);
  vkCmdDispatch(commands, (image.width + 15) / 16, image.height, image.samples);
  read_.emplace_back(result, buffer);
}

void Resources::readBack(kit::Commands& commands) {
  for (size_t index = 0; index < scene.targets.size(); ++index) {
    readBack(commands, targets.aspects[index], scene.targets[index], "");
    if (scene.isMultisampled()) readBack(commands, resolved.aspects[index], scene.targets[index], " resolved");
  }
}

Results Resources::results() const {
  Results all;
  for (const auto& [result, buffer] : read_) all.emplace_back(result).bytes = buffer.read<uint8_t>();
  const std::vector<uint8_t> words = effects.read<uint8_t>();
  const auto counts = words.begin() + 4 * kVertexMarks;
  all.push_back({"marks", 4, {words.begin(), counts}});
  all.push_back({.name = "counts", .bytes = {counts, words.end()}, .width = scene.extent.width, .slack = 0});

  std::vector<uint32_t> sums;
  for (uint32_t query = 0; query < scene.sumOfQuery.size(); ++query) {
    uint32_t samples = 0;
    kit::check(vkGetQueryPoolResults(device, queries, query, 1, 4, &samples, 4, VK_QUERY_RESULT_WAIT_BIT),
               "vkGetQueryPoolResults");
    sums.resize(scene.sumOfQuery[query] + 1);
    sums.back() += samples;
  }
  const auto* bytes = reinterpret_cast<const uint8_t*>(sums.data());
  all.push_back({.name = "queries", .bytes = {bytes, bytes + 4 * sums.size()}, .slack = 16});
  return all;
}

}  // namespace differential::graphics
