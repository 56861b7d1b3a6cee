// Each descriptor has a ticket, by which the checker tells whether it was written and whether its resource is still
// there: see check/lifetimes.hpp. Nothing else reads it.
#pragma once

#include <cstdint>

namespace pumice::rast {

inline constexpr uint32_t kNeverWritten = 0;
/// Of a descriptor that is valid for good, as a null one is, and of all while the checker is off.
inline constexpr uint32_t kUntracked = 1;

}  // namespace pumice::rast
