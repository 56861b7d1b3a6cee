// Privatisation. A histogram or a sum is a buffer that a shader only adds to, and whose old values it never uses. Each
// thread can then count in a copy of its own, with no locked instruction and no shared cache line. The copies are added
// up at the end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "rasterizer/kernels/resources.hpp"
#include "util/aligned_memory.hpp"

namespace pumice::rast {

/// The descriptor of such a buffer, if all of the shader's atomics go to it and nothing could see them arrive late.
std::optional<uint32_t> findCounterBuffer(const spirv::Shader& shader);

/// The copies for one dispatch.
class PrivateCounters {
 public:
  /// Nothing if the buffer is too large for so many invocations, or if the shader can reach its memory another way.
  static std::optional<PrivateCounters> of(Device& device, const spirv::Shader& shader,
                                           const ShaderResources& resources, uint32_t descriptor,
                                           const Bindings& bindings, uint64_t invocations);

  /// It starts as zeros.
  std::span<std::byte> copyFor(uint32_t slot);
  void addUp() const;

 private:
  PrivateCounters(Device& device, std::span<std::byte> buffer)
      : device_(device), buffer_(buffer), copies_(device.slots()) {}

  Device& device_;
  std::span<std::byte> buffer_;
  std::vector<AlignedMemory> copies_;
};

}  // namespace pumice::rast
