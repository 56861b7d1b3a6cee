// A descriptor buffer is memory of the application's, so it may hold anything where no shader looks, and may be shorter
// than its layout. The driver looks further than shaders do: it reads ahead, and in lanes that are not active. These
// maps of the live buffers tell it how far that is safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <shared_mutex>
#include <span>

namespace pumice::rast {

class Device;

/// Ranges of memory, which may overlap. Safe for any number of threads.
class AddressMap {
 public:
  void add(std::span<const std::byte> range);
  void remove(std::span<const std::byte> range);

  /// The most bytes that one range has from `address` on, or zero. It stops looking once it has `enough`.
  uint64_t bytesFrom(const void* address, uint64_t enough = UINT64_MAX) const;
  /// A range that holds all of the `bytes` at `address`. Empty if there is none.
  std::span<const std::byte> rangeHolding(uint64_t address, uint64_t bytes) const;

 private:
  /// Visits the start and the size of each range that holds `address`, until `visit` gives true.
  template <typename Visit>
  void findAround(uintptr_t address, const Visit& visit) const;

  mutable std::shared_mutex mutex_;
  std::multimap<uintptr_t, uint64_t> sizes_;  ///< By start.
  uint64_t largest_ = 0;
};

/// A part of the device: the buffers whose addresses the application has taken. Empty without descriptor buffers.
struct AddressedBuffers {
  explicit AddressedBuffers(Device& /*device*/) {}

  AddressMap all;
  AddressMap descriptors;  ///< Those that hold descriptors.
};

}  // namespace pumice::rast
