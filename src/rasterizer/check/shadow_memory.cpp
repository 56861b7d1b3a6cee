#include "rasterizer/check/shadow_memory.hpp"

#include <algorithm>
#include <utility>

#include "util/log.hpp"
#include "util/machine.hpp"

namespace pumice::rast {

ShadowPages::ShadowPages(Device& /*device*/)
    : allowance_(std::min(usableMemoryBytes() / 8, uint64_t{2} << 30) / sizeof(ShadowPage)) {}

std::unique_ptr<ShadowPage> ShadowPages::take() {
  std::unique_lock lock(mutex_);
  if (!spare_.empty()) {
    std::unique_ptr<ShadowPage> page = std::move(spare_.back());
    spare_.pop_back();
    lock.unlock();
    page->fill({});
    return page;
  }
  if (allowance_ == 0) {
    if (!std::exchange(hasWarned_, true))
      log("a dispatch touches more memory than the race check can follow, so races in the rest of it are missed");
    return nullptr;
  }
  --allowance_;
  lock.unlock();
  return std::make_unique<ShadowPage>();
}

void ShadowPages::give(std::unique_ptr<ShadowPage> page) {
  const std::lock_guard lock(mutex_);
  spare_.push_back(std::move(page));
}

ShadowMemory::~ShadowMemory() {
  try {
    for (Shard& shard : shards_) {
      for (auto& [number, page] : shard.pages) pool_.give(std::move(page));
    }
  } catch (const std::bad_alloc&) {
    return;  // The rest are freed.
  }
}

ShadowPage* ShadowMemory::page(uint64_t number) {
  Shard& shard = shards_[number % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  if (const auto found = shard.pages.find(number); found != shard.pages.end()) return found->second.get();
  std::unique_ptr<ShadowPage> fresh = pool_.take();
  return fresh ? shard.pages.emplace(number, std::move(fresh)).first->second.get() : nullptr;
}

}  // namespace pumice::rast
