#include "support.hpp"

#include <algorithm>

#include "../api/glsl.hpp"
#include "util/error.hpp"

namespace pumice::test {

Words glsl(spirv::Stage stage, const std::string& source) {
  return api::compileGlsl(static_cast<VkShaderStageFlagBits>(infoOf(stage).vulkanBit), source);
}

Words assemble(const std::string& source) { return api::assembleSpirv(source); }

Words assembleCompute(const std::string& decorations, const std::string& declarations, const std::string& body) {
  return assemble(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %out
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %Out Block
    OpMemberDecorate %Out 0 Offset 0
    OpDecorate %out DescriptorSet 0
    OpDecorate %out Binding 0
    )" + decorations +
                  R"(
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %c0 = OpConstant %uint 0
    %c1 = OpConstant %uint 1
    %c2 = OpConstant %uint 2
    %Out = OpTypeStruct %uint
    %OutPointer = OpTypePointer StorageBuffer %Out
    %WordPointer = OpTypePointer StorageBuffer %uint
    %out = OpVariable %OutPointer StorageBuffer
    )" + declarations +
                  R"(
    %main = OpFunction %void None %fn
    %entry = OpLabel
    %word = OpAccessChain %WordPointer %out %c0
    )" + body + "\nOpFunctionEnd");
}

spirv::Shader compile(const Words& words, const spirv::Options& options, std::initializer_list<Debug> switches) {
  Settings settings;
  settings.set(Debug::Validate);
  for (const Debug flag : switches) settings.set(flag);
  return spirv::compile(spirv::Module(std::as_bytes(std::span(words))), options, settings);
}

spirv::Shader compileGlsl(spirv::Stage stage, const std::string& source, std::initializer_list<Debug> switches) {
  return compile(glsl(stage, source), {.stage = stage}, switches);
}

std::string errorOf(const Words& words) {
  try {
    spirv::compile(spirv::Module(std::as_bytes(std::span(words))), {}, {});
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

size_t count(const spirv::Shader& shader, ir::Op op) {
  const auto& insts = shader.function.insts;
  return std::count_if(insts.begin(), insts.end(), [op](const ir::Inst& inst) { return inst.op == op; });
}

std::vector<uint32_t> slotsIn(const spirv::SlotSet& slots) {
  std::vector<uint32_t> list;
  for (uint32_t slot = 0; slot < slots.size(); ++slot) {
    if (slots[slot]) list.push_back(slot);
  }
  return list;
}

std::vector<std::string> variables(const spirv::Shader& shader, bool used) {
  std::vector<std::string> names;
  for (const spirv::VariableReport& variable : shader.variables) {
    if (variable.used == used) names.push_back(variable.name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<uint32_t> bindings(const spirv::Shader& shader) {
  std::vector<uint32_t> list(shader.descriptors.size());
  std::transform(shader.descriptors.begin(), shader.descriptors.end(), list.begin(),
                 [](const auto& d) { return d.binding; });
  std::sort(list.begin(), list.end());
  return list;
}

}  // namespace pumice::test
