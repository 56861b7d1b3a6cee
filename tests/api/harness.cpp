#include "harness.hpp"

namespace api {
namespace {

// Loading the validation layer takes longer than most tests, so they share one instance. It is never destroyed, as the
// layer's own statics may be gone by then.
const Instance& sharedInstance() {
  static const Instance* const instance = new Instance(failTest);
  return *instance;
}

}  // namespace

void failTest(const char* message) { ADD_FAILURE() << message; }

const char* const kFullScreenVertexShader = R"(
  layout(location = 0) out vec2 uv;
  void main() {
    uv = vec2(gl_VertexIndex & 2, (gl_VertexIndex << 1) & 2);
    gl_Position = vec4(uv * 2 - 1, 0, 1);
  })";

Gpu::Gpu(const DeviceOptions& options) : Device(sharedInstance(), options) {}

VkShaderModule Gpu::shader(VkShaderStageFlagBits stage, const std::string& glsl) {
  return makeModule(*this, compileGlsl(stage, glsl));
}

void Gpu::compute(const std::string& glsl, const std::vector<Binding>& bindings, VkExtent3D groups,
                  const std::vector<uint32_t>& constants) {
  compute(compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, glsl), bindings, groups, constants);
}

void Gpu::compute(const Spirv& code, const std::vector<Binding>& bindings, VkExtent3D groups,
                  const std::vector<uint32_t>& constants) {
  const Set set = makeSet(*this, bindings);
  const Pipeline pipeline = makePipeline(*this, ComputeInfo{makeModule(*this, code), {set}, constants});
  run(*this, [&](Commands& commands) {
    commands.bind(pipeline, {set});
    vkCmdDispatch(commands, groups.width, groups.height, groups.depth);
  });
}

Image Gpu::render(const Draw& draw) {
  const Image color = makeImage(*this, draw.target);
  const bool multisampled = color.samples != VK_SAMPLE_COUNT_1_BIT;
  ImageInfo other = draw.target;
  other.format = draw.pipeline.depth;
  const Image depth = draw.pipeline.depth ? makeImage(*this, other) : Image{};
  other.format = color.format;
  other.samples = VK_SAMPLE_COUNT_1_BIT;
  const Image result = multisampled ? makeImage(*this, other) : color;

  GraphicsInfo info = draw.pipeline;
  info.vertex = shader(VK_SHADER_STAGE_VERTEX_BIT, draw.vertex);
  if (!draw.fragment.empty()) info.fragment = shader(VK_SHADER_STAGE_FRAGMENT_BIT, draw.fragment);
  info.sets = {makeSet(*this, draw.bindings)};
  info.samples = color.samples;
  info.colors = {color.format};
  const Pipeline pipeline = makePipeline(*this, info);

  run(*this, [&](Commands& commands) {
    commands.beginPass({.colors = {{.image = &color, .clear = draw.clear, .resolve = multisampled ? &result : nullptr}},
                        .depth = {depth.handle ? &depth : nullptr},
                        .edit = [&](VkRenderingInfo& rendering) { rendering.pNext = draw.passExtensions; }});
    commands.bind(pipeline, info.sets);
    for (uint32_t stream = 0; stream < draw.vertexBuffers.size(); ++stream) {
      commands.bindVertices(draw.vertexBuffers[stream], stream);
    }
    if (draw.record) {
      draw.record(commands);
    } else {
      vkCmdDraw(commands, draw.vertexCount, draw.instanceCount, 0, 0);
    }
    commands.endPass();
  });
  return result;
}

}  // namespace api
