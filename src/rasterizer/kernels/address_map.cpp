#include "rasterizer/kernels/address_map.hpp"

#include <algorithm>
#include <cassert>
#include <mutex>

namespace pumice::rast {

void AddressMap::add(std::span<const std::byte> range) {
  const std::lock_guard lock(mutex_);
  sizes_.emplace(reinterpret_cast<uintptr_t>(range.data()), range.size());
  largest_ = std::max<uint64_t>(largest_, range.size());
}

void AddressMap::remove(std::span<const std::byte> range) {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = sizes_.equal_range(reinterpret_cast<uintptr_t>(range.data()));
  const auto found = std::find_if(first, last, [&](const auto& entry) { return entry.second == range.size(); });
  assert(found != last);
  sizes_.erase(found);
}

uint64_t AddressMap::bytesFrom(const void* address, uint64_t enough) const {
  const auto target = reinterpret_cast<uintptr_t>(address);
  const std::shared_lock lock(mutex_);
  uint64_t most = 0;
  for (auto entry = sizes_.upper_bound(target); entry != sizes_.begin() && most < enough;) {
    const auto [start, size] = *--entry;
    const uint64_t offset = target - start;
    if (offset >= largest_) break;
    if (offset < size) most = std::max(most, size - offset);
  }
  return most;
}

}  // namespace pumice::rast
