// The newer ways to bind and to draw. Each paints the same picture as its older counterpart in state.cpp.
#include <array>
#include <bit>

#include "kit/descriptor_buffers.hpp"
#include "kit/generated_commands.hpp"
#include "kit/shader_objects.hpp"
#include "scenes/wide/canvas.hpp"
#include "scenes/wide/texels.hpp"

namespace bench::wide {
namespace {

constexpr uint32_t kDraws = 2000;
constexpr Geometry kSmallObjects{kDraws * 2, 16};

Workload inPass(Context& context, const Canvas& canvas, const std::function<void(Commands&)>& record) {
  return canvas.show(repeat(context, [=](Commands& commands) {
    canvas.beginPass(commands, false);
    canvas.bindGeometry(commands);
    record(commands);
    commands.endPass();
  }));
}

// As state-pipelines.
Workload shaderObjects(Context& context) {
  const Canvas canvas(context, {.geometry = kSmallObjects, .depth = kD32});
  VkShaderEXT vertex = makeShader(context, {VK_SHADER_STAGE_VERTEX_BIT, Context::code("wide/shapes.plain.vert")});
  std::vector<VkShaderEXT> variants;
  for (uint32_t index = 0; index < 16; ++index) {
    variants.push_back(makeShader(context, {.stage = VK_SHADER_STAGE_FRAGMENT_BIT,
                                            .code = Context::code("wide/paint.tinted.frag"),
                                            .constants = {0, std::bit_cast<uint32_t>(1 - float(index) / 32)}}));
  }
  const auto bind = KIT_FUNCTION(context, vkCmdBindShadersEXT);
  const auto enableBlending = KIT_FUNCTION(context, vkCmdSetColorBlendEnableEXT);
  return inPass(context, canvas, [=, &context](Commands& commands) {
    setState(context, commands, {.streams = canvas.streams(), .blend = Blend::Alpha, .depth = kD32}, kScreen);
    bindShaders(context, commands, vertex, variants[0]);
    for (uint32_t draw = 0; draw < kDraws; ++draw) {
      const VkShaderStageFlagBits stage = VK_SHADER_STAGE_FRAGMENT_BIT;
      const VkBool32 blends = draw & 1;
      bind(commands, 1, &stage, &variants[draw % variants.size()]);
      enableBlending(commands, 0, 1, &blends);
      vkCmdSetDepthWriteEnable(commands, draw >> 1 & 1);
      canvas.draw(commands, draw, kDraws);
    }
  });
}

// As state-dynamic-offsets.
Workload descriptorBuffer(Context& context) {
  constexpr VkDeviceSize kStride = 256;
  const Buffer tints = makeBuffer(context, randomTexels(context, kRgba32f, {kDraws * kStride / 16, 1, 1}));
  const BufferedSets sets(context, {{0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_ALL}}, kDraws);
  for (uint32_t draw = 0; draw < kDraws; ++draw) sets.write({.copy = draw}, tints, draw * kStride, 16);
  const auto edit = [layout = makeLayout(context, {sets.set, sets.set})](GraphicsState& state) {
    state.pipeline.flags = VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
    state.pipeline.layout = layout;
  };
  const Canvas canvas(context, {.geometry = kSmallObjects, .vertex = "shapes.block.vert", .edit = edit});
  return inPass(context, canvas, [=](Commands& commands) {
    commands.bind(canvas.pipeline);
    sets.bindBuffer(commands);
    for (uint32_t draw = 0; draw < kDraws; ++draw) {
      sets.bind(commands, canvas.pipeline, 1, draw);
      canvas.draw(commands, draw, kDraws);
    }
  });
}

// As state-push-constants.
Workload generatedCommands(Context& context) {
  struct Sequence {
    std::array<float, 4> tint;
    VkDrawIndirectCommand draw;
  };
  const Canvas canvas(context, {kSmallObjects, "shapes.pushed.vert"});
  std::vector<Sequence> sequences(kDraws);
  for (uint32_t draw = 0; draw < kDraws; ++draw)
    sequences[draw] = {{float(draw % 3) / 2, float(draw % 5) / 4, 1, 1}, {6, 1, draw * 6, 0}};
  const VkIndirectCommandsPushConstantTokenEXT tint{{VK_SHADER_STAGE_ALL, 0, sizeof(Sequence::tint)}};
  const VkGeneratedCommandsInfoEXT info = prepareSequences(
      context, {.pipeline = canvas.pipeline,
                .tokens = {token(VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_CONSTANT_EXT, 0, {.pPushConstant = &tint}),
                           token(VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_EXT, offsetof(Sequence, draw))},
                .sequences = makeBuffer(context, sequences),
                .stride = sizeof(Sequence)});
  return inPass(context, canvas, [=, &context](Commands& commands) {
    canvas.bind(commands);
    execute(context, commands, canvas.pipeline, info);
  });
}

}  // namespace

void addBinding(Scenes& scenes) {
  scenes.push_back({"state-shader-objects",
                    shaderObjects,
                    {VK_EXT_SHADER_OBJECT_EXTENSION_NAME, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                     offsetof(VkPhysicalDeviceShaderObjectFeaturesEXT, shaderObject)}});
  scenes.push_back(
      {"state-descriptor-buffer",
       descriptorBuffer,
       {VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT,
        offsetof(VkPhysicalDeviceDescriptorBufferFeaturesEXT, descriptorBuffer)}});
  scenes.push_back(
      {"draw-generated",
       generatedCommands,
       {.extension = VK_EXT_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME,
        .features = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEVICE_GENERATED_COMMANDS_FEATURES_EXT,
        .featureOffset = offsetof(VkPhysicalDeviceDeviceGeneratedCommandsFeaturesEXT, deviceGeneratedCommands),
        .prerequisite = VK_KHR_MAINTENANCE_5_EXTENSION_NAME}});
}

}  // namespace bench::wide
