#include "vk/commands/origin_tracker.hpp"

#include <bit>

#include "compiler/cache/entry.hpp"
#include "rasterizer/device/device.hpp"
#include "rasterizer/state/pass_description.hpp"
#include "rasterizer/watch/watchdog.hpp"
#include "vk/pipeline.hpp"
#include "vk/shader_object.hpp"

namespace pumice::vk {
namespace {

std::atomic<uint64_t> passCount = 0;

/// It holds until the submission's TraceSpan ends.
void setSubject(const rast::Origin* origin) {
  if (Activity::isWatched()) Activity::ofThread().subject.store(origin, std::memory_order_release);
}

}  // namespace

rast::Name joinNames(rast::Name first, const char* separator, rast::Name second) {
  if (*first == 0 || *second == 0) return *first != 0 ? first : second;
  return rast::keepName(concat(first, separator, second));
}

void LabelStack::push(std::string_view label) {
  if (paths_.size() == kMaxDepth) {
    ++tooDeep_;
    return;
  }
  paths_.push_back(joinNames(path(), " / ", rast::keepName(label)));
}

void LabelStack::pop() {
  if (tooDeep_ != 0) {
    --tooDeep_;
  } else if (!paths_.empty()) {
    paths_.pop_back();
  }
}

OriginTracker::OriginTracker(rast::Device& device)
    : watchedCommand_(device.settings().timeout != 0 ? &device.part<rast::Watchdog>().addQueue() : nullptr) {}

void OriginTracker::beginSubmission(rast::Name queueLabel) {
  queueLabel_ = queueLabel;
  placeChanged();
}

void OriginTracker::beginLabel(std::string_view label) {
  labels_.push(label);
  placeChanged();
}

void OriginTracker::endLabel() {
  labels_.pop();
  placeChanged();
}

void OriginTracker::beginPass(const rast::PassDescription& description, rast::Name name) {
  const uint32_t layers = description.viewMask != 0 ? std::popcount(description.viewMask) : description.layers;
  passPixels_ = uint64_t{description.area.extent.width} * description.area.extent.height * layers;
  passNumber_ = ++passCount;
  place_.pass = name;
  placeChanged();
  setCommand(++commands_);
}

void OriginTracker::endPass() {
  setCommand(0);
  place_.pass = rast::kNoName;
  placeChanged();
}

void OriginTracker::placeChanged() {
  place_.label = joinNames(queueLabel_, " / ", labels_.path());
  if (placeOrigin_ == nullptr || placeOrigin_->label != place_.label || placeOrigin_->pass != place_.pass)
    placeOrigin_ = &rast::Origin::of(place_, [] { return std::vector<rast::ShaderName>(); });
  setSubject(placeOrigin_);
  for (Bound& bound : bound_) bound.origin = nullptr;
}

void OriginTracker::setCommand(uint64_t number) {
  if (watchedCommand_ != nullptr) watchedCommand_->store(number, std::memory_order_relaxed);
}

const rast::Origin& OriginTracker::draw() {
  if (placeOrigin_->lastPass.load(std::memory_order_relaxed) != passNumber_) {
    placeOrigin_->lastPass = passNumber_;
    placeOrigin_->pixels += passPixels_;
  }
  const rast::Origin& origin = originAt(BindPoint::Graphics);
  ++origin.calls;
  return origin;
}

const rast::Origin& OriginTracker::beginDispatch(BindPoint point) {
  const rast::Origin& origin = originAt(point);
  ++origin.calls;
  setSubject(&origin);
  setCommand(++commands_);
  return origin;
}

void OriginTracker::endDispatch() {
  setCommand(0);
  setSubject(placeOrigin_);
}

void OriginTracker::bind(const Pipeline& pipeline) {
  Bound& bound = bound_[pipeline.compute ? BindPoint::Compute
                        : pipeline.rays  ? BindPoint::RayTracing
                                         : BindPoint::Graphics];
  if (std::exchange(bound.pipeline, &pipeline) != &pipeline) bound.origin = nullptr;
}

void OriginTracker::bind(spirv::Stage stage, const Shader* shader) {
  Bound& bound = bound_[stage == spirv::Stage::Compute ? BindPoint::Compute : BindPoint::Graphics];
  bound.pipeline = nullptr;
  bound.shaders[stage] = shader;
  bound.origin = nullptr;
}

const rast::Origin& OriginTracker::originAt(BindPoint point) {
  Bound& bound = bound_[point];
  if (bound.origin != nullptr) return *bound.origin;

  const auto forEachShader = [&](const auto& action) {
    if (bound.pipeline != nullptr) {
      for (const auto& entry : bound.pipeline->shaders) action(*entry, rast::kNoName);
      return;
    }
    for (const Shader* shader : bound.shaders) {
      if (shader != nullptr) action(*shader->entry, shader->name);
    }
  };
  rast::Origin::Key key = place_;
  if (bound.pipeline != nullptr) key.pipeline = bound.pipeline->name;
  forEachShader([&](const cache::Entry& entry, rast::Name name) {
    key.shaders += entry.summary.key.low;
    key.pipeline = joinNames(key.pipeline, " + ", name);
  });
  bound.origin = &rast::Origin::of(key, [&] {
    std::vector<rast::ShaderName> names;
    forEachShader([&](const cache::Entry& entry, rast::Name /*name*/) {
      names.push_back({entry.summary.key, entry.shader.interface.stage, rast::keepName(entry.summary.sourceName),
                       rast::keepName(entry.summary.entryPoint)});
    });
    return names;
  });
  return *bound.origin;
}

}  // namespace pumice::vk
