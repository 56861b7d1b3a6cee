// What the rest of the driver needs of a swapchain.
#pragma once

#include <cstddef>

#include "vk/tables/api.gen.hpp"

namespace pumice::vk {

/// For an image that the application binds to one of a swapchain's.
std::byte* swapchainMemory(const Swapchain& swapchain, uint32_t image);

}  // namespace pumice::vk
