// What happens to fragments: their order, their tests and their blending, on the fast paths and off them.
#include <cmath>

#include "../util/support.hpp"
#include "harness.hpp"

namespace api {
namespace {

// Primitives of all sizes, anywhere, in perspective.
constexpr const char* kRandomVertices = R"(
  layout(location = 0) out vec4 tint;
  float random(uint seed) {
    seed = (seed ^ seed >> 15) * 0x2c1b3c6du;
    return float((seed ^ seed >> 12) * 0x297a2d39u >> 8) / 16777216.0;
  }
  vec4 random4(uint seed) { return vec4(random(seed * 4), random(seed * 4 + 1), random(seed * 4 + 2), random(seed * 4 + 3)); }
  void main() {
    vec4 place = random4(gl_VertexIndex / 3 + 77777);
    tint = random4(gl_VertexIndex);
    gl_Position = vec4(place.xy * 2 - 1 + (tint.xy - 0.5) * 4 * pow(place.z, 4), tint.z * 1.2 - 0.1, 1) * (1 + tint.w);
    gl_PointSize = 30 * place.w;
  })";

// Draws the same frame several times, so that the kernels for hot pipelines come into use.
std::vector<std::vector<uint32_t>> drawMixedFrames(const char* debug, const char* threads,
                                                   VkSampleCountFlagBits samples, size_t count) {
  const pumice::test::ScopedVariable debugging("PUMICE_DEBUG", debug);
  const pumice::test::ScopedVariable threading("PUMICE_THREADS", threads);
  const Instance instance(failTest);
  Device device(instance);
  const ImageInfo size{.width = 250, .height = 203};
  const Image color = makeImage(device, {.width = size.width, .height = size.height, .samples = samples});
  const Image depth = makeImage(
      device, {.format = VK_FORMAT_D32_SFLOAT, .width = size.width, .height = size.height, .samples = samples});
  const Image result = samples == VK_SAMPLE_COUNT_1_BIT ? color : makeImage(device, size);
  const auto pipeline = [&](const std::string& statement, Blend blend, bool depthWrite, VkPrimitiveTopology topology) {
    const std::string fragment =
        "layout(location = 0) in vec4 tint; layout(location = 0) out vec4 color;"
        "void main() { color = tint + abs(dFdx(tint)); " +
        statement + "}";
    return makePipeline(
        device, GraphicsInfo{.vertex = makeModule(device, compileGlsl(VK_SHADER_STAGE_VERTEX_BIT, kRandomVertices)),
                             .fragment = makeModule(device, compileGlsl(VK_SHADER_STAGE_FRAGMENT_BIT, fragment)),
                             .topology = topology,
                             .samples = samples,
                             .blend = blend,
                             .depth = depth.format,
                             .depthWrite = depthWrite});
  };
  const std::array pipelines{
      pipeline("", Blend::None, true, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
      pipeline("", Blend::Alpha, false, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
      pipeline("if (tint.a < 0.5) discard;", Blend::None, true, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
      pipeline("", Blend::Alpha, true, VK_PRIMITIVE_TOPOLOGY_POINT_LIST),
      pipeline("", Blend::None, true, VK_PRIMITIVE_TOPOLOGY_LINE_STRIP)};
  std::vector<std::vector<uint32_t>> frames;
  while (frames.size() < count) {
    run(device, [&](Commands& commands) {
      commands.beginPass({.colors = {{.image = &color, .resolve = result.handle != color.handle ? &result : nullptr}},
                          .depth = {&depth}});
      for (uint32_t i = 0; i < 2 * pipelines.size(); ++i) {
        commands.bind(pipelines[i % pipelines.size()]);
        vkCmdDraw(commands, 150, 1, 150 * i, 0);
      }
      commands.endPass();
    });
    frames.push_back(readImage<uint32_t>(device, result));
  }
  return frames;
}

TEST(Fragments, FastPathsGiveTheBytesOfTheGeneralOne) {
  for (const VkSampleCountFlagBits samples : {VK_SAMPLE_COUNT_1_BIT, VK_SAMPLE_COUNT_4_BIT}) {
    const std::vector<uint32_t> general = drawMixedFrames("no-fast-paths", "1", samples, 1).front();
    ASSERT_LT(std::ranges::count(general, 0U), general.size() / 2);
    for (const std::vector<uint32_t>& frame : drawMixedFrames(nullptr, "3", samples, 6)) EXPECT_TRUE(frame == general);
  }
}

// More triangles than the bins hold at once. Each pixel ends with the number of the last that covers it.
TEST(Fragments, OrderHoldsAcrossJobsAndEmptiedBins) {
  constexpr uint32_t kPixels = 128 * 128;
  constexpr uint32_t kRounds = 12;
  Gpu gpu;
  const auto pixels =
      gpu.draw({.vertex = R"(
    layout(location = 0) flat out uint number;
    void main() {
      number = gl_InstanceIndex;
      vec2 corner = vec2(number % 128, number / 128 % 128) + 1.5 * vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
      gl_Position = vec4(corner / 64 - 1, 0, 1);
    })",
                .fragment = "layout(location = 0) flat in uint number; layout(location = 0) out uint last;"
                            "void main() { last = number; }",
                .instanceCount = kPixels * kRounds,
                .target = {.format = VK_FORMAT_R32_UINT, .width = 128, .height = 128}});
  for (uint32_t i = 0; i < kPixels; ++i) ASSERT_EQ(pixels.texels[i], kPixels * (kRounds - 1) + i);
}

TEST(Fragments, AShaderThatWritesMemoryRunsWhereItIsHidden) {
  Gpu gpu;
  const Buffer counter = makeBuffer(gpu, 4);
  gpu.draw({.fragment = "layout(binding = 0) buffer Counter { uint runs; }; layout(location = 0) out vec4 color;"
                        "void main() { atomicAdd(runs, 1); color = vec4(1); }",
            .bindings = {storage(counter)},
            .instanceCount = 3,
            .target = {.width = 15, .height = 15},
            .pipeline = {.depth = VK_FORMAT_D16_UNORM, .depthCompare = VK_COMPARE_OP_LESS}});
  EXPECT_EQ(counter.as<uint32_t>()[0], 3U * 15 * 15);
}

TEST(Fragments, DiscardLeavesTheStencilAlone) {
  Gpu gpu;
  // The first instance marks the left half, and the second passes only where there is no mark.
  const auto pixels = gpu.draw({.vertex = R"(
    layout(location = 0) flat out int instance;
    void main() {
      instance = gl_InstanceIndex;
      gl_Position = vec4(vec2(gl_VertexIndex & 2, (gl_VertexIndex << 1) & 2) * 2 - 1, 0, 1);
    })",
                                .fragment = R"(
    layout(location = 0) flat in int instance;
    layout(location = 0) out vec4 color;
    void main() {
      if (instance == 0 && gl_FragCoord.x > 8) discard;
      color = vec4(instance == 0, instance == 1, 0, 0);
    })",
                                .instanceCount = 2,
                                .pipeline = {.depth = VK_FORMAT_D24_UNORM_S8_UINT, .edit = [](GraphicsState& state) {
                                               state.depthStencil.stencilTestEnable = VK_TRUE;
                                               state.depthStencil.front = state.depthStencil.back = {
                                                   .passOp = VK_STENCIL_OP_INCREMENT_AND_CLAMP,
                                                   .compareOp = VK_COMPARE_OP_EQUAL,
                                                   .compareMask = 0xff,
                                                   .writeMask = 0xff};
                                             }}});
  EXPECT_EQ((std::vector{pixels.count(0x00ff), pixels.count(0xff00)}), (std::vector<size_t>{128, 128}));
}

TEST(Fragments, SignedBlendFactorsMayExceedOne) {
  Gpu gpu;
  const auto pixels =
      gpu.draw<int8_t>({.fragment = "layout(location = 0) out vec4 color; void main() { color = vec4(0, 0, 0, -1); }",
                        .target = {.format = VK_FORMAT_R8_SNORM, .width = 4, .height = 4},
                        .clear = {.float32 = {20.0F / 127}},
                        .pipeline = {.blend = Blend::Premultiplied}});
  EXPECT_EQ(pixels.count(40), 16U);
}

// The red channel is how far the plain varying lies from the pixel's centre, and the green how far the other does.
Pixels<std::array<float, 2>> drawBesideASampleVarying(bool sampleShading) {
  Gpu gpu;
  return gpu.draw<std::array<float, 2>>(
      {.vertex = R"(
        layout(location = 0) out vec2 plain;
        layout(location = 1) out vec2 perSample;
        void main() {
          plain = perSample = vec2(gl_VertexIndex & 2, (gl_VertexIndex << 1) & 2);
          gl_Position = vec4(plain * 2 - 1, 0, 1);
        })",
       .fragment = R"(
        layout(location = 0) in vec2 plain;
        layout(location = 1) sample in vec2 perSample;
        layout(location = 0) out vec2 color;
        void main() { color = abs(vec2(plain.x, perSample.x) - 0.5); })",
       .target = {.format = VK_FORMAT_R32G32_SFLOAT, .samples = VK_SAMPLE_COUNT_4_BIT},
       .pipeline = {.edit = [&](GraphicsState& state) {
         state.multisample.sampleShadingEnable = sampleShading ? VK_TRUE : VK_FALSE;
         state.multisample.minSampleShading = 1;
       }}});
}

