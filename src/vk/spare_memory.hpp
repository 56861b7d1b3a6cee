// Some applications allocate and free a staging buffer in every frame, and having the kernel map and clear its pages
// costs more than the copy that it serves. So a device keeps a few freed blocks for reuse.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include "rasterizer/device/memory.hpp"
#include "util/aligned_memory.hpp"

namespace pumice::vk {

class SpareMemory {
 public:
  static constexpr size_t kPadding = ir::kOverread;

  /// At least so many bytes, with kPadding more to read on either side. Throws std::bad_alloc. With `ownPages`
  /// it is a mapping of its own, and starts at a page. A device must ask for that for all large blocks, or for none.
  /// The bytes, and the padding after them, are zero. Vulkan does not promise that, but a GPU's new pages are cleared:
  /// vkd3d passes them on as Direct3D 12's zeroed resources, and some shaders read a little past a small buffer.
  AlignedMemory take(uint64_t bytes, bool ownPages);
  void give(AlignedMemory block) noexcept;

 private:
  AlignedMemory reuse(uint64_t bytes);

  std::mutex mutex_;
  std::array<AlignedMemory, 16> blocks_;  ///< A ring, whose oldest go first.
  uint64_t given_ = 0;
};

}  // namespace pumice::vk
