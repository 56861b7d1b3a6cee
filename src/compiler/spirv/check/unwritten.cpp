// Marks where values that were never written come from, and where they must not go. follow_unwritten.cpp joins the two.
#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/check/sites.hpp"
#include "compiler/spirv/stage_io.hpp"
#include "util/bits.hpp"

namespace pumice::spirv {
namespace {

void addUnwritten(Context& c, const Type& type, Id id, Result& result) {
  if (type.isComposite()) {
    for (uint32_t i = 0; i < type.length; ++i) addUnwritten(c, type.child(i), id, result);
  } else if (type.isScalar() || type.isPhysicalPointer()) {
    const Operand scalar = c.operand(unwrittenScalar(c, leavesOf(c, type)[0], id));
    // The upper bits of a narrow integer are always zero, and so count as written.
    const bool isNarrow = type.kind == Kind::Int && type.bits < 32;
    result.add(isNarrow ? Operand(U32(scalar) & lowBits(type.bits)) : scalar);
  } else {
    result.add(c.object(c.zero(type)).scalars());
  }
}

void emitUse(Context& c, std::span<const ir::Value> values, const Site& site) {
  constexpr size_t kMaxOperands = 200;
  std::vector<Operand> operands;
  for (const ir::Value value : values) {
    if (!c.b.constantOf(value)) operands.push_back(c.operand(value));
  }
  for (size_t first = 0; first < operands.size(); first += kMaxOperands)
    c.sites->emit(site, std::span(operands).subspan(first, std::min(operands.size() - first, kMaxOperands)));
}

}  // namespace

ir::Value unwrittenScalar(Context& c, ir::Type type, Id id) {
  if (!c.sites->checks(Check::Uninitialized)) return c.b.constant(type, 0);
  const bool isVariable = c.module.definition(id).op() == spv::OpVariable;
  std::string name = isVariable ? nameOfVariable(c, id) : std::string(c.module.nameOf(id));
  if (name.empty()) name = concat(isVariable ? "%" : "OpUndef %", id);
  return c.b.emit(ir::Op::Unwritten, type, {}, c.sites->keep(name));
}

Item unwrittenValue(Context& c, const Type& type, Id id) {
  Result result(c, type);
  addUnwritten(c, type, id, result);
  return result.finish();
}

void requireWritten(Context& c, std::span<const ir::Value> values, std::string_view purpose) {
  if (c.sites->checks(Check::Uninitialized)) emitUse(c, values, {.role = Role::Use, .detail = c.sites->keep(purpose)});
}

void checkStoredValue(Context& c, const Deref& deref, const Object& value) {
  const uint32_t storage = deref.storageClass();
  if (storage == spv::StorageClassUniform || storage == spv::StorageClassStorageBuffer ||
      storage == spv::StorageClassPhysicalStorageBuffer)
    requireWritten(c, value.scalars(), "a buffer");
  if (storage != spv::StorageClassOutput || deref.space != Space::Cells) return;
  const Place place = c.sites->here();
  for (const IoScalar& io : deref.variable->io.subspan(deref.offset, deref.reach + deref.type->scalars))
    c.sites->lastStoreOfSlot[io.slot] = place;
}

/// A varying is only a copy, which the next stage may have no use for.
void checkOutput(Context& c, uint32_t slot, ir::Value value) {
  const bool isColor = c.stageHas(kShadesFragments) && slot < slot::kPatch;
  const bool isPosition = slot - slot::kPosition < 4;
  const auto store = c.sites->lastStoreOfSlot.find(slot);
  if (!c.sites->checks(Check::Uninitialized) || store == c.sites->lastStoreOfSlot.end()) return;
  if (!isColor && !isPosition && slot != slot::kFragDepth) return;
  emitUse(c, std::array{value},
          {.role = Role::Use,
           .flags = kIsOutput,
           .number = slot,
           .detail = c.sites->keep(isColor      ? "an attachment"
                                   : isPosition ? "the position"
                                                : "the depth"),
           .place = store->second});
}

}  // namespace pumice::spirv
