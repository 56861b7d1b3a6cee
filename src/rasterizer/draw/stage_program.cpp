#include "rasterizer/draw/stage_program.hpp"

#include <bit>
#include <cassert>

#include "rasterizer/device/device.hpp"
#include "rasterizer/device/shared_kernels.hpp"
#include "util/error.hpp"

namespace pumice::rast {
namespace {

using spirv::Stage;

/// A variant gets a faster fragment kernel once it has shaded this many vectors that could have used it. One that
/// draws little, or once, is spared the time to compile.
constexpr uint32_t kVectorsWorthAKernel = 4096;

/// A program keeps its shader alive, so no other shader can come to have the same address meanwhile.
struct ProgramKey {
  const spirv::Shader* shader;
  Hash128 locations;
};

struct StagePrograms : SharedKernels<ProgramKey, StageProgram> {
  explicit StagePrograms(Device& /*device*/) : SharedKernels(0) {}
};

}  // namespace

NamedLink::NamedLink(const StageLink& named) : link(&named), name(std::bit_cast<Name>(hash128(&named, sizeof named))) {
  static_assert(std::has_unique_object_representations_v<StageLink>);
}

std::shared_ptr<const StageProgram> StageProgram::of(Device& device, const std::shared_ptr<const spirv::Shader>& shader,
                                                     const PipelineLayout& layout) {
  static_assert(std::has_unique_object_representations_v<DescriptorLocation>);
  const std::vector<DescriptorLocation> locations = locateDescriptors(*shader, layout);
  const ProgramKey key{shader.get(), hash128(locations.data(), std::span(locations).size_bytes())};
  return device.part<StagePrograms>().get(key, [&] { return std::make_unique<StageProgram>(device, shader, layout); });
}

StageProgram::StageProgram(Device& device, std::shared_ptr<const spirv::Shader> shader, const PipelineLayout& layout)
    : device_(device), shader_(std::move(shader)), resources_(device, *shader_, layout), errands_(device) {}

const backend::Kernel& StageProgram::geometryKernel(const NamedLink& link, const VertexKey& key) const {
  return geometryKernels_.get({link.name, key}, [&] { return compileGeometry(*link.link, key); });
}

std::unique_ptr<backend::Kernel> StageProgram::compileGeometry(const StageLink& link, const VertexKey& key) const {
  const StageSource source{*shader_, resources_, key.resources, device_.lanes()};
  hasKernels_ = true;
  switch (shader_->interface.stage) {
    case Stage::Vertex: return device_.compile(buildVertexKernel(source, key, link.outputs), {.name = "vertex"});
    case Stage::TessControl:
      return device_.compile(buildControlKernel(source, link.inputs, link.patches),
                             {.name = "control", .fibers = controlFibers(link.patches, source.lanes)});
    case Stage::TessEvaluation:
      return device_.compile(buildEvaluationKernel(source, link.patches, link.outputs), {.name = "evaluation"});
    case Stage::Geometry:
      return device_.compile(buildGeometryKernel(source, link.inputs, link.outputs), {.name = "geometry"});
    default: fail("a ", nameOf(shader_->interface.stage), " shader makes no primitives");
  }
}

std::unique_ptr<backend::Kernel> StageProgram::compileFragments(const SlotLayout& varyings,
                                                                const FragmentKey& key) const {
  hasKernels_ = true;
  return device_.compile(buildFragmentKernel(*shader_, resources_, varyings, key, device_.lanes()),
                         {.name = key.packed ? "fragment_quads" : "fragment_vectors",
                          .fibers = key.paired ? 2U : 1U,
                          .lockstep = key.paired});
}

void StageProgram::chooseFragmentKernels(const NamedLink& link, const FragmentKey& key, FragmentPlan& plan) const {
  assert(has(shader_->interface.stage, spirv::kShadesFragments) && key.packed && !key.paired);
  const SlotLayout& varyings = link.link->inputs;
  const FragmentVariant& variant = fragmentVariants_.get({link.name, key}, [&] {
    auto built = std::make_unique<FragmentVariant>();
    built->general = compileFragments(varyings, key);
    return built;
  });

  // Two vectors in lockstep are exact unless they count samples, or have side effects whose order could change.
  FragmentKey faster = key;
  faster.paired = device_.target().lockstepPays && !key.tests.countsSamples && !shader_->interface.usesStores;
  if (faster.paired) orderIfDue(variant.pairedQuads, variant.load.packed, varyings, faster);
  faster.packed = false;
  orderIfDue(variant.vectors, variant.load.whole, varyings, faster);

  const backend::Kernel* const pairedQuads = variant.pairedQuads.ready;
  plan.shadeQuads = pairedQuads != nullptr ? pairedQuads : variant.general.get();
  plan.shadeVectors = variant.vectors.ready;
  const bool hasOrderedAll = variant.vectors.ordered && (variant.pairedQuads.ordered || !faster.paired);
  plan.load = hasOrderedAll || !device_.fastPaths() ? nullptr : &variant.load;
}

void StageProgram::orderIfDue(HotKernel& hot, uint32_t load, const SlotLayout& varyings, const FragmentKey& key) const {
  const bool isDue = load >= kVectorsWorthAKernel || device_.settings().debug(Debug::HotVariants);
  if (!isDue || hot.ordered || hot.ordered.exchange(true)) return;
  errands_.post([this, &hot, varyings, key] {
    hot.owned = compileFragments(varyings, key);
    hot.ready = hot.owned.get();
  });
}

}  // namespace pumice::rast
