#include "vk/commands/executor.hpp"

#include <bit>
#include <cassert>

#include "rasterizer/compute/compute_program.hpp"
#include "rasterizer/device/device.hpp"
#include "rasterizer/tracing/launch.hpp"
#include "vk/buffer.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/origin_tracker.hpp"
#include "vk/device.hpp"
#include "vk/graphics_pipeline.hpp"
#include "vk/ray_pipeline.hpp"
#include "vk/shader_links.hpp"
#include "vk/shader_object.hpp"

namespace pumice::vk {

Executor::Executor(Device& owner) : device(owner), rasterizer(*owner.rasterizer) {
  for (BindPointState& point : bound_) point.bindings = memory_.make<rast::Bindings>();
  state.unrestrictedDepth = contains(device.extensions, VK_EXT_DEPTH_RANGE_UNRESTRICTED_EXTENSION_NAME);
  if (rasterizer.settings().keepsNames()) origins = std::make_unique<OriginTracker>(rasterizer);
}

Executor::~Executor() = default;

void Executor::run(const CommandBuffer& commands) {
  // What an earlier command buffer bound may be gone by now.
  applied_ = nullptr;
  graphicsProgram_ = nullptr;
  computeProgram_ = nullptr;
  rayProgram_ = nullptr;
  for (BindPointState& point : bound_) point.bindings->sets = {};
  vertexBuffers_ = {};
  indexBuffer_ = {};
  shaders_ = {};
  shadersAreBound_ = false;
  feedback = {};
  if (origins) origins->unbindAll();
  commands.replay(*this);
}

void Executor::bind(const Pipeline& pipeline) {
  if (origins) origins->bind(pipeline);
  if (pipeline.compute) {
    computeProgram_ = pipeline.compute.get();
    return;
  }
  if (pipeline.rays) {
    rayProgram_ = &pipeline.rays->program;
    return;
  }
  apply(pipeline.graphics->state());
  const rast::GraphicsProgram* program = &pipeline.graphics->program();
  changed_.state |= std::exchange(graphicsProgram_, program) != program;
  shadersAreBound_ = false;
}

void Executor::bind(spirv::Stage stage, const Shader* shader) {
  if (origins) origins->bind(stage, shader);
  if (stage == spirv::Stage::Compute) {
    computeProgram_ = shader != nullptr ? shader->compute.get() : nullptr;
    return;
  }
  if (std::exchange(shaders_[stage], shader) == shader && shadersAreBound_) return;
  if (!std::exchange(shadersAreBound_, true)) apply(PipelineState::ofShaderObjects());
  graphicsProgram_ = nullptr;
}

void Executor::linkShaders() {
  graphicsProgram_ = &rasterizer.part<ShaderLinks>().programOf(shaders_);
  changed_.state = true;
}

void Executor::setOrigin(BindPoint point, const rast::Origin& origin) {
  if (bound_[point].bindings->origin != &origin) editBindings(point).origin = &origin;
}

void Executor::apply(const PipelineState& pipelineState) {
  if (std::exchange(applied_, &pipelineState) == &pipelineState) return;
  pipelineState.applyTo(state);
  changed_.state = true;
}

void Executor::beginPass(const rast::PassDescription& description, const char* name) {
  if (origins) origins->beginPass(description, name);
  if (!pass_) pass_.emplace(rasterizer);
  pass_->begin(description);
  insidePass_ = true;
  state.colorLocations = rast::kOwnLocations;
  viewCount_ = std::max(1, std::popcount(description.viewMask));
  changed_ = {};
  bound_[BindPoint::Graphics].changed = true;
  queriesChanged();
}

void Executor::flushPass() {
  if (insidePass_) pass_->flush();
}

void Executor::endPass() {
  if (insidePass_) pass_->end();
  if (origins) origins->endPass();
  insidePass_ = false;
  viewCount_ = 1;
  queriesChanged();
}

void Executor::draw(rast::DrawCall call, bool indexed) {
  if (!insidePass_ || conditionFails || call.count == 0 || call.instanceCount == 0) return;
  if (origins) setOrigin(BindPoint::Graphics, origins->draw());
  if (graphicsProgram_ == nullptr) linkShaders();
  if (changed_.state) pass_->setState(*graphicsProgram_, state);
  BindPointState& bound = bound_[BindPoint::Graphics];
  if (std::exchange(bound.changed, false)) pass_->setBindings(*bound.bindings);
  if (changed_.vertexBuffers) pass_->setVertexBuffers(vertexBuffers_);
  changed_ = {false, false};
  if (indexed) {
    call.indexBytes = indexBytes_;
    call.indices = indexBuffer_;
  }
  pass_->draw(call);
}

void Executor::clear(std::span<const VkClearAttachment> attachments, std::span<const VkClearRect> rects) {
  if (insidePass_ && !conditionFails) pass_->clear(attachments, rects);
}

void Executor::dispatch(const rast::Dispatch& dispatch) {
  if (conditionFails) return;
  assert(computeProgram_ != nullptr);
  if (origins) setOrigin(BindPoint::Compute, origins->beginDispatch(BindPoint::Compute));
  computeProgram_->dispatch(*bound_[BindPoint::Compute].bindings, dispatch);
  if (origins) {
    rast::countInvocations(spirv::Stage::Compute, computeProgram_->invocationsOf(dispatch));
    origins->endDispatch();
  }
  if (QueryTracker::Counts* counts = queries_.counts()) {
    (*counts)[rast::Statistic::ComputeInvocations] += computeProgram_->invocationsOf(dispatch);
  }
}

/// As on GPUs, the sizes of the tables play no part.
void Executor::traceRays(const VkTraceRaysIndirectCommand2KHR& command) {
  assert(rayProgram_ != nullptr);
  if (origins) setOrigin(BindPoint::RayTracing, origins->beginDispatch(BindPoint::RayTracing));
  rast::traceRays(rasterizer, *rayProgram_, *bound_[BindPoint::RayTracing].bindings,
                  {bytesAt(command.raygenShaderRecordAddress),
                   {bytesAt(command.missShaderBindingTableAddress), command.missShaderBindingTableStride},
                   {bytesAt(command.hitShaderBindingTableAddress), command.hitShaderBindingTableStride},
                   {bytesAt(command.callableShaderBindingTableAddress), command.callableShaderBindingTableStride},
                   {command.width, command.height, command.depth}});
  if (origins) origins->endDispatch();
}

void Executor::beginFeedback() {
  if (insidePass_) pass_->setFeedback(&feedback);
}

void Executor::endFeedback() {
  if (!insidePass_) return;
  pass_->flush();
  pass_->setFeedback(nullptr);
}

void Executor::beginQuery(QueryPool& pool, uint32_t query, uint32_t stream) {
  queries_.begin(pool, query, viewCount_, stream);
  queriesChanged();
}

void Executor::endQuery(QueryPool& pool, uint32_t query) {
  queries_.end(pool, query);
  queriesChanged();
}

void Executor::writeTimestamp(QueryPool& pool, uint32_t query) {
  queries_.begin(pool, query, viewCount_, 0);
  endQuery(pool, query);
}

void Executor::queriesChanged() {
  if (insidePass_) {
    pass_->setCounters(queries_.counts());
  } else if (queries_.publish()) {
    device.monitor.notify();
  }
}

}  // namespace pumice::vk
