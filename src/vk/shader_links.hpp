// The programs that draws have made of shader objects. Each lives until one of its shaders is destroyed.
#pragma once

#include <memory>
#include <shared_mutex>
#include <unordered_map>
#include <unordered_set>

#include "rasterizer/draw/graphics_program.hpp"
#include "util/hash.hpp"

namespace pumice::vk {

struct Shader;

/// A part of the rasterizer's device. Safe for any number of threads.
class ShaderLinks {
 public:
  using Shaders = rast::ByStage<const Shader*>;

  explicit ShaderLinks(rast::Device& device) : device_(device) {}

  /// Throws an Error if the stages make no program.
  const rast::GraphicsProgram& programOf(const Shaders& shaders);
  void forget(const Shader& shader);

 private:
  rast::Device& device_;
  std::shared_mutex mutex_;
  std::unordered_map<Shaders, std::unique_ptr<rast::GraphicsProgram>, ByteHash> programs_;
  std::unordered_map<const Shader*, std::unordered_set<Shaders, ByteHash>> uses_;  ///< The keys that hold each shader.
};

}  // namespace pumice::vk
