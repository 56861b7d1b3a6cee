#include "vk/timeline.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "vk/device.hpp"

namespace pumice::vk {
namespace {

constexpr int kSignaledSyncFile = -1;

bool isSignaled(int syncFile) {
  pollfd request{syncFile, POLLIN, 0};
  return poll(&request, 1, 0) > 0;
}

}  // namespace

Timeline::~Timeline() {
  if (syncFile_ >= 0) close(syncFile_);
}

bool Timeline::hasReached(uint64_t value) {
  if (syncFile_ >= 0 && own_.value == 0 && isSignaled(syncFile_)) own_.value = 1;
  const bool abandoned = counters().abandoned;
  if (counters().value >= value) return true;
  if (abandoned) failWith(VK_ERROR_DEVICE_LOST);
  return false;
}

void TimePoint::signal() const {
  std::atomic<uint64_t>& counter = timeline->counters().value;
  uint64_t seen = counter;
  while (seen < value && !counter.compare_exchange_weak(seen, value)) {
  }
}

Payload::Payload(Device& device, bool exportsOpaqueFiles) {
  if (!exportsOpaqueFiles) return;
  permanent_->shared_.emplace(sizeof(Timeline::Counters));
  device.monitor.startPolling();
}

void Payload::import(Device& device, FileKind kind, int file, bool temporary) {
  auto timeline = std::make_shared<Timeline>();
  const bool isSignaled = kind == FileKind::SyncFile && file == kSignaledSyncFile;
  if (kind == FileKind::Opaque) {
    timeline->shared_.emplace(file, sizeof(Timeline::Counters));
  } else {
    if (!isSignaled && fcntl(file, F_GETFD) < 0) failWith(VK_ERROR_INVALID_EXTERNAL_HANDLE);
    timeline->syncFile_ = file;
    timeline->own_.signalsSubmitted = 1;
    timeline->own_.value = isSignaled ? 1 : 0;
  }
  (temporary ? temporary_ : permanent_) = timeline;
  if (!isSignaled) device.monitor.startPolling();
}

int Payload::exportOpaque() const {
  if (!current()->shared_) failWith(VK_ERROR_INVALID_EXTERNAL_HANDLE);
  return current()->shared_->duplicate();
}

int exportSyncFile(Device& device, const TimePoint& point) {
  device.wait([&] { return point.reached(); });
  return kSignaledSyncFile;
}

}  // namespace pumice::vk
