// The one table of formats: how each lays out its bits, and what it can be used for.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>
#include <span>

namespace pumice::rast {

enum class Numeric : uint8_t { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Ufloat, Sfloat, Srgb };

enum class Encoding : uint8_t {
  None,            ///< VK_FORMAT_UNDEFINED, and every format that the driver does not know.
  Plain,           ///< Each channel is a run of bits.
  SharedExponent,  ///< E5B9G9R9.
  Planar,          ///< Depth with stencil, or multi-planar YCbCr: see `planes`.
  Interleaved422,  ///< Two texels a block. `channels` holds red, the first green, blue and the second green.
  Bc1,
  Bc1Alpha,
  Bc2,
  Bc3,
  Bc4,
  Bc5,
  Bc6,
  Bc7,
  Etc2,
  Etc2Punchthrough,
  Etc2Alpha,
  Eac,
  EacPair,
  Astc,
};

/// A run of bits in a little-endian texel. An absent channel has none.
struct Channel {
  uint8_t offset = 0;
  uint8_t bits = 0;
};

enum class Half : uint8_t { None, Low, High };

inline constexpr uint32_t kMaxPlanes = 3;

struct Format {
  VkFormat id = VK_FORMAT_UNDEFINED;
  Encoding encoding = Encoding::None;
  Numeric numeric = Numeric::Unorm;
  uint8_t bytes = 0;  ///< Of a texel or block. Zero if planar.
  uint8_t blockWidth = 1;
  uint8_t blockHeight = 1;
  uint8_t aspects = 0;       ///< VkImageAspectFlags: colour, or depth and stencil.
  uint8_t planeCount = 1;    ///< Depth comes before stencil.
  uint8_t chromaShiftX = 0;  ///< Log2 of how much smaller the chroma planes are.
  uint8_t chromaShiftY = 0;
  std::array<Channel, 4> channels{};  ///< Red, green, blue, alpha. A depth or a stencil format has red alone.
  std::array<VkFormat, kMaxPlanes> planes{};
  Half half = Half::None;  ///< See `halfOf`.

  bool isKnown() const { return encoding != Encoding::None; }
  bool isCompressed() const { return encoding >= Encoding::Bc1; }
  bool isInteger() const { return numeric == Numeric::Uint || numeric == Numeric::Sint; }
  bool isFloat() const { return numeric == Numeric::Ufloat || numeric == Numeric::Sfloat; }
  bool isColor() const { return (aspects & VK_IMAGE_ASPECT_COLOR_BIT) != 0; }
  bool hasDepth() const { return (aspects & VK_IMAGE_ASPECT_DEPTH_BIT) != 0; }
  bool hasStencil() const { return (aspects & VK_IMAGE_ASPECT_STENCIL_BIT) != 0; }
  constexpr bool hasChannel(uint32_t channel) const { return channels[channel].bits != 0; }
  /// Whether it can be sampled only through a YCbCr conversion.
  bool isYcbcr() const { return encoding == Encoding::Interleaved422 || (encoding == Encoding::Planar && isColor()); }

  /// The plane that holds an aspect; the first, if several are named.
  uint32_t planeOf(VkImageAspectFlags aspect) const;
  /// The format in which a plane is stored. A depth plane is D16_UNORM, X8_D24_UNORM_PACK32 or D32_SFLOAT, and a
  /// stencil plane is S8_UINT. A format of one plane gives itself.
  const Format& plane(uint32_t index) const;
  const Format& aspect(VkImageAspectFlags aspect) const { return plane(planeOf(aspect)); }
};

/// Every format, at most 256, starting with VK_FORMAT_UNDEFINED.
std::span<const Format> allFormats();
/// A format's place in `allFormats`, for keys. Zero if it is unknown.
uint8_t formatIndex(VkFormat format);
/// VK_FORMAT_UNDEFINED for an index past the end.
const Format& formatAt(uint32_t index);
inline const Format& formatOf(VkFormat format) { return formatAt(formatIndex(format)); }

/// One word of each 64-bit channel, as a format of 32-bit channels. Loads and stores step over the other words.
inline Format halfOf(Format format, Half half) {
  for (uint32_t c = 0; c < 4 && format.hasChannel(c); ++c) format.channels[c] = {static_cast<uint8_t>(32 * c), 32};
  format.half = half;
  return format;
}

struct FormatFeatures {
  VkFormatFeatureFlags2 linear = 0;
  VkFormatFeatureFlags2 optimal = 0;
  VkFormatFeatureFlags2 buffer = 0;
};

/// The low 31 bits are the VkFormatFeatureFlags.
FormatFeatures featuresOf(VkFormat format);

}  // namespace pumice::rast
