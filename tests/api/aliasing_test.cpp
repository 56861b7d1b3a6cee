// Memory that is reached by two names at once.
#include "harness.hpp"

namespace api {
namespace {

using Words = std::vector<uint32_t>;

TEST(Aliasing, AReadonlyReferenceSeesAWriteThroughAnother) {
  Gpu gpu;
  const Buffer value = makeBuffer(gpu, Words{1});
  const Buffer buffer = makeBuffer(gpu, std::vector<uint64_t>{0, addressOf(gpu, value)});
  gpu.compute(R"(
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) readonly buffer R { uint v; };
    layout(buffer_reference) buffer W { uint v; };
    layout(binding = 0) buffer B { uint o[2]; W w; };
    void main() { R r = R(w); o[0] = r.v; w.v = 42; o[1] = r.v; })",
              {storage(buffer)});
  EXPECT_EQ(buffer.as<uint32_t>()[0], 1);
  EXPECT_EQ(buffer.as<uint32_t>()[1], 42);
}

TEST(Aliasing, AReadonlyVariableSeesAWriteToItsBinding) {
  Gpu gpu;
  const Buffer buffer = makeBuffer(gpu, Words{1, 0, 0, 0});
  gpu.compute(R"(
    layout(binding = 0) readonly buffer R { uint read; };
    layout(binding = 0) buffer W { uint written, o[3]; };
    void main() { for (uint i = 0; i < 3; ++i) { o[i] = read; written = 42 + i; } })",
              {storage(buffer)});
  EXPECT_EQ(buffer.read<uint32_t>(), (Words{44, 1, 42, 43}));
}

TEST(Aliasing, AnArrayPassedByValueKeepsWhatItHeldAtTheCall) {
  Gpu gpu;
  Words words(1026, 7);
  words[1024] = 5;
  const Buffer buffer = makeBuffer(gpu, words);
  gpu.compute(R"(
    layout(binding = 0) buffer B { uint values[1024], index, result; };
    uint pick(uint copy[1024], uint i) { values[i] = 9; return copy[i]; }
    void main() { result = pick(values, index); })",
              {storage(buffer)});
  EXPECT_EQ(buffer.as<uint32_t>()[5], 9);
  EXPECT_EQ(buffer.as<uint32_t>()[1025], 7);
}

// The image holds 900, a pass clears it to 10, and a shader of that pass reads it and adds 1.
uint32_t clearThenReadInTheSamePass(const std::string& vertex, const std::string& fragment, VkImageLayout layout) {
  VkPhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT loops{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ATTACHMENT_FEEDBACK_LOOP_LAYOUT_FEATURES_EXT, nullptr, VK_TRUE};
  const Instance instance;  // The layer knows nothing of how the kit keeps its layouts.
  Device device(instance, {.extensions = {VK_EXT_ATTACHMENT_FEEDBACK_LOOP_LAYOUT_EXTENSION_NAME}, .features = &loops});
  const Image image = makeImage(device, {.format = VK_FORMAT_R32_UINT, .width = 8, .height = 8});
  writeImage(device, image, Words(64, 900));
  const Set set = makeSet(device, {sampled(image, makeSampler(device, {.filter = VK_FILTER_NEAREST}))});
  const std::string declarations = "layout(binding = 0) uniform usampler2D image;";
  const Pipeline pipeline = makePipeline(
      device, GraphicsInfo{.vertex = makeModule(device, compileGlsl(VK_SHADER_STAGE_VERTEX_BIT, declarations + R"(
        layout(location = 0) out uint passed;
        void main() {
          gl_Position = vec4(vec2(gl_VertexIndex & 2, (gl_VertexIndex << 1) & 2) * 2 - 1, 0, 1);
          passed = )" + vertex + "; }")),
                           .fragment = makeModule(device, compileGlsl(VK_SHADER_STAGE_FRAGMENT_BIT, declarations + R"(
        layout(location = 0) flat in uint passed;
        layout(location = 0) out uint color;
        void main() { color = 1 + )" + fragment + "; }")),
                           .sets = {set},
                           .colors = {image.format},
                           .edit = [](GraphicsState& state) {
                             state.pipeline.flags |= VK_PIPELINE_CREATE_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT;
                           }});
  run(device, [&](Commands& commands) {
    commands.beginPass({.colors = {{.image = &image, .clear = {.uint32 = {10}}}}, .edit = [&](VkRenderingInfo& info) {
                          const_cast<VkRenderingAttachmentInfo*>(info.pColorAttachments)->imageLayout = layout;
                        }});
    commands.bind(pipeline, {set});
    vkCmdDraw(commands, 3, 1, 0, 0);
    commands.endPass();
  });
  return readImage<uint32_t>(device, image).back();
}

TEST(Aliasing, AFeedbackLoopReadsWhatThePassCleared) {
  for (const VkImageLayout layout : {VK_IMAGE_LAYOUT_ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT, VK_IMAGE_LAYOUT_GENERAL}) {
    EXPECT_EQ(clearThenReadInTheSamePass("0", "texelFetch(image, ivec2(gl_FragCoord), 0).x", layout), 11);
    EXPECT_EQ(clearThenReadInTheSamePass("texelFetch(image, ivec2(7), 0).x", "passed", layout), 11);
  }
}

}  // namespace
}  // namespace api
