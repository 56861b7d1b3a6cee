// What the device says of itself. A limit that some code relies on is a constant beside that code, and gathered here.
#pragma once

#include "util/settings.hpp"
#include "vk/tables/capabilities.gen.hpp"

namespace pumice::vk {

/// Every property and limit that the physical device reports.
Properties describeDevice(const Settings& settings);

}  // namespace pumice::vk
