#include "compiler/cache/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>

#include "compiler/cache/key.hpp"
#include "util/bits.hpp"
#include "util/text.hpp"

namespace pumice::cache {
namespace {

constexpr std::string_view kSuffix = ".pumice";
constexpr std::string_view kTemporarySuffix = ".XXXXXX";
constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kAbandonedAfter = 3600 * kSecond;

/// The length of this file, in units of kBytesPerMark, is the size of all entries. Appending is atomic, so processes
/// keep the total without a lock, and only one that finds it over the limit has to look at every file.
constexpr const char* kUsageName = "pumice.usage";
constexpr uint64_t kBytesPerMark = 1024;

class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  /// Never follows a link, and never waits for the other end of a pipe.
  File(const std::string& path, int flags)
      : File(open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600)) {}
  ~File() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  int descriptor() const { return descriptor_; }

  /// Nothing unless it is an open, regular file.
  std::optional<struct stat> status() const {
    struct stat status {};
    return descriptor_ >= 0 && fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) ? std::optional(status)
                                                                                           : std::nullopt;
  }

  /// A regular file gives, or takes, fewer bytes than asked only at its end, or when the disk is full.
  std::optional<Bytes> read(size_t bytes) const {
    Bytes data(bytes);
    const ssize_t count = ::read(descriptor_, data.data(), bytes);
    if (count < 0) return std::nullopt;
    data.resize(count);
    return data;
  }
  bool write(std::span<const std::byte> data) const {
    return ::write(descriptor_, data.data(), data.size()) == static_cast<ssize_t>(data.size());
  }

 private:
  int descriptor_;
};

[[noreturn]] void failWithErrno(std::string_view action, const std::string& path) {
  const std::string reason = std::generic_category().message(errno);
  fail("cannot ", action, ' ', printable(path), ": ", reason);
}

void makePrivateFolders(const std::string& path) {
  for (size_t slash = path.find('/', 1); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    mkdir(path.substr(0, slash).c_str(), 0700);
  }
  mkdir(path.c_str(), 0700);
}

std::optional<FolderFile> recognise(std::string_view name) {
  constexpr size_t kDigits = 32;
  const std::optional<Hash128> key = fromHex(name.substr(0, kDigits));
  if (!key || !name.substr(kDigits).starts_with(kSuffix)) return std::nullopt;
  const std::string_view rest = name.substr(kDigits + kSuffix.size());
  if (!rest.empty() && !(rest.size() == kTemporarySuffix.size() && rest[0] == '.')) return std::nullopt;
  return FolderFile{std::string(name), *key, !rest.empty()};
}

/// A damaged entry still has its magic or its key, or is the zeros that a power cut leaves.
bool isForeign(std::span<const std::byte> start, const Hash128& key) {
  return !mayBeEntry(start) && memmem(start.data(), start.size(), &key, sizeof key) == nullptr &&
         std::any_of(start.begin(), start.end(), [](std::byte byte) { return byte != std::byte{0}; });
}

std::string defaultPath() {
  if (const std::string_view path = environmentVariable("PUMICE_CACHE_DIR"); !path.empty()) return std::string(path);
  // The XDG specification has relative paths ignored.
  if (const auto path = environmentVariable("XDG_CACHE_HOME"); path.starts_with('/')) return concat(path, "/pumice");
  const std::string_view home = environmentVariable("HOME");
  return home.starts_with('/') ? concat(home, "/.cache/pumice") : "";
}

}  // namespace

int64_t wallClock() { return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count(); }

FolderSettings FolderSettings::fromEnvironment() {
  FolderSettings settings{.path = defaultPath()};
  const std::string_view state = trimmedVariable("PUMICE_CACHE");
  const std::optional<bool> on = state.empty() ? true : parseSwitch(state);
  if (!on) fail("PUMICE_CACHE: '", printable(state), "' is not one of on, off");
  settings.enabled = *on && !settings.path.empty();
  if (const std::string_view size = trimmedVariable("PUMICE_CACHE_SIZE"); !size.empty()) {
    const std::optional<uint64_t> bytes = parseByteCount(size);
    if (!bytes) fail("PUMICE_CACHE_SIZE: '", printable(size), "' is not a size such as 500M");
    settings.maxBytes = *bytes;
  }
  return settings;
}

std::string Folder::nameOf(Hash128 key) { return concat(toHex(key), kSuffix); }

std::optional<Bytes> Folder::use(Hash128 key) const {
  const File file(pathOf(nameOf(key)), O_RDONLY);
  const auto status = file.status();
  if (!status || static_cast<size_t>(status->st_size) > kMaxEntryBytes) return std::nullopt;
  // IR becomes code in this process, so it is taken only from those who could run code here anyway.
  if ((status->st_uid != geteuid() && status->st_uid != 0) || (status->st_mode & S_IWOTH) != 0) return std::nullopt;
  futimens(file.descriptor(), nullptr);
  return file.read(status->st_size);
}

