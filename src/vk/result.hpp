// Failures travel as exceptions, and become a VkResult at the entry point.
#pragma once

#include <vulkan/vulkan_core.h>

#include <exception>

namespace pumice::vk {

/// A failure that Vulkan has a code for, and so needs no message.
struct ResultError : std::exception {
  explicit ResultError(VkResult code) : result(code) {}
  VkResult result;
};

[[noreturn]] void failWith(VkResult result);

/// For a catch block: the code for the exception in flight. One with a message is logged, and gives `fallback`.
VkResult resultOfException(VkResult fallback = VK_ERROR_UNKNOWN) noexcept;

}  // namespace pumice::vk
