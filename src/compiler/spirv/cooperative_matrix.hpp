// Cooperative matrices. A subgroup is one vector, so a matrix is a list of vectors: its rows, each cut into pieces of
// one element a lane. To one invocation it is an ordinary SPIR-V vector, and all that works on components alone needs
// no code here.
#pragma once

#include "compiler/spirv/pointers.hpp"

namespace pumice::spirv {

inline bool isCooperativeMatrix(const Type& type) { return type.definition.op() == spv::OpTypeCooperativeMatrixKHR; }

/// How many elements each invocation holds. It fails unless the type is a matrix of a size that lanes can share.
uint32_t cooperativeLength(Context& c, Instruction type);

/// `first` is where the instruction's pointer points.
Item loadMatrix(Context& c, Instruction inst, const Deref& first);
void storeMatrix(Context& c, Instruction inst, const Deref& first);
Item multiplyAddMatrices(Context& c, Instruction inst);

}  // namespace pumice::spirv
