#include "vk/sparse_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "rasterizer/device/memory.hpp"
#include "rasterizer/images/descriptors.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"

namespace pumice::vk {
namespace {

using rast::kPageBytes;

/// What kernels may read past the end of an image, whose rows may be of any length.
constexpr uint64_t kSlackBytes = (uint64_t{rast::kSlackRows} << rast::kRowPitchBits) + kPageBytes;
static_assert(kPageBytes >= ir::kOverread);

void* mapZeros(void* address, size_t bytes, int flags) {
  return mmap(address, bytes, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void checkMapped(const void* result) {
  if (result == MAP_FAILED)
    fail("a sparse bind failed: the process may have as many mappings as vm.max_map_count allows");
}

/// With an old size of zero, mremap leaves the old mapping where it is. qemu refuses that, but lets through the flag
/// with which Linux has done the same since 5.13.
void mapAgain(std::byte* shared, size_t bytes, std::byte* address) {
  constexpr int kFlags = MREMAP_MAYMOVE | MREMAP_FIXED;
  constexpr int kDoNotUnmap = 4;  // Older C libraries lack its name.
  if (mremap(shared, 0, bytes, kFlags, address) == MAP_FAILED)
    checkMapped(mremap(shared, bytes, bytes, kFlags | kDoNotUnmap, address));
}

bool isAllZeros(const std::byte* first, size_t bytes) {
  return first[0] == std::byte{} && std::memcmp(first, first + 1, bytes - 1) == 0;
}

}  // namespace

Reservation::Reservation(size_t bytes, int sharing)
    : data_(static_cast<std::byte*>(mapZeros(nullptr, bytes, sharing))), bytes_(bytes) {
  if (data_ == MAP_FAILED) throw std::bad_alloc();
}

Reservation::~Reservation() { munmap(data_, bytes_); }

SharedPages::SharedPages(std::span<std::byte> memory)
    : memory_(memory), shared_(memory.size(), MAP_SHARED), isShared_(memory.size() / kPageBytes) {}

std::byte* SharedPages::share(uint64_t offset, uint64_t bytes) {
  const auto limit = isShared_.begin() + static_cast<ptrdiff_t>((offset + bytes) / kPageBytes);
  auto page = isShared_.begin() + static_cast<ptrdiff_t>(offset / kPageBytes);
  while ((page = std::find(page, limit, false)) != limit) {
    const auto end = std::find(page, limit, true);
    const size_t first = (page - isShared_.begin()) * size_t{kPageBytes};
    const size_t last = (end - isShared_.begin()) * size_t{kPageBytes};
    // Most have never been written, and copying their zeros would make the system find memory for them.
    for (size_t at = first; at < last; at += kPageBytes) {
      if (!isAllZeros(&memory_[at], kPageBytes)) std::memcpy(shared_.data() + at, &memory_[at], kPageBytes);
    }
    mapAgain(shared_.data() + first, last - first, &memory_[first]);
    std::fill(page, end, true);
  }
  return shared_.data() + offset;
}

// One page is for the over-read before the start, and one is to align that.
SparseRange::SparseRange(uint64_t bytes)
    : bytes_(alignUp(bytes, kPageBytes)),
      addresses_(bytes_ + uint64_t{2} * kPageBytes + kSlackBytes, MAP_PRIVATE),
      data_(addresses_.data() + kPageBytes + -reinterpret_cast<uintptr_t>(addresses_.data()) % kPageBytes),
      isResident_(rast::allocateForKernels((bytes_ + kSlackBytes) / kPageBytes)) {
  std::memset(isResident_.data(), 0, isResident_.size());
}

void SparseRange::bind(uint64_t offset, uint64_t bytes, std::byte* pages) {
  if (offset % kPageBytes != 0 || offset > bytes_ || bytes > bytes_ - offset) {
    fail("a sparse bind of ", bytes, " bytes does not fit at offset ", offset, " of a resource of ", bytes_, " bytes");
  }
  if (pages != nullptr) {
    mapAgain(pages, bytes, data_ + offset);
  } else {
    checkMapped(mapZeros(data_ + offset, bytes, MAP_PRIVATE | MAP_FIXED));
  }
  std::memset(isResident_.data() + offset / kPageBytes, pages != nullptr ? 1 : 0, bytes / kPageBytes);
}

}  // namespace pumice::vk
