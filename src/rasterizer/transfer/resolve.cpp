// Resolves. A pixel whose samples are all alike, as most are, is copied without being decoded.
#include <algorithm>
#include <bit>
#include <cassert>
#include <cstddef>
#include <vector>

#include "rasterizer/device/device.hpp"
#include "rasterizer/device/fields.hpp"
#include "rasterizer/device/kernel_cache.hpp"
#include "rasterizer/images/addressing.hpp"
#include "rasterizer/sampling/texel_source.hpp"
#include "rasterizer/transfer/rows.hpp"
#include "rasterizer/transfer/surface_ops.hpp"
#include "rasterizer/transfer/transfer.hpp"
#include "util/trace.hpp"

namespace pumice::rast {
namespace {

using ir::F32;
using ir::U32;

struct ResolveKey {
  VkFormat format;
  uint32_t samples;
  VkResolveModeFlagBits mode;
};

struct ResolveKernels : KernelCache<ResolveKey> {
  explicit ResolveKernels(Device& /*device*/) {}
};

struct ResolveConstants {
  const std::byte* source;
  std::byte* target;
  uint64_t samplePitch;
  uint32_t sourcePitch;
  uint32_t targetPitch;
  uint32_t width;
};

U32 combine(const ResolveKey& key, U32 a, U32 b) {
  if (key.mode == VK_RESOLVE_MODE_AVERAGE_BIT) return U32(fma(F32(a), 0.5F, F32(b) * 0.5F));
  return extreme(formatOf(key.format), key.mode == VK_RESOLVE_MODE_MAX_BIT, a, b);
}

/// `samples` has a power of two of them.
Texel reduce(const ResolveKey& key, std::span<const PackedTexel> samples) {
  assert(std::has_single_bit(samples.size()));
  std::vector<Texel> texels;
  for (const PackedTexel& sample : samples) texels.push_back(decodeTexel(formatOf(key.format), sample));
  for (size_t half = texels.size() / 2; half != 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) {
      for (uint32_t c = 0; c < 4; ++c) texels[i][c] = combine(key, texels[i][c], texels[i + half][c]);
    }
  }
  return texels[0];
}

bool averagesBytes(const ResolveKey& key) {
  const Format& format = formatOf(key.format);
  return key.mode == VK_RESOLVE_MODE_AVERAGE_BIT && format.encoding == Encoding::Plain &&
         format.numeric == Numeric::Unorm && format.bytes <= 4 &&
         std::ranges::all_of(format.channels, [](Channel c) { return c.bits == 0 || c.bits == 8; });
}

/// The mean of each byte, rounded to nearest. Every second byte is summed at once, with the others as room for carries.
U32 averageBytes(std::span<const PackedTexel> samples) {
  constexpr uint32_t kEvenBytes = 0x00ff00ff;
  const auto count = static_cast<uint32_t>(samples.size());
  U32 even = count / 2 * 0x00010001;
  U32 odd = even;
  for (const PackedTexel& sample : samples) {
    even += sample.words[0] & kEvenBytes;
    odd += sample.words[0] >> 8 & kEvenBytes;
  }
  const int shift = std::countr_zero(count);
  return (even >> shift & kEvenBytes) | (odd << (8 - shift) & ~kEvenBytes);
}

ir::Function buildResolve(uint32_t lanes, const ResolveKey& key) {
  const Format& format = formatOf(key.format);
  ir::Builder b(lanes);
  const Fields constants = Fields::constants(b);
  forEachPixel(b, constants.get(offsetof(ResolveConstants, width)), [&](U32 x, U32 y, U32 /*slice*/) {
    // The row is uniform, so the wide form costs nothing here, and there is no other.
    const auto address = [&](size_t start, size_t pitch) {
      return blockAddress(x, y, format.bytes, constants.get(pitch), constants.pointer(start));
    };
    const ir::Address first = address(offsetof(ResolveConstants, source), offsetof(ResolveConstants, sourcePitch));
    std::vector<PackedTexel> samples;
    U32 difference = 0;
    for (uint32_t sample = 0; sample < key.samples; ++sample) {
      const ir::U64 skipped = constants.get<ir::U64>(offsetof(ResolveConstants, samplePitch)) * sample;
      samples.push_back(loadTexel(b, format, {first.pointer + skipped, first.offset}));
      for (uint32_t i = 0; i < 4; ++i) difference |= samples[sample].words[i] ^ samples[0].words[i];
    }
    // Samples that are all alike resolve to their own bits, on every path: decoding could only flush or round them.
    const TexelVariable resolved(b, samples[0].words, wordsOf(format));
    if (averagesBytes(key)) {
      resolved.set({averageBytes(samples)});
    } else {
      when(difference != 0, [&] { resolved.set(encodeTexel(format, reduce(key, samples)).words); });
    }
    const ir::Address target = address(offsetof(ResolveConstants, target), offsetof(ResolveConstants, targetPitch));
    storeTexel(b, format, target, {resolved.get()});
  });
  return b.finish();
}

}  // namespace

