// The entries of a cache folder, or of a file that an application saved. Looking at them does not count as a use.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/cache/folder.hpp"
#include "util/function_ref.hpp"

namespace pumice::tool {

/// Throws an Error that names the file, also if it is longer than `maxBytes`.
cache::Bytes readFile(const std::string& path, size_t maxBytes);

struct Item {
  std::string place;  ///< A file name, or an offset in the saved file.
  uint64_t bytes = 0;
  std::optional<cache::FolderFile> file;
  std::span<const std::byte> saved;
  std::optional<cache::Summary> summary;  ///< Missing if it is damaged.
  cache::Provenance provenance;
  std::string key;  ///< Empty if neither a file name nor a summary gives it.

  bool isStale() const;
};

class Store {
 public:
  /// Without a path, the driver's folder, which need not exist yet.
  explicit Store(const std::optional<std::string>& path);

  const std::string& path() const { return path_; }
  /// Throws an Error if it is a saved file.
  const cache::Folder& folder() const;
  const std::vector<Item>& items() const { return items_; }

  /// Reads every summary and provenance.
  void summarise();
  /// Visits all items in parallel, with progress.
  void forEach(const char* activity, FunctionRef<void(size_t index)> visit) const;

  /// These throw an Error that says what is wrong.
  const Item& find(const std::string& keyPrefix) const;
  cache::Entry load(const Item& item) const;
  cache::Provenance provenanceOf(const Item& item) const;

 private:
  void openFolder();
  void openSavedFile();

  std::string path_;
  std::optional<cache::Folder> folder_;
  cache::Bytes saved_;
  std::vector<Item> items_;
};

}  // namespace pumice::tool
