// The disk cache: a folder with one file for each entry. Any number of processes share it without locks, since a file
// appears whole, by renaming, and is never changed. Its time of modification is that of its last use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/cache/entry_format.hpp"
#include "util/function_ref.hpp"

namespace pumice::cache {

/// What PUMICE_CACHE, PUMICE_CACHE_DIR and PUMICE_CACHE_SIZE ask for.
struct FolderSettings {
  bool enabled = true;
  std::string path;  ///< Empty if the user has no home.
  uint64_t maxBytes = uint64_t{1} << 30;

  /// Throws an Error that names a bad setting.
  static FolderSettings fromEnvironment();
};

struct FolderFile {
  std::string name;
  Hash128 key;
  bool isTemporary = false;  ///< Being written, or left by a process that was killed.
  uint64_t bytes = 0;
  int64_t lastUse = 0;  ///< Nanoseconds since 1970.
};

class Folder {
 public:
  explicit Folder(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  static std::string nameOf(Hash128 key);

  /// For the driver: marks the entry as used. Gives nothing if it cannot be read, or if another user could write it.
  std::optional<Bytes> use(Hash128 key) const;
  /// For the driver: makes the folder if need be, and evicts what exceeds `maxBytes`. Gives whether it was stored.
  bool store(Hash128 key, std::span<const std::byte> entry, uint64_t maxBytes) const;

  /// The regular files that are named as ours are. These three throw an Error with the system's reason.
  std::vector<FolderFile> list() const;
  Bytes read(const std::string& name, size_t atMost = kMaxEntryBytes) const;
  /// Leaves alone a file that has only the name of an entry. Gives whether it is gone.
  bool remove(const FolderFile& file) const;

  /// Removes abandoned temporary files, and entries that were last used before `usedSince` or, least recently used
  /// first, exceed `maxBytes`. Reports each.
  void prune(uint64_t maxBytes, int64_t usedSince, FunctionRef<void(const FolderFile&)> removed) const;

 private:
  std::string pathOf(const std::string& name) const { return path_ + '/' + name; }
  bool writeAtomically(const std::string& name, std::span<const std::byte> bytes) const;
  std::optional<uint64_t> addUsage(uint64_t bytes) const;
  void setUsage(uint64_t bytes) const;

  std::string path_;
};

/// Nanoseconds since 1970.
int64_t wallClock();

}  // namespace pumice::cache
