// Clears and fills repeat the bytes of one texel.
#include <algorithm>
#include <cassert>
#include <cstring>
#include <cwchar>

#include "rasterizer/transfer/rows.hpp"
#include "rasterizer/transfer/surface_ops.hpp"
#include "rasterizer/transfer/transfer.hpp"
#include "util/trace.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast {
namespace {

/// A run of equal texels to copy from, since the C library has the widest stores that this CPU offers.
class Pattern {
 public:
  Pattern(const TexelBytes& texel, uint32_t texelBytes, size_t rowBytes) : rowBytes_(rowBytes) {
    assert(texelBytes != 0 && bytes_.size() % texelBytes == 0);
    std::memcpy(bytes_.data(), texel.data(), sizeof texel);
    if (texelBytes > sizeof texel) std::memset(&bytes_[sizeof texel], 0, texelBytes - sizeof texel);
    // A texel whose bytes are all alike is one memset, and one of four bytes a wmemset. Any other is doubled until it
    // fills a row, or the buffer.
    isOneByte_ = std::equal(bytes_.begin() + 1, bytes_.begin() + texelBytes, bytes_.begin());
    isOneWord_ = texelBytes == sizeof(wchar_t);
    const size_t wanted = isOneByte_ || isOneWord_ ? 0 : std::min(rowBytes, bytes_.size());
    for (size_t filled = texelBytes; filled < wanted; filled *= 2) {
      std::memcpy(&bytes_[filled], bytes_.data(), std::min(filled, wanted - filled));
    }
  }

  void fill(const Box& box, const Band& band) const {
    for (uint32_t y = band.firstRow; y < band.rowLimit; ++y) {
      if (box.paged == nullptr) {
        fill({box.row(band.slice, y), rowBytes_});
        continue;
      }
      for (size_t done = 0; done < rowBytes_;) {
        const std::span run = box.run(band.slice, y, done, rowBytes_);
        if (box.isWorthWriting(run)) fill(run);
        done += run.size();
      }
    }
  }

 private:
  [[gnu::always_inline]] void fill(std::span<std::byte> run) const {
    if (isOneByte_) {
      std::memset(run.data(), std::to_integer<int>(bytes_[0]), run.size());
    } else if (isOneWord_) {
      std::wmemset(reinterpret_cast<wchar_t*>(run.data()), read<wchar_t>(bytes_.data()), run.size() / sizeof(wchar_t));
    } else {
      for (size_t done = 0; done < run.size(); done += bytes_.size()) {
        std::memcpy(&run[done], bytes_.data(), std::min(bytes_.size(), run.size() - done));
      }
    }
  }

  size_t rowBytes_;
  bool isOneByte_;
  bool isOneWord_;
  alignas(64) std::array<std::byte, 1536> bytes_;  ///< A multiple of every size of texel.
};

void fillBox(Device& device, const Box& box, const Pattern& pattern, size_t rowBytes, uint32_t rows, uint32_t slices) {
  const TraceSpan span("clear");
  forEachBand(device, slices, rows, rowBytes / 2 + 1, [&](const Band& band) { pattern.fill(box, band); });
}

}  // namespace

void fillBuffer(Device& device, std::byte* target, size_t bytes, uint32_t word) {
  assert(bytes % sizeof word == 0);
  constexpr size_t kRowBytes = size_t{48} * 1024;
  const size_t rows = bytes / kRowBytes;
  if (rows != 0) fillBox(device, {target, kRowBytes, 0}, Pattern({word}, sizeof word, kRowBytes), kRowBytes, rows, 1);
  Pattern({word}, sizeof word, bytes % kRowBytes).fill({target + rows * kRowBytes, 0, 0}, {0, 0, 1});
}

void clearImage(Device& device, const Image& image, const VkClearValue& value, const VkImageSubresourceRange& range) {
  const uint32_t levels = std::min(range.levelCount, image.shape().levels - range.baseMipLevel);
  forEachAspect(range.aspectMask, [&](VkImageAspectFlags aspect) {
    const TexelBytes texel = packClearValue(formatOf(image.shape().format).aspect(aspect), value);
    for (uint32_t level = range.baseMipLevel; level < range.baseMipLevel + levels; ++level) {
      const Surface surface = surfaceOf(image, {aspect, level, range.baseArrayLayer, range.layerCount}, aspect);
      const size_t rowBytes = size_t{surface.width} * surface.blockBytes;
      fillBox(device, boxAt(surface, {}), Pattern(texel, surface.blockBytes, rowBytes), rowBytes, surface.height,
              surface.layers * surface.samples);
    }
  });
}

void clearRect(const Surface& surface, uint32_t layer, const VkRect2D& rect, const TexelBytes& value) {
  const Pattern pattern(value, surface.blockBytes, size_t{rect.extent.width} * surface.blockBytes);
  const Box box = Box::in(surface, {rect.offset.x, rect.offset.y, static_cast<int32_t>(layer)});
  for (uint32_t sample = 0; sample < surface.samples; ++sample) pattern.fill(box, {sample, 0, rect.extent.height});
}

}  // namespace pumice::rast
