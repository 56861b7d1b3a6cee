// The pages that generated code runs from, taken from a pool that the whole process shares.
#pragma once

#include <cstdint>
#include <span>

namespace pumice::backend {

/// A private copy of machine code, which is never writable and executable at once.
class ExecutableMemory {
 public:
  /// Throws std::bad_alloc if there is no memory.
  explicit ExecutableMemory(std::span<const uint8_t> code);
  ~ExecutableMemory();
  ExecutableMemory(const ExecutableMemory&) = delete;
  ExecutableMemory& operator=(const ExecutableMemory&) = delete;

  /// False if the host's policy forbids generated code.
  bool isExecutable() const { return isExecutable_; }
  uint8_t* address() const { return address_; }

 private:
  size_t bytes_;
  uint8_t* address_;
  bool isExecutable_;
};

}  // namespace pumice::backend
