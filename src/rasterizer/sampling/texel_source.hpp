// What a kernel reads from an image descriptor, and how it loads the texels behind it.
#pragma once

#include <optional>
#include <span>

#include "rasterizer/formats/texel.hpp"
#include "rasterizer/sampling/block_cache.hpp"

namespace pumice::rast {

/// Where one level lies, and its size in texels.
struct Level {
  ir::U32 offset;
  ir::U32 rowPitch;
  ir::U32 width;
  ir::U32 height;
  ir::U32 depth;                      ///< Of a 3D image.
  std::optional<ir::U32> offsetHigh;  ///< In the wide form alone.
};

/// What a sparse view has besides.
struct Pages {
  ir::Pointer residency;
  ir::U32 firstSlice;
  ir::U32 depthShift;
  /// Loads give, in place of each texel, an R8_UINT that is one if the texel is not resident. Filtering those for their
  /// maximum then tells whether a sample lacked any of its texels.
  bool loadsAbsence = false;
};

class ImageFields {
 public:
  /// `wide` is ImageKey::wideOffsets.
  ImageFields(ir::Builder& b, const ir::Address& descriptor, bool wide) : b_(b), descriptor_(descriptor), wide_(wide) {}

  ir::Pointer data() const;
  DecodedCopyRef decodedCopy() const;
  /// Nothing unless `sparse`, which is ImageKey::sparse.
  std::optional<Pages> pages(bool sparse, bool loadsAbsence = false) const;
  ir::F32 minLod() const;
  ir::U32 levels() const;
  ir::U32 layers() const;
  ir::U32 samples() const;
  /// `index` may differ by lane. Even past the last level, the result lies within the image. The sizes of a null
  /// descriptor are zero at level zero.
  Level level(ir::U32 index) const;
  /// The same, more quickly, where all lanes have one index.
  Level uniformLevel(ir::U32 index) const;
  /// Of a YCbCr view, with the sizes of its first plane.
  Level plane(uint32_t index) const;

 private:
  ir::U32 word(size_t offset) const;
  /// A level that has only its place in memory.
  Level entry(ir::U32 index, bool isUniform) const;
  ir::U32 tableEntry(size_t table, ir::U32 index, bool isUniform) const;
  Level withSizes(Level level, ir::U32 index) const;

  ir::Builder& b_;
  ir::Address descriptor_;
  bool wide_;
};

/// In texels. `slice` counts layers or depth slices, and within each the samples.
struct TexelPosition {
  ir::U32 x;
  ir::U32 y;
  ir::U32 slice;
  ir::Bool inside = true;  ///< Where it is not, the first texel of the image stands in.
};

class TexelSource {
 public:
  /// `flags` are the AccessFlags of the loads.
  TexelSource(ir::Builder& b, const Format& stored, ir::Pointer data, uint8_t flags,
              const std::optional<DecodedCopyRef>& decodedCopy = {}, const std::optional<Pages>& pages = {});

  ir::Builder& builder() const { return b_; }
  /// Of the texels that the loads give. It is never compressed.
  const Format& format() const { return decoded_; }

  /// Of the texel's block.
  ir::Address address(const Level& level, const TexelPosition& position) const;
  bool isSparse() const { return pages_.has_value(); }
  /// Of what `address` gave.
  ir::Bool isResident(const ir::Address& address) const;
  PackedTexel load(const Level& level, const TexelPosition& position) const;
  /// Up to four.
  void load(const Level& level, std::span<const TexelPosition> positions, std::span<PackedTexel> texels) const;

  /// Asks for the texels that fragments a few rows further down will want, if this is a screen-space pass. A tile
  /// reads many short rows, which the processor's own prefetcher does not follow. Each fragment reads `rows` rows.
  void prefetchBelow(const Level& level, const TexelPosition& position, uint32_t rows) const;

  /// Whether `loadPair` works, which costs no more than one load.
  bool loadsPairs() const {
    return !loadsAbsence() && !stored_.isCompressed() && stored_.bytes <= 8 && stored_.bytes != 6;
  }
  /// The texel so many rows below `position`, and the next. Past the end of a row that is anything.
  std::array<PackedTexel, 2> loadPair(const Level& level, const TexelPosition& position, uint32_t rowsDown) const;

 private:
  bool loadsAbsence() const { return pages_ && pages_->loadsAbsence; }
  std::array<PackedTexel, 2> loadPairAt(const ir::Address& first) const;
  ir::Address addressInRow(const Level& level, ir::U32 x, ir::U32 row, uint32_t blockBytes, ir::Bool inside) const;
  ir::Address sparseAddress(Level level, const TexelPosition& position, ir::U32 rows) const;
  ir::U32 indexInBlock(const TexelPosition& position) const;

  ir::Builder& b_;
  Format stored_;
  Format decoded_;
  ir::Pointer data_;
  uint8_t flags_;
  std::optional<DecodedCopyRef> decodedCopy_;
  std::optional<Pages> pages_;
};

PackedTexel select(ir::Bool condition, const PackedTexel& a, const PackedTexel& b);

/// A PackedTexel or a Texel that a branch or a loop may change.
class TexelVariable {
 public:
  TexelVariable(ir::Builder& b, const std::array<ir::U32, 4>& initial, uint32_t words = 4);

  std::array<ir::U32, 4> get() const;
  void set(const std::array<ir::U32, 4>& value) const;

 private:
  ir::Builder* b_;
  uint32_t words_;
  std::array<ir::Value, 4> variables_{};
};

/// Applies `ImageKey::swizzle`.
Texel swizzle(const Texel& texel, uint32_t mapping, const Format& format);

}  // namespace pumice::rast
