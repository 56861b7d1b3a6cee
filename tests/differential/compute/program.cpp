// The outline of a random program: the shapes of its workgroups and its dispatch, and the start and end of main.
#include <algorithm>

#include "compute/generator.hpp"

namespace differential::compute {
namespace {

constexpr Triple kWorkgroupShapes[] = {
    // Less than a vector, which the driver packs together.
    {1, 1, 1},
    {1, 1, 1},
    {2, 1, 1},
    {1, 2, 1},
    {2, 2, 1},
    {3, 1, 1},
    {4, 1, 1},
    {1, 1, 3},
    {2, 2, 2},
    {1, 4, 1},
    // Odd.
    {7, 1, 1},
    {5, 3, 1},
    {3, 3, 3},
    {17, 1, 1},
    {33, 2, 1},
    {6, 5, 2},
    {100, 1, 1},
    // The usual ones.
    {8, 1, 1},
    {16, 1, 1},
    {32, 1, 1},
    {64, 1, 1},
    {256, 1, 1},
    {4, 4, 1},
    {8, 8, 1},
    {16, 16, 1},
    {32, 4, 1},
    {4, 4, 4},
    // Tall and deep.
    {1, 16, 1},
    {1, 64, 1},
    {2, 32, 1},
    {1, 1, 64},
    // The largest.
    {1024, 1, 1},
    {32, 32, 1},
    {1, 1024, 1},
    {8, 8, 16}};

Grid makeGrid(Dice& dice) {
  Grid grid{.size = dice.pick(kWorkgroupShapes)};
  if (dice.chance(10)) grid.size = {dice.between(1, 20), dice.between(1, 9), dice.between(1, 3)};
  // Most dispatches are small, to be quick. Some shortcuts start only at thousands of invocations.
  const bool isLarge = dice.chance(8);
  uint32_t room = std::max((isLarge ? 9000 : 500) / grid.workgroupSize(), 2U);
  const uint32_t first = dice.pick<uint32_t>({0, 0, 0, 1, 1, 2});
  const uint32_t axes = dice.between(1, 3);
  for (uint32_t i = 0; i < axes; ++i) {
    const bool fills = isLarge && i + 1 == axes;
    const uint32_t count = dice.between(fills ? (room + 1) / 2 : 1, fills ? room : std::min(room, i == 0 ? 40U : 9U));
    grid.count[(first + i) % 3] = count;
    room /= count;
  }
  return grid;
}

/// Shared and private memory start undefined.
Statement fillOwnSlots(const Generator& g, const Region& region) {
  const Expression id = g.program.grid.linear(&Grid::globalId).expression;
  std::vector<Statement> stores;
  for (uint32_t slot = 0; slot < region.slots; ++slot) {
    stores.push_back(store(region, ownSlot(g, region, slot), convert(id * (slot + 1) + slot, kUint, *region.type)));
  }
  return sequence(std::move(stores));
}

/// Each of main's variables goes into one of the invocation's slots of the first region.
Statement storeResults(const Generator& g) {
  const Region& results = g.program.regions[0];
  const std::vector<Variable>& variables = g.scope.variables;
  std::vector<Statement> stores;
  for (uint32_t slot = 0; slot < results.slots && slot < variables.size(); ++slot) {
    Expression sum;
    for (size_t i = slot; i < variables.size(); i += results.slots) {
      const Variable& variable = variables[i];
      sum = sum * 31 + convert(variable.read(), *variable.type, kUint);
      if (variable.type->bits < 64) continue;
      sum = sum + Expression(fmt::format("uint({} >> 32)", variable.name()),
                             [read = variable.read().value](const Invocation& self) { return read(self) >> 32; });
    }
    stores.push_back(store(results, ownSlot(g, results, slot), sum));
  }
  return sequence(std::move(stores));
}

}  // namespace

Program generateProgram(Dice& dice, bool hasSpots) {
  Generator g{dice};
  Program& program = g.program;
  if (hasSpots) program.spots = std::make_shared<std::vector<Spot>>();
  program.isOptimised = dice.chance(25);
  program.isRobust = dice.chance(30);
  program.launch = dice.pick({Launch::Direct, Launch::Direct, Launch::Direct, Launch::Indirect, Launch::InTwoHalves});
  g.scope.isTogether = dice.chance(45);
  g.scope.mayUseSubgroups = dice.chance(35);
  g.scope.phaseAfterReturn = g.phase;
  for (uint32_t& word : program.push.word) word = dice.below(dice.chance(30) ? UINT32_MAX : 20);
  program.specialized = dice.below(20);
  program.grid = dice.part("grid", [&] { return makeGrid(dice); });
  dice.part("results", [&] { addResultRegion(g); });
  dice.list("region", 1, dice.chance(50) ? kMaxRegions - 1 : 2, [&] { addRegion(g); });

  std::vector<Statement> main;
  for (const Region& region : program.regions) {
    if (region.storage == Storage::Shared || region.storage == Storage::Private)
      main.push_back(fillOwnSlots(g, region));
  }
  dice.list("variable", 0, 2, [&] { main.push_back(makeDeclaration(g)); });
  main.push_back(makeStatements(g, 1, 12));
  main.push_back(storeResults(g));
  program.main = sequence(std::move(main));
  return std::move(g.program);
}

}  // namespace differential::compute
