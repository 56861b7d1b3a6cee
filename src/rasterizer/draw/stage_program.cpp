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
                         {.name = key.packed ? "fragment_quads" : "fragment_vectors",
                          .fibers = key.paired ? 2U : 1U,
                          .lockstep = key.paired});
}

void StageProgram::chooseFragmentKernels(const NamedLink& link, const FragmentKey& key, FragmentPlan& plan) const {
  assert(has(shader_->interface.stage, spirv::kShadesFragments) && key.packed && !key.paired);
  const SlotLayout& varyings = link.link->inputs;
  const FragmentVariant& variant = fragmentVariants_.get({link.name, key}, [&] {
    auto built = std::make_unique<FragmentVariant>();
    built->quads = compileFragments(varyings, key);
    return built;
  });

  const auto hasShaded = [&](const std::atomic<uint32_t>& vectors, uint32_t enough) {
    return vectors.load(std::memory_order_relaxed) >= enough || device_.settings().debug(Debug::HotVariants);
  };
  FragmentKey vectorKey = key;
  vectorKey.packed = false;
  orderIf(hasShaded(variant.load.whole, kVectorsWorthAKernel), variant.vectors, varyings,
          [this, vectorKey](const SlotLayout& layout) { return compileFragments(layout, vectorKey); });

  // Two vectors in lockstep are exact unless they count samples, or have side effects whose order could change.
  const bool mayPair = device_.target().lockstepMayPay && !key.tests.countsSamples && !shader_->interface.usesStores;
  const auto bestOf = [&](const backend::Kernel* plain, FragmentKey paired, const std::atomic<uint32_t>& load,
                          Hot<Contest>& hot) {
    paired.paired = true;
    orderIf(mayPair && plain != nullptr && hasShaded(load, ShadingLoad::kEnough), hot, varyings,
            [this, plain, paired](const SlotLayout& layout) {
              return std::make_unique<Contest>(device_, *plain, compileFragments(layout, paired), stampBytesOf);
            });
    const Contest* const contest = hot.ready;
    return contest != nullptr ? &contest->best() : plain;
  };
  plan.shadeQuads = bestOf(variant.quads.get(), key, variant.load.packed, variant.pairedQuads);
  plan.shadeVectors = bestOf(variant.vectors.ready, vectorKey, variant.load.whole, variant.pairedVectors);
  plan.load = &variant.load;
}

template <typename Kernel, typename Compile>
void StageProgram::orderIf(bool isDue, Hot<Kernel>& hot, const SlotLayout& varyings, const Compile& compile) const {
  if (!isDue || !device_.fastPaths() || hot.ordered || hot.ordered.exchange(true)) return;
  errands_.post([&hot, varyings, compile] {
    hot.owned = compile(varyings);
    hot.ready = hot.owned.get();
  });
}

}  // namespace pumice::rast
