#include "compiler/cache/shader_cache.hpp"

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

  void add(std::shared_ptr<const Entry> entry) {
    const std::lock_guard lock(mutex_);
    if (pending_.size() >= kMaxPendingWrites) return;
    try {
      if (!thread_) thread_.emplace("pumice-cache", [this] { run(); });
    } catch (const std::bad_alloc&) {
      return;
    }
    pending_.push_back(std::move(entry));
    changed_.notify_one();
  }

 private:
  void run() {
    while (const std::shared_ptr<const Entry> entry = next()) {
      const TraceSpan span("write cache entry");
      try {
        folder_.store(entry->summary.key, encode(*entry), maxBytes_);
      } catch (const std::exception&) {
        continue;  // The cache is only ever a help.
      }
    }
  }

  std::shared_ptr<const Entry> next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !pending_.empty(); });
    if (pending_.empty()) return nullptr;
    std::shared_ptr<const Entry> entry = std::move(pending_.front());
    pending_.pop_front();
    return entry;
  }

  const Folder& folder_;
  uint64_t maxBytes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<const Entry>> pending_;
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
    if (writer_) writer_->add(found.entry);
  }
  noteAlive(found.entry);
  if (application != nullptr && found.source != Source::Application) application->store(key, encode(*found.entry));
  return found;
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
  return found != alive_.end() ? found->second.lock() : nullptr;
}

void ShaderCache::noteAlive(const std::shared_ptr<const Entry>& entry) {
  const std::lock_guard lock(mutex_);
  alive_[entry->summary.key] = entry;
  if (alive_.size() < sweepAt_) return;
  std::erase_if(alive_, [](const auto& item) { return item.second.expired(); });
  sweepAt_ = 2 * alive_.size() + 16;
}

}  // namespace pumice::cache
