#include "compiler/spirv/memory.hpp"

#include "compiler/spirv/images.hpp"
#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/stage_io.hpp"
#include "compiler/spirv/translate.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;

/// Visits the places that a composite consists of, down to those that `isLeaf` accepts.
void forEachPart(const Place& place, FunctionRef<bool(const Place&)> isLeaf, FunctionRef<void(const Place&)> visit) {
  if (isLeaf(place)) return visit(place);
  for (uint32_t i = 0; i < place.type->length; ++i) {
    Place part = place;
    enter(part, i);
    forEachPart(part, isLeaf, visit);
  }
}

void forEachElement(const Place& place, FunctionRef<void(const Place&)> visit) {
  forEachPart(
      place, [](const Place& part) { return !part.needsElement; }, visit);
}

/// Visits each scalar in memory, in the order in which a value holds them.
void forEachScalar(Context& c, const Place& place, FunctionRef<void(const Place&, const ir::Address&)> visit) {
  forEachElement(place, [&](const Place& element) {
    const ir::Address start = addressOf(c, element);
    const auto isScalar = [](const Place& part) { return !part.type->isComposite(); };
    forEachPart(element, isScalar, [&](const Place& part) {
      if (!part.type->isScalar() && !part.type->isPhysicalPointer()) fail("memory cannot hold this type");
      ir::Address address = start + (part.offset - element.offset);
      address.order = part.order;
      if (part.isCoherent && (address.flags & (ir::kShared | ir::kReadOnly)) == 0) address.flags |= ir::kVolatile;
      const auto size = address.size ? address.size->constant() : std::nullopt;
      if (size && address.offset.constant().value_or(*size) + part.type->bytes <= *size) address.size.reset();
      visit(part, address);
    });
  });
}

/// Visits each position that scalar `index` of a place outside memory may have, with the condition for it.
void forEachCandidate(Context& c, const Place& place, uint32_t index, FunctionRef<void(uint32_t, Bool)> visit) {
  const Variable& variable = *place.variable;
  const auto leaves = leavesOf(c, variable.isPerVertex ? *variable.type->element : *variable.type);
  const ir::Type type = leavesOf(c, *place.type)[index];
  for (uint32_t distance = 0; distance <= place.reach; distance += std::max(place.step, 1u)) {
    const uint32_t position = place.offset + index + distance;
    if (leaves[position] == type) visit(position, place.step == 0 ? Bool(true) : place.dynamic == distance);
  }
}

ir::Value slotOf(Context& c, const Place& place, uint32_t index) {
  return (place.dynamic + (place.offset + index)).in(c.b);
}

Operand readScalar(Context& c, const Place& place, uint32_t position) {
  Variable& variable = *place.variable;
  if (place.space != Space::Cells) return readIo(c, variable, position, place.element);
  if (c.settings.debug(Debug::NoPromotion)) variable.cells[position].forget();
  return c.operand(variable.cells[position].get(c));
}

void writeScalar(Context& c, const Place& place, uint32_t position, Bool condition, const Operand& value) {
  Variable& variable = *place.variable;
  if (!variable.io.empty()) variable.io[position].isWritten = true;
  if (place.space == Space::ControlOutput) {
    when(condition, [&] { writeIo(c, variable, position, place.element, value); });
  } else {
    const bool isCertain = condition.constant() == 1;
    const Operand merged = isCertain ? value : choose(condition, value, readScalar(c, place, position));
    variable.cells[position].set(c, merged.in(c.b));
  }
}

bool isOrdered(std::span<const uint32_t> memoryOperands) {
  constexpr uint32_t kOrdered = uint32_t{spv::MemoryAccessVolatileMask} | spv::MemoryAccessMakePointerAvailableMask |
                                spv::MemoryAccessMakePointerVisibleMask;
  return !memoryOperands.empty() && (memoryOperands[0] & kOrdered) != 0;
}

Place accessed(Context& c, Id pointer, bool isVolatile) {
  Place place = placeOf(c, pointer);
  place.isCoherent |= isVolatile;
  return place;
}

}  // namespace

