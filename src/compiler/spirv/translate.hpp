// The translation of single instructions: one function, and one file, for each family. Each gives the result, or an
// empty Item for an instruction without one.
#pragma once

#include "compiler/spirv/context.hpp"

namespace pumice::spirv {

/// Any instruction inside a block but control flow, calls and phis.
Item translate(Context& c, Instruction inst);
/// Whether constant operands make the result a constant.
bool isFoldable(Instruction inst);

Item translateArithmetic(Context& c, Instruction inst);
Item translateAtomic(Context& c, Instruction inst);
Item translateComposite(Context& c, Instruction inst);
Item translateConstant(Context& c, Instruction inst);
Item translateConversion(Context& c, Instruction inst);
Item translateDerivative(Context& c, Instruction inst);
Item translateGlsl(Context& c, Instruction inst);
Item translateImage(Context& c, Instruction inst);
Item translateMemory(Context& c, Instruction inst);
Item translateRayQuery(Context& c, Instruction inst);
Item translateSubgroup(Context& c, Instruction inst);

}  // namespace pumice::spirv
