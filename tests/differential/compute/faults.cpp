// Plants one fault in a correct program, for the shader checker to find. It may go before any statement that the
// host's model reaches, in whatever loop, branch or function that stands.
#include <regex>

#include "compute/generator.hpp"

namespace differential::compute {
namespace {

std::string markOf(size_t spot) { return fmt::format("@{}\n", spot); }

std::string store(const Region& region, const View& view, const std::string& index, const std::string& value) {
  return region.format(view.kind->store, {.view = &view, .index = {index, {}}},
                       fmt::format("{}({})", region.type->name, value));
}

/// Reads or writes just past the end of one of the program's own arrays, where no robustness defines that.
std::string pastTheEnd(const Program& program, Dice& dice) {
  // The comparison is always true, but no compiler can know.
  const auto beyond = [](uint32_t size) { return fmt::format("({}u + uint(gl_NumWorkGroups.x != 0u))", size - 1); };
  const Region& results = program.regions[0];
  std::vector<std::string> faults = {
      fmt::format("uint planted[3] = {{1, 2, 3}}; {}",
                  store(results, results.views[0], "0u", fmt::format("planted[{}]", beyond(3))))};
  for (const Region& region : program.regions) {
    for (const View& view : region.views) {
      if (region.isBound() && program.isRobust && view.kind->descriptor) continue;
      // A device address stays in its buffer as far as the guards go.
      const uint32_t size = region.isBound() && !view.kind->descriptor ? region.stride() * region.arrays : region.size;
      const std::string load = region.format(view.kind->load, {.view = &view, .index = {beyond(size), {}}});
      faults.push_back(store(results, results.views[0], "0u", load));
      if (region.isBound() && !view.isReadOnly && (view.kind->flags & ViewKind::kOnlyConstant) == 0)
        faults.push_back(store(region, view, beyond(size), "1"));
    }
  }
  return dice.pick(faults);
}

}  // namespace

Statement makeSpot(Generator& g) {
  const size_t number = g.program.spots->size();
  g.program.spots->emplace_back();
  return {markOf(number), [spots = g.program.spots, number](const Lanes& lanes) {
            Spot& spot = (*spots)[number];
            ++spot.passes;
            if (lanes.size() > 1 && !spot.oneOfSeveral) spot.oneOfSeveral = lanes[lanes.size() / 2]->localIndex;
          }};
}

Fault plantFault(const Program& program, uint32_t seed) {
  Dice dice(seed);
  std::vector<size_t> reached;
  for (size_t number = 0; number < program.spots->size(); ++number) {
    if ((*program.spots)[number].passes != 0) reached.push_back(number);
  }
  const size_t number = dice.pick(reached);
  const Region& results = program.regions[0];
  const auto keep = [&](const std::string& value) { return store(results, results.views[0], "0u", value); };
  std::vector<std::pair<std::string, std::string>> faults = {
      {"out-of-bounds", pastTheEnd(program, dice)},
      {"uninitialized", "uint planted[4]; planted[gl_LocalInvocationIndex % 4u] = 1u; " +
                            keep("planted[(gl_LocalInvocationIndex + 1u) % 4u] + 1u")},
      {"descriptor", keep("texelFetch(destroyed, 0).x")}};
  if (const std::optional<uint32_t> one = (*program.spots)[number].oneOfSeveral) {
    faults.emplace_back("race", keep("gl_LocalInvocationIndex"));
    faults.emplace_back("barrier", fmt::format("if (gl_LocalInvocationIndex != {}u) barrier();", *one));
  }
  const auto& [kind, code] = dice.pick(faults);
  // A device shows a finding once for each text of a line, so the seed makes this one differ from other cases'.
  const std::string line = fmt::format("/* {} */ {{ {} }} {}\n", seed, code, kFaultComment);
  const auto plant = [&](std::string text) {
    if (const size_t at = text.find(markOf(number)); at != std::string::npos) text.insert(at, line);
    return std::regex_replace(text, std::regex("@[0-9]+\n"), "");
  };
  return {kind, plant(program.main.glsl),
          fmt::format("layout(binding = {}) uniform usamplerBuffer destroyed;\n", program.bindings) +
              plant(program.functions)};
}

}  // namespace differential::compute
