// PUMICE_CHECK=uninitialized and descriptor.
#include "checked.hpp"

namespace api {
namespace {

TEST(Uninitialized, AValueMustNotReachMemoryABranchOrAnAddress) {
  const std::string output = expectMarked(R"(
  uint global;
  void main() {
    uint sum;
    for (uint i = 0; i < 4 + id; ++i) sum += i;
    o[id] = sum * 3; // uninitialized
    bool flag;
    if (id != 9) flag = true;
    if (!flag) other[id] = 1; // uninitialized
    other[id] = o[global + id]; // uninitialized
    uvec4 texel;
    imageStore(texels, int(id), texel); // uninitialized
  })");
  EXPECT_TRUE(contains(output, "lets a never-written value of sum reach a buffer"));
  EXPECT_TRUE(contains(
      output, "invocation (9, 0, 0) of workgroup (0, 0, 0) lets a never-written value of flag reach a branch"));
  EXPECT_TRUE(contains(output, "global reach an address"));
}

TEST(Uninitialized, EachElementCountsOnItsOwn) {
  expectMarked(R"(
  void main() {
    uint few[4];
    float many[1000];
    few[id % 4] = 1;
    many[id] = 1;
    o[id] = few[id % 4] + uint(many[id]);
    o[id] = few[(id + 1) % 4]; // uninitialized
    o[id] = uint(many[id + 1]); // uninitialized
  })");
}

TEST(Uninitialized, SharedMemoryStartsAfreshInEachWorkgroup) {
  expectMarked(R"(
  shared uint tile[64];
  shared uint count;
  shared float16_t copies[64];
  void main() {
    float never;
    if (gl_WorkGroupID.x < 3 || lid != 50) tile[lid] = id;
    copies[lid] = float16_t(lid == 7 ? never : 1.0);
    atomicAdd(count, 1);
    barrier();
    o[id] = tile[lid % 50] + uint(copies[lid % 7]);
    o[id] = tile[63 - lid]; // uninitialized
    o[id] = count; // uninitialized
    o[id] = uint(copies[lid % 8]); // uninitialized
  })",
               4);
}

TEST(Uninitialized, CopiesAndUnusedPartsAreSilent) {
  expectMarked(R"(
  struct Hit { uint found; vec3 place; };
  shared Hit hits[64];
  Hit search(uint i) {
    Hit hit;
    hit.found = i % 2;
    if (hit.found != 0) hit.place = vec3(i);
    return hit;
  }
  void main() {
    hits[lid] = search(id);
    barrier();
    Hit copy = hits[lid ^ 3];
    vec3 doubled = copy.place * 2;
    o[id] = copy.found != 0 ? uint(doubled.x) : 0;
    o[id] += uint(mix(0.0, doubled.y, copy.found != 0));
    uint bits;
    bits = bitfieldInsert(bitfieldInsert(bits, id, 0, 16), id, 16, 16);
    vec2 partial;
    partial.x = 1;
    u8vec4 bytes;
    bytes.y = uint8_t(1);
    o[id] += bits + (packHalf2x16(partial) & 0xffff) + (pack32(bytes) >> 8 & 0xff);
    uvec4 texel;
    texel.x = 1;
    imageStore(texels, int(id), texel);
    uint some;
    if (id % 3 == 0) some = 1;
    if (id % 3 == 0) other[id] = subgroupAdd(some) + subgroupBroadcastFirst(some);
  })");
}

// Optimisers leave OpUndef where a variable was never written.
TEST(Uninitialized, AnUndefinedValueCountsWhereItIsNotReplaced) {
  for (const std::string component : {"0", "1"}) {
    Checked checked;
    checked.gpu().compute(assembleSpirv(R"(
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main" %buffer
      OpExecutionMode %main LocalSize 1 1 1
      OpDecorate %Block Block
      OpMemberDecorate %Block 0 Offset 0
      OpDecorate %buffer DescriptorSet 0
      OpDecorate %buffer Binding 0
      %void = OpTypeVoid
      %function = OpTypeFunction %void
      %uint = OpTypeInt 32 0
      %uvec2 = OpTypeVector %uint 2
      %Block = OpTypeStruct %uint
      %pointer = OpTypePointer StorageBuffer %Block
      %buffer = OpVariable %pointer StorageBuffer
      %one = OpConstant %uint 1
      %undefined = OpUndef %uvec2
      %pair = OpSpecConstantOp %uvec2 CompositeInsert %one %undefined 0
      %main = OpFunction %void None %function
      %start = OpLabel
      %first = OpCompositeExtract %uint %pair 0
      %half = OpCompositeInsert %uvec2 %first %undefined 0
      %value = OpCompositeExtract %uint %half )" +
                                        component + R"(
      %block = OpCompositeConstruct %Block %value
      OpStore %buffer %block
      OpReturn
      OpFunctionEnd)"),
                          {storage(makeBuffer(checked.gpu(), 4))});
    EXPECT_EQ(static_cast<bool>(contains(checked.finish(), "a never-written value of OpUndef %")), component == "1");
  }
}

