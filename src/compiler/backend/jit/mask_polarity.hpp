// Without mask registers, a mask is a vector, and an instruction set has only some comparisons. The others
// give the opposite of what was asked, and one more instruction must turn it round. Yet logic, selects, branches and
// stores can take the opposite just as well. This finds the masks that are held *inverted*.
#pragma once

#include <vector>

#include "compiler/ir/function.hpp"

namespace pumice::backend {

class MaskPolarity {
 public:
  /// A mask, as the value that holds it or its opposite.
  struct Held {
    ir::Value value;
    bool inverted;
  };
  /// One instruction on two held values, which gives a mask or its opposite.
  struct Form {
    ir::Op op;
    ir::Value a;
    ir::Value b;
    bool inverted;
  };

  /// The instruction set's way to make a comparison.
  using Compare = Form (*)(const ir::Function& linear, ir::Value comparison);

  MaskPolarity(const ir::Function& linear, Compare compare);

  /// For a user that takes either.
  Held held(ir::Value mask) const;
  /// Whether it is a comparison of integers, one of floats that gives its opposite, or And, Or or AndNot of masks.
  bool hasForm(ir::Value value) const;
  /// Here `inverted` says that the result must still be turned round, to be what its users expect.
  Form formOf(ir::Value mask) const;

 private:
  Form cheapestForm(ir::Value mask) const;

  const ir::Function& linear_;
  Compare compare_;
  std::vector<bool> isInverted_;
};

}  // namespace pumice::backend
