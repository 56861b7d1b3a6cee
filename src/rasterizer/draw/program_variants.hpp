// Links a program's stages, and compiles their kernels as states call for them.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "rasterizer/device/background.hpp"
#include "rasterizer/device/kernel_cache.hpp"
#include "rasterizer/draw/fragment_strategy.hpp"
#include "rasterizer/draw/graphics_program.hpp"
#include "rasterizer/geometry/geometry_worker.hpp"
#include "rasterizer/geometry/vertex_kernel.hpp"

namespace pumice::rast {

/// By stage, as spirv::Stage numbers them.
using StageKeys = std::array<ResourceKey, kGeometryStages + 1>;

class ProgramVariants {
 public:
  ProgramVariants(Device& device, GraphicsStages stages, const PipelineLayout& layout);

  const FragmentTraits& fragmentTraits() const { return fragmentTraits_; }
  const Linkage& linkage() const { return linkage_; }
  bool usesPushConstants() const { return usesPushConstants_; }
  /// Bit n is set if the vertex shader reads location n.
  uint32_t attributesRead() const { return attributesRead_; }

  /// True once: the first draw is sure to compile, and does well to plan its two halves on two threads.
  bool isFirstUse() const { return !used_.load(std::memory_order_relaxed) && !used_.exchange(true); }

  /// Reads the bound descriptors; those of the fragment shader only if it is to run.
  StageKeys keysFor(const Bindings& bindings, bool shadesFragments) const;
  /// False only if no stage can read `memory` as an image.
  bool mayReachImageIn(const Bindings& bindings, std::span<const std::byte> memory) const;

  /// These fill in the key's resources.
  GeometryPlan planGeometry(VertexKey& key, const StageKeys& keys) const;
  FragmentPlan planFragments(FragmentStrategy& strategy, const StageKeys& keys) const;

 private:
  /// Compiled in the background, once the load shows that it will pay.
  struct HotKernel {
    std::atomic<bool> ordered = false;
    std::atomic<const backend::Kernel*> kernel = nullptr;
  };

  struct FragmentVariant {
    std::unique_ptr<backend::Kernel> first;
    mutable ShadingLoad load;
    mutable HotKernel pairedQuads;
    mutable HotKernel vectors;
  };

  /// A stage between the vertex shader and the rasterizer. Its kernel depends on its resources alone.
  struct MiddleStage {
    const spirv::Shader* shader = nullptr;
    std::optional<ShaderResources> resources;
    KernelCache<ResourceKey> kernels;
  };

  std::unique_ptr<backend::Kernel> compileMiddleStage(const StageSource& source) const;
  std::unique_ptr<backend::Kernel> compileFragments(const FragmentKey& key) const;

  void chooseKernels(const FragmentKey& key, const FragmentVariant& variant, FragmentPlan& plan) const;

  Device& device_;
  GraphicsStages stages_;
  Linkage linkage_;
  ShaderResources vertexResources_;
  std::array<MiddleStage, kGeometryStages - 1> middleStages_;
  std::optional<ShaderResources> fragmentResources_;
  FragmentTraits fragmentTraits_;

  uint32_t attributesRead_ = 0;
  bool usesPushConstants_ = false;
  mutable std::atomic<bool> used_ = false;

  KernelCache<VertexKey> vertexKernels_;
  KernelCache<CoverageKey> coverageKernels_;  ///< Its share of the device's.
  KernelCache<FragmentKey, FragmentVariant> fragmentVariants_;
  KernelCache<FragmentKey> fasterKernels_;
  Errands errands_;
};

}  // namespace pumice::rast
