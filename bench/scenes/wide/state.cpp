// What happens between draws: changes of state, indirect and secondary commands, queries and subpasses.
#include <algorithm>
#include <array>
#include <numeric>

#include "scenes/wide/canvas.hpp"
#include "scenes/wide/texels.hpp"

namespace bench::wide {
namespace {

constexpr uint32_t kDraws = 2000;
constexpr Geometry kSmallObjects{kDraws * 2, 16};

using BeforeDraw = std::function<void(Commands&, uint32_t draw)>;

void recordDraws(Commands& commands, const Canvas& canvas, uint32_t draws, const BeforeDraw& before) {
  canvas.beginPass(commands, false);
  canvas.bind(commands);
  for (uint32_t draw = 0; draw < draws; ++draw) {
    before(commands, draw);
    canvas.draw(commands, draw, draws);
  }
  commands.endPass();
}

Workload drawEach(Context& context, const Canvas& canvas, const BeforeDraw& before, uint32_t draws = kDraws) {
  return canvas.show(repeat(context, [=](Commands& commands) { recordDraws(commands, canvas, draws, before); }));
}

Workload pushConstants(Context& context) {
  const Canvas canvas(context, {kSmallObjects, "shapes.pushed.vert"});
  return drawEach(context, canvas, [](Commands& commands, uint32_t draw) {
    commands.push(std::array<float, 4>{float(draw % 3) / 2, float(draw % 5) / 4, 1, 1});
  });
}

Workload dynamicOffsets(Context& context) {
  constexpr uint32_t kStride = 256;
  const Buffer tints = makeBuffer(context, randomTexels(context, kRgba32f, {kDraws * kStride / 16, 1, 1}));
  const Set set = makeSet(context, {dynamicUniform(tints, 16)});
  const Canvas canvas(context, {kSmallObjects, "shapes.block.vert"}, {set});
  return drawEach(context, canvas,
                  [=](Commands& commands, uint32_t draw) { commands.bindSet(1, set, std::array{draw * kStride}); });
}

Workload textures(Context& context) {
  const Canvas canvas(context, {.geometry = kSmallObjects, .fragment = "paint.textured.frag"});
  const Buffer unused = makeBuffer(context, 16);
  VkSampler sampler = makeSampler(context);
  std::vector<Set> sets;
  for (uint32_t index = 0; index < 64; ++index) {
    const Image image = makeNoise(context, {index % 2 ? kRgba8 : kSrgb8, 16U << index % 3, 32});
    sets.push_back(makeSet(context, {sampled(image, sampler), storage(unused)}));
  }
  return drawEach(context, canvas,
                  [=](Commands& commands, uint32_t draw) { commands.bindSet(0, sets[draw % sets.size()]); });
}

Workload pipelines(Context& context) {
  const Canvas canvas(context, {.geometry = kSmallObjects, .depth = kD32, .blend = Blend::Alpha});
  std::vector<Pipeline> variants;
  for (uint32_t index = 0; index < 16; ++index) {
    variants.push_back(canvas.makeVariant(1 - float(index) / 32, [&](GraphicsState& state) {
      state.attachments[0].blendEnable = index & 1;
      state.depthStencil.depthWriteEnable = index >> 1 & 1;
    }));
  }
  return drawEach(context, canvas,
                  [=](Commands& commands, uint32_t draw) { commands.bind(variants[draw % variants.size()]); });
}

// As a layer that translates OpenGL sets it.
Workload dynamicState(Context& context) {
  const auto edit = [](GraphicsState& state) {
    state.dynamic.insert(state.dynamic.end(), {VK_DYNAMIC_STATE_CULL_MODE, VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE,
                                               VK_DYNAMIC_STATE_DEPTH_COMPARE_OP});
  };
  const Canvas canvas(context, {.geometry = kSmallObjects, .depth = kD32, .edit = edit});
  return drawEach(context, canvas, [](Commands& commands, uint32_t draw) {
    const VkRect2D scissor{{int32_t(draw % 100), 0}, {kScreen.width - 100, kScreen.height - draw % 50}};
    vkCmdSetScissor(commands, 0, 1, &scissor);
    vkCmdSetCullMode(commands, draw % 3);
    vkCmdSetDepthWriteEnable(commands, draw % 2);
    vkCmdSetDepthCompareOp(commands, draw % 5 ? VK_COMPARE_OP_LESS : VK_COMPARE_OP_ALWAYS);
  });
}

Workload clearRectangles(Context& context) {
  const Canvas canvas(context, {kSmallObjects});
  const auto clear = [](Commands& commands, uint32_t draw) {
    const VkClearAttachment attachment{VK_IMAGE_ASPECT_COLOR_BIT, 0, {{{float(draw % 5) / 4, 0.5F, 0.25F, 1}}}};
    const VkClearRect rectangle{{{int32_t(draw * 97 % 900), int32_t(draw * 61 % 470)}, {100, 30}}, 0, 1};
    vkCmdClearAttachments(commands, 1, &attachment, 1, &rectangle);
  };
  return drawEach(context, canvas, clear, 200);
}

// One large shader meets 32 pairs of a format and a sampler. With `anew`, each step starts by making its pipeline.
Workload manyFormats(Context& context, bool anew) {
  std::vector<Set> sets;
  for (const VkFormat format :
       {kRgba8, kSrgb8, kRgba16f, VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM, VK_FORMAT_B8G8R8A8_UNORM,
        VK_FORMAT_A2B10G10R10_UNORM_PACK32, VK_FORMAT_R16G16_SFLOAT}) {
    const Image image = makeNoise(context, {format, 32, 32});
    for (const VkFilter filter : {VK_FILTER_NEAREST, VK_FILTER_LINEAR}) {
      for (const auto address : {VK_SAMPLER_ADDRESS_MODE_REPEAT, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE}) {
        sets.push_back(makeSet(context, {sampled(image, makeSampler(context, {filter, address}))}));
      }
    }
  }
  const uint32_t draws = anew ? 32 : 256;
  const Canvas canvas(context, {.geometry = {draws, 32}, .fragment = "paint.large.frag", .size = {256, 256}},
                      {sets[0]});
  Workload workload = canvas.show([=, &context](uint32_t frame) {
    const Device::Scope scope(context);
    const Pipeline pipeline = anew ? canvas.makeVariant(0.5F + float(frame) / 1024) : canvas.pipeline;
    run(context, [&](Commands& commands) {
      recordDraws(commands, canvas, draws, [&](Commands& /*same*/, uint32_t draw) {
        if (draw == 0) commands.bind(pipeline);
        commands.bindSet(1, sets[draw % sets.size()]);
      });
    });
  });
  if (anew) workload.maxSteps = kMaxNewPipelines;
  return workload;
}

// A list in which culling has emptied every other draw.
Workload indirectDraws(Context& context) {
  require(context.features.features.multiDrawIndirect, "multiDrawIndirect");
  constexpr uint32_t kCount = kDraws * 2;
  const Canvas canvas(context, {{kCount * 2, 16}});
  std::vector<VkDrawIndirectCommand> list(kCount);
  for (uint32_t draw = 0; draw < kCount; ++draw) list[draw] = {6, draw % 2, draw * 6, 0};
  const Buffer buffer = makeBuffer(context, list);
  return canvas.show(repeat(context, [=](Commands& commands) {
    canvas.beginPass(commands, false);
    canvas.bind(commands);
    vkCmdDrawIndirect(commands, buffer.handle, 0, kCount, sizeof(VkDrawIndirectCommand));
    commands.endPass();
  }));
}

// They are recorded once.
Workload secondaryBuffers(Context& context) {
  const Canvas canvas(context, {kSmallObjects});
  std::vector<VkCommandBuffer> buffers(200);
  const auto count = uint32_t(buffers.size());
  const VkCommandBufferAllocateInfo allocation{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                               context.commandPool, VK_COMMAND_BUFFER_LEVEL_SECONDARY, count};
  check(vkAllocateCommandBuffers(context, &allocation, buffers.data()), "vkAllocateCommandBuffers");
  const VkCommandBufferInheritanceRenderingInfo rendering{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
      .colorAttachmentCount = 1,
      .pColorAttachmentFormats = &kRgba8,
      .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkCommandBufferInheritanceInfo inheritance{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, &rendering};
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                       VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, &inheritance};
  const VkViewport viewport{0, 0, kScreen.width, kScreen.height, 0, 1};
  const VkRect2D scissor{{}, kScreen};
  for (uint32_t index = 0; index < count; ++index) {
    Commands commands(buffers[index]);
    check(vkBeginCommandBuffer(commands, &begin), "vkBeginCommandBuffer");
    vkCmdSetViewport(commands, 0, 1, &viewport);
    vkCmdSetScissor(commands, 0, 1, &scissor);
    canvas.bind(commands);
    for (uint32_t draw = index * 10; draw < index * 10 + 10; ++draw) canvas.draw(commands, draw, count * 10);
    check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
  }
  return canvas.show(repeat(context, [=](Commands& commands) {
    canvas.beginPass(commands, false, VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
    vkCmdExecuteCommands(commands, count, buffers.data());
    commands.endPass();
  }));
}

double total(const Buffer& counts) {
  return std::accumulate(counts.as<uint32_t>().begin(), counts.as<uint32_t>().end(), 0.0);
}

// A query for each draw, whose results are copied to a buffer.
Workload queries(Context& context, const VkQueryType& type) {
  constexpr uint32_t kQueries = 200;
  const VkPhysicalDeviceFeatures& features = context.features.features;
  const bool occlusion = type == VK_QUERY_TYPE_OCCLUSION;
  const bool time = type == VK_QUERY_TYPE_TIMESTAMP;
  require(occlusion ? features.occlusionQueryPrecise : time || features.pipelineStatisticsQuery, "such queries");
  const Canvas canvas(context, {kSmallObjects});
  VkQueryPool pool =
      context.create(vkCreateQueryPool, vkDestroyQueryPool,
                     VkQueryPoolCreateInfo{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, type, kQueries,
                                           VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT});
  const Buffer results = makeBuffer(context, kQueries * sizeof(uint64_t));
  Workload workload = canvas.show(repeat(context, [=](Commands& commands) {
    vkCmdResetQueryPool(commands, pool, 0, kQueries);
    canvas.beginPass(commands, false);
    canvas.bind(commands);
    for (uint32_t query = 0; query < kQueries; ++query) {
      if (!time) vkCmdBeginQuery(commands, pool, query, occlusion ? VK_QUERY_CONTROL_PRECISE_BIT : 0);
      canvas.draw(commands, query, kQueries);
      if (!time) vkCmdEndQuery(commands, pool, query);
      if (time) vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
    }
    commands.endPass();
    vkCmdCopyQueryPoolResults(commands, pool, 0, kQueries, results.handle, 0, sizeof(uint64_t),
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
  }));
  workload.verify = [=, area = canvas.area] {
    const std::span<uint64_t> values = results.as<uint64_t>();
    if (time) return expectNear(values[0] != 0 && std::is_sorted(values.begin(), values.end()), 1, 0, 0);
    expectNear(total(results), occlusion ? area : kSmallObjects.primitives, occlusion ? area / 200 : 0, 0);
  };
  return workload;
}

Workload fragmentAtomics(Context& context) {
  const Buffer counts = makeBuffer(context, kScreen.width / 16 * kScreen.height / 16 * sizeof(uint32_t));
  const Set set = makeSet(context, {storage(counts)});
  const Canvas canvas(context,
                      {.geometry = {500, 40},
                       .fragment = "paint.counted.frag",
                       .feature = &VkPhysicalDeviceFeatures::fragmentStoresAndAtomics},
                      {set});
  Workload workload = canvas.show(repeat(context, [=](Commands& commands) {
    vkCmdFillBuffer(commands, counts.handle, 0, VK_WHOLE_SIZE, 0);
    commands.barrier();
    recordDraws(commands, canvas, 1, [&](Commands& /*same*/, uint32_t /*draw*/) { commands.bindSet(1, set); });
  }));
  workload.verify = [=, area = canvas.area] { expectNear(total(counts), area, area / 200, 0); };
  return workload;
}

// The first subpass draws to attachment 0, and the second reads that and draws to attachment 1.
VkRenderPass makeTwoSubpasses(Context& context) {
  constexpr VkImageLayout kLayout = VK_IMAGE_LAYOUT_GENERAL;
  VkAttachmentDescription kept{.format = kRgba8,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                               .initialLayout = kLayout,
                               .finalLayout = kLayout};
  std::array attachments{kept, kept};
  attachments[0].storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;
  const VkAttachmentReference albedo{0, kLayout};
  const VkAttachmentReference light{1, kLayout};
  const VkSubpassDescription subpasses[] = {{.colorAttachmentCount = 1, .pColorAttachments = &albedo},
                                            {.inputAttachmentCount = 1,
                                             .pInputAttachments = &albedo,
                                             .colorAttachmentCount = 1,
                                             .pColorAttachments = &light}};
  const VkSubpassDependency dependency{0,
                                       1,
                                       VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
                                       VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT,
                                       VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                       VK_ACCESS_INPUT_ATTACHMENT_READ_BIT,
                                       VK_DEPENDENCY_BY_REGION_BIT};
  return context.create(vkCreateRenderPass, vkDestroyRenderPass,
                        VkRenderPassCreateInfo{VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 2,
                                               attachments.data(), 2, subpasses, 1, &dependency});
}

// Deferred lighting, as it is written for tiled GPUs.
Workload subpasses(Context& context) {
  VkRenderPass pass = makeTwoSubpasses(context);
  const auto inSubpass = [pass](uint32_t subpass) {
    return [=](GraphicsState& state) {
      state.pipeline.pNext = nullptr;
      state.pipeline.renderPass = pass;
      state.pipeline.subpass = subpass;
    };
  };
  const Image albedo =
      makeImage(context, {.width = kScreen.width,
                          .height = kScreen.height,
                          .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT |
                                   VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT});
  const Set input = makeSet(context, {{.type = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, .images = storage(albedo).images}});
  const Canvas surfaces(context, {.edit = inSubpass(0)});
  const Canvas lights(
      context,
      {.geometry = {100, 250}, .fragment = "paint.subpass.frag", .blend = Blend::Additive, .edit = inSubpass(1)},
      {input});
  const std::array views{albedo.view, lights.colors[0].view};
  VkFramebuffer framebuffer =
      context.create(vkCreateFramebuffer, vkDestroyFramebuffer,
                     VkFramebufferCreateInfo{VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass, 2,
                                             views.data(), kScreen.width, kScreen.height, 1});
  return lights.show(repeat(context, [=](Commands& commands) {
    const VkClearValue black[2]{};
    const VkRenderPassBeginInfo begin{
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, framebuffer, {{}, kScreen}, 2, black};
    const VkViewport viewport{0, 0, kScreen.width, kScreen.height, 0, 1};
    vkCmdSetViewport(commands, 0, 1, &viewport);
    vkCmdSetScissor(commands, 0, 1, &begin.renderArea);
    vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    surfaces.bind(commands);
    surfaces.draw(commands);
    vkCmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
    lights.bind(commands);
    commands.bindSet(1, input);
    lights.draw(commands);
    vkCmdEndRenderPass(commands);
  }));
}

}  // namespace

void addState(Scenes& scenes) {
  scenes.insert(scenes.end(), {
                                  {"state-push-constants", pushConstants},
                                  {"state-dynamic-offsets", dynamicOffsets},
                                  {"state-textures", textures},
                                  {"state-pipelines", pipelines},
                                  {"state-dynamic", dynamicState},
                                  {"state-many-formats", [](Context& context) { return manyFormats(context, false); }},
                                  {"new-many-formats", [](Context& context) { return manyFormats(context, true); }},
                                  {"draw-indirect", indirectDraws},
                                  {"draw-secondary", secondaryBuffers},
                                  {"clear-rectangles", clearRectangles},
                                  {"atomic-fragment", fragmentAtomics},
                                  {"pass-subpasses", subpasses},
                              });
  addRows(scenes, queries,
          {{"query-occlusion", VK_QUERY_TYPE_OCCLUSION},
           {"query-statistics", VK_QUERY_TYPE_PIPELINE_STATISTICS},
           {"query-timestamps", VK_QUERY_TYPE_TIMESTAMP}});
}

}  // namespace bench::wide
