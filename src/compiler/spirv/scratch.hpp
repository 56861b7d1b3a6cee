// Memory that lives as long as one translation, so that no value costs a heap allocation.
#pragma once

#include <array>
#include <memory>
#include <memory_resource>
#include <span>
#include <type_traits>

#include "compiler/spirv/limits.hpp"

namespace pumice::spirv {

class Scratch {
 public:
  template <typename T>
  std::span<T> array(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    const size_t bytes = count * sizeof(std::array<T, 1>);
    used_ += bytes;
    if (used_ > kMaxScratchBytes) fail("the shader's values need more than ", kMaxScratchBytes >> 20, " MiB");
    T* first = static_cast<T*>(resource_.allocate(bytes, alignof(T)));
    std::uninitialized_value_construct_n(first, count);
    return {first, count};
  }

  template <typename T>
  T& make(const T& value = {}) {
    return array<T>(1)[0] = value;
  }

  size_t used() const { return used_; }

 private:
  std::pmr::monotonic_buffer_resource resource_{32 << 10};
  size_t used_ = 0;
};

}  // namespace pumice::spirv
