#include "rasterizer/check/dispatch_log.hpp"

#include <algorithm>

namespace pumice::rast {

void DispatchLog::addWorkgroup(Moment start, const std::array<uint32_t, 3>& id) {
  Thread& thread = threadOf(start);
  const std::lock_guard lock(thread.mutex);
  thread.workgroups.push_back({start, id});
}

std::array<uint32_t, 3> DispatchLog::workgroupAt(Moment moment) {
  Thread& thread = threadOf(moment);
  const std::lock_guard lock(thread.mutex);
  const auto next = std::ranges::upper_bound(thread.workgroups, moment, {}, &Workgroup::start);
  return next != thread.workgroups.begin() ? std::prev(next)->id : std::array<uint32_t, 3>{};
}

uint32_t DispatchLog::addRelease(Release release) {
  Thread& thread = threadOf(release.at);
  const std::lock_guard lock(thread.mutex);
  release.number = ++lastNumber_;
  return thread.releases.emplace_back(release).number;
}

void DispatchLog::publish(uint64_t address, uint32_t number) {
  std::atomic<uint32_t>& word = published_[indexOf(address)];
  uint32_t old = word.load();
  while (old < number && !word.compare_exchange_weak(old, number)) continue;
}

bool DispatchLog::isReleased(Moment moment, uint32_t subgroup, uint8_t storage, bool toOtherWorkgroup,
                             uint32_t acquired) {
  // A workgroup that releases so often is not searched any further, and gets the benefit of the doubt.
  constexpr ptrdiff_t kMaxSearched = 256;
  Thread& thread = threadOf(moment);
  const std::lock_guard lock(thread.mutex);
  const auto first = std::ranges::upper_bound(thread.releases, moment, {}, &Release::at);
  for (auto release = first; release != thread.releases.end(); ++release) {
    if (release->workgroupStart > moment || release->number > acquired) break;
    const bool isBefore =
        moment < release->workgroupBefore || (subgroup == release->subgroup && moment < release->subgroupBefore);
    const uint8_t covered = toOtherWorkgroup ? release->toDevice : release->toWorkgroup;
    if ((isBefore && (covered & storage) != 0) || release - first == kMaxSearched) return true;
  }
  return false;
}

}  // namespace pumice::rast
