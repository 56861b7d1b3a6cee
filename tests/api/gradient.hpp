// A small picture that tests draw to see that a device works, and a way to run a test in a process of its own.
#pragma once

#include <unistd.h>

#include "submission.hpp"

namespace api {

inline constexpr uint32_t kGradientSide = 256;

inline Pipeline makeGradientPipeline(Device& device) {
  // They are never destroyed, since an exit handler may draw.
  static const Spirv& vertex = *new Spirv(compileGlsl(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader));
  static const Spirv& fragment = *new Spirv(compileGlsl(VK_SHADER_STAGE_FRAGMENT_BIT, R"(
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 color;
    void main() { color = vec4(uv / 3, sqrt(uv.x - 0.5) / 0.0 > 1, 1); })"));
  return makePipeline(device, GraphicsInfo{makeModule(device, vertex), makeModule(device, fragment)});
}

inline void recordGradient(Commands& commands, const Pipeline& pipeline, const Image& target) {
  commands.beginPass({.colors = {{&target}}});
  commands.bind(pipeline);
  vkCmdDraw(commands, 3, 1, 0, 0);
  commands.endPass();
}

inline std::vector<uint32_t> drawGradient(Device& device) {
  const Device::Scope scope(device);
  const Image target = makeImage(device, {.width = kGradientSide, .height = kGradientSide});
  const Pipeline pipeline = makeGradientPipeline(device);
  run(device, [&](Commands& commands) { recordGradient(commands, pipeline, target); });
  return readImage<uint32_t>(device, target);
}

inline std::vector<uint32_t> loadDrawAndUnload() {
  const Instance instance;
  Device device(instance);
  return drawGradient(device);
}

/// Runs `body` in a new process, which must then exit cleanly, having printed what `message` matches.
inline void expectCleanExit(const std::function<bool()>& body, const char* message = "^$") {
  EXPECT_EXIT(
      {
        alarm(120);
        std::exit(body() ? 0 : 1);
      },
      testing::ExitedWithCode(0), message);
}

/// A device that is never destroyed, as in a program that just exits.
inline Device& immortalDevice() {
  static auto* const device = new Device(*new Instance);
  return *device;
}

}  // namespace api
