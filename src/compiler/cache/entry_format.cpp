#include "compiler/cache/entry_format.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <type_traits>

#include "compiler/cache/key.hpp"
#include "compiler/cache/validate_shader.hpp"
#include "util/error.hpp"

namespace pumice::cache {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<char, 8> kMagic = {'P', 'U', 'M', 'I', 'C', 'E', 'S', '1'};
constexpr size_t kMaxNameBytes = 400;

/// The summary follows it, and then the body.
struct Header {
  std::array<char, 8> magic = kMagic;
  Hash128 summaryChecksum;  ///< From the next field to the end of the summary.
  Hash128 bodyChecksum;
  uint32_t summaryBytes = 0;
  uint32_t bodyBytes = 0;
};
constexpr size_t kChecksummedFrom = offsetof(Header, bodyChecksum);

constexpr std::array<char, 4> kProvenanceMagic = {'F', 'R', 'O', 'M'};
constexpr size_t kMaxProvenanceNameBytes = 200;

/// It opens the body, and the names follow. The summary had no room to grow, since 0.1.0 takes a longer one for damage.
/// A checksum of their own lets a listing trust the names without reading the whole body.
struct ProvenanceHeader {
  std::array<char, 4> magic = kProvenanceMagic;
  uint32_t bytes = 0;
  uint64_t checksum = 0;
};
static_assert(kSummaryBytes + sizeof(ProvenanceHeader) + 2 * (4 + kMaxProvenanceNameBytes) <= kListingBytes);

template <typename T>
concept Plain = std::is_trivially_copyable_v<T>;

// The fields of each struct in order, for a Writer and a Reader alike. Unpacking them fails to compile when a struct
// gains a field that is missing here.

template <typename Archive, typename T>
void fields(Archive& archive, T& value) {
  using Struct = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Struct, Summary>) {
    auto& [key, build, module, stageBit, instructions, nanoseconds, entryPoint, sourceName] = value;
    archive(key, build, module, stageBit, instructions, nanoseconds, entryPoint, sourceName);
  } else if constexpr (std::is_same_v<Struct, Entry>) {
    auto& [summary, robustBuffers, constants, passes, shader] = value;
    archive(robustBuffers, constants, passes, shader);
  } else if constexpr (std::is_same_v<Struct, spirv::Shader>) {
    auto& [function, interface, descriptors, feedback, variables, statistics, tables, key, checks] = value;
    archive(function, interface, descriptors, feedback, variables, statistics, tables, key, checks);
  } else if constexpr (std::is_same_v<Struct, ir::Function>) {
    auto& [insts, operands, patterns, sources] = value;
    archive(insts, operands, patterns, sources);
  } else if constexpr (std::is_same_v<Struct, Provenance> || std::is_same_v<Struct, ir::SourceMap> ||
                       std::is_same_v<Struct, ir::SourceTable>) {
    auto& [first, second] = value;
    archive(first, second);
  } else {
    auto& [first, second, third] = value;
    archive(first, second, third);
  }
}

class Writer {
 public:
  explicit Writer(Bytes& bytes) : bytes_(bytes) {}

  template <typename... Values>
  void operator()(const Values&... values) {
    (write(values), ...);
  }

 private:
  void append(std::span<const std::byte> data) { bytes_.insert(bytes_.end(), data.begin(), data.end()); }

  template <typename T>
  void write(const std::shared_ptr<const T>& pointer) {
    write(pointer != nullptr);
    if (pointer) write(*pointer);
  }

  template <typename T>
  void write(const T& value) {
    if constexpr (Plain<T>) {
      append(std::as_bytes(std::span(&value, 1)));
    } else if constexpr (requires { value.data(); }) {
      write(static_cast<uint32_t>(value.size()));
      if constexpr (Plain<typename T::value_type>) {
        append(std::as_bytes(std::span(value)));
      } else {
        for (const auto& element : value) write(element);
      }
    } else {
      fields(*this, value);
    }
  }

  Bytes& bytes_;
};

class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (read(values), ...);
  }

  template <typename T>
  T readAll() {
    T value{};
    read(value);
    if (!rest_.empty()) fail("it has bytes left over");
    return value;
  }

 private:
  void need(size_t bytes) const {
    if (bytes > rest_.size()) fail("a field runs past its end");
  }
  void take(std::span<std::byte> into) {
    need(into.size());
    std::copy_n(rest_.begin(), into.size(), into.begin());
    rest_ = rest_.subspan(into.size());
  }

  template <typename T>
  void read(std::shared_ptr<const T>& pointer) {
    bool isThere = false;
    read(isThere);
    if (!isThere) return;
    T value;
    read(value);
    pointer = std::make_shared<const T>(std::move(value));
  }

  template <typename T>
  void read(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      uint8_t byte = 0;
      read(byte);
      value = byte != 0;
    } else if constexpr (Plain<T>) {
      take(std::as_writable_bytes(std::span(&value, 1)));
    } else if constexpr (requires { value.data(); }) {
      uint32_t count = 0;
      read(count);
      if constexpr (Plain<typename T::value_type>) {
        need(count * sizeof(typename T::value_type));
        value.resize(count);
        take(std::as_writable_bytes(std::span(value)));
      } else {
        while (value.size() < count) read(value.emplace_back());
      }
    } else {
      fields(*this, value);
    }
  }

  std::span<const std::byte> rest_;
};

