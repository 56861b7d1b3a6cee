// The pages that generated code runs from, taken from a pool that the whole process shares.
#pragma once

#include <cstdint>
#include <span>

#include "util/fetched_code.hpp"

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

  /// A thread calls this each time before it runs the code.
  void prepareToRun() const {
    if (kFetchesStaleCode) synchronise();
  }

 private:
  void synchronise() const;

  size_t bytes_;
  uint8_t* address_;
  bool isExecutable_;
  uint64_t serial_;  ///< How many pieces of code had been written when this one was.
};

}  // namespace pumice::backend
