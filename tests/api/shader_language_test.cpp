// The shading language's meaning, one feature at a time. Operands come from a buffer, so nothing folds at compile time.
#include <bit>
#include <cmath>

#include "harness.hpp"

namespace api {
namespace {

using Ints = std::vector<int32_t>;

// Runs one invocation for each value, which is `x` in `body`, and gives what each leaves in `x`.
Ints run(const std::string& declarations, const std::string& body, const Ints& values) {
  Gpu gpu;
  const Buffer buffer = makeBuffer(gpu, values);
  gpu.compute(R"(
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_null_initializer : require
    #extension GL_EXT_scalar_block_layout : require
    layout(local_size_x_id = 0) in;
    layout(binding = 0) buffer Values { int values[]; };
    )" + declarations +
                  "\nvoid main() { int x = values[gl_LocalInvocationIndex];\n" + body +
                  "\nvalues[gl_LocalInvocationIndex] = x; }",
              {storage(buffer)}, {1, 1, 1}, {static_cast<uint32_t>(values.size())});
  return buffer.read<int32_t>();
}

TEST(ShaderLanguage, SwitchCasesFallThroughAndContinue) {
  EXPECT_EQ(run("", R"(
    int sum = 0;
    for (int i = 0; i < 2; ++i) {
      switch (x) {
        case 1: sum += 1;
        default: sum += 10; if (x == 7) break;
        case 2: case 3: sum += 100; break;
        case 4: continue;
      }
      sum += 1000;
    }
    x = sum;)",
                {1, 2, 3, 4, 5, 7}),
            (Ints{2222, 2200, 2200, 0, 2220, 2020}));
}

TEST(ShaderLanguage, AReturnLeavesNestedLoopsAndKeepsItsOutParameter) {
  EXPECT_EQ(run(R"(
    int factor(int n, out int other) {
      for (int a = 2; a < n; ++a) {
        for (int b = a; b < n; ++b) if (a * b == n) { other = b; return a; }
      }
      other = n;
      return 1;
    })",
                "int b; int a = factor(x, b); x = a * 100 + b;", {15, 13, 49, 2}),
            (Ints{305, 113, 707, 102}));
}

TEST(ShaderLanguage, LoopVariablesSwapAtOnce) {
  EXPECT_EQ(run("", "ivec2 p = ivec2(1, 2); do { p = p.yx; } while (--x > 0); x = p.x * 10 + p.y;", {1, 2, 3}),
            (Ints{21, 12, 21}));
}

TEST(ShaderLanguage, UninitialisedVariablesAreZero) {
  EXPECT_EQ(run("int big[300]; shared int zeroed[40] = {};",
                "int sum; int small[3]; for (int i = 0; i < x; ++i) sum += 2; x = sum + big[x * 99] + small[x % 3] + "
                "zeroed[x * 13];",
                {0, 1, 3}),
            (Ints{0, 2, 6}));
}

TEST(ShaderLanguage, DynamicIndicesReachComponentsColumnsAndMembers) {
  EXPECT_EQ(run("struct S { bool odd; int64_t wide; int parts[2]; };", R"(
    mat3 m = mat3(1, 2, 3, 4, 5, 6, 7, 8, 9);
    m[x][2 - x] = 0;
    S s[3];
    s[x] = S(true, int64_t(x) << 33, int[](4, 5));
    x = int(m[1][1] + m[2][x]) + (s[1].odd ? 100 : 0) + int(s[x].wide >> 23) + s[x].parts[x & 1] * 10000;)",
                {0, 1, 2}),
            (Ints{40012, 51132, 42062}));
}

TEST(ShaderLanguage, ConstantArraysAreLookedUpAndChangedOnesAreNot) {
  EXPECT_EQ(run("const ivec2 kTable[5] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 0}};", R"(
    int changed[3] = {1, 2, 3};
    if (x == 1) changed[1] = 7;
    int sum = 0;
    for (int i = 0; i <= x; ++i) sum += kTable[i].x * kTable[x].y;
    x = sum * 10 + changed[x % 3];)",
                {0, 1, 2, 4}),
            (Ints{21, 167, 543, 2}));
}

TEST(ShaderLanguage, NarrowIntegersWrapAndKeepTheirSign) {
  EXPECT_EQ(run("", "x = int(int8_t(x) * int8_t(3) / int8_t(2)) * 1000 + int((uint16_t(x) - uint16_t(101)) >> 8);",
                {100, -7}),
            (Ints{22255, -9745}));
}

TEST(ShaderLanguage, PreciseHalvesRoundAfterEachOperation) {
  EXPECT_EQ(run("", "precise float16_t h = float16_t(x) + 1.0hf + 1.0hf; x = int(h);", {5, 2048}), (Ints{7, 2048}));
}

TEST(ShaderLanguage, AContractedSumOfHalvesIsAHalfToWhateverReadsIt) {
  EXPECT_EQ(run("",
                "float16_t h = float16_t(x); for (int i = 0; i < x / 2048; ++i) h += 0.5hf; x = h == 2048.0hf ? "
                "int(float(h) * 2) : 0;",
                {2048}),
            Ints{4096});
}

