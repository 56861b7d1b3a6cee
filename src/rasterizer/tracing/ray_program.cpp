#include "rasterizer/tracing/ray_program.hpp"

#include <algorithm>

#include "compiler/spirv/ray_interface.hpp"
#include "compiler/spirv/shader.hpp"
#include "rasterizer/rays/traversal.hpp"
#include "rasterizer/tracing/launch.hpp"
#include "util/float_mode.hpp"

namespace pumice::rast {

RayShader::RayShader(Device& device, std::shared_ptr<const spirv::Shader> shader, const PipelineLayout& layout)
    : device_(device),
      shader_(std::move(shader)),
      resources_(device, *shader_, layout),
      stage_(shader_->interface.stage),
      takesWaves_(tracesRays(*shader_)),
      needsRecord_(!device.fastPaths()) {
  for (const ir::Inst& inst : shader_->function.insts) {
    // A report goes to the any-hit shader of the same record.
    needsRecord_ |= inst.op == ir::Op::ShaderRecord || inst.op == ir::Op::ReportIntersection;
    if (inst.op != ir::Op::ReadPayload && inst.op != ir::Op::WritePayload) continue;
    const auto word = spirv::PayloadWord::decode(inst.imm);
    uint32_t& words = word.payload == spirv::Payload::Attributes ? attributeWords_ : payloadWords_;
    words = std::max(words, word.index + 1);
  }
}

bool RayShader::mayWaitForOthers() const { return shader_->interface.observes.progress; }

const backend::Kernel& RayShader::kernelFor(const Bindings& bindings, uint32_t columns) const {
  const RayShaderKey key{resources_.keyFor(bindings), columns};
  return kernels_.get(key, [&] { return compile(key, nullptr); });
}

backend::KernelReport RayShader::describe() const {
  const FloatMode mode;
  backend::KernelReport report;
  compile({ResourceKey::Generic, device_.lanes()}, &report);
  return report;
}

std::unique_ptr<backend::Kernel> RayShader::compile(RayShaderKey key, backend::KernelReport* report) const {
  return device_.compile(
      buildRayShaderKernel(device_.lanes(), *shader_, resources_, key, shaderCalls()),
      {.name = nameOf(stage_), .fibers = takesWaves_ ? rays::kRaysAtOnce / device_.lanes() : 1, .shader = shader_->key},
      report);
}

void RayProgram::add(ShaderId id, std::shared_ptr<const RayShader> shader) {
  if (!indices_.emplace(id, shaders_.size()).second) return;
  payloadWords_ = std::max(payloadWords_, shader->payloadWords());
  mayWaitForOthers_ |= shader->mayWaitForOthers();
  shaders_.push_back(std::move(shader));
}

void RayProgram::add(const RayProgram& library) {
  for (const auto& [id, index] : library.indices_) add(id, library.shaders_[index]);
}

}  // namespace pumice::rast
