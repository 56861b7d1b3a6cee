#include "rasterizer/sampling/block_cache.hpp"

#include <bit>
#include <memory>
#include <new>

#include "compiler/backend/kernel.hpp"
#include "rasterizer/formats/compressed.hpp"
#include "util/bits.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast {
namespace {

constexpr uint32_t kMaxWanted = 4;

/// The call's arguments. Its results replace the first two rows of each `texels`.
struct Request {
  using Lanes = std::array<uint32_t, ir::kMaxLanes>;
  Lanes format;
  Lanes count;
  Lanes activeLanes;
  std::array<std::array<Lanes, 2>, kMaxWanted> texels;
};
constexpr uint32_t kHeaderSlots = 3;

template <uint32_t kWords, uint32_t kEntries>
class Cache {
 public:
  /// The block's place in the image picks the entry, so that neighbours do not evict each other.
  const uint32_t* find(const Format& format, const std::byte* data, uint32_t offset) {
    constexpr uint32_t kGoldenRatio = 0x9e3779b1;
    const auto address = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(data) + offset);
    const uint32_t entry = address / 8 * kGoldenRatio >> (32 - std::countr_zero(kEntries));
    const BlockBits bits{read<uint64_t>(data + offset), read<uint64_t>(data + offset + format.bytes - 8)};
    if (tags_[entry].bits != bits || tags_[entry].format != &format) [[unlikely]] {
      tags_[entry] = {bits, &format};
      decodeBlock(format, bits, texels_[entry].data());
    }
    return texels_[entry].data();
  }

 private:
  struct Tag {
    BlockBits bits;
    const Format* format = nullptr;
  };
  std::array<Tag, kEntries> tags_;
  alignas(64) std::array<std::array<uint32_t, kWords>, kEntries> texels_;
};

template <uint32_t kWordsPerTexel, typename Blocks>
void serveFrom(Blocks& cache, const Format& format, const std::byte* data, Request& request) {
  for (uint32_t i = 0; i < request.count[0]; ++i) {
    std::array<Request::Lanes, 2>& rows = request.texels[i];
    for (const uint32_t lane : SetBits(request.activeLanes[0])) {
      const uint32_t* texel = cache.find(format, data, rows[0][lane]) + size_t{rows[1][lane]} * kWordsPerTexel;
      for (uint32_t word = 0; word < kWordsPerTexel; ++word) rows[word][lane] = texel[word];
    }
  }
}

/// A kernel cannot fail, so a thread that has no memory for its cache makes do with a tiny one.
template <uint32_t kWordsPerTexel, uint32_t kWords, uint32_t kEntries>
void serve(const Format& format, const std::byte* data, Request& request) {
  thread_local std::unique_ptr<Cache<kWords, kEntries>> cache;
  if (!cache) cache.reset(new (std::nothrow) Cache<kWords, kEntries>);
  if (cache) return serveFrom<kWordsPerTexel>(*cache, format, data, request);
  Cache<kWords, 2> tiny;
  serveFrom<kWordsPerTexel>(tiny, format, data, request);
}

class BlockServer final : public backend::Callable {
 public:
  void run(const void* context, void* work) const noexcept override {
    auto& request = *static_cast<Request*>(work);
    const auto* data = static_cast<const std::byte*>(context);
    const Format& format = formatAt(request.format[0]);
    if (format.encoding == Encoding::Bc6) return serve<2, 32, 512>(format, data, request);
    if (format.blockWidth == 4) return serve<1, 16, 1024>(format, data, request);
    serve<1, kMaxBlockTexels, 256>(format, data, request);
  }
};

}  // namespace

void loadThroughBlockCache(ir::Builder& b, const Format& format, ir::Pointer data, std::span<const BlockTexel> wanted,
                           std::span<PackedTexel> texels) {
  // It is never destroyed, since kernels may still run while the process exits.
  static const backend::Callable* const kServer = new BlockServer;

  const size_t slots = kHeaderSlots + 2 * wanted.size();
  std::array<ir::Operand, kHeaderSlots + 2 * kMaxWanted> arguments{ir::U32(formatIndex(format.id)),
                                                                   ir::U32(wanted.size()), ballot(b, isActive(b))};
  for (size_t i = 0; i < wanted.size(); ++i) {
    arguments[kHeaderSlots + 2 * i] = wanted[i].blockOffset;
    arguments[kHeaderSlots + 2 * i + 1] = wanted[i].index;
  }
  std::array<ir::U32, arguments.size()> results;
  ir::call(b, reinterpret_cast<uintptr_t>(kServer), data, std::span(arguments).first(slots),
           std::span(results).first(slots));
  for (size_t i = 0; i < wanted.size(); ++i) {
    texels[i] = {{results[kHeaderSlots + 2 * i]}};
    if (format.encoding == Encoding::Bc6) texels[i].words[1] = results[kHeaderSlots + 2 * i + 1];
  }
}

}  // namespace pumice::rast
