// Follows a queue's labels, passes and bound shaders, to tell each command's Origin. An executor has one only while a
// tool is on that shows names. It also tells the profiler and the watchdog what the queue is doing.
#pragma once

#include <string>
#include <vector>

#include "rasterizer/device/origin.hpp"
#include "rasterizer/state/graphics_stages.hpp"
#include "vk/bind_point.hpp"
#include "vk/tables/api.gen.hpp"

namespace pumice::rast {
class Device;
struct PassDescription;
}  // namespace pumice::rast

namespace pumice::vk {

/// The open labels of a queue, or of its command buffers, which may close those that earlier ones opened.
class LabelStack {
 public:
  void push(std::string_view label);
  /// Does nothing if none is open.
  void pop();
  /// With " / " between them.
  rast::Name path() const { return paths_.empty() ? rast::kNoName : paths_.back(); }

 private:
  /// Deeper labels are only counted, for a program that forgets to close its own.
  static constexpr size_t kMaxDepth = 16;

  std::vector<rast::Name> paths_;
  size_t tooDeep_ = 0;
};

/// The two with `separator` between, or whichever is not empty.
rast::Name joinNames(rast::Name first, const char* separator, rast::Name second);

class OriginTracker {
 public:
  explicit OriginTracker(rast::Device& device);

  /// `queueLabel` holds for all commands up to the next call.
  void beginSubmission(rast::Name queueLabel);
  void beginLabel(std::string_view label);
  void endLabel();
  void beginPass(const rast::PassDescription& description, rast::Name name);
  void endPass();

  void bind(const Pipeline& pipeline);
  void bind(spirv::Stage stage, const Shader* shader);
  /// What an earlier command buffer bound may be gone by now.
  void unbindAll() { bound_ = {}; }

  /// These count a command that runs what is bound, and give its origin. A launch of rays is a dispatch here.
  const rast::Origin& draw();
  const rast::Origin& beginDispatch(BindPoint point);
  void endDispatch();

 private:
  struct Bound {
    const Pipeline* pipeline = nullptr;  ///< Null in favour of `shaders`.
    rast::ByStage<const Shader*> shaders{};
    const rast::Origin* origin = nullptr;  ///< Null once it is out of date.
  };

  const rast::Origin& originAt(BindPoint point);
  void placeChanged();
  /// Zero is none.
  void setCommand(uint64_t number);

  rast::Name queueLabel_ = rast::kNoName;
  LabelStack labels_;
  rast::Origin::Key place_;  ///< With only a label and a pass.
  const rast::Origin* placeOrigin_ = nullptr;
  ByBindPoint<Bound> bound_;
  uint64_t passNumber_ = 0;  ///< Unique in the process.
  uint64_t passPixels_ = 0;
  uint64_t commands_ = 0;
  std::atomic<uint64_t>* watchedCommand_;  ///< Null without a timeout.
};

}  // namespace pumice::vk
