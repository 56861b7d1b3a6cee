// Checks the rules of opcodes.def and function.hpp. Any bytes are safe to check, so this also guards cached IR.
#pragma once

#include "compiler/ir/function.hpp"

namespace pumice::ir {

/// Throws an Error that names the first instruction to break a rule of structure, dominance or type. The types of
/// linear IR are not checked.
void validate(const Function& function);

/// As `validate`, for a function that has been linearised. One with no vector in it shows no sign of that.
void validateLinear(const Function& function);

/// As `validate`, and the function must be in SSA form.
void validateSsa(const Function& function);

/// Whether it has an opcode or a type that occurs in linear IR alone.
bool isLinear(const Function& function);

}  // namespace pumice::ir
