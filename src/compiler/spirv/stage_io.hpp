// A stage's inputs, outputs and built-ins: which slot each scalar has, and the intrinsics that move it.
#pragma once

#include "compiler/spirv/variables.hpp"

namespace pumice::spirv {

/// One scalar of an input or output variable.
struct IoScalar {
  const Type* type = nullptr;
  uint32_t slot = kNone;  ///< kNone if it is derived, or has no place.
  uint32_t builtIn = kNone;
  uint32_t word = 0;  ///< Within the built-in.
  uint32_t feedbackOffset = kNone;
  uint8_t feedbackBuffer = 0;
  uint8_t stream = 0;
  bool isWritten = false;

  uint32_t words() const { return type->bits == 64 ? 2 : 1; }
};

/// Fills in `io` and `isPerVertex`, and what the Interface says of the slots.
void assignSlots(Context& c, Variable& variable);

U32 readSlot(Context& c, uint32_t slot);
Operand readIo(Context& c, const Variable& variable, uint32_t position, U32 vertex);
void writeIo(Context& c, const Variable& variable, uint32_t position, U32 vertex, const Operand& value);
/// The InterpolateAt instructions: `op` is the intrinsic, and `where` its operands.
Item interpolate(Context& c, Id pointer, ir::Op op, std::span<const ir::Value> where);
/// Hands the outputs of a stream to the stage.
void emitOutputs(Context& c, uint32_t stream);

/// The counts of OpSetMeshOutputsEXT or OpEmitMeshTasksEXT, which the first invocation of a workgroup gives.
void emitMeshCounts(Context& c, Instruction inst);

Bool isHelper(Context& c);
/// The four bits of a ballot for this lane's quad: lane 6 gets bits 4 to 7.
inline U32 quadBits(Context& c, U32 ballot) { return ballot >> (laneId(c.b) & ~3U) & 15; }
uint32_t workgroupInvocations(const Context& c);

}  // namespace pumice::spirv
