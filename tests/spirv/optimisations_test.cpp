// The front end's optimisations: what each does, what it must leave alone, and its switch if it has one.
#include "support.hpp"

namespace pumice::test {
namespace {

using ir::Op;
using spirv::Stage;
using Names = std::vector<std::string>;
using Numbers = std::vector<uint32_t>;

const char* const kTwoKernels = R"(
  OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %main "main"
  OpEntryPoint GLCompute %other "other"
  OpExecutionMode %main LocalSize 2 1 1
  OpExecutionMode %other LocalSize 3 1 1
  %void = OpTypeVoid
  %fn = OpTypeFunction %void
  %helper = OpFunction %void None %fn
  %1 = OpLabel
  OpReturn
  OpFunctionEnd
  %main = OpFunction %void None %fn
  %2 = OpLabel
  %3 = OpFunctionCall %void %helper
  %4 = OpFunctionCall %void %helper
  OpReturn
  OpFunctionEnd
  %other = OpFunction %void None %fn
  %5 = OpLabel
  OpEmitVertex
  OpReturn
  OpFunctionEnd)";

TEST(UsedFunctions, OnlyThoseThatTheEntryPointCallsAreLookedAt) {
  const spirv::Shader shader = compile(assemble(kTwoKernels));
  EXPECT_EQ(shader.statistics.functionsEmitted, 2);
  EXPECT_EQ(shader.statistics.functionsTotal, 3);
  EXPECT_EQ(shader.interface.workgroupSize[0], 2);
  EXPECT_ANY_THROW(compile(assemble(kTwoKernels), {.entryPoint = "other"}));
}

TEST(UsedFunctions, TheSwitchPutsEveryFunctionOnTheWorkList) {
  EXPECT_EQ(compile(assemble(kTwoKernels), {}, {Debug::NoUsedFunctions}).statistics.functionsEmitted, 3);
}

const char* const kSpecialized = R"(
  layout(constant_id = 0) const bool kFancy = false;
  layout(constant_id = 1) const int kMode = 0;
  layout(binding = 0) buffer Result { float result; };
  layout(binding = 1) uniform Fancy { float gloss; } fancy;
  layout(binding = 2) uniform Plain { float matte; } plain;
  layout(binding = 3) uniform First { float value; } first;
  layout(binding = 4) uniform Second { float value; } second;
  layout(binding = 5) uniform Other { float value; } other;
  float shine() { return fancy.gloss; }
  void main() {
    if (!kFancy) result += plain.matte; else result += shine();
    switch (kMode * 2 + 1) {
      case 1: result += first.value;
      case 3: result += second.value; break;
      default: result += other.value;
    }
  })";

spirv::Shader specialized(uint64_t fancy, uint64_t mode, std::initializer_list<Debug> switches = {}) {
  const std::vector<spirv::Specialization> values{{0, fancy}, {1, mode}};
  return compile(glsl(Stage::Compute, kSpecialized), {.specialization = values}, switches);
}

TEST(Reachability, FollowsNegationsSwitchesAndConstantOperations) {
  EXPECT_EQ(bindings(specialized(0, 0)), (Numbers{0, 2, 3, 4}));
  EXPECT_EQ(bindings(specialized(1, 1)), (Numbers{0, 1, 4}));
  EXPECT_EQ(variables(specialized(1, 7), false), (Names{"first", "plain", "second"}));
}

TEST(Reachability, AFunctionThatOnlyDeadBlocksCallIsNotEmitted) {
  EXPECT_EQ(specialized(0, 0).statistics.functionsEmitted, 1);
  EXPECT_EQ(specialized(1, 0).statistics.functionsEmitted, 2);
}

TEST(Reachability, TheSwitchTranslatesBothWays) {
  const spirv::Shader shader = specialized(0, 0, {Debug::NoReachability});
  EXPECT_EQ(shader.statistics.functionsEmitted, 2);
  EXPECT_GT(shader.statistics.blocksEmitted, specialized(0, 0).statistics.blocksEmitted);
}

