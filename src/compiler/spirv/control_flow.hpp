// Structured control flow and calls. A function is translated anew at each call, block by block from its entry, so
// whatever a constant condition rules out is never seen.
#pragma once

#include "compiler/spirv/context.hpp"

namespace pumice::spirv {

/// Inlines a function here, and gives its result.
Item inlineCall(Context& c, uint32_t function, std::span<const Id> arguments);

}  // namespace pumice::spirv
