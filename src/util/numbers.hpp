// Numbers to and from text, whatever the application's locale.
#pragma once

#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace pumice {

/// Takes what std::to_chars does. A float comes out in the fewest digits that read back the same.
template <typename... Args>
std::string toChars(Args... args) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), args...).ptr};
}

/// Nothing unless the whole text is a number that fits.
template <typename Number, typename... Base>
std::optional<Number> fromChars(std::string_view text, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace pumice
