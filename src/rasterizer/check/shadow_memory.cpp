#include "rasterizer/check/shadow_memory.hpp"

#include <algorithm>
#include <utility>

#include "util/log.hpp"
#include "util/machine.hpp"

namespace pumice::rast {

ShadowPages::ShadowPages(Device& /*device*/)
    : allowance_(std::min(usableMemoryBytes() / 8, uint64_t{2} << 30) / sizeof(ShadowPage)) {}

std::unique_ptr<ShadowPage> ShadowPages::take() {
  std::unique_ptr<ShadowPage> page;
  {
    const std::lock_guard lock(mutex_);
    if (!spare_.empty()) {
      page = std::move(spare_.back());
      spare_.pop_back();
    } else if (allowance_ != 0) {
      --allowance_;
      page = std::make_unique_for_overwrite<ShadowPage>();
    } else {
      if (!std::exchange(hasWarned_, true))
        log("a dispatch touches more memory than the race check can follow, so races in the rest of it are missed");
      return nullptr;
    }
  }
  page->writes.fill({});
  page->hasOthers.store(false, std::memory_order_relaxed);
  return page;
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

ShadowPage* ShadowMemory::page(uint64_t number, bool needsOthers) {
  Shard& shard = shards_[number % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  auto found = shard.pages.find(number);
  if (found == shard.pages.end()) {
    std::unique_ptr<ShadowPage> fresh = pool_.take();
    if (!fresh) return nullptr;
    found = shard.pages.emplace(number, std::move(fresh)).first;
  }
  ShadowPage& page = *found->second;
  if (needsOthers && !page.hasOthers) {
    page.others.fill({});
    page.hasOthers.store(true, std::memory_order_release);
  }
  return &page;
}

}  // namespace pumice::rast
