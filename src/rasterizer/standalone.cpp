#include "rasterizer/standalone.hpp"

#include <algorithm>
#include <map>

#include "rasterizer/compute/compute_program.hpp"
#include "rasterizer/kernels/resources.hpp"
#include "rasterizer/tracing/ray_program.hpp"
#include "util/error.hpp"
#include "util/float_mode.hpp"

namespace pumice::rast {
namespace {

using ir::Op;
using ir::U32;
using ir::Value;

constexpr uint32_t kUnsizedArrayCount = 1024;
constexpr uint32_t kHelperSlot = spirv::slot::kCount;

/// A combined descriptor serves every kind of image and sampler, even where variables share a binding.
VkDescriptorType typeFor(spirv::DescriptorKind kind) {
  return kind <= spirv::DescriptorKind::StorageBuffer ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                                                      : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

Value expandStage(ir::Builder& b, const ir::Inst& inst, std::span<const Value> args) {
  const auto slot = [&](uint64_t index) { return ir::Address{workPointer(b), (laneId(b) + index * b.lanes()) * 4}; };
  const auto write = [&](uint64_t index, U32 value) {
    store(b, slot(index), value);
    return value.in(b);
  };
  switch (inst.op) {
    case Op::Input:
    case Op::InputAtCentroid:
    case Op::InputAtSample:
    case Op::InputAtOffset:
    case Op::ReadOutput: return ir::load<U32>(b, slot(inst.imm)).in(b);
    case Op::Output: return write(inst.imm, U32(b, args[0]));
    case Op::IsHelper: return (ir::load<U32>(b, slot(kHelperSlot)) != 0).in(b);
    case Op::Demote:
    case Op::EmitVertex:
    case Op::EndPrimitive: return write(kHelperSlot, 1);
    case Op::SharedMemory:
    case Op::TaskPayload: return workPointer(b).in(b);
    case Op::Barrier: return b.emit(Op::Fence, ir::Type::Void, {}, inst.imm);
    default: return ir::kNoValue;
  }
}

/// A layout with just the bindings that the shader uses.
PipelineLayout layoutFor(const spirv::Shader& shader) {
  std::array<std::map<uint32_t, BindingLayout>, kMaxDescriptorSets> sets;
  for (const spirv::Descriptor& descriptor : shader.descriptors) {
    if (descriptor.set >= sets.size()) fail("the shader uses set ", descriptor.set, "; there are ", sets.size());
    BindingLayout& binding = sets[descriptor.set][descriptor.binding];
    binding = {descriptor.binding, typeFor(descriptor.kind),
               std::max(binding.count, descriptor.count != 0 ? descriptor.count : kUnsizedArrayCount)};
  }
  PipelineLayout layout;
  for (size_t set = 0; set < sets.size(); ++set) {
    std::vector<BindingLayout> bindings;
    for (const auto& [number, binding] : sets[set]) bindings.push_back(binding);
    layout[set] = std::make_shared<SetLayout>(std::move(bindings));
  }
  return layout;
}

}  // namespace

backend::KernelReport describeStandalone(const spirv::Shader& shader, const Settings& settings) {
  const FloatMode mode;
  Device device(settings);
  if (shader.interface.stage == spirv::Stage::Compute) {
    return ComputeProgram(device, std::make_shared<spirv::Shader>(shader), layoutFor(shader)).describe();
  }
  if (has(shader.interface.stage, spirv::kInRayPipeline))
    return RayShader(device, std::make_shared<spirv::Shader>(shader), layoutFor(shader)).describe();
  const ShaderResources resources(device, shader, layoutFor(shader));
  ir::Builder b(device.lanes());
  const ResourceExpander expandResource(b, resources, ResourceKey::Generic, constantsPointer(b));
  b.inlineFunction(shader.function, [&](const ir::Inst& inst, std::span<const Value> args) {
    const Value value = expandStage(b, inst, args);
    return value != ir::kNoValue ? value : expandResource(inst, args);
  });
  backend::KernelReport report;
  device.compile(b.finish(), {.name = "shader"}, &report);
  return report;
}

}  // namespace pumice::rast
