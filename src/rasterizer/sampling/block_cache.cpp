#include "rasterizer/sampling/block_cache.hpp"

#include <algorithm>
#include <cassert>
#include <cstdlib>
#include <memory>

#include "compiler/backend/kernel.hpp"
#include "rasterizer/device/fields.hpp"
#include "rasterizer/device/vector_table.hpp"
#include "rasterizer/formats/compressed.hpp"
#include "rasterizer/images/decoded_copy.hpp"
#include "rasterizer/sampling/texel_source.hpp"
#include "util/bits.hpp"

namespace pumice::rast {
namespace {

using ir::Pointer;
using ir::U32;
using ir::U64;

/// An entry of a cache is this, and then the block's texels.
struct alignas(32) Tag {
  BlockBits bits;
  uint32_t format;
};

/// Formats whose blocks take as much room share a cache.
struct CacheShape {
  uint32_t index;
  uint32_t words;
  uint32_t entries;

  static CacheShape of(const Format& format) {
    if (format.encoding == Encoding::Bc6) return {0, 32, 1024};
    return format.blockWidth == 4 ? CacheShape{1, 16, 2048} : CacheShape{2, kMaxBlockTexels, 512};
  }
  uint32_t entryBytes() const { return sizeof(Tag) + 4 * words; }
};

/// The arguments and results of the calls, of which only the first lane counts.
enum CacheArgument : uint32_t { kFormat, kLow, kHigh, kNumber, kArguments, kCopyLow = kFormat, kCopyHigh = kNumber };

uint32_t& argumentOf(void* work, CacheArgument argument) {
  return static_cast<uint32_t*>(work)[size_t{argument} * ir::kMaxLanes];
}

template <typename T>
T* pointerOf(void* work, CacheArgument low, CacheArgument high) {
  return reinterpret_cast<T*>(uint64_t{argumentOf(work, high)} << 32 | argumentOf(work, low));
}

/// Gives the address of the thread's cache, and its last entry. A kernel cannot fail, so a thread that has no memory
/// for a cache makes do with one entry, in the slots after these.
class CacheFinder final : public backend::Callable {
 public:
  static constexpr uint32_t kCallSlots =
      kArguments + divideRoundingUp(sizeof(Tag) + 4 * kMaxBlockTexels, ir::kCallSlotBytes);

  void run(const void* /*context*/, void* work) const noexcept override {
    thread_local std::array<std::unique_ptr<void, Free>, 3> caches;
    const CacheShape shape = CacheShape::of(formatAt(argumentOf(work, kFormat)));
    auto& cache = caches[shape.index];
    if (!cache) cache.reset(std::calloc(size_t{shape.entries} * shape.entryBytes() + 2 * ir::kOverread, 1));
    const auto address = cache ? alignUp(reinterpret_cast<uintptr_t>(cache.get()), alignof(Tag))
                               : reinterpret_cast<uintptr_t>(new (&argumentOf(work, kArguments)) Tag{});
    argumentOf(work, kLow) = static_cast<uint32_t>(address);
    argumentOf(work, kHigh) = static_cast<uint32_t>(address >> 32);
    argumentOf(work, kNumber) = cache ? shape.entries - 1 : 0;
  }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
};

/// Fills the entry at an address from the block that is its context.
class Decoder final : public backend::Callable {
 public:
  void run(const void* context, void* work) const noexcept override {
    const auto* block = static_cast<const std::byte*>(context);
    const Format& format = formatAt(argumentOf(work, kFormat));
    auto* tag = pointerOf<Tag>(work, kLow, kHigh);
    *tag = {BlockBits::at(block, format), argumentOf(work, kFormat)};
    decodeBlock(format, tag->bits, reinterpret_cast<uint32_t*>(tag + 1));
  }
};

/// Hands an entry to a DecodedCopy. Its context is the block.
class Keeper final : public backend::Callable {
 public:
  void run(const void* context, void* work) const noexcept override {
    const Tag* tag = pointerOf<Tag>(work, kLow, kHigh);
    pointerOf<DecodedCopy>(work, kCopyLow, kCopyHigh)
        ->fill(static_cast<const std::byte*>(context), tag->bits, reinterpret_cast<const uint32_t*>(tag + 1));
  }
};

/// It is never destroyed, since kernels may still run while the process exits.
template <typename Callee>
Pointer theOne() {
  static const backend::Callable* const kCallee = new Callee;
  return reinterpret_cast<uintptr_t>(kCallee);
}

class CacheBuilder {
 public:
  CacheBuilder(ir::Builder& b, const Format& format) : b_(b), format_(format), shape_(CacheShape::of(format)) {
    std::array<U32, CacheFinder::kCallSlots> results;
    ir::call(b, theOne<CacheFinder>(), 0, std::array<ir::Operand, 1>{formatNumber()}, results);
    cache_ = pack64(shuffle(results[kLow], 0), shuffle(results[kHigh], 0));
    lastEntry_ = shuffle(results[kNumber], 0);
  }

