// The command line of pumice-run.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace pumice::run {

struct Options {
  bool gl = false;
  bool wgpu = false;
  std::optional<std::string> check;  ///< The value for PUMICE_CHECK.
  bool profile = false;
  bool require = false;
  std::optional<std::filesystem::path> manifest;  ///< In place of the one that belongs to this program.
  char** command = nullptr;                       ///< The program and its arguments. A null pointer ends them.
};

/// Gives nothing if it has printed the usage or the version. Throws an Error on wrong usage.
std::optional<Options> parseOptions(int argc, char** argv);

}  // namespace pumice::run
