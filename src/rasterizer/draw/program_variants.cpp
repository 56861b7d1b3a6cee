#include "rasterizer/draw/program_variants.hpp"

#include <algorithm>

#include "rasterizer/device/device.hpp"
#include "rasterizer/device/shared_kernels.hpp"
#include "rasterizer/geometry/setup_kernel.hpp"

namespace pumice::rast {
namespace {

using spirv::Stage;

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

GraphicsProgram::GraphicsProgram(Device& device, const GraphicsStages& stages, const PipelineLayout& layout)
    : variants_(std::make_unique<ProgramVariants>(device, stages, layout)) {}

GraphicsProgram::~GraphicsProgram() = default;

ProgramVariants::ProgramVariants(Device& device, const GraphicsStages& stages, const PipelineLayout& layout)
    : device_(device), linkage_(stages) {
  for (const auto& shader : stages) {
    if (!shader) continue;
    const Stage stage = shader->interface.stage;
    stages_[stage] = StageProgram::of(device, shader, layout);
    links_[stage] = NamedLink(*linkage_.links[stage]);
    usesPushConstants_ |= shader->interface.usesPushConstants;
    if (has(stage, spirv::kShadesFragments)) {
      fragmentTraits_ = FragmentTraits::of(*shader);
    } else {
      geometryStages_.push_back(stage);
    }
  }
  for (uint32_t word = 0; stages[Stage::Vertex] && word < 4 * kMaxVertexAttributes; ++word) {
    if (stages[Stage::Vertex]->interface.inputs[spirv::slot::kGeneric + word]) attributesRead_ |= 1U << word / 4;
  }
}

StageKeys ProgramVariants::keysFor(const Bindings& bindings, bool shadesFragments) const {
  StageKeys keys{};
  for (const Stage stage : geometryStages_) keys[stage] = stages_[stage]->resources().keyFor(bindings);
  if (shadesFragments && fragmentTraits_.exists)
    keys[Stage::Fragment] = stages_[Stage::Fragment]->resources().keyFor(bindings);
  return keys;
}

bool ProgramVariants::mayReachImageIn(const Bindings& bindings, std::span<const std::byte> memory) const {
  return std::ranges::any_of(
      stages_, [&](const auto& stage) { return stage && stage->resources().mayReachImageIn(bindings, memory); });
}

GeometryPlan ProgramVariants::planGeometry(VertexKey& key, const StageKeys& keys) const {
  GeometryPlan plan{.linkage = &linkage_, .setup = &device_.part<FixedKernels>().setup()};
  key.resources = keys[Stage::Vertex];
  for (const Stage stage : geometryStages_) {
    plan.stages[stage] =
        &stages_[stage]->geometryKernel(links_[stage], stage == Stage::Vertex ? key : VertexKey{keys[stage]});
  }
  return plan;
}

FragmentPlan ProgramVariants::planFragments(FragmentStrategy& strategy, const StageKeys& keys) const {
  FragmentPlan& plan = strategy.plan;
  if (plan.coverage == nullptr) {
    plan.coverage = &coverageKernels_.get(strategy.coverage,
                                          [&] { return device_.part<FixedKernels>().coverage(strategy.coverage); });
  }
  if (!strategy.coverage.queuesStamps || !fragmentTraits_.exists) return plan;
  strategy.shading.resources = keys[Stage::Fragment];
  stages_[Stage::Fragment]->chooseFragmentKernels(links_[Stage::Fragment], strategy);
  return plan;
}

}  // namespace pumice::rast
