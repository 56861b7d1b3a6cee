// A profile as tables for people. docs/profiler.md explains them.
#pragma once

#include <string>

#include "rasterizer/watch/profiler.hpp"

namespace pumice::rast {

/// With the counts of all origins. Empty if nothing was drawn, dispatched or seen.
std::string describeProfile(const Profile& profile);

}  // namespace pumice::rast
