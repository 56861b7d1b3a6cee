// The stages before the fragment shader: vertex input, clipping, kinds of primitive, tessellation, geometry shaders and
// transform feedback.
#include <cstddef>

#include "scenes/wide/canvas.hpp"

namespace bench::wide {
namespace {

constexpr VkPrimitiveTopology kPoints = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
constexpr VkPrimitiveTopology kLines = VK_PRIMITIVE_TOPOLOGY_LINE_LIST;
constexpr VkPrimitiveTopology kPatches = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
constexpr Geometry kGrid{.size = 4, .mesh = Mesh::Grid};

void cullBack(GraphicsState& state) { state.raster.cullMode = VK_CULL_MODE_BACK_BIT; }
void widenLines(GraphicsState& state) { state.raster.lineWidth = 5; }
void drawEdges(GraphicsState& state) { state.raster.polygonMode = VK_POLYGON_MODE_LINE; }

// Particles are moved from one buffer to another, and nothing is drawn. A geometry shader may drop half of them.
Workload feedback(Context& context, bool filtered) {
  constexpr uint32_t kParticles = 100'000;
  constexpr uint32_t kFloats = 8;
  const std::vector<float> before = context.randomFloats(size_t{kParticles} * kFloats);
  const Buffer source = makeBuffer(context, before);
  const Buffer target = makeBuffer(context, source.size, VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT);
  const auto edit = [&](GraphicsState& state) {
    if (filtered) state.addStage(VK_SHADER_STAGE_GEOMETRY_BIT, loadShader(context, "feedback.geom"));
    state.raster.rasterizerDiscardEnable = VK_TRUE;
  };
  const Pipeline pipeline = makePipeline(
      context, {.vertex = loadShader(context, filtered ? "feedback.passed.vert" : "feedback.captured.vert"),
                .streams = {{kFloats * 4, {{kRgba32f, 0}, {kRgba32f, 16}}}},
                .topology = kPoints,
                .edit = edit});
  const Image unused = makeImage(context, {.usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT});
  const auto record = [=, &context](Commands& commands) {
    const VkDeviceSize offset = 0;
    commands.beginPass({.colors = {{&unused}}});
    commands.bind(pipeline);
    commands.bindVertices(source);
    KIT_FUNCTION(context, vkCmdBindTransformFeedbackBuffersEXT)(commands, 0, 1, &target.handle, &offset, &target.size);
    KIT_FUNCTION(context, vkCmdBeginTransformFeedbackEXT)(commands, 0, 0, nullptr, nullptr);
    vkCmdDraw(commands, kParticles, 1, 0, 0);
    KIT_FUNCTION(context, vkCmdEndTransformFeedbackEXT)(commands, 0, 0, nullptr, nullptr);
    commands.endPass();
  };
  const auto verify = [=] {
    std::vector<float> expected;
    for (size_t at = 0; at < before.size(); at += kFloats) {
      if (filtered && before[at + 7] < 0) continue;
      for (size_t part = at; part < at + 4; ++part) expected.push_back(before[part] + before[part + 4] * 0.25F);
      for (size_t part = at; part < at + 4; ++part) expected.push_back(before[part + 4] * 0.5F);
    }
    expected.resize(before.size());
    expectEqual(target, expected);
  };
  return {repeat(context, record), target, verify};
}

}  // namespace

void addStages(Scenes& scenes) {
  const std::vector<VkFormat> compact{kRgba16f,
                                      VK_FORMAT_R8G8B8A8_SNORM,
                                      VK_FORMAT_A2B10G10R10_UNORM_PACK32,
                                      VK_FORMAT_R16G16_SNORM,
                                      VK_FORMAT_R16G16B16A16_UNORM,
                                      VK_FORMAT_R32G32B32_SFLOAT};
  addRows(
      scenes, paint,
      {
          {"vertex-indexed", {kGrid}},
          {"vertex-shuffled", {{.size = 4, .mesh = Mesh::ShuffledGrid}}},
          {"vertex-strips", {{.size = 4, .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, .mesh = Mesh::Strips}}},
          {"vertex-formats", {.geometry = kGrid, .vertex = "shapes.attributes.vert", .attributes = compact}},
          {"vertex-instances",
           {{.primitives = 2, .size = 5, .window = 8, .instances = 16384}, "shapes.instanced.vert"}},
          {"vertex-palette", {kGrid, "shapes.pulled.vert"}},
          {"vertex-texture", {kGrid, "shapes.displaced.vert"}},
          {"vertex-varyings",
           {.geometry = {4000, 12}, .vertex = "shapes.varyings.vert", .fragment = "paint.varyings.frag"}},
          {"clip-outside", {kGrid, "shapes.zoomed.vert"}},
          {"clip-near", {{4000, 30}, "shapes.perspective.vert"}},
          {"clip-distances", {{4000, 30}, "shapes.distances.vert"}},
          {"triangles-subpixel", {.geometry = {100'000, 1}, .size = {256, 256}, .edit = cullBack}},
          {"triangles-slivers", {{.primitives = 1000, .size = 400, .mesh = Mesh::Slivers}}},
          {"triangles-edges",
           {.geometry = {2000, 30}, .feature = &VkPhysicalDeviceFeatures::fillModeNonSolid, .edit = drawEdges}},
          {"points-small", {.geometry = {50'000, 1, kPoints}, .vertex = "shapes.points.vert", .depth = kD32}},
          {"points-sprites",
           {.geometry = {4000, 16, kPoints},
            .vertex = "shapes.points.vert",
            .fragment = "paint.sprite.frag",
            .parameter = 16,
            .blend = Blend::Alpha,
            .feature = &VkPhysicalDeviceFeatures::largePoints}},
          {"lines-short", {{20'000, 6, kLines}}},
          {"lines-long", {{300, 500, kLines}}},
          {"lines-wide",
           {.geometry = {1000, 60, kLines}, .feature = &VkPhysicalDeviceFeatures::wideLines, .edit = widenLines}},
          {"tessellation-coarse",
           {.geometry = {4000, 16, kPatches}, .evaluation = "patches.triangles.tese", .parameter = 2}},
          {"tessellation-fine",
           {.geometry = {12, 250, kPatches}, .evaluation = "patches.triangles.tese", .parameter = 64}},
          {"tessellation-quads",
           {.geometry = {200, 50, kPatches}, .evaluation = "patches.quads.tese", .parameter = 12}},
          {"tessellation-isolines",
           {.geometry = {100, 80, kPatches}, .evaluation = "patches.isolines.tese", .parameter = 12}},
          {"geometry-corners", {.geometry = {.size = 8, .mesh = Mesh::Grid}, .geometryShader = "shapes.corners.geom"}},
          {"geometry-billboards",
           {.geometry = {8000, 1, kPoints},
            .vertex = "shapes.points.vert",
            .geometryShader = "shapes.billboards.geom"}},
          {"geometry-blades",
           {.geometry = {3000, 1, kPoints}, .vertex = "shapes.points.vert", .geometryShader = "shapes.blades.geom"}},
          {"geometry-layers",
           {.geometry = {2000, 12},
            .geometryShader = "shapes.layers.geom",
            .size = {256, 256},
            .layers = 6,
            .depth = kD32}},
      });
  const Needs needs{VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME,
                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT,
                    offsetof(VkPhysicalDeviceTransformFeedbackFeaturesEXT, transformFeedback)};
  scenes.push_back({"feedback-particles", [](Context& context) { return feedback(context, false); }, needs});
  scenes.push_back({"feedback-filtered", [](Context& context) { return feedback(context, true); }, needs});
}

}  // namespace bench::wide
