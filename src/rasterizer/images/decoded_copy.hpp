// The decoded texels of a compressed image, for the formats whose blocks are slow to decode.
//
// The copy is filled block by block as shaders first read them, in pages that cost nothing until then. A word is stored
// XORed with kMark, so zero means "not decoded yet": a kernel loads from the copy, and only on a zero goes to the block
// itself. So the copy may be emptied, or left unfilled, at any time. It is never stale, since only images that nothing
// but a copy command can write have one, and such a command empties the pages that it touches.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "rasterizer/formats/compressed.hpp"

namespace pumice::rast {

class Device;
class Image;

/// Any number of threads may fill, read and empty it at once.
class DecodedCopy {
 public:
  /// A texel that really has this value is never found in the copy, so it is an unlikely one: magenta, nearly
  /// invisible.
  static constexpr uint32_t kMark = 0x03fd01fb;

  /// What a device's copies have left between them.
  struct Budget {
    explicit Budget(Device& device);
    std::atomic<int32_t> pages;      ///< Kernels read it. A few more may be taken in a race.
    std::atomic<int64_t> addresses;  ///< In bytes.
  };

  /// Null if the format needs none, or if there is no room.
  static std::unique_ptr<DecodedCopy> make(Device& device, const Image& image) noexcept;
  DecodedCopy(const Image& image, Budget& budget, std::span<std::byte> mapping);
  ~DecodedCopy();
  DecodedCopy(const DecodedCopy&) = delete;
  DecodedCopy& operator=(const DecodedCopy&) = delete;

  /// How much room the texels of one block take. They follow each other along its rows, and blocks lie in the order
  /// that they have in the image.
  static uint32_t bytesOfBlock(const Format& format);
  /// Where the texels of a block of the image lie. The memory is padded for kernels.
  std::byte* texelsOf(const std::byte* block) const;

  /// Keeps `texels`, which were decoded from `bits`.
  void fill(const std::byte* block, const BlockBits& bits, const uint32_t* texels);
  /// Follows each write to the image.
  void forget(std::span<const std::byte> written);

  /// Where a kernel finds the address of the budget's pages. It fills nothing while they are used up.
  static constexpr size_t kPagesLeftOffset = 0;

 private:
  std::atomic<int32_t>* pagesLeft_;  ///< First, for kPagesLeftOffset.
  const Image& image_;
  const Format& format_;
  uint32_t blockBytes_;
  Budget& budget_;
  std::span<std::byte> mapping_;
  std::vector<std::atomic<bool>> isCharged_;  ///< For each page.
};

}  // namespace pumice::rast
