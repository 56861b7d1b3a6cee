#include "rasterizer/draw/stage_program.hpp"

#include <bit>
#include <cassert>

#include "rasterizer/device/device.hpp"
#include "rasterizer/device/shared_kernels.hpp"
#include "util/error.hpp"

namespace pumice::rast {
namespace {

using spirv::Stage;

uint32_t stampBytesOf(const void* work) { return static_cast<const FragmentWork*>(work)->stampBytes; }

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
                         key.interleaving.options(key.packed ? "fragment_quads" : "fragment_vectors"));
}

StageProgram::FragmentVariant::FragmentVariant(const StageProgram& owner, const SlotLayout& layout,
                                               const FragmentKey& general)
    : program(owner),
      varyings(layout),
      key(general),
      quads(program.compileFragments(varyings, key)),
      quadLoad([this](uint32_t level) {
        if (level == ShadingLoad::kWorthLockstep)
          program.errands_.post([this] { challenge(quads.get(), true, interleavedQuads); });
      }),
      vectorLoad([this](uint32_t level) {
        program.errands_.post([this, level] {
          if (!vectors.owned) compileVectors();
          if (level == ShadingLoad::kWorthLockstep) challenge(vectors.ready, false, interleavedVectors);
        });
      }) {
  if (!program.device_.fastPaths() || !program.device_.settings().debug(Debug::HotVariants)) return;
  quadLoad.add(ShadingLoad::kWorthLockstep);
  vectorLoad.add(ShadingLoad::kWorthLockstep);
}

void StageProgram::FragmentVariant::compileVectors() {
  FragmentKey whole = key;
  whole.packed = false;
  vectors.publish(program.compileFragments(varyings, whole));
}

void StageProgram::FragmentVariant::challenge(const backend::Kernel* holder, bool packed, Hot<Contest>& contest) const {
  // Interleaving vectors is exact unless they count samples, or have side effects whose order could change.
  if (!program.device_.target().lockstepMayPay || key.tests.countsSamples || program.shader_->interface.usesStores)
    return;
  std::vector<std::unique_ptr<backend::Kernel>> kernels;
  for (const Interleaving interleaving : Interleaving::candidates(true, true)) {
    FragmentKey hot = key;
    hot.packed = packed;
    hot.interleaving = interleaving;
    kernels.push_back(program.compileFragments(varyings, hot));
  }
  contest.publish(std::make_unique<Contest>(program.device_, *holder, std::move(kernels), stampBytesOf));
}

void StageProgram::chooseFragmentKernels(const NamedLink& link, const FragmentKey& key, FragmentPlan& plan) const {
  assert(has(shader_->interface.stage, spirv::kShadesFragments) && key.packed && key.interleaving == Interleaving());
  const FragmentVariant& variant = fragmentVariants_.get(
      {link.name, key}, [&] { return std::make_unique<FragmentVariant>(*this, link.link->inputs, key); });
  const auto bestOf = [](const Contest* contest, const backend::Kernel* plain) {
    return contest != nullptr ? &contest->best() : plain;
  };
  plan.shadeQuads = bestOf(variant.interleavedQuads.ready, variant.quads.get());
  plan.shadeVectors = bestOf(variant.interleavedVectors.ready, variant.vectors.ready);
  if (!device_.fastPaths()) return;
  plan.quadLoad = &variant.quadLoad;
  plan.vectorLoad = &variant.vectorLoad;
}

}  // namespace pumice::rast
