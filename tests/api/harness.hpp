// What every API test starts from: a device on the real loader, under the validation layer. Any warning or error of the
// layer fails the test. The driver is the one that VK_ICD_FILENAMES names. compute_test.cpp and draw_test.cpp show how
// short a test can be; for more, Gpu is a kit::Device and a VkDevice, so the kit and plain Vulkan both work on it.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "glsl.hpp"
#include "kit/commands.hpp"

namespace api {

using namespace kit;  // Tests read better without the prefix.

// The listener to give a kit::Instance of a test's own.
void failTest(const char* message);

// Covers the target with one triangle, and gives the fragment shader `layout(location = 0) in vec2 uv`, from 0 to 1.
extern const char* const kFullScreenVertexShader;

// One draw into a cleared target. The pipeline's shaders, sets and formats are filled in from the other fields.
struct Draw {
  std::string vertex = kFullScreenVertexShader;
  std::string fragment;
  std::vector<Binding> bindings;
  std::vector<Buffer> vertexBuffers;
  uint32_t vertexCount = 3;
  uint32_t instanceCount = 1;
  ImageInfo target{.width = 16, .height = 16};  // If multisampled, it is resolved.
  VkClearColorValue clear{};
  GraphicsInfo pipeline;                  // With a depth format, there is a cleared depth attachment.
  std::function<void(Commands&)> record;  // Replaces vkCmdDraw, once all is bound.
  const void* passExtensions = nullptr;   // The chain of the VkRenderingInfo.
};

template <class Texel>
struct Pixels {
  uint32_t width;
  std::vector<Texel> texels;

  Texel at(uint32_t x, uint32_t y) const { return texels.at(y * width + x); }
  size_t count(const Texel& value) const { return std::count(texels.begin(), texels.end(), value); }
};

class Gpu : public Device {
 public:
  explicit Gpu(const DeviceOptions& options = {});
  // On an instance of the test's own, as for extensions that the validation layer predates.
  Gpu(const Instance& own, const DeviceOptions& options) : Device(own, options) {}

  VkShaderModule shader(VkShaderStageFlagBits stage, const std::string& glsl);

  // Runs a compute shader and waits for it.
  void compute(const std::string& glsl, const std::vector<Binding>& bindings, VkExtent3D groups = {1, 1, 1},
               const std::vector<uint32_t>& constants = {});
  void compute(const Spirv& code, const std::vector<Binding>& bindings, VkExtent3D groups = {1, 1, 1},
               const std::vector<uint32_t>& constants = {});

  // Draws and reads the target back. An RGBA8 texel reads as 0xAABBGGRR.
  template <class Texel = uint32_t>
  Pixels<Texel> draw(const Draw& draw) {
    return {draw.target.width, readImage<Texel>(*this, render(draw))};
  }
  Image render(const Draw& draw);
};

}  // namespace api
