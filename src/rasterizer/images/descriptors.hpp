// Image views, texel buffers and samplers as descriptor sets hold them: plain bytes that kernels read. Each starts
// with its key, which is all that generated code depends on. A descriptor of zero bytes is a null descriptor.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>

#include "rasterizer/images/image.hpp"
#include "rasterizer/images/ticket.hpp"

namespace pumice::rast {

inline constexpr uint32_t kSubTexelBits = 8;
inline constexpr uint32_t kMipmapBits = 8;
inline constexpr float kMaxAnisotropy = 16;
inline constexpr float kMaxLodBias = 16;
/// Shaders give coordinates, and get sizes, as signed words.
inline constexpr uint32_t kMaxTexelBufferElements = INT32_MAX;
/// The low bits of an entry of `ImageDescriptor::rowPitches` that are the pitch.
inline constexpr uint32_t kRowPitchBits = 64 - kImageOffsetBits;
/// Pitches are multiples of 16. The bits below hold a level's PageShape::heightShift.
inline constexpr uint32_t kPageHeightMask = 15;

/// Any 32 bits are a key that can be compiled, so a stale descriptor does no harm until it is used.
struct ImageKey {
  uint32_t format : 8 = 0;    ///< formatIndex of the viewed plane; zero for a null descriptor.
  uint32_t swizzle : 12 = 0;  ///< A VkComponentSwizzle in each three bits; IDENTITY wherever it applies.
  uint32_t mipmapped : 1 = 0;
  uint32_t ycbcr : 1 = 0;
  uint32_t ycbcrModel : 3 = 0;
  uint32_t narrowRange : 1 = 0;
  uint32_t midpointX : 1 = 0;
  uint32_t midpointY : 1 = 0;
  uint32_t wideOffsets : 1 = 0;  ///< Offsets may not fit 32 bits. The wide form of a kernel serves any image.
  uint32_t hasDecodedCopy : 1 = 0;
  uint32_t sparse : 1 = 0;  ///< It has a residency table, and its levels may be paged.
  uint32_t hasMinLod : 1 = 0;

  bool operator==(const ImageKey&) const = default;
};

/// An image view, or a texel buffer as an image of one row.
struct ImageDescriptor {
  ImageKey key;
  uint16_t levels = 0;
  uint16_t samples = 0;
  std::byte* data = nullptr;
  uint32_t width = 0;  ///< Of the first level.
  uint32_t height = 0;
  uint32_t layers = 0;  ///< Array layers, cube faces or depth slices.
  uint32_t ticket = kUntracked;
  /// By level. The bits of an offset past its 32nd lie above those of the pitch, where only a wide view has any: offset
  /// 0x3'0000'0040 and pitch 0x440 are stored as 0x40 and 0x300440. A YCbCr view has an entry for each plane instead.
  /// Disjoint planes may lie anywhere, so the high word of such an offset is kMaxPlanes entries further on.
  std::array<uint32_t, kMaxLevels> offsets{};
  std::array<uint32_t, kMaxLevels> rowPitches{};
  DecodedCopy* decodedCopy = nullptr;
  const std::byte* decodedData = nullptr;  ///< What `data` is there.
  const uint8_t* residency = nullptr;      ///< The entry of the page that `data` lies in.
  float minLod = 0;                        ///< Counted from the view's first level.
  uint16_t firstSlice = 0;                 ///< Of a sparse 3D view. Any other starts at `data`.
  uint16_t pageDepthShift = 0;             ///< Of the levels that are paged.

  /// From `data`, and between rows.
  uint64_t offsetOf(uint32_t level) const {
    return uint64_t{rowPitches[level]} >> kRowPitchBits << 32 | offsets[level];
  }
  uint32_t rowPitchOf(uint32_t level) const {
    return rowPitches[level] & ((1U << kRowPitchBits) - 1) & ~kPageHeightMask;
  }
  /// From its first texel to its last, or a little more. Of a YCbCr view, the first plane.
  std::span<const std::byte> memory() const;
};

struct SamplerKey {
  uint32_t magLinear : 1 = 0;
  uint32_t minLinear : 1 = 0;
  uint32_t mipLinear : 1 = 0;
  uint32_t addressU : 3 = 0;  ///< VkSamplerAddressMode
  uint32_t addressV : 3 = 0;
  uint32_t addressW : 3 = 0;
  uint32_t compareOp : 3 = 0;
  uint32_t reduction : 2 = 0;  ///< VkSamplerReductionMode
  uint32_t anisotropic : 1 = 0;
  uint32_t unnormalized : 1 = 0;
  uint32_t nonSeamless : 1 = 0;
  uint32_t baseLevelOnly : 1 = 0;  ///< The LOD clamps allow no other level.
  uint32_t raisesLod : 1 = 0;      ///< The bias or the lower clamp is above zero.
  uint32_t unused : 10 = 0;

  bool operator==(const SamplerKey&) const = default;
};

struct SamplerDescriptor {
  SamplerKey key;
  float lodBias = 0;
  float minLod = 0;
  float maxLod = 0;
  float maxAnisotropy = 0;
  uint32_t ticket = kUntracked;
  std::array<uint32_t, 4> border{};  ///< Integers, or the bits of floats.
};

static_assert(sizeof(ImageKey) == 4 && std::has_unique_object_representations_v<ImageKey>);
static_assert(sizeof(SamplerKey) == 4 && std::has_unique_object_representations_v<SamplerKey>);

struct YcbcrConversion {
  VkSamplerYcbcrModelConversion model = VK_SAMPLER_YCBCR_MODEL_CONVERSION_RGB_IDENTITY;
  bool narrowRange = false;
  bool midpointX = false;  ///< Otherwise chroma samples are cosited with even luma samples.
  bool midpointY = false;
  VkComponentMapping components{};
};

struct SamplerState {
  VkFilter magFilter = VK_FILTER_NEAREST;
  VkFilter minFilter = VK_FILTER_NEAREST;
  VkSamplerMipmapMode mipmapMode = VK_SAMPLER_MIPMAP_MODE_NEAREST;
  std::array<VkSamplerAddressMode, 3> addressModes{};
  float lodBias = 0;
  float minLod = 0;
  float maxLod = 0;
  float maxAnisotropy = 1;                      ///< From one, which turns it off, to kMaxAnisotropy.
  VkCompareOp compareOp = VK_COMPARE_OP_NEVER;  ///< For operations that compare.
  VkSamplerReductionMode reduction = VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE;
  bool unnormalized = false;
  bool nonSeamless = false;
  std::array<uint32_t, 4> border{};  ///< Integers, or the bits of floats.
};

/// The image must be bound.
ImageDescriptor describeImageView(const Image& image, const ViewShape& view,
                                  const std::optional<YcbcrConversion>& conversion = {});
/// The range holds at most kMaxTexelBufferElements.
ImageDescriptor describeTexelBuffer(std::byte* data, uint64_t bytes, VkFormat format, const Residency& residency = {});
/// Some of the depth slices of a 3D view that has one level. `count` may be more than there are.
ImageDescriptor sliceView(ImageDescriptor view, uint32_t first, uint32_t count);
ImageDescriptor describeSurface(const Surface& surface);
SamplerDescriptor describeSampler(const SamplerState& state);

}  // namespace pumice::rast
