// Begins and ends a pass, as dynamic rendering or as a render pass object, and makes the pipelines that fit it.
#pragma once

#include "graphics/resources.hpp"

namespace differential::graphics {

/// The pass lasts as long as this object.
class OpenPass {
 public:
  OpenPass(Resources& resources, VkCommandBuffer commands, const Pass& pass);
  ~OpenPass();
  OpenPass(const OpenPass&) = delete;
  OpenPass& operator=(const OpenPass&) = delete;

  /// Lets fragment shaders read what earlier commands of the pass wrote to the same pixel.
  void barrier() const;
  VkImageLayout layoutOf(uint32_t target) const;
  kit::Pipeline makePipeline(const Draw& draw, const kit::Set& set) const;
  /// Passes with equal keys can share pipelines.
  std::string key() const;

 private:
  void changeLayouts(bool begins) const;
  void beginRendering() const;
  void beginObject();
  VkDependencyFlags dependencyFlags() const;
  void describePass(kit::GraphicsState& state) const;

  Resources& resources_;
  VkCommandBuffer commands_;
  const Pass& pass_;
  VkRenderPass object_ = VK_NULL_HANDLE;
};

}  // namespace differential::graphics
