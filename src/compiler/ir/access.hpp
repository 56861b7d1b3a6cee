// What is known of a memory access besides its operands: its width, what may be assumed of the memory, and how it is
// ordered with other invocations.
#pragma once

#include <bit>
#include <cstdint>

namespace pumice::ir {

/// Loads may read, and ignore, this many bytes before and after what they are allowed to reach. Memory that
/// kernels read in vectors is padded by as much.
inline constexpr uint32_t kOverread = 1024;
/// A kShared pointer has this many bytes on either side, in which stray accesses land harmlessly.
inline constexpr uint32_t kSharedWindow = 384 * 1024;

enum AccessFlag : uint8_t {
  kReadOnly = 1 << 0,   ///< Does not change during Kernel::run, so equal loads merge even across writes.
  kInvariant = 1 << 1,  ///< Does not change after Kernel::prepare, and may be read even where control never goes.
  kVolatile = 1 << 2,   ///< Another thread may write it: never merged or grouped.
  kRobust = 1 << 3,     ///< A load out of bounds gives zero. Without this it gives anything, harmlessly.
  kAnyLane = 1 << 4,    ///< No size is given, but the address is valid in inactive lanes too, and they get their value.
  kShared = 1 << 5,     ///< Workgroup memory of at most 64 KiB: takes no size, and no other thread touches it.
  kHuge = 1 << 6,       ///< The size may exceed kLargeRange. Such accesses go lane by lane.
  kOwned = 1 << 7,      ///< Of an atomic or a store: no other thread touches this memory.
};

/// Neighbouring accesses share one 32-bit offset, which must not wrap between two that are both in bounds.
inline constexpr uint32_t kLargeRange = UINT32_MAX - 64 * 1024;

enum class AtomicOp : uint8_t {
  Add,
  And,
  Or,
  Xor,
  UMin,
  UMax,
  SMin,
  SMax,
  FAdd,
  FMin,
  FMax,
  Exchange,
  CompareExchange
};

/// The invocations that an atomic or a fence synchronises with, widest first. All but Device run on one thread.
enum class Scope : uint8_t { Device, Workgroup, Subgroup, Invocation };

/// As in C++. None is for a plain load or store, and for a fence that binds only the compiler.
enum class Ordering : uint8_t { None, Relaxed, Acquire, Release, AcquireRelease };

/// The kinds of memory whose accesses an ordering applies to.
enum StorageClass : uint8_t {
  kBufferMemory = 1 << 0,
  kWorkgroupMemory = 1 << 1,  ///< Also the outputs that invocations share.
  kImageMemory = 1 << 2,
};

/// What Vulkan's memory model says of an operation. It is the immediate of Fence and Barrier, and part of an Access.
///
/// An atomic that releases also has a Fence before it, and one that acquires a Fence after it. So passes and targets
/// need only respect fences, and may take every atomic as relaxed.
class MemoryOrder {
 public:
  constexpr MemoryOrder() = default;
  constexpr MemoryOrder(Scope scope, Ordering ordering, uint8_t storage = 0)
      : bits_(static_cast<uint8_t>(static_cast<int>(scope) | static_cast<int>(ordering) << 2 | storage << 5)) {}

  constexpr Scope scope() const { return static_cast<Scope>(bits_ & 3); }
  constexpr Ordering ordering() const { return static_cast<Ordering>(bits_ >> 2 & 7); }
  constexpr uint8_t storage() const { return bits_ >> 5; }  ///< StorageClass
  constexpr bool acquires() const { return ordering() == Ordering::Acquire || ordering() == Ordering::AcquireRelease; }
  constexpr bool releases() const { return ordering() == Ordering::Release || ordering() == Ordering::AcquireRelease; }
  /// Whether the processor, and not only the compiler, must keep accesses in order.
  constexpr bool ordersThreads() const { return scope() == Scope::Device && (acquires() || releases()); }
  constexpr bool isValid() const { return ordering() <= Ordering::AcquireRelease; }

  constexpr uint64_t encode() const { return bits_; }
  static constexpr MemoryOrder decode(uint64_t imm) { return std::bit_cast<MemoryOrder>(static_cast<uint8_t>(imm)); }
  bool operator==(const MemoryOrder&) const = default;

 private:
  uint8_t bits_ = 0;
};

/// The immediate of Load, Store and Atomic.
struct Access {
  uint8_t bytes = 4;  ///< 1, 2 or 4 for an I32, zero-extended when loaded; 8 for an I64.
  uint8_t flags = 0;
  AtomicOp atomic = AtomicOp::Add;
  MemoryOrder order;  ///< A Load or Store with an ordering is atomic.

  /// Whether it has any of the flags.
  constexpr bool has(uint8_t anyOf) const { return (flags & anyOf) != 0; }
  constexpr uint64_t encode() const { return std::bit_cast<uint32_t>(*this); }
  static constexpr Access decode(uint64_t imm) { return std::bit_cast<Access>(static_cast<uint32_t>(imm)); }
};

}  // namespace pumice::ir
