// Compile on first use: a map from a key to its kernel, with a fast path for the key that was used last.
#pragma once

#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "compiler/backend/kernel.hpp"
#include "util/hash.hpp"

namespace pumice::rast {

struct SameBytes {
  template <typename Key>
  bool operator()(const Key& a, const Key& b) const {
    return std::memcmp(&a, &b, sizeof(Key)) == 0;
  }
};

/// Builds a kernel once for each key, for any number of threads, and keeps it for its own lifetime. A key has no
/// padding and is compared as bytes.
template <typename Key, typename Built = backend::Kernel>
class KernelCache {
 public:
  /// `build` gives a smart pointer to it. Others that want the same key wait for it; if it throws, nothing is kept.
  template <typename Build>
  const Built& get(const Key& key, const Build& build) const {
    const Node* recent = recent_.load(std::memory_order_acquire);
    if (recent != nullptr && SameBytes()(recent->first, key)) return *recent->second.built;

    Node& node = findOrAdd(key);
    {
      const std::lock_guard lock(node.second.building);
      if (!node.second.built) node.second.built = build();
    }
    recent_.store(&node, std::memory_order_release);
    return *node.second.built;
  }

 private:
  struct Entry {
    std::mutex building;
    std::shared_ptr<const Built> built;
  };
  using Node = std::pair<const Key, Entry>;

  Node& findOrAdd(const Key& key) const {
    {
      const std::shared_lock lock(mutex_);
      if (const auto found = entries_.find(key); found != entries_.end()) return *found;
    }
    const std::lock_guard lock(mutex_);
    return *entries_.try_emplace(key).first;
  }

  mutable std::shared_mutex mutex_;
  mutable std::unordered_map<Key, Entry, ByteHash, SameBytes> entries_;
  mutable std::atomic<const Node*> recent_ = nullptr;
};

}  // namespace pumice::rast
