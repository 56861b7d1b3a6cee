// What the checker has found on one device: each finding is shown once, and counted from then on.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "compiler/spirv/shader.hpp"
#include "util/settings.hpp"

namespace pumice::rast {

class Device;
struct Origin;

/// What one invocation did at one site.
struct Witness {
  const spirv::Site* site = nullptr;
  std::array<uint32_t, 3> invocation{};  ///< As a Check's operands name it.
  std::string deed;                      ///< As "writes tile[64], but its size is 64". Safe to print.
  std::vector<int64_t> index;            ///< One number, or the coordinates of a texel. Empty without one.
  std::vector<int64_t> size;
};

struct Finding {
  Check kind;
  const spirv::Shader& shader;
  const Origin* origin;
  Witness witness;
  std::optional<Witness> other;  ///< The earlier access of a race.
  std::string hint;
};

/// How many invocations have met a finding.
using Occurrences = std::atomic<uint64_t>;

/// A part of the device. Safe for any number of threads.
class Findings {
 public:
  explicit Findings(Device& device);
  ~Findings();
  Findings(const Findings&) = delete;
  Findings& operator=(const Findings&) = delete;

  /// Shows it, unless one of its kind has been shown for the same place and variable. Gives the counter of that.
  Occurrences& report(const Finding& finding);
  /// Prints the counts, if there are findings. The device's end does so, or else that of the process.
  void summarise();

 private:
  struct Entry {
    std::string title;
    Occurrences count = 0;
  };

  void appendToFile(const std::string& line);

  bool aborts_;
  std::string path_;
  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::map<std::string, Entry*> byPlace_;
};

}  // namespace pumice::rast
