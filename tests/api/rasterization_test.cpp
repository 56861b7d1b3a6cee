// Extensions to rasterization: conservative coverage, barycentrics, the units of depth bias, and multisampling of
// single-sampled images.
#include "harness.hpp"

namespace api {
namespace {

constexpr const char* kWhite = "layout(location = 0) out vec4 color; void main() { color = vec4(1); }";

// Corners in pixels of a square target.
std::string cornersAt(const std::string& list, uint32_t side) {
  return "const vec2 kCorners[] = {" + list + "};\nvoid main() { gl_Position = vec4(kCorners[gl_VertexIndex] * 2 / " +
         std::to_string(side) + " - 1, 0.5, 1); }";
}

TEST(Conservative, CoversThePixelsThatATriangleTouchesOrHolds) {
  const Instance instance;  // The validation layer does not know FullyCoveredEXT.
  Gpu gpu(instance, {.extensions = {VK_EXT_CONSERVATIVE_RASTERIZATION_EXTENSION_NAME}});
  constexpr uint32_t kSide = 128;
  const auto draw = [&](VkConservativeRasterizationModeEXT mode, float extra, VkSampleCountFlagBits samples) {
    const VkPipelineRasterizationConservativeStateCreateInfoEXT state{
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT, nullptr, 0, mode, extra};
    return gpu.draw({.vertex = cornersAt("{10.75, 10.75}, {116.75, 10.75}, {10.75, 116.75}", kSide),
                     .fragment = R"(
                       #extension GL_NV_conservative_raster_underestimation : require
                       layout(location = 0) out vec4 color;
                       void main() { color = vec4(1, gl_FragFullyCoveredNV, 0, 0); })",
                     .target = {.width = kSide, .height = kSide, .samples = samples},
                     .pipeline = {.edit = [&](GraphicsState& pipeline) { pipeline.raster.pNext = &state; }}});
  };
  for (const VkSampleCountFlagBits samples : {VK_SAMPLE_COUNT_1_BIT, VK_SAMPLE_COUNT_4_BIT}) {
    const auto touched = draw(VK_CONSERVATIVE_RASTERIZATION_MODE_OVERESTIMATE_EXT, 0, samples);
    // This one reaches the corner of a tile that the triangle itself stays out of.
    const auto grown = draw(VK_CONSERVATIVE_RASTERIZATION_MODE_OVERESTIMATE_EXT, 0.5, samples);
    const auto held = draw(VK_CONSERVATIVE_RASTERIZATION_MODE_UNDERESTIMATE_EXT, 0, samples);
    for (uint32_t y = 0; y < kSide; ++y) {
      for (uint32_t x = 0; x < kSide; ++x) {
        const uint32_t whole = std::min(x, y) >= 11 && x + y <= 125 ? 0xffff : 0;
        const auto upTo = [&](uint32_t most, uint32_t sum) {
          return std::min(x, y) >= 10 && std::max(x, y) <= most && x + y <= sum ? 0xffU : 0U;
        };
        ASSERT_EQ(held.at(x, y), whole) << x << ", " << y;
        ASSERT_EQ(touched.at(x, y), whole | upTo(116, 127)) << x << ", " << y;
        ASSERT_EQ(grown.at(x, y), whole | upTo(117, 128)) << x << ", " << y;
      }
    }
  }
}

TEST(SmoothLines, InterpolateAlongEachEdgeOfAnOutline) {
  VkPhysicalDeviceLineRasterizationFeaturesEXT features{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_LINE_RASTERIZATION_FEATURES_EXT, .smoothLines = VK_TRUE};
  Gpu gpu({.extensions = {VK_EXT_LINE_RASTERIZATION_EXTENSION_NAME}, .features = &features});
  const VkPipelineRasterizationLineStateCreateInfoEXT state{
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT, nullptr,
      VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH_EXT};
  const auto pixels =
      gpu.draw<std::array<float, 4>>({.vertex = R"(
         layout(location = 0) out vec2 place;
         void main() {
           place = vec2(gl_VertexIndex == 1 ? 28.5 : 4.5, gl_VertexIndex == 2 ? 28.5 : 4.5);
           gl_Position = vec4(place / 16 - 1, 0, 1);
         })",
                                      .fragment = R"(
         layout(location = 0) in vec2 place;
         layout(location = 0) out vec4 color;
         void main() { color = vec4(place, 0, 1); })",
                                      .target = {.format = VK_FORMAT_R32G32B32A32_SFLOAT, .width = 32, .height = 32},
                                      .pipeline = {.edit = [&](GraphicsState& pipeline) {
                                        pipeline.raster.pNext = &state;
                                        pipeline.raster.polygonMode = VK_POLYGON_MODE_LINE;
                                      }}});
  for (const auto& [x, y] : {std::array<uint32_t, 2>{16, 4}, {4, 16}, {16, 16}}) {
    EXPECT_NEAR(pixels.at(x, y)[0], x + 0.5, 0.01);
    EXPECT_NEAR(pixels.at(x, y)[1], y + 0.5, 0.01);
    EXPECT_NEAR(pixels.at(x, y)[3], 1, 0.01);
  }
}