  /// Gives the texels of a block. Its address picks the entry, so that neighbours do not evict each other.
  /// A hit is exact because the tag holds all that decoding depends on: the block's own bits, and its format.
  Pointer find(Pointer block) const {
    // Fibonacci hashing: the top bits of the product, 10 of them for 1,024 entries, spread any stride evenly.
    constexpr uint32_t kGoldenRatio = 0x9e3779b1;
    const U32 hash = (low32(block) >> 3) * kGoldenRatio >> (32 - std::countr_zero(shape_.entries));
    const Pointer entry = cache_ + widen((hash & lastEntry_) * shape_.entryBytes());
    const Fields tag{b_, {entry, 0, ir::kAnyLane}};
    const Fields bits{b_, {block, 0, ir::kAnyLane}};
    const U64 difference = (tag.get<U64>(0) ^ bits.get<U64>(0)) | (tag.get<U64>(8) ^ bits.get<U64>(format_.bytes - 8)) |
                           widen(tag.get(offsetof(Tag, format)) ^ formatNumber());
    rarely(difference != 0, [&] {
      ir::call(b_, theOne<Decoder>(), block, std::array<ir::Operand, 3>{formatNumber(), low32(entry), high32(entry)},
               {});
    });
    return entry + sizeof(Tag);
  }

  void keep(Pointer block, Pointer texels, Pointer copy) const {
    const Pointer pagesLeft = Fields{b_, {copy, 0, ir::kAnyLane}}.pointer(DecodedCopy::kPagesLeftOffset);
    const Pointer entry = texels - sizeof(Tag);
    when(Fields{b_, {pagesLeft, 0, ir::kAnyLane}}.integer(0) > 0, [&] {
      ir::call(b_, theOne<Keeper>(), block,
               std::array<ir::Operand, 4>{low32(copy), low32(entry), high32(entry), high32(copy)}, {});
    });
  }

  U32 word(Pointer texels, U32 index) const {
    const Fields words{b_, {texels, 0, ir::kAnyLane}};
    const auto vector = [&](uint32_t first) { return words.at(laneId(b_) * 4).get(size_t{first} * 4); };
    if (fitsVectorTable(b_, shape_.words)) return pickFromVectors<U32>(b_, shape_.words, vector, index);
    return words.at(index * 4).get(0);
  }

 private:
  U32 formatNumber() const { return formatIndex(format_.id); }

