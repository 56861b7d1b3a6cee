// Clears and resolves of one rectangle on the calling thread: what a tile does while it is in cache.
#pragma once

#include <cstdint>

#include "rasterizer/formats/texel.hpp"
#include "rasterizer/images/image.hpp"

namespace pumice::backend {
class Kernel;
}

namespace pumice::rast {

class Device;

/// Writes `value`, from `packClearValue`, to every sample of the rectangle.
void clearRect(const Surface& surface, uint32_t layer, const VkRect2D& rect, const TexelBytes& value);

/// Resolves one format in one mode. Make it once a pass; any number of threads may then run it.
class Resolver {
 public:
  Resolver(Device& device, VkFormat format, uint32_t samples, VkResolveModeFlagBits mode);

  /// The caller holds a FloatMode.
  void run(const Surface& source, uint32_t sourceLayer, const VkRect2D& rect, const Surface& target,
           uint32_t targetLayer, VkOffset2D targetOffset) const;

 private:
  const backend::Kernel* kernel_ = nullptr;  ///< Null where the first sample is copied.
};

}  // namespace pumice::rast
