#include "rasterizer/tiles/plane_copy.hpp"

#include <array>
#include <cassert>
#include <cstring>
#include <cwchar>
#include <type_traits>

#include "rasterizer/tiles/tile_layout.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast {
namespace {

// Every CPU has vectors of this size, and with them these copies already run at the speed of memory.
using Words = uint32_t __attribute__((vector_size(16)));
using Halves = uint16_t __attribute__((vector_size(8)));
using EightHalves = uint16_t __attribute__((vector_size(16)));

/// Even elements, then odd ones, and its inverse: abcd and efgh give aceg and bdfh.
std::array<Words, 2> unzip(Words a, Words b) {
  return {__builtin_shufflevector(a, b, 0, 2, 4, 6), __builtin_shufflevector(a, b, 1, 3, 5, 7)};
}
std::array<Words, 2> zip(Words a, Words b) {
  return {__builtin_shufflevector(a, b, 0, 4, 1, 5), __builtin_shufflevector(a, b, 2, 6, 3, 7)};
}
/// Turns two rows of four pixels into two quads, and back: abcd over efgh gives abef and cdgh.
std::array<Words, 2> swapPairs(Words a, Words b) {
  return {__builtin_shufflevector(a, b, 0, 1, 4, 5), __builtin_shufflevector(a, b, 2, 3, 6, 7)};
}

/// Compilers convert between bytes and words one element at a time, so these two interleave with zeros, and shift.
Words widenBytes(uint32_t bytes) {
  using SixteenBytes = uint8_t __attribute__((vector_size(16)));
  const auto halves = EightHalves(__builtin_shufflevector(SixteenBytes(Words{bytes}), SixteenBytes{}, 0, 16, 1, 17, 2,
                                                          18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
  return Words(__builtin_shufflevector(halves, EightHalves{}, 0, 8, 1, 9, 2, 10, 3, 11));
}
uint32_t narrowToBytes(Words words) {
  using Pairs = uint64_t __attribute__((vector_size(16)));
  const auto pairs = Pairs(words & UINT8_MAX);
  const auto joined = EightHalves(pairs | pairs >> 24);
  return joined[0] | uint32_t{joined[4]} << 16;
}

/// Four texels of a row, as one vector for each of their words.
template <size_t kBytes>
struct FourTexels {
  static constexpr size_t kWords = (kBytes + 3) / 4;
  using Narrow = std::conditional_t<kBytes == 2, Halves, Words>;
  using Vectors = std::array<Words, kWords>;

  static Vectors load(const std::byte* row) {
    if constexpr (kBytes == 1) {
      return {widenBytes(read<uint32_t>(row))};
    } else if constexpr (kWords == 1) {
      return {__builtin_convertvector(read<Narrow>(row), Words)};
    } else if constexpr (kWords == 2) {
      return unzip(read<Words>(row), read<Words>(row + 16));
    } else {
      const auto low = unzip(read<Words>(row), read<Words>(row + 16));
      const auto high = unzip(read<Words>(row + 32), read<Words>(row + 48));
      const auto even = unzip(low[0], high[0]);
      const auto odd = unzip(low[1], high[1]);
      return {even[0], odd[0], even[1], odd[1]};
    }
  }

  static void store(std::byte* row, const Vectors& words) {
    if constexpr (kBytes == 1) {
      write(row, narrowToBytes(words[0]));
    } else if constexpr (kWords == 1) {
      write(row, __builtin_convertvector(words[0], Narrow));
    } else if constexpr (kWords == 2) {
      const auto texels = zip(words[0], words[1]);
      write(row, texels[0]);
      write(row + 16, texels[1]);
    } else {
      const auto even = zip(words[0], words[2]);
      const auto odd = zip(words[1], words[3]);
      write(row, zip(even[0], odd[0]));
      write(row + 32, zip(even[1], odd[1]));
    }
  }
};

/// `box` is made of whole groups of 4x2 pixels.
template <bool kStore, size_t kBytes>
void copyGroups(const PlaneCopy& copy, const PixelBox& box) {
  using Four = FourTexels<kBytes>;
  const size_t pitch = copy.rowPitch;
  for (int32_t y = box.minY; y <= box.maxY; y += 2) {
    std::byte* row = copy.image + y * pitch + box.minX * kBytes;
    std::byte* quads = copy.planes + ptrdiff_t{pixelIndex(box.minX, y)} * 4;
    for (int32_t left = box.maxX - box.minX; left > 0;
         left -= 4, row += 4 * kBytes, quads += size_t{kBlockPixels} * 4) {
      typename Four::Vectors upper{};
      typename Four::Vectors lower{};
      if (!kStore) {
        upper = Four::load(row);
        lower = Four::load(row + pitch);
      }
#pragma GCC unroll 4
      for (size_t word = 0; word < Four::kWords; ++word) {
        std::byte* plane = quads + word * kPlaneBytes;
        if (kStore) {
          const auto rows = swapPairs(read<Words>(plane), read<Words>(plane + 16));
          upper[word] = rows[0];
          lower[word] = rows[1];
        } else {
          const auto pair = swapPairs(upper[word], lower[word]);
          write(plane, pair[0]);
          write(plane + 16, pair[1]);
        }
      }
      if (kStore) {
        Four::store(row, upper);
        Four::store(row + pitch, lower);
      }
    }
  }
}

template <bool kStore>
void copyTexels(const PlaneCopy& copy, const PixelBox& box) {
  if (box.empty()) return;
  for (int32_t y = box.minY; y <= box.maxY; ++y) {
    for (int32_t x = box.minX; x <= box.maxX; ++x) {
      std::byte* texel = copy.image + y * copy.rowPitch + size_t{copy.texelBytes} * x;
      std::byte* word = copy.planes + ptrdiff_t{pixelIndex(x, y)} * 4;
      for (uint32_t done = 0; done < copy.texelBytes; done += 4, word += kPlaneBytes) {
        const size_t bytes = std::min(copy.texelBytes - done, 4U);
        if (!kStore) write(word, uint32_t{0});
        std::memcpy(kStore ? texel + done : word, kStore ? word : texel + done, bytes);
      }
    }
  }
}

template <bool kStore>
void copyBox(const PlaneCopy& copy) {
  const PixelBox& box = copy.box;
  assert(box.empty() || (box.minX >= 0 && box.minY >= 0 && box.maxX < kTileWidth && box.maxY < kTileHeight));
  // The whole groups of 4x2 inside the box: columns 1 to 10 and rows 1 to 6 give 4 to 7 and 2 to 5.
  const PixelBox inner{(box.minX + 3) & ~3, (box.minY + 1) & ~1, ((box.maxX + 1) & ~3) - 1, ((box.maxY + 1) & ~1) - 1};
  switch (inner.empty() ? 0 : copy.texelBytes) {
    case 1: copyGroups<kStore, 1>(copy, inner); break;
    case 2: copyGroups<kStore, 2>(copy, inner); break;
    case 4: copyGroups<kStore, 4>(copy, inner); break;
    case 8: copyGroups<kStore, 8>(copy, inner); break;
    case 16: copyGroups<kStore, 16>(copy, inner); break;
    default: copyTexels<kStore>(copy, box); return;
  }
  copyTexels<kStore>(copy, {box.minX, box.minY, box.maxX, inner.minY - 1});
  copyTexels<kStore>(copy, {box.minX, inner.minY, inner.minX - 1, inner.maxY});
  copyTexels<kStore>(copy, {inner.maxX + 1, inner.minY, box.maxX, inner.maxY});
  copyTexels<kStore>(copy, {box.minX, inner.maxY + 1, box.maxX, box.maxY});
}

}  // namespace

void loadPlanes(const PlaneCopy& copy) { copyBox<false>(copy); }

void storePlanes(const PlaneCopy& copy) { copyBox<true>(copy); }

void fillPlane(std::byte* plane, const PixelBox& box, uint32_t value) {
  if (box == PixelBox{0, 0, kTileWidth - 1, box.maxY | (kBlockSide - 1)}) {
    // The C library's fill of 32-bit values, which uses the widest stores that the CPU has.
    static_assert(sizeof(wchar_t) == 4);
    std::wmemset(reinterpret_cast<wchar_t*>(plane), static_cast<wchar_t>(value), size_t{kTileWidth} * (box.maxY + 1));
    return;
  }
  using Coordinates = int32_t __attribute__((vector_size(16)));
  for (int32_t y = box.minY & ~1; y <= box.maxY; y += 2) {
    const Coordinates rows = Coordinates{0, 0, 1, 1} + y;
    for (int32_t x = box.minX & ~1; x <= box.maxX; x += 2) {
      const Coordinates columns = Coordinates{0, 1, 0, 1} + x;
      const auto outside = Words((rows < box.minY) | (rows > box.maxY) | (columns < box.minX) | (columns > box.maxX));
      std::byte* quad = plane + ptrdiff_t{pixelIndex(x, y)} * 4;
      write(quad, (read<Words>(quad) & outside) | (value & ~outside));
    }
  }
}

}  // namespace pumice::rast
