#include "compiler/spirv/translate.hpp"

#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/cooperative_matrix.hpp"
#include "compiler/spirv/memory_order.hpp"
#include "compiler/spirv/ray_stages.hpp"
#include "compiler/spirv/stage_io.hpp"

namespace pumice::spirv {
namespace {

uint32_t streamOf(Context& c, Instruction inst) {
  c.require(kEmitsVertices);
  const uint64_t stream = inst.size() > 1 ? c.constantValue(inst[1]) : 0;
  if (stream >= kMaxStreams) fail("there is no stream ", stream);
  return static_cast<uint32_t>(stream);
}

Item readClock(Context& c, Instruction inst) {
  const U64 time(c.b, c.b.emit(ir::Op::Clock, ir::Type::I64));
  if (c.type(inst[1]).scalars == 1) return generate(c, inst, [&](uint32_t) { return time; });
  return generate(c, inst, [&](uint32_t i) { return i == 0 ? low32(time) : high32(time); });
}

Item translateOther(Context& c, Instruction inst) {
  switch (inst.op()) {
    case spv::OpLine:
    case spv::OpNoLine: c.sources.see(inst); break;
    case spv::OpNop:
    case spv::OpSelectionMerge:
    case spv::OpLoopMerge:
    case spv::OpAssumeTrueKHR:
    case spv::OpExtInstWithForwardRefsKHR: break;  // It is only ever non-semantic.
    case spv::OpUndef:
      if (c.type(inst[1]).scalars > kMaxScalars) break;
      return c.sites ? unwrittenValue(c, c.type(inst[1]), inst[2]) : c.zero(c.type(inst[1]));
    case spv::OpCooperativeMatrixLengthKHR:
      return generate(c, inst, [&](uint32_t) { return U32(cooperativeLength(c, c.type(inst[3]).definition)); });
    case spv::OpExpectKHR: return c.item(inst[3]);
    case spv::OpExtInst: {
      const IdKind set = c.module.info(inst[3]).kind;
      if (set == IdKind::GlslSet) return translateGlsl(c, inst);
      if (!isNonSemantic(set)) fail("its instruction set is not supported");
      c.sources.see(inst);
      if (c.sites) translatePrint(c, inst);
      break;
    }
    case spv::OpControlBarrier: {
      // The lanes of a vector are always in step, so a subgroup's barrier has nothing to wait for.
      const bool waits = c.constantValue(inst[1]) == spv::ScopeWorkgroup;
      c.shader.interface.observes.subgroup |= !waits;
      const ir::MemoryOrder order = memoryOrderOf(c, inst[2], inst[3]);
      if (c.sites) watchBarrier(c, order, waits);
      c.b.emit(waits ? ir::Op::Barrier : ir::Op::Fence, ir::Type::Void, {}, order.encode());
      break;
    }
    case spv::OpMemoryBarrier: {
      const ir::MemoryOrder order = memoryOrderOf(c, inst[1], inst[2]);
      if (c.sites) watchFence(c, order);
      c.b.emit(ir::Op::Fence, ir::Type::Void, {}, order.encode());
      break;
    }
    // Fragments that overlap never run at the same time, so all that is left is to keep accesses where they are.
    case spv::OpBeginInvocationInterlockEXT:
    case spv::OpEndInvocationInterlockEXT: {
      const ir::MemoryOrder order(ir::Scope::Invocation, ir::Ordering::AcquireRelease,
                                  ir::kBufferMemory | ir::kImageMemory);
      c.b.emit(ir::Op::Fence, ir::Type::Void, {}, order.encode());
      break;
    }
    case spv::OpEmitVertex:
    case spv::OpEmitStreamVertex: {
      const uint32_t stream = streamOf(c, inst);
      emitOutputs(c, stream);
      c.b.emit(ir::Op::EmitVertex, ir::Type::Void, {}, stream);
      break;
    }
    case spv::OpEndPrimitive:
    case spv::OpEndStreamPrimitive: c.b.emit(ir::Op::EndPrimitive, ir::Type::Void, {}, streamOf(c, inst)); break;
    case spv::OpSetMeshOutputsEXT: emitMeshCounts(c, inst); break;
    case spv::OpDemoteToHelperInvocation:
      c.require(kShadesFragments);
      c.lastDemote = c.b.emit(ir::Op::Demote, ir::Type::Void);
      break;
    case spv::OpIsHelperInvocationEXT: return generate(c, inst, [&](uint32_t) { return isHelper(c); });
    case spv::OpReadClockKHR: return readClock(c, inst);
    case spv::OpTraceNV:
    case spv::OpTraceRayKHR:
    case spv::OpExecuteCallableKHR:
    case spv::OpReportIntersectionKHR: return translateShaderCall(c, inst);
    default: unsupported();
  }
  return {};
}

}  // namespace

Item translate(Context& c, Instruction inst) {
  switch (inst.grammar().family) {
    case Family::Arithmetic:
    case Family::Bit:
    case Family::Relational: return translateArithmetic(c, inst);
    case Family::Atomic: return translateAtomic(c, inst);
    case Family::Composite: return translateComposite(c, inst);
    case Family::Conversion: return translateConversion(c, inst);
    case Family::Derivative: return translateDerivative(c, inst);
    case Family::Image: return translateImage(c, inst);
    case Family::Memory: return translateMemory(c, inst);
    case Family::RayQuery: return translateRayQuery(c, inst);
    case Family::Subgroup: return translateSubgroup(c, inst);
    default: return translateOther(c, inst);
  }
}

bool isFoldable(Instruction inst) {
  const Family family = inst.grammar().family;
  return family == Family::Arithmetic || family == Family::Bit || family == Family::Relational ||
         family == Family::Composite || family == Family::Conversion || inst.op() == spv::OpCooperativeMatrixLengthKHR;
}

}  // namespace pumice::spirv
