// Builds the format table, at compile time, from the names of the formats.
#include "rasterizer/formats/format.hpp"

#include <algorithm>
#include <bit>
#include <string_view>

namespace pumice::rast {
namespace {

struct NamedFormat {
  VkFormat id;
  std::string_view name;
};

constexpr NamedFormat kNames[] = {
#define FORMAT(name) {VK_FORMAT_##name, #name},
#include "rasterizer/formats/formats.def"
#undef FORMAT
};

constexpr bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }
constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }

/// Removes a number from the front of `text`.
constexpr uint8_t takeNumber(std::string_view& text) {
  uint8_t number = 0;
  for (; !text.empty() && isDigit(text[0]); text.remove_prefix(1)) number = number * 10 + (text[0] - '0');
  return number;
}

constexpr uint8_t numberAfter(std::string_view text, std::string_view marker) {
  if (!contains(text, marker)) return 0;
  text.remove_prefix(text.find(marker) + marker.size());
  return takeNumber(text);
}

constexpr Numeric numericOf(std::string_view name) {
  constexpr std::string_view kWords[] = {"_UNORM", "_SNORM",  "_USCALED", "_SSCALED", "_UINT",
                                         "_SINT",  "_UFLOAT", "_SFLOAT",  "_SRGB"};
  const auto* word = std::find_if(std::begin(kWords), std::end(kWords), [&](auto w) { return contains(name, w); });
  return static_cast<Numeric>(word - kWords);
}

/// Reads "A2B10G10R10" and the like. Fields run upwards in memory, but downwards within each packed word.
constexpr void readChannels(Format& format, std::string_view name) {
  const uint32_t word = numberAfter(name, "PACK");
  uint32_t position = 0;
  while (name[0] != '_') {
    const char letter = name[0];
    name.remove_prefix(1);
    const uint8_t bits = takeNumber(name);
    const uint32_t offset = word == 0 ? position : position / word * word + word - position % word - bits;
    position += bits;
    if (name.starts_with("_D")) name.remove_prefix(1);
    if (letter == 'X' || letter == 'E') continue;
    size_t channel = letter == 'D' || letter == 'S' ? 0 : std::string_view("RGBA").find(letter);
    if (format.hasChannel(channel)) channel = 3;
    format.channels[channel] = {static_cast<uint8_t>(offset), bits};
  }
  format.bytes = position / 8;
}

constexpr void readCompressed(Format& format, std::string_view name) {
  struct Scheme {
    std::string_view prefix;
    Encoding encoding;
    uint8_t bytes;
  };
  constexpr Scheme kSchemes[] = {
      {"BC1_RGB_", Encoding::Bc1, 8},
      {"BC1_RGBA", Encoding::Bc1Alpha, 8},
      {"BC2", Encoding::Bc2, 16},
      {"BC3", Encoding::Bc3, 16},
      {"BC4", Encoding::Bc4, 8},
      {"BC5", Encoding::Bc5, 16},
      {"BC6", Encoding::Bc6, 16},
      {"BC7", Encoding::Bc7, 16},
      {"ETC2_R8G8B8_", Encoding::Etc2, 8},
      {"ETC2_R8G8B8A1", Encoding::Etc2Punchthrough, 8},
      {"ETC2_R8G8B8A8", Encoding::Etc2Alpha, 16},
      {"EAC_R11_", Encoding::Eac, 8},
      {"EAC_R11G11", Encoding::EacPair, 16},
      {"ASTC", Encoding::Astc, 16},
  };
  for (const Scheme& scheme : kSchemes) {
    if (!name.starts_with(scheme.prefix)) continue;
    format.encoding = scheme.encoding;
    format.bytes = scheme.bytes;
  }
  const bool astc = format.encoding == Encoding::Astc;
  format.blockWidth = astc ? numberAfter(name, "ASTC_") : 4;
  format.blockHeight = astc ? numberAfter(name, "x") : 4;
}

