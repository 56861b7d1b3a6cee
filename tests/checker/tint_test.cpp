// Each kind of finding in what a second compiler writes: Tint, the WGSL compiler of Chromium. Its SPIR-V has no lines,
// and uses the Vulkan memory model. tint/compile.mjs made each file of assembly from the WGSL beside it.
#include "checked.hpp"

namespace api {
namespace {

// Each shader makes its mistake only if the word in binding 1 says so. Binding 2 is never written.
std::string outputOf(const std::string& name, uint32_t isFaulty) {
  Checked checked;
  Gpu& gpu = checked.gpu();
  const Set set = emptySet(gpu, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, 3);
  write(gpu, set, 0, 0, storage(makeBuffer(gpu, 512)));
  write(gpu, set, 1, 0, storage(makeBuffer(gpu, std::vector{isFaulty})));
  const Spirv code = assembleSpirv(pumice::test::readFile(TINT_FOLDER "/" + name + ".spvasm"));
  const Pipeline pipeline =
      makePipeline(gpu, ComputeInfo{.shader = makeModule(gpu, code), .sets = {set}, .entry = "dawn_entry_point"});
  run(gpu, [&](Commands& commands) {
    commands.bind(pipeline, {set});
    vkCmdDispatch(commands, 1, 1, 1);
  });
  return checked.finish();
}

void expectOnlyIfFaulty(const std::string& name, const std::string& heading, const std::string& deed) {
  EXPECT_EQ(outputOf(name, 0), "");
  const std::string output = outputOf(name, 1);
  EXPECT_TRUE(output.starts_with("pumice: check: " + heading)) << output;
  EXPECT_TRUE(contains(output, deed));
  EXPECT_TRUE(contains(output, "pumice: check: 1 finding\n"));
}

TEST(Tint, OutOfBounds) {
  expectOnlyIfFaulty("bounds", "out-of-bounds at main_inner, OpStore (word ",
                     "writes pair.first[4], but its size is 4");
}

TEST(Tint, Race) { expectOnlyIfFaulty("race", "race at main_inner, %", "a barrier lies between them"); }

TEST(Tint, Uninitialized) {
  expectOnlyIfFaulty("uninitialized", "uninitialized at main_inner, OpStore",
                     "invocation (3, 0, 0) of workgroup (0, 0, 0) lets a never-written value of tile reach a buffer");
}

TEST(Tint, Barrier) { expectOnlyIfFaulty("barrier", "barrier at main_inner, OpControlBarrier", "63 of 64 wait"); }

TEST(Tint, Descriptor) {
  expectOnlyIfFaulty("descriptor", "descriptor at main_inner, %", "(set 0, binding 2), which was never written");
}

}  // namespace
}  // namespace api
