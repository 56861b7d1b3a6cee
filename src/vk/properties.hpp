#pragma once

#include "util/settings.hpp"
#include "vk/tables/capabilities.gen.hpp"

namespace pumice::vk {

/// Every property and limit that the physical device reports.
Properties describeDevice(const Settings& settings);

}  // namespace pumice::vk
