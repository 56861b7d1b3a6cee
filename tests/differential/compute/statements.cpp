// Random statements: variables, control flow, functions and barriers. To add a kind, add a function and a row to
// kForms.
#include <algorithm>
#include <utility>

#include "compute/generator.hpp"

namespace differential::compute {
namespace {

constexpr uint32_t kMaxDepth = 3;
constexpr uint32_t kMaxIterations = 40;

using Made = std::optional<Statement>;

template <class Predicate>
Lanes those(const Lanes& lanes, Predicate predicate) {
  Lanes chosen;
  std::ranges::copy_if(lanes, std::back_inserter(chosen), [&](const Invocation* self) { return predicate(*self); });
  return chosen;
}

bool goesOn(const Invocation& self) { return self.flow == Flow::Onwards; }

/// Those that left in this way have arrived.
void land(const Lanes& lanes, Flow flow) {
  for (Invocation* self : lanes) self->flow = self->flow == flow ? Flow::Onwards : self->flow;
}

Statement assign(std::string glsl, const Variable& variable, Expression::Evaluate value) {
  return {std::move(glsl), [number = variable.number, value = std::move(value)](const Lanes& lanes) {
            for (Invocation* self : lanes) self->variables[number] = value(*self);
          }};
}

/// Only the memory that is divided among workgroups needs a fence.
Statement barrier(const Generator& g) {
  const auto divides = [&](Storage storage) {
    return std::ranges::any_of(g.program.regions,
                               [&](const Region& r) { return r.isPerWorkgroup && r.storage == storage; });
  };
  return {fmt::format("{}{}barrier();\n", divides(Storage::Buffer) ? "memoryBarrierBuffer(); " : "",
                      divides(Storage::Image) ? "memoryBarrierImage(); " : ""),
          [](const Lanes& /*lanes*/) {}};
}

/// The scope of a construct's body. It keeps the workgroup together only if the construct is `uniform`.
Scope innerScope(const Generator& g, bool isUniform) {
  Scope inner = g.scope;
  ++inner.depth;
  if (inner.isTogether && !isUniform) {
    inner.isTogether = false;
    inner.phaseAfterLoop = inner.phaseAfterReturn = std::nullopt;
  }
  return inner;
}

/// The code after a body expects the rules of sharing from before it, so a body that changes them ends with a barrier.
/// `last` comes after that, but still sees the body's variables.
Statement makeBody(Generator& g, Scope inner, const std::function<Statement()>& last = nullptr) {
  const uint32_t phase = g.phase;
  std::vector<Sharing> rules;
  rules.reserve(g.program.regions.size());
  for (const Region& region : g.program.regions) rules.push_back(region.sharing);
  std::swap(g.scope, inner);
  std::vector<Statement> parts = {makeStatements(g, 1, 4)};
  if (g.phase != phase) parts.push_back(barrier(g));
  g.phase = phase;
  for (Region& region : g.program.regions) region.sharing = rules[region.number];
  if (last) parts.push_back(last());
  std::swap(g.scope, inner);
  return sequence(std::move(parts));
}

Spread pickSpread(Generator& g) {
  return g.dice.chance(g.scope.isTogether ? 60 : 30) ? Spread::Uniform : Spread::Varying;
}

const Variable* pickAssignable(Generator& g) {
  if (g.scope.variables.empty()) return nullptr;
  const Variable& variable = g.dice.pick(g.scope.variables);
  return variable.isUniform || variable.limit != 0 ? nullptr : &variable;
}

Made makeAssignment(Generator& g) {
  const Variable* variable = pickAssignable(g);
  if (variable == nullptr) return std::nullopt;
  // Adding keeps the earlier values in sight.
  const bool adds = g.dice.chance(70);
  Expression value = makeValue(g, *variable->type);
  return assign(fmt::format("{} {}= {};\n", variable->name(), adds ? "+" : "", value.glsl), *variable,
                [adds, target = *variable, value = std::move(value.value)](const Invocation& self) {
                  return target.type->wrap((adds ? self.variables[target.number] : 0) + value(self));
                });
}

Statement branch(const Expression& condition, const Statement& then, const Statement& otherwise = sequence({})) {
  return {fmt::format("if ({}) {{\n{}{}{}}}\n", condition.glsl, then.glsl, otherwise.glsl.empty() ? "" : "} else {\n",
                      otherwise.glsl),
          [condition = condition.value, then = then.run, otherwise = otherwise.run](const Lanes& lanes) {
            std::array<Lanes, 2> sides;
            for (Invocation* self : lanes) sides[condition(*self) != 0].push_back(self);
            then(sides[1]);
            otherwise(sides[0]);
          }};
}

Made makeIf(Generator& g) {
  const Spread spread = pickSpread(g);
  const Expression condition = makeCondition(g, spread);
  const Scope inner = innerScope(g, spread == Spread::Uniform);
  const Statement then = makeBody(g, inner);
  return g.dice.chance(40) ? branch(condition, then, makeBody(g, inner)) : branch(condition, then);
}

Made makeSwitch(Generator& g) {
  const Expression selector = makeValue(g, kUint, pickSpread(g)) % 4;
  Scope inner = innerScope(g, false);
  // `break` would mean the switch, and it is open whether lanes that fall through meet those that start there.
  inner.phaseAfterLoop = std::nullopt;
  inner.mayUseSubgroups = false;
  std::string glsl;
  std::vector<std::pair<Statement, bool>> cases;
  g.dice.list("case", 1, 3, [&] {
    const bool falls = g.dice.chance(30);
    const Statement body = makeBody(g, inner);
    glsl += fmt::format("case {}u: {{\n{}{}}}\n", cases.size(), body.glsl, falls ? "" : "break;\n");
    cases.emplace_back(body, falls);
  });
  return Statement{fmt::format("switch ({}) {{\n{}}}\n", selector.glsl, glsl), [selector, cases](const Lanes& lanes) {
                     std::array<Lanes, 4> entering;
                     for (Invocation* self : lanes) entering[selector.value(*self)].push_back(self);
                     for (size_t i = 0; i < cases.size(); ++i) {
                       cases[i].first.run(entering[i]);
                       if (!cases[i].second) continue;
                       std::ranges::copy(those(entering[i], goesOn), std::back_inserter(entering[i + 1]));
                     }
                   }};
}

Made makeLoop(Generator& g) {
  const uint32_t most = std::min(g.dice.pick<uint32_t>({1, 2, 3, 4, 7, 18}), kMaxIterations / g.scope.iterations);
  const bool isFixed = !g.dice.chance(60);
  const Spread spread = isFixed ? Spread::Uniform : pickSpread(g);
  const Expression count = isFixed ? most : makeValue(g, kUint, spread) % (most + 1);
  const Variable end = g.newVariable(kUint);
  Variable counter = g.newVariable(kUint);
  counter.isUniform = spread == Spread::Uniform;
  counter.limit = most;
  // Even a uniform loop may let its invocations leave one by one, and then has no barrier.
  Scope inner = innerScope(g, !g.dice.chance(25) && counter.isUniform);
  inner.variables.push_back(counter);
  inner.iterations *= most;
  inner.phaseAfterLoop = g.phase;
  const Statement body = makeBody(g, inner);
  // spirv-opt loses NonUniform decorations when it unrolls, which would leave the shader invalid.
  const char* hint = g.dice.pick({"", "", "[[dont_unroll]] ", g.program.isOptimised ? "" : "[[unroll]] "});
  return Statement{fmt::format("{0}for (uint {1} = 0u, {2} = {3}; {1} < {2}; ++{1}) {{\n{4}}}\n", hint, counter.name(),
                               end.name(), count.glsl, body.glsl),
                   [=, start = assign("", end, count.value).run](const Lanes& lanes) {
                     start(lanes);
                     for (uint32_t i = 0; i < most; ++i) {
                       const Lanes inside = those(lanes, [&](const Invocation& self) {
                         return goesOn(self) && i < self.variables[end.number];
                       });
                       for (Invocation* self : inside) self->variables[counter.number] = i;
                       body.run(inside);
                       land(inside, Flow::Continue);
                     }
                     land(lanes, Flow::Break);
                   }};
}

Statement leave(std::string glsl, Flow flow) {
  return {std::move(glsl), [flow](const Lanes& lanes) {
            for (Invocation* self : lanes) self->flow = flow;
          }};
}

Statement makeReturn(Generator& g) {
  if (!g.scope.returned) return leave("return;\n", Flow::Return);
  const Variable result = *g.scope.returned;
  const Expression value = makeValue(g, *result.type);
  return sequence({assign("", result, value.value), leave(fmt::format("return {};\n", value.glsl), Flow::Return)});
}

Made makeExit(Generator& g) {
  Scope& scope = g.scope;
  const Flow flow = scope.phaseAfterLoop ? g.dice.pick({Flow::Break, Flow::Continue, Flow::Return}) : Flow::Return;
  const std::optional<uint32_t> phaseAfter = flow == Flow::Return ? scope.phaseAfterReturn : scope.phaseAfterLoop;
  if (!phaseAfter) return std::nullopt;
  // Main itself owes no closing barrier, so there the workgroup may part for good.
  if (scope.depth == 0 && g.dice.chance(50)) scope.isTogether = false;
  const Expression condition = makeCondition(g, scope.isTogether ? Spread::Uniform : pickSpread(g));
  const bool changesPhase = scope.isTogether && g.phase != *phaseAfter;
  // A returned value would be computed after that barrier, but by the rules from before it.
  if (changesPhase && flow == Flow::Return && scope.returned) return std::nullopt;
  const Statement exit =
      flow == Flow::Return ? makeReturn(g) : leave(flow == Flow::Break ? "break;\n" : "continue;\n", flow);
  return branch(condition, changesPhase ? sequence({barrier(g), exit}) : exit);
}

/// A new function with one parameter by value and one by reference, and one or two calls of it.
Made makeCalls(Generator& g) {
  const Variable* assignable = pickAssignable(g);
  if (assignable == nullptr) return std::nullopt;
  const Variable passed = *assignable;
  const Variable byValue = g.newVariable(g.dice.row(kTypes));
  const Variable byReference = g.newVariable(*passed.type);
  const Variable result = g.newVariable(g.dice.row(kTypes));
  Scope inner = innerScope(g, g.dice.chance(50));
  inner.variables = {byValue, byReference};
  inner.phaseAfterLoop = std::nullopt;
  inner.phaseAfterReturn = g.phase;
  inner.returned = result;
  const Statement body = makeBody(g, inner, [&] { return makeReturn(g); });
  g.program.functions +=
      fmt::format("{} f{}({} {}, inout {} {}) {{\n{}}}\n", result.type->name, result.number, byValue.type->name,
                  byValue.name(), passed.type->name, byReference.name(), body.glsl);
  std::vector<Statement> steps;
  g.dice.list("call", 1, 2, [&] {
    const Expression argument = makeValue(g, *byValue.type);
    steps.push_back(assign("", byValue, argument.value));
    steps.push_back(assign("", byReference, passed.read().value));
    steps.push_back({"", [run = body.run](const Lanes& lanes) {
                       run(lanes);
                       land(lanes, Flow::Return);
                     }});
    steps.push_back(assign("", passed, byReference.read().value));
    const std::string call = fmt::format("f{}({}, {})", result.number, argument.glsl, passed.name());
    steps.push_back(declare(g, g.newVariable(*result.type), {call, result.read().value}));
  });
  return sequence(std::move(steps));
}

Made makeBarrier(Generator& g) {
  if (!g.scope.isTogether) return std::nullopt;
  g.phase = ++g.phases;
  for (Region& region : g.program.regions) {
    if (region.isPerWorkgroup) region.sharing = makeSharing(g, region);
  }
  return barrier(g);
}

struct Form {
  uint32_t weight;
  bool nests;
  Made (*make)(Generator&);
};

constexpr Form kForms[] = {
    {3, false, [](Generator& g) -> Made { return makeDeclaration(g); }},
    {6, false, makeAssignment},
    {8, false, makeStore},
    {3, false, makeNeighbourLoads},
    {4, false, makeAtomic},
    {6, false, makeBarrier},
    {2, false, makeExit},
    {3, true, makeIf},
    {3, true, makeLoop},
    {1, true, makeSwitch},
    {1, true, makeCalls},
    {3, false, makeSubgroupOperation},
};

}  // namespace

Statement sequence(std::vector<Statement> statements) {
  std::string glsl;
  for (Statement& statement : statements) glsl += std::exchange(statement.glsl, {});
  return {glsl, [statements = std::move(statements)](const Lanes& lanes) {
            Lanes left = lanes;
            for (const Statement& statement : statements) {
              if (left.empty()) return;
              statement.run(left);
              std::erase_if(left, [](const Invocation* self) { return !goesOn(*self); });
            }
          }};
}

Statement declare(Generator& g, const Variable& variable, Expression value) {
  g.scope.variables.push_back(variable);
  return assign(fmt::format("{} {} = {};\n", variable.type->name, variable.name(), value.glsl), variable,
                std::move(value.value));
}

Statement makeDeclaration(Generator& g) {
  Variable variable = g.newVariable(g.dice.row(kTypes));
  variable.isUniform = g.dice.chance(15);
  return declare(g, variable, makeValue(g, *variable.type, variable.isUniform ? Spread::Uniform : Spread::Varying));
}

Statement makeStatements(Generator& g, uint32_t least, uint32_t most) {
  std::vector<Statement> statements;
  g.dice.list("statement", least, most, [&] {
    if (g.program.spots) statements.push_back(makeSpot(g));
    const Form& form = g.dice.row(kForms);
    Made made = !form.nests || g.scope.depth < kMaxDepth ? form.make(g) : std::nullopt;
    if (!made) made = makeAssignment(g);
    statements.push_back(made ? std::move(*made) : makeDeclaration(g));
  });
  return sequence(std::move(statements));
}

}  // namespace differential::compute
