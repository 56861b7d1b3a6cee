// The IR as text, for dumps and tests.
#pragma once

#include <string>
#include <string_view>

#include "compiler/ir/function.hpp"

namespace pumice::ir {

std::string print(const Function& function);

/// Reads what `print` writes, without simplifying it. Throws an Error that names the line.
Function parse(std::string_view text);

}  // namespace pumice::ir
