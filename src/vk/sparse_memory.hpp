// Sparse binding with the processor's own page tables. A sparse resource is a reserved range of addresses, and a bind
// maps pages of an allocation there a second time. So kernels reach it as they reach any other, and aliases are exact.
#pragma once

#include <span>
#include <vector>

#include "rasterizer/images/paging.hpp"
#include "util/aligned_memory.hpp"

namespace pumice::vk {

inline constexpr uint64_t kSparseAddressSpace = uint64_t{1} << 44;

/// Owns the addresses that it has reserved, and whatever is mapped there later.
class Reservation {
 public:
  /// Zeros, which cost no memory until they are written. `sharing` is MAP_PRIVATE or MAP_SHARED.
  Reservation(size_t bytes, int sharing);
  ~Reservation();
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

  std::byte* data() const { return data_; }

 private:
  std::byte* data_;
  size_t bytes_;
};

/// Only shared memory can be mapped twice, but it is slower to allocate and gets no huge pages. So an allocation is
/// private, and each of its pages is replaced by a shared one, at the same address, when it is first bound.
class SharedPages {
 public:
  /// `memory` lies in a mapping of the driver's own, and is aligned to the system's pages.
  explicit SharedPages(std::span<std::byte> memory);

  /// Where a shared mapping has these whole pages. Nothing may write them during their first call.
  std::byte* share(uint64_t offset, uint64_t bytes);

 private:
  std::span<std::byte> memory_;
  Reservation shared_;
  std::vector<bool> isShared_;  ///< By page.
};

/// The addresses of a sparse resource. Where no memory is bound they read as zeros, and keep what is written to them
/// until the next bind, so `residencyNonResidentStrict` does not hold.
class SparseRange {
 public:
  /// Throws std::bad_alloc.
  explicit SparseRange(uint64_t bytes);

  std::byte* data() const { return data_; }
  uint64_t size() const { return bytes_; }
  rast::Residency residency() const { return {data_, reinterpret_cast<const uint8_t*>(isResident_.data())}; }

  /// Maps whole pages of a shared mapping at `offset`, or unbinds them if `pages` is null.
  void bind(uint64_t offset, uint64_t bytes, std::byte* pages);

 private:
  uint64_t bytes_;
  Reservation addresses_;
  std::byte* data_;
  AlignedMemory isResident_;
};

}  // namespace pumice::vk
