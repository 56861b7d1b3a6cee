// A process may have only some 65,000 mappings, so kernels cannot each have their own. They take whole pages from large
// chunks, which start writable and become executable from their first page on. A page that is used again is writable
// only while its kernel is copied in, and the system then merges it with its neighbours again.
//
// The chunks are private: a forked child must not see its parent's later code, as it would through the shared double
// mapping that asmjit's allocator needs to keep writing and executing apart.
#include "compiler/backend/jit/executable_memory.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

namespace pumice::backend {
namespace {

constexpr size_t kChunkBytes = 1 << 20;
constexpr int kExecutable = PROT_READ | PROT_EXEC;

std::atomic<uint64_t> piecesWritten = 0;

/// Hands out blocks whose size is a power of two. A page that holds no code costs no memory.
class BlockPool {
 public:
  /// It is never destroyed, since kernels may still run while the process exits.
  static BlockPool& instance() {
    static BlockPool* const kPool = new BlockPool;
    return *kPool;
  }

  /// The block is writable.
  uint8_t* take(size_t bytes) {
    const std::lock_guard lock(mutex_);
    SizeClass& blocks = classes_[std::countr_zero(bytes)];
    if (!blocks.free.empty()) {
      uint8_t* const block = blocks.free.back();
      if (mprotect(block, bytes, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
      blocks.free.pop_back();
      return block;
    }
    if (blocks.fresh.empty()) addChunk(blocks, bytes);
    return std::exchange(blocks.fresh, blocks.fresh.subspan(bytes)).data();
  }

  void give(uint8_t* block, size_t bytes) noexcept {
    madvise(block, bytes, MADV_DONTNEED);
    const std::lock_guard lock(mutex_);
    classes_[std::countr_zero(bytes)].free.push_back(block);
  }

 private:
  struct SizeClass {
    size_t total = 0;
    std::span<uint8_t> fresh;    ///< The rest of the newest chunk.
    std::vector<uint8_t*> free;  ///< Has room for all, so that giving one back cannot fail.
  };

  BlockPool() {
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  static void addChunk(SizeClass& blocks, size_t bytes) {
    const size_t chunkBytes = std::max(bytes, kChunkBytes);
    blocks.free.reserve(std::bit_ceil(blocks.total + chunkBytes / bytes));
    void* const chunk =
        mmap(nullptr, chunkBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (chunk == MAP_FAILED) throw std::bad_alloc();
    // Linux merges only those parts of a mapping that were split off after its first write.
    *static_cast<volatile uint8_t*>(chunk) = 0;
    blocks.total += chunkBytes / bytes;
    blocks.fresh = {static_cast<uint8_t*>(chunk), chunkBytes};
  }

  std::mutex mutex_;
  std::array<SizeClass, 64> classes_;
};

}  // namespace

ExecutableMemory::ExecutableMemory(std::span<const uint8_t> code)
    : bytes_(std::bit_ceil(std::max<size_t>(code.size(), getpagesize()))),
      address_(BlockPool::instance().take(bytes_)) {
  std::copy(code.begin(), code.end(), address_);
  // On Arm, this writes the data cache back and drops these addresses from every core's instruction cache.
  char* const first = reinterpret_cast<char*>(address_);
  __builtin___clear_cache(first, first + code.size());
  isExecutable_ = mprotect(address_, bytes_, kExecutable) == 0;
  serial_ = ++piecesWritten;
}

// An Arm core may also hold instructions that it has already fetched, from an earlier kernel at the same address. Only
// it can drop those. Once it has, all that was written before is safe for this thread, on whichever core it runs next.
void ExecutableMemory::synchronise() const {
  thread_local uint64_t safePieces = 0;
  if (serial_ <= safePieces) return;
  safePieces = piecesWritten;
  dropFetchedCode();
}

ExecutableMemory::~ExecutableMemory() { BlockPool::instance().give(address_, bytes_); }

}  // namespace pumice::backend
