#include "util/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace pumice {

Hash128 hash128(const void* data, size_t bytes) {
  const XXH128_hash_t hash = XXH3_128bits(data, bytes);
  return {hash.low64, hash.high64};
}

uint64_t hash64(const void* data, size_t bytes) { return XXH3_64bits(data, bytes); }

}  // namespace pumice
