// Blits sample the source as a shader would. Where each target pixel has a fixed place in the source, as in a format
// conversion or a mip chain, the same texels are read in whole rows instead.
#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include "rasterizer/device/device.hpp"
#include "rasterizer/device/fields.hpp"
#include "rasterizer/device/shared_kernels.hpp"
#include "rasterizer/sampling/filter.hpp"
#include "rasterizer/sampling/operation.hpp"
#include "rasterizer/transfer/rows.hpp"
#include "rasterizer/transfer/transfer.hpp"
#include "util/float_mode.hpp"
#include "util/trace.hpp"

namespace pumice::rast {
namespace {

using ir::F32;
using ir::I32;
using ir::U32;

enum class Mapping : uint32_t { SameSize, Halved, Flat, Volume };

struct BlitKey {
  VkFormat source;
  VkFormat target;
  Mapping mapping;
  VkFilter filter;
  uint16_t wideOffsets;  ///< As in ImageKey, for both images.
  bool sparseSource;
  bool sparseTarget;
};

struct BlitKernels : SharedKernels<BlitKey> {
  static constexpr size_t kKept = 256;
  explicit BlitKernels(Device& /*device*/) : SharedKernels(kKept) {}
};

/// Along one axis, with the target running forwards.
struct BlitAxis {
  int32_t targetStart;
  uint32_t count;
  int32_t sourceStart;
  int32_t sourceCount;  ///< Negative if the blit mirrors.
  float step;
};

struct BlitConstants {
  ImageDescriptor source;
  ImageDescriptor target;
  SamplerDescriptor sampler;
  std::array<BlitAxis, 3> axes;
};

BlitAxis axisOf(int32_t sourceStart, int32_t sourceEnd, int32_t targetStart, int32_t targetEnd) {
  if (targetEnd < targetStart) {
    std::swap(sourceStart, sourceEnd);
    std::swap(targetStart, targetEnd);
  }
  const int32_t count = targetEnd - targetStart;
  const int32_t sourceCount = sourceEnd - sourceStart;
  return {targetStart, static_cast<uint32_t>(count), sourceStart, sourceCount,
          static_cast<float>(sourceCount) / static_cast<float>(std::max(count, 1))};
}

class BlitBuilder {
 public:
  BlitBuilder(uint32_t lanes, const BlitKey& key) : b_(lanes), key_(key) {}

  ir::Function build() {
    const ImageFields fields(b_, constants(offsetof(BlitConstants, target)), key_.wideOffsets != 0);
    const TexelSource target(b_, formatOf(key_.target), fields.data(), 0, {}, fields.pages(key_.sparseTarget));
    forEachPixel(b_, axisField(0, offsetof(BlitAxis, count)), [&](U32 x, U32 y, U32 z) {
      const Texel texel = key_.mapping <= Mapping::Halved ? readRows({x, y, z}) : sample({x, y, z});
      const auto start = [&](uint32_t axis) { return axisField(axis, offsetof(BlitAxis, targetStart)); };
      const ir::Address address = target.address(fields.level(0), {x + start(0), y + start(1), z + start(2)});
      when(target.isResident(address),
           [&] { storeTexel(b_, target.format(), address, encodeTexel(target.format(), texel)); });
    });
    return b_.finish();
  }

 private:
  ir::Address constants(size_t offset) { return {constantsPointer(b_), offset, ir::kInvariant}; }
  U32 axisField(uint32_t axis, size_t field) {
    return Fields::constants(b_).get(offsetof(BlitConstants, axes) + axis * sizeof(BlitAxis) + field);
  }

  Texel readRows(const std::array<U32, 3>& pixel) {
    const ImageFields fields(b_, constants(offsetof(BlitConstants, source)), key_.wideOffsets != 0);
    const TexelSource source(b_, formatOf(key_.source), fields.data(), ir::kReadOnly, {},
                             fields.pages(key_.sparseSource));
    const bool halved = key_.mapping == Mapping::Halved;
    const auto start = [&](uint32_t axis) { return axisField(axis, offsetof(BlitAxis, sourceStart)); };
    const auto load = [&](uint32_t dx, uint32_t dy) {
      const uint32_t scale = halved ? 2 : 1;
      return source.load(fields.level(0),
                         {pixel[0] * scale + start(0) + dx, pixel[1] * scale + start(1) + dy, pixel[2] + start(2)});
    };
    const Filter filter(source.format(), halved);
    if (!halved) return filter.decode(load(0, 0));
    constexpr uint32_t kHalf = 1 << (kSubTexelBits - 1);
    return filter.finish(filter.bilinear({load(0, 0), load(1, 0), load(0, 1), load(1, 1)}, kHalf, kHalf));
  }

