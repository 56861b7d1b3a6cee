// The formats of debugPrintfEXT: those of C for numbers, with `v2` to `v4` for vectors and `l` for 64 bits.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace pumice::rast {

/// `types` is the detail of a Print's site, and `words` has its arguments. What is no conversion, or has no argument,
/// stands as it is. The result is safe to print, but for its newlines and tabs.
std::string formatPrint(std::string_view format, std::string_view types, std::span<const uint32_t> words);

}  // namespace pumice::rast
