#include "util/first_use.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>

#include "util/error.hpp"
#include "util/log.hpp"
#include "util/settings.hpp"
#include "util/text.hpp"

namespace pumice {

void noteUse() {
  static std::atomic<bool> noted = false;
  if (noted.load(std::memory_order_relaxed) || noted.exchange(true)) return;
  const std::string path(environmentVariable("PUMICE_USED_FILE"));
  if (path.empty()) return;
  const std::string line = concat(getpid(), " ", printable(program_invocation_short_name), "\n");
  if (std::FILE* file = std::fopen(path.c_str(), "ae")) {
    std::fputs(line.c_str(), file);
    if (std::fclose(file) == 0) return;
  }
  log(concat("PUMICE_USED_FILE: cannot write ", printable(path), ": ", std::generic_category().message(errno)));
}

}  // namespace pumice
