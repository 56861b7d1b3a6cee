// Vulkan's comparisons, for the depth and stencil tests and for samplers that compare.
#pragma once

#include <vulkan/vulkan_core.h>

#include "compiler/ir/values.hpp"

namespace pumice::rast {

/// `op` is a VkCompareOp, as keys hold it.
template <typename T>
ir::Bool compare(uint32_t op, T reference, T stored) {
  switch (op) {
    case VK_COMPARE_OP_NEVER: return false;
    case VK_COMPARE_OP_LESS: return reference < stored;
    case VK_COMPARE_OP_EQUAL: return reference == stored;
    case VK_COMPARE_OP_LESS_OR_EQUAL: return reference <= stored;
    case VK_COMPARE_OP_GREATER: return reference > stored;
    case VK_COMPARE_OP_NOT_EQUAL: return reference != stored;
    case VK_COMPARE_OP_GREATER_OR_EQUAL: return reference >= stored;
    default: return true;
  }
}

}  // namespace pumice::rast
