// The part of validation that looks at one instruction alone.
#pragma once

#include "compiler/ir/function.hpp"

namespace pumice::ir {

/// Whether an instruction's type, operand types and immediate suit its opcode, in IR that is not linear. Its operands
/// must exist, and be as many as the opcode's row says.
bool isWellTyped(const Function& function, Value value);

}  // namespace pumice::ir
