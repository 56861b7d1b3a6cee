#include "compiler/cache/pipeline_cache.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/cache/key.hpp"

namespace pumice::cache {

std::vector<std::span<const std::byte>> splitEntries(std::span<const std::byte> bytes) {
  std::vector<std::span<const std::byte>> pieces;
  while (!bytes.empty()) {
    size_t size = claimedSize(bytes).value_or(0);
    if (size == 0) {
      for (size = 1; size < bytes.size() && !claimedSize(bytes.subspan(size));) ++size;
    }
    pieces.push_back(bytes.first(std::min(size, bytes.size())));
    bytes = bytes.subspan(pieces.back().size());
  }
  return pieces;
}

PipelineCache::PipelineCache(uint32_t vendorId, uint32_t deviceId, std::span<const std::byte> saved)
    : header_{.vendorId = vendorId, .deviceId = deviceId, .build = buildId()} {
  if (saved.size() < sizeof header_ || std::memcmp(saved.data(), &header_, sizeof header_) != 0) return;
  for (const std::span<const std::byte> piece : splitEntries(saved.subspan(sizeof header_))) {
    if (const auto key = keyIfIntact(piece)) store(*key, {piece.begin(), piece.end()});
  }
}

std::shared_ptr<const Bytes> PipelineCache::find(Hash128 key) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  return found != entries_.end() ? found->second : nullptr;
}

void PipelineCache::store(Hash128 key, Bytes entry) {
  auto shared = std::make_shared<const Bytes>(std::move(entry));
  const std::lock_guard lock(mutex_);
  entries_[key] = std::move(shared);
}

PipelineCache::Entries PipelineCache::snapshot() const {
  const std::lock_guard lock(mutex_);
  return entries_;
}

void PipelineCache::merge(const PipelineCache& other) {
  Entries added = other.snapshot();
  const std::lock_guard lock(mutex_);
  entries_.merge(added);
}

size_t PipelineCache::savedBytes() const {
  size_t bytes = sizeof header_;
  for (const auto& [key, entry] : snapshot()) bytes += entry->size();
  return bytes;
}

PipelineCache::Saved PipelineCache::save(std::span<std::byte> into) const {
  if (into.size() < sizeof header_) return {0, false};
  std::memcpy(into.data(), &header_, sizeof header_);
  size_t used = sizeof header_;
  for (const auto& [key, entry] : snapshot()) {
    if (entry->size() > into.size() - used) return {used, false};
    std::memcpy(into.data() + used, entry->data(), entry->size());
    used += entry->size();
  }
  return {used, true};
}

}  // namespace pumice::cache
