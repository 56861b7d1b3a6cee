// Constant arrays become memory. GLSL compilers copy a constant array to a variable in order to index it, and without
// this each invocation would fill its own copy, even on every round of a loop.
//
// It is exact for an Array that is filled with constants before any read, and that no later store changes.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/ir/function.hpp"

namespace pumice::spirv {

/// Replaces each Array of words that holds the same constants at every load by a stretch of `tables`.
void extractConstantTables(ir::Function& function, std::vector<uint32_t>& tables);

}  // namespace pumice::spirv
