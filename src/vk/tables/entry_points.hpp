// Finds commands by name. What it returns catches every exception, so none reaches the application.
#pragma once

#include "vk/tables/api.gen.hpp"

namespace pumice::vk {

/// Without an instance, only the global commands are found.
PFN_vkVoidFunction findInstanceCommand(const Instance* instance, const char* name);
PFN_vkVoidFunction findPhysicalDeviceCommand(const Instance& instance, const char* name);

}  // namespace pumice::vk