Item gather(Context& c, const Place& place, FunctionRef<Operand(uint32_t)> read) {
  return generate(c, *place.type, [&](uint32_t index) {
    if (place.step == 0) return read(place.offset + index);
    Operand value{nullptr, 0, leavesOf(c, *place.type)[index]};
    forEachCandidate(c, place, index,
                     [&](uint32_t position, Bool isHere) { value = choose(isHere, read(position), value); });
    return value;
  });
}

Item loadFrom(Context& c, const Place& place) {
  if (!place.needsElement && place.space != Space::Array && place.space < Space::Handles) {
    return gather(c, place, [&](uint32_t position) { return readScalar(c, place, position); });
  }
  Result result(c, *place.type);
  if (place.space == Space::Memory) {
    forEachScalar(c, place, [&](const Place& part, const ir::Address& address) {
      result.add(fromBits(*part.type, loadBytes(c.b, address, part.type->bytes)));
    });
  } else if (place.needsElement) {
    forEachElement(place, [&](const Place& element) { result.add(c.object(loadFrom(c, element)).scalars()); });
  } else if (place.space == Space::Array) {
    const auto leaves = leavesOf(c, *place.type);
    for (uint32_t i = 0; i < leaves.size(); ++i) {
      result.add(c.b.emit(Op::LoadArray, leaves[i], {place.variable->array, slotOf(c, place, i)}));
    }
  } else if (place.space == Space::Handles) {
    for (uint32_t i = 0; i < result.size(); i += 2) {
      result.add(U32(place.variable->descriptor));
      result.add(place.element);
    }
  } else {
    fail("only atomics can use a texel's pointer");
  }
  return result.finish();
}

void storeTo(Context& c, const Place& place, const Object& value) {
  const auto leaves = leavesOf(c, *place.type);
  const auto given = leavesOf(c, value.type());
  if (!std::equal(leaves.begin(), leaves.end(), given.begin(), given.end())) fail("the value does not fit the pointer");
  uint32_t next = 0;
  if (place.space == Space::Memory) {
    forEachScalar(c, place, [&](const Place& part, const ir::Address& address) {
      if ((address.flags & ir::kReadOnly) != 0) fail("it writes read-only memory");
      store(c.b, address, toBits(*part.type, value[next++]), part.type->bytes);
    });
  } else if (place.space == Space::Array) {
    for (const ir::Value scalar : value.scalars()) {
      c.b.emit(Op::StoreArray, ir::Type::Void, {place.variable->array, slotOf(c, place, next++), scalar});
    }
  } else if (place.space == Space::Cells || place.space == Space::ControlOutput) {
    forEachElement(place, [&](const Place& element) {
      for (uint32_t i = 0; i < element.type->scalars; ++i, ++next) {
        forEachCandidate(c, element, i, [&](uint32_t position, Bool isHere) {
          writeScalar(c, element, position, isHere, value[next]);
        });
      }
    });
  } else {
    fail("it writes what is read-only");
  }
}

Item translateMemory(Context& c, Instruction inst) {
  switch (inst.op()) {
    case spv::OpVariable: return makeLocal(c, inst);
    case spv::OpLoad: return loadFrom(c, accessed(c, inst[3], isOrdered(inst.from(4))));
    case spv::OpStore: storeTo(c, accessed(c, inst[1], isOrdered(inst.from(3))), c.unrounded(inst[2])); return {};
    case spv::OpCopyMemory: {
      const bool hasOperands = inst.size() > 3;
      const Item value = loadFrom(c, accessed(c, inst[2], hasOperands));
      storeTo(c, accessed(c, inst[1], hasOperands), c.object(value));
      return {};
    }
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain:
    case spv::OpPtrAccessChain:
    case spv::OpInBoundsPtrAccessChain: return accessChain(c, inst);
    case spv::OpImageTexelPointer: return texelPointer(c, inst);
    case spv::OpArrayLength: return arrayLength(c, inst);
    case spv::OpPtrEqual:
    case spv::OpPtrNotEqual:
    case spv::OpPtrDiff: return comparePointers(c, inst);
    default: unsupported();
  }
}

}  // namespace pumice::spirv
