// The SPIR-V capabilities that the compiler has. A module may declare others, since what its entry point does not reach
// is never translated. They are named only when something fails, as its likely cause.
#pragma once

#include <span>
#include <string>

#include "compiler/spirv/instruction.hpp"

namespace pumice::spirv {

/// Takes a module's OpCapability and OpExtension instructions. Gives a clause for the start of an error's message,
/// which is empty if no capability is missing.
std::string describeMissingCapabilities(std::span<const Instruction> declarations);

}  // namespace pumice::spirv
