// The shaders of a ray pipeline. Each is compiled alone, when it is first called, so a pipeline costs as much as the
// sum of its shaders, and shares them with its libraries.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "compiler/spirv/stage.hpp"
#include "rasterizer/device/kernel_cache.hpp"
#include "rasterizer/device/pace.hpp"
#include "rasterizer/tracing/shader_kernel.hpp"
#include "rasterizer/tracing/shader_table.hpp"

namespace pumice::rast {

/// One shader, and the kernels that it has become for the images and samplers that it has met.
class RayShader {
 public:
  /// Throws an Error if the shader does not fit the layout.
  RayShader(Device& device, std::shared_ptr<const spirv::Shader> shader, const PipelineLayout& layout);

  spirv::Stage stage() const { return stage_; }
  Hash128 key() const { return shader_->key; }
  /// If not, lanes with different records can run it together.
  bool needsRecord() const { return needsRecord_; }
  bool takesWaves() const { return takesWaves_; }
  bool mayWaitForOthers() const;
  uint32_t payloadWords() const { return payloadWords_; }
  uint32_t attributeWords() const { return attributeWords_; }
  /// Of a wave, if it generates rays.
  Pace& pace() const { return pace_; }

  const backend::Kernel& kernelFor(const Bindings& bindings, uint32_t columns) const;
  /// Compiles a kernel only to describe it.
  backend::KernelReport describe() const;

 private:
  static constexpr double kFirstGuess = 50'000;

  std::unique_ptr<backend::Kernel> compile(RayShaderKey key, backend::KernelReport* report) const;

  Device& device_;
  std::shared_ptr<const spirv::Shader> shader_;
  ShaderResources resources_;
  spirv::Stage stage_;
  bool takesWaves_;
  bool needsRecord_ = false;
  uint32_t payloadWords_ = 0;
  uint32_t attributeWords_ = 0;
  mutable Pace pace_{Pace::Kind::Variable, kFirstGuess};
  KernelCache<RayShaderKey> kernels_;
};

class RayProgram {
 public:
  /// `rayFlags` are spv::RayFlagsMask that hold for every ray.
  explicit RayProgram(uint32_t rayFlags) : rayFlags_(rayFlags) {}

  /// Does nothing if the id is known.
  void add(ShaderId id, std::shared_ptr<const RayShader> shader);
  void add(const RayProgram& library);

  std::optional<uint32_t> indexOf(ShaderId id) const {
    const auto found = indices_.find(id);
    return found != indices_.end() ? std::optional(found->second) : std::nullopt;
  }
  const RayShader& operator[](uint32_t index) const { return *shaders_[index]; }
  size_t size() const { return shaders_.size(); }
  uint32_t rayFlags() const { return rayFlags_; }
  /// One that spins on a lock would never get it from a vector that waits for its turn.
  bool mayWaitForOthers() const { return mayWaitForOthers_; }
  /// Of the largest payload.
  uint32_t payloadWords() const { return payloadWords_; }

 private:
  uint32_t rayFlags_;
  bool mayWaitForOthers_ = false;
  uint32_t payloadWords_ = 0;
  std::vector<std::shared_ptr<const RayShader>> shaders_;
  std::unordered_map<ShaderId, uint32_t> indices_;
};

}  // namespace pumice::rast
