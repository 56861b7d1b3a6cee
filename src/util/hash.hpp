// Hashes of bytes, by xxHash.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace pumice {

struct Hash128 {
  uint64_t low = 0;
  uint64_t high = 0;
  auto operator<=>(const Hash128&) const = default;  // NOLINT(modernize-use-nullptr): it takes the 0 of <=> for one
};

/// XXH3, 128 and 64 bits wide.
Hash128 hash128(const void* data, size_t bytes);
uint64_t hash64(const void* data, size_t bytes);

/// Hashes a key without padding as its bytes, for unordered containers.
struct ByteHash {
  template <typename Key>
  size_t operator()(const Key& key) const {
    static_assert(std::has_unique_object_representations_v<Key>);
    return hash64(&key, sizeof key);
  }
};

}  // namespace pumice
