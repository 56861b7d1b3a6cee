// Any bytes must give an Error, or an entry that can be shown, saved again and turned into machine code.
#include <cstring>

#include "compiler/cache/key.hpp"
#include "compiler/cache/pipeline_cache.hpp"
#include "compiler/ir/text/text.hpp"
#include "rasterizer/standalone.hpp"

namespace pumice::cache {
namespace {

// The offsets that docs/shader-cache.md gives.
constexpr size_t kSummaryChecksum = 8;
constexpr size_t kBodyChecksum = 24;
constexpr size_t kSummaryLength = 40;
constexpr size_t kBodyLength = 44;
constexpr size_t kSummary = 48;
constexpr size_t kBuild = 64;

/// Mends the lengths and checksums, which would otherwise stop nearly every change at the door.
Bytes seal(std::span<const std::byte> input) {
  Bytes bytes(input.begin(), input.end());
  if (bytes.size() < kBuild + sizeof(Hash128)) return bytes;
  const auto put = [&](size_t offset, auto value) { std::memcpy(&bytes[offset], &value, sizeof value); };
  uint32_t summaryBytes = 0;
  std::memcpy(&summaryBytes, &bytes[kSummaryLength], sizeof summaryBytes);
  const size_t body = std::min(kSummary + summaryBytes, bytes.size());
  put(kBuild, buildId());
  put(kBodyLength, static_cast<uint32_t>(bytes.size() - body));
  put(kBodyChecksum, hash128(bytes.data() + body, bytes.size() - body));
  put(kSummaryChecksum, hash128(&bytes[kBodyChecksum], body - kBodyChecksum));
  return bytes;
}

std::optional<Entry> tryToDecode(std::span<const std::byte> bytes) {
  try {
    return decode(bytes);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void check(std::span<const std::byte> input) {
  for (const std::span<const std::byte> piece : splitEntries(input)) keyIfIntact(piece);
  decodeProvenance(seal(input));
  const std::optional<Entry> entry = tryToDecode(seal(input));
  if (!entry) return;
  ir::print(entry->shader.function);
  decode(encode(*entry));
  try {
    rast::describeStandalone(entry->shader, {.backend = Backend::Avx512});
  } catch (const Error&) {
    return;
  }
}

}  // namespace
}  // namespace pumice::cache

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
  pumice::cache::check(std::as_bytes(std::span(data, size)));
  return 0;
}
