#include "rasterizer/kernels/address_map.hpp"

#include <algorithm>
#include <bit>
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

template <typename Visit>
void AddressMap::findAround(uintptr_t address, const Visit& visit) const {
  const std::shared_lock lock(mutex_);
  for (auto entry = sizes_.upper_bound(address); entry != sizes_.begin();) {
    const auto [start, size] = *--entry;
    if (address - start >= largest_ || (address - start < size && visit(start, size))) return;
  }
}

uint64_t AddressMap::bytesFrom(const void* address, uint64_t enough) const {
  const auto target = reinterpret_cast<uintptr_t>(address);
  uint64_t most = 0;
  findAround(target, [&](uintptr_t start, uint64_t size) {
    most = std::max(most, size - (target - start));
    return most >= enough;
  });
  return most;
}

std::span<const std::byte> AddressMap::rangeHolding(uint64_t address, uint64_t bytes) const {
  std::span<const std::byte> range;
  findAround(address, [&](uintptr_t start, uint64_t size) {
    if (size - (address - start) >= bytes) range = {std::bit_cast<const std::byte*>(start), size};
    return !range.empty();
  });
  return range;
}

}  // namespace pumice::rast
