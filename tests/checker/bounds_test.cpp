// PUMICE_CHECK=out-of-bounds, in compute shaders.
#include "checked.hpp"

namespace api {
namespace {

TEST(Bounds, ABufferEndsWithItsRange) {
  const std::string output = expectMarked(R"(void main() {
    o[id + 193] = 1; // out-of-bounds
    other[id + 192] = 1;
  })");
  EXPECT_TRUE(contains(output, "invocation (63, 0, 0) of workgroup (0, 0, 0) writes o[256], but its size is 256"));
}

TEST(Bounds, AnIndexIsSeenBeforeItWraps) {
  const std::string output = expectMarked(R"(void main() {
    uint sum = other[int(id) - 1]; // out-of-bounds
    sum += other[id + 0x40000000]; // out-of-bounds
    o[id] = sum + atomicAdd(other[300], 1); // out-of-bounds
  })");
  EXPECT_TRUE(contains(output, "reads other[-1]"));
  EXPECT_TRUE(contains(output, "reads other[1073741824]"));
}

TEST(Bounds, ArraysEndEvenInsideStructs) {
  const std::string output = expectMarked(R"(
  struct Pair { uint first[4]; uint second[4]; };
  shared Pair pairs[64];
  Pair own;
  void main() {
    uint local[3] = {1, 2, 3};
    uvec3 vector = uvec3(id);
    own = pairs[lid] = Pair(uint[](0, 0, 0, 0), uint[](0, 0, 0, 0));
    pairs[lid].first[id % 5] = 1; // out-of-bounds
    own.first[id % 5] = 1; // out-of-bounds
    uint sum = local[id % 4]; // out-of-bounds
    vector[id % 4] = 0; // out-of-bounds
    o[id] = sum + vector.x + pairs[lid].second[id % 4] + own.second[id % 4] + local[id % 3];
  })");
  EXPECT_TRUE(contains(output, "writes pairs[].first[4], but its size is 4"));
}

TEST(Bounds, ModfIsAStore) {
  expectMarked(R"(
  shared float wholes[63];
  void main() {
    o[id] = uint(4 * modf(id * 0.25, wholes[lid])); // out-of-bounds
    barrier();
    other[id] = uint(wholes[0]);
  })");
}

TEST(Bounds, AnAccessThatIsNotMadeIsNoFinding) {
  expectMarked(R"(
  shared uint tile[8];
  void main() {
    uint local[2] = {1, 2};
    if (id < 8) tile[id] = id;
    barrier();
    o[id] = (id < 8 ? tile[id] : 0) + (id < 2 && local[id] > 0 ? 1 : 0);
    for (uint i = id; i < other.length(); i += 64) other[i] = i;
    if (id * 100 >= o.length()) return;
    o[64 + id * 90] = 1;
  })");
}

TEST(Bounds, RobustnessSilencesOnlyWhatItDefines) {
  expectMarked(R"(
  shared uint tile[64];
  void main() {
    o[id + 250] = other[id + 250];
    imageStore(image, ivec2(id, 0), uvec4(1));
    other[id] = imageLoad(texels, int(id) + 100).x;
    tile[id + 1] = 1; // out-of-bounds
  })",
               1, true);
}

