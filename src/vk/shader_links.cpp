#include "vk/shader_links.hpp"

#include <mutex>

#include "vk/descriptor_set_layout.hpp"
#include "vk/shader_object.hpp"
#include "vk/stage_compiler.hpp"

namespace pumice::vk {

const rast::GraphicsProgram& ShaderLinks::programOf(const Shaders& shaders) {
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = programs_.find(shaders); found != programs_.end()) return *found->second;
  }
  rast::GraphicsStages stages;
  rast::PipelineLayout sets;
  for (const Shader* shader : shaders) {
    if (shader == nullptr) continue;
    stages[shader->entry->shader.interface.stage] = shaderOf(shader->entry);
    addSets(sets, shader->sets);
  }
  auto program = std::make_unique<rast::GraphicsProgram>(device_, stages, sets);

  const std::lock_guard lock(mutex_);
  for (const Shader* shader : shaders) {
    if (shader != nullptr) uses_[shader].insert(shaders);
  }
  // Another queue may have got here first, and then its program stays.
  return *programs_.try_emplace(shaders, std::move(program)).first->second;
}

void ShaderLinks::forget(const Shader& shader) {
  const std::lock_guard lock(mutex_);
  const auto uses = uses_.extract(&shader);
  if (uses.empty()) return;
  for (const Shaders& key : uses.mapped()) {
    programs_.erase(key);
    for (const Shader* other : key) {
      if (const auto found = uses_.find(other); found != uses_.end()) found->second.erase(key);
    }
  }
}

}  // namespace pumice::vk
