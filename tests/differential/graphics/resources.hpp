// The images and buffers of a scene on one device: what they start with, and how they are read back.
#pragma once

#include "graphics/scene.hpp"
#include "kit/commands.hpp"
#include "results.hpp"

namespace differential::graphics {

/// An image for each target. Depth and stencil share one.
struct ImageSet {
  std::vector<kit::Image> whole;    ///< To attach and copy.
  std::vector<kit::Image> aspects;  ///< To sample.
};

class Resources {
 public:
  Resources(kit::Device& device, const Scene& scene);

  /// Gives everything defined contents.
  void initialise(kit::Commands& commands);
  /// Records the reading of every sample, for `results`.
  void readBack(kit::Commands& commands);
  Results results() const;

  /// The same target has the same copy each time.
  const ImageSet& snapshots();

  kit::Device& device;
  const Scene& scene;
  ImageSet targets;
  ImageSet resolved;  ///< Empty without multisampling.
  kit::Image texture;
  VkSampler sampler;
  VkSampler nearest;
  kit::Buffer effects;
  VkQueryPool queries;

 private:
  ImageSet makeImages(VkSampleCountFlagBits samples);
  void readBack(kit::Commands& commands, const kit::Image& image, const Target& target, const char* suffix);

  ImageSet snapshots_;
  std::vector<std::pair<Result, kit::Buffer>> read_;
};

void clearImage(VkCommandBuffer commands, const kit::Image& image, VkImageAspectFlags aspect,
                const VkClearValue& value);

/// Compiles each text once. A case runs several times, and cases have many shaders in common.
const kit::Spirv& spirvOf(VkShaderStageFlagBits stage, const std::string& source, bool optimise);

}  // namespace differential::graphics
