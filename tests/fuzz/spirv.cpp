// Any bytes must give an Error, or for each entry point valid IR that the back end takes.
#include <cstring>
#include <random>

#include "compile_all.hpp"
#include "compiler/cache/validate_shader.hpp"
#include "compiler/ir/text/validate.hpp"
#include "rasterizer/standalone.hpp"
#include "util/error.hpp"

namespace pumice::spirv {
namespace {

std::vector<cache::Entry> tryToCompile(std::span<const std::byte> code) {
  try {
    const Module module(code);
    specConstants(module);
    return fuzz::compileAll(module);
  } catch (const Error&) {
    return {};
  }
}

void check(std::span<const std::byte> code) {
  for (const cache::Entry& entry : tryToCompile(code)) {
    ir::validateSsa(entry.shader.function);
    cache::validateShader(entry.shader);
    try {
      rast::describeStandalone(entry.shader, {.backend = Backend::Avx512});
    } catch (const Error&) {
      continue;
    }
  }
}

}  // namespace
}  // namespace pumice::spirv

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize);

// Most changes of bytes only break the framing, so this mostly changes one word into something plausible.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize, unsigned seed) {
  std::minstd_rand random(seed);
  const size_t count = size / 4;
  if (count < 8 || random() % 16 == 0) return LLVMFuzzerMutate(data, size, maxSize);
  std::vector<uint32_t> words(count);
  std::memcpy(words.data(), data, 4 * count);
  const size_t at = 5 + random() % (count - 5);
  const uint32_t choices[] = {words[at] + 1,
                              words[at] - 1,
                              words[5 + random() % (count - 5)],
                              words[at - random() % std::min<size_t>(at, 24)],
                              (words[at] & 0xffff0000) | static_cast<uint32_t>(random() % 404),
                              static_cast<uint32_t>(random() % 82)};
  std::memcpy(data + 4 * at, &choices[random() % std::size(choices)], 4);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  pumice::spirv::check(std::as_bytes(std::span(data, size)));
  return 0;
}
// NOLINTEND(readability-identifier-naming)
