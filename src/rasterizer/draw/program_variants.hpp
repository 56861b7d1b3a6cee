// A program's stages, linked. It finds the kernels that a state calls for, and has them compiled if they are missing.
#pragma once

#include <cstdint>
#include <memory>

#include "rasterizer/draw/graphics_program.hpp"
#include "rasterizer/draw/stage_program.hpp"
#include "rasterizer/geometry/geometry_worker.hpp"

namespace pumice::rast {

using StageKeys = ByStage<ResourceKey>;

class ProgramVariants {
 public:
  ProgramVariants(Device& device, const GraphicsStages& stages, const PipelineLayout& layout);

  const FragmentTraits& fragmentTraits() const { return fragmentTraits_; }
  const Linkage& linkage() const { return linkage_; }
  bool usesPushConstants() const { return usesPushConstants_; }
  /// Bit n is set if the vertex shader reads location n.
  uint32_t attributesRead() const { return attributesRead_; }

  /// Whether the next draw is sure to compile for its geometry, and so does well to plan its two halves on two threads.
  bool isNew() const { return !stages_[linkage_.source]->hasKernels(); }

  /// Reads the bound descriptors; those of the fragment shader only if it is to run.
  StageKeys keysFor(const Bindings& bindings, bool shadesFragments) const;
  /// False only if no stage can read `memory` as an image.
  bool mayReachImageIn(const Bindings& bindings, std::span<const std::byte> memory) const;

  /// These fill in the key's resources.
  GeometryPlan planGeometry(VertexKey& key, const StageKeys& keys) const;
  FragmentPlan planFragments(FragmentStrategy& strategy, const StageKeys& keys) const;

 private:
  Device& device_;
  Linkage linkage_;
  ByStage<std::shared_ptr<const StageProgram>> stages_;
  ByStage<NamedLink> links_;
  std::vector<spirv::Stage> geometryStages_;  ///< Those that it has before the rasterizer.
  FragmentTraits fragmentTraits_;
  uint32_t attributesRead_ = 0;
  bool usesPushConstants_ = false;
  KernelCache<CoverageKey> coverageKernels_;  ///< Its share of the device's.
};

}  // namespace pumice::rast
