// Memory that the application lends has no padding, so the over-read of a buffer at either end of it could fault.
// Kernels that may reach such a buffer are variants of their own, whose loads are exact near its ends.
#pragma once

#include <atomic>

#include "compiler/ir/memory_access.hpp"
#include "compiler/ir/values.hpp"
#include "rasterizer/kernels/address_map.hpp"

namespace pumice::rast {

/// A part of the device: the live buffers that lack room for ir::kOverread. Safe for any number of threads.
class LentBuffers {
 public:
  explicit LentBuffers(Device& /*device*/) {}

  void add(std::span<const std::byte> buffer, bool hasAddress);
  void remove(std::span<const std::byte> buffer, bool hasAddress);

  bool any() const { return count_.load(std::memory_order_relaxed) != 0; }
  bool anyHasAddress() const { return countWithAddress_.load(std::memory_order_relaxed) != 0; }
  bool holds(const void* address) const { return any() && ranges_.bytesFrom(address, 1) != 0; }

 private:
  AddressMap ranges_;
  std::atomic<int> count_ = 0;
  std::atomic<int> countWithAddress_ = 0;
};

/// Whether a shader's load may go through a device address.
inline bool mayBeDeviceAddress(const ir::MemoryAccess& load) {
  return !load.isChecked() && !load.access.has(ir::kShared);
}
/// Whether any of them may.
bool readsAddresses(const ir::Function& shader);

/// Emits a load that gives the same, and does not over-read. One that is out of bounds gives zero.
ir::Value loadWithoutPadding(ir::Builder& b, const ir::MemoryAccess& load);

}  // namespace pumice::rast
