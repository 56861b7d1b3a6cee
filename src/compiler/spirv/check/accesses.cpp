// The checks of a load, a store or an atomic: its indices, its descriptor, its range, and whether it races.
//
// An access chain only remembers its indices. They are judged where the pointer is used, so a pointer past the end
// that nothing follows is no finding.
#include "compiler/spirv/cell.hpp"
#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/check/sites.hpp"
#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/stage_io.hpp"

namespace pumice::spirv {

/// One index of an access chain.
struct Step {
  const Step* before;
  const Type* composite;
  U32 index;
  bool picksDescriptor;
  Id base;  ///< The pointer that its chain started from.
};

namespace {

/// An access in more pieces than this is only watched for races in its first.
constexpr size_t kMaxPieces = 16;

/// Bytes without a gap, counted from the start of the access.
struct Piece {
  uint32_t offset;
  uint32_t bytes;
};

void addPieces(const Deref& part, uint32_t start, std::vector<Piece>& pieces) {
  if (part.type->isComposite()) {
    for (uint32_t i = 0; i < part.type->length; ++i) {
      Deref child = part;
      enter(child, i);
      addPieces(child, start, pieces);
    }
  } else if (!pieces.empty() && pieces.back().offset + pieces.back().bytes == part.offset - start) {
    pieces.back().bytes += part.type->bytes;
  } else {
    pieces.push_back({part.offset - start, part.type->bytes});
  }
}

class AccessCheck {
 public:
  AccessCheck(Context& c, const Deref& deref, Action action)
      : c_(c),
        sites_(*c.sites),
        deref_(deref),
        action_(action),
        storage_(deref.storageClass()),
        descriptor_(deref.variable != nullptr ? deref.variable->descriptor : kNone) {
    for (const Step* step = deref.steps; step != nullptr; step = step->before) steps_.insert(steps_.begin(), step);
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (steps_[i]->composite->kind == Kind::Array && !steps_[i]->picksDescriptor) lastArray_ = i;
    }
    if (deref.space == Space::Memory && !deref.needsElement && deref.type->scalars <= kMaxScalars) {
      address_ = addressOf(c, deref);
      addPieces(deref, deref.offset, pieces_);
      for (const Piece& piece : pieces_) bytes_ = std::max(bytes_, piece.offset + piece.bytes);
    }
  }

  Item run(FunctionRef<Item()> perform) {
    requireWrittenAddress();
    // An image or a sampler is not used by being loaded.
    const bool isUse = deref_.space == Space::Memory || deref_.type->kind == Kind::AccelerationStructure;
    if (descriptor_ != kNone && !deref_.needsElement && isUse) checkDescriptor(c_, descriptor_, deref_.element, false);
    if (storage_ == spv::StorageClassPhysicalStorageBuffer && bytes_ != 0) return throughAddress(perform);
    checkIndices();
    if (isBuffer() && address_ && address_->size) checkRange(address_->offset, *address_->size);
    // A cooperative matrix reaches past the element that its pointer names.
    const bool isMatrix =
        c_.current.op() == spv::OpCooperativeMatrixLoadKHR || c_.current.op() == spv::OpCooperativeMatrixStoreKHR;
    if (isMatrix && address_ && storage_ == spv::StorageClassWorkgroup && !mayBeAnyVariable())
      checkRange(address_->offset - c_.item(deref_.variable->id).deref->offset, deref_.variable->type->bytes);
    if (deref_.space == Space::Input && c_.options.stage == Stage::Vertex) checkAttributes();
    const Item result = watched(perform);
    if (storage_ == spv::StorageClassWorkgroup && result.type != nullptr) noteOrigin(result);
    return result;
  }

 private:
  bool isBuffer() const { return storage_ == spv::StorageClassUniform || storage_ == spv::StorageClassStorageBuffer; }
  bool reportsBounds() const { return sites_.checks(Check::OutOfBounds) && !(isBuffer() && c_.options.robustBuffers); }

  /// Shared blocks all alias each other.
  bool mayBeAnyVariable() const {
    return deref_.variable == nullptr ||
           (storage_ == spv::StorageClassWorkgroup &&
            c_.module.isDecorated(deref_.variable->type->innermost().id(), spv::DecorationBlock));
  }

