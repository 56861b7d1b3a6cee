// Reading what users type, and printing their text safely.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pumice {

/// The words between any of the `separators`, without empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// A user's text made safe for a terminal: control characters, marks that reorder text and bytes that are not UTF-8
/// become \xNN.
std::string printable(std::string_view text);

/// Without the white space at its ends, such as the carriage return that a file of settings from Windows leaves.
std::string_view trim(std::string_view text);

/// Whether a user means `word`. Letter case, hyphens, underscores and white space at the ends do not count, so
/// "AVX-512" is "avx512".
bool isWord(std::string_view text, std::string_view word);
/// `words` has spaces between.
bool isAnyWord(std::string_view text, std::string_view words);

/// Reads on, true, yes or 1, and their opposites.
std::optional<bool> parseSwitch(std::string_view text);

struct Unit {
  std::string_view names;  ///< With spaces between. Empty for a number on its own.
  uint64_t size;
};

/// Reads a number and one of `units`, such as "1.5 h", as a count of the unit of size 1, which has no fractions.
std::optional<uint64_t> parseQuantity(std::string_view text, std::span<const Unit> units);

/// Reads a number of bytes, or with K, M, G or T (B or iB may follow) of powers of 1,024.
std::optional<uint64_t> parseByteCount(std::string_view text);

}  // namespace pumice
