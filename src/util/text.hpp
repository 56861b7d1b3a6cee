#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pumice {

/// The words between any of the `separators`, without empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// A user's text made safe for a terminal: control characters, marks that reorder text and bytes that are not UTF-8
/// become \xNN.
std::string printable(std::string_view text);

/// Reads a number of bytes, or with K, M or G (B or iB may follow) of powers of 1,024.
std::optional<uint64_t> parseByteCount(std::string_view text);

}  // namespace pumice
