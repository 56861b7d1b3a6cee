#include "vk/commands/origin_tracker.hpp"

#include "compiler/cache/entry.hpp"
#include "vk/pipeline.hpp"
#include "vk/shader_object.hpp"

namespace pumice::vk {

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

void OriginTracker::setPass(rast::Name pass) {
  place_.pass = pass;
  placeChanged();
}

void OriginTracker::placeChanged() {
  place_.label = joinNames(queueLabel_, " / ", labels_.path());
  for (Bound& bound : bound_) bound.origin = nullptr;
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
