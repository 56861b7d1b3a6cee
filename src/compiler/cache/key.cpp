#include "compiler/cache/key.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <vector>

namespace pumice::cache {
namespace {

/// Leaves out the words of PUMICE_DEBUG that only watch, or that act after the cache.
uint32_t switchesThatChangeIr(const Settings& settings) {
  Settings switches;
  for (const Debug flag : {Debug::NoUsedFunctions, Debug::NoReachability, Debug::NoPromotion, Debug::NoDeadVariables,
                           Debug::NoFastPaths}) {
    switches.set(flag);
  }
  return settings.debugBits & switches.debugBits;
}

}  // namespace

Hash128 keyOf(const spirv::Module& module, const spirv::Options& options, const Settings& settings) {
  // Unpacking fails to compile when an option is added, so none is left out of the key.
  const auto& [entryPoint, stage, specialization, subgroupSize, robustBuffers, viewIndexIsDeviceIndex, robustImages,
               robustVertices] = options;
  std::vector<uint64_t> words;
  for (const Hash128 hash : {buildId(), module.hash(), hash128(entryPoint.data(), entryPoint.size())}) {
    words.insert(words.end(), {hash.low, hash.high});
  }
  words.insert(words.end(),
               {static_cast<uint64_t>(stage), module.dependsOnSubgroupSize() ? subgroupSize : 0,
                robustBuffers ? 1U : 0U, viewIndexIsDeviceIndex ? 1U : 0U, switchesThatChangeIr(settings),
                settings.timeout != 0 ? 1U : 0U, settings.checkBits, robustImages ? 1U : 0U, robustVertices ? 1U : 0U});
  std::vector<spirv::Specialization> constants(specialization.begin(), specialization.end());
  std::stable_sort(constants.begin(), constants.end(), [](const auto& a, const auto& b) { return a.id < b.id; });
  for (const auto& [id, bits] : constants) words.insert(words.end(), {id, bits});
  return hash128(words.data(), words.size() * sizeof(uint64_t));
}

std::string toHex(Hash128 hash) {
  std::array<char, 33> text{};
  std::snprintf(text.data(), text.size(), "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
  return text.data();
}

std::optional<Hash128> fromHex(std::string_view text) {
  if (text.size() != 32 || text.find_first_not_of("0123456789abcdef") != std::string_view::npos) return std::nullopt;
  Hash128 hash;
  std::from_chars(text.data(), text.data() + 16, hash.high, 16);
  std::from_chars(text.data() + 16, text.data() + 32, hash.low, 16);
  return hash;
}

}  // namespace pumice::cache
