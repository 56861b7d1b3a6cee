#include "rasterizer/images/decoded_copy.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "rasterizer/device/device.hpp"
#include "rasterizer/images/image.hpp"
#include "util/bits.hpp"
#include "util/machine.hpp"

namespace pumice::rast {
namespace {

/// All copies together use at most this much memory, and this part of the machine's.
constexpr uint64_t kMaxBytes = 256 << 20;
constexpr uint64_t kPartOfMemory = 16;
/// Most pages are never touched, so many more addresses are handed out. Kernels reach a copy with 32-bit offsets.
constexpr int64_t kMaxAddresses = int64_t{32} << 30;
constexpr uint64_t kMaxBytesOfOne = uint64_t{2} << 30;

const size_t kSystemPageBytes = sysconf(_SC_PAGESIZE);

bool addressesAreLimited() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

}  // namespace

DecodedCopy::Budget::Budget(Device& /*device*/)
    : pages(static_cast<int32_t>(std::min(kMaxBytes, usableMemoryBytes() / kPartOfMemory) / kSystemPageBytes)),
      addresses(addressesAreLimited() ? 0 : kMaxAddresses) {}

uint32_t DecodedCopy::bytesOfBlock(const Format& format) {
  return format.blockWidth * format.blockHeight * decodedFormat(format).bytes;
}

std::unique_ptr<DecodedCopy> DecodedCopy::make(Device& device, const Image& image) noexcept {
  const Format& format = formatOf(image.shape().format);
  if (!format.isCompressed() || isDecodedByBuilder(format) || !device.fastPaths()) return nullptr;
  // The first and the last page are padding.
  const uint64_t bytes =
      alignUp(image.bytes() / format.bytes * bytesOfBlock(format), kSystemPageBytes) + 2 * kSystemPageBytes;
  if (bytes > kMaxBytesOfOne) return nullptr;
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  madvise(start, bytes, MADV_NOHUGEPAGE);
  std::unique_ptr<DecodedCopy> copy;
  try {
    auto& budget = device.part<Budget>();
    const std::span mapping(static_cast<std::byte*>(start), bytes);
    if (budget.addresses >= static_cast<int64_t>(bytes)) copy = std::make_unique<DecodedCopy>(image, budget, mapping);
  } catch (const std::bad_alloc&) {
    copy = nullptr;
  }
  if (!copy) munmap(start, bytes);
  return copy;
}

DecodedCopy::DecodedCopy(const Image& image, Budget& budget, std::span<std::byte> mapping)
    : pagesLeft_(&budget.pages),
      image_(image),
      format_(formatOf(image.shape().format)),
      blockBytes_(bytesOfBlock(format_)),
      budget_(budget),
      mapping_(mapping),
      isCharged_(mapping.size() / kSystemPageBytes) {
  budget_.addresses -= static_cast<int64_t>(mapping_.size());
}

DecodedCopy::~DecodedCopy() {
  munmap(mapping_.data(), mapping_.size());
  budget_.addresses += static_cast<int64_t>(mapping_.size());
  budget_.pages += static_cast<int32_t>(std::count(isCharged_.begin(), isCharged_.end(), true));
}

std::byte* DecodedCopy::texelsOf(const std::byte* block) const {
  return mapping_.data() + kSystemPageBytes +
         static_cast<size_t>(block - image_.memory()) / format_.bytes * blockBytes_;
}

void DecodedCopy::fill(const std::byte* block, const BlockBits& bits, const uint32_t* texels) {
  std::byte* const first = texelsOf(block);
  const std::span words(reinterpret_cast<uint32_t*>(first), blockBytes_ / 4);
  const auto put = [&](size_t i, uint32_t word) { std::atomic_ref(words[i]).store(word, std::memory_order_relaxed); };
  for (size_t i = 0; i < words.size(); ++i) put(i, texels[i] ^ kMark);

  // Another queue may be writing the image, even this block: a filter also reads texels of weight zero. Its `forget`
  // either comes after the words above, and wipes them, or before what follows. Then their page is charged anew, and
  // new bits are seen.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  const size_t offset = first - mapping_.data();
  for (const size_t page : {offset / kSystemPageBytes, (offset + blockBytes_ - 1) / kSystemPageBytes}) {
    if (!isCharged_[page] && !isCharged_[page].exchange(true)) --*pagesLeft_;
  }
  if (BlockBits::at(block, format_) == bits) return;
  for (size_t i = 0; i < words.size(); ++i) put(i, 0);
}

void DecodedCopy::forget(std::span<const std::byte> written) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  const size_t first = (texelsOf(written.data()) - mapping_.data()) / kSystemPageBytes;
  const size_t limit = divideRoundingUp(
      static_cast<size_t>(texelsOf(written.data() + written.size()) - mapping_.data()), kSystemPageBytes);
  int32_t freed = 0;
  for (size_t page = first; page < limit; ++page) freed += isCharged_[page] && isCharged_[page].exchange(false) ? 1 : 0;
  if (freed == 0) return;
  const std::span pages = mapping_.subspan(first * kSystemPageBytes, (limit - first) * kSystemPageBytes);
  // Pages that the application has locked cannot be given back.
  if (madvise(pages.data(), pages.size(), MADV_DONTNEED) != 0) std::ranges::fill(pages, std::byte{});
  budget_.pages += freed;
}

}  // namespace pumice::rast
