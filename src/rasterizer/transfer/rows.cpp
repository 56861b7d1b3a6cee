#include "rasterizer/transfer/rows.hpp"

#include <algorithm>
#include <cstring>

#include "rasterizer/device/fields.hpp"
#include "rasterizer/device/job.hpp"
#include "util/bits.hpp"

namespace pumice::rast {
namespace {

void copyRuns(const Box& source, const Box& target, size_t rowBytes, const Band& band) {
  for (uint32_t y = band.firstRow; y < band.rowLimit; ++y) {
    for (size_t done = 0; done < rowBytes;) {
      const std::span to = target.run(band.slice, y, done, rowBytes);
      const std::span from = source.run(band.slice, y, done, done + to.size());
      if (target.isWorthWriting(to)) std::memcpy(to.data(), from.data(), from.size());
      done += from.size();
    }
  }
}

}  // namespace

void forEachBand(Device& device, uint32_t slices, uint32_t rows, uint64_t rowCost,
                 FunctionRef<void(const Band&)> task) {
  constexpr double kBytesPerNanosecond = 24;
  if (rowCost == 0 || rows == 0) return;
  Pace pace(Pace::Kind::Fixed, static_cast<double>(rowCost) / kBytesPerNanosecond);
  parallelRanges(device, pace, uint64_t{slices} * rows, [&](uint64_t first, uint64_t limit, uint32_t /*slot*/) {
    while (first < limit) {
      const auto firstRow = static_cast<uint32_t>(first % rows);
      const auto count = static_cast<uint32_t>(std::min<uint64_t>(rows - firstRow, limit - first));
      task({static_cast<uint32_t>(first / rows), firstRow, firstRow + count});
      first += count;
    }
  });
}

Box boxAt(const Surface& surface, VkOffset3D texel) {
  const Format& format = formatOf(surface.format);
  return Box::in(surface, {texel.x / format.blockWidth, texel.y / format.blockHeight, texel.z});
}

std::span<std::byte> Box::run(uint32_t slice, uint32_t y, size_t first, size_t limit) const {
  if (paged == nullptr) return {row(slice, y) + first, limit - first};
  const uint32_t blockBytes = paged->blockBytes;
  assert(first % blockBytes == 0);
  const uint32_t x = origin.x + static_cast<uint32_t>(first) / blockBytes;
  const uint32_t width = paged->page.width(blockBytes);
  return {paged->at(x, origin.y + y, origin.z + slice),
          std::min(limit - first, size_t{width - (x & (width - 1))} * blockBytes)};
}

void copyBand(const Box& source, const Box& target, size_t rowBytes, const Band& band) {
  if (source.paged != nullptr || target.paged != nullptr) return copyRuns(source, target, rowBytes, band);
  // The C library copies a piece that outgrows the second-level cache in a slower way.
  constexpr size_t kPieceBytes = 128 << 10;
  const bool contiguous = source.rowPitch == rowBytes && target.rowPitch == rowBytes;
  const uint32_t rowsAtOnce = contiguous ? band.rowLimit - band.firstRow : 1;
  for (uint32_t y = band.firstRow; y < band.rowLimit; y += rowsAtOnce) {
    for (size_t done = 0, bytes = rowBytes * rowsAtOnce; done < bytes; done += kPieceBytes) {
      std::memcpy(target.row(band.slice, y) + done, source.row(band.slice, y) + done,
                  std::min(bytes - done, kPieceBytes));
    }
  }
}

void copyBox(Device& device, const Box& source, const Box& target, size_t rowBytes, uint32_t rows, uint32_t slices) {
  forEachBand(device, slices, rows, rowBytes, [&](const Band& band) { copyBand(source, target, rowBytes, band); });
}

Surface surfaceOf(const Image& image, const VkImageSubresourceLayers& subresource, VkImageAspectFlags aspect) {
  Surface surface = image.surface(aspect, subresource.mipLevel, subresource.baseArrayLayer);
  if (image.shape().type != VK_IMAGE_TYPE_3D) surface.layers = std::min(surface.layers, subresource.layerCount);
  return surface;
}

void forEachAspect(VkImageAspectFlags aspects, FunctionRef<void(VkImageAspectFlags)> task) {
  for (const uint32_t bit : SetBits(aspects)) task(1U << bit);
}

void forEachPixel(ir::Builder& b, ir::U32 width, FunctionRef<void(ir::U32, ir::U32, ir::U32)> pixel) {
  const Fields band = Fields::work(b);
  const ir::U32 slice = band.get(offsetof(Band, slice));
  forRange(b, band.get(offsetof(Band, firstRow)), band.get(offsetof(Band, rowLimit)), 1, [&](ir::U32 y) {
    forRange(b, 0, width, b.lanes(), [&](ir::U32 first) {
      const ir::U32 x = first + laneId(b);
      when(x < width, [&] { pixel(x, y, slice); });
    });
  });
}

}  // namespace pumice::rast
