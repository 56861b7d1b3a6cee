#include "glsl.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <array>
#include <bit>
#include <spirv-tools/libspirv.hpp>
#include <stdexcept>

namespace api {

kit::Spirv compileGlsl(VkShaderStageFlagBits stage, const std::string& source, DebugInfo debug) {
  [[maybe_unused]] static const bool initialized = glslang::InitializeProcess();
  // In the order of Vulkan's bits.
  constexpr std::array kLanguages{EShLangVertex,    EShLangTessControl, EShLangTessEvaluation, EShLangGeometry,
                                  EShLangFragment,  EShLangCompute,     EShLangTask,           EShLangMesh,
                                  EShLangRayGen,    EShLangAnyHit,      EShLangClosestHit,     EShLangMiss,
                                  EShLangIntersect, EShLangCallable};
  const EShLanguage language = kLanguages.at(std::countr_zero(uint32_t(stage)));
  const auto rules =
      EShMessages(EShMsgSpvRules | EShMsgVulkanRules | (debug != DebugInfo::None ? EShMsgDebugInfo : EShMsgDefault));
  const std::string text = source.find("#version") == std::string::npos ? "#version 460\n#line 1\n" + source : source;
  const char* characters = text.c_str();

  glslang::TShader shader(language);
  const char* name = "test.glsl";
  shader.setStringsWithLengthsAndNames(&characters, nullptr, debug != DebugInfo::None ? &name : nullptr, 1);
  shader.setDebugInfo(debug == DebugInfo::NonSemantic);
  shader.setEnvInput(glslang::EShSourceGlsl, language, glslang::EShClientVulkan, 100);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_3);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_6);
  if (!shader.parse(GetDefaultResources(), 460, false, rules)) throw std::runtime_error(shader.getInfoLog());
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(rules)) throw std::runtime_error(program.getInfoLog());
  kit::Spirv words;
  glslang::SpvOptions options;
  options.generateDebugInfo = debug != DebugInfo::None;
  options.emitNonSemanticShaderDebugInfo = options.emitNonSemanticShaderDebugSource = debug == DebugInfo::NonSemantic;
  glslang::GlslangToSpv(*program.getIntermediate(language), words, &options);
  return words;
}

kit::Spirv assembleSpirv(const std::string& source) {
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
  std::string problem;
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t& position, const char* message) {
    problem = "line " + std::to_string(position.line + 1) + ": " + message;
  });
  kit::Spirv words;
  if (!tools.Assemble(source, &words)) throw std::runtime_error(problem);
  return words;
}

}  // namespace api
