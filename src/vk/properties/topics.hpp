// The parts of describeDevice, a file each.
#pragma once

#include "vk/tables/capabilities.gen.hpp"

namespace pumice::vk {

inline constexpr uint32_t kUnlimited = UINT32_MAX;

void describeResources(Properties& p);
void describeDescriptors(Properties& p);
void describeShaders(Properties& p, uint32_t lanes);
void describeGraphics(Properties& p);

}  // namespace pumice::vk
