// The limits that the API layer itself enforces. The rest belong to the layers below; properties/ gathers them all.
#pragma once

#include <cstdint>

#include "util/error.hpp"

namespace pumice::vk {

inline constexpr uint32_t kMaxDescriptorsPerSet = 1 << 20;
/// Clients take it for a size that they can bind, and so need a multiple of four.
inline constexpr uint32_t kMaxStorageRange = UINT32_MAX - 3;
inline constexpr uint32_t kMaxInlineUniformBytes = 1 << 20;
/// Of the start of every buffer, image and allocation: a cache line, and the widest vector.
inline constexpr uint32_t kMemoryAlignment = 64;
inline constexpr uint32_t kMemoryTypeBits = 1;

/// For a value that the application must keep within a limit, and that would otherwise be cut short.
inline void checkLimit(uint64_t value, uint64_t limit, const char* what, const char* limitName) {
  if (value > limit) fail(what, " is ", value, ", but ", limitName, " is ", limit);
}

}  // namespace pumice::vk
