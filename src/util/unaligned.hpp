// Values at any address.
#pragma once

#include <cstddef>
#include <cstring>

namespace pumice {

template <typename T>
T read(const std::byte* source) {
  T value;
  std::memcpy(&value, source, sizeof(T));  // NOLINT(bugprone-sizeof-expression): T may be a handle.
  return value;
}

template <typename T>
void write(std::byte* target, const T& value) {
  std::memcpy(target, &value, sizeof value);
}

}  // namespace pumice