constexpr void readYcbcrPlanes(Format& format, std::string_view name) {
  std::array<VkFormat, 2> singleAndPair{VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM};
  switch (numberAfter(name, "G")) {
    case 10: singleAndPair = {VK_FORMAT_R10X6_UNORM_PACK16, VK_FORMAT_R10X6G10X6_UNORM_2PACK16}; break;
    case 12: singleAndPair = {VK_FORMAT_R12X4_UNORM_PACK16, VK_FORMAT_R12X4G12X4_UNORM_2PACK16}; break;
    case 16: singleAndPair = {VK_FORMAT_R16_UNORM, VK_FORMAT_R16G16_UNORM}; break;
    default: break;
  }
  format.encoding = Encoding::Planar;
  format.planeCount = contains(name, "2PLANE") ? 2 : 3;
  format.planes = {singleAndPair[0], singleAndPair[format.planeCount == 2 ? 1 : 0], singleAndPair[0]};
  format.chromaShiftX = contains(name, "_444") ? 0 : 1;
  format.chromaShiftY = contains(name, "_420") ? 1 : 0;
}

constexpr void readDepthStencilPlanes(Format& format, std::string_view name) {
  const uint8_t bits = numberAfter(name, "D");
  const VkFormat fixed = bits == 16 ? VK_FORMAT_D16_UNORM : VK_FORMAT_X8_D24_UNORM_PACK32;
  format.encoding = Encoding::Planar;
  format.numeric = bits == 32 ? Numeric::Sfloat : Numeric::Unorm;
  format.aspects = VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
  format.planeCount = 2;
  format.planes = {bits == 32 ? VK_FORMAT_D32_SFLOAT : fixed, VK_FORMAT_S8_UINT};
}

constexpr Format parse(const NamedFormat& named) {
  const std::string_view name = named.name;
  Format format{named.id, Encoding::Plain, numericOf(name)};
  format.aspects = VK_IMAGE_ASPECT_COLOR_BIT;
  if (name.ends_with("_BLOCK")) {
    readCompressed(format, name);
  } else if (contains(name, "PLANE")) {
    readYcbcrPlanes(format, name);
  } else if (name.ends_with("_S8_UINT")) {
    readDepthStencilPlanes(format, name);
  } else {
    readChannels(format, name);
    if (name[0] == 'D' || name[0] == 'X') format.aspects = VK_IMAGE_ASPECT_DEPTH_BIT;
    if (name[0] == 'S') format.aspects = VK_IMAGE_ASPECT_STENCIL_BIT;
    if (name[0] == 'E') format.encoding = Encoding::SharedExponent;
    if (contains(name, "_422")) {
      format.encoding = Encoding::Interleaved422;
      format.blockWidth = 2;
      format.chromaShiftX = 1;
    }
  }
  return format;
}

/// Sorted by number, so the formats of Vulkan 1.0 are their own indices.
constexpr auto kFormats = [] {
  std::array<Format, std::size(kNames) + 1> table{};
  std::transform(std::begin(kNames), std::end(kNames), table.begin() + 1, parse);
  std::sort(table.begin(), table.end(), [](const Format& a, const Format& b) { return a.id < b.id; });
  return table;
}();
constexpr VkFormat kLastCoreFormat = VK_FORMAT_ASTC_12x12_SRGB_BLOCK;
static_assert(kFormats.size() <= 256 && kFormats[kLastCoreFormat].id == kLastCoreFormat);

}  // namespace

std::span<const Format> allFormats() { return kFormats; }

uint8_t formatIndex(VkFormat format) {
  if (static_cast<uint32_t>(format) <= kLastCoreFormat) return format;
  const auto* found = std::find_if(kFormats.begin() + kLastCoreFormat, kFormats.end(),
                                   [&](const Format& entry) { return entry.id == format; });
  return found == kFormats.end() ? 0 : found - kFormats.begin();
}

const Format& formatAt(uint32_t index) { return kFormats[index < kFormats.size() ? index : 0]; }

uint32_t Format::planeOf(VkImageAspectFlags aspect) const {
  constexpr VkImageAspectFlags kFirst =
      VK_IMAGE_ASPECT_COLOR_BIT | VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_PLANE_0_BIT;
  if (planeCount == 1 || (aspect & kFirst) != 0) return 0;
  return (aspect & (VK_IMAGE_ASPECT_STENCIL_BIT | VK_IMAGE_ASPECT_PLANE_1_BIT)) != 0 ? 1 : planeCount - 1;
}

const Format& Format::plane(uint32_t index) const { return planeCount == 1 ? *this : formatOf(planes[index]); }

}  // namespace pumice::rast
