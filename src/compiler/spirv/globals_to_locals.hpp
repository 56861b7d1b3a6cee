// Globals become locals. Every call is inlined, so one function alone uses each private variable and each output
// that is not shared: they can be declared like its locals, which `passes::optimise` splits and promotes to SSA values.
#pragma once

#include <cstdint>

#include "compiler/ir/function.hpp"
#include "util/settings.hpp"

namespace pumice::spirv {

/// The flags of the Vars, or the Array, of a variable that each invocation has to itself.
inline uint8_t storageFlags(const Settings& settings) { return settings.debug(Debug::NoPromotion) ? ir::kInMemory : 0; }

}  // namespace pumice::spirv
