// The wide group: many small workloads, each of one feature, to find what a driver does badly. Most are rows of a
// table.
#pragma once

#include "scenes/kernel.hpp"

namespace bench::wide {

constexpr VkExtent2D kScreen{1024, 512};
constexpr VkFormat kRgba8 = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkFormat kSrgb8 = VK_FORMAT_R8G8B8A8_SRGB;
constexpr VkFormat kRgba16f = VK_FORMAT_R16G16B16A16_SFLOAT;
constexpr VkFormat kRgba32f = VK_FORMAT_R32G32B32A32_SFLOAT;
constexpr VkFormat kD32 = VK_FORMAT_D32_SFLOAT;
constexpr VkFormat kD32S8 = VK_FORMAT_D32_SFLOAT_S8_UINT;

// The names lack the group's.
using Scenes = std::vector<Scene>;
void addArithmetic(Scenes& scenes);
void addBinding(Scenes& scenes);
void addBuffers(Scenes& scenes);
void addFragments(Scenes& scenes);
void addImages(Scenes& scenes);
void addMeshlets(Scenes& scenes);
void addObjects(Scenes& scenes);
void addPasses(Scenes& scenes);
void addStages(Scenes& scenes);
void addState(Scenes& scenes);
void addTransfers(Scenes& scenes);

template <class Row>
void addRows(Scenes& scenes, Workload (*setUp)(Context&, const Row&),
             std::initializer_list<std::pair<const char*, Row>> rows, const Needs& needs = {}) {
  for (const auto& row : rows) {
    scenes.push_back({row.first, [setUp, row](Context& context) { return setUp(context, row.second); }, needs});
  }
}

// A module of shaders/wide/, such as "sample.cube.frag". Throws Unsupported if the driver lacks one of its
// capabilities.
VkShaderModule loadShader(Context& context, const std::string& name);

VkPhysicalDeviceSubgroupProperties subgroupProperties(const Context& context);
void requireFormat(const Context& context, VkFormat format, VkFormatFeatureFlags features);

// A workload whose picture shows the images one below the other. It is made after the timed steps, from texels that are
// spread over each image, or over a square in its corner if `window` gives that a size.
Workload shown(Context& context, Step step, const std::vector<Image>& images, uint32_t window = 0);

}  // namespace bench::wide
