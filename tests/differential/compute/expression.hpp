// An expression is its GLSL text together with a function that gives its value on the host. The two are built side by
// side, so the generator always knows the right answer. All results are integers, and all are defined by Vulkan.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace differential::compute {

/// An integer type. The host holds each value in 64 bits, extended with its sign if it has one.
struct Type {
  uint32_t weight;
  const char* name;
  uint32_t bits;
  bool isSigned;

  uint32_t bytes() const { return bits / 8; }
  uint64_t wrap(uint64_t value) const {
    const uint32_t spare = 64 - bits;
    return isSigned ? static_cast<int64_t>(value << spare) >> spare : value << spare >> spare;
  }
  bool less(uint64_t a, uint64_t b) const {
    return isSigned ? static_cast<int64_t>(a) < static_cast<int64_t>(b) : a < b;
  }
  uint64_t min(uint64_t a, uint64_t b) const { return less(b, a) ? b : a; }
  uint64_t max(uint64_t a, uint64_t b) const { return less(a, b) ? b : a; }
};

inline constexpr Type kTypes[] = {
    {12, "uint", 32, false},    {3, "int", 32, true},     {2, "uint64_t", 64, false}, {1, "int64_t", 64, true},
    {1, "uint16_t", 16, false}, {1, "int16_t", 16, true}, {1, "uint8_t", 8, false},   {1, "int8_t", 8, true},
};
inline constexpr const Type& kUint = kTypes[0];

/// The elements of each region (see memory.hpp).
using Memory = std::vector<std::vector<uint64_t>>;
using Triple = std::array<uint32_t, 3>;

/// How an invocation is leaving the statements around it.
enum class Flow : uint8_t { Onwards, Continue, Break, Return };

/// The host's model of one invocation.
struct Invocation {
  Triple local{};
  Triple workgroup{};
  uint32_t localIndex = 0;
  uint32_t subgroupSize = 0;
  Flow flow = Flow::Onwards;
  std::vector<uint64_t> variables;
  Memory* memory = nullptr;
};

struct Expression {
  using Evaluate = std::function<uint64_t(const Invocation&)>;

  Expression(std::string glsl, Evaluate value) : glsl(std::move(glsl)), value(std::move(value)) {}
  /// A `uint` literal, so that indices can be written as `id * 4 + 1`.
  Expression(uint32_t number = 0);

  std::string glsl;
  Evaluate value;
};

Expression literal(const Type& type, uint64_t value);
Expression convert(Expression operand, const Type& from, const Type& to);

// Arithmetic on `uint`.
Expression operator+(Expression a, Expression b);
Expression operator-(Expression a, Expression b);
Expression operator*(Expression a, Expression b);
Expression operator/(Expression a, Expression b);
Expression operator%(Expression a, Expression b);
Expression operator&(Expression a, Expression b);
Expression operator^(Expression a, Expression b);
Expression min(Expression a, Expression b);
/// Takes `a` as signed, and clamps it between 0 and `most`.
Expression clampSigned(Expression a, uint32_t most);

/// A `uint` that is known to stay below a limit.
struct Bounded {
  Expression expression;
  uint32_t limit = 1;
};

/// The shape of a dispatch, and the ids that follow from it.
struct Grid {
  Triple size{1, 1, 1};   ///< Of a workgroup.
  Triple count{1, 1, 1};  ///< Of workgroups.

  uint32_t workgroupSize() const { return size[0] * size[1] * size[2]; }
  uint32_t workgroups() const { return count[0] * count[1] * count[2]; }
  uint32_t invocations() const { return workgroupSize() * workgroups(); }

  Bounded localId(uint32_t axis) const;
  Bounded workgroupId(uint32_t axis) const;
  Bounded globalId(uint32_t axis) const;
  Bounded localIndex() const;
  /// One number from the three ids that `id` gives. The first of `axes` runs fastest.
  Bounded linear(Bounded (Grid::*id)(uint32_t) const, Triple axes = {0, 1, 2}) const;
};

}  // namespace differential::compute
