#include "store.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "compiler/cache/key.hpp"
#include "compiler/cache/pipeline_cache.hpp"
#include "output.hpp"

namespace pumice::tool {
namespace {

constexpr size_t kMaxSavedBytes = size_t{4} << 30;
constexpr size_t kCandidatesShown = 5;

void checkBlobHeader(const std::string& path, std::span<const std::byte> bytes) {
  cache::BlobHeader header;
  const cache::BlobHeader expected;
  if (bytes.empty()) fail(path, " is empty");
  std::memcpy(&header, bytes.data(), std::min(bytes.size(), sizeof header));
  if (header.bytes != expected.bytes || header.version != expected.version) {
    fail(path, " is neither a cache folder nor data from vkGetPipelineCacheData");
  }
  if (bytes.size() < sizeof header) fail(path, " is cut off in its header");
}

std::optional<cache::Summary> summaryOf(FunctionRef<cache::Summary()> read) {
  try {
    return read();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

cache::Bytes readFile(const std::string& path, size_t maxBytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  cache::Bytes bytes;
  std::vector<std::byte> chunk(1 << 16);
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    bytes.insert(bytes.end(), chunk.data(), chunk.data() + count);
    if (bytes.size() > maxBytes) fail(path, " is larger than ", maxBytes >> 20, " MiB");
  }
  if (!file || std::ferror(file.get()) != 0) fail("cannot read ", path, ": ", std::strerror(errno));
  return bytes;
}

bool Item::isStale() const { return summary && summary->build != cache::buildId(); }

Store::Store(const std::optional<std::string>& path)
    : path_(path ? *path : cache::FolderSettings::fromEnvironment().path) {
  if (path_.empty()) fail("there is no cache folder: give --cache PATH, or set PUMICE_CACHE_DIR or HOME");
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path_, error);
  if (is_directory(status)) {
    openFolder();
  } else if (is_regular_file(status)) {
    openSavedFile();
  } else if (!path && status.type() == std::filesystem::file_type::not_found) {
    folder_.emplace(path_);
  } else {
    fail("cannot read ", path_, ": ", error ? error.message() : "it is neither a folder nor a regular file");
  }
}

const cache::Folder& Store::folder() const {
  if (!folder_) fail(path_, " is an application's own file; only a cache folder is changed");
  return *folder_;
}

void Store::openFolder() {
  for (cache::FolderFile& file : folder_.emplace(path_).list()) {
    if (!file.isTemporary)
      items_.push_back({.place = file.name, .bytes = file.bytes, .file = file, .key = cache::toHex(file.key)});
  }
}

void Store::openSavedFile() {
  saved_ = readFile(path_, kMaxSavedBytes);
  checkBlobHeader(path_, saved_);
  for (const auto piece : cache::splitEntries(std::span(saved_).subspan(sizeof(cache::BlobHeader)))) {
    Item item{.place = concat("offset ", piece.data() - saved_.data()), .bytes = piece.size(), .saved = piece};
    item.summary = summaryOf([&] { return cache::decodeSummary(piece); });
    if (item.summary) item.key = cache::toHex(item.summary->key);
    items_.push_back(std::move(item));
  }
  if (items_.size() == 1 && !cache::mayBeEntry(items_[0].saved)) {
    fail(path_, " holds no entry of Pumice's: it is damaged, or another driver saved it");
  }
}

void Store::summarise() {
  if (!folder_) return;
  forEach("reading", [&](size_t index) {
    Item& item = items_[index];
    item.summary = summaryOf([&] {
      const cache::Bytes start = folder().read(item.place, cache::kListingBytes);
      item.provenance = cache::decodeProvenance(start);
      return cache::decodeSummary(start);
    });
    if (item.summary && cache::toHex(item.summary->key) != item.key) item.summary.reset();
  });
}

void Store::forEach(const char* activity, FunctionRef<void(size_t index)> visit) const {
  Progress progress(activity, items_.size());
  tbb::parallel_for(size_t{0}, items_.size(), [&](size_t index) {
    visit(index);
    progress.advance();
  });
}

const Item& Store::find(const std::string& keyPrefix) const {
  std::string prefix = keyPrefix;
  std::transform(prefix.begin(), prefix.end(), prefix.begin(), [](unsigned char c) { return std::tolower(c); });
  std::vector<const Item*> matches;
  for (const Item& item : items_) {
    if (!item.key.empty() && item.key.starts_with(prefix)) matches.push_back(&item);
  }
  if (matches.empty()) fail("no key in ", path_, " starts with '", keyPrefix, "'");
  if (matches.size() == 1) return *matches[0];
  std::string some;
  for (const Item* item : std::span(matches).first(std::min(matches.size(), kCandidatesShown))) some += ' ' + item->key;
  fail("'", keyPrefix, "' is ambiguous: ", matches.size(), " keys start with it:", some,
       matches.size() > kCandidatesShown ? " ..." : "");
}

cache::Entry Store::load(const Item& item) const {
  cache::Entry entry = folder_ ? cache::decode(folder_->read(item.place)) : cache::decode(item.saved);
  if (cache::toHex(entry.summary.key) != item.key) fail("it is filed under another entry's key");
  return entry;
}

cache::Provenance Store::provenanceOf(const Item& item) const {
  return folder_ ? cache::decodeProvenance(folder_->read(item.place, cache::kListingBytes)) : cache::Provenance();
}

}  // namespace pumice::tool
