// Random regions, their views and their rules of sharing. To add a way of reaching memory, add a row of ViewKind.
#include <numeric>
#include <span>

#include "compute/generator.hpp"

namespace differential::compute {
namespace {

constexpr uint8_t kChecked = ViewKind::kBoundsChecked;
constexpr const char* kReference =
    "layout(buffer_reference, buffer_reference_align = {bytes}) {qualifiers}buffer R{name} {{ {T} v[]; }};";

constexpr ViewKind kBufferViews[] = {
    {8, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kChecked,
     "layout(binding = {binding}) {qualifiers}buffer B{name} {{ {T} v[]; }} {name}{arrays};",
     "{name}{array}.v[{index}]"},
    {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0,
     "layout(binding = {binding}) {qualifiers}buffer B{name} {{ {T} v[{size}]; }} {name}{arrays};",
     "{name}{array}.v[int({index})]"},
    {2, std::nullopt, 0, kReference, "R{name}({address}).v[{index}]"},
    {1, std::nullopt, 0, kReference, "R{name}({address} + uint64_t({index}) * {bytes}ul).v[0]"},
    {1, std::nullopt, 0, kReference,
     "R{name}({address} - 0x180000000ul + uint64_t(push.far) + uint64_t(push.far + {index} * {bytes}u)).v[0]"},
    {2, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, ViewKind::kOnlyConstant,
     "layout(binding = {binding}, std430) uniform B{name} {{ {T} v[{size}]; }} {name}{arrays};",
     "{name}{array}.v[{index}]"},
    {2, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, ViewKind::kOnlyConstant | ViewKind::kTexels | kChecked,
     "layout(binding = {binding}) uniform {sign}samplerBuffer {name}{arrays};",
     "{T}(texelFetch({name}{array}, int({index})).x)"},
};

constexpr ViewKind kImageViews[] = {
    {2, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, kChecked,
     "layout(binding = {binding}, {format}) {qualifiers}uniform {sign}image2D {name}{arrays};",
     "{T}(imageLoad({name}{array}, {coordinates}).x)", "imageStore({name}{array}, {coordinates}, {sign}vec4({value}));",
     "imageAtomic{operation}({name}{array}, {coordinates}, {value})"},
    {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, ViewKind::kOnlyConstant | kChecked,
     "layout(binding = {binding}) uniform {sign}sampler2D {name}{arrays};",
     "{T}(texelFetch({name}{array}, {coordinates}, 0).x)"},
};

constexpr ViewKind kSharedView = {1, std::nullopt, 0, "shared {T} {name}[{size}];", "{name}[{index}]"};
constexpr ViewKind kPrivateView = {1, std::nullopt, 0, "{T} {name}[{size}];", "{name}[{index}]"};

#define RESULT(value) \
  []([[maybe_unused]] uint64_t a, uint64_t b, [[maybe_unused]] const Type& type) -> uint64_t { return value; }
constexpr Atomic kAtomics[] = {
    {8, "Add", true, RESULT(a + b)},          {1, "Min", true, RESULT(type.min(a, b))},
    {1, "Max", true, RESULT(type.max(a, b))}, {1, "And", true, RESULT(a& b)},
    {1, "Or", true, RESULT(a | b)},           {1, "Xor", true, RESULT(a ^ b)},
    {1, "Exchange", false, RESULT(b)},        {1, "CompSwap", false, RESULT(a == 1 ? b : a), "{}(1), "},
};
#undef RESULT

/// What every device offers.
constexpr uint32_t kMaxSharedBytes = 16384;
constexpr uint32_t kMaxUniformBytes = 16384;
constexpr uint32_t kMaxImageSide = 4096;

uint32_t sharedBytesOf(const Program& program) {
  uint32_t bytes = 0;
  for (const Region& region : program.regions) {
    if (region.storage == Storage::Shared) bytes += region.size * region.type->bytes() + 8;
  }
  return bytes;
}

/// Numbers the invocations of a workgroup, or of the whole dispatch.
Bounded makeNumbering(Generator& g, bool withinWorkgroup) {
  const Grid& grid = g.program.grid;
  const uint32_t order = g.dice.pick<uint32_t>({0, 0, 0, 1, 2});
  const Triple axes = order == 1 ? Triple{1, 0, 2} : Triple{0, 1, 2};
  if (withinWorkgroup) return order == 0 ? grid.localIndex() : grid.linear(&Grid::localId, axes);
  if (order != 2) return grid.linear(&Grid::globalId, axes);
  return {grid.linear(&Grid::workgroupId).expression * grid.workgroupSize() + grid.localIndex().expression,
          grid.invocations()};
}

/// Maps the numbers below a limit onto themselves.
Expression permute(Dice& dice, const Bounded& id) {
  const uint32_t form = dice.below(8);
  uint32_t step = dice.between(1, 40);
  switch (form) {
    case 4: return Expression(id.limit - 1) - id.expression;
    case 5: return (id.expression + step) % id.limit;
    case 6: return id.expression ^ (step & ((id.limit & -id.limit) - 1));  // Within runs that divide the limit.
    case 7:
      while (std::gcd(step, id.limit) != 1) ++step;
      return id.expression * step % id.limit;
    default: return id.expression;
  }
}

Sharing makeOwnership(Generator& g, const Region& region) {
  const Bounded id = makeNumbering(g, region.isPerWorkgroup);
  return {Sharing::Own, permute(g.dice, id), g.dice.chance(25)};
}

void chooseSize(Generator& g, Region& region) {
  const Grid& grid = g.program.grid;
  const uint32_t owned = region.slots * grid.invocations();
  region.width = std::min(grid.globalId(0).limit, kMaxImageSide);
  if (region.isPerWorkgroup || region.sharing.rule == Sharing::Own || g.dice.chance(40)) {
    region.isCutShort = g.program.isRobust && !region.isPerWorkgroup && g.dice.chance(40);
    region.size = region.isCutShort ? owned - g.dice.below(std::min(owned, 40U)) : owned + g.dice.below(3);
  } else {
    region.size = g.dice.between(1, g.dice.chance(30) ? 600 : 40);
    region.width = std::min(region.size, g.dice.between(1, 24));
  }
  if (region.storage == Storage::Image) region.width = std::max(region.width, region.size / kMaxImageSide + 1);
  // Images are rectangles, and robustness need only be exact to four bytes.
  const uint32_t unit = region.storage == Storage::Image ? region.width : std::max(4 / region.type->bytes(), 1U);
  region.size = (region.size + unit - 1) / unit * unit;
}

bool suits(const ViewKind& kind, const Region& region) {
  const bool isTooLarge =
      kind.descriptor == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER && region.size * region.type->bytes() > kMaxUniformBytes;
  return !isTooLarge && (region.isConstant() || (kind.flags & ViewKind::kOnlyConstant) == 0) &&
         (region.type->bits < 64 || (kind.flags & ViewKind::kTexels) == 0) &&
         (!region.isCutShort || (kind.flags & kChecked) != 0);
}

void addView(Generator& g, Region& region, const ViewKind& kind, bool isReadOnly, bool sharesBinding) {
  View view{&kind, fmt::format("m{}{:c}", region.number, 'a' + region.views.size()), 0, isReadOnly};
  if (sharesBinding && !region.views.empty() && region.views.back().kind->descriptor == kind.descriptor) {
    view.binding = region.views.back().binding;
  } else if (kind.descriptor) {
    view.binding = g.program.bindings++;
  }
  region.views.push_back(view);
}

void addViews(Generator& g, Region& region) {
  using Kinds = std::span<const ViewKind>;
  const Kinds kinds = region.storage == Storage::Image ? Kinds(kImageViews) : Kinds(kBufferViews);
  g.dice.list("view", 1, g.dice.chance(50) ? 3 : 1, [&] {
    const ViewKind& kind = g.dice.row(kinds);
    // The first view serves any store that the rules allow.
    const bool isReadOnly = g.dice.chance(50) && (!region.views.empty() || region.isConstant());
    addView(g, region, suits(kind, region) ? kind : kinds[0], isReadOnly, g.dice.chance(40));
  });
}

}  // namespace

const Atomic& pickAtomic(Dice& dice) { return dice.row(kAtomics); }

Sharing makeSharing(Generator& g, const Region& region) {
  return g.dice.part("sharing", [&]() -> Sharing {
    const auto rule = g.dice.pick({Sharing::Own, Sharing::Own, Sharing::Read, Sharing::Read, Sharing::Accumulate});
    if (rule == Sharing::Own) return makeOwnership(g, region);
    if (rule == Sharing::Read || !region.hasAtomics()) return {Sharing::Read};
    const Atomic& atomic = pickAtomic(g.dice);
    return {.rule = rule, .atomic = atomic.commutes ? &atomic : &kAtomics[0]};
  });
}

void addResultRegion(Generator& g) {
  Region region{.slots = g.dice.between(1, 4)};
  region.size = region.slots * g.program.grid.invocations();
  region.sharing = makeOwnership(g, region);
  addView(g, region, kBufferViews[0], false, false);
  g.program.regions.push_back(region);
}

void addRegion(Generator& g) {
  struct Row {
    uint32_t weight;
    Storage storage;
  };
  static constexpr Row kRows[] = {
      {7, Storage::Buffer}, {2, Storage::Image}, {2, Storage::Shared}, {1, Storage::Private}, {1, Storage::Buffer}};
  Dice& dice = g.dice;
  Region region{.number = static_cast<uint32_t>(g.program.regions.size()),
                .storage = dice.row(kRows).storage,
                .type = &dice.row(kTypes),
                .arrays = dice.chance(25) ? dice.between(2, 5) : 1,
                .slots = dice.pick<uint32_t>({1, 1, 1, 2, 3, 4, 5}),
                .isPerWorkgroup = dice.chance(50) && g.scope.isTogether,
                .contents = dice.below(1000)};
  if (region.storage == Storage::Image && region.type->bits == 64) region.type = &kUint;
  const uint32_t ofWorkgroup = region.slots * g.program.grid.workgroupSize();
  if (region.storage == Storage::Shared &&
      sharedBytesOf(g.program) + ofWorkgroup * region.type->bytes() > kMaxSharedBytes) {
    region.storage = Storage::Buffer;
  }

  if (region.storage == Storage::Private || region.storage == Storage::Shared) {
    // These start undefined, so each invocation begins by filling its own slots.
    const bool isShared = region.isPerWorkgroup = region.storage == Storage::Shared;
    region.arrays = 1;
    if (!isShared) region.slots = dice.between(1, 20);
    region.size = isShared ? ofWorkgroup : region.slots;
    if (isShared) region.sharing = makeOwnership(g, region);
    addView(g, region, isShared ? kSharedView : kPrivateView, false, false);
  } else {
    region.sharing = makeSharing(g, region);
    dice.part("size", [&] { chooseSize(g, region); });
    addViews(g, region);
  }
  g.program.regions.push_back(region);
}

VkFormat Region::texelFormat() const {
  if (type->bits == 8) return type->isSigned ? VK_FORMAT_R8_SINT : VK_FORMAT_R8_UINT;
  if (type->bits == 16) return type->isSigned ? VK_FORMAT_R16_SINT : VK_FORMAT_R16_UINT;
  return type->isSigned ? VK_FORMAT_R32_SINT : VK_FORMAT_R32_UINT;
}

std::vector<uint64_t> Region::initialElements() const {
  std::vector<uint64_t> elements(size_t{arrays} * size);
  // Small numbers make comparisons go both ways.
  const uint64_t mask = contents % 2 == 0 ? 15 : UINT64_MAX;
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = type->wrap(noise(contents + number, i) & mask);
  return elements;
}

std::string Region::format(const char* pattern, const Location& at, const std::string& value,
                           const char* operation) const {
  using fmt::arg;
  const View& view = *at.view;
  const std::string& index = at.index.glsl;
  const auto ifArray = [&](const char* text, const auto& filling) {
    return arrays > 1 ? fmt::format(fmt::runtime(text), filling, stride() * type->bytes()) : "";
  };
  const bool needsLoad = std::string_view(pattern).find("{load}") != std::string_view::npos;
  return fmt::format(
      fmt::runtime(pattern), arg("name", view.name), arg("binding", view.binding), arg("T", type->name),
      arg("bytes", type->bytes()), arg("size", size), arg("sign", type->isSigned ? "i" : "u"),
      arg("format", fmt::format("r{}{}", type->bits, type->isSigned ? "i" : "ui")),
      arg("qualifiers", fmt::format("{}{}", isPerWorkgroup ? "coherent " : "", view.isReadOnly ? "readonly " : "")),
      arg("arrays", ifArray("[{}]", arrays)),
      arg("array", ifArray(at.isArrayUniform ? "[{}]" : "[nonuniformEXT({})]", at.array.glsl)),
      arg("address", fmt::format("push.address[{}]{}", number, ifArray(" + uint64_t({} * {}u)", at.array.glsl))),
      arg("index", index),
      arg("coordinates",
          at.coordinates.empty() ? fmt::format("ivec2({0} % {1}u, {0} / {1}u)", index, width) : at.coordinates),
      arg("load", needsLoad ? format(view.kind->load, at) : ""), arg("value", value), arg("operation", operation));
}

std::function<uint64_t*(const Invocation&)> Region::locate(const Location& at) const {
  // The host keeps a private region as one array for each invocation of a workgroup.
  return [number = number, size = size, index = at.index.value, array = at.array.value,
          isPrivate = storage == Storage::Private](const Invocation& self) -> uint64_t* {
    const uint64_t element = index(self);
    if (element >= size) return nullptr;
    return &(*self.memory)[number].at((isPrivate ? self.localIndex : array(self)) * size + element);
  };
}

}  // namespace differential::compute
