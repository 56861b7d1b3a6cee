#include "vk/commands/executor.hpp"

#include <bit>

#include "rasterizer/compute/compute_program.hpp"
#include "rasterizer/device/device.hpp"
#include "vk/command_buffer.hpp"
#include "vk/device.hpp"
#include "vk/graphics_pipeline.hpp"
#include "vk/pipeline.hpp"

namespace pumice::vk {

Executor::Executor(Device& owner)
    : device(owner),
      rasterizer(*owner.rasterizer),
      graphicsBindings_(*memory_.make<rast::Bindings>()),
      computeBindings_(*memory_.make<rast::Bindings>()) {
  state.unrestrictedDepth = contains(device.extensions, VK_EXT_DEPTH_RANGE_UNRESTRICTED_EXTENSION_NAME);
}

void Executor::run(const CommandBuffer& commands) {
  // What an earlier command buffer bound may be gone by now.
  graphicsPipeline_ = nullptr;
  graphicsBindings_.sets = computeBindings_.sets = {};
  vertexBuffers_ = {};
  indexBuffer = {};
  feedback = {};
  commands.replay(*this);
}

void Executor::bind(const GraphicsPipeline& pipeline) {
  if (&pipeline == graphicsPipeline_ && !stateEdited_) return;
  pipeline.applyTo(state);
  graphicsPipeline_ = &pipeline;
  stateEdited_ = false;
  changed_.state = true;
}

void Executor::beginPass(const rast::PassDescription& description) {
  if (!pass_) pass_.emplace(rasterizer);
  pass_->begin(description);
  insidePass_ = true;
  viewCount_ = std::max(1, std::popcount(description.viewMask));
  changed_ = {};
  queriesChanged();
}

void Executor::flushPass() {
  if (insidePass_) pass_->flush();
}

void Executor::endPass() {
  if (insidePass_) pass_->end();
  insidePass_ = false;
  viewCount_ = 1;
  queriesChanged();
}

void Executor::draw(rast::DrawCall call, bool indexed) {
  if (!insidePass_ || conditionFails || call.count == 0 || call.instanceCount == 0) return;
  if (changed_.state) pass_->setState(graphicsPipeline_->program(), state);
  if (changed_.bindings) pass_->setBindings(graphicsBindings_);
  if (changed_.vertexBuffers) pass_->setVertexBuffers(vertexBuffers_);
  changed_ = {false, false, false};
  if (indexed) {
    call.indexBytes = indexBytes;
    call.indices = indexBuffer;
  }
  pass_->draw(call);
}

void Executor::clear(std::span<const VkClearAttachment> attachments, std::span<const VkClearRect> rects) {
  if (insidePass_ && !conditionFails) pass_->clear(attachments, rects);
}

void Executor::dispatch(const rast::Dispatch& dispatch) {
  if (conditionFails) return;
  computePipeline_->compute->dispatch(computeBindings_, dispatch);
  if (QueryTracker::Counts* counts = queries_.counts()) {
    counts->computeInvocations += computePipeline_->compute->invocationsOf(dispatch);
  }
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
