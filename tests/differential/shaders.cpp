// glslang and SPIRV-Tools, as libraries.
#include "shaders.hpp"

#include <spirv-tools/optimizer.hpp>
#include <spirv/unified1/spirv.hpp>
#include <sstream>
#include <stdexcept>

#include "../api/glsl.hpp"

namespace differential {
namespace {

/// glslang forgets these capabilities in a shader that has a narrow buffer and only calls built-ins on such values.
void declareNarrowIntegers(kit::Spirv& code) {
  constexpr size_t kHeaderWords = 5;
  constexpr uint32_t kInstruction = 2 << spv::WordCountShift | spv::OpCapability;
  code.insert(code.begin() + kHeaderWords, {kInstruction, spv::CapabilityInt8, kInstruction, spv::CapabilityInt16});
}

}  // namespace

std::string completeShader(std::span<const std::pair<const char*, const char*>> preamble, const std::string& body) {
  std::string text = "#version 460\n";
  for (const auto& [line, word] : preamble) {
    if (body.find(word) != std::string::npos) text.append(line).append("\n");
  }
  std::istringstream lines(body);
  size_t depth = 0;
  for (std::string line; std::getline(lines, line);) {
    depth -= line.starts_with('}');
    text.append(2 * depth, ' ').append(line).append("\n");
    depth += line.ends_with('{');
  }
  return text;
}

kit::Spirv compile(VkShaderStageFlagBits stage, const std::string& source, bool optimise, bool withLines) {
  kit::Spirv code = api::compileGlsl(stage, source, withLines ? api::DebugInfo::OpLine : api::DebugInfo::None);
  declareNarrowIntegers(code);
  if (!optimise) return code;
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_3);
  std::string problem;
  optimizer.SetMessageConsumer([&](spv_message_level_t /*level*/, const char* /*source*/,
                                   const spv_position_t& /*position*/, const char* message) { problem = message; });
  optimizer.RegisterPerformancePasses();
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  kit::Spirv optimised;
  if (!optimizer.Run(code.data(), code.size(), &optimised, options)) throw std::runtime_error("spirv-opt: " + problem);
  // Now and then it folds a narrow constant into an invalid one, which would be no fair test of a driver.
  spvtools::ValidatorOptions rules;
  rules.SetUniformBufferStandardLayout(true);
  return spvtools::SpirvTools(SPV_ENV_VULKAN_1_3).Validate(optimised.data(), optimised.size(), rules) ? optimised
                                                                                                      : code;
}

}  // namespace differential
