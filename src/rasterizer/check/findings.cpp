#include "rasterizer/check/findings.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <set>
#include <system_error>
#include <utility>

#include "rasterizer/check/wording.hpp"
#include "rasterizer/device/device.hpp"
#include "util/error.hpp"
#include "util/log.hpp"
#include "util/text.hpp"

namespace pumice::rast {
namespace {

/// Many programs never destroy their device.
class LiveFindings {
 public:
  /// Never destroyed, as queues may still run while the process exits.
  static LiveFindings& instance() {
    static auto* live = new LiveFindings;
    return *live;
  }

  void add(Findings& findings) {
    const std::lock_guard lock(mutex_);
    all_.insert(&findings);
  }
  /// Whether it has yet to be summarised.
  bool remove(Findings& findings) {
    const std::lock_guard lock(mutex_);
    return all_.erase(&findings) != 0;
  }

 private:
  LiveFindings() {
    std::atexit([] { instance().summariseAll(); });
  }

  /// A child that was forked has only a copy of its parent's findings.
  void summariseAll() {
    if (getpid() != process_) return;
    const std::lock_guard lock(mutex_);
    for (Findings* findings : std::exchange(all_, {})) findings->summarise();
  }

  pid_t process_ = getpid();
  std::mutex mutex_;
  std::set<Findings*> all_;
};

/// Variants of a shader share their places, if the text of the line shows that it is the same.
std::string identityOf(const spirv::Shader& shader, const Witness& witness) {
  const std::vector<std::string>& texts = shader.checks.texts;
  const spirv::Place& place = witness.site->place;
  return concat(describePlace(shader, place), '\n', texts[witness.site->variable], '\n',
                place.source != 0 ? texts[place.source] : concat(shader.key.low), '\n');
}

}  // namespace

Findings::Findings(Device& device)
    : aborts_(device.settings().abortsAtFinding), path_(environmentVariable("PUMICE_CHECK_FILE")) {
  LiveFindings::instance().add(*this);
}

Findings::~Findings() {
  if (LiveFindings::instance().remove(*this)) summarise();
}

Occurrences& Findings::report(const Finding& finding) {
  const std::string first = identityOf(finding.shader, finding.witness);
  const std::string second = finding.other ? identityOf(finding.shader, *finding.other) : "";
  const std::lock_guard lock(mutex_);
  Entry*& entry = byPlace_[concat(nameOf(finding.kind), std::min(first, second), std::max(first, second))];
  if (entry != nullptr) return entry->count;

  entry = &entries_.emplace_back();
  entry->title = summaryOf(finding);
  log(textOf(finding));
  if (!path_.empty()) appendToFile(jsonOf(finding) + '\n');
  if (aborts_) std::abort();
  return entry->count;
}

/// One write to a file that is open for appending lands whole, whatever other processes write.
void Findings::appendToFile(const std::string& line) {
  const int file = open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0 || write(file, line.data(), line.size()) < 0)
    log(concat("PUMICE_CHECK_FILE: cannot write ", printable(path_), ": ", std::generic_category().message(errno)));
  if (file >= 0) close(file);
}

void Findings::summarise() {
  const std::lock_guard lock(mutex_);
  if (entries_.empty()) return;
  std::string text = concat("check: ", entries_.size(), entries_.size() == 1 ? " finding" : " findings");
  for (const Entry& entry : entries_) {
    const uint64_t count = entry.count;
    text += concat("\n  ", entry.title, ": ", count, count == 1 ? " time" : " times");
  }
  log(text);
}

}  // namespace pumice::rast