TEST(Barycentrics, NumberTheVerticesAsTheyWereAssembled) {
  VkPhysicalDeviceProvokingVertexFeaturesEXT provoking{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROVOKING_VERTEX_FEATURES_EXT,
                                                       nullptr, VK_TRUE};
  VkPhysicalDeviceFragmentShaderBarycentricFeaturesKHR features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR, &provoking, VK_TRUE};
  Gpu gpu({.extensions = {VK_KHR_FRAGMENT_SHADER_BARYCENTRIC_EXTENSION_NAME, VK_EXT_PROVOKING_VERTEX_EXTENSION_NAME},
           .features = &features});
  for (const auto mode : {VK_PROVOKING_VERTEX_MODE_FIRST_VERTEX_EXT, VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT}) {
    const VkPipelineRasterizationProvokingVertexStateCreateInfoEXT state{
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT, nullptr, mode};
    const auto pixels = gpu.draw<std::array<float, 4>>(
        {.vertex = R"(
           layout(location = 0) out float id;
           void main() {
             id = 10 + gl_VertexIndex;
             gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1) * (1 + gl_VertexIndex);
           })",
         .fragment = R"(
           #extension GL_EXT_fragment_shader_barycentric : require
           layout(location = 0) pervertexEXT in float id[];
           layout(location = 0) out vec4 color;
           void main() { color = vec4(gl_BaryCoordNoPerspEXT.yz, gl_BaryCoordEXT.x, id[int(gl_FragCoord.x) % 3]); })",
         .target = {.format = VK_FORMAT_R32G32B32A32_SFLOAT, .width = 4, .height = 4},
         .pipeline = {.edit = [&](GraphicsState& pipeline) { pipeline.raster.pNext = &state; }}});
    for (uint32_t x = 0; x < 4; ++x) {
      const double second = (x + 0.5) / 8;
      const double third = 2.5 / 8;
      const double first = 1 - second - third;
      const std::array<double, 4> expected{second, third, first / (first + second / 2 + third / 3), 10.0 + x % 3};
      for (size_t i = 0; i < 4; ++i) EXPECT_NEAR(pixels.at(x, 2)[i], expected[i], 1e-6) << x << ", channel " << i;
    }
  }
}

TEST(DepthBias, HasTheUnitThatIsAskedFor) {
  VkPhysicalDeviceDepthBiasControlFeaturesEXT features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEPTH_BIAS_CONTROL_FEATURES_EXT, nullptr, VK_TRUE, VK_TRUE, VK_TRUE, VK_TRUE};
  const Instance instance;  // The validation layer predates it.
  Gpu gpu(instance, {.extensions = {VK_EXT_DEPTH_BIAS_CONTROL_EXTENSION_NAME}, .features = &features});
  const auto biasOf = [&](VkFormat format, VkDepthBiasRepresentationEXT representation, float constant) {
    const VkDepthBiasRepresentationInfoEXT unit{VK_STRUCTURE_TYPE_DEPTH_BIAS_REPRESENTATION_INFO_EXT, nullptr,
                                                representation, VK_TRUE};
    const VkDepthBiasInfoEXT bias{VK_STRUCTURE_TYPE_DEPTH_BIAS_INFO_EXT, &unit, constant};
    const auto edit = [](GraphicsState& state) {
      state.raster.depthBiasEnable = VK_TRUE;
      state.dynamic.push_back(VK_DYNAMIC_STATE_DEPTH_BIAS);
    };
    const auto record = [&](Commands& commands) {
      KIT_FUNCTION(gpu, vkCmdSetDepthBias2EXT)(commands, &bias);
      vkCmdDraw(commands, 3, 1, 0, 0);
    };
    return gpu
        .draw<float>({.fragment = "layout(location = 0) out float z; void main() { z = gl_FragCoord.z; }",
                      .target = {.format = VK_FORMAT_R32_SFLOAT},
                      .pipeline = {.depth = format, .edit = edit},
                      .record = record})
        .at(0, 0);
  };
  EXPECT_EQ(biasOf(VK_FORMAT_D16_UNORM, VK_DEPTH_BIAS_REPRESENTATION_LEAST_REPRESENTABLE_VALUE_FORMAT_EXT, 0x1p14),
            0.25);
  EXPECT_EQ(
      biasOf(VK_FORMAT_D32_SFLOAT, VK_DEPTH_BIAS_REPRESENTATION_LEAST_REPRESENTABLE_VALUE_FORCE_UNORM_EXT, 0x1p22),
      0.25);
  EXPECT_EQ(biasOf(VK_FORMAT_D16_UNORM, VK_DEPTH_BIAS_REPRESENTATION_FLOAT_EXT, 0.25), 0.25);
}

