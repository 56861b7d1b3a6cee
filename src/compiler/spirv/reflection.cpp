#include "compiler/spirv/reflection.hpp"

#include <algorithm>

#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/image_op.hpp"
#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/stage_io.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;

void forEachMode(const Context& c, FunctionRef<void(const Annotation&)> visit) {
  c.module.forEachAnnotation(c.entry.function, [&](const Annotation& annotation) {
    if (annotation.decoration == Annotation::kExecutionMode) visit(annotation);
  });
}

void applyMode(Context& c, const Annotation& annotation) {
  Interface& to = c.shader.interface;
  const uint32_t mode = annotation.operand();
  switch (mode) {
    case spv::ExecutionModeLocalSize:
      to.workgroupSize = {annotation.operand(1), annotation.operand(2), annotation.operand(3)};
      break;
    case spv::ExecutionModeLocalSizeId:
      for (uint32_t axis = 0; axis < 3; ++axis) to.workgroupSize[axis] = c.constantValue(annotation.operand(1 + axis));
      break;
    case spv::ExecutionModeEarlyFragmentTests: to.earlyFragmentTests = true; break;
    case spv::ExecutionModePostDepthCoverage: to.postDepthCoverage = true; break;
    case spv::ExecutionModeDepthGreater: to.depthPromise = DepthPromise::Greater; break;
    case spv::ExecutionModeDepthLess: to.depthPromise = DepthPromise::Less; break;
    case spv::ExecutionModeDepthUnchanged: to.depthPromise = DepthPromise::Unchanged; break;
    case spv::ExecutionModeInvocations: to.invocations = annotation.operand(1); break;
    case spv::ExecutionModeOutputVertices: to.outputVertices = annotation.operand(1); break;
    case spv::ExecutionModeOutputPrimitivesEXT: to.outputPrimitives = annotation.operand(1); break;
    case spv::ExecutionModeInputPoints: to.inputPrimitive = Primitive::Points; break;
    case spv::ExecutionModeIsolines:
    case spv::ExecutionModeInputLines: to.inputPrimitive = Primitive::Lines; break;
    case spv::ExecutionModeInputLinesAdjacency: to.inputPrimitive = Primitive::LinesAdjacency; break;
    case spv::ExecutionModeTriangles: to.inputPrimitive = Primitive::Triangles; break;
    case spv::ExecutionModeInputTrianglesAdjacency: to.inputPrimitive = Primitive::TrianglesAdjacency; break;
    case spv::ExecutionModeQuads: to.inputPrimitive = Primitive::Quads; break;
    case spv::ExecutionModeOutputPoints: to.outputPrimitive = Primitive::Points; break;
    case spv::ExecutionModeOutputLinesEXT:
    case spv::ExecutionModeOutputLineStrip: to.outputPrimitive = Primitive::Lines; break;
    case spv::ExecutionModeOutputTrianglesEXT:
    case spv::ExecutionModeOutputTriangleStrip: to.outputPrimitive = Primitive::Triangles; break;
    case spv::ExecutionModeSpacingEqual: to.spacing = Spacing::Equal; break;
    case spv::ExecutionModeSpacingFractionalEven: to.spacing = Spacing::FractionalEven; break;
    case spv::ExecutionModeSpacingFractionalOdd: to.spacing = Spacing::FractionalOdd; break;
    case spv::ExecutionModeVertexOrderCw: to.winding = Winding::Clockwise; break;
    case spv::ExecutionModeVertexOrderCcw: to.winding = Winding::CounterClockwise; break;
    case spv::ExecutionModePointMode: to.pointMode = true; break;
    case spv::ExecutionModeDenormPreserve:
      if (annotation.operand(1) != 16) fail("only 16-bit floats keep their denormals");
      break;
    case spv::ExecutionModeSignedZeroInfNanPreserve: c.isStrict = true; break;
    case spv::ExecutionModeFPFastMathDefault: setFastMathDefault(c, annotation); break;
    case spv::ExecutionModeDerivativeGroupQuadsKHR: to.quadsAreSquares = true; [[fallthrough]];
    case spv::ExecutionModeDerivativeGroupLinearKHR: c.hasDerivatives = true; break;
    case spv::ExecutionModePixelInterlockOrderedEXT:
    case spv::ExecutionModePixelInterlockUnorderedEXT:
    case spv::ExecutionModeSampleInterlockOrderedEXT:
    case spv::ExecutionModeSampleInterlockUnorderedEXT: to.interlocks = true; break;
    // The lanes of a vector always reconverge, quads are always whole, and each has its own derivatives.
    case spv::ExecutionModeMaximallyReconvergesKHR:
    case spv::ExecutionModeQuadDerivativesKHR:
    case spv::ExecutionModeRequireFullQuadsKHR:
    case spv::ExecutionModeRoundingModeRTE:
    case spv::ExecutionModeOriginUpperLeft:
    case spv::ExecutionModeDepthReplacing:
    case spv::ExecutionModeStencilRefReplacingEXT:
    case spv::ExecutionModeSubgroupUniformControlFlowKHR: break;
    case spv::ExecutionModeXfb: c.capturesOutputs = true; break;
    default: fail("the execution mode ", nameOfExecutionMode(mode), " (", mode, ") is not supported");
  }
}

