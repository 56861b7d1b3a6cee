// Modules that are damaged, unsupported or beyond the limits get an error that names the cause.
#include <random>

#include "compiler/ir/text/validate.hpp"
#include "support.hpp"
#include "util/error.hpp"

namespace pumice::test {
namespace {

void expectError(const Words& words, const std::string& part) {
  const std::string message = errorOf(words);
  EXPECT_NE(message.find(part), std::string::npos) << "the message is: " << message;
}

Words variedShader() {
  return glsl(spirv::Stage::Compute, R"(
    layout(local_size_x = 8) in;
    layout(constant_id = 0) const int kCount = 3;
    struct Item { mat2x3 basis; uint tags[kCount]; double weight; };
    layout(binding = 0, row_major) buffer Items { Item items[]; };
    layout(binding = 1) uniform sampler2DArray maps[2];
    layout(binding = 2, r32ui) uniform uimage2D counts;
    shared float sums[8];
    float pick(uint tag, inout vec3 v) {
      switch (tag) { case 1: v.zx = v.xy; case 2: return v[tag]; default: break; }
      return tag > 7 && v.x < 0 ? sin(v.y) : textureLod(maps[tag], v, 0).g;
    }
    void main() {
      vec3 v = items[gl_GlobalInvocationID.x].basis * vec2(1, 2);
      for (int i = 0; i < items.length(); ++i) {
        if (items[i].weight < 0) continue;
        sums[gl_LocalInvocationIndex] += pick(items[i].tags[1], v);
      }
      barrier();
      imageAtomicAdd(counts, ivec2(v), bitfieldExtract(uint(sums[0]), 1, 5));
    })");
}

TEST(Module, BothByteOrdersAreTheSameModule) {
  const Words words = variedShader();
  Words swapped = words;
  for (uint32_t& word : swapped) word = __builtin_bswap32(word);
  EXPECT_EQ(spirv::Module(std::as_bytes(std::span(words))).hash(),
            spirv::Module(std::as_bytes(std::span(swapped))).hash());
  EXPECT_EQ(errorOf(swapped), "");
}

TEST(Module, WhatIsNotSpirvIsCalledByItsName) {
  expectError({}, "empty");
  expectError({0x72657623, 0x6e6f6973}, "GLSL source");
  expectError({1, 2, 3, 4, 5, 6}, "magic number");
  Words words = variedShader();
  words[1] = 0x00020000;
  expectError(words, "SPIR-V 2.0");
}

TEST(Module, ACapabilityThatIsLackingIsNamed) {
  expectError(assemble(R"(
    OpCapability Shader
    OpCapability CooperativeMatrixNV
    OpExtension "SPV_NV_cooperative_matrix"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %subgroup = OpConstant %uint 3
    %eight = OpConstant %uint 8
    %Matrix = OpTypeCooperativeMatrixNV %uint %subgroup %eight %eight
    %main = OpFunction %void None %fn
    %entry = OpLabel
    %length = OpCooperativeMatrixLengthNV %uint %Matrix
    OpReturn
    OpFunctionEnd)"),
              "unsupported capability CooperativeMatrixNV");
}

TEST(Module, EveryTruncationIsAnError) {
  Words words = variedShader();
  for (words.pop_back(); !words.empty(); words.pop_back()) expectError(words, "cut off");
}

TEST(Module, DamageGivesAnErrorOrValidIr) {
  const Words original = variedShader();
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int compiled = 0;
  for (int round = 0; round < 5000; ++round) {
    Words words = original;
    uint32_t& word = words[5 + random() % (words.size() - 5)];
    word = round % 2 == 0 ? word ^ 1u << random() % 32 : random() % words[3];
    spirv::Shader shader;
    try {
      shader = spirv::compile(spirv::Module(std::as_bytes(std::span(words))), {}, {});
    } catch (const Error&) {
      continue;
    }
    ASSERT_NO_THROW(ir::validateSsa(shader.function)) << round;
    ++compiled;
  }
  EXPECT_GT(compiled, 0);
}

TEST(Module, ErrorsNameTheInstruction) {
  expectError(assembleCompute("", "", "%x = OpIsFinite %bool %c0 OpReturn"), "OpIsFinite at word");
  expectError(assembleCompute("", "", "OpKill"), "OpKill at word");
  expectError(assembleCompute("", "", "%x = OpFAdd %uint %c0 %c1 OpReturn"), "OpFAdd at word");
  expectError(assembleCompute("", "", "OpStore %word %missing OpReturn"), "is not defined");
  expectError(assembleCompute("", "%odd = OpTypeInt 24 0", "%x = OpUndef %odd OpReturn"), "OpTypeInt at word");
}

TEST(Module, AnUndefinedValueWithoutASizeIsHarmlessIfUnused) {
  EXPECT_EQ(errorOf(assembleCompute("", "%Words = OpTypeRuntimeArray %uint", "%x = OpUndef %Words OpReturn")), "");
}

TEST(Module, UnstructuredFlowAndRecursionAreErrors) {
  expectError(assembleCompute("", "", "OpBranch %again %again = OpLabel OpBranch %again"), "not structured");
  expectError(assembleCompute("", "", "%x = OpFunctionCall %void %main OpReturn"), "recursively");
}

TEST(Module, ANestedSelectionMayLeaveAnOuterOneAsOldCompilersWrite) {
  EXPECT_EQ(errorOf(assembleCompute("", "", R"(
    %x = OpLoad %uint %word
    %set = OpINotEqual %bool %x %c0
    %one = OpIEqual %bool %x %c1
    OpSelectionMerge %end None
    OpBranchConditional %set %then %end
    %then = OpLabel
    OpSelectionMerge %inner None
    OpBranchConditional %one %end %inner
    %inner = OpLabel
    OpStore %word %c2
    OpBranch %end
    %end = OpLabel
    OpReturn)")),
            "");
}

TEST(Module, AValueMustDominateItsUse) {
  expectError(assembleCompute("", "", R"(
    %x = OpLoad %uint %word
    %set = OpINotEqual %bool %x %c0
    OpSelectionMerge %end None
    OpBranchConditional %set %then %end
    %then = OpLabel
    %y = OpAtomicIAdd %uint %word %c1 %c0 %c2
    OpBranch %end
    %end = OpLabel
    OpStore %word %y
    OpReturn)"),
              "does not dominate");
}

TEST(Limits, CallsThatDoubleAtEachLevelAreRefusedBeforeTheyAreInlined) {
  std::string functions = "%f0 = OpFunction %void None %fn %l0 = OpLabel OpReturn OpFunctionEnd\n";
  for (int i = 1; i <= 40; ++i) {
    functions += concat("%f", i, " = OpFunction %void None %fn %l", i, " = OpLabel %a", i, " = OpFunctionCall %void %f",
                        i - 1, " %b", i, " = OpFunctionCall %void %f", i - 1, " OpReturn OpFunctionEnd\n");
  }
  expectError(assembleCompute("", functions, "%x = OpFunctionCall %void %f40 OpReturn"), "inlined");
}

TEST(Limits, EmptyStructuresThatDoubleAtEachLevelAreRefused) {
  std::string types = "%s0 = OpTypeStruct\n";
  for (int i = 1; i <= 60; ++i) types += concat("%s", i, " = OpTypeStruct %s", i - 1, " %s", i - 1, "\n");
  types += "%Shared = OpTypePointer Workgroup %s60 %shared = OpVariable %Shared Workgroup";
  expectError(assembleCompute("", types, "%x = OpLoad %s60 %shared OpReturn"), "OpLoad at word");
}

Words nestedSelections(int depth) {
  std::string opening = "%x = OpLoad %uint %word %set = OpINotEqual %bool %x %c0\n";
  std::string closing;
  for (int i = 0; i < depth; ++i) {
    opening +=
        concat("OpSelectionMerge %m", i, " None OpBranchConditional %set %t", i, " %m", i, " %t", i, " = OpLabel\n");
    closing += concat("OpBranch %m", depth - 1 - i, " %m", depth - 1 - i, " = OpLabel\n");
  }
  return assembleCompute("", "", opening + "OpStore %word %c1\n" + closing + "OpReturn");
}

TEST(Limits, ConstructsNestAThousandDeep) {
  EXPECT_EQ(errorOf(nestedSelections(1000)), "");
  expectError(nestedSelections(1100), "nest deeper");
}

TEST(Limits, OversizedVariablesAndWorkgroupsAreRefused) {
  const auto shader = [](const std::string& declaration) {
    return glsl(spirv::Stage::Compute,
                declaration + "layout(binding = 0) buffer B { int i; }; void main() { i = a[i]++; }");
  };
  EXPECT_EQ(errorOf(shader("shared int a[16384];")), "");
  expectError(shader("shared int a[16385];"), "workgroup memory");
  expectError(shader("int a[100000000];"), "scalars");
  expectError(glsl(spirv::Stage::Compute,
                   "layout(binding = 0) buffer B { int i; }; int a[600000], b[600000];"
                   "void main() { i = a[i]++ + b[i]++ + a[i + 1] + b[i + 1]; }"),
              "bytes of arrays");
  expectError(shader("layout(local_size_x = 64, local_size_y = 32) in; int a[2];"), "invocations");
}

}  // namespace
}  // namespace pumice::test