  Texel sample(const std::array<U32, 3>& pixel) {
    const bool volume = key_.mapping == Mapping::Volume;
    Operation operation{
        b_, {}, constants(offsetof(BlitConstants, source)), constants(offsetof(BlitConstants, sampler))};
    operation.op.dim = volume ? spirv::ImageDim::k3D : spirv::ImageDim::k2D;
    operation.op.arrayed = !volume;
    operation.imageKey.format = formatIndex(key_.source);
    operation.imageKey.wideOffsets = key_.wideOffsets;
    operation.imageKey.sparse = key_.sparseSource ? 1 : 0;
    SamplerKey& sampler = operation.samplerKey;
    sampler.magLinear = sampler.minLinear = key_.filter == VK_FILTER_LINEAR ? 1 : 0;
    sampler.addressU = sampler.addressV = sampler.addressW = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    sampler.unnormalized = 1;
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const F32 start = toFloat(I32(axisField(axis, offsetof(BlitAxis, sourceStart))));
      const F32 step(axisField(axis, offsetof(BlitAxis, step)));
      operation.operands[spirv::kCoordinate + axis] = U32(fma(toFloat(I32(pixel[axis])) + 0.5F, step, start));
    }
    operation.operands[spirv::kLayer] = U32(toFloat(I32(pixel[2] + axisField(2, offsetof(BlitAxis, sourceStart)))));
    return buildOperation(operation);
  }

  ir::Builder b_;
  BlitKey key_;
};

Mapping mappingOf(const std::array<BlitAxis, 3>& axes, VkFilter filter, const Settings& settings) {
  const auto scales = [&](uint32_t axis, uint32_t factor) {
    return axes[axis].sourceCount == static_cast<int32_t>(axes[axis].count * factor);
  };
  if (!scales(2, 1)) return Mapping::Volume;
  // At the same size each target centre falls on a source centre, so any filter gives that one texel.
  if (scales(0, 1) && scales(1, 1)) return Mapping::SameSize;
  // At half the size it falls between four, whose weights are equal and which never lie outside the source.
  const bool halves = scales(0, 2) && scales(1, 2) && filter == VK_FILTER_LINEAR;
  return halves && !settings.debug(Debug::NoFastPaths) ? Mapping::Halved : Mapping::Flat;
}

void blitSurface(Device& device, const Surface& from, const Surface& to, const std::array<BlitAxis, 3>& axes,
                 VkFilter filter) {
  if (axes[2].count == 0) return;
  const Mapping mapping = mappingOf(axes, filter, device.settings());
  const size_t rowBytes = size_t{axes[0].count} * to.blockBytes;
  if (mapping == Mapping::SameSize && from.format == to.format) {
    return copyBox(device, boxAt(from, {axes[0].sourceStart, axes[1].sourceStart, axes[2].sourceStart}),
                   boxAt(to, {axes[0].targetStart, axes[1].targetStart, axes[2].targetStart}), rowBytes, axes[1].count,
                   axes[2].count);
  }
  const BlitConstants constants{describeSurface(from), describeSurface(to), {}, axes};
  const bool wide =
      constants.source.key.wideOffsets != 0 || constants.target.key.wideOffsets != 0 || !device.fastPaths();
  const BlitKey key{from.format,
                    to.format,
                    mapping,
                    mapping == Mapping::SameSize ? VK_FILTER_NEAREST : filter,
                    static_cast<uint16_t>(wide),
                    constants.source.key.sparse != 0,
                    constants.target.key.sparse != 0};
  const auto kernel = device.part<BlitKernels>().get(key, [&] {
    return device.compile(BlitBuilder(device.lanes(), key).build(), {.name = "blit", .preamble = false});
  });
  constexpr uint64_t kCostPerByte = 8;
  forEachBand(device, axes[2].count, axes[1].count, rowBytes * kCostPerByte,
              [&](Band band) { kernel->run(&constants, &band); });
}

}  // namespace

void blitImage(Device& device, const Image& source, const Image& target, const VkImageBlit& region, VkFilter filter) {
  const FloatMode mode;
  const TraceSpan span("blit");
  const VkOffset3D* in = region.srcOffsets;
  const VkOffset3D* out = region.dstOffsets;
  forEachAspect(region.srcSubresource.aspectMask, [&](VkImageAspectFlags aspect) {
    const Surface from = surfaceOf(source, region.srcSubresource, aspect);
    const Surface to = surfaceOf(target, region.dstSubresource, aspect);
    // The layers of an array stand in for depth.
    const auto zEnd = [](const Image& image, const Surface& surface, const VkOffset3D* offsets) {
      return image.shape().type == VK_IMAGE_TYPE_3D ? offsets[1].z : static_cast<int32_t>(surface.layers);
    };
    blitSurface(device, from, to,
                {axisOf(in[0].x, in[1].x, out[0].x, out[1].x), axisOf(in[0].y, in[1].y, out[0].y, out[1].y),
                 axisOf(in[0].z, zEnd(source, from, in), out[0].z, zEnd(target, to, out))},
                filter);
  });
}

}  // namespace pumice::rast
