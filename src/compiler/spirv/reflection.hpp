// Fills in a Shader's Interface: from the entry point's declarations, and from what its optimised IR still does.
#pragma once

#include "compiler/spirv/context.hpp"

namespace pumice::spirv {

/// The execution modes and the workgroup size. Translation needs them.
void reflectDeclarations(Context& c);
void reflectFunction(Context& c);

}  // namespace pumice::spirv
