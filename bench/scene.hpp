// What a scene of the benchmark is. Each one is written as an application would write it, for no driver in particular.
#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "kit/commands.hpp"

namespace bench {

using namespace kit;  // Scenes are mostly calls of the kit.

// The driver lacks a feature that the scene needs.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What a scene asks of the device beyond Vulkan 1.3.
struct Needs {
  const char* extension = nullptr;
  VkStructureType features{};  // The extension's feature structure,
  size_t featureOffset = 0;    // and the member of it that must be true, if it has features.
  bool robust = false;
  const char* prerequisite = nullptr;   // An extension that the first depends on.
  bool accelerationStructures = false;  // With their extensions, besides the first.
};

class Context : public Device {
 public:
  Context(const Instance& instance, uint32_t width, uint32_t height, const Needs& needs);

  // By the name of a file in shaders/.
  static Spirv code(const std::string& name);
  VkShaderModule shader(const std::string& name) { return makeModule(*this, code(name)); }

  // The same sequence with every C++ library, which the standard distributions do not promise.
  uint32_t randomBits() { return uint32_t(generator_()); }
  float random(float low = 0, float high = 1) { return low + (high - low) * float(randomBits() >> 8) * 0x1p-24F; }
  std::vector<float> randomFloats(size_t count);  // From -1 to 1.
  std::vector<uint32_t> randomWords(size_t count);

  uint32_t width;  // Of the picture.
  uint32_t height;
  bool optimisedShaders = false;  // Whether the wide group's shaders come through spirv-opt.
  VkPhysicalDeviceVulkan11Features features11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features features12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &features11};
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &features12};

 private:
  std::mt19937 generator_{1};  // Every run must do the same work.
};

// A scene that is set up and ready to be timed.
struct Workload {
  std::function<void(uint32_t frame)> step;  // Returns when the host can read the output.
  Buffer output;
  std::function<void()> verify;  // Throws if the output of frame 0 is wrong. Pictures are compared instead.
  VkExtent2D picture{};          // If the output is RGBA8 pixels.
  uint32_t maxSteps = std::numeric_limits<uint32_t>::max();
  std::function<void()> readBack;  // Fills the output after the last step, where that is no part of the timed work.
  bool hashed = true;  // False if the right output depends on the size of subgroups, which back ends choose.
};

struct Scene {
  std::string name;  // "group/name"
  std::function<Workload(Context&)> setUp;
  Needs needs;
};

std::vector<Scene> meshScenes();
std::vector<Scene> multipassScenes();
std::vector<Scene> screenScenes();
std::vector<Scene> effectScenes();
std::vector<Scene> appliedKernels();
std::vector<Scene> numericKernels();
std::vector<Scene> integerKernels();
std::vector<Scene> imageKernels();
std::vector<Scene> transferScenes();
std::vector<Scene> latencyScenes();
std::vector<Scene> overheadScenes();
std::vector<Scene> compilerScenes();
std::vector<Scene> demoScenes();
std::vector<Scene> rayQueryScenes();
std::vector<Scene> rayPipelineScenes();
std::vector<Scene> wideScenes();

void require(bool supported, const char* feature);
void expectNear(double actual, double expected, double tolerance, size_t index);

template <class T>
void expectEqual(const Buffer& actual, const std::vector<T>& expected) {
  for (size_t index = 0; index < expected.size(); ++index) expectNear(actual.as<T>()[index], expected[index], 0, index);
}

// A value for specialization constant 0 that is 1 in frame 0, and a little more in each later one. It makes each
// frame's pipeline one that the driver has not seen.
std::vector<uint32_t> variation(uint32_t frame);
constexpr uint32_t kMaxNewPipelines = 200;

}  // namespace bench
