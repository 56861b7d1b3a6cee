// The cheap way to write a pass that only moves or drops instructions: it lists those that stay, in their new order.
#pragma once

#include <span>

#include "compiler/ir/function.hpp"

namespace pumice::ir {

/// The listed instructions of `function`, unchanged but for their numbers. Each must follow its operands.
Function reorder(const Function& function, std::span<const Value> order);

/// How often each value is an operand.
std::vector<uint32_t> countUses(const Function& function);

}  // namespace pumice::ir