bool Folder::store(Hash128 key, std::span<const std::byte> entry, uint64_t maxBytes) const {
  if (entry.size() > std::min<uint64_t>(maxBytes, kMaxEntryBytes)) return false;
  if (access(path_.c_str(), F_OK) != 0) makePrivateFolders(path_);
  if (!writeAtomically(nameOf(key), entry)) return false;
  const std::optional<uint64_t> usage = addUsage(entry.size());
  // Making some room at once keeps the next writes from looking at every file again.
  if (!usage || *usage > maxBytes)
    prune(usage ? maxBytes - maxBytes / 10 : maxBytes, INT64_MIN, [](const FolderFile&) {});
  return true;
}

bool Folder::writeAtomically(const std::string& name, std::span<const std::byte> bytes) const {
  std::string temporary = concat(pathOf(name), kTemporarySuffix);
  const File file(mkostemp(temporary.data(), O_CLOEXEC));
  if (file.descriptor() < 0) return false;
  // There is no fsync: the checksums catch what a power cut leaves.
  if (file.write(bytes) && std::rename(temporary.c_str(), pathOf(name).c_str()) == 0) return true;
  unlink(temporary.c_str());
  return false;
}

std::optional<uint64_t> Folder::addUsage(uint64_t bytes) const {
  const File file(pathOf(kUsageName), O_WRONLY | O_APPEND);
  if (!file.status() || !file.write(Bytes(divideRoundingUp(bytes, kBytesPerMark)))) return std::nullopt;
  return lseek(file.descriptor(), 0, SEEK_CUR) * kBytesPerMark;
}

void Folder::setUsage(uint64_t bytes) const {
  const File file(pathOf(kUsageName), bytes != 0 ? O_WRONLY | O_CREAT : O_WRONLY);
  if (!file.status()) return;
  if (bytes == 0 || ftruncate(file.descriptor(), static_cast<off_t>(divideRoundingUp(bytes, kBytesPerMark))) != 0) {
    unlink(pathOf(kUsageName).c_str());
  }
}

std::vector<FolderFile> Folder::list() const {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path_.c_str()), closedir);
  if (!folder) failWithErrno("read", path_);
  std::vector<FolderFile> files;
  while (const dirent* item = readdir(folder.get())) {
    std::optional<FolderFile> file = recognise(item->d_name);
    struct stat status {};
    if (!file || fstatat(dirfd(folder.get()), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    file->bytes = status.st_size;
    file->lastUse =
        std::clamp<int64_t>(status.st_mtim.tv_sec, 0, INT64_MAX / kSecond - 1) * kSecond + status.st_mtim.tv_nsec;
    if (S_ISREG(status.st_mode)) files.push_back(std::move(*file));
  }
  return files;
}

Bytes Folder::read(const std::string& name, size_t atMost) const {
  const File file(pathOf(name), O_RDONLY);
  if (atMost > kListingBytes) {
    if (const auto status = file.status()) atMost = std::min<size_t>(atMost, status->st_size);
  }
  std::optional<Bytes> bytes = file.descriptor() >= 0 ? file.read(atMost) : std::nullopt;
  if (!bytes) failWithErrno("read", pathOf(name));
  return std::move(*bytes);
}

bool Folder::remove(const FolderFile& file) const {
  const std::string path = pathOf(file.name);
  const std::optional<Bytes> start = File(path, O_RDONLY).read(kSummaryBytes);
  if (start && isForeign(*start, file.key)) return false;
  if (unlink(path.c_str()) != 0 && errno != ENOENT) failWithErrno("remove", path);
  return true;
}

void Folder::prune(uint64_t maxBytes, int64_t usedSince, FunctionRef<void(const FolderFile&)> removed) const {
  std::vector<FolderFile> files = list();
  std::sort(files.begin(), files.end(), [](const auto& a, const auto& b) { return a.lastUse > b.lastUse; });
  const int64_t abandonedBefore = maxBytes == 0 ? INT64_MAX : wallClock() - kAbandonedAfter;
  uint64_t total = 0;
  uint64_t kept = 0;
  for (const FolderFile& file : files) {
    if (!file.isTemporary) total += std::max<uint64_t>(file.bytes, 1);
    const bool goes = file.isTemporary ? file.lastUse < abandonedBefore : total > maxBytes || file.lastUse < usedSince;
    if (!goes) {
      kept += file.bytes;
    } else if (remove(file)) {
      removed(file);
    }
  }
  setUsage(kept);
}

}  // namespace pumice::cache
