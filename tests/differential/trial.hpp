// One case on trial. It runs with the driver's defaults, without fast paths and perhaps on a peer, and each result must
// be what the case's oracle expects.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "case.hpp"
#include "devices.hpp"
#include "sandbox.hpp"

namespace differential {

struct Options {
  std::string icd;
  std::string peer;
  bool validate = false;
  bool check = false;  ///< The shader checker is on, and must find nothing.
  std::vector<std::string> backends;
  std::vector<uint32_t> threads = {1, 2, 3};
  /// The words of PUMICE_DEBUG that bring on what only long or large work would reach. Every second case gets them.
  std::string stress = "hot-variants,small-heap";
};

struct Trial {
  const Family* family = nullptr;
  uint64_t seed = 0;                   ///< Chooses the settings, and also the case unless there are choices.
  std::optional<std::string> choices;  ///< As Choices::text gives them.

  std::unique_ptr<Case> generate(Choices* taken = nullptr) const;
  /// The settings with fast paths, and without.
  Setup fastSetup(const Options& options) const;
  Setup generalSetup(const Options& options) const;

  std::string request() const;
};

struct Verdict {
  std::string failure;  ///< Its kind, which shrinking keeps. Empty if the case passed.
  std::string details;

  static Verdict of(const Sandbox::Answer& answer);
};

/// The handler for a sandbox that takes the requests of trials.
Sandbox::Handler makeJudge(const Options& options);

}  // namespace differential
