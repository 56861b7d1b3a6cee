// However a dispatch is cut into vectors, each invocation runs once and sees the ids that Vulkan defines.
#include "harness.hpp"

namespace api {
namespace {

using Triple = std::array<uint32_t, 3>;

constexpr uint32_t kSide = 128;
constexpr uint32_t kDepth = 8;

/// Adds `value` to the cell at `index`. Both are GLSL over `id`, the global id.
std::string marking(const Triple& size, const std::string& index, const std::string& value) {
  return "layout(local_size_x = " + std::to_string(size[0]) + ", local_size_y = " + std::to_string(size[1]) +
         ", local_size_z = " + std::to_string(size[2]) + R"() in;
    layout(binding = 0) buffer Cells { uint cells[]; };
    uint pack(uvec3 v) { return v.x + 131 * v.y + 17167 * v.z; }
    void main() {
      uvec3 id = gl_GlobalInvocationID;
      cells[)" +
         index + "] += " + value + "; }";
}

uint32_t pack(const Triple& v) { return v[0] + 131 * v[1] + 17167 * v[2]; }

struct Grid {
  Triple size;
  Triple count;
  Triple base{};

  std::vector<uint32_t> expected(bool transposed, bool withLocalIds) const {
    std::vector<uint32_t> cells(size_t{kSide} * kSide * kDepth);
    for (uint32_t cell = 0; cell < cells.size(); ++cell) {
      Triple id = {cell % kSide, cell / kSide % kSide, cell / kSide / kSide};
      if (transposed) std::swap(id[0], id[1]);
      Triple group{};
      Triple local{};
      bool inside = true;
      for (size_t axis = 0; axis < 3; ++axis) {
        group[axis] = id[axis] / size[axis];
        local[axis] = id[axis] % size[axis];
        inside &= group[axis] - base[axis] < count[axis];
      }
      const uint32_t index = (local[2] * size[1] + local[1]) * size[0] + local[0];
      if (inside) cells[cell] = pack(count) + (withLocalIds ? 3 * pack(group) + 1009 * pack(local) + 77 * index : 0);
    }
    return cells;
  }

  std::vector<uint32_t> actual(Gpu& gpu, bool transposed, bool withLocalIds) const {
    const std::string source = marking(
        size, transposed ? "(id.z * 128 + id.x) * 128 + id.y" : "(id.z * 128 + id.y) * 128 + id.x",
        std::string("pack(gl_NumWorkGroups)") +
            (withLocalIds
                 ? " + 3 * pack(gl_WorkGroupID) + 1009 * pack(gl_LocalInvocationID) + 77 * gl_LocalInvocationIndex"
                 : ""));
    const Buffer cells = makeBuffer(gpu, size_t{kSide} * kSide * kDepth * 4);
    const Set set = makeSet(gpu, {storage(cells)});
    const Pipeline pipeline = makePipeline(gpu, ComputeInfo{.shader = gpu.shader(VK_SHADER_STAGE_COMPUTE_BIT, source),
                                                            .sets = {set},
                                                            .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT});
    run(gpu, [&](Commands& commands) {
      commands.bind(pipeline, {set});
      vkCmdDispatchBase(commands, base[0], base[1], base[2], count[0], count[1], count[2]);
    });
    return cells.read<uint32_t>();
  }
};

TEST(Workgroups, EveryShapeGivesTheRightIds) {
  Gpu gpu;
  for (const Grid& grid : std::initializer_list<Grid>{{{1, 1, 1}, {37, 21, 2}, {3, 5, 1}},
                                                      {{1, 1, 1}, {1, 100, 1}},
                                                      {{3, 1, 2}, {11, 40, 2}, {7, 0, 2}},
                                                      {{2, 2, 4}, {9, 9, 2}},
                                                      {{4, 8, 2}, {5, 3, 3}, {1, 1, 0}},
                                                      {{10, 10, 1}, {3, 7, 1}, {2, 1, 0}},
                                                      {{8, 3, 3}, {4, 2, 1}},
                                                      {{1, 64, 1}, {30, 1, 1}, {0, 1, 0}},
                                                      {{48, 2, 2}, {1, 5, 2}, {1, 0, 0}}}) {
    for (const int variant : {0, 1, 2, 3}) {
      const bool transposed = (variant & 1) != 0;
      const bool withLocalIds = (variant & 2) != 0;
      EXPECT_TRUE(grid.actual(gpu, transposed, withLocalIds) == grid.expected(transposed, withLocalIds))
          << testing::PrintToString(grid.size) << ", variant " << variant;
    }
  }
}

TEST(Workgroups, AKernelGivesTheSameOnceItIsHot) {
  Gpu gpu;
  constexpr uint32_t kCount = 96 * 501;
  for (const char* neighbour :
       {"uint other = id ^ 1;",
        "ids[gl_LocalInvocationIndex] = id; barrier(); uint other = ids[gl_LocalInvocationIndex ^ 1];"}) {
    const Buffer sums = makeBuffer(gpu, size_t{kCount} * 4);
    const Set set = makeSet(gpu, {storage(sums)});
    const std::string source = std::string(R"(
      layout(local_size_x = 96) in;
      layout(binding = 0) buffer Sums { uint sums[]; };
      shared uint ids[96];
      void main() {
        uint id = gl_GlobalInvocationID.x;)") +
                               neighbour + "for (uint i = 0; i < id % 23; ++i) sums[id] += other; }";
    const Pipeline pipeline = makePipeline(gpu, ComputeInfo{gpu.shader(VK_SHADER_STAGE_COMPUTE_BIT, source), {set}});
    run(gpu, [&](Commands& commands) {
      commands.bind(pipeline, {set});
      for (int round = 0; round < 200; ++round) {
        vkCmdDispatch(commands, kCount / 96, 1, 1);
        commands.barrier();
      }
    });
    std::vector<uint32_t> expected(kCount);
    for (uint32_t id = 0; id < kCount; ++id) expected[id] = 200 * (id % 23) * (id ^ 1);
    EXPECT_TRUE(sums.read<uint32_t>() == expected) << neighbour;
  }
}

TEST(Workgroups, OfOneInvocationCanTakeALock) {
  Gpu gpu;
  const Buffer state = makeBuffer(gpu, 8);
  gpu.compute(R"(
    layout(local_size_x = 1) in;
    layout(binding = 0) coherent buffer State { uint lock, count; };
    void main() {
      while (atomicCompSwap(lock, 0, 1) != 0) {}
      memoryBarrierBuffer();
      count += 1;
      memoryBarrierBuffer();
      atomicExchange(lock, 0);
    })",
              {storage(state)}, {100, 1, 1});
  EXPECT_EQ(state.read<uint32_t>(), (std::vector<uint32_t>{0, 100}));
}

TEST(Workgroups, OneProgramFollowsTheFormatsThatAreBound) {
  Gpu gpu;
  const Buffer result = makeBuffer(gpu, 4);
  const VkSampler sampler = makeSampler(gpu);
  const VkShaderModule shader = gpu.shader(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(binding = 0) buffer Result { uint result; };
    layout(binding = 1) uniform sampler2D picture;
    void main() { result = packUnorm4x8(textureLod(picture, vec2(0.5), 0)); })");
  const Image image = makeImage(gpu, {});
  writeImage(gpu, image, std::vector<uint32_t>{0x44332211});
  const Pipeline pipeline =
      makePipeline(gpu, ComputeInfo{shader, {makeSet(gpu, {storage(result), sampled(image, sampler)})}});
  // More swizzles than the driver compiles separate kernels for.
  for (uint32_t order = 0; order < 80; ++order) {
    const auto from = [&](uint32_t channel) { return order >> 2 * channel & 3; };
    const auto swizzle = [&](uint32_t channel) {
      return static_cast<VkComponentSwizzle>(VK_COMPONENT_SWIZZLE_R + from(channel));
    };
    const Image view = makeView(gpu, image, VK_IMAGE_VIEW_TYPE_2D, image.range(), VK_FORMAT_UNDEFINED,
                                {swizzle(0), swizzle(1), swizzle(2), swizzle(3)});
    const Set set = makeSet(gpu, {storage(result), sampled(view, sampler)});
    run(gpu, [&](Commands& commands) {
      commands.bind(pipeline, {set});
      vkCmdDispatch(commands, 1, 1, 1);
    });
    EXPECT_EQ(result.read<uint32_t>()[0],
              0x11 * (0x01010101 + from(0) + (from(1) << 8) + (from(2) << 16) + (from(3) << 24)))
        << order;
  }
}

}  // namespace
}  // namespace api