Resolver::Resolver(Device& device, VkFormat format, uint32_t samples, VkResolveModeFlagBits mode) {
  const bool averagesIntegers = mode == VK_RESOLVE_MODE_AVERAGE_BIT && formatOf(format).isInteger();
  if (samples == 1 || mode <= VK_RESOLVE_MODE_SAMPLE_ZERO_BIT || averagesIntegers) return;
  const ResolveKey key{format, samples, mode};
  kernel_ = &device.part<ResolveKernels>().get(
      key, [&] { return device.compile(buildResolve(device.lanes(), key), {.name = "resolve", .preamble = false}); });
}

void Resolver::run(const Surface& source, uint32_t sourceLayer, const VkRect2D& rect, const Surface& target,
                   uint32_t targetLayer, VkOffset2D targetOffset) const {
  const Box from = boxAt(source, {rect.offset.x, rect.offset.y, static_cast<int32_t>(sourceLayer)});
  const Box to = boxAt(target, {targetOffset.x, targetOffset.y, static_cast<int32_t>(targetLayer)});
  const size_t rowBytes = size_t{rect.extent.width} * source.blockBytes;
  if (kernel_ == nullptr) return copyBand(from, to, rowBytes, {0, 0, rect.extent.height});
  const auto resolve = [&](const std::byte* first, std::byte* resolved, uint32_t width, uint32_t height) {
    const ResolveConstants constants{first, resolved, source.samplePitch, source.rowPitch, target.rowPitch, width};
    Band band{0, 0, height};
    kernel_->run(&constants, &band);
  };
  if (to.paged == nullptr) return resolve(from.data, to.data, rect.extent.width, rect.extent.height);
  for (uint32_t y = 0; y < rect.extent.height; ++y) {
    for (size_t done = 0; done < rowBytes;) {
      const std::span run = to.run(0, y, done, rowBytes);
      if (to.isWorthWriting(run)) resolve(from.row(0, y) + done, run.data(), run.size() / source.blockBytes, 1);
      done += run.size();
    }
  }
}

void resolveImage(Device& device, const Image& source, const Image& target, const VkImageResolve& region) {
  const Surface from = surfaceOf(source, region.srcSubresource, VK_IMAGE_ASPECT_COLOR_BIT);
  const Surface to = surfaceOf(target, region.dstSubresource, VK_IMAGE_ASPECT_COLOR_BIT);
  const Resolver resolver(device, from.format, from.samples, VK_RESOLVE_MODE_AVERAGE_BIT);
  const uint64_t rowCost = uint64_t{region.extent.width} * from.blockBytes * from.samples;
  const TraceSpan span("resolve");
  forEachBand(device, from.layers, region.extent.height, rowCost, [&](const Band& band) {
    const auto y = static_cast<int32_t>(band.firstRow);
    const VkRect2D rect{{region.srcOffset.x, region.srcOffset.y + y},
                        {region.extent.width, band.rowLimit - band.firstRow}};
    resolver.run(from, band.slice, rect, to, region.dstOffset.z + band.slice,
                 {region.dstOffset.x, region.dstOffset.y + y});
  });
}

}  // namespace pumice::rast
