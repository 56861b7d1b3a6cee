// Asks for cache lines ahead of their use.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pumice {

/// Asks for so many bytes from the line of `address` on. Any address will do. Asking `forWriting` also takes the
/// lines from other cores, which stores would otherwise wait for one by one.
template <bool forWriting = false>
void prefetchBytes(const void* address, size_t bytes) {
  constexpr size_t kLineBytes = 64;
#pragma GCC unroll 8
  for (size_t offset = 0; offset < bytes; offset += kLineBytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(address) + offset), forWriting);
  }
}

}  // namespace pumice
