// Finds how each value differs between lanes, and which constructs the lanes may leave at different times.
// It is a divergence analysis that also tracks strides, since those decide how memory is reached.
#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/function.hpp"

namespace pumice::backend {

/// Lane l of a value is `base(l / group) + pattern[l]`: one unknown for each aligned group of lanes, and
/// differences within it that are known at compile time. A group of 1 says nothing. `i + lane` has one group and
/// the pattern 0 1 2 ...; `pitch * (lane / 4) + lane % 4` has groups of four.
///
/// A shape holds in every lane, active or not. So any lane of a group gives its base, but only an active lane
/// promises that an address is valid.
struct Shape {
  uint8_t group = 0;      ///< 0 for a variable that nothing has set yet.
  uint8_t zeros = 0;      ///< If the group is all lanes: how many low bits of the base are zero.
  bool known = false;     ///< The group is all lanes, and the base is `base`.
  bool inVector = false;  ///< Though uniform, it comes from or goes through the vector unit.
  uint32_t pattern = 0;   ///< An index for LaneAnalysis::pattern; 0 is all zeros.
  uint32_t base = 0;

  bool operator==(const Shape&) const = default;
};

class LaneAnalysis {
 public:
  /// A guess takes it that no clamp bites and that nothing wraps within a vector. It must be tested before use.
  enum class Mode : uint8_t { Prove, Guess };

  /// `function` is in SSA form.
  LaneAnalysis(const ir::Function& function, uint32_t lanes, Mode mode = Mode::Prove);

  const Shape& operator[](ir::Value value) const { return shapes_[value]; }
  const ir::Pattern& pattern(uint32_t index) const { return patterns_[index].values; }
  /// Whether one scalar, with the pattern, gives every lane.
  bool hasScalarBase(ir::Value value) const { return shapes_[value].group == lanes_; }
  bool isUniform(ir::Value value) const { return isUniform(shapes_[value]); }
  /// The lanes of a value whose shape is known.
  ir::Pattern knownLanes(const Shape& shape) const;

  /// Of an If or Block: the lanes may take different paths to its End. Of a Var: it is a phi at such an End.
  bool isDivergent(ir::Value value) const { return control_[value].divergent; }
  /// Whether some lanes may leave the construct for one further out while others go on to its End.
  bool losesLanes(ir::Value opener) const { return control_[opener].losesLanes; }
  /// Whether it is a Var that gets the result of arithmetic on doubles, and is set without a mask. It stays zipped.
  bool isZipped(ir::Value var) const { return control_[var].holdsDouble && !control_[var].divergent; }

 private:
  struct Control {
    bool divergent = false;
    bool losesLanes = false;
    bool holdsDouble = false;
  };
  struct PatternInfo {
    ir::Pattern values;
    uint32_t bits;      ///< All lanes ORed.
    uint8_t flatGroup;  ///< The largest group within which the lanes are equal.
  };

  bool sweep();
  bool visitBreak(ir::Value value, std::span<const ir::Value> constructs, ir::Value& lastDirectBreak);
  Shape transfer(ir::Value value);
  std::optional<Shape> transferAffine(ir::Op op, const Shape& a, const Shape& b);
  std::optional<Shape> transferBitwise(ir::Op op, const Shape& a, const Shape& b);
  bool liesBetweenMultiples(const Shape& value, const Shape& bound) const;
  std::optional<Shape> guess(ir::Value value);
  Shape evaluateLanes(ir::Value value);
  Shape transferOpaque(ir::Value value) const;
  Shape meet(const Shape& a, const Shape& b);
  Shape make(uint32_t group, uint32_t zeros, ir::Pattern values);
  Shape constant(uint32_t bits) const;
  Shape uniform(uint32_t zeros = 0) const { return {.group = lanes_, .zeros = static_cast<uint8_t>(zeros)}; }
  bool isUniform(const Shape& shape) const { return shape.group == lanes_ && shape.pattern == 0; }
  uint8_t flatGroup(const Shape& shape) const { return std::min(shape.group, patterns_[shape.pattern].flatGroup); }

  const ir::Function& function_;
  uint8_t lanes_;
  bool guesses_;
  std::vector<Shape> shapes_;
  std::vector<Control> control_;
  std::vector<PatternInfo> patterns_;
  Shape laneIds_;
};

}  // namespace pumice::backend
