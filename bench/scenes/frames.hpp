// Render targets, and frames that are recorded anew and read back.
#pragma once

#include "scene.hpp"

namespace bench {

constexpr VkFormat kScreenFormat = VK_FORMAT_R8G8B8A8_SRGB;
constexpr VkFormat kHdrFormat = VK_FORMAT_R16G16B16A16_SFLOAT;
constexpr VkFormat kDepthFormat = VK_FORMAT_D32_SFLOAT;
constexpr VkClearColorValue kSky{{0.3F, 0.45F, 0.7F, 1}};

// An attachment that can be sampled and copied. Without a size, it has the picture's.
Image makeTarget(Context& context, VkFormat format, VkExtent2D size = {},
                 VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT);

// Makes the attachments that were just drawn readable by fragment shaders.
void finishAttachments(Commands& commands);

// Each step records a frame for its time in seconds, and copies the target to the output.
Workload animate(Context& context, const Image& target, const std::function<void(Commands&, float time)>& record);

// A pass that runs one fragment shader on every pixel of a target.
class ScreenPass {
 public:
  ScreenPass(Context& context, const std::string& fragment, const Image& target, std::vector<Set> sets,
             Blend blend = Blend::None, const std::vector<uint32_t>& constants = {});
  // The same shader between other pictures.
  ScreenPass with(const Image& target, const Set& set) const;
  void record(Commands& commands, float pushed = 0) const;

 private:
  Image target_;
  std::vector<Set> sets_;
  Blend blend_;
  Pipeline pipeline_;
};

// Bloom, tone mapping and edge smoothing, from a half-float picture to one for the screen.
class PostChain {
 public:
  PostChain(Context& context, const Image& radiance, float bloomThreshold);
  void record(Commands& commands) const;

  Image result;

 private:
  std::vector<ScreenPass> passes_;
  float bloomThreshold_;
};

}  // namespace bench
