#pragma once

#include "compiler/ir/function.hpp"
#include "util/function_ref.hpp"

namespace pumice::test {

/// Removes and simplifies instructions for as long as the function stays valid and `stillFails` holds.
ir::Function shrink(ir::Function function, FunctionRef<bool(const ir::Function&)> stillFails);

}  // namespace pumice::test
