// A case is a valid use of Vulkan with one right result. A family is a generator of cases.
#pragma once

#include <memory>
#include <string>

#include "dice.hpp"
#include "kit/device.hpp"
#include "results.hpp"

namespace differential {

inline constexpr std::string_view kPlantedMark = "planted: ";

class Case {
 public:
  virtual ~Case() = default;

  /// The case as a person reads it.
  virtual std::string text() const = 0;
  /// Whether it relies on robust buffer and image access, in their second and exact form.
  virtual bool isRobust() const = 0;
  /// Whether another driver must give nearly the same result.
  virtual bool isPortable() const = 0;
  /// Whether it has a fault for PUMICE_CHECK to find. Each run then writes kPlantedMark and the finding to standard
  /// error.
  virtual bool isFaulty() const { return false; }
  virtual Results run(kit::Device& device) = 0;
  /// What `run` must give on a device with subgroups of this size, found in some other way. `general` is the driver
  /// without its fast paths, for an oracle that needs one.
  virtual const Results& expected(kit::Device& general, uint32_t subgroupSize) = 0;
};

std::unique_ptr<Case> generateCompute(Dice& dice);
std::unique_ptr<Case> generateGraphics(Dice& dice);
/// A compute case with one fault planted in it.
std::unique_ptr<Case> generateFaulty(Dice& dice);

struct Family {
  const char* name;
  std::unique_ptr<Case> (*generate)(Dice&);
};

inline constexpr Family kFamilies[] = {
    {"compute", generateCompute}, {"graphics", generateGraphics}, {"faulty", generateFaulty}};

}  // namespace differential