// Two triangles meet along a diagonal. If the samples were resolved between them, the background would show there.
TEST(RenderToSingleSampled, KeepsItsSamplesUntilThePassEnds) {
  VkPhysicalDeviceMultisampledRenderToSingleSampledFeaturesEXT features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_FEATURES_EXT, nullptr, VK_TRUE};
  const Instance instance;  // The validation layer takes the image for the multisampled one that it stands for.
  Gpu gpu(instance,
          {.extensions = {VK_EXT_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_EXTENSION_NAME}, .features = &features});
  constexpr uint32_t kSide = 200;
  constexpr uint32_t kBackground = 0xff000000;
  const Image image = makeImage(
      gpu, {.width = kSide, .height = kSide, .flags = VK_IMAGE_CREATE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_BIT_EXT});
  const std::string square = cornersAt("{0, 0}, {70.5, 0}, {0, 70}, {70.5, 0}, {0, 70}, {70.5, 70}", kSide);
  const Pipeline pipeline = makePipeline(gpu, {.vertex = gpu.shader(VK_SHADER_STAGE_VERTEX_BIT, square),
                                               .fragment = gpu.shader(VK_SHADER_STAGE_FRAGMENT_BIT, kWhite),
                                               .samples = VK_SAMPLE_COUNT_4_BIT});
  const VkMultisampledRenderToSingleSampledInfoEXT samples{
      VK_STRUCTURE_TYPE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_INFO_EXT, nullptr, VK_TRUE, VK_SAMPLE_COUNT_4_BIT};
  const auto begin = [&](Commands& commands, VkRenderingFlags flags) {
    commands.beginPass({.colors = {{&image, VK_ATTACHMENT_LOAD_OP_LOAD}}, .edit = [&](VkRenderingInfo& info) {
                          info.pNext = &samples;
                          info.flags = flags;
                        }});
    commands.bind(pipeline);
  };
  enum class Pause { None, Barrier, Suspension };
  for (const Pause pause : {Pause::None, Pause::Barrier, Pause::Suspension}) {
    writeImage(gpu, image, std::vector(size_t{kSide} * kSide, kBackground));
    run(gpu, [&](Commands& commands) {
      begin(commands, pause == Pause::Suspension ? VK_RENDERING_SUSPENDING_BIT : 0);
      vkCmdDraw(commands, 3, 1, 0, 0);
      if (pause == Pause::Barrier)
        commands.barrier(VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT, VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT);
      if (pause == Pause::Suspension) {
        commands.endPass();
        begin(commands, VK_RENDERING_RESUMING_BIT);
      }
      vkCmdDraw(commands, 3, 1, 3, 0);
      commands.endPass();
    });
    const Pixels<uint32_t> pixels{kSide, readImage<uint32_t>(gpu, image)};
    EXPECT_EQ(pixels.count(0xffffffff), 70 * 70);
    EXPECT_EQ(pixels.count(0xff808080), 70);
    EXPECT_EQ(pixels.count(kBackground), kSide * kSide - 71 * 70);
  }
}

}  // namespace
}  // namespace api
