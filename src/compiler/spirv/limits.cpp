#include "compiler/spirv/limits.hpp"

#include <algorithm>

#include "compiler/spirv/shader.hpp"

namespace pumice::spirv {
namespace {

void checkLimit(uint64_t count, const char* what, uint64_t limit) {
  if (count > limit) fail("the shader has ", count, " ", what, "; the limit is ", limit);
}

void checkWorkgroupSize(const std::array<uint32_t, 3>& size) {
  uint64_t invocations = 1;
  for (const uint32_t extent : size) invocations *= std::min(extent, kMaxWorkgroupInvocations + 1);
  if (invocations == 0 || invocations > kMaxWorkgroupInvocations) {
    fail("a workgroup of ", size[0], " x ", size[1], " x ", size[2], " is not between 1 and ", kMaxWorkgroupInvocations,
         " invocations");
  }
}

uint64_t privateBytes(const ir::Function& function) {
  uint64_t bytes = 0;
  for (const ir::Inst& inst : function.insts) bytes += inst.op == ir::Op::Array ? inst.imm * sizeof(uint32_t) : 0;
  return bytes;
}

}  // namespace

void checkLimits(const Shader& shader) {
  const Interface& interface = shader.interface;
  checkWorkgroupSize(interface.workgroupSize);
  if (interface.quadsAreSquares && (interface.workgroupSize[0] % 2 != 0 || interface.workgroupSize[1] % 2 != 0))
    fail("derivatives in quads need a workgroup of even width and height");
  checkLimit(interface.sharedBytes, "bytes of workgroup memory", kMaxSharedBytes);
  checkLimit(interface.invocations, "invocations", kMaxGeometryInvocations);
  checkLimit(interface.outputVertices, "output vertices", infoOf(interface.stage).maxOutputVertices);
  checkLimit(interface.outputPrimitives, "output primitives", kMaxMeshOutputs);
  checkLimit(interface.taskPayloadBytes, "bytes of task payload", kMaxTaskPayloadBytes);
  checkLimit(privateBytes(shader.function), "bytes of arrays in each invocation", kMaxPrivateBytes);
}

}  // namespace pumice::spirv
