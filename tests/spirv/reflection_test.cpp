// What a Shader says of its interface, and what `describe` says of a module.
#include <tuple>

#include "compiler/spirv/describe.hpp"
#include "compiler/spirv/image_op.hpp"
#include "support.hpp"

namespace pumice::test {
namespace {

namespace slot = spirv::slot;
using spirv::Stage;
using Numbers = std::vector<uint32_t>;

std::string leastDeclarations(Stage stage) {
  if (has(stage, spirv::kMakesMeshes))
    return "#extension GL_EXT_mesh_shader : require\nlayout(points, max_vertices = 1, max_primitives = 1) out;";
  if (has(stage, spirv::kLaunchesMeshes)) return "#extension GL_EXT_mesh_shader : require\n";
  if (has(stage, spirv::kArrayedOutputs)) return "layout(vertices = 1) out;";
  if (has(stage, spirv::kEmitsVertices)) return "layout(points) in; layout(points, max_vertices = 1) out;";
  return has(stage, spirv::kArrayedInputs) ? "layout(quads) in;" : "";
}

TEST(Stages, EachRowIsFoundByWhatVulkanAndSpirvCallIt) {
  for (const spirv::StageInfo& row : spirv::kStages) {
    EXPECT_EQ(&infoOf(row.stage), &row);
    EXPECT_EQ(findStage(&spirv::StageInfo::vulkanBit, row.vulkanBit), row.stage);
    // glslang is given the Vulkan bit, and writes the execution model.
    const Words words = glsl(row.stage, leastDeclarations(row.stage) + "void main() {}");
    EXPECT_EQ(compile(words, {.stage = row.stage}).interface.stage, row.stage);
  }
  EXPECT_EQ(findStage(&spirv::StageInfo::vulkanBit, 1U << 30), std::nullopt);
}

TEST(Reflection, LocationsAndComponentsGiveSlots) {
  const spirv::Shader shader = compileGlsl(Stage::Vertex, R"(
    layout(location = 0, component = 2) out vec2 pair[2];
    layout(location = 2) out dvec3 wide;
    layout(location = 4) out Block { mat2 m; layout(location = 9) float last; };
    void main() { pair[1].y = 1; wide.z = 1; m[1][0] = 1; last = 1; })");
  EXPECT_EQ(slotsIn(shader.interface.outputs), (Numbers{7, 12, 13, 20, 36}));
}

TEST(Reflection, FragmentShadersReportInterpolationAndEffects) {
  const spirv::Interface interface = compileGlsl(Stage::Fragment, R"(
    layout(early_fragment_tests) in;
    layout(location = 0) flat in int a;
    layout(location = 1) noperspective centroid in float b;
    layout(location = 0, index = 1) out float second;
    void main() { if (a == gl_SampleID) discard; second = dFdx(b); })")
                                         .interface;
  EXPECT_EQ(interface.interpolation[0], spirv::kFlat);
  EXPECT_EQ(interface.interpolation[4], spirv::kNoPerspective | spirv::kCentroid);
  EXPECT_EQ(slotsIn(interface.outputs), Numbers{slot::kSecondColor});
  EXPECT_TRUE(interface.earlyFragmentTests && interface.perSample && interface.usesDiscard && interface.observes.quad);
  EXPECT_FALSE(interface.usesStores || interface.usesPushConstants);
}

TEST(Reflection, TessellationControlKeepsPatchAndVertexSlotsApart) {
  const spirv::Interface interface = compileGlsl(Stage::TessControl, R"(
    layout(vertices = 3) out;
    layout(location = 0) in float height[];
    layout(location = 0) out float raised[];
    layout(location = 1) patch out float mean;
    void main() {
      raised[gl_InvocationID] = height[gl_InvocationID];
      barrier();
      mean = gl_TessLevelInner[1] = raised[2];
    })")
                                         .interface;
  EXPECT_EQ(slotsIn(interface.inputs), (Numbers{0, slot::kInvocationId}));
  EXPECT_EQ(slotsIn(interface.outputs), (Numbers{0, slot::kPatch + 4, slot::kTessLevelInner + 1}));
  EXPECT_EQ(interface.outputVertices, 3);
  EXPECT_TRUE(interface.usesBarriers);
}

TEST(Reflection, TransformFeedbackListsEachWord) {
  const spirv::Shader shader = compileGlsl(Stage::Vertex, R"(
    struct Pair { float x; double y; };
    layout(location = 0, xfb_buffer = 1, xfb_offset = 8, xfb_stride = 32) out Pair pair;
    layout(location = 2, xfb_buffer = 2, xfb_stride = 8) out Block { float skipped; layout(xfb_offset = 4) float kept; };
    void main() { pair = Pair(1, 2); })");
  using Word = std::tuple<uint32_t, uint32_t, uint32_t>;
  std::vector<Word> words(shader.feedback.size());
  std::transform(shader.feedback.begin(), shader.feedback.end(), words.begin(), [](const auto& word) {
    return Word{word.slot, word.buffer, word.offset};
  });
  EXPECT_EQ(words, (std::vector<Word>{{0, 1, 8}, {4, 1, 16}, {5, 1, 20}, {12, 2, 4}}));
  EXPECT_EQ(shader.interface.feedbackStrides, (std::array<uint32_t, 4>{0, 32, 8, 0}));
}

TEST(Reflection, ImageOperationsNameTheirDescriptors) {
  const spirv::Shader shader = compileGlsl(Stage::Fragment, R"(
    layout(set = 1, binding = 2) uniform textureCubeArray maps[4];
    layout(binding = 3) uniform samplerShadow comparing;
    layout(location = 0) out float lit;
    void main() { lit = texture(samplerCubeArrayShadow(maps[1], comparing), gl_FragCoord, 0.5); })");
  const auto& insts = shader.function.insts;
  const auto read =
      std::find_if(insts.begin(), insts.end(), [](const auto& inst) { return inst.op == ir::Op::ImageRead; });
  ASSERT_NE(read, insts.end());
  const auto op = spirv::ImageOp::decode(read->imm);
  EXPECT_TRUE(op.compare && op.arrayed && op.dim == spirv::ImageDim::kCube && op.lod == spirv::LodMode::Implicit);
  const spirv::Descriptor& image = shader.descriptors.at(op.image);
  EXPECT_EQ(std::tuple(image.set, image.binding, image.count), std::tuple(1u, 2u, 4u));
  EXPECT_EQ(shader.descriptors.at(op.sampler).kind, spirv::DescriptorKind::Sampler);
}

TEST(Reflection, TheViewIndexCanStandForTheDeviceIndex) {
  const Words words =
      glsl(Stage::Vertex, "#extension GL_EXT_multiview : require\nvoid main() { gl_PointSize = gl_ViewIndex; }");
  EXPECT_EQ(slotsIn(compile(words, {.stage = Stage::Vertex}).interface.inputs), Numbers{slot::kViewIndex});
  EXPECT_TRUE(compile(words, {.stage = Stage::Vertex, .viewIndexIsDeviceIndex = true}).interface.inputs.none());
}

const char* const kSized = R"(
  layout(local_size_x_id = 4, local_size_y = 2) in;
  layout(constant_id = 2) const float kScale = 1;
  shared vec3 tile[gl_WorkGroupSize.x];
  void main() { if (gl_WorkGroupSize.x > 1) tile[gl_LocalInvocationIndex] = vec3(kScale); barrier(); })";

TEST(Reflection, SpecializationSizesWorkgroupsAndArrays) {
  const spirv::Specialization size{4, 100};
  const spirv::Interface interface = compile(glsl(Stage::Compute, kSized), {.specialization = {&size, 1}}).interface;
  EXPECT_EQ(interface.workgroupSize, (std::array<uint32_t, 3>{100, 2, 1}));
  EXPECT_EQ(interface.sharedBytes, 1200);
}

TEST(Describe, ListsEntryPointsConstantsAndDeadBlocks) {
  const Words words = glsl(Stage::Compute, kSized);
  const spirv::Module module(std::as_bytes(std::span(words)));
  EXPECT_EQ(entryPoints(module).at(0).name, "main");
  EXPECT_EQ(specConstants(module).at(0).name, "kScale");
  EXPECT_EQ(specConstants(module).at(0).kind, spirv::SpecConstantReport::Kind::Float);
  EXPECT_FALSE(module.dependsOnSubgroupSize());
  const auto blocks = controlFlow(module, {}, {}).at(0).blocks;
  ASSERT_EQ(blocks.size(), 3);
  EXPECT_EQ(blocks[0].successors, (Numbers{blocks[1].id, blocks[2].id}));
  EXPECT_TRUE(blocks[0].reachable && !blocks[1].reachable && blocks[2].reachable);
}

}  // namespace
}  // namespace pumice::test
