// Makes a kernel of one shader of a ray pipeline. It knows nothing of the other shaders: it calls them through a
// Launch.
#pragma once

#include <array>
#include <cstdint>

#include "compiler/backend/kernel.hpp"
#include "rasterizer/kernels/resources.hpp"

namespace pumice::rast {

struct LaunchConstants {
  const Bindings* bindings;
  std::array<uint32_t, 3> size;
};

struct RayShaderKey {
  ResourceKey resources;
  uint32_t columns;  ///< The launch ids of a vector are a rectangle of this width.
};

/// What a kernel calls, with its Invocation as the context. The first argument is the LaneSet of its active lanes, and
/// the operands of the intrinsic follow.
struct ShaderCalls {
  const backend::Callable& callForRays;
  const backend::Callable& awaitRays;  ///< Follows once the other fibers have had their turns. It has no operands.
  const backend::Callable& executeCallable;
  const backend::Callable& reportIntersection;
};

/// If so, its kernel has a fiber for each vector of a wave.
bool tracesRays(const spirv::Shader& shader);

/// The kernel's constants are LaunchConstants, and its work is an Invocation, or a wave of them if it has fibers.
ir::Function buildRayShaderKernel(uint32_t lanes, const spirv::Shader& shader, const ShaderResources& resources,
                                  RayShaderKey key, const ShaderCalls& calls);

}  // namespace pumice::rast
