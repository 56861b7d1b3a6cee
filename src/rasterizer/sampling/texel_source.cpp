#include "rasterizer/sampling/texel_source.hpp"

#include <cassert>
#include <cstddef>

#include "rasterizer/device/vector_table.hpp"
#include "rasterizer/formats/compressed.hpp"
#include "rasterizer/images/addressing.hpp"
#include "rasterizer/images/descriptors.hpp"
#include "util/bits.hpp"

namespace pumice::rast {

using ir::U32;

U32 ImageFields::word(size_t offset) const { return ir::load<U32>(b_, descriptor_ + offset); }

ir::Pointer ImageFields::data() const {
  return ir::load<ir::Pointer>(b_, descriptor_ + offsetof(ImageDescriptor, data));
}
DecodedCopyRef ImageFields::decodedCopy() const {
  return {ir::load<ir::Pointer>(b_, descriptor_ + offsetof(ImageDescriptor, decodedCopy)),
          ir::load<ir::Pointer>(b_, descriptor_ + offsetof(ImageDescriptor, decodedData))};
}
std::optional<Pages> ImageFields::pages(bool sparse, bool loadsAbsence) const {
  if (!sparse) return std::nullopt;
  const auto half = [&](size_t offset) { return ir::load<U32>(b_, descriptor_ + offset, 2); };
  return Pages{ir::load<ir::Pointer>(b_, descriptor_ + offsetof(ImageDescriptor, residency)),
               half(offsetof(ImageDescriptor, firstSlice)), half(offsetof(ImageDescriptor, pageDepthShift)),
               loadsAbsence};
}
ir::F32 ImageFields::minLod() const { return ir::F32(word(offsetof(ImageDescriptor, minLod))); }
U32 ImageFields::levels() const { return ir::load<U32>(b_, descriptor_ + offsetof(ImageDescriptor, levels), 2); }
U32 ImageFields::layers() const { return word(offsetof(ImageDescriptor, layers)); }
U32 ImageFields::samples() const { return ir::load<U32>(b_, descriptor_ + offsetof(ImageDescriptor, samples), 2); }

U32 ImageFields::tableEntry(size_t table, U32 index, bool isUniform) const {
  constexpr uint32_t kEntries = kMaxLevels;
  if (isUniform) return ir::load<U32>(b_, descriptor_ + (index % kEntries * sizeof(uint32_t) + table));

  ir::Address entries = descriptor_ + (laneId(b_) * sizeof(uint32_t) + table);
  entries.flags |= ir::kAnyLane;
  const auto vector = [&](uint32_t first) { return ir::load<U32>(b_, entries + first * sizeof(uint32_t)); };
  return pickFromVectors<U32>(b_, kEntries, vector, index);
}

Level ImageFields::entry(U32 index, bool isUniform) const {
  Level level{tableEntry(offsetof(ImageDescriptor, offsets), index, isUniform),
              tableEntry(offsetof(ImageDescriptor, rowPitches), index, isUniform)};
  if (wide_) {
    level.offsetHigh = level.rowPitch >> kRowPitchBits;
    level.rowPitch &= lowBits(kRowPitchBits);
  }
  return level;
}

Level ImageFields::withSizes(Level level, U32 index) const {
  const auto shrunk = [&](size_t field) { return index.constant() == 0 ? word(field) : max(word(field) >> index, 1); };
  level.width = shrunk(offsetof(ImageDescriptor, width));
  level.height = shrunk(offsetof(ImageDescriptor, height));
  level.depth = shrunk(offsetof(ImageDescriptor, layers));
  return level;
}

Level ImageFields::level(U32 index) const { return withSizes(entry(index, index.constant().has_value()), index); }

Level ImageFields::uniformLevel(U32 index) const { return withSizes(entry(index, true), index); }

Level ImageFields::plane(uint32_t index) const {
  const Level first = level(0);
  Level plane = entry(index, true);
  if (wide_) plane.offsetHigh = tableEntry(offsetof(ImageDescriptor, offsets), kMaxPlanes + index, true);
  return {plane.offset, plane.rowPitch, first.width, first.height, first.depth, plane.offsetHigh};
}

TexelSource::TexelSource(ir::Builder& b, const Format& stored, ir::Pointer data, uint8_t flags,
                         const std::optional<DecodedCopyRef>& decodedCopy, const std::optional<Pages>& pages)
    : b_(b),
      stored_(stored),
      decoded_(pages && pages->loadsAbsence ? formatOf(VK_FORMAT_R8_UINT) : decodedFormat(stored)),
      data_(data),
      flags_(flags),
      decodedCopy_(decodedCopy),
      pages_(pages) {}

ir::Address TexelSource::address(const Level& level, const TexelPosition& position) const {
  const U32 rows = (level.height + (stored_.blockHeight - 1)) / stored_.blockHeight;
  if (pages_) return sparseAddress(level, position, rows);
  const U32 row = rowIndex(position.y / stored_.blockHeight, position.slice, rows);
  return addressInRow(level, position.x / stored_.blockWidth, row, stored_.bytes, position.inside);
}

ir::Address TexelSource::addressInRow(const Level& level, U32 x, U32 row, uint32_t blockBytes, ir::Bool inside) const {
  if (!level.offsetHigh) {
    return {data_, select(inside, blockOffset(x, row, blockBytes, level.rowPitch, level.offset), 0), flags_};
  }
  const ir::Address block =
      blockAddress(x, row, blockBytes, level.rowPitch, data_ + pack64(level.offset, *level.offsetHigh));
  return {select(inside, block.pointer, data_), select(inside, block.offset, 0), flags_};
}

ir::Address TexelSource::sparseAddress(Level level, const TexelPosition& position, U32 rows) const {
  const U32 heightShift = level.rowPitch & kPageHeightMask;
  level.rowPitch -= heightShift;
  // A filter may ask for the row below the last. There is slack for a row, but not for a row of pages.
  const U32 y = select(heightShift == 0, position.y, min(position.y, level.height - 1));
  const RowAndOffset place =
      pagedPlace(position.x / stored_.blockWidth, y / stored_.blockHeight, position.slice + pages_->firstSlice,
                 stored_.bytes, rows, heightShift, select(heightShift == 0, U32(0), pages_->depthShift));
  return addressInRow(level, place.offset, place.row, 1, position.inside);
}

ir::Bool TexelSource::isResident(const ir::Address& address) const {
  if (!pages_) return true;
  const ir::U64 distance = address.pointer - data_ + widen(address.offset) + widen(low32(data_) & (kPageBytes - 1));
  return ir::load<U32>(b_, {pages_->residency, low32(distance >> kPageShift), ir::kReadOnly}, 1) != 0;
}

U32 TexelSource::indexInBlock(const TexelPosition& position) const {
  const auto within = [](U32 coordinate, uint32_t side) {
    return std::has_single_bit(side) ? coordinate & (side - 1) : coordinate % side;
  };
  return within(position.y, stored_.blockHeight) * stored_.blockWidth + within(position.x, stored_.blockWidth);
}

PackedTexel TexelSource::load(const Level& level, const TexelPosition& position) const {
  PackedTexel texel;
  load(level, {&position, 1}, {&texel, 1});
  return texel;
}

void TexelSource::load(const Level& level, std::span<const TexelPosition> positions,
                       std::span<PackedTexel> texels) const {
  assert(positions.size() <= 4 && positions.size() == texels.size());
  if (loadsAbsence()) {
    for (size_t i = 0; i < positions.size(); ++i) {
      texels[i] = {{select(isResident(address(level, positions[i])), U32(0), U32(1))}};
    }
    return;
  }
  if (!isDecodedByBuilder(stored_)) {
    std::array<BlockTexel, 4> wanted;
    for (size_t i = 0; i < positions.size(); ++i) {
      wanted[i] = {address(level, positions[i]), indexInBlock(positions[i])};
    }
    return loadThroughBlockCache(b_, stored_, level.offsetHigh.has_value(), decodedCopy_,
                                 std::span(wanted).first(positions.size()), texels);
  }
  for (size_t i = 0; i < positions.size(); ++i) {
    texels[i] = loadTexel(b_, stored_, address(level, positions[i]));
    if (stored_.isCompressed()) texels[i] = decodeBlockTexel(b_, stored_, texels[i], indexInBlock(positions[i]));
  }
}

void TexelSource::prefetchBelow(const Level& level, const TexelPosition& position, uint32_t rows) const {
  constexpr uint32_t kRowsAhead = 8;
  if (stored_.isCompressed() || level.offsetHigh || pages_) return;
  const U32 offset = address(level, position).offset;
  for (uint32_t row = 0; row < rows; ++row) {
    const ir::Pointer below = data_ + widen(level.rowPitch * (kRowsAhead + row));
    // One lane from each row of a block of pixels.
    for (const uint32_t lane : {0U, 2U, 8U, 10U}) {
      if (lane < b_.lanes()) prefetch(b_, {below, shuffle(offset, lane)});
    }
  }
}

std::array<PackedTexel, 2> TexelSource::loadPair(const Level& level, const TexelPosition& position,
                                                 uint32_t rowsDown) const {
  assert(loadsPairs());
  if (!pages_) return loadPairAt(address(level, position) + level.rowPitch * rowsDown);

  // The next texel follows in memory, but for the last of a page's row.
  const TexelPosition left{position.x, position.y + rowsDown, position.slice};
  const std::array<PackedTexel, 2> pair = loadPairAt(address(level, left));
  const U32 heightShift = level.rowPitch & kPageHeightMask;
  const U32 pageRowBytes = kPageBytes >> (heightShift + select(heightShift == 0, U32(0), pages_->depthShift));
  const TexelVariable right(b_, pair[1].words, wordsOf(stored_));
  rarely(anyMay(isActive(b_) & (((left.x + 1) * std::bit_ceil(uint32_t{stored_.bytes}) & (pageRowBytes - 1)) == 0)),
         [&] {
           right.set(load(level, {left.x + 1, left.y, left.slice}).words);
         });
  return {pair[0], {right.get()}};
}

std::array<PackedTexel, 2> TexelSource::loadPairAt(const ir::Address& first) const {
  const uint32_t bytes = stored_.bytes;
  if (bytes >= 4) return {loadTexel(b_, stored_, first), loadTexel(b_, stored_, first + bytes)};

  // Small texels share a word: of two bytes each, 0xBBBBAAAA gives 0xAAAA and 0xBBBB. Three need a second word.
  const auto mask = static_cast<uint32_t>(lowBits(8 * bytes));
  const U32 word = ir::load<U32>(b_, first);
  U32 next = word >> 8 * bytes;
  if (bytes == 3) next |= ir::load<U32>(b_, first + 4) << 8;
  return {PackedTexel{{word & mask}}, PackedTexel{{bytes == 2 ? next : next & mask}}};
}

PackedTexel select(ir::Bool condition, const PackedTexel& a, const PackedTexel& b) {
  PackedTexel chosen;
  for (uint32_t word = 0; word < 4; ++word) {
    const bool unused = a.words[word].constant() == 0 && b.words[word].constant() == 0;
    if (!unused) chosen.words[word] = select(condition, a.words[word], b.words[word]);
  }
  return chosen;
}

TexelVariable::TexelVariable(ir::Builder& b, const std::array<U32, 4>& initial, uint32_t words)
    : b_(&b), words_(std::min(words, 4U)) {
  for (uint32_t word = 0; word < words_; ++word) variables_[word] = b.declare(ir::Type::I32);
  set(initial);
}

std::array<U32, 4> TexelVariable::get() const {
  std::array<U32, 4> value;
  for (uint32_t word = 0; word < words_; ++word) value[word] = U32(*b_, b_->get(variables_[word]));
  return value;
}

void TexelVariable::set(const std::array<U32, 4>& value) const {
  for (uint32_t word = 0; word < words_; ++word) b_->set(variables_[word], value[word].in(*b_));
}

Texel swizzle(const Texel& texel, uint32_t mapping, const Format& format) {
  Texel swizzled = texel;
  for (uint32_t c = 0; c < 4; ++c) {
    const uint32_t source = mapping >> (3 * c) & 7;
    if (source == VK_COMPONENT_SWIZZLE_ZERO) swizzled[c] = 0;
    if (source == VK_COMPONENT_SWIZZLE_ONE) swizzled[c] = oneOf(format);
    if (source >= VK_COMPONENT_SWIZZLE_R) swizzled[c] = texel[(source - VK_COMPONENT_SWIZZLE_R) % 4];
  }
  return swizzled;
}

}  // namespace pumice::rast
