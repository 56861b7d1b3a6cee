// The IR's minimum, maximum and conversion to an integer treat NaN, zeros and large numbers as x86 does, and Arm needs
// three instructions for each. This finds where those cases cannot arise, as after a clamp, so that one will do.
#pragma once

#include <limits>
#include <vector>

#include "compiler/ir/function.hpp"

namespace pumice::backend {

class FloatFacts {
 public:
  explicit FloatFacts(const ir::Function& linear);

  /// Whether it is a number below 2^31. Arm converts all that is too low to INT32_MIN, as the IR does.
  bool fitsInteger(ir::Value value) const { return !facts_[value].mayBeNan && facts_[value].high < 0x1p31; }
  /// Of FMin and FMax: whether fminnm or fmaxnm gives the same. Those order -0 before +0, drop a quiet NaN on either
  /// side, and keep a signalling one.
  bool isOfNumbers(ir::Value extreme) const;
  /// Of FMin and FMax: whether to choose one operand as it is could leave a denormal that something would see.
  bool needsFlush(ir::Value extreme) const;

 private:
  struct Facts {
    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();
    bool mayBeNan = true;
    bool isComputed = false;  ///< Like a result of arithmetic, it is neither a denormal nor a signalling NaN.
  };

  Facts derive(ir::Value value) const;
  Facts deriveExtreme(ir::Value value) const;

  const ir::Function& linear_;
  std::vector<Facts> facts_;
  std::vector<bool> isReadAsBits_;
};

}  // namespace pumice::backend
