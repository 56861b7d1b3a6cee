// A libFuzzer target: any bytes must give an Error, or valid IR for each entry point. docs/compiler.md has the command.
#include <cstring>
#include <random>

#include "compiler/ir/text/validate.hpp"
#include "compiler/spirv/describe.hpp"
#include "util/error.hpp"

namespace pumice::spirv {
namespace {

std::vector<Shader> compileAll(std::span<const std::byte> code) {
  std::vector<Shader> shaders;
  try {
    const Module module(code);
    for (const EntryPointReport& entry : entryPoints(module)) {
      const Options options{.entryPoint = entry.name, .stage = entry.stage};
      shaders.push_back(compile(module, options, {}));
      controlFlow(module, options, {});
    }
    specConstants(module);
    sourceName(module);
  } catch (const Error&) {
    return shaders;
  }
  return shaders;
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
  for (const auto& shader : pumice::spirv::compileAll(std::as_bytes(std::span(data, size)))) {
    pumice::ir::validateSsa(shader.function);
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