void dispatch(Checked& checked, const std::string& glsl, const std::vector<Set>& sets) {
  const Pipeline pipeline =
      makePipeline(checked.gpu(), ComputeInfo{checked.shader(VK_SHADER_STAGE_COMPUTE_BIT, glsl), sets});
  run(checked.gpu(), [&](Commands& commands) {
    commands.bind(pipeline, sets);
    vkCmdDispatch(commands, 1, 1, 1);
  });
}

TEST(Descriptor, ABufferMustBeWrittenAndAlive) {
  VkPhysicalDeviceRobustness2FeaturesEXT nulls{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
                                               .nullDescriptor = VK_TRUE};
  Checked checked("all", {{VK_EXT_ROBUSTNESS_2_EXTENSION_NAME}, &nulls});
  Gpu& gpu = checked.gpu();
  const Set set = emptySet(gpu, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 6);
  write(gpu, set, 0, 0, storage(makeBuffer(gpu, 16)));
  write(gpu, set, 0, 1, storage(Buffer()));
  {
    const Device::Scope scope(gpu);
    for (const uint32_t element : {2, 3}) write(gpu, set, 0, element, storage(makeBuffer(gpu, 64 << 20)));
  }
  dispatch(checked, R"(
  layout(binding = 0) buffer B { uint value; } buffers[6];
  void main() {
    buffers[0].value += buffers[1].value;
    if (buffers[0].value != 0) buffers[3].value = buffers[5].value;
    buffers[2].value = 1; // descriptor
    buffers[0].value = buffers[4].value; // descriptor
  })",
           {set});
  const std::string output = checked.finishAsMarked();
  EXPECT_TRUE(contains(output, "uses buffers[2] (set 0, binding 0), whose resource is destroyed"));
  EXPECT_TRUE(contains(output, "uses buffers[4] (set 0, binding 0), which was never written"));
}

TEST(Descriptor, AMutableNullServesEveryType) {
  VkPhysicalDeviceRobustness2FeaturesEXT nulls{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
                                               .nullDescriptor = VK_TRUE};
  VkPhysicalDeviceMutableDescriptorTypeFeaturesEXT mutables{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MUTABLE_DESCRIPTOR_TYPE_FEATURES_EXT, &nulls, VK_TRUE};
  Checked checked(
      "all", {{VK_EXT_ROBUSTNESS_2_EXTENSION_NAME, VK_EXT_MUTABLE_DESCRIPTOR_TYPE_EXTENSION_NAME}, &mutables, true});
  Gpu& gpu = checked.gpu();
  const Set set = emptySet(gpu, VK_DESCRIPTOR_TYPE_MUTABLE_EXT, 3);
  write(gpu, set, 0, 0, storage(Buffer()));
  write(gpu, set, 0, 1, storage(Image()));
  dispatch(checked, R"(
  layout(binding = 0) buffer B { float value; } buffers[3];
  layout(binding = 0, r32f) uniform image2D images[3];
  layout(set = 1, binding = 0) buffer O { float o; };
  void main() {
    o = buffers[0].value + buffers[1].value + imageLoad(images[0], ivec2(0)).x + imageLoad(images[1], ivec2(0)).x;
    o += buffers[2].value; // descriptor
    o += imageLoad(images[2], ivec2(0)).x; // descriptor
  })",
           {set, makeSet(gpu, {storage(makeBuffer(gpu, 4))})});
  checked.finishAsMarked();
}

TEST(Descriptor, AnImageNeedsItsViewItsImageAndItsSampler) {
  Checked checked;
  Gpu& gpu = checked.gpu();
  const Set set = emptySet(gpu, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 5);
  const Image live = makeImage(gpu, {});
  VkSampler sampler = makeSampler(gpu);
  write(gpu, set, 0, 0, sampled(live, sampler));
  VkImageView orphan = VK_NULL_HANDLE;
  {
    const Device::Scope scope(gpu);
    write(gpu, set, 0, 1, sampled(makeView(gpu, live, live.type, live.range()), sampler));
    write(gpu, set, 0, 2, sampled(live, makeSampler(gpu)));
    Image gone = makeImage(gpu, {.width = 4096, .height = 4096});
    const VkImageViewCreateInfo view{
        VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, nullptr, 0, gone.handle, gone.type, gone.format, {}, gone.range()};
    check(vkCreateImageView(gpu, &view, nullptr, &orphan), "making a view");
    gone.view = orphan;
    write(gpu, set, 0, 3, sampled(gone, sampler));
  }
  gpu.own(orphan, vkDestroyImageView);
  dispatch(checked, R"(
  layout(binding = 0) uniform sampler2D images[5];
  layout(set = 1, binding = 0) buffer O { vec4 o; };
  void main() {
    o += texture(images[0], vec2(0));
    o += texture(images[1], vec2(0)); // descriptor
    o += texture(images[2], vec2(0)); // descriptor
    o += texelFetch(images[3], ivec2(9), 0); // descriptor
    o += texture(images[4], vec2(0)); // descriptor
  })",
           {set, makeSet(gpu, {storage(makeBuffer(gpu, 16))})});
  EXPECT_TRUE(contains(checked.finishAsMarked(), "uses images[2] (set 0, binding 0), whose sampler is destroyed"));
}

}  // namespace
}  // namespace api
