// Image operations whose keys are not known while a kernel is generated. The kernel calls a dispatcher, which reads
// the keys from the descriptors and runs a routine for them. A device's kernels share the routines, each of which is
// compiled on first use.
#pragma once

#include "rasterizer/sampling/operation.hpp"

namespace pumice::rast {

class Device;

/// Ignores the operation's keys.
Texel callRoutine(Device& device, const Operation& operation);

}  // namespace pumice::rast
