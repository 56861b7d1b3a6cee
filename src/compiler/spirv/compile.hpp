// The front end's entry: from a module's entry point to a Shader.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "compiler/passes/passes.hpp"
#include "compiler/spirv/module.hpp"
#include "compiler/spirv/shader.hpp"
#include "util/settings.hpp"

namespace pumice::spirv {

struct Specialization {
  uint64_t id = 0;
  uint64_t bits = 0;  ///< The application's bytes, zero-extended.
};

/// With the module's hash and Settings::debugBits, checkBits and timeout, all that a Shader depends on.
struct Options {
  std::string_view entryPoint = "main";
  Stage stage = Stage::Compute;
  std::span<const Specialization> specialization;
  uint32_t subgroupSize = ir::kMaxLanes;  ///< The lane count of the kernels that the shader will join.
  bool robustBuffers = false;             ///< Loads beyond a buffer give zero. They are harmless either way.
  bool viewIndexIsDeviceIndex = false;    ///< ViewIndex reads as the one device's index, zero.
  // These make the checker silent about images and about vertex buffers. They are false unless it looks at bounds.
  bool robustImages = false;
  bool robustVertices = false;
};

/// Throws an Error that names the unsupported or malformed instruction. The observer sees the IR once it is
/// translated, and after each pass.
Shader compile(const Module& module, const Options& options, const Settings& settings,
               passes::Observer* observer = nullptr);

}  // namespace pumice::spirv