TEST(ShaderLanguage, WideNumbersKeepAllTheirBits) {
  EXPECT_EQ(run("", "int64_t big = int64_t(x) * 1000000007l; x = int(int64_t(double(big) + 1.0lf) / 1000 % 1000000);",
                {123456, 1000}),
            (Ints{864, 7}));
}

TEST(ShaderLanguage, BitFieldsCoverTheEmptyAndTheWholeWord) {
  EXPECT_EQ(
      run("", "x = bitfieldExtract(-2, 0, x) + bitfieldInsert(0, -1, 0, x) * 16 + findMSB(x) * 256;", {0, 1, 4, 32}),
      (Ints{-256, 16, 750, 1262}));
}

TEST(ShaderLanguage, MatricesMultiplyAndInvert) {
  EXPECT_EQ(run("", R"(
    mat3 m = mat3(1, 0, 0, x, 2, 0, 3, 1, 4);
    vec3 v = inverse(m) * (m * vec3(1, 2, 3));
    x = int(round(dot(v, vec3(100, 10, 1)) + determinant(m) * 1000 + (vec3(1) * outerProduct(v, vec2(x, 1))).x * 10000));)",
                {0, 5}),
            (Ints{8123, 308123}));
}

TEST(ShaderLanguage, RowMajorMatricesAndScalarLayoutsAliasTheSameWords) {
  EXPECT_EQ(run("layout(binding = 0, scalar, row_major) buffer Laid { int first; mat2x3 m; } laid;",
                "x = floatBitsToInt(laid.m[gl_LocalInvocationIndex % 2][gl_LocalInvocationIndex % 3]); barrier();",
                {0, 11, 12, 13, 14, 15, 16}),
            (Ints{11, 14, 15, 12, 13, 16, 11}));
}

/// Two invocations, in which `%isFirst` differs, run `body` with `%inA` and `%inB` pointing into two buffers.
Spirv withVariablePointers(const std::string& body) {
  return assembleSpirv(R"(
    OpCapability Shader
    OpCapability VariablePointers
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %a %b %index
    OpExecutionMode %main LocalSize 2 1 1
    OpDecorate %index BuiltIn LocalInvocationIndex
    OpDecorate %Words ArrayStride 4
    OpDecorate %Word ArrayStride 4
    OpDecorate %Block Block
    OpMemberDecorate %Block 0 Offset 0
    OpDecorate %a DescriptorSet 0
    OpDecorate %a Binding 0
    OpDecorate %b DescriptorSet 0
    OpDecorate %b Binding 1
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %0 = OpConstant %uint 0
    %1 = OpConstant %uint 1
    %Words = OpTypeRuntimeArray %uint
    %Block = OpTypeStruct %Words
    %Buffer = OpTypePointer StorageBuffer %Block
    %Word = OpTypePointer StorageBuffer %uint
    %null = OpConstantNull %Word
    %Input = OpTypePointer Input %uint
    %a = OpVariable %Buffer StorageBuffer
    %b = OpVariable %Buffer StorageBuffer
    %index = OpVariable %Input Input
    %main = OpFunction %void None %fn
    %entry = OpLabel
    %i = OpLoad %uint %index
    %isFirst = OpIEqual %bool %i %0
    %inA = OpAccessChain %Word %a %0 %0
    %inB = OpAccessChain %Word %b %0 %1
    )" + body + " OpReturn OpFunctionEnd");
}

TEST(ShaderLanguage, ANullVariablePointerIsHarmless) {
  Gpu gpu;
  const Buffer first = makeBuffer(gpu, Ints{7, 2});
  gpu.compute(withVariablePointers(R"(
    %chosen = OpSelect %Word %isFirst %inA %null
    %loaded = OpLoad %uint %chosen
    %nothing = OpLoad %uint %null
    %sum = OpIAdd %uint %loaded %1
    OpStore %chosen %sum
    OpStore %inB %nothing)"),
              {storage(first), storage(makeBuffer(gpu, 8))});
  EXPECT_EQ(first.read<int32_t>(), (Ints{8, 2}));
}

TEST(ShaderLanguage, AVariablePointerMovesBetweenBuffers) {
  Gpu gpu;
  const Buffer first = makeBuffer(gpu, Ints{1, 2});
  const Buffer second = makeBuffer(gpu, Ints{3, 4, 5});
  gpu.compute(withVariablePointers(R"(
    %chosen = OpSelect %Word %isFirst %inA %inB
    %next = OpPtrAccessChain %Word %chosen %1
    OpStore %next %i)"),
              {storage(first), storage(second)});
  EXPECT_EQ(first.read<int32_t>(), (Ints{1, 0}));
  EXPECT_EQ(second.read<int32_t>(), (Ints{3, 4, 1}));
}