  ir::Builder& b_;
  const Format& format_;
  CacheShape shape_;
  Pointer cache_;
  U32 lastEntry_;
};

/// The lanes mostly want a few blocks between them, so each round serves all that want one. They tell blocks apart by
/// a `Name`: the offset in the narrow form, and the whole address in the wide one. Only those that are `missing` are
/// loaded: the others keep what `texels` holds.
template <typename Name>
void loadByRounds(ir::Builder& b, const Format& format, std::optional<Pointer> copy, std::span<const BlockTexel> wanted,
                  std::span<const ir::Bool> missing, std::span<PackedTexel> texels) {
  constexpr bool kWide = std::same_as<Name, Pointer>;
  constexpr Name kServed = UINT64_MAX;
  const CacheBuilder cache(b, format);
  const uint32_t words = wordsOf(decodedFormat(format));
  std::vector<ir::Variable<Name>> pending;
  std::vector<ir::Variable<U32>> found;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const ir::Address& block = wanted[i].block;
    pending.emplace_back(
        b, select(missing[i], kWide ? Name(block.pointer + widen(block.offset)) : Name(block.offset), kServed));
    for (uint32_t word = 0; word < words; ++word) found.emplace_back(b, texels[i].words[word]);
  }
  const auto round = [&](ir::Exit exit) {
    Name least = kServed;
    for (const auto& name : pending) least = min(least, name.get());
    const U32 waiting = ballot(b, isActive(b) & (least != kServed));
    exit.takeIf(waiting == 0);
    const Name chosen = shuffle(least, countTrailingZeros(waiting));
    const Pointer stored = kWide ? Pointer(chosen) : wanted[0].block.pointer + widen(U32(chosen));
    const Pointer block = cache.find(stored);
    if (copy) cache.keep(stored, block, *copy);
    for (size_t i = 0; i < wanted.size(); ++i) {
      const ir::Bool served = pending[i].get() == chosen;
      pending[i].set(select(served, kServed, pending[i].get()));
      for (uint32_t word = 0; word < words; ++word) {
        const ir::Variable<U32>& result = found[i * words + word];
        result.set(select(served, cache.word(block, wanted[i].index * words + word), result.get()));
      }
    }
  };
  // Another fiber could replace an entry that this one has found and not yet read.
  inTurn(b, [&] { loop(b, round); });
  for (size_t i = 0; i < wanted.size(); ++i) {
    texels[i] = {};
    for (uint32_t word = 0; word < words; ++word) texels[i].words[word] = found[i * words + word].get();
  }
}

void loadThroughCopy(ir::Builder& b, const Format& format, const DecodedCopyRef& decoded,
                     std::span<const BlockTexel> wanted, std::span<PackedTexel> texels) {
  const uint32_t words = wordsOf(decodedFormat(format));
  std::array<ir::Bool, 4> missing;
  ir::Bool anyMissing = false;
  std::vector<TexelVariable> found;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const U32 offset =
        wanted[i].block.offset / format.bytes * DecodedCopy::bytesOfBlock(format) + wanted[i].index * (4 * words);
    for (uint32_t word = 0; word < words; ++word) {
      const U32 marked = ir::load<U32>(b, ir::Address{decoded.data, offset, ir::kAnyLane} + 4 * word);
      missing[i] |= marked == 0;
      texels[i].words[word] = marked ^ DecodedCopy::kMark;
    }
    anyMissing |= missing[i];
    found.emplace_back(b, texels[i].words, words);
  }
  rarely(anyMay(isActive(b) & anyMissing), [&] {
    loadByRounds<U32>(b, format, decoded.copy, wanted, missing, texels);
    for (size_t i = 0; i < wanted.size(); ++i) found[i].set(texels[i].words);
  });
  for (size_t i = 0; i < wanted.size(); ++i) texels[i].words = found[i].get();
}

}  // namespace

void loadThroughBlockCache(ir::Builder& b, const Format& format, bool wide,
                           const std::optional<DecodedCopyRef>& decoded, std::span<const BlockTexel> wanted,
                           std::span<PackedTexel> texels) {
  assert(!wanted.empty() && wanted.size() <= 4 && wanted.size() == texels.size());
  std::ranges::fill(texels, PackedTexel{});
  if (decoded && !wide) return loadThroughCopy(b, format, *decoded, wanted, texels);
  const std::array<ir::Bool, 4> all{true, true, true, true};
  (wide ? loadByRounds<Pointer> : loadByRounds<U32>)(b, format, std::nullopt, wanted, all, texels);
}

}  // namespace pumice::rast
