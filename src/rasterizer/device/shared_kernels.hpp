// Kernels that hold no shader are shared by all of a device's pipelines. Their keys are so many that a program which
// keeps making new states would fill the memory with them, so each lives only while something uses it.
#pragma once

#include <algorithm>
#include <vector>

#include "rasterizer/device/kernel_cache.hpp"

namespace pumice::rast {

/// Safe for any number of threads. Keys are as for a KernelCache.
template <typename Key, typename Built = backend::Kernel>
class SharedKernels {
 public:
  /// The last `kept` to be built stay even without a user, for programs that destroy a pipeline and make its like.
  explicit SharedKernels(size_t kept) : newest_(kept) {}

  /// `build` gives a std::unique_ptr<Built>. Others that want the same key wait for it.
  template <typename Build>
  std::shared_ptr<const Built> get(const Key& key, const Build& build) {
    const std::shared_ptr<Entry> entry = findOrAdd(key);
    const std::lock_guard lock(entry->building);
    if (!entry->built) entry->built = build();
    return {entry, entry->built.get()};
  }

 private:
  struct Entry {
    std::mutex building;
    std::unique_ptr<Built> built;
  };

  std::shared_ptr<Entry> findOrAdd(const Key& key) {
    const std::lock_guard lock(mutex_);
    if (entries_.size() >= sweepAt_) {
      std::erase_if(entries_, [](const auto& node) { return node.second.expired(); });
      sweepAt_ = std::max(2 * entries_.size(), kFirstSweep);
    }
    std::weak_ptr<Entry>& known = entries_[key];
    if (std::shared_ptr<Entry> entry = known.lock()) return entry;
    auto entry = std::make_shared<Entry>();
    known = entry;
    if (!newest_.empty()) newest_[added_++ % newest_.size()] = entry;
    return entry;
  }

  static constexpr size_t kFirstSweep = 64;

  std::mutex mutex_;
  std::unordered_map<Key, std::weak_ptr<Entry>, ByteHash, SameBytes> entries_;
  size_t sweepAt_ = kFirstSweep;
  std::vector<std::shared_ptr<Entry>> newest_;
  size_t added_ = 0;
};

}  // namespace pumice::rast
