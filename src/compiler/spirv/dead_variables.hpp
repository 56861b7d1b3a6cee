// Dead built-ins and variables are removed. Before translation, a global that no reachable block names is never
// declared. After optimisation, the reflection keeps only the descriptors, inputs and outputs that the IR still has, so
// that the rest are never read, fetched or interpolated.
#pragma once

#include "compiler/spirv/context.hpp"
#include "compiler/spirv/used_functions.hpp"

namespace pumice::spirv {

/// Declares and initialises the globals that are alive.
void declareLiveVariables(Context& c, const Usage& usage);

/// Removes each Output whose slot the shader never writes.
void removeUnwrittenOutputs(const Context& c, ir::Function& function);

/// Removes the descriptors that the shader's function does not use, and renumbers the others.
void removeUnusedDescriptors(Shader& shader);

/// Lists the entry point's variables with whether they are used. A module with one entry point lists all it has.
std::vector<VariableReport> reportVariables(const Context& c);

}  // namespace pumice::spirv
