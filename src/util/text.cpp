#include "util/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "util/numbers.hpp"

namespace pumice {
namespace {

bool isHarmless(char32_t code) {
  const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool reordering = code == 0x61c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
                          (code >= 0x2066 && code <= 0x2069);
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return !control && !reordering && !surrogate && code <= 0x10ffff;
}

/// The bytes of the first character, or zero if it is malformed or harmful.
size_t harmlessLength(std::string_view text) {
  constexpr std::array<char32_t, 5> kSmallestOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text[0]);
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length == 0) return isHarmless(lead) ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7f >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  return code >= kSmallestOfLength[length] && isHarmless(code) ? length : 0;
}

/// In lower case by ASCII's rule, since std::tolower follows the application's locale.
std::string lettersOf(std::string_view word) {
  std::string letters;
  for (const char c : trim(word)) {
    if (c != '-' && c != '_') letters += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return letters;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const size_t length = std::min(text.find_first_of(separators), text.size());
    if (length != 0) words.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return words;
}

std::string printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result;
  while (!text.empty()) {
    const size_t length = harmlessLength(text);
    if (length != 0) {
      result += text.substr(0, length);
    } else {
      const auto byte = static_cast<uint8_t>(text[0]);
      result += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

bool isWord(std::string_view text, std::string_view word) { return lettersOf(text) == lettersOf(word); }

bool isAnyWord(std::string_view text, std::string_view words) {
  const std::vector<std::string_view> all = split(words, " ");
  return std::any_of(all.begin(), all.end(), [text](std::string_view word) { return isWord(text, word); });
}

std::optional<bool> parseSwitch(std::string_view text) {
  if (trim(text) == "1" || isAnyWord(text, "on true yes")) return true;
  if (trim(text) == "0" || isAnyWord(text, "off false no")) return false;
  return std::nullopt;
}

std::optional<uint64_t> parseQuantity(std::string_view text, std::span<const Unit> units) {
  text = trim(text);
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string_view name = text.substr(number.size());
  const auto unit = std::find_if(units.begin(), units.end(), [name](const Unit& candidate) {
    return name.empty() ? candidate.names.empty() : isAnyWord(name, candidate.names);
  });
  if (unit == units.end()) return std::nullopt;
  if (const auto whole = fromChars<uint64_t>(number)) {
    return *whole <= UINT64_MAX / unit->size ? std::optional(*whole * unit->size) : std::nullopt;
  }
  // "1.000" bytes may mean a thousand, so it is not taken for one.
  const std::optional<double> real = unit->size != 1 ? fromChars<double>(number) : std::nullopt;
  if (!real) return std::nullopt;
  const double count = std::round(*real * static_cast<double>(unit->size));
  return count < 0x1p64 ? std::optional(static_cast<uint64_t>(count)) : std::nullopt;
}

std::optional<uint64_t> parseByteCount(std::string_view text) {
  constexpr auto kUnits = std::to_array<Unit>({
      {"", 1},
      {"B", 1},
      {"K KB Ki KiB", uint64_t{1} << 10},
      {"M MB Mi MiB", uint64_t{1} << 20},
      {"G GB Gi GiB", uint64_t{1} << 30},
      {"T TB Ti TiB", uint64_t{1} << 40},
  });
  return parseQuantity(text, kUnits);
}

}  // namespace pumice
