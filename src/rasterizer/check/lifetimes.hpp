// Which of the application's resources are still there, so that the checker can tell a descriptor or a device address
// that has outlived its resource.
//
// Each object gets a ticket, a number that is never used again, and its descriptors carry that. It ends with the
// object, or with one that the object is made of: a view with its image, and an image with its memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "rasterizer/images/ticket.hpp"
#include "rasterizer/kernels/address_map.hpp"
#include "util/zeroed_array.hpp"

namespace pumice::rast {

/// A part of the device, which only a checked one builds. Safe for any number of threads.
class Lifetimes {
 public:
  /// Further objects get kUntracked.
  static constexpr uint32_t kMaxTickets = 1 << 26;

  explicit Lifetimes(Device& device);

  /// Gives the object's ticket. It may be called again, to add another `part` that the object needs.
  uint32_t track(const void* object, const void* part = nullptr);
  /// Shaders may reach `range` by device addresses until the object ends.
  void addAddresses(const void* object, std::span<const std::byte> range);
  void end(const void* object);

  /// A byte for each ticket, which is not zero once it has ended. It is padded for kernels.
  const uint8_t* ended() const;
  const AddressMap& addresses() const { return addresses_; }
  /// It changes whenever addresses end, so what was live at an equal generation still is.
  const std::atomic<uint32_t>& generation() const { return generation_; }

 private:
  struct Node {
    std::vector<uint32_t> parts;
    std::set<uint32_t> users;
    std::span<const std::byte> range;
  };

  uint32_t ticketOf(const void* object);
  void endTicket(uint32_t ticket);

  std::mutex mutex_;
  uint32_t next_ = kUntracked + 1;
  std::unordered_map<const void*, uint32_t> tickets_;
  std::unordered_map<uint32_t, Node> live_;
  ZeroedArray<uint8_t> ended_;
  AddressMap addresses_;
  std::atomic<uint32_t> generation_ = 1;
};

}  // namespace pumice::rast
