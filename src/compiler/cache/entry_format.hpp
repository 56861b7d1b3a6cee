// An entry as bytes, on disk and in a VkPipelineCache. docs/shader-cache.md gives the format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/cache/entry.hpp"
#include "util/error.hpp"

namespace pumice::cache {

using Bytes = std::vector<std::byte>;

/// So many bytes from the start of an entry hold its whole summary. Names are cut short to fit.
inline constexpr size_t kSummaryBytes = 1024;
/// So many also hold its provenance.
inline constexpr size_t kListingBytes = kSummaryBytes + 512;
inline constexpr size_t kMaxEntryBytes = size_t{1} << 29;

/// An intact entry that only another build can use.
class StaleEntry : public Error {
 public:
  using Error::Error;
};

/// Who an entry was made for. It is no part of the key, and only the disk cache records it. Both are any bytes.
struct Provenance {
  std::string program;
  std::string pipeline;  ///< The first name that was given to a pipeline or shader object with this shader, if any.
};

Bytes encode(const Entry& entry, Provenance provenance = {});

/// These throw an Error that says what is wrong. The summary of another build's entry can be read, but not the rest.
Summary decodeSummary(std::span<const std::byte> bytes);
Entry decode(std::span<const std::byte> bytes);
/// Empty if it is damaged, or if the build that wrote the entry recorded none.
Provenance decodeProvenance(std::span<const std::byte> bytes);

/// The key of an entry of this build whose checksums hold. Much quicker than `decode`.
std::optional<Hash128> keyIfIntact(std::span<const std::byte> bytes);
/// The size that the entry at the start of `bytes` claims, if it has an intact summary.
std::optional<size_t> claimedSize(std::span<const std::byte> bytes);
/// Whether the bytes start as an entry does, or are too few to tell.
bool mayBeEntry(std::span<const std::byte> bytes);

}  // namespace pumice::cache
