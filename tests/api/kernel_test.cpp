// When kernels are compiled, and on which thread.
#include <filesystem>
#include <fstream>

#include "../util/support.hpp"
#include "gradient.hpp"

namespace api {
namespace {

size_t countOf(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

bool hasThread(const std::string& name) {
  const std::filesystem::directory_iterator threads("/proc/self/task");
  return std::any_of(begin(threads), end(threads), [&](const auto& thread) {
    std::string own;
    std::ifstream(thread.path() / "comm") >> own;
    return own == name;
  });
}

TEST(Kernels, PipelinesThatShareAShaderShareItsKernel) {
  const pumice::test::ScopedVariable debug("PUMICE_DEBUG", "stats");
  const Instance instance;
  Device device(instance);
  const Image target = makeImage(device, {.width = 8, .height = 8});
  VkShaderModule vertex = makeModule(device, compileGlsl(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader));
  const auto fragment = [&](const std::string& color) {
    return makeModule(
        device,
        compileGlsl(VK_SHADER_STAGE_FRAGMENT_BIT,
                    "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 color; void main() { color = " +
                        color + "; }"));
  };
  VkShaderModule first = fragment("uv.xyxy");
  // The third differs only in state that no shader's kernel holds, and the fourth reads less of the vertex shader.
  const std::array pipelines{
      makePipeline(device, GraphicsInfo{vertex, first}),
      makePipeline(device, GraphicsInfo{vertex, fragment("uv.yxyx")}),
      makePipeline(device, GraphicsInfo{.vertex = vertex, .fragment = first, .cull = VK_CULL_MODE_FRONT_BIT}),
      makePipeline(device, GraphicsInfo{vertex, fragment("vec4(uv.y > 0.5)")})};
  testing::internal::CaptureStderr();
  for (const Pipeline& pipeline : pipelines)
    run(device, [&](Commands& commands) { recordGradient(commands, pipeline, target); });
  const std::string compiled = testing::internal::GetCapturedStderr();
  EXPECT_EQ(countOf(compiled, "vertex:"), 2) << compiled;
  EXPECT_EQ(countOf(compiled, "fragment_quads:"), 3) << compiled;
  EXPECT_EQ(readImage<uint32_t>(device, target).back(), UINT32_MAX);
}

TEST(Kernels, AreSpecialisedForTheImagesThatPushConstantsChoose) {
  const pumice::test::ScopedVariable debug("PUMICE_DEBUG", "stats");
  const Instance instance;
  Device device(instance);
  constexpr uint32_t kImages = 12;
  std::vector<Image> images;
  for (uint32_t i = 0; i < kImages; ++i) {
    const VkFormat format = i % 3 == 0 ? VK_FORMAT_R32_SFLOAT : VK_FORMAT_R16G16_SFLOAT;
    images.push_back(makeImage(device, {.format = format, .width = 1, .height = 1}));
    run(device, [&](Commands& commands) {
      const VkClearColorValue color{.float32 = {static_cast<float>(i)}};
      const VkImageSubresourceRange all{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
      vkCmdClearColorImage(commands, images[i].handle, VK_IMAGE_LAYOUT_GENERAL, &color, 1, &all);
    });
  }
  const Buffer result = makeBuffer(device, sizeof(float));
  const Set set = makeSet(device, {storage(result), sampled(images, makeSampler(device))});
  const Pipeline pipeline =
      makePipeline(device, ComputeInfo{makeModule(device, compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(binding = 0) buffer B { float result; };
    layout(binding = 1) uniform sampler2D images[12];
    layout(push_constant) uniform P { uint packed; };
    void main() {
      result = 100 * textureLod(images[packed >> 16], vec2(0), 0).r +
               textureLod(images[(packed & 0xffff) + 1], vec2(0), 0).r;
    })")),
                                       {set}});
  testing::internal::CaptureStderr();
  for (uint32_t first = 0; first < kImages; ++first) {
    const uint32_t second = 1 + first * 5 % (kImages - 1);
    run(device, [&](Commands& commands) {
      commands.bind(pipeline, {set});
      commands.push(first << 16 | (second - 1));
      vkCmdDispatch(commands, 1, 1, 1);
    });
    EXPECT_EQ(result.as<float>()[0], static_cast<float>(100 * first + second));
  }
  const std::string compiled = testing::internal::GetCapturedStderr();
  EXPECT_EQ(countOf(compiled, "image:"), 0) << compiled;  // The routine for an image of an unforeseen format.
}

TEST(Kernels, HotOnesAreCompiledOnAThreadOfTheirOwnAndChangeNoPixel) {
  const Instance instance;
  Device device(instance);
  const Image target = makeImage(device, {.width = 512, .height = 512});
  const Pipeline pipeline = makeGradientPipeline(device);
  const auto draw = [&] {
    run(device, [&](Commands& commands) { recordGradient(commands, pipeline, target); });
    return readImage<uint32_t>(device, target);
  };
  const std::vector<uint32_t> cold = draw();
  for (int frame = 0; frame < 20 || (frame < 2000 && !hasThread("pumice-compile")); ++frame)
    ASSERT_TRUE(draw() == cold) << frame;
  EXPECT_TRUE(hasThread("pumice-compile"));
}

}  // namespace
}  // namespace api
