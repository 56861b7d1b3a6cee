#include "vk/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <new>

#include "compiler/ir/function.hpp"
#include "util/bits.hpp"
#include "vk/result.hpp"

namespace pumice::vk {
namespace {

size_t wholePages(size_t bytes) { return alignUp(bytes, sysconf(_SC_PAGESIZE)); }
size_t paddedSize(size_t bytes) { return wholePages(bytes) + 2 * SharedMemory::padding(); }

}  // namespace

size_t SharedMemory::padding() { return wholePages(ir::kOverread); }

SharedMemory::SharedMemory(size_t bytes) : file_(memfd_create("pumice", MFD_CLOEXEC)), bytes_(bytes) {
  if (file_ < 0) failWith(VK_ERROR_TOO_MANY_OBJECTS);
  if (ftruncate(file_, static_cast<off_t>(bytes)) != 0 || !map()) {
    close(file_);
    throw std::bad_alloc();
  }
}

SharedMemory::SharedMemory(int file, size_t bytes) : file_(file), bytes_(bytes) {
  struct stat status {};
  if (fstat(file, &status) != 0 || static_cast<size_t>(status.st_size) < bytes || !map()) {
    failWith(VK_ERROR_INVALID_EXTERNAL_HANDLE);
  }
}

SharedMemory::~SharedMemory() {
  munmap(data_ - padding(), paddedSize(bytes_));
  close(file_);
}

int SharedMemory::duplicate() const {
  const int copy = fcntl(file_, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) failWith(VK_ERROR_TOO_MANY_OBJECTS);
  return copy;
}

bool SharedMemory::map() {
  void* range = mmap(nullptr, paddedSize(bytes_), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (range == MAP_FAILED) return false;
  data_ = static_cast<std::byte*>(range) + padding();
  if (mmap(data_, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file_, 0) != MAP_FAILED) return true;
  munmap(range, paddedSize(bytes_));
  return false;
}

}  // namespace pumice::vk
