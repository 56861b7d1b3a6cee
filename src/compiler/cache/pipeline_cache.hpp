// A VkPipelineCache's contents: encoded entries by key, which are saved one after another behind Vulkan's header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "compiler/cache/entry_format.hpp"

namespace pumice::cache {

/// Laid out as VkPipelineCacheHeaderVersionOne.
struct BlobHeader {
  uint32_t bytes = 32;
  uint32_t version = 1;
  uint32_t vendorId = 0;
  uint32_t deviceId = 0;
  Hash128 build;

  bool operator==(const BlobHeader&) const = default;
};

/// Cuts what follows a BlobHeader into entries. A stretch that is no entry becomes a piece too, which fails to decode.
std::vector<std::span<const std::byte>> splitEntries(std::span<const std::byte> bytes);

/// The contents of a VkPipelineCache. Safe for any number of threads.
class PipelineCache {
 public:
  /// Takes from `saved` whatever this build can use, and ignores the rest.
  PipelineCache(uint32_t vendorId, uint32_t deviceId, std::span<const std::byte> saved = {});

  /// Null if there is none.
  std::shared_ptr<const Bytes> find(Hash128 key) const;
  void store(Hash128 key, Bytes entry);
  void merge(const PipelineCache& other);

  struct Saved {
    size_t bytes;
    bool complete;
  };
  size_t savedBytes() const;
  /// Writes the header and as many whole entries as fit; nothing, if not even the header does.
  Saved save(std::span<std::byte> into) const;

 private:
  using Entries = std::map<Hash128, std::shared_ptr<const Bytes>>;
  Entries snapshot() const;

  BlobHeader header_;
  mutable std::mutex mutex_;
  Entries entries_;
};

}  // namespace pumice::cache
