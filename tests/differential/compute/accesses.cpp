// Loads, stores and atomics that keep to each region's rule of sharing. Their indices come in the shapes that the back
// end has shortcuts for: uniform, affine, strided, clamped, wrapped and scattered.
#include <bit>
#include <utility>

#include "compute/generator.hpp"

namespace differential::compute {
namespace {

/// Takes an index that stays below `index.limit`, and gives one below `size`.
struct Confinement {
  uint32_t weight;
  Expression (*apply)(const Bounded& index, uint32_t size);
};

constexpr Confinement kConfinements[] = {
    {4, [](const Bounded& i, uint32_t size) { return i.limit <= size ? i.expression : i.expression % size; }},
    {2, [](const Bounded& i, uint32_t size) { return min(i.expression, size - 1); }},
    {2, [](const Bounded& i, uint32_t size) { return clampSigned(i.expression - 2, size - 1); }},
    {2, [](const Bounded& i, uint32_t size) { return i.expression & (std::bit_floor(size) - 1); }},
    {1, [](const Bounded& i, uint32_t size) { return (i.expression + (size - 1)) % size; }},
    {1, [](const Bounded& i, uint32_t size) { return Expression(size - 1) - min(i.expression, size - 1); }},
};

/// Makes one index from another.
struct Shape {
  uint32_t weight;
  Bounded (*apply)(Generator& g, const Bounded& index, uint32_t n, Spread spread);
};

constexpr Shape kShapes[] = {
    {4,
     [](Generator&, const Bounded& i, uint32_t n, Spread) {
       return Bounded{i.expression + n, i.limit + n};
     }},
    {4,
     [](Generator&, const Bounded& i, uint32_t n, Spread) {
       return Bounded{i.expression * n, i.limit * n};
     }},
    {1,
     [](Generator&, const Bounded& i, uint32_t n, Spread) {
       return Bounded{i.expression / n, i.limit / n + 1};
     }},
    {1,
     [](Generator&, const Bounded& i, uint32_t n, Spread) {
       return Bounded{i.expression % n, n};
     }},
    {1,
     [](Generator&, const Bounded& i, uint32_t n, Spread) {
       return Bounded{i.expression ^ n, i.limit + n};
     }},
    {3,
     [](Generator& g, const Bounded& i, uint32_t n, Spread spread) {
       const Bounded row = makeId(g, spread);
       return Bounded{i.expression + row.expression * n, i.limit + row.limit * n};
     }},
    {2,
     [](Generator& g, const Bounded& i, uint32_t /*n*/, Spread spread) {
       return Bounded{i.expression + (makeValue(g, kUint, spread) & 1023), i.limit + 1023};
     }},
};

/// An index below `size`, or with `mayStray` perhaps one a little before or well after.
Expression makeIndex(Generator& g, uint32_t size, Spread spread, bool mayStray) {
  return g.dice.part("index", [&] {
    Bounded index = makeId(g, spread);
    g.dice.list("shape", 0, 2, [&] {
      const Shape& shape = g.dice.row(kShapes);
      index = shape.apply(g, index, g.dice.pick<uint32_t>({1, 2, 3, 4, 5, 8, 16, 17}), spread);
    });
    const Confinement& confinement = g.dice.row(kConfinements);
    // glslang refuses an index that is a negative constant.
    const bool isConstant = index.expression.glsl.find("gl_") == std::string::npos;
    if (g.dice.chance(50) && mayStray) return index.expression - g.dice.below(isConstant ? 1 : 4);
    return confinement.apply(index, size);
  });
}

/// Where the present workgroup's part of a region starts, and how long it is.
Bounded partOf(const Generator& g, const Region& region) {
  const Grid& grid = g.program.grid;
  if (!region.isPerWorkgroup || region.storage == Storage::Shared) return {0, region.size};
  const uint32_t length = region.slots * grid.workgroupSize();
  return {grid.linear(&Grid::workgroupId).expression * length, length};
}

/// Anywhere in the workgroup's part, with room for `run` elements.
Location makeAnywhere(Generator& g, const Region& region, const View& view, Spread spread, uint32_t run) {
  const Bounded part = partOf(g, region);
  const uint32_t rows = region.size / region.width;
  if (g.dice.chance(region.storage == Storage::Image ? 70 : 15) && !region.isPerWorkgroup && rows != 0 && run == 1) {
    const Expression x = makeIndex(g, region.width, spread, false);
    const Expression y = makeIndex(g, rows, spread, false);
    return {.index = y * region.width + x, .coordinates = fmt::format("ivec2({}, {})", x.glsl, y.glsl)};
  }
  const bool mayStray = g.program.isRobust && !region.isPerWorkgroup && view.kind->flags & ViewKind::kBoundsChecked;
  return {.index = part.expression + makeIndex(g, part.limit - (run - 1), spread, mayStray)};
}

const View& pickView(Generator& g, const Region& region, bool writes) {
  const View& view = g.dice.pick(region.views);
  return writes && view.isReadOnly ? region.views[0] : view;
}

void chooseArray(Generator& g, const Region& region, Spread spread, Location& at) {
  if (region.arrays == 1) return;
  g.dice.part("array", [&] {
    const uint32_t form = g.dice.below(3);
    at.isArrayUniform = form != 2 || spread == Spread::Uniform;
    at.array = form == 0 ? Expression(g.dice.below(region.arrays))
                         : makeIndex(g, region.arrays, at.isArrayUniform ? Spread::Uniform : spread, false);
  });
}

/// A place that the region's rule lets this invocation reach. Unless it is an owned slot, `run` elements follow.
Location makeLocation(Generator& g, const Region& region, bool writes, Spread spread, uint32_t run = 1) {
  return g.dice.part("location", [&] {
    const View& view = pickView(g, region, writes);
    Location at;
    if (region.sharing.rule != Sharing::Own) {
      at = makeAnywhere(g, region, view, spread, run);
    } else if (g.dice.chance(region.storage == Storage::Private ? 70 : 25) && region.slots > 1) {
      at = ownSlot(g, region, makeIndex(g, region.slots, spread, false));
    } else {
      at = ownSlot(g, region, g.dice.below(region.slots));
    }
    at.view = &view;
    chooseArray(g, region, spread, at);
    return at;
  });
}

/// The first region that will do, from a random start.
template <class Predicate>
const Region* pickRegion(Generator& g, Predicate willDo) {
  const std::vector<Region>& regions = g.program.regions;
  const uint32_t start = g.dice.below(std::max<size_t>(regions.size() - 1, 1));
  for (size_t step = 0; step + 1 < regions.size(); ++step) {
    const Region& region = regions[1 + (start + step) % (regions.size() - 1)];
    if (willDo(region)) return &region;
  }
  return nullptr;
}

Expression load(const Region& region, const Location& at) {
  return {region.format(at.view->kind->load, at), [locate = region.locate(at)](const Invocation& self) {
            const uint64_t* element = locate(self);
            return element != nullptr ? *element : 0;
          }};
}

}  // namespace

Location ownSlot(const Generator& g, const Region& region, const Expression& slot) {
  Location at{.view = region.views.data(), .index = slot};
  if (region.storage == Storage::Private) return at;
  const Grid& grid = g.program.grid;
  const Sharing& sharing = region.sharing;
  const uint32_t owners = region.isPerWorkgroup ? grid.workgroupSize() : grid.invocations();
  at.index = partOf(g, region).expression +
             (sharing.isPlanar ? slot * owners + sharing.owner : sharing.owner * region.slots + slot);
  const bool isOwnPixel =
      at.index.glsl == grid.linear(&Grid::globalId).expression.glsl && region.width == grid.globalId(0).limit;
  if (isOwnPixel && grid.globalId(2).limit == 1) at.coordinates = "ivec2(gl_GlobalInvocationID.xy)";
  return at;
}

Statement store(const Region& region, const Location& at, Expression value) {
  return {region.format(at.view->kind->store, at, value.glsl) + "\n",
          [locate = region.locate(at), value = std::move(value.value)](const Lanes& lanes) {
            for (const Invocation* self : lanes) {
              if (uint64_t* element = locate(*self)) *element = value(*self);
            }
          }};
}

std::optional<Expression> makeLoad(Generator& g, const Type& type, Spread spread) {
  const Region* region = pickRegion(g, [&](const Region& candidate) {
    return candidate.mayLoad() && (spread == Spread::Varying || candidate.sharing.rule == Sharing::Read);
  });
  if (region == nullptr) return std::nullopt;
  return convert(load(*region, makeLocation(g, *region, false, spread)), *region->type, type);
}

// Accesses to neighbours, as of a vector or a struct, are what the back end merges.
std::optional<Statement> makeNeighbourLoads(Generator& g) {
  const Region* region = pickRegion(g, [](const Region& candidate) { return candidate.mayLoad(); });
  if (region == nullptr) return std::nullopt;
  const bool owns = region->sharing.rule == Sharing::Own;
  const uint32_t run = std::min(g.dice.between(1, 6), owns ? region->slots : partOf(g, *region).limit);
  Location at = makeLocation(g, *region, false, Spread::Varying, run);
  at.coordinates.clear();
  const Expression first = at.index;
  Expression sum;
  for (uint32_t i = 0; i < run; ++i) {
    at.index = owns ? ownSlot(g, *region, i).index : first + i;
    sum = sum * 3 + convert(load(*region, at), *region->type, kUint);
  }
  return declare(g, g.newVariable(kUint), sum);
}

std::optional<Statement> makeStore(Generator& g) {
  const Region* region = pickRegion(g, [](const Region& candidate) { return candidate.sharing.rule == Sharing::Own; });
  if (region == nullptr) return std::nullopt;
  Location at = makeLocation(g, *region, true, Spread::Varying);
  if (!g.dice.chance(25)) return store(*region, at, makeValue(g, *region->type));
  at.coordinates.clear();
  std::vector<Statement> neighbours;
  g.dice.list("neighbour", 1, std::min(region->slots, 5U), [&] {
    at.index = ownSlot(g, *region, neighbours.size()).index;
    neighbours.push_back(store(*region, at, makeValue(g, *region->type)));
  });
  return sequence(std::move(neighbours));
}

std::optional<Statement> makeAtomic(Generator& g) {
  const bool mayOwn = g.dice.chance(30);
  const Region* region = pickRegion(g, [&](const Region& candidate) {
    const Sharing::Rule rule = candidate.sharing.rule;
    return rule == Sharing::Accumulate || (mayOwn && rule == Sharing::Own && candidate.hasAtomics());
  });
  if (region == nullptr) return std::nullopt;
  const Type& type = *region->type;
  const bool owns = region->sharing.rule == Sharing::Own;
  const Atomic& atomic = owns ? pickAtomic(g.dice) : *region->sharing.atomic;
  const Location at = makeLocation(g, *region, true, Spread::Varying);
  const Expression operand = makeValue(g, type);
  const std::string arguments = fmt::format(fmt::runtime(atomic.comparand), type.name) + operand.glsl;
  const Expression call(region->format(at.view->kind->atomic, at, arguments, atomic.name),
                        [&type, &atomic, locate = region->locate(at), operand](const Invocation& self) -> uint64_t {
                          uint64_t* element = locate(self);
                          if (element == nullptr) return 0;
                          return std::exchange(*element, type.wrap(atomic.apply(*element, operand.value(self), type)));
                        });
  // What an atomic returns is undefined out of bounds, and depends on the order where others take part.
  if (owns && !region->isCutShort) return declare(g, g.newVariable(type), call);
  return Statement{call.glsl + ";\n", [call](const Lanes& lanes) {
                     for (const Invocation* self : lanes) call.value(*self);
                   }};
}

}  // namespace differential::compute