TEST(Bounds, TexelsHaveBoundsAndSamplesDoNot) {
  Checked checked;
  Gpu& gpu = checked.gpu();
  const Image mips =
      makeImage(gpu, {.width = 8, .height = 4, .levels = 2, .layers = 3, .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY});
  const Image cube = makeImage(gpu, {.width = 4, .height = 4, .layers = 6, .type = VK_IMAGE_VIEW_TYPE_CUBE});
  std::vector<Binding> bindings = usualBindings(gpu);
  bindings[1] = sampled(mips, makeSampler(gpu));
  bindings.push_back(storage(cube));
  checked.compute(R"(
  layout(binding = 0) buffer O { vec4 o; };
  layout(binding = 1) uniform sampler2DArray mips;
  layout(binding = 2, r32ui) uniform uimage2D image;
  layout(binding = 3, r32ui) uniform uimageBuffer texels;
  layout(binding = 4, rgba8) uniform imageCube cube;
  void main() {
    imageStore(image, ivec2(15, 7), uvec4(1));
    imageStore(image, ivec2(15, 8), uvec4(1)); // out-of-bounds
    imageAtomicAdd(image, ivec2(-1, 0), 1); // out-of-bounds
    o += imageLoad(texels, 127);
    o += imageLoad(texels, 128); // out-of-bounds
    o += texelFetch(mips, ivec3(3, 1, 2), 1) + textureLod(mips, vec3(5, -5, 9), 9) + imageLoad(cube, ivec3(3, 3, 5));
    o += texelFetch(mips, ivec3(4, 1, 2), 1); // out-of-bounds
    o += texelFetch(mips, ivec3(0, 0, 3), 0); // out-of-bounds
    o += texelFetch(mips, ivec3(0, 0, 0), 2); // out-of-bounds
    o += texelFetchOffset(mips, ivec3(7, 0, 0), 0, ivec2(1, 0)); // out-of-bounds
    o += imageLoad(cube, ivec3(3, 3, 6)); // out-of-bounds
  })",
                  bindings);
  const std::string output = checked.finishAsMarked();
  EXPECT_TRUE(contains(output, "writes image[15, 8], but its size is 16 x 8"));
  EXPECT_TRUE(contains(output, "reads mips at level 2, but it has 2"));
}

TEST(Bounds, ADescriptorArrayEndsWithItsBinding) {
  Checked checked("all", {.robust = true});
  Gpu& gpu = checked.gpu();
  Binding buffers = storage(makeBuffer(gpu, 16));
  buffers.buffers.resize(3, buffers.buffers[0]);
  const Image image = makeImage(gpu, {});
  checked.compute(R"(
  layout(local_size_x = 4) in;
  layout(binding = 0) buffer O { float o[]; };
  layout(binding = 1) buffer B { float value; } buffers[];
  layout(binding = 2) uniform sampler2D images[2];
  void main() {
    uint id = gl_LocalInvocationIndex;
    o[id] = buffers[nonuniformEXT(id % 3)].value + texture(images[nonuniformEXT(id % 2)], vec2(0)).x;
    o[id] += buffers[nonuniformEXT(id)].value; // out-of-bounds
    o[id] += texture(images[nonuniformEXT(id)], vec2(0)).x; // out-of-bounds
  })",
                  {storage(makeBuffer(gpu, 16)), buffers, sampled({image, image}, makeSampler(gpu))});
  EXPECT_TRUE(contains(checked.finishAsMarked(), "uses buffers[3] (set 0, binding 1), but its size is 3"));
}

TEST(Bounds, ADeviceAddressMustLieInALiveBuffer) {
  Checked checked;
  Gpu& gpu = checked.gpu();
  const Buffer live = makeBuffer(gpu, std::vector<uint32_t>(8, 5));
  const Buffer pointers = makeBuffer(gpu, 32);
  pointers.as<uint64_t>()[0] = addressOf(gpu, live);
  {
    const Device::Scope scope(gpu);
    pointers.as<uint64_t>()[1] = addressOf(gpu, makeBuffer(gpu, 64 << 20));
  }
  checked.compute(R"(
  layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[1]; };
  layout(binding = 0) buffer Pointers { Words live, gone, null; uint sum; };
  void main() {
    for (uint i = 0; i < 8; ++i) sum += live.words[i];
    for (uint i = 0; i < 9; ++i) sum += live.words[i]; // out-of-bounds
    gone.words[0] = 1; // out-of-bounds
    sum += atomicAdd(null.words[0], 1); // out-of-bounds
  })",
                  {storage(pointers)});
  EXPECT_EQ(pointers.as<uint32_t>()[6], 80U);
  EXPECT_TRUE(contains(checked.finishAsMarked(), "at address 0, but no live buffer holds those 4 bytes"));
}

}  // namespace
}  // namespace api
