// PUMICE_CHECK=race and barrier. Each race has a near miss that differs only in what orders it.
#include "checked.hpp"

namespace api {
namespace {

// Runs the shader as it is, where it must have no finding, and without `order`, where the line with RACE must race.
std::string expectOrderedOnlyBy(const std::string& order, const std::string& glsl, uint32_t workgroups = 1) {
  const auto replaced = [](std::string text, const std::string& word, const std::string& by) {
    return text.replace(text.find(word), word.size(), by);
  };
  expectMarked(replaced(glsl, "RACE", ""), workgroups);
  return expectMarked(replaced(replaced(glsl, order, ""), "RACE", "// race"), workgroups, false, "race");
}

TEST(Race, ABarrierOrdersSharedMemory) {
  const std::string output = expectOrderedOnlyBy("barrier();", R"(
  shared uint tile[64];
  void main() {
    tile[lid] = id;
    memoryBarrierShared(); barrier();
    o[id] = tile[lid & ~1]; RACE
  })",
                                                 3);
  EXPECT_TRUE(contains(output, "reads tile[0] (size 64)"));
  EXPECT_TRUE(
      contains(output, "and nothing orders that with test.glsl:11\n    11 | tile[lid] = id;\n  invocation (0, 0, 0)"));
}

TEST(Race, AWriteRacesWithEarlierReadsThoughOneIsItsOwn) {
  expectOrderedOnlyBy("/**/ barrier();", R"(
  shared uint tile[64];
  void main() {
    tile[lid] = id;
    barrier();
    uint sum = tile[lid] + (lid == 1 ? tile[0] : 0) + tile[lid];
    /**/ barrier();
    tile[lid] = sum; RACE
  })");
}

TEST(Race, ALoopCarriesItsLastReadsToItsFirstWrite) {
  expectOrderedOnlyBy("/**/ barrier();", R"(
  shared uint tile[64];
  void main() {
    for (uint i = 0; i < 2 + other[0]; ++i) {
      tile[lid] = i; RACE
      barrier();
      if (lid == 0) o[0] += tile[1];
      if (other[1] != 0) { barrier(); continue; }
      /**/ barrier();
    }
  })");
}

TEST(Race, ASubgroupBarrierOrdersOnlyItsSubgroup) {
  for (const std::string barrier : {"subgroupBarrier();", "subgroupMemoryBarrierShared();"}) {
    expectOrderedOnlyBy(barrier, R"(
    shared uint tile[64];
    void main() {
      tile[lid] = subgroupAdd(id);)" +
                                     barrier + R"(
      o[id] = tile[lid & ~1]; RACE
    })");
  }
  expectMarked(R"(
  shared uint tile[64];
  void main() {
    tile[lid] = id;
    subgroupBarrier();
    o[id] = tile[lid % 32]; // race
  })");
}

TEST(Race, ABarrierOrdersOnlyTheMemoryThatItCovers) {
  EXPECT_TRUE(contains(expectOrderedOnlyBy("memoryBarrierBuffer();", R"(void main() {
    other[id] = id;
    memoryBarrierBuffer(); barrier();
    o[id] = other[id ^ 33]; RACE
  })",
                                           2),
                       "a barrier lies between them"));
  expectOrderedOnlyBy("memoryBarrierImage();", R"(void main() {
    imageStore(image, ivec2(id % 16, id / 16), uvec4(id));
    barrier(); memoryBarrierImage();
    o[id] = imageLoad(image, ivec2(0, 0)).x; RACE
  })");
}

TEST(Race, NoBarrierOrdersWorkgroups) {
  expectMarked(R"(void main() {
    if (lid == 0) other[0] = id; // race
    memoryBarrier(); barrier();
    if (lid == 0) imageStore(image, ivec2(3, 3), uvec4(id)); // race
    if (lid == 0) imageStore(texels, 3, uvec4(id)); // race
    o[id] = other[1] + imageLoad(image, ivec2(3, 4)).x;
  })",
               4);
}

TEST(Race, DispatchesDoNotRaceWithEachOther) {
  Checked checked;
  const Binding buffer = storage(makeBuffer(checked.gpu(), 256));
  for (const std::string index : {"gl_GlobalInvocationID.x", "63 - gl_GlobalInvocationID.x"})
    checked.compute("layout(binding = 0) buffer O { uint o[]; }; void main() { ++o[" + index + "]; }", {buffer},
                    {64, 1, 1});
  checked.finishAsMarked();
}