TEST(Reachability, AnUnreachableBlockMayHoldWhatIsNotSupported) {
  const Words words = assembleCompute("OpDecorate %on SpecId 0", "%on = OpSpecConstantTrue %bool", R"(
    %off = OpLogicalNot %bool %on
    OpSelectionMerge %end None
    OpBranchConditional %off %odd %end
    %odd = OpLabel
    OpEmitVertex
    OpBranch %end
    %end = OpLabel
    OpReturn)");
  EXPECT_EQ(errorOf(words), "");
  const spirv::Specialization off{0, 0};
  EXPECT_ANY_THROW(compile(words, {.specialization = {&off, 1}}));
}

TEST(Reachability, ARunTimeConditionKeepsBothWays) {
  const spirv::Shader shader = compileGlsl(Stage::Compute, R"(
    layout(constant_id = 0) const bool kOn = true;
    layout(binding = 0) buffer A { int a; };
    layout(binding = 1) buffer B { int b; };
    layout(binding = 2) buffer C { int c; };
    void main() { if (kOn && a > 0) b = 1; else c = 1; })");
  EXPECT_EQ(bindings(shader), (Numbers{0, 1, 2}));
}

const char* const kGlobals = R"(
  layout(binding = 0) buffer Data { float data[]; };
  struct Light { vec3 color; float weights[3]; };
  Light light;
  float total;
  void add(float x) { total += x * light.color.g; }
  void main() {
    light.color = vec3(data[0]);
    for (int i = 0; i < 3; ++i) light.weights[i] = data[i + 1];
    for (int i = 0; i < 3; ++i) add(light.weights[i]);
    data[0] = total;
  })";

TEST(GlobalsToLocals, GlobalsStructsAndArraysBecomeValues) {
  const spirv::Shader shader = compileGlsl(Stage::Compute, kGlobals);
  EXPECT_EQ(count(shader, Op::Array) + count(shader, Op::Var), 0);
}

TEST(GlobalsToLocals, TheSwitchLeavesThemInMemory) {
  EXPECT_GE(count(compileGlsl(Stage::Compute, kGlobals, {Debug::NoPromotion}), Op::Array), 3);
}

TEST(GlobalsToLocals, DynamicIndicesAndSharedVariablesStayInMemory) {
  const spirv::Shader shader = compileGlsl(Stage::Compute, R"(
    layout(binding = 0) buffer Data { int data[]; };
    int stack[20];
    shared int total;
    void main() { stack[data[0]] = 1; total = 2; data[0] = stack[data[1]] + total; })");
  EXPECT_EQ(count(shader, Op::Array), 1);
  EXPECT_EQ(shader.interface.sharedBytes, 4);
}

TEST(ConstantTables, OnlyArraysThatNeverChangeBecomeMemory) {
  const spirv::Shader shader = compileGlsl(Stage::Compute, R"(
    layout(binding = 0) buffer Data { int data[]; };
    const int kPrimes[4] = {2, 3, 5, 7};
    int prime(int n) { return kPrimes[n]; }
    void main() {
      int sometimes[2] = {1, 2}, later[2] = {3, 4};
      if (data[0] > 0) sometimes[1] = 9;
      for (int i = 0; i < data[1]; ++i) {
        data[i] = prime(i) + prime(i + 1) + sometimes[i] + later[i];
        later[0] = 8;
      }
    })");
  EXPECT_EQ(count(shader, Op::Array), 2);
  constexpr size_t kPadding = ir::kOverread / 4;
  ASSERT_EQ(shader.tables.size(), 4 + 2 * kPadding);
  EXPECT_EQ(shader.tables[kPadding + 3], 7);
}

TEST(ConstantTables, ALongTableLeavesNoCodeBehind) {
  std::string words = "0";
  for (int i = 1; i < 1000; ++i) words += "," + std::to_string(i * i);
  const spirv::Shader shader =
      compileGlsl(Stage::Compute, "layout(binding = 0) buffer B { int x; }; const int kSquares[] = {" + words +
                                      "}; void main() { x = kSquares[x]; }");
  EXPECT_LT(shader.function.size(), 30);
}