  /// The name of what the first `count` steps lead to, such as "lights[].color".
  Text nameAfter(size_t count) const {
    // A parameter has a name of its own, where glslang calls the variable behind it "param".
    std::string name(steps_.empty() ? "" : c_.module.nameOf(steps_[0]->base));
    if (name.empty() && deref_.variable != nullptr) name = nameOfVariable(c_, deref_.variable->id);
    if (name.empty() && deref_.variable == nullptr)
      name = c_.module.nameOf((steps_.empty() ? deref_.type : steps_[0]->composite)->id());
    for (const Step* step : std::span(steps_).first(count)) {
      const std::optional<uint64_t> index = step->index.constant();
      if (step->composite->kind == Kind::Struct) {
        name += concat(name.empty() ? "" : ".", sites_.source.memberName(step->composite->id(), index.value_or(0)));
      } else {
        name += index ? concat('[', *index, ']') : "[]";
      }
    }
    if (name.empty() && descriptor_ != kNone) name = nameOfDescriptor(c_, descriptor_);
    return sites_.keep(name.empty() ? "a pointer's target" : name);
  }

  /// For a finding about the whole access, which names the innermost array that it lies in.
  Site siteFor(Role role, uint32_t number) const {
    return {.role = role,
            .action = action_,
            .flags = static_cast<uint8_t>(lastArray_ ? kHasIndex : 0),
            .number = number,
            .variable = nameAfter(lastArray_.value_or(steps_.size()))};
  }
  U32 lastIndex() const { return lastArray_ ? steps_[*lastArray_]->index : U32(0); }
  U32 lastSize() const { return lastArray_ ? sizeOf(*lastArray_) : U32(0); }

  /// That of an array without a length is what its buffer has room for, or zero if that is not known.
  U32 sizeOf(size_t step) const {
    const Type& array = *steps_[step]->composite;
    if (array.length != 0 || !address_ || !address_->size || array.stride == 0) return array.length;
    const uint32_t start = startOfUnsizedArray(step);
    return (max(*address_->size, U32(start)) - start) / array.stride;
  }
  /// Such an array is always a member of its block.
  uint32_t startOfUnsizedArray(size_t step) const {
    const Step* member = steps_[step]->before;
    if (member == nullptr || member->composite->kind != Kind::Struct) return 0;
    return member->composite->members[member->index.constant().value_or(0)].offset;
  }

  void requireWrittenAddress() const {
    std::vector<ir::Value> values;
    for (const Step* step : steps_) {
      if (!step->index.constant()) values.push_back(step->index.in(c_.b));
    }
    if (deref_.base != ir::kNoValue) values.push_back(deref_.base);
    requireWritten(c_, values, "an address");
  }

  /// Only the first index that is wrong is reported.
  void checkIndices() {
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = *steps_[i];
      const Type& type = *step.composite;
      if (type.kind == Kind::Struct || step.picksDescriptor || (type.length == 0 && type.stride == 0)) continue;
      if (type.length == 0) {
        wraps_ = step.index >= (UINT32_MAX - startOfUnsizedArray(i)) / type.stride;
        unsizedArray_ = i;
        continue;
      }
      const Bool isInside = step.index < type.length;
      if (reportsBounds() && isInside.constant() != 1) {
        sites_.reportIf(isValid_ & !isInside, {.role = Role::Index, .action = action_, .variable = nameAfter(i)},
                        {step.index, U32(type.length)});
      }
      isValid_ &= isInside;
    }
  }

  void checkRange(U32 offset, U32 size) {
    if (bytes_ == 0) return;
    const Bool isInside = (offset < max(size, U32(bytes_ - 1)) - (bytes_ - 1)) & !wraps_;
    if (reportsBounds()) {
      // A descriptor without bytes is null, which is defined, or was never written, which is another finding.
      rarely(isValid_ & !isInside & (size != 0), [&] {
        const Site site{.role = Role::Range,
                        .action = action_,
                        .flags = static_cast<uint8_t>(unsizedArray_ ? kHasIndex : 0),
                        .number = bytes_,
                        .variable = nameAfter(unsizedArray_.value_or(isBuffer() ? steps_.size() : 0))};
        sites_.emit(site, {unsizedArray_ ? steps_[*unsizedArray_]->index : U32(0),
                           unsizedArray_ ? sizeOf(*unsizedArray_) : U32(0), offset, size});
      });
    }
    isValid_ &= isInside;
  }

  void checkAttributes() const {
    if (!sites_.checks(Check::OutOfBounds) || c_.options.robustVertices || deref_.step != 0) return;
    uint32_t location = kNone;
    for (const IoScalar& io : deref_.variable->io.subspan(deref_.offset, deref_.type->scalars)) {
      if (io.slot >= slot::kPatch || std::exchange(location, io.slot / 4) == io.slot / 4) continue;
      sites_.emit({.role = Role::Attribute, .number = io.slot, .variable = nameAfter(0)});
    }
  }

