// Deferred operations. The driver has threads of its own for builds and compiles, so it defers nothing: a command is
// done when it returns.
#pragma once

#include "vk/object.hpp"

namespace pumice::vk {

struct DeferredOperation : Object {};

/// What a command returns once it has done the work that it was allowed to defer.
inline VkResult notDeferred(const DeferredOperation* operation) {
  return operation != nullptr ? VK_OPERATION_NOT_DEFERRED_KHR : VK_SUCCESS;
}

}  // namespace pumice::vk
