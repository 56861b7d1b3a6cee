// A libFuzzer target: any bytes must give an Error, or valid IR for each entry point. docs/compiler.md has the command.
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

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const auto& shader : pumice::spirv::compileAll(std::as_bytes(std::span(data, size)))) {
    pumice::ir::validateSsa(shader.function);
  }
  return 0;
}
