// Control flow in Graphviz's language.
#pragma once

#include <span>
#include <string>

#include "compiler/ir/function.hpp"
#include "compiler/spirv/describe.hpp"

namespace pumice::tool {

/// The basic blocks of optimised IR, with their instructions.
std::string graphOf(const ir::Function& function, std::string_view title);

/// The blocks of a module's functions, with the unreachable ones in grey.
std::string graphOf(std::span<const spirv::FunctionReport> functions, std::string_view title);

}  // namespace pumice::tool
