// What an entry is filed under. A hit is exact because the key covers all that the front end reads: the module, each
// option, the switches that change IR, and the compiler's own sources.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/spirv/compile.hpp"
#include "util/hash.hpp"

namespace pumice::cache {

/// A hash of the compiler's sources. It also serves as Vulkan's pipelineCacheUUID.
Hash128 buildId();

/// A hash of all that a shader depends on.
Hash128 keyOf(const spirv::Module& module, const spirv::Options& options, const Settings& settings);

/// 32 lower-case digits.
std::string toHex(Hash128 hash);
std::optional<Hash128> fromHex(std::string_view text);

}  // namespace pumice::cache
