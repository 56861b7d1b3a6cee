#include "compiler/spirv/memory.hpp"

#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/cooperative_matrix.hpp"
#include "compiler/spirv/images.hpp"
#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/stage_io.hpp"
#include "compiler/spirv/translate.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;

/// Visits the derefs that a composite consists of, down to those that `isLeaf` accepts.
void forEachPart(const Deref& deref, FunctionRef<bool(const Deref&)> isLeaf, FunctionRef<void(const Deref&)> visit) {
  if (isLeaf(deref)) return visit(deref);
  for (uint32_t i = 0; i < deref.type->length; ++i) {
    Deref part = deref;
    enter(part, i);
    forEachPart(part, isLeaf, visit);
  }
}

void forEachElement(const Deref& deref, FunctionRef<void(const Deref&)> visit) {
  forEachPart(
      deref, [](const Deref& part) { return !part.needsElement; }, visit);
}

/// Visits each scalar in memory, in the order in which a value holds them.
void forEachScalar(Context& c, const Deref& deref, FunctionRef<void(const Deref&, const ir::Address&)> visit) {
  forEachElement(deref, [&](const Deref& element) {
    const ir::Address start = addressOf(c, element);
    const auto isScalar = [](const Deref& part) { return !part.type->isComposite(); };
    forEachPart(element, isScalar, [&](const Deref& part) {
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

/// Visits each position that scalar `index` of a deref outside memory may have, with the condition for it.
void forEachCandidate(Context& c, const Deref& deref, uint32_t index, FunctionRef<void(uint32_t, Bool)> visit) {
  const Variable& variable = *deref.variable;
  const auto leaves = leavesOf(c, variable.isPerVertex ? *variable.type->element : *variable.type);
  const ir::Type type = leavesOf(c, *deref.type)[index];
  for (uint32_t distance = 0; distance <= deref.reach; distance += std::max(deref.step, 1u)) {
    const uint32_t position = deref.offset + index + distance;
    if (leaves[position] == type) visit(position, deref.step == 0 ? Bool(true) : deref.dynamic == distance);
  }
}

ir::Value slotOf(Context& c, const Deref& deref, uint32_t index) {
  return (deref.dynamic + (deref.offset + index)).in(c.b);
}

Operand readScalar(Context& c, const Deref& deref, uint32_t position) {
  Variable& variable = *deref.variable;
  if (deref.space != Space::Cells) return readIo(c, variable, position, deref.element);
  if (c.settings.debug(Debug::NoPromotion)) variable.cells[position].forget();
  return c.operand(variable.cells[position].get(c));
}

void writeScalar(Context& c, const Deref& deref, uint32_t position, Bool condition, const Operand& value) {
  Variable& variable = *deref.variable;
  if (!variable.io.empty()) variable.io[position].isWritten = true;
  if (deref.space == Space::ControlOutput) {
    when(condition, [&] { writeIo(c, variable, position, deref.element, value); });
  } else {
    const bool isCertain = condition.constant() == 1;
    const Operand merged = isCertain ? value : choose(condition, value, readScalar(c, deref, position));
    variable.cells[position].set(c, merged.in(c.b));
  }
}

U64 structureAddress(Context& c, const Deref& deref) {
  const ir::Value buffer = c.b.emit(Op::Buffer, ir::Type::Tuple, {deref.element.in(c.b)}, deref.variable->descriptor);
  const U32 size(c.b, c.b.emit(Op::Result, ir::Type::I32, {buffer}, 1));
  return select(size == 0, U64(0), U64(c.b, c.b.emit(Op::Result, ir::Type::I64, {buffer}, 0)));
}

bool isOrdered(std::span<const uint32_t> memoryOperands) {
  constexpr uint32_t kOrdered = uint32_t{spv::MemoryAccessVolatileMask} | spv::MemoryAccessMakePointerAvailableMask |
                                spv::MemoryAccessMakePointerVisibleMask;
  return !memoryOperands.empty() && (memoryOperands[0] & kOrdered) != 0;
}

Deref accessed(Context& c, Id pointer, bool isVolatile) {
  Deref deref = derefOf(c, pointer);
  deref.isCoherent |= isVolatile;
  return deref;
}

}  // namespace

Item readByPosition(Context& c, const Deref& deref, FunctionRef<Operand(uint32_t)> read) {
  return generate(c, *deref.type, [&](uint32_t index) {
    if (deref.step == 0) return read(deref.offset + index);
    Operand value{nullptr, 0, leavesOf(c, *deref.type)[index]};
    forEachCandidate(c, deref, index,
                     [&](uint32_t position, Bool isHere) { value = choose(isHere, read(position), value); });
    return value;
  });
}

Item loadFrom(Context& c, const Deref& deref) {
  if (!deref.needsElement && deref.space != Space::Array && deref.space < Space::Handles) {
    return readByPosition(c, deref, [&](uint32_t position) { return readScalar(c, deref, position); });
  }
  Result result(c, *deref.type);
  if (deref.space == Space::Memory) {
    forEachScalar(c, deref, [&](const Deref& part, const ir::Address& address) {
      result.add(fromBits(*part.type, loadBytes(c.b, address, part.type->bytes)));
    });
  } else if (deref.needsElement) {
    forEachElement(deref, [&](const Deref& element) { result.add(c.object(loadFrom(c, element)).scalars()); });
  } else if (deref.space == Space::Array) {
    const auto leaves = leavesOf(c, *deref.type);
    for (uint32_t i = 0; i < leaves.size(); ++i) {
      result.add(c.b.emit(Op::LoadArray, leaves[i], {deref.variable->array, slotOf(c, deref, i)}));
    }
  } else if (deref.space == Space::Handles && deref.type->kind == Kind::AccelerationStructure) {
    result.add(structureAddress(c, deref));
  } else if (deref.space == Space::Handles) {
    for (uint32_t i = 0; i < result.size(); i += 2) {
      result.add(U32(deref.variable->descriptor));
      result.add(deref.element);
    }
  } else {
    fail("only atomics can use a texel's pointer");
  }
  return result.finish();
}

void storeTo(Context& c, const Deref& deref, const Object& value) {
  const auto leaves = leavesOf(c, *deref.type);
  const auto given = leavesOf(c, value.type());
  if (!std::equal(leaves.begin(), leaves.end(), given.begin(), given.end())) fail("the value does not fit the pointer");
  uint32_t next = 0;
  if (deref.space == Space::Memory) {
    forEachScalar(c, deref, [&](const Deref& part, const ir::Address& address) {
      if ((address.flags & ir::kReadOnly) != 0) fail("it writes read-only memory");
      store(c.b, address, toBits(*part.type, value[next++]), part.type->bytes);
    });
  } else if (deref.space == Space::Array) {
    for (const ir::Value scalar : value.scalars()) {
      c.b.emit(Op::StoreArray, ir::Type::Void, {deref.variable->array, slotOf(c, deref, next++), scalar});
    }
  } else if (deref.space == Space::Cells || deref.space == Space::ControlOutput) {
    forEachElement(deref, [&](const Deref& element) {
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

Item checkedLoad(Context& c, const Deref& deref) {
  if (!c.sites) return loadFrom(c, deref);
  return checkAccess(c, deref, Action::Read, [&] { return loadFrom(c, deref); });
}

void checkedStore(Context& c, const Deref& deref, const Object& value) {
  if (!c.sites) return storeTo(c, deref, value);
  checkAccess(c, deref, Action::Write, [&] {
    storeTo(c, deref, value);
    return Item();
  });
  checkStoredValue(c, deref, value);
}

Item translateMemory(Context& c, Instruction inst) {
  switch (inst.op()) {
    case spv::OpVariable: return makeLocal(c, inst);
    case spv::OpLoad: return checkedLoad(c, accessed(c, inst[3], isOrdered(inst.from(4))));
    case spv::OpStore: checkedStore(c, accessed(c, inst[1], isOrdered(inst.from(3))), c.unrounded(inst[2])); return {};
    case spv::OpCooperativeMatrixLoadKHR: return loadMatrix(c, inst, accessed(c, inst[3], isOrdered(inst.from(6))));
    case spv::OpCooperativeMatrixStoreKHR:
      storeMatrix(c, inst, accessed(c, inst[1], isOrdered(inst.from(5))));
      return {};
    case spv::OpCopyMemory: {
      const bool hasOperands = inst.size() > 3;
      const Item value = checkedLoad(c, accessed(c, inst[2], hasOperands));
      checkedStore(c, accessed(c, inst[1], hasOperands), c.object(value));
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
