#include "rasterizer/draw/program_variants.hpp"

#include <algorithm>

#include "compiler/spirv/shader.hpp"
#include "rasterizer/device/shared_kernels.hpp"
#include "rasterizer/geometry/setup_kernel.hpp"

namespace pumice::rast {
namespace {

namespace slot = spirv::slot;

/// A variant gets a faster fragment kernel once it has shaded this many vectors that could have used it. One that
/// draws little, or once, is spared the time to compile.
constexpr uint32_t kVectorsWorthAKernel = 4096;

constexpr size_t kKeptCoverageKernels = 64;

/// The kernels that hold no shader.
class FixedKernels {
 public:
  explicit FixedKernels(Device& device) : device_(device) {}

  const backend::Kernel& setup() const {
    return setup_.get(device_.lanes(), [&] {
      return device_.compile(buildSetupKernel(device_.lanes()), {.name = "setup", .preamble = false});
    });
  }
  std::shared_ptr<const backend::Kernel> coverage(const CoverageKey& key) {
    return coverage_.get(key, [&] {
      return device_.compile(buildCoverageKernel(key, device_.lanes()), {.name = "coverage", .preamble = false});
    });
  }

 private:
  Device& device_;
  KernelCache<uint32_t> setup_;
  SharedKernels<CoverageKey> coverage_{kKeptCoverageKernels};
};

}  // namespace

GraphicsProgram::GraphicsProgram(Device& device, GraphicsStages stages, const PipelineLayout& layout)
    : variants_(std::make_unique<ProgramVariants>(device, std::move(stages), layout)) {}

GraphicsProgram::~GraphicsProgram() = default;

ProgramVariants::ProgramVariants(Device& device, GraphicsStages stages, const PipelineLayout& layout)
    : device_(device),
      stages_(std::move(stages)),
      linkage_(stages_),
      vertexResources_(device, *stages_.vertex, layout),
      errands_(device) {
  for (const auto& shader : {stages_.tessellationControl, stages_.tessellationEvaluation, stages_.geometry}) {
    if (!shader) continue;
    MiddleStage& stage = middleStages_.at(static_cast<size_t>(shader->interface.stage) - 1);
    stage.shader = shader.get();
    stage.resources.emplace(device, *shader, layout);
  }
  for (const auto& shader : {stages_.vertex, stages_.tessellationControl, stages_.tessellationEvaluation,
                             stages_.geometry, stages_.fragment}) {
    usesPushConstants_ |= shader && shader->interface.usesPushConstants;
  }
  if (stages_.fragment) {
    fragmentResources_.emplace(device, *stages_.fragment, layout);
    fragmentTraits_ = FragmentTraits::of(*stages_.fragment);
  }
  for (uint32_t i = 0; i < 4 * kMaxVertexAttributes; ++i) {
    attributesRead_ |= stages_.vertex->interface.inputs[slot::kGeneric + i] ? 1U << i / 4 : 0;
  }
}

std::unique_ptr<backend::Kernel> ProgramVariants::compileMiddleStage(const StageSource& source) const {
  switch (source.shader.interface.stage) {
    case spirv::Stage::TessControl:
      return device_.compile(buildControlKernel(source, linkage_.vertex.record, linkage_.patches),
                             {.name = "control", .fibers = controlFibers(linkage_.patches, source.lanes)});
    case spirv::Stage::TessEvaluation:
      return device_.compile(buildEvaluationKernel(source, linkage_.patches, linkage_.evaluation),
                             {.name = "evaluation"});
    default: {
      const OutputLayout& inputs = stages_.tessellationEvaluation ? linkage_.evaluation : linkage_.vertex;
      return device_.compile(buildGeometryKernel(source, inputs.record, linkage_.geometry), {.name = "geometry"});
    }
  }
}

StageKeys ProgramVariants::keysFor(const Bindings& bindings, bool shadesFragments) const {
  StageKeys keys{vertexResources_.keyFor(bindings)};
  for (size_t i = 0; i < middleStages_.size(); ++i) {
    if (const auto& resources = middleStages_[i].resources) keys[i + 1] = resources->keyFor(bindings);
  }
  if (shadesFragments && fragmentResources_) keys.back() = fragmentResources_->keyFor(bindings);
  return keys;
}

bool ProgramVariants::mayReachImageIn(const Bindings& bindings, std::span<const std::byte> memory) const {
  const auto mayReach = [&](const std::optional<ShaderResources>& resources) {
    return resources && resources->mayReachImageIn(bindings, memory);
  };
  return vertexResources_.mayReachImageIn(bindings, memory) || mayReach(fragmentResources_) ||
         std::ranges::any_of(middleStages_, mayReach, &MiddleStage::resources);
}

GeometryPlan ProgramVariants::planGeometry(VertexKey& key, const StageKeys& keys) const {
  GeometryPlan plan{.linkage = &linkage_, .setup = &device_.part<FixedKernels>().setup()};
  key.resources = keys[0];
  plan.stages[0] = &vertexKernels_.get(key, [&] {
    const StageSource source{*stages_.vertex, vertexResources_, key.resources, device_.lanes()};
    return device_.compile(buildVertexKernel(source, key, linkage_.vertex), {.name = "vertex"});
  });
  for (size_t i = 0; i < middleStages_.size(); ++i) {
    const MiddleStage& stage = middleStages_[i];
    if (!stage.resources) continue;
    const StageSource source{*stage.shader, *stage.resources, keys[i + 1], device_.lanes()};
    plan.stages[i + 1] = &stage.kernels.get(source.key, [&] { return compileMiddleStage(source); });
  }
  return plan;
}

std::unique_ptr<backend::Kernel> ProgramVariants::compileFragments(const FragmentKey& key) const {
  return device_.compile(
      buildFragmentKernel(*stages_.fragment, fragmentResources_.value(), linkage_.last().record, key, device_.lanes()),
      {.name = key.packed ? "fragment_quads" : "fragment_vectors",
       .fibers = key.paired ? 2U : 1U,
       .lockstep = key.paired});
}

FragmentPlan ProgramVariants::planFragments(FragmentStrategy& strategy, const StageKeys& keys) const {
  FragmentPlan& plan = strategy.plan;
  if (plan.coverage == nullptr) {
    plan.coverage = &coverageKernels_.get(strategy.coverage,
                                          [&] { return device_.part<FixedKernels>().coverage(strategy.coverage); });
  }
  if (!strategy.coverage.queuesStamps || !fragmentResources_) return plan;

  FragmentKey& key = strategy.shading;
  key.resources = keys.back();
  const FragmentVariant& variant = fragmentVariants_.get(key, [&] {
    auto built = std::make_unique<FragmentVariant>();
    built->first = compileFragments(key);
    return built;
  });
  chooseKernels(key, variant, plan);
  return plan;
}

void ProgramVariants::chooseKernels(const FragmentKey& key, const FragmentVariant& variant, FragmentPlan& plan) const {
  // With half as many registers, or in the interpreter, a second vector gains nothing.
  const bool pairs =
      device_.settings().backend == Backend::Avx512 && !key.tests.countsSamples && !fragmentTraits_.writesMemory;
  const auto orderIfDue = [&](HotKernel& hot, uint32_t load, bool packed) {
    const bool isDue = load >= kVectorsWorthAKernel || device_.settings().debug(Debug::HotVariants);
    if (!isDue || hot.ordered || hot.ordered.exchange(true)) return;
    FragmentKey faster = key;
    faster.packed = packed;
    faster.paired = pairs;
    errands_.post(
        [this, &hot, faster] { hot.kernel = &fasterKernels_.get(faster, [&] { return compileFragments(faster); }); });
  };
  orderIfDue(variant.vectors, variant.load.whole, false);
  if (pairs) orderIfDue(variant.pairedQuads, variant.load.packed, true);

  const backend::Kernel* const pairedQuads = variant.pairedQuads.kernel;
  plan.shadeQuads = pairedQuads != nullptr ? pairedQuads : variant.first.get();
  plan.shadeVectors = variant.vectors.kernel;
  const bool hasOrderedAll = variant.vectors.ordered && (variant.pairedQuads.ordered || !pairs);
  plan.load = hasOrderedAll || !device_.fastPaths() ? nullptr : &variant.load;
}

}  // namespace pumice::rast
