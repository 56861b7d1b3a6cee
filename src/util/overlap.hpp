// Whether two ranges of memory alias.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace pumice {

/// Whether two ranges of memory have a byte in common.
inline bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  return std::less()(a.data(), b.data() + b.size()) && std::less()(b.data(), a.data() + a.size());
}

}  // namespace pumice