Hash128 checksum(std::span<const std::byte> bytes) { return hash128(bytes.data(), bytes.size()); }

Hash128 summaryChecksum(std::span<const std::byte> bytes, const Header& header) {
  return checksum(bytes.first(sizeof header + header.summaryBytes).subspan(kChecksummedFrom));
}

/// Gives what is wrong, or null.
const char* readHeader(std::span<const std::byte> bytes, Header& header) {
  if (!mayBeEntry(bytes)) return "it does not start as an entry does";
  if (bytes.size() < sizeof header) return bytes.empty() ? "it is empty" : "it is cut off in its header";
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.summaryBytes > kSummaryBytes - sizeof header) return "its header is damaged";
  if (header.summaryBytes > bytes.size() - sizeof header) return "it is cut off in its summary";
  return summaryChecksum(bytes, header) != header.summaryChecksum ? "its summary does not match its checksum" : nullptr;
}

size_t totalBytes(const Header& header) { return sizeof header + header.summaryBytes + header.bodyBytes; }

Summary readSummary(std::span<const std::byte> bytes, Header& header) {
  if (const char* fault = readHeader(bytes, header)) fail(fault);
  return Reader(bytes.subspan(sizeof header, header.summaryBytes)).readAll<Summary>();
}

std::pair<Summary, std::span<const std::byte>> unwrap(std::span<const std::byte> bytes) {
  Header header;
  Summary summary = readSummary(bytes, header);
  if (bytes.size() != totalBytes(header)) {
    fail(bytes.size() < totalBytes(header) ? "it is cut off: " : "it is too long: ", bytes.size(), " bytes instead of ",
         totalBytes(header));
  }
  const std::span<const std::byte> body = bytes.last(header.bodyBytes);
  if (checksum(body) != header.bodyChecksum) fail("its body does not match its checksum");
  if (summary.build != buildId()) throw StaleEntry("another build of Pumice wrote it");
  return {std::move(summary), body};
}

void writeProvenance(Writer& write, Provenance provenance) {
  for (std::string* name : {&provenance.program, &provenance.pipeline})
    name->resize(std::min(name->size(), kMaxProvenanceNameBytes));
  Bytes names;
  Writer{names}(provenance);
  write(ProvenanceHeader{.bytes = static_cast<uint32_t>(names.size()), .checksum = hash64(names.data(), names.size())},
        provenance);
}

}  // namespace

Bytes encode(const Entry& entry, Provenance provenance) {
  Summary summary = entry.summary;
  summary.entryPoint.resize(std::min(summary.entryPoint.size(), kMaxNameBytes));
  summary.sourceName.erase(0, summary.sourceName.size() - std::min(summary.sourceName.size(), kMaxNameBytes));

  Header header;
  Bytes bytes(sizeof header);
  Writer write(bytes);
  write(summary);
  const size_t bodyStart = bytes.size();
  writeProvenance(write, std::move(provenance));
  write(entry);
  header.summaryBytes = static_cast<uint32_t>(bodyStart - sizeof header);
  header.bodyBytes = static_cast<uint32_t>(bytes.size() - bodyStart);
  header.bodyChecksum = checksum(std::span(bytes).subspan(bodyStart));
  std::memcpy(bytes.data(), &header, sizeof header);
  header.summaryChecksum = summaryChecksum(bytes, header);
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

Summary decodeSummary(std::span<const std::byte> bytes) {
  Header header;
  return readSummary(bytes, header);
}

Entry decode(std::span<const std::byte> bytes) {
  auto [summary, body] = unwrap(bytes);
  Reader read(body);
  ProvenanceHeader header;
  Provenance provenance;
  read(header, provenance);
  auto entry = read.readAll<Entry>();
  if (entry.shader.interface.stage != summary.stage()) fail("its summary and its body name different stages");
  entry.summary = std::move(summary);
  validateShader(entry.shader);
  return entry;
}

Provenance decodeProvenance(std::span<const std::byte> bytes) {
  Header header;
  ProvenanceHeader found;
  if (readHeader(bytes, header) != nullptr) return {};
  bytes = bytes.subspan(sizeof header + header.summaryBytes);
  if (bytes.size() < sizeof found) return {};
  std::memcpy(&found, bytes.data(), sizeof found);
  bytes = bytes.subspan(sizeof found);
  if (found.magic != kProvenanceMagic || found.bytes > bytes.size() ||
      found.checksum != hash64(bytes.data(), found.bytes))
    return {};
  try {
    return Reader(bytes.first(found.bytes)).readAll<Provenance>();
  } catch (const Error&) {
    return {};
  }
}

std::optional<Hash128> keyIfIntact(std::span<const std::byte> bytes) {
  try {
    return unwrap(bytes).first.key;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<size_t> claimedSize(std::span<const std::byte> bytes) {
  Header header;
  return readHeader(bytes, header) == nullptr ? std::optional(totalBytes(header)) : std::nullopt;
}

bool mayBeEntry(std::span<const std::byte> bytes) {
  const size_t length = std::min(bytes.size(), kMagic.size());
  return std::equal(bytes.begin(), bytes.begin() + static_cast<ptrdiff_t>(length),
                    std::as_bytes(std::span(kMagic)).begin());
}

}  // namespace pumice::cache
