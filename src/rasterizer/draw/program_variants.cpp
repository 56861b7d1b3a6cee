#include "rasterizer/draw/program_variants.hpp"

#include "compiler/spirv/shader.hpp"
#include "rasterizer/geometry/setup_kernel.hpp"
#include "rasterizer/tiles/interpolation.hpp"

namespace pumice::rast {
namespace {

namespace slot = spirv::slot;

/// A pipeline gets its second fragment kernel once it has shaded this many vectors that could have used it. One that
/// draws little, or once, is spared the time to compile.
constexpr uint32_t kVectorsWorthAKernel = 2048;

/// The kernels that hold no shader.
class FixedKernels {
 public:
  explicit FixedKernels(Device& device)
      : device_(device),
        setup_(device.compile(buildSetupKernel(device.lanes()), {.name = "setup", .preamble = false})) {}

  const backend::Kernel& setup() const { return *setup_; }
  const backend::Kernel& coverage(const CoverageKey& key) const {
    return coverage_.get(key, [&] {
      return device_.compile(buildCoverageKernel(key, device_.lanes()), {.name = "coverage", .preamble = false});
    });
  }

 private:
  Device& device_;
  std::unique_ptr<backend::Kernel> setup_;
  KernelCache<CoverageKey> coverage_;
};

}  // namespace

GraphicsProgram::GraphicsProgram(Device& device, GraphicsStages stages, const PipelineLayout& layout)
    : variants_(std::make_unique<ProgramVariants>(device, std::move(stages), layout)) {}

GraphicsProgram::~GraphicsProgram() = default;

ProgramVariants::ProgramVariants(Device& device, GraphicsStages stages, const PipelineLayout& layout)
    : device_(device), stages_(std::move(stages)), vertexResources_(device, *stages_.vertex, layout) {
  if (stages_.fragment) {
    fragmentResources_.emplace(device, *stages_.fragment, layout);
    fragmentTraits_ = FragmentTraits::of(*stages_.fragment);
  }
  for (uint32_t i = 0; i < 4 * kMaxVertexAttributes; ++i) {
    attributesRead_ |= stages_.vertex->interface.inputs[slot::kGeneric + i] ? 1U << i / 4 : 0;
  }
  link();
}

void ProgramVariants::link() {
  const spirv::SlotSet& written = stages_.vertex->interface.outputs;
  outputs_.isLast = true;
  outputs_.hasPointSize = written[slot::kPointSize];
  outputs_.hasLayer = written[slot::kLayer];
  outputs_.hasViewport = written[slot::kViewportIndex];
  for (uint32_t i = 0; i < spirv::kMaxDistances; ++i) {
    if (written[slot::kClipDistance + i]) outputs_.clipDistances = i + 1;
  }
  if (!stages_.fragment) return;

  const spirv::Interface& fragment = stages_.fragment->interface;
  spirv::SlotSet varyings = fragment.inputs & written;
  for (uint32_t i = 0; i < slot::kCount; ++i) {
    if (fragment.inputs[i] && (fragment.interpolation[i] & spirv::kNoPerspective) != 0) varyings.set(kClipWSlot);
  }
  outputs_.record.add(varyings);
  needsPrimitiveIds_ = fragment.inputs[slot::kPrimitiveId] && !varyings[slot::kPrimitiveId];
}

bool ProgramVariants::geometryWritesMemory() const { return stages_.vertex->interface.usesStores; }

GeometryPlan ProgramVariants::planGeometry(VertexKey& key, const Bindings& bindings) const {
  key.resources = vertexResources_.keyFor(bindings);
  const backend::Kernel& vertex = vertexKernels_.get(key, [&] {
    return device_.compile(buildVertexKernel(*stages_.vertex, vertexResources_, outputs_, key, device_.lanes()),
                           {.name = "vertex"});
  });
  return {&vertex, &device_.part<FixedKernels>().setup(), &outputs_, needsPrimitiveIds_};
}

std::unique_ptr<backend::Kernel> ProgramVariants::compileFragments(const FragmentKey& key) const {
  return device_.compile(
      buildFragmentKernel(*stages_.fragment, fragmentResources_.value(), outputs_.record, key, device_.lanes()),
      {.name = key.packed ? "fragment_quads" : "fragment_vectors"});
}

FragmentPlan ProgramVariants::planFragments(FragmentStrategy& strategy, const Bindings& bindings) const {
  FragmentPlan& plan = strategy.plan;
  if (plan.coverage == nullptr) plan.coverage = &device_.part<FixedKernels>().coverage(strategy.coverage);
  if (!strategy.coverage.queuesStamps || !fragmentResources_) return plan;

  FragmentKey& key = strategy.shading;
  key.resources = fragmentResources_->keyFor(bindings);
  const FragmentVariant& variant = fragmentVariants_.get(key, [&] {
    auto built = std::make_unique<FragmentVariant>();
    built->shadeQuads = compileFragments(key);
    return built;
  });
  if (variant.shadeVectors == nullptr && variant.wholeVectors >= kVectorsWorthAKernel &&
      !device_.settings().debug(Debug::NoFastPaths)) {
    FragmentKey unpacked = key;
    unpacked.packed = false;
    variant.shadeVectors = &vectorKernels_.get(key, [&] { return compileFragments(unpacked); });
  }
  plan.shadeQuads = variant.shadeQuads.get();
  plan.shadeVectors = variant.shadeVectors;
  plan.wholeVectors = &variant.wholeVectors;
  return plan;
}

}  // namespace pumice::rast
