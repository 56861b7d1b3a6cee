#include "rasterizer/draw/stage_program.hpp"

#include <bit>
#include <cassert>

#include "rasterizer/device/device.hpp"
#include "rasterizer/device/shared_kernels.hpp"
#include "rasterizer/geometry/mesh_kernels.hpp"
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
  const auto compile = [&](ir::Function function, const char* name, uint32_t fibers = 1) {
    return device_.compile(std::move(function), {.name = name, .fibers = fibers, .shader = shader_->key});
  };
  switch (shader_->interface.stage) {
    case Stage::Vertex: return compile(buildVertexKernel(source, key, link.outputs), "vertex");
    case Stage::TessControl:
      return compile(buildControlKernel(source, link.inputs, link.patches), "control",
                     controlFibers(link.patches, source.lanes));
    case Stage::TessEvaluation: return compile(buildEvaluationKernel(source, link.patches, link.outputs), "evaluation");
    case Stage::Geometry: return compile(buildGeometryKernel(source, link.inputs, link.outputs), "geometry");
    case Stage::Task:
      return compile(buildTaskKernel(source), "task", workgroupFibers(shader_->interface, source.lanes));
    case Stage::Mesh:
      return compile(buildMeshKernel(source, link.outputs), "mesh", workgroupFibers(shader_->interface, source.lanes));
    default: fail("a ", nameOf(shader_->interface.stage), " shader makes no primitives");
  }
}

std::unique_ptr<backend::Kernel> StageProgram::compileFragments(const SlotLayout& varyings,
                                                                const FragmentKey& key) const {
  hasKernels_ = true;
  backend::KernelOptions options = key.interleaving.options(key.packed ? "fragment_quads" : "fragment_vectors");
  options.shader = shader_->key;
  return device_.compile(buildFragmentKernel(*shader_, resources_, varyings, key, device_.lanes()), options);
}

StageProgram::FragmentVariant::FragmentVariant(const StageProgram& owner, const SlotLayout& layout,
                                               const FragmentKey& general)
    : program(owner),
      varyings(layout),
      key(general),
      quadLoad([this](uint32_t level) {
        if (quads.best() == nullptr || level == ShadingLoad::kWorthLockstep)
          program.errands_.post([this, level] { promote(true, level); });
      }),
      vectorLoad([this](uint32_t level) { program.errands_.post([this, level] { promote(false, level); }); }) {
  if (!program.device_.fastPaths() || !program.device_.settings().debug(Debug::HotVariants)) return;
  quadLoad.add(ShadingLoad::kWorthLockstep);
  if (!key.coarse) vectorLoad.add(ShadingLoad::kWorthLockstep);
}

const backend::Kernel& StageProgram::FragmentVariant::plain(bool packed) const {
  Hot<backend::Kernel>& kernel = (packed ? quads : vectors).plain;
  if (const backend::Kernel* ready = kernel.ready) return *ready;
  FragmentKey wanted = key;
  wanted.packed = packed;
  const std::lock_guard lock(compiling);
  if (!kernel.owned) kernel.publish(program.compileFragments(varyings, wanted));
  return *kernel.owned;
}

void StageProgram::FragmentVariant::promote(bool packed, uint32_t level) {
  const backend::Kernel& holder = plain(packed);
  // Interleaving vectors is exact unless they count samples, or have side effects whose order could change.
  if (level != ShadingLoad::kWorthLockstep || !program.device_.target().lockstepMayPay || key.tests.countsSamples ||
      program.shader_->interface.usesStores)
    return;
  FragmentKey hot = key;
  hot.packed = packed;
  std::vector<std::unique_ptr<backend::Kernel>> challengers;
  for (const Interleaving interleaving : Interleaving::candidates(program.shader_->function, true, true)) {
    hot.interleaving = interleaving;
    challengers.push_back(program.compileFragments(varyings, hot));
  }
  (packed ? quads : vectors)
      .contest.publish(std::make_unique<Contest>(program.device_, holder, std::move(challengers), stampBytesOf));
}

const StageProgram::FragmentVariant& StageProgram::fragmentVariant(const NamedLink& link,
                                                                   const FragmentKey& key) const {
  return fragmentVariants_.get({link.name, key},
                               [&] { return std::make_unique<FragmentVariant>(*this, link.link->inputs, key); });
}

void StageProgram::chooseFragmentKernels(const NamedLink& link, FragmentStrategy& strategy) const {
  const FragmentKey& key = strategy.shading;
  FragmentPlan& plan = strategy.plan;
  assert(has(shader_->interface.stage, spirv::kShadesFragments) && key.packed && key.interleaving == Interleaving());
  const FragmentVariant& variant = fragmentVariant(link, key);
  const auto bestForQuads = [&](const FragmentVariant& own) {
    if (const backend::Kernel* const kernel = own.quads.best()) return kernel;
    FragmentKey first = own.key;
    first.resources = resources_.standInFor(key.resources, strategy.hasSmallTarget).value_or(key.resources);
    return &fragmentVariant(link, first).plain(true);
  };
  plan.shadeQuads = bestForQuads(variant);
  plan.shadeVectors = variant.vectors.best();
  if (plan.rates) {
    FragmentKey coarseKey = key;
    coarseKey.coarse = true;
    const FragmentVariant& coarse = fragmentVariant(link, coarseKey);
    plan.shadeCoarse = bestForQuads(coarse);
    plan.coarseLoad = &coarse.quadLoad;
  }
  if (!device_.fastPaths()) return;
  plan.quadLoad = &variant.quadLoad;
  plan.vectorLoad = &variant.vectorLoad;
}

}  // namespace pumice::rast