TEST(Fragments, OnlySampleShadingMovesAPlainVaryingFromThePixelsCentre) {
  EXPECT_EQ(drawBesideASampleVarying(false).at(0, 0), (std::array{0.0F, 0.25F}));
  EXPECT_EQ(drawBesideASampleVarying(true).at(0, 0), (std::array{0.25F, 0.25F}));
}

TEST(Fragments, ManyUnitsOfDepthBiasAreWithinAPercentOfAsManyCodes) {
  Gpu gpu;
  const auto quarter = [](GraphicsState& state) {
    state.raster.depthBiasEnable = VK_TRUE;
    state.raster.depthBiasConstantFactor = 16384;
  };
  for (const std::string depth : {"0.7475", "0.7505"}) {
    const auto pixels = gpu.draw(
        {.vertex = "void main() { gl_Position = vec4(gl_VertexIndex * 2 % 4 * 2 - 1, gl_VertexIndex / 2 * 4 - 1, " +
                   depth + ", 1); }",
         .fragment = "layout(location = 0) out vec4 color; void main() { color = vec4(1); }",
         .pipeline = {.depth = VK_FORMAT_D16_UNORM, .depthCompare = VK_COMPARE_OP_LESS, .edit = quarter}});
    EXPECT_EQ(pixels.count(0), depth == "0.7475" ? 0 : pixels.texels.size());
  }
}

