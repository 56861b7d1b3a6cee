// Draws, from the pipeline to the pixels.
#include "harness.hpp"

namespace api {
namespace {

constexpr const char* kRedShader = "layout(location = 0) out vec4 color; void main() { color = vec4(1, 0, 0, 1); }";
constexpr const char* kPositionShader =
    "layout(location = 0) in vec4 position; void main() { gl_Position = position; }";
constexpr uint32_t kRed = 0xff0000ff;

TEST(Draw, TriangleCoversThePixelsWhoseCentresAreInside) {
  Gpu gpu;
  const auto pixels = gpu.draw({.vertex = kPositionShader,
                                .fragment = kRedShader,
                                .vertexBuffers = {makeBuffer(gpu, std::vector<float>{-1, -1, 1, -1, -1, 0})},
                                .target = {.width = 64, .height = 64},
                                .pipeline = {.streams = {{8, {{VK_FORMAT_R32G32_SFLOAT, 0}}}}}});
  EXPECT_EQ(pixels.count(kRed), 1024U);
  EXPECT_EQ(pixels.at(62, 0), kRed);
  EXPECT_EQ(pixels.at(63, 0), 0U);
}

TEST(Draw, NearestTextureLandsOnItsPixels) {
  Gpu gpu;
  const std::vector<uint32_t> texels{0x11223344, 0x55667788, 0x99aabbcc, 0xddeeff00};
  const Image texture = makeImage(gpu, {.width = 2, .height = 2});
  writeImage(gpu, texture, texels);
  const auto pixels = gpu.draw({.fragment = R"(
    layout(binding = 0) uniform sampler2D picture;
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 color;
    void main() { color = texture(picture, uv); })",
                                .bindings = {sampled(texture, makeSampler(gpu, {.filter = VK_FILTER_NEAREST}))}});
  EXPECT_EQ((std::vector{pixels.at(7, 7), pixels.at(8, 7), pixels.at(7, 8), pixels.at(8, 8)}), texels);
}

// Each instance covers the target, at depths 0.5, 0.25 and 0.75, and adds its own channel.
TEST(Draw, DepthTestAndBlendingFollowTheOrderOfInstances) {
  Gpu gpu;
  const auto pixels = gpu.draw({.vertex = R"(
    layout(location = 0) flat out int instance;
    void main() {
      instance = gl_InstanceIndex;
      gl_Position = vec4(vec2(gl_VertexIndex & 2, (gl_VertexIndex << 1) & 2) * 2 - 1, vec3(.5, .25, .75)[instance], 1);
    })",
                                .fragment = R"(
    layout(location = 0) flat in int instance;
    layout(location = 0) out vec4 color;
    void main() { color = vec4(equal(ivec4(0, 1, 2, 3), ivec4(instance))); })",
                                .instanceCount = 3,
                                .pipeline = {.blend = Blend::Additive, .depth = VK_FORMAT_D32_SFLOAT}});
  EXPECT_EQ(pixels.count(0x0000ffff), 256U);
}

TEST(Draw, MultisampledEdgeResolvesToItsCoverage) {
  Gpu gpu;
  // The right edge runs down the middle of column 8.
  const auto pixels = gpu.draw<float>(
      {.vertex = kPositionShader,
       .fragment = kRedShader,
       .vertexBuffers = {makeBuffer(gpu, std::vector<float>{0.0625, -4, 0.0625, 4, -4, 0})},
       .target = {.format = VK_FORMAT_R32_SFLOAT, .width = 16, .height = 16, .samples = VK_SAMPLE_COUNT_4_BIT},
       .pipeline = {.streams = {{8, {{VK_FORMAT_R32G32_SFLOAT, 0}}}}}});
  EXPECT_EQ((std::vector{pixels.at(7, 5), pixels.at(8, 5), pixels.at(9, 5)}), (std::vector<float>{1, 0.5, 0}));
}

}  // namespace
}  // namespace api
