// The checks of an image operation: its descriptors, the bounds of a texel that it names by number, and its races.
#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/check/sites.hpp"

namespace pumice::spirv {
namespace {

Action actionOf(const ImageOp& op) {
  const bool isAtomic = op.order.ordering() != ir::Ordering::None;
  if (op.action == ImageAction::Write || op.action == ImageAction::Atomic)
    return isAtomic ? Action::AtomicWrite : Action::Write;
  return isAtomic ? Action::AtomicRead : Action::Read;
}

/// How many channels an image of this spv::ImageFormat is sure to store.
uint32_t channelsOf(uint32_t format) {
  switch (format) {
    case spv::ImageFormatRgba32f:
    case spv::ImageFormatRgba16f:
    case spv::ImageFormatRgba16:
    case spv::ImageFormatRgba8:
    case spv::ImageFormatRgba32i:
    case spv::ImageFormatRgba32ui: return 4;
    default: return 1;
  }
}

class TexelCheck {
 public:
  TexelCheck(Context& c, const ImageOp& op, std::span<const ir::Value> operands)
      : c_(c),
        sites_(*c.sites),
        op_(op),
        operands_(operands),
        site_{.action = actionOf(op), .variable = sites_.keep(nameOfDescriptor(c, op.image))} {}

  void run(FunctionRef<void()> perform) {
    requireWritten(c_, operands_.subspan(kCoordinate, kGradientX - kCoordinate), "an address");
    if (op_.action == ImageAction::Write || op_.action == ImageAction::Atomic)
      requireWritten(c_, operands_.subspan(kTexel, channelsOf(c_.shader.descriptors[op_.image].format)), "an image");
    const bool isRobust = op_.dim == ImageDim::kBuffer ? c_.options.robustBuffers : c_.options.robustImages;
    if (sites_.checks(Check::OutOfBounds) && !isRobust) checkBounds();
    const bool isWatched = op_.action != ImageAction::Fetch && sites_.findsRaces(ir::kImageMemory);
    if (isWatched) watch(site_.action);
    perform();
    if (isWatched && (op_.action == ImageAction::Atomic || site_.action == Action::AtomicRead)) watch(Action::Acquire);
  }

 private:
  U32 operand(uint32_t index) const { return {c_.b, operands_[index]}; }

  U32 query(ImageAction action, uint32_t result) const {
    std::array<ir::Value, kImageOperandCount> args{};
    args.fill(U32(0).in(c_.b));
    args[kImageElement] = operands_[kImageElement];
    if (action == ImageAction::QuerySize) args[kLod] = operands_[kLod];
    // A cube is asked as an array, which gives its faces.
    const ImageOp op{.image = op_.image,
                     .sampler = op_.image,
                     .action = action,
                     .dim = op_.dim == ImageDim::kCube ? ImageDim::k2D : op_.dim,
                     .arrayed = hasLayer(),
                     .multisampled = op_.multisampled};
    const ir::Value tuple = c_.b.emit(ir::Op::ImageRead, ir::Type::Tuple, args, op.encode());
    return {c_.b, c_.b.emit(ir::Op::Result, ir::Type::I32, {tuple}, result)};
  }

  bool hasLayer() const { return op_.arrayed || op_.dim == ImageDim::kCube; }
  uint32_t axes() const { return axesOf(op_.dim); }
  U32 coordinate(uint32_t axis) const { return operand(kCoordinate + axis) + operand(kOffset + axis); }
  Site siteFor(Role role, uint32_t number = 0) const {
    Site site = site_;
    site.role = role;
    site.number = number;
    return site;
  }

  void checkBounds() const {
    const U32 levels = query(ImageAction::QueryLevels, 0);
    // A descriptor without levels is null, which is defined, or was never written, which is another finding.
    Bool isValid = levels != 0;
    const auto check = [&](Role role, U32 index, U32 size) {
      sites_.reportIf(isValid & (index >= size), siteFor(role), {index, size});
      isValid &= index < size;
    };
    if (operand(kLod).constant() != 0) check(Role::Level, operand(kLod), levels);
    if (op_.multisampled) check(Role::Sample, operand(kSample), query(ImageAction::QuerySamples, 0));

    std::array<U32, 3> place;
    std::array<U32, 3> size;
    Bool isOutside = false;
    const uint32_t count = std::min(axes() + (hasLayer() ? 1 : 0), 3U);
    for (uint32_t axis = 0; axis < count; ++axis) {
      place[axis] = axis < axes() ? coordinate(axis) : operand(kLayer);
      size[axis] = query(ImageAction::QuerySize, axis < axes() ? axis : 3);
      isOutside |= place[axis] >= size[axis];
    }
    sites_.reportIf(isValid & isOutside, siteFor(Role::Texel, count),
                    {place[0], place[1], place[2], size[0], size[1], size[2]});
  }

  void watch(Action action) const {
    Site site = siteFor(Role::TexelAccess, std::min(axes() + (hasLayer() ? 1 : 0), 3U));
    site.action = action;
    const uint8_t memory = op_.dim == ImageDim::kBuffer ? ir::kImageMemory | ir::kBufferMemory : ir::kImageMemory;
    site.order = {ir::Scope::Device, ir::Ordering::None, memory};
    if (op_.isVolatile && !sites_.hasVulkanMemoryModel) site.flags |= kAcquiresByItself;
    sites_.variableOfSite[c_.shader.checks.sites.size()] = variableOf(c_, op_.image).id;
    const U32 slice = op_.dim == ImageDim::k3D ? coordinate(2) : operand(kLayer);
    sites_.emit(site, {operand(kImageElement), coordinate(0), coordinate(1), slice, operand(kSample)}, op_.image,
                operand(kLod) == 0);
  }

  Context& c_;
  Sites& sites_;
  const ImageOp& op_;
  std::span<const ir::Value> operands_;
  Site site_;
};

}  // namespace

void checkImageOperation(Context& c, const ImageOp& op, std::span<const ir::Value> operands,
                         FunctionRef<void()> perform) {
  // These are the second halves of operations that have been checked.
  if (op.texel == TexelKind::Residency || op.words == TexelWords::High) return perform();
  checkDescriptor(c, op.image, U32(c.b, operands[kImageElement]), false);
  if (op.action <= ImageAction::Gather || op.action == ImageAction::QueryLod)
    checkDescriptor(c, op.sampler, U32(c.b, operands[kSamplerElement]), true);
  const bool namesTexel = op.action >= ImageAction::Fetch && op.action <= ImageAction::Atomic;
  namesTexel&& op.dim != ImageDim::kAttachment ? TexelCheck(c, op, operands).run(perform) : perform();
}

}  // namespace pumice::spirv