void reflectWorkgroupSize(Context& c) {
  auto& size = c.shader.interface.workgroupSize;
  const Id builtIn = c.module.workgroupSize();
  if (builtIn != 0 && c.module.info(builtIn).kind == IdKind::Constant) {
    for (uint32_t axis = 0; axis < 3; ++axis) size[axis] = asIndex(c.object(builtIn), axis).constant().value_or(0);
  }
}

/// Being in the interface is enough for such an input to count, however little of it the code reads.
bool asksForSampleShading(Context& c, Id variable) {
  const Instruction definition = c.module.definition(variable);
  if (definition[3] != spv::StorageClassInput) return false;
  bool asks = false;
  const auto check = [&](const Annotation& annotation) {
    const uint32_t builtIn = annotation.decoration == spv::DecorationBuiltIn ? annotation.operand() : kNone;
    asks |= annotation.decoration == spv::DecorationSample || builtIn == spv::BuiltInSampleId ||
            builtIn == spv::BuiltInSamplePosition;
  };
  c.module.forEachAnnotation(variable, check);
  c.module.forEachAnnotation(pointeeOf(c, c.type(definition[1])).innermost().id(), check);
  return asks;
}

void reflectInstruction(const ir::Inst& inst, Interface& to) {
  switch (inst.op) {
    case Op::Input:
    case Op::InputAtCentroid:
    case Op::InputAtSample:
    case Op::InputAtOffset: to.inputs.set(inst.imm); break;
    case Op::Output:
    case Op::ReadOutput: to.outputs.set(inst.imm); break;
    case Op::Demote: to.usesDiscard = true; break;
    case Op::IsHelper: to.observes.helpers = true; break;
    case Op::PushConstants: to.usesPushConstants = true; break;
    case Op::Barrier: to.usesBarriers = true; break;
    case Op::Store:
    case Op::Atomic: to.usesStores |= !ir::Access::decode(inst.imm).has(ir::kShared); break;
    case Op::ImageWrite: to.usesStores = true; break;
    case Op::ImageRead: {
      const ImageOp op = ImageOp::decode(inst.imm);
      to.observes.quad |= op.lod == LodMode::Implicit || op.lod == LodMode::Bias;
      break;
    }
    default: break;
  }
}

bool seesOtherThreads(const ir::Inst& inst) {
  switch (inst.op) {
    case Op::Atomic: return true;
    case Op::Load: return ir::Access::decode(inst.imm).has(ir::kVolatile);
    case Op::ImageRead: return ImageOp::decode(inst.imm).isVolatile;
    case Op::ImageWrite: return ImageOp::decode(inst.imm).action == ImageAction::Atomic;
    default: return false;
  }
}

bool mayWaitForOthers(const ir::Function& function) {
  ir::Value loopEnd = 0;
  for (ir::Value value = 0; value < function.size(); ++value) {
    if (function[value].op == Op::Loop) loopEnd = std::max(loopEnd, function.endOf(value));
    if (value < loopEnd && seesOtherThreads(function[value])) return true;
  }
  return false;
}

void reflectFeedback(Context& c) {
  for (const Variable* variable : c.variables) {
    for (const IoScalar& io : variable->io) {
      if (io.feedbackOffset == kNone || io.slot == kNone) continue;
      for (uint32_t word = 0; word < io.words(); ++word) {
        c.shader.feedback.push_back(
            {static_cast<uint16_t>(io.slot + word), io.feedbackBuffer, io.stream, io.feedbackOffset + 4 * word});
      }
    }
  }
}

}  // namespace

void reflectDeclarations(Context& c) {
  Interface& interface = c.shader.interface;
  interface.stage = c.options.stage;
  c.hasDerivatives = c.stageHas(kHasDerivatives);
  if (c.module.seesSubgroups()) interface.subgroupSize = static_cast<uint8_t>(c.options.subgroupSize);
  forEachMode(c, [&](const Annotation& annotation) {
    c.current = annotation.instruction;
    applyMode(c, annotation);
  });
  c.current = {};
  if (c.stageHas(kHasWorkgroups)) {
    reflectWorkgroupSize(c);
  } else {
    interface.workgroupSize = {1, 1, 1};
  }
  if (c.stageHas(kShadesFragments)) {
    for (const Id id : c.entry.interface) interface.perSample |= asksForSampleShading(c, id);
  }
}

void reflectFunction(Context& c) {
  Interface& interface = c.shader.interface;
  for (const ir::Inst& inst : c.shader.function.insts) reflectInstruction(inst, interface);
  interface.observes.workgroup = interface.usesBarriers || interface.sharedBytes != 0;
  interface.observes.progress = mayWaitForOthers(c.shader.function);
  if (c.sites) reflectChecks(c.shader);
  if (c.capturesOutputs) reflectFeedback(c);
}

}  // namespace pumice::spirv