  /// An index may pass the end of its array here, as in C. A load that is left out gives zero.
  Item throughAddress(FunctionRef<Item()> perform) {
    if (!sites_.checks(Check::OutOfBounds) || !address_) return watched(perform);
    Site site = siteFor(Role::Address, bytes_);
    const Bool isLive(c_.b, sites_.emit(site, {address_->pointer + widen(address_->offset), lastIndex()}));
    const std::span<Cell> cells = declareCells(c_, *deref_.type);
    setCells(c_, cells, c_.object(c_.zero(*deref_.type)));
    const Type* type = nullptr;
    when(isLive, [&] {
      const Item result = watched(perform);
      type = result.type;
      if (type != nullptr) setCells(c_, cells, c_.object(result));
    });
    return type != nullptr ? getCells(c_, cells, *type) : Item();
  }

  Item watched(FunctionRef<Item()> perform) const {
    const uint8_t memory = storage_ == spv::StorageClassWorkgroup ? ir::kWorkgroupMemory : ir::kBufferMemory;
    const bool isWritable =
        address_ && (address_->flags & ir::kReadOnly) == 0 && storage_ != spv::StorageClassTaskPayloadWorkgroupEXT;
    if (!isWritable || !sites_.findsRaces(memory)) return perform();
    watch(action_, memory);
    const Item result = perform();
    if (action_ >= Action::AtomicRead && result.type != nullptr) watch(Action::Acquire, memory);
    return result;
  }

  void watch(Action action, uint8_t memory) const {
    if (!address_) return;
    for (const Piece& piece : std::span(pieces_).first(std::min(pieces_.size(), kMaxPieces))) {
      Site site = siteFor(Role::Access, piece.bytes);
      site.action = action;
      site.order = {ir::Scope::Device, ir::Ordering::None, memory};
      if (deref_.isCoherent || memory == ir::kWorkgroupMemory)
        site.flags |= sites_.hasVulkanMemoryModel ? 0 : kAcquiresByItself;
      sites_.variableOfSite[c_.shader.checks.sites.size()] = mayBeAnyVariable() ? kNone : deref_.variable->id;
      sites_.emit(site, {address_->pointer, address_->offset + piece.offset, lastIndex(), lastSize()}, 0, isValid_);
    }
  }

  void noteOrigin(const Item& loaded) const {
    if (!sites_.checks(Check::Uninitialized)) return;
    const Text name = nameAfter(0);
    for (const ir::Value scalar : c_.object(loaded).scalars())
      sites_.emit({.role = Role::Origin, .variable = name}, {c_.operand(scalar)});
  }

  Context& c_;
  Sites& sites_;
  const Deref& deref_;
  Action action_;
  uint32_t storage_;
  uint32_t descriptor_;
  std::vector<const Step*> steps_;
  std::optional<size_t> lastArray_;
  std::optional<size_t> unsizedArray_;
  std::optional<ir::Address> address_;
  std::vector<Piece> pieces_;
  uint32_t bytes_ = 0;
  Bool wraps_ = false;  ///< The index of the unsized array is negative, or so large that its offset wraps.
  Bool isValid_ = true;
};

}  // namespace

void noteIndex(Context& c, Deref& deref, Instruction inst, const Object& index) {
  U32 word = asIndex(index);
  if (index.type().bits == 64) {
    const I64 wide = as<I64>(index[0]);
    word = select((wide >= INT32_MIN) & (wide <= UINT32_MAX), word, U32(INT32_MAX));
  }
  const bool picksDescriptor = deref.needsElement && !deref.variable->isPerVertex;
  deref.steps = &c.scratch.make(Step{deref.steps, deref.type, word, picksDescriptor, inst[3]});
}

Item checkAccess(Context& c, const Deref& deref, Action action, FunctionRef<Item()> perform) {
  return deref.space == Space::Texel ? perform() : AccessCheck(c, deref, action).run(perform);
}

void checkDescriptor(Context& c, uint32_t descriptor, U32 element, bool isSampler) {
  Sites& sites = *c.sites;
  const Descriptor& declared = c.shader.descriptors[descriptor];
  Site site{.role = Role::Element,
            .flags = static_cast<uint8_t>(isSampler ? kOfSampler : 0),
            .number = declared.count,
            .variable = sites.keep(nameOfDescriptor(c, descriptor)),
            .detail = sites.keep(concat("set ", declared.set, ", binding ", declared.binding))};
  if (declared.isArray) site.flags |= kHasIndex;
  const bool isSecondHalf = isSampler && declared.kind == DescriptorKind::CombinedImageSampler;
  if (sites.checks(Check::OutOfBounds) && declared.isArray && !isSecondHalf) sites.emit(site, {element}, descriptor);
  site.role = Role::Descriptor;
  if (sites.checks(Check::Descriptor)) sites.emit(site, {element}, descriptor);
}

}  // namespace pumice::spirv
