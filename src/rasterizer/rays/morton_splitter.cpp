#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "rasterizer/device/job.hpp"
#include "rasterizer/rays/splitter.hpp"
#include "util/bits.hpp"

namespace pumice::rast::rays {
namespace {

constexpr uint32_t kBitsPerAxis = 10;
constexpr uint32_t kCodeShift = 32;
constexpr uint32_t kDigits = 1 << kBitsPerAxis;

/// Gives keys within a cube around some centres. Its cells are cubes too, so a flat mesh is not cut into layers.
class Coder {
 public:
  explicit Coder(const Box& centres)
      : origin_(centres.low), scale_(kDigits / std::max(largest(centres.extent()), 0x1p-100F)) {}

  uint64_t keyOf(const Primitive& primitive, uint32_t index) const {
    const Point position = greater((primitive.centre() - origin_) * scale_, Point{});
    Int4 cell = __builtin_convertvector(lesser(position, splat(kDigits - 1)), Int4);
    // Bit n moves to bit 3n.
    cell = (cell | cell << 16) & 0x030000ff;
    cell = (cell | cell << 8) & 0x0300f00f;
    cell = (cell | cell << 4) & 0x030c30c3;
    cell = (cell | cell << 2) & 0x09249249;
    return static_cast<uint64_t>(cell[0] | cell[1] << 1 | cell[2] << 2) << kCodeShift | index;
  }

 private:
  Point origin_;
  float scale_;
};

/// One pass of a radix sort.
void sortByDigit(Device& device, std::span<const uint64_t> from, uint64_t* to, uint32_t shift) {
  static Pace pace(Pace::Kind::Fixed, kChunk);
  const auto chunks = static_cast<uint32_t>(divideRoundingUp(from.size(), kChunk));
  std::vector<std::array<uint32_t, kDigits>> places(chunks);
  const auto forEachKey = [&](auto visit) {
    parallelFor(device, pace, chunks, [&](uint32_t chunk, uint32_t /*slot*/) {
      const std::span rest = from.subspan(size_t{chunk} * kChunk);
      for (const uint64_t key : rest.first(std::min<size_t>(rest.size(), kChunk)))
        visit(key, places[chunk][(key >> shift) % kDigits]);
    });
  };
  forEachKey([](uint64_t /*key*/, uint32_t& count) { ++count; });
  // Chunk by chunk: the counts of one digit would all fall in one set of the cache.
  std::array<uint32_t, kDigits> next{};
  for (const auto& chunk : places) std::ranges::transform(next, chunk, next.begin(), std::plus());
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  for (auto& chunk : places) {
    for (uint32_t digit = 0; digit < kDigits; ++digit)
      chunk[digit] = std::exchange(next[digit], next[digit] + chunk[digit]);
  }
  forEachKey([to](uint64_t key, uint32_t& place) { to[place++] = key; });
}

}  // namespace

MortonSplitter::MortonSplitter(Device& device, std::span<const Primitive> primitives, const Box& centres,
                               std::byte* scratch)
    : primitives_(primitives), keys_(reinterpret_cast<uint64_t*>(scratch)) {
  constexpr size_t kFewKeys = 256;
  static Pace pace(Pace::Kind::Fixed, 2);
  const Coder coder(centres);
  parallelRanges(device, pace, primitives.size(), [&](uint64_t first, uint64_t limit, uint32_t /*slot*/) {
    for (uint64_t i = first; i < limit; ++i) keys_[i] = coder.keyOf(primitives[i], i);
  });
  if (primitives.size() <= kFewKeys) {
    std::sort(keys_, keys_ + primitives.size());
    return;
  }
  uint64_t* spare = keys_ + primitives.size();
  for (uint32_t pass = 0; pass < 3; ++pass) {
    sortByDigit(device, {keys_, primitives.size()}, spare, kCodeShift + pass * kBitsPerAxis);
    std::swap(keys_, spare);
  }
}

/// Primitives that share a cell get a grid of their own, so one far outlier does not spoil the tree.
void MortonSplitter::recode(const Range& range) {
  Box centres;
  for (uint32_t i = range.first; i < range.limit; ++i) centres.add(at(i).centre());
  if (largest(centres.extent()) == 0) return;
  const Coder coder(centres);
  for (uint32_t i = range.first; i < range.limit; ++i) keys_[i] = coder.keyOf(at(i), static_cast<uint32_t>(keys_[i]));
  std::sort(keys_ + range.first, keys_ + range.limit);
}

Split MortonSplitter::split(const Range& range) {
  const auto differences = [&] { return (keys_[range.first] ^ keys_[range.limit - 1]) >> kCodeShift; };
  if (differences() == 0) recode(range);
  Split split = halve(range);
  if (differences() != 0) {
    const auto bit = static_cast<uint32_t>(std::bit_width(differences()) - 1);
    // A binary search without branches, for the last key that lacks the bit.
    uint32_t last = range.first;
    for (uint32_t left = range.size(); left > 1; left -= left / 2)
      last += left / 2 * static_cast<uint32_t>(~keys_[last + left / 2] >> (kCodeShift + bit) & 1);
    split.halves[0].limit = split.halves[1].first = last + 1;
    split.axis = bit % 3;
  }
  for (Range& half : split.halves) half.weight = static_cast<float>(half.size());
  return split;
}

}  // namespace pumice::rast::rays
