// Work on boxes of rows: how it is spread over threads, and the loop of a kernel that does it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "compiler/ir/values.hpp"
#include "rasterizer/images/image.hpp"
#include "util/function_ref.hpp"

namespace pumice::rast {

class Device;

/// Some rows of one slice.
struct Band {
  uint32_t slice;
  uint32_t firstRow;
  uint32_t rowLimit;
};

/// `rowCost` is what a row takes, as the number of bytes that a copy would move in that time.
void forEachBand(Device& device, uint32_t slices, uint32_t rows, uint64_t rowCost, FunctionRef<void(const Band&)> task);

/// Rows of bytes, in slices.
struct Box {
  std::byte* data;
  size_t rowPitch;
  size_t slicePitch;
  /// Set if the box lies in a paged surface, which must outlive it. The pitches then hold only within a page.
  const Surface* paged = nullptr;
  VkOffset3D origin{};  ///< In that surface, in blocks.

  /// From a block on, with each sample of each layer as a slice.
  static Box in(const Surface& surface, VkOffset3D block) {
    return {surface.at(block.x, block.y, block.z), surface.rowPitch, surface.samplePitch,
            surface.page.isPaged() ? &surface : nullptr, block};
  }

  std::byte* row(uint32_t slice, uint32_t y) const { return data + slice * slicePitch + y * rowPitch; }
  /// As many of a row's bytes from `first` to `limit` as follow each other in memory.
  std::span<std::byte> run(uint32_t slice, uint32_t y, size_t first, size_t limit) const;
  /// A write to a page without memory is left out, as it would make the system find some.
  bool isWorthWriting(std::span<const std::byte> run) const {
    return paged == nullptr || paged->residency.holds(run.data());
  }
};

/// From a texel on.
Box boxAt(const Surface& surface, VkOffset3D texel);

void copyBand(const Box& source, const Box& target, size_t rowBytes, const Band& band);
void copyBox(Device& device, const Box& source, const Box& target, size_t rowBytes, uint32_t rows, uint32_t slices);

/// The layers that a region names.
Surface surfaceOf(const Image& image, const VkImageSubresourceLayers& subresource, VkImageAspectFlags aspect);
/// Calls `task` with each bit of `aspects`.
void forEachAspect(VkImageAspectFlags aspects, FunctionRef<void(VkImageAspectFlags)> task);

/// The body of a kernel whose work is a Band: `pixel` runs for each `x` below `width` in each of its rows.
void forEachPixel(ir::Builder& b, ir::U32 width, FunctionRef<void(ir::U32 x, ir::U32 y, ir::U32 slice)> pixel);

}  // namespace pumice::rast
