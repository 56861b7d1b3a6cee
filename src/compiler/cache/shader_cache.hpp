// Where a device gets its shaders: from the application's cache, from a pipeline that is still alive, from disk, or
// else from the compiler.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "compiler/cache/folder.hpp"
#include "compiler/cache/pipeline_cache.hpp"

namespace pumice::cache {

/// Only `Application` counts as a hit in pipeline creation feedback.
enum class Source : uint8_t { Compiler, Application, Memory, Disk };

struct Found {
  std::shared_ptr<const Entry> entry;  ///< Null if it would have had to be compiled, and that was not allowed.
  Source source = Source::Compiler;
};

/// Safe for any number of threads. It touches no file and starts no thread until it is asked for a shader.
class ShaderCache {
 public:
  ShaderCache(const Settings& settings, FolderSettings folder);
  /// Finishes the writes that are pending.
  ~ShaderCache();

  /// `application` may be null; otherwise it has the shader afterwards. Throws what spirv::compile throws.
  Found get(const spirv::Module& module, const spirv::Options& options, PipelineCache* application,
            bool mayCompile = true);

  /// The shader in a binary of the application's. One that is alive is shared, with its kernels. Throws as `decode`
  /// does.
  std::shared_ptr<const Entry> load(std::span<const std::byte> bytes);
  /// Records in the entry on disk what its pipeline is called, unless that has a name already.
  void notePipelineName(const std::shared_ptr<const Entry>& entry, std::string_view name);

 private:
  class DiskWriter;

  struct Alive {
    std::weak_ptr<const Entry> entry;
    bool isNamed = false;
  };

  std::shared_ptr<const Entry> findAlive(Hash128 key);
  void noteAlive(const std::shared_ptr<const Entry>& entry);
  /// For a shader that may be neither alive nor on disk.
  void adopt(const std::shared_ptr<const Entry>& entry);
  Found find(Hash128 key, const PipelineCache* application);

  Settings settings_;
  Folder folder_;
  std::unique_ptr<DiskWriter> writer_;  ///< Null if the disk cache is off.

  std::mutex mutex_;
  std::map<Hash128, Alive> alive_;
  size_t sweepAt_ = 0;
};

}  // namespace pumice::cache
