#include "compiler/cache/shader_cache.hpp"

#include <cerrno>
#include <condition_variable>
#include <deque>
#include <optional>

#include "compiler/cache/key.hpp"
#include "util/deep_stack.hpp"
#include "util/thread.hpp"
#include "util/trace.hpp"

namespace pumice::cache {
namespace {

/// A disk that cannot keep up loses entries rather than holding memory.
constexpr size_t kMaxPendingWrites = 4096;

/// An entry that is damaged, stale or filed under another key is a miss.
std::shared_ptr<const Entry> decodeOrNull(Hash128 key, const Bytes& bytes) {
  try {
    auto entry = std::make_shared<const Entry>(decode(bytes));
    return entry->summary.key == key ? entry : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

class ShaderCache::DiskWriter {
 public:
  DiskWriter(const Folder& folder, uint64_t maxBytes) : folder_(folder), maxBytes_(maxBytes) {}
  DiskWriter(const DiskWriter&) = delete;
  DiskWriter& operator=(const DiskWriter&) = delete;
  ~DiskWriter() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_one();
  }

  /// With no `pipeline` it is a new entry. With one, it is that name for an entry that may be on disk.
  struct Write {
    std::shared_ptr<const Entry> entry;
    std::string pipeline;
  };

  void add(Write write) {
    const std::lock_guard lock(mutex_);
    if (pending_.size() >= kMaxPendingWrites) return;
    try {
      if (!thread_) thread_.emplace("pumice-cache", [this] { run(); });
    } catch (const std::bad_alloc&) {
      return;
    }
    pending_.push_back(std::move(write));
    changed_.notify_one();
  }

  void writeNow(const Write& write) const noexcept {
    try {
      const TraceSpan span("write cache entry");
      const Hash128 key = write.entry->summary.key;
      if (!write.pipeline.empty() &&
          !decodeProvenance(folder_.read(Folder::nameOf(key), kListingBytes)).pipeline.empty())
        return;
      folder_.store(key, encode(*write.entry, {program_invocation_short_name, write.pipeline}), maxBytes_);
    } catch (const std::exception&) {
      return;  // The cache is only ever a help.
    }
  }

 private:
  void run() {
    while (const std::optional<Write> write = next()) writeNow(*write);
  }

  std::optional<Write> next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !pending_.empty(); });
    if (pending_.empty()) return std::nullopt;
    Write write = std::move(pending_.front());
    pending_.pop_front();
    return write;
  }

  const Folder& folder_;
  uint64_t maxBytes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Write> pending_;
  bool closing_ = false;
  std::optional<Thread> thread_;
};

ShaderCache::ShaderCache(const Settings& settings, FolderSettings folder)
    : settings_(settings),
      folder_(std::move(folder.path)),
      writer_(folder.enabled ? std::make_unique<DiskWriter>(folder_, folder.maxBytes) : nullptr) {}

ShaderCache::~ShaderCache() = default;

Found ShaderCache::get(const spirv::Module& module, const spirv::Options& options, PipelineCache* application,
                       bool mayCompile) {
  const Hash128 key = keyOf(module, options, settings_);
  Found found = find(key, application);
  if (!found.entry) {
    if (!mayCompile) return {};
    withDeepStack([&] { found = {std::make_shared<const Entry>(compileEntry(module, options, settings_))}; });
    if (writer_ && !settings_.watchesKernels()) writer_->add({found.entry});
  }
  if (found.source == Source::Compiler || found.source == Source::Application) {
    adopt(found.entry);
  } else {
    noteAlive(found.entry);
  }
  if (application != nullptr && found.source != Source::Application) application->store(key, encode(*found.entry));
  return found;
}

std::shared_ptr<const Entry> ShaderCache::load(std::span<const std::byte> bytes) {
  const std::optional<Hash128> key = keyIfIntact(bytes);
  if (auto alive = key ? findAlive(*key) : nullptr) return alive;
  auto entry = std::make_shared<const Entry>(decode(bytes));
  adopt(entry);
  return entry;
}

// A profile or a timeout prints keys for pumice-cache to show. So their entries go to disk even if the application
// supplied them, and at once, since it may exit without destroying the device.
void ShaderCache::adopt(const std::shared_ptr<const Entry>& entry) {
  noteAlive(entry);
  if (!writer_ || !settings_.watchesKernels()) return;
  const std::optional<Bytes> onDisk = folder_.use(entry->summary.key);
  if (!onDisk || keyIfIntact(*onDisk) != entry->summary.key) writer_->writeNow({entry});
}

void ShaderCache::notePipelineName(const std::shared_ptr<const Entry>& entry, std::string_view name) {
  if (!writer_ || name.empty()) return;
  {
    const std::lock_guard lock(mutex_);
    const auto alive = alive_.find(entry->summary.key);
    if (alive == alive_.end() || std::exchange(alive->second.isNamed, true)) return;
  }
  writer_->add({entry, std::string(name)});
}

Found ShaderCache::find(Hash128 key, const PipelineCache* application) {
  const TraceSpan span("look up shader");
  std::shared_ptr<const Entry> alive = findAlive(key);
  if (const auto bytes = application != nullptr ? application->find(key) : nullptr) {
    if (auto entry = alive ? alive : decodeOrNull(key, *bytes)) return {std::move(entry), Source::Application};
  }
  if (alive) return {std::move(alive), Source::Memory};
  const std::optional<Bytes> bytes = writer_ ? folder_.use(key) : std::nullopt;
  return {bytes ? decodeOrNull(key, *bytes) : nullptr, Source::Disk};
}

std::shared_ptr<const Entry> ShaderCache::findAlive(Hash128 key) {
  const std::lock_guard lock(mutex_);
  const auto found = alive_.find(key);
  return found != alive_.end() ? found->second.entry.lock() : nullptr;
}

void ShaderCache::noteAlive(const std::shared_ptr<const Entry>& entry) {
  const std::lock_guard lock(mutex_);
  alive_[entry->summary.key].entry = entry;
  if (alive_.size() < sweepAt_) return;
  std::erase_if(alive_, [](const auto& item) { return item.second.entry.expired(); });
  sweepAt_ = 2 * alive_.size() + 16;
}

}  // namespace pumice::cache
