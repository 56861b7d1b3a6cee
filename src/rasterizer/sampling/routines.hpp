// Image operations whose keys are not known while a kernel is generated. The kernel calls a dispatcher, which reads
// the keys from the descriptors and runs a routine for them. A device's kernels share the routines, each of which is
// compiled on first use.
#pragma once

#include "rasterizer/device/kernel_cache.hpp"
#include "rasterizer/sampling/operation.hpp"

namespace pumice::rast {

class Device;

/// One shader's share of the device's routines. It must outlive the kernels that call them.
class ImageRoutines {
 public:
  /// What a dispatcher's routines have in common.
  struct Signature {
    uint64_t op;        ///< Without its descriptors.
    uint64_t operands;  ///< A bit for each that is passed. The others are zero.
  };

  explicit ImageRoutines(Device& device) : device_(device) {}

  /// Ignores the operation's keys.
  Texel call(const Operation& operation) const;

 private:
  Device& device_;
  KernelCache<Signature, backend::Callable> dispatchers_;
};

}  // namespace pumice::rast
