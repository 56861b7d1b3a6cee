#include "compiler/cache/validate_shader.hpp"

#include <algorithm>

#include "compiler/ir/text/text.hpp"
#include "compiler/ir/text/validate.hpp"
#include "compiler/spirv/image_op.hpp"
#include "compiler/spirv/limits.hpp"
#include "compiler/spirv/ray_interface.hpp"
#include "compiler/spirv/ray_query.hpp"
#include "util/error.hpp"
#include "util/unaligned.hpp"

namespace pumice::cache {
namespace {

using ir::Op;
using spirv::DescriptorKind;

/// A bool whose byte is neither 0 nor 1 may act as true and false at once.
template <typename... Bools>
bool areBools(const Bools&... values) {
  return ((read<uint8_t>(reinterpret_cast<const std::byte*>(&values)) <= 1) && ...);
}

bool namesBuffer(const spirv::Shader& shader, uint64_t index) {
  return index < shader.descriptors.size() && shader.descriptors[index].kind <= DescriptorKind::StorageBuffer;
}

bool namesImageOrSampler(const spirv::Shader& shader, uint64_t index) {
  return index < shader.descriptors.size() && !namesBuffer(shader, index);
}

bool isValid(const spirv::Shader& shader, spirv::ImageOp op) {
  return namesImageOrSampler(shader, op.image) && namesImageOrSampler(shader, op.sampler) &&
         op.action <= spirv::ImageAction::QueryLod && op.atomic <= ir::AtomicOp::CompareExchange &&
         op.dim <= spirv::ImageDim::kAttachment && op.order.isValid();
}

bool isValidCheck(const spirv::Shader& shader, ir::Value value) {
  const auto op = spirv::CheckOp::decode(shader.function[value].imm);
  if (op.site >= shader.checks.sites.size()) return false;
  const spirv::Site& site = shader.checks.sites[op.site];
  if (site.role >= spirv::Role::Use || site.action > spirv::Action::Acquire) return false;
  if (spirv::isWorkgroupEvent(site.role) && !has(shader.interface.stage, spirv::kHasWorkgroups)) return false;
  if (takesDescriptor(site.role) && op.descriptor >= shader.descriptors.size()) return false;
  if (site.role == spirv::Role::TexelAccess && !namesImageOrSampler(shader, op.descriptor)) return false;
  const spirv::Place& place = site.place;
  const spirv::Text last = std::max(
      {site.variable, site.detail, place.file, place.source, place.function, place.callers, place.instruction});
  std::string types;
  for (const ir::Value arg : shader.function.args(value)) {
    const ir::Type type = shader.function[arg].type;
    types += type == ir::Type::Bool ? 'b' : type == ir::Type::I64 ? 'p' : 'w';
  }
  return last < shader.checks.texts.size() && types == signatureOf(site, shader.checks) &&
         shader.function[value].type == (site.role == spirv::Role::Address ? ir::Type::Bool : ir::Type::Void);
}

bool belongs(const spirv::Shader& shader, const ir::Inst& inst) {
  const spirv::Interface& interface = shader.interface;
  if (ir::takesSlot(inst.op) && inst.imm >= spirv::slot::kCount) return false;
  switch (inst.op) {
    case Op::Constants:
    case Op::Work:
    case Op::Fiber:
    case Op::Unwritten:
    case Op::Call: return false;
    case Op::Input: return interface.inputs[inst.imm] && !has(interface.stage, spirv::kInRayPipeline);
    case Op::Output: return interface.outputs[inst.imm] && !has(interface.stage, spirv::kInRayPipeline);
    case Op::InputAtCentroid:
    case Op::InputAtSample:
    case Op::InputAtOffset:
    case Op::Demote:
    case Op::IsHelper: return has(interface.stage, spirv::kShadesFragments);
    case Op::ReadOutput: return has(interface.stage, spirv::kArrayedOutputs);
    case Op::EmitVertex:
    case Op::EndPrimitive: return has(interface.stage, spirv::kEmitsVertices) && inst.imm < spirv::kMaxStreams;
    case Op::SharedMemory: return has(interface.stage, spirv::kHasWorkgroups);
    case Op::RayInput: return has(interface.stage, spirv::kInRayPipeline) && inst.imm < spirv::ray_input::kCount;
    case Op::ReadPayload:
    case Op::WritePayload:
      return has(interface.stage, spirv::kInRayPipeline) && spirv::PayloadWord::decode(inst.imm).isValid();
    case Op::ShaderRecord: return has(interface.stage, spirv::kInRayPipeline);
    case Op::TraceRay:
    case Op::ExecuteCallable: return has(interface.stage, spirv::kCallsShaders);
    case Op::ReportIntersection: return interface.stage == spirv::Stage::Intersection;
    case Op::JudgeHit:
      return interface.stage == spirv::Stage::AnyHit && inst.imm <= static_cast<uint64_t>(spirv::Verdict::EndsSearch);
    case Op::TaskPayload:
      return has(interface.stage, spirv::kLaunchesMeshes) || has(interface.stage, spirv::kMakesMeshes);
    case Op::Tables: return shader.tables.size() * sizeof(uint32_t) > size_t{2} * ir::kOverread;
    case Op::Buffer: return namesBuffer(shader, inst.imm);
    case Op::Traverse: return inst.argCount == spirv::kQueryWords && inst.imm == spirv::kTraversedWords;
    case Op::ImageRead:
    case Op::ImageWrite:
      return inst.argCount == spirv::kImageOperandCount && isValid(shader, spirv::ImageOp::decode(inst.imm));
    default: return true;
  }
}

bool hasValidReflection(const spirv::Shader& shader) {
  const spirv::Interface& interface = shader.interface;
  bool valid =
      interface.inputPrimitive <= spirv::Primitive::Quads && interface.outputPrimitive <= spirv::Primitive::Quads &&
      interface.spacing <= spirv::Spacing::FractionalOdd && interface.winding <= spirv::Winding::CounterClockwise &&
      interface.depthPromise <= spirv::DepthPromise::Unchanged;
  valid &= areBools(interface.usesPushConstants, interface.usesDiscard, interface.usesStores, interface.usesBarriers,
                    interface.earlyFragmentTests, interface.postDepthCoverage, interface.perSample, interface.pointMode,
                    interface.quadsAreSquares, interface.interlocks);
  const auto& [quad, subgroup, workgroup, helpers, progress] = interface.observes;
  valid &= areBools(quad, subgroup, workgroup, helpers, progress);
  for (const uint8_t stream : interface.stream) valid &= stream < spirv::kMaxStreams;
  for (const spirv::Descriptor& descriptor : shader.descriptors)
    valid &= descriptor.kind <= DescriptorKind::InputAttachment && areBools(descriptor.isArray);
  for (const spirv::FeedbackWord& word : shader.feedback) {
    valid &=
        word.slot < spirv::slot::kCount && word.buffer < spirv::kMaxFeedbackBuffers && word.stream < spirv::kMaxStreams;
  }
  return valid;
}

}  // namespace

void validateShader(const spirv::Shader& shader) {
  if (!hasValidReflection(shader)) fail("its reflection is out of range");
  ir::validate(shader.function);
  spirv::checkLimits(shader);
  if (ir::isLinear(shader.function)) fail("it holds linear IR");
  for (ir::Value value = 0; value < shader.function.size(); ++value) {
    const ir::Inst& inst = shader.function[value];
    if (inst.op == Op::Check ? !isValidCheck(shader, value) : !belongs(shader, inst))
      fail("`", ir::print(shader.function, value), "` does not fit its shader");
  }
}

}  // namespace pumice::cache
