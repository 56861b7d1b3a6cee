// Subgroup operations. The model relies on two things that Pumice promises and Vulkan leaves open: a subgroup is a run
// of consecutive local indices, and it reconverges at each merge block.
#include <algorithm>
#include <bit>

#include "compute/generator.hpp"

namespace differential::compute {
namespace {

/// What one invocation sees of its subgroup.
struct Subgroup {
  const Type& type;
  uint32_t active = 0;  ///< A bit for each lane.
  std::array<uint64_t, 32> values{};
  uint32_t lane = 0;

  uint32_t before() const { return (1U << lane) - 1; }
  uint64_t from(uint32_t other) const { return (active >> other & 1) != 0 ? values[other] : 0; }

  template <class Combine>
  uint64_t reduce(uint64_t identity, Combine combine, uint32_t among = UINT32_MAX) const {
    uint64_t result = identity;
    for (uint32_t left = active & among; left != 0; left &= left - 1) {
      result = combine(result, values[std::countr_zero(left)]);
    }
    return result;
  }
  uint64_t extreme(uint64_t (Type::*choose)(uint64_t, uint64_t) const, uint32_t among = UINT32_MAX) const {
    const auto combine = [&](uint64_t a, uint64_t b) { return (type.*choose)(a, b); };
    return reduce(values[lane], combine, among);
  }
  uint32_t odd() const {
    uint32_t ballot = 0;
    for (uint32_t other = 0; other < values.size(); ++other) ballot |= (from(other) & 1) << other;
    return ballot;
  }
};

struct SubgroupOperation {
  uint32_t weight;
  const char* pattern;  ///< With the operand {a} of type {T}, and {odd} for whether that is odd.
  uint64_t (*apply)(const Subgroup&);
};

#define RESULT(value) [](const Subgroup& s) -> uint64_t { return value; }
// The value of an inactive lane is undefined, so zero takes its place.
#define IF_ACTIVE(lane, value) "mix({T}(0), " value ", subgroupBallotBitExtract(subgroupBallot(true), " lane "))"
constexpr SubgroupOperation kOperations[] = {
    {3, "subgroupAdd({a})", RESULT(s.reduce(0, std::plus()))},
    {1, "subgroupMul({a})", RESULT(s.reduce(1, std::multiplies()))},
    {1, "subgroupXor({a})", RESULT(s.reduce(0, std::bit_xor()))},
    {1, "subgroupAnd({a})", RESULT(s.reduce(UINT64_MAX, std::bit_and()))},
    {1, "subgroupMin({a})", RESULT(s.extreme(&Type::min))},
    {1, "subgroupMax({a})", RESULT(s.extreme(&Type::max))},
    {2, "subgroupInclusiveAdd({a})", RESULT(s.reduce(s.values[s.lane], std::plus(), s.before()))},
    {1, "subgroupInclusiveMax({a})", RESULT(s.extreme(&Type::max, s.before()))},
    {2, "subgroupExclusiveAdd({a})", RESULT(s.reduce(0, std::plus(), s.before()))},
    {1, "subgroupExclusiveOr({a})", RESULT(s.reduce(0, std::bit_or(), s.before()))},
    {1, "subgroupClusteredAdd({a}, 4)", RESULT(s.reduce(0, std::plus(), 15U << (s.lane & ~3U)))},
    {2, "subgroupBroadcastFirst({a})", RESULT(s.values[std::countr_zero(s.active)])},
    {1, "{T}(subgroupElect())", RESULT((s.active & s.before()) == 0)},
    {1, "{T}(subgroupAny({odd}))", RESULT(s.odd() != 0)},
    {1, "{T}(subgroupAll({odd}))", RESULT(s.odd() == s.active)},
    {1, "{T}(subgroupAllEqual({a}))", RESULT(s.extreme(&Type::min) == s.extreme(&Type::max))},
    {2, "{T}(subgroupBallot({odd}).x)", RESULT(s.odd())},
    {1, "{T}(subgroupBallotExclusiveBitCount(subgroupBallot({odd})))", RESULT(std::popcount(s.odd() & s.before()))},
    {1, "{T}(gl_SubgroupInvocationID)", RESULT(s.lane)},
    {1, IF_ACTIVE("2u", "subgroupBroadcast({a}, 2u)"), RESULT(s.from(2))},
    {1, IF_ACTIVE("gl_SubgroupInvocationID ^ 5u", "subgroupShuffleXor({a}, 5u)"), RESULT(s.from(s.lane ^ 5))},
    {1, IF_ACTIVE("gl_SubgroupInvocationID / 3u", "subgroupShuffle({a}, gl_SubgroupInvocationID / 3u)"),
     RESULT(s.from(s.lane / 3))},
    {1, IF_ACTIVE("gl_SubgroupInvocationID ^ 3u", "subgroupQuadSwapDiagonal({a})"), RESULT(s.from(s.lane ^ 3))},
};
#undef IF_ACTIVE
#undef RESULT

}  // namespace

std::optional<Statement> makeSubgroupOperation(Generator& g) {
  if (!g.scope.mayUseSubgroups) return std::nullopt;
  g.program.usesSubgroups = true;
  const SubgroupOperation& operation = g.dice.row(kOperations);
  const Type& type = g.dice.row(kTypes);
  const Expression operand = makeValue(g, type);
  const Variable result = g.newVariable(type);
  g.scope.variables.push_back(result);
  const std::string call =
      fmt::format(fmt::runtime(operation.pattern), fmt::arg("a", operand.glsl), fmt::arg("T", type.name),
                  fmt::arg("odd", fmt::format("(uint({}) & 1u) != 0u", operand.glsl)));
  const auto run = [&operation, &type, operand, result](const Lanes& lanes) {
    for (auto first = lanes.begin(); first != lanes.end();) {
      const uint32_t size = (*first)->subgroupSize;
      const uint32_t id = (*first)->localIndex / size;
      const auto end = std::find_if(first, lanes.end(), [&](auto* other) { return other->localIndex / size != id; });
      Subgroup subgroup{type};
      for (auto member = first; member != end; ++member) {
        subgroup.active |= 1U << (*member)->localIndex % size;
        subgroup.values.at((*member)->localIndex % size) = operand.value(**member);
      }
      for (; first != end; ++first) {
        subgroup.lane = (*first)->localIndex % size;
        (*first)->variables[result.number] = type.wrap(operation.apply(subgroup));
      }
    }
  };
  return Statement{fmt::format("{} {} = {};\n", type.name, result.name(), call), run};
}

}  // namespace differential::compute
