#include "compiler/backend/jit/executable_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace pumice::backend {

// The mapping is private: a forked child must not see its parent's later code, as it would through the shared
// double mapping that asmjit's allocator needs to keep writing and executing apart.
ExecutableMemory::ExecutableMemory(std::span<const uint8_t> code) : bytes_(code.size()) {
  void* const mapped = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  address_ = static_cast<uint8_t*>(mapped);
  std::copy(code.begin(), code.end(), address_);
  isExecutable_ = mprotect(address_, bytes_, PROT_READ | PROT_EXEC) == 0;
}

ExecutableMemory::~ExecutableMemory() { munmap(address_, bytes_); }

}  // namespace pumice::backend
