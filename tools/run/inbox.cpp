#include "inbox.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "util/error.hpp"
#include "util/settings.hpp"
#include "util/text.hpp"

namespace pumice::run {

Inbox::Inbox(const char* variable) : variable_(variable) {
  if (const std::string named(environmentVariable(variable)); !named.empty()) {
    usersFile_.reset(std::fopen(named.c_str(), "ae"));
    if (!usersFile_) fail(variable, ": cannot write ", printable(named), ": ", std::strerror(errno));
    // Each line is then one write, so those of several runs do not mix.
    std::setvbuf(usersFile_.get(), nullptr, _IONBF, 0);
  }
  const std::string_view named = environmentVariable("TMPDIR");
  const std::filesystem::path folder = std::filesystem::absolute(named.empty() ? "/tmp" : named);
  path_ = folder / "pumice-run-XXXXXX";
  file_.reset(fdopen(mkostemp(path_.data(), O_CLOEXEC), "r"));
  if (!file_) fail("cannot make a file in ", printable(folder.native()), "; name another folder in TMPDIR");
  setenv(variable, path_.c_str(), 1);
}

Inbox::~Inbox() { unlink(path_.c_str()); }

void Inbox::collect() {
  std::clearerr(file_.get());
  for (int byte = 0; (byte = std::getc(file_.get())) != EOF;) {
    line_ += static_cast<char>(byte);
    if (byte != '\n') continue;
    ++lineCount_;
    if (usersFile_ && std::fwrite(line_.data(), line_.size(), 1, usersFile_.get()) != 1) {
      std::fprintf(stderr, "pumice-run: cannot write to %s: %s\n", variable_, std::strerror(errno));
      usersFile_.reset();
    }
    line_.clear();
  }
}

}  // namespace pumice::run
