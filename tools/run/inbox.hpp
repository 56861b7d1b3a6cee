// How the driver tells pumice-run something, from any process below it: by appending lines to a file.
#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <string>

namespace pumice::run {

/// A temporary file, which an environment variable names to the program. If the user, or an outer pumice-run, had named
/// a file there, the lines are passed on to it. Runs that share such a file then still count only their own lines.
class Inbox {
 public:
  explicit Inbox(const char* variable);
  ~Inbox();
  Inbox(const Inbox&) = delete;
  Inbox& operator=(const Inbox&) = delete;

  /// Takes in the whole lines that have arrived since the last call.
  void collect();
  size_t lineCount() const { return lineCount_; }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  using File = std::unique_ptr<std::FILE, Close>;

  const char* variable_;
  std::string path_;
  File file_;
  File usersFile_;
  std::string line_;
  size_t lineCount_ = 0;
};

}  // namespace pumice::run
