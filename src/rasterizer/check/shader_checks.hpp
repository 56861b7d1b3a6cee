// The checker's side of one shader's Check instructions: for each site, something that a kernel can call.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <vector>

#include "compiler/backend/kernel.hpp"
#include "rasterizer/check/event.hpp"
#include "rasterizer/check/findings.hpp"
#include "util/function_ref.hpp"

namespace pumice::rast {

class Lifetimes;

/// The buffer that a site's device addresses last lay in. Kernels test this, and call only if it does not hold.
struct KnownBuffer {
  std::atomic<uint64_t> start = 0;
  std::atomic<uint64_t> bytes = 0;
  std::atomic<uint32_t> generation = 0;  ///< Of the Lifetimes.
};

class ShaderChecks {
 public:
  /// `device` and `shader` must outlive it.
  ShaderChecks(Device& device, const spirv::Shader& shader);

  /// It takes the Origin as its context, and the slots of an Event.
  const backend::Callable& callableOf(uint32_t site) const { return probes_[site]; }
  const KnownBuffer& knownBufferOf(uint32_t site) const { return probes_[site].known; }

  const spirv::Shader& shader() const { return shader_; }
  uint32_t lanes() const { return lanes_; }
  bool checks(Check kind) const { return (shader_.checks.kinds >> static_cast<uint32_t>(kind) & 1) != 0; }
  /// Whether its dispatches need a DispatchWatch.
  bool watchesWorkgroups() const { return watchesWorkgroups_; }
  Findings& findings() const { return findings_; }
  const Lifetimes& lifetimes() const { return lifetimes_; }
  const spirv::Site& accessSite(uint32_t accessNumber) const { return *accessSites_[accessNumber]; }

  /// Counts a fault of so many invocations. `describe` is called only for the site's first.
  void report(Check kind, const spirv::Site& site, const Origin* origin, uint32_t invocations,
              FunctionRef<Witness()> describe) const;

 private:
  struct Probe : backend::Callable {
    Probe(const ShaderChecks& checks, const spirv::Site& place) : owner(checks), site(place) {}
    void run(const void* context, void* work) const noexcept override;

    const ShaderChecks& owner;
    const spirv::Site& site;
    uint32_t accessNumber = 0;
    mutable std::atomic<Occurrences*> count = nullptr;
    mutable KnownBuffer known;
  };

  void findAddresses(const Event& event, KnownBuffer& known) const;
  void print(const Event& event) const;

  const spirv::Shader& shader_;
  uint32_t lanes_;
  Findings& findings_;
  const Lifetimes& lifetimes_;
  bool watchesWorkgroups_ = false;
  std::deque<Probe> probes_;
  std::vector<const spirv::Site*> accessSites_;
  mutable std::mutex knowing_;
};

}  // namespace pumice::rast