TEST(Fragments, OneUnitOfDepthBiasDecidesBetweenEqualDepths) {
  for (const VkFormat format : {VK_FORMAT_D16_UNORM, VK_FORMAT_X8_D24_UNORM_PACK32, VK_FORMAT_D32_SFLOAT}) {
    Gpu gpu;
    // Each instance covers one pixel, at a depth of its own, and the second half of them are the biased ones.
    const auto pixels = gpu.draw({.vertex = R"(
          layout(location = 0) out uint pass;
          void main() {
            int i = gl_InstanceIndex % 4096;
            vec2 corner = vec2(gl_VertexIndex & 2, (gl_VertexIndex << 1) & 2) * 0.7;
            gl_Position = vec4((vec2(i % 64, i / 64) + corner) / 32 - 1, i == 0 ? 0.3 : i / 4099.0, 1);
            pass = gl_InstanceIndex / 4096 + 1;
          })",
                                  .fragment = "layout(location = 0) flat in uint pass; layout(location = 0) out uint "
                                              "color; void main() { color = pass; }",
                                  .target = {.format = VK_FORMAT_R32_UINT, .width = 64, .height = 64},
                                  .pipeline = {.depth = format,
                                               .depthCompare = VK_COMPARE_OP_LESS,
                                               .edit =
                                                   [](GraphicsState& state) {
                                                     state.raster.depthBiasEnable = VK_TRUE;
                                                     state.dynamic.push_back(VK_DYNAMIC_STATE_DEPTH_BIAS);
                                                   }},
                                  .record = [](Commands& commands) {
                                    for (const uint32_t pass : {0, 1}) {
                                      vkCmdSetDepthBias(commands, -static_cast<float>(pass), 0, 0);
                                      vkCmdDraw(commands, 3, 4096, 0, pass * 4096);
                                    }
                                  }});
    EXPECT_EQ(pixels.count(2), 4096) << format;
  }
}

TEST(Fragments, AnInfiniteTexelIsFilteredToInfinity) {
  Gpu gpu;
  const Image wide = makeImage(gpu, {.format = VK_FORMAT_R32_SFLOAT, .width = 2});
  const Image half = makeImage(gpu, {.format = VK_FORMAT_R16_SFLOAT, .width = 2});
  writeImage(gpu, wide, std::vector<float>{INFINITY, 1});
  writeImage(gpu, half, std::vector<uint16_t>{0x7c00, 0x3c00});
  for (const Image& image : {wide, half}) {
    const auto pixels = gpu.draw<float>({.fragment = R"(
      layout(binding = 0) uniform sampler2D image;
      layout(location = 0) in vec2 uv;
      layout(location = 0) out float color;
      void main() { color = texture(image, uv).x; })",
                                         .bindings = {sampled(image, makeSampler(gpu))},
                                         .target = {.format = VK_FORMAT_R32_SFLOAT, .width = 8}});
    EXPECT_EQ(pixels.count(INFINITY), 8) << image.format;
  }
}

TEST(LogicOperations, ABlendSeesOnlyTheTexelOfANarrowTargetThatWasInverted) {
  Gpu gpu;
  const std::string fifth = "layout(location = 0) out vec4 colour; void main() { colour = vec4(0.2); }";
  const Pipeline adding =
      makePipeline(gpu, GraphicsInfo{.vertex = gpu.shader(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader),
                                     .fragment = gpu.shader(VK_SHADER_STAGE_FRAGMENT_BIT, fifth),
                                     .colors = {VK_FORMAT_R5G6B5_UNORM_PACK16},
                                     .blend = Blend::Additive});
  const auto invert = [](GraphicsState& state) {
    state.blend.logicOpEnable = VK_TRUE;
    state.blend.logicOp = VK_LOGIC_OP_INVERT;
  };
  const auto both = [&](Commands& commands) {
    vkCmdDraw(commands, 3, 1, 0, 0);
    commands.bind(adding, {});
    vkCmdDraw(commands, 3, 1, 0, 0);
  };
  const auto pixels =
      gpu.draw<uint16_t>({.fragment = fifth,
                          .target = {.format = VK_FORMAT_R5G6B5_UNORM_PACK16, .width = 16, .height = 16},
                          .clear = {{1, 1, 1}},
                          .pipeline = {.edit = invert},
                          .record = both});
  EXPECT_EQ(pixels.count(6 << 11 | 13 << 5 | 6), pixels.texels.size());
}

}  // namespace
}  // namespace api