TEST(Race, AtomicsRaceOnlyWithPlainAccesses) {
  expectOrderedOnlyBy("/**/ barrier();", R"(
  shared uint count;
  void main() {
    if (lid == 0) count = 0;
    /**/ barrier();
    atomicAdd(count, 1); RACE
    atomicMax(other[0], id);
    imageAtomicAdd(image, ivec2(0), 1);
  })",
                      4);
  expectMarked(R"(void main() {
    atomicAdd(other[0], 1);
    if (id == 0) o[0] = other[0]; // race
  })");
}

TEST(Race, BytesOfOneWordAreApart) {
  Checked checked;
  checked.compute(R"(
  layout(local_size_x = 32) in;
  layout(binding = 0) buffer O { uint8_t bytes[32]; uint16_t halves[32]; };
  void main() {
    uint id = gl_LocalInvocationIndex;
    bytes[id] += uint8_t(1);
    halves[id / 2] = uint16_t(id); // race
  })",
                  {storage(makeBuffer(checked.gpu(), 128))});
  checked.finishAsMarked();
}

TEST(Race, DescriptorsThatShareMemoryRace) {
  for (const bool overlaps : {false, true}) {
    Checked checked;
    const Buffer buffer = makeBuffer(checked.gpu(), 512);
    checked.compute(std::string(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) readonly buffer In { uint source[]; };
    layout(binding = 1) buffer Out { uint target[]; };
    void main() { target[gl_LocalInvocationIndex] = source[gl_LocalInvocationIndex ^ 1]; })") +
                        (overlaps ? " // race" : ""),
                    {storage(buffer, 0, 256), storage(buffer, overlaps ? 0 : 256, 256)});
    checked.finishAsMarked();
  }
}

TEST(Race, TheLastWorkgroupMayReadWhatAllHaveReleased) {
  expectOrderedOnlyBy("memoryBarrierBuffer();", R"(
  shared bool isLast;
  void main() {
    if (lid == 40) other[1 + gl_WorkGroupID.x] = id;
    memoryBarrierBuffer();
    barrier();
    if (lid == 0) isLast = atomicAdd(other[0], 1) == 19;
    barrier();
    if (isLast && lid < 20) o[lid] = other[1 + lid]; RACE
  })",
                      20);
}

TEST(Race, ALockNeedsBothAReleaseAndAnAcquire) {
  for (const char* half : {"| gl_SemanticsAcquire", "| gl_SemanticsRelease"}) {
    SCOPED_TRACE(half);
    const auto shader = [&](bool isWhole) {
      std::string text = R"(
      #pragma use_vulkan_memory_model
      layout(local_size_x = 4) in;
      #define ORDER(bits) (bits) == 0 ? 0 : gl_StorageSemanticsBuffer, bits
      void main() {
        for (bool isDone = false; !isDone;) {
          if (atomicExchange(other[0], 1u, gl_ScopeQueueFamily, ORDER(0 | gl_SemanticsAcquire)) == 0) {
            other[1] += 1;RACE
            atomicStore(other[0], 0u, gl_ScopeQueueFamily, ORDER(0 | gl_SemanticsRelease));
            isDone = true;
          }
        }
      })";
      if (!isWhole) text.erase(text.find(half), std::strlen(half));
      return text.replace(text.find("RACE"), 4, isWhole ? "" : " // race");
    };
    expectMarked(shader(true), 5);
    expectMarked(shader(false), 5);
  }
}

TEST(Barrier, AllInvocationsMustReachIt) {
  const std::string output = expectMarked(R"(void main() {
    if (lid != 37) barrier(); // barrier
  })",
                                          2);
  EXPECT_TRUE(contains(output, "invocation (37, 0, 0) of workgroup"));
  EXPECT_TRUE(contains(output, "does not reach this barrier, where 63 of 64 wait"));
  expectMarked(R"(void main() {
    if (lid < 32) return;
    barrier(); // barrier
  })");
  expectMarked(R"(layout(local_size_x = 3) in; void main() {
    for (uint i = 0; i <= lid; ++i) barrier(); // barrier
  })");
  expectMarked(R"(void main() {
    if (lid < 32) {
      barrier(); // barrier
    } else {
      barrier(); // barrier
    }
  })");
}

TEST(Barrier, AWholeWorkgroupMaySkipIt) {
  expectMarked(R"(layout(local_size_x = 5, local_size_y = 7) in;
  void main() {
    if (gl_WorkGroupID.x == 1) return;
    for (uint i = 0; i < gl_WorkGroupID.x + other[lid]; ++i) barrier();
    if (other[lid] != 0) barrier();
    if (lid % 3 == 0) subgroupBarrier();
    barrier();
    if (lid > 3) return;
    o[gl_WorkGroupID.x * 4 + lid] = 1;
  })",
               4);
}

}  // namespace
}  // namespace api