// Zink writes this, although SPIR-V wants the pointer to be to a float.
TEST(ShaderLanguage, AFloatAtomicOnAnIntegerGivesAFloat) {
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT features{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
      .shaderBufferFloat32AtomicAdd = VK_TRUE};
  const Instance instance;
  Device device(instance, {.extensions = {VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME}, .features = &features});
  const Spirv code = assembleSpirv(R"(
    OpCapability Shader
    OpCapability AtomicFloat32AddEXT
    OpExtension "SPV_EXT_shader_atomic_float_add"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %words
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %Block Block
    OpMemberDecorate %Block 0 Offset 0
    OpDecorate %words DescriptorSet 0
    OpDecorate %words Binding 0
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %0 = OpConstant %uint 0
    %1 = OpConstant %uint 1
    %two = OpConstant %float 2
    %Block = OpTypeStruct %uint
    %Buffer = OpTypePointer StorageBuffer %Block
    %Word = OpTypePointer StorageBuffer %uint
    %words = OpVariable %Buffer StorageBuffer
    %main = OpFunction %void None %fn
    %entry = OpLabel
    %word = OpAccessChain %Word %words %0
    %old = OpAtomicFAddEXT %float %word %1 %0 %two
    %twice = OpFMul %float %old %two
    %next = OpAtomicFAddEXT %float %word %1 %0 %twice
    OpReturn
    OpFunctionEnd)");
  const Buffer word = makeBuffer(device, std::vector<float>{3});
  const Set set = makeSet(device, {storage(word)});
  const Pipeline pipeline = makePipeline(device, ComputeInfo{makeModule(device, code), {set}});
  run(device, [&](Commands& commands) {
    commands.bind(pipeline, {set});
    vkCmdDispatch(commands, 1, 1, 1);
  });
  EXPECT_EQ(word.read<float>()[0], 11);
}

TEST(ShaderLanguage, DiscardLeavesAnEndlessLoopInAFunction) {
  Gpu gpu;
  const auto pixels = gpu.draw({.fragment = R"(
    layout(location = 0) out vec4 color;
    void search(int n) { while (true) { if (n == 0) return; if (n == 1) discard; n -= 2; } }
    void main() { search(int(gl_FragCoord.x)); color = vec4(1); })"});
  EXPECT_EQ(pixels.count(0xffffffff), 128);
  EXPECT_EQ(pixels.at(3, 0), 0);
}

TEST(ShaderLanguage, DemotedFragmentsStillFeedDerivatives) {
  Gpu gpu;
  const auto pixels = gpu.draw({.fragment = R"(
    #extension GL_EXT_demote_to_helper_invocation : require
    layout(location = 0) out vec4 color;
    void main() {
      for (int i = 0; i < int(gl_FragCoord.w); ++i) if ((int(gl_FragCoord.x) & 1) == 1) demote;
      color = vec4(dFdx(helperInvocationEXT() ? 1.0 : 0.0));
    })"});
  EXPECT_EQ(pixels.count(0xffffffff), 128);
  EXPECT_EQ(pixels.at(1, 0), 0);
}

TEST(ShaderLanguage, EqualProductsHaveNoDifference) {
  for (const char* difference : {"a * s - b * s", "a * s + -b * s", "-(a * s) + b * s", "a * s - product"}) {
    EXPECT_EQ(run("",
                  std::string(R"(
      float a = 0.7 + x, b = 0.7 + x * x, s = 333.3 + x;
      float product = x == 0 ? b * s : 0;
      x = floatBitsToInt(abs()") +
                      difference + "));",
                  {0}),
              Ints{0})
        << difference;
  }
}

TEST(ShaderLanguage, FloatsSaturateOnTheirWayToIntegers) {
  const auto bits = [](float value) { return std::bit_cast<int32_t>(value); };
  const Ints floats{bits(3e9F), bits(-3e9F), bits(INFINITY), bits(-INFINITY), bits(NAN), bits(-5.9F)};
  const auto convert = [&](const std::string& expression) {
    return run("", "float f = intBitsToFloat(x); x = int(" + expression + ");", floats);
  };
  const Ints saturated{INT32_MAX, INT32_MIN, INT32_MAX, INT32_MIN, 0, -5};
  EXPECT_EQ(convert("f"), saturated);
  EXPECT_EQ(convert("double(f)"), saturated);
  EXPECT_EQ(convert("int16_t(f)"), (Ints{32767, -32768, 32767, -32768, 0, -5}));
  EXPECT_EQ(convert("int8_t(f)"), (Ints{127, -128, 127, -128, 0, -5}));
  EXPECT_EQ(convert("uint8_t(f)"), (Ints{255, 0, 255, 0, 0, 0}));
  EXPECT_EQ(convert("int64_t(f) >> 32"), (Ints{0, -1, INT32_MAX, INT32_MIN, 0, -1}));
  EXPECT_EQ(convert("uint64_t(f) >> 32"), (Ints{0, 0, -1, 0, 0, 0}));
}

}  // namespace
}  // namespace api
