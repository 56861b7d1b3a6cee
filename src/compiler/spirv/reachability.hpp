// Reachability under specialization constants. A branch whose condition follows from constants has one successor, so
// the blocks behind the others are never translated, and the variables and functions that only they name are unused.
#pragma once

#include "compiler/spirv/context.hpp"

namespace pumice::spirv {

/// Visits each block of a function that control can reach from its entry.
void forEachReachableBlock(Context& c, uint32_t function, FunctionRef<void(const Block&)> visit);

/// The label that an OpBranchConditional or OpSwitch is certain to go to, or zero. Its operand must have a value.
Id onlySuccessor(Context& c, Instruction terminator);

/// Visits the literals of an OpSwitch, zero-extended from the selector's width, with their labels.
void forEachCase(Context& c, Instruction inst, FunctionRef<void(uint64_t, Id)> visit);

}  // namespace pumice::spirv