const char* const kCluttered = R"(
  layout(location = 0) in vec3 position;
  layout(location = 1) in vec3 normal;
  layout(location = 2) in vec4 tangent;
  layout(location = 3) in vec2 uv;
  layout(location = 4) in uvec4 joints;
  layout(location = 5) in vec4 weights;
  layout(location = 0) out vec2 outUv;
  layout(location = 1) out mat3 outBasis;
  layout(location = 4) out vec4 outShadow[4];
  layout(binding = 0) uniform Camera { mat4 viewProjection; } camera;
  layout(binding = 1) uniform Skin { mat4 bones[64]; } skin;
  layout(binding = 2) uniform Shadows { mat4 cascades[4]; } shadows;
  layout(binding = 3) uniform sampler2D heights;
  mat4 skinning;
  vec3 scratch[8];
  void main() {
    vec3 forgotten = normal * texture(heights, uv).r;
    outUv = uv;
    gl_Position = camera.viewProjection * vec4(position.xy, 0, 1);
  })";

TEST(DeadVariables, OnlyWhatReachesAnEffectIsReadOrFetched) {
  const spirv::Shader shader = compileGlsl(Stage::Vertex, kCluttered);
  constexpr uint32_t kPosition = spirv::slot::kPosition;
  EXPECT_EQ(bindings(shader), Numbers{0});
  EXPECT_EQ(slotsIn(shader.interface.inputs), (Numbers{0, 1, 12, 13}));
  EXPECT_EQ(slotsIn(shader.interface.outputs), (Numbers{0, 1, kPosition, kPosition + 1, kPosition + 2, kPosition + 3}));
  EXPECT_EQ(variables(shader, false),
            (Names{"joints", "outBasis", "outShadow", "scratch", "shadows", "skin", "skinning", "tangent", "weights"}));
}

TEST(DeadVariables, TheyTakeMostOfTheVariableMemory) {
  const spirv::Shader all = compileGlsl(Stage::Vertex, kCluttered, {Debug::NoDeadVariables});
  EXPECT_EQ(bindings(all), (Numbers{0, 1, 2, 3}));
  EXPECT_EQ(variables(all, false), Names{});
  EXPECT_LE(compileGlsl(Stage::Vertex, kCluttered).statistics.variableBytes, all.statistics.variableBytes * 4 / 10);
}

TEST(DeadVariables, AnUnusedWorkgroupBlockStillZeroesItsAliases) {
  const spirv::Shader shader = compile(assemble(R"(
    OpCapability Shader
    OpCapability WorkgroupMemoryExplicitLayoutKHR
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %zeroed
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %Block Block
    OpMemberDecorate %Block 0 Offset 0
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %Block = OpTypeStruct %uint
    %Pointer = OpTypePointer Workgroup %Block
    %null = OpConstantNull %Block
    %zeroed = OpVariable %Pointer Workgroup %null
    %main = OpFunction %void None %fn
    %entry = OpLabel
    OpReturn
    OpFunctionEnd)"));
  EXPECT_EQ(shader.interface.sharedBytes, 4);
  EXPECT_EQ(count(shader, Op::Store), 1);
}

TEST(DeadVariables, AGeometryOutputThatIsWrittenBelowItsEmitStays) {
  const spirv::Shader shader = compileGlsl(Stage::Geometry, R"(
    layout(points) in;
    layout(points, max_vertices = 9) out;
    layout(location = 0) out vec2 late;
    void main() { for (int i = 0; i < gl_PrimitiveIDIn; ++i) { if (i > 0) EmitVertex(); late.y = i; } })");
  EXPECT_EQ(slotsIn(shader.interface.outputs), Numbers{1});
}

TEST(ArrayCopies, OneElementOfAnArrayPassedByValueIsOneRead) {
  const spirv::Shader shader = compileGlsl(spirv::Stage::Compute, R"(
    layout(binding = 0) buffer B { uint values[1024], index, result; };
    uint pick(uint copy[1024], uint i) { return copy[i]; }
    void main() { result = pick(values, index); })");
  EXPECT_EQ(count(shader, ir::Op::Load), 2);
  EXPECT_LT(shader.function.size(), 40);
}

}  // namespace
}  // namespace pumice::test
