// Follows values that were never written through a function, as Valgrind's Memcheck does (Seward and Nethercote, 2005).
//
// Each value that may depend on one gets a shadow of the same type, in which a bit is set if that bit of the value is
// undefined. Copies copy the shadow, `x & 0` clears it, and a Use reports the lanes whose shadow is not zero. Arrays
// have shadow arrays, and shared memory has a mirror. Most values depend on no such thing, and cost nothing.
#include <bit>
#include <map>

#include "compiler/ir/memory_access.hpp"
#include "compiler/spirv/check/checks.hpp"
#include "util/bits.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;
using ir::Value;

bool isSharedAccess(const ir::Inst& inst) {
  return ir::accessesMemory(inst.op) && ir::Access::decode(inst.imm).has(ir::kShared);
}

/// Whether an undefined operand makes the result undefined. An undefined address is a finding where it is used.
bool passesOn(const ir::Inst& inst) {
  if (inst.op == Op::ImageRead) return ImageOp::decode(inst.imm).action <= ImageAction::Gather;
  return inst.op == Op::Get || (has(inst.op, ir::kPure) && !has(inst.op, ir::kIntrinsic));
}

/// Which variables each value's undefined bits could come from, as a set. It is empty for most.
class Origins {
 public:
  Origins(const ir::Function& function, const CheckTable& table) : sets_(function.size()) {
    for (Value value = 0; value < function.size(); ++value) {
      const ir::Inst& inst = function[value];
      if (inst.op == Op::Unwritten) sets_[value] = bitOf(static_cast<Text>(inst.imm));
      if (inst.op != Op::Check) continue;
      const Site& site = table.sites[CheckOp::decode(inst.imm).site];
      if (site.role == Role::Origin) nameLoadBehind(function, function.args(value).back(), site.variable);
    }
    while (spread(function)) continue;
  }

  uint64_t operator[](Value value) const { return sets_[value]; }

  /// As "a, b or c".
  std::string describe(uint64_t set, const CheckTable& table) const {
    constexpr int kMaxNames = 4;
    std::string text;
    for (int count = 0; set != 0; ++count) {
      const auto bit = static_cast<size_t>(std::countr_zero(set));
      set &= set - 1;
      if (count == kMaxNames || bit == kOthers) return count == 0 ? "a variable" : text + " or another";
      text += concat(count == 0 ? "" : set == 0 ? " or " : ", ", table.texts[names_[bit]]);
    }
    return text;
  }

 private:
  static constexpr size_t kOthers = 63;

  uint64_t bitOf(Text name) {
    const auto bit = static_cast<size_t>(std::ranges::find(names_, name) - names_.begin());
    if (bit == names_.size() && bit < kOthers) names_.push_back(name);
    return uint64_t{1} << bit;
  }

  /// A boolean or a 16-bit float has been converted since it was loaded.
  void nameLoadBehind(const ir::Function& function, Value value, Text name) {
    while (has(function[value].op, ir::kAlu)) value = function.arg(value, 0);
    if (isSharedAccess(function[value])) sets_[value] |= bitOf(name);
  }

  bool spread(const ir::Function& function) {
    bool changed = false;
    for (Value value = 0; value < function.size(); ++value) {
      const ir::Inst& inst = function[value];
      const std::span<const Value> args = function.args(value);
      const auto add = [&](Value to, Value from) {
        changed |= (sets_[from] & ~sets_[to]) != 0;
        sets_[to] |= sets_[from];
      };
      if (has(inst.op, ir::kWrites)) add(args[0], args.back());
      if (inst.op == Op::LoadArray) add(value, args[0]);
      if (!passesOn(inst)) continue;
      for (const Value arg : args) add(value, arg);
    }
    return changed;
  }

  std::vector<uint64_t> sets_;
  std::vector<Text> names_;
};

class Shadower {
 public:
  Shadower(const ir::Function& function, CheckTable& table)
      : in_(function), table_(table), origins_(function, table), copies_(function, b_), shadows_(function.size()) {}

  ir::Function run() {
    for (Value value = 0; value < in_.size(); ++value) {
      const ir::Inst& inst = in_[value];
      b_.locate(value);
      if (inst.op == Op::Check) {
        copyCheck(value);
        continue;
      }
      copies_[value] = inst.op == Op::Unwritten ? b_.constant(inst.type, 0) : copies_.copy(value);
      if (isSharedAccess(inst)) {
        shadows_[value] = mirror(value);
      } else if (origins_[has(inst.op, ir::kWrites) ? in_.arg(value, 0) : value] != 0) {
        shadows_[value] = buildShadow(value);
      }
    }
    return b_.finish();
  }

 private:
  /// A tuple has one Bool for all its members.
  ir::Type shadowType(Value old) const { return in_[old].type == ir::Type::Tuple ? ir::Type::Bool : in_[old].type; }
  Value shadow(Value old) { return origins_[old] != 0 ? shadows_[old] : b_.constant(shadowType(old), 0); }
  Value either(Value a, Value b) { return b_.alu(Op::Or, {a, b}); }
  Value both(Value a, Value b) { return b_.alu(Op::And, {a, b}); }
  Value inverse(Value a) { return b_.alu(Op::Not, {a}); }

  Value isNotZero(Value bits) {
    return b_.typeOf(bits) == ir::Type::Bool ? bits : b_.alu(Op::Ne, {bits, b_.constant(b_.typeOf(bits), 0)});
  }
  Value anyUndefined(std::span<const Value> values) {
    Value any = b_.constant(ir::Type::Bool, 0);
    for (const Value old : values) any = either(any, isNotZero(shadow(old)));
    return any;
  }
  Value bitsIf(Value condition, ir::Type type, uint64_t bits = UINT64_MAX) {
    if (type == ir::Type::Bool) return condition;
    return b_.alu(Op::Select, {condition, b_.constant(type, bits), b_.constant(type, 0)});
  }

  Value buildShadow(Value value) {
    const ir::Inst& inst = in_[value];
    const std::span<const Value> args = in_.args(value);
    const ir::Type type = shadowType(value);
    const auto s = [&](size_t operand) { return shadow(args[operand]); };
    const auto v = [&](size_t operand) { return copies_[args[operand]]; };
    const auto again = [&](std::initializer_list<Value> operands) {
      return b_.emit(inst.op, inst.type, operands, inst.imm, inst.flags);
    };
    // A bit of `a & b` is defined if both are, or if either is a defined zero.
    const auto conjunction = [&](Value a, Value b) { return either(both(s(0), either(s(1), b)), both(s(1), a)); };
    // A carry can take an undefined bit to each bit above it.
    const auto upwards = [&](Value bits) { return either(bits, b_.alu(Op::Sub, {b_.constant(type, 0), bits})); };
    switch (inst.op) {
      case Op::Unwritten: return b_.constant(type, UINT64_MAX);
      case Op::Var:
      case Op::Array: return again({});
      case Op::Get:
      case Op::Low32:
      case Op::High32:
      case Op::BitReverse:
      case Op::PickBytes:
      case Op::Ballot:
      case Op::LaneBit: return again({s(0)});
      case Op::Set:
      case Op::Pack64: return again({s(0), s(1)});
      case Op::LoadArray:
      case Op::Shuffle: return again({s(0), v(1)});
      case Op::StoreArray: return again({s(0), v(1), s(2)});
      case Op::Shuffle2: return again({s(0), s(1), v(2)});
      case Op::Any: return b_.constant(type, 0);  // It sees inactive lanes, whose shadows mean nothing.
      case Op::Not:
      case Op::FNeg: return s(0);
      case Op::Xor: return either(s(0), s(1));
      case Op::And: return conjunction(v(0), v(1));
      case Op::AndNot: return conjunction(v(0), inverse(v(1)));
      case Op::Or: return conjunction(inverse(v(0)), inverse(v(1)));
      case Op::Shl:
      case Op::LShr:
      case Op::AShr: return either(again({s(0), v(1)}), bitsIf(isNotZero(s(1)), type));
      case Op::Add:
      case Op::Sub: return upwards(either(s(0), s(1)));
      case Op::Mul:
        return both(upwards(either(s(0), s(1))),
                    bitsIf(both(isNotZero(either(v(0), s(0))), isNotZero(either(v(1), s(1)))), type));
      case Op::Select:
        return b_.alu(Op::Select, {s(0), either(b_.alu(Op::Xor, {v(1), v(2)}), either(s(1), s(2))),
                                   b_.alu(Op::Select, {v(0), s(1), s(2)})});
      case Op::HalfToF: return bitsIf(isNotZero(both(s(0), b_.constant(type, 0xffff))), type);
      case Op::FToHalf: return bitsIf(isNotZero(s(0)), type, 0xffff);
      default: return bitsIf(anyUndefined(args), type);
    }
  }

  /// Does to the mirror of shared memory what an access does to the memory itself.
  Value mirror(Value value) {
    const ir::MemoryAccess old = ir::MemoryAccess::of(in_, value);
    ir::MemoryAccess access = ir::MemoryAccess::of(in_[value], copies_.args(value));
    access.pointer = (U64(b_, access.pointer) + kSharedMirrorOffset).in(b_);
    if (access.op == Op::Store) access.value = shadow(old.value);
    if (access.op != Op::Atomic) return access.emit(b_);
    switch (access.access.atomic) {
      case ir::AtomicOp::Exchange: access.value = shadow(old.value); break;
      case ir::AtomicOp::And: break;
      case ir::AtomicOp::Or:
        access.access.atomic = ir::AtomicOp::And;
        access.value = inverse(access.value);
        break;
      default: access.op = Op::Load; access.access.atomic = {};
    }
    return access.emit(b_);
  }

  void copyCheck(Value value) {
    const ir::Inst& inst = in_[value];
    Site& site = table_.sites[CheckOp::decode(inst.imm).site];
    if (site.role == Role::Origin) return;
    if (site.role != Role::Use) {
      copies_.copy(value);
      return;
    }
    const std::span<const Value> used = in_.args(value).subspan(firstOperandOf(Role::Use));
    uint64_t origins = 0;
    for (const Value old : used) origins |= origins_[old];
    if (origins == 0) return;
    site.role = Role::Unwritten;
    site.variable = static_cast<Text>(table_.texts.size());
    table_.texts.push_back(origins_.describe(origins, table_));
    rarely(Bool(b_, anyUndefined(used)),
           [&] { copies_.copy(value, copies_.args(value).first(firstOperandOf(Role::Use))); });
  }

  const ir::Function& in_;
  CheckTable& table_;
  Origins origins_;
  ir::Builder b_;
  ir::Copier copies_;
  std::vector<Value> shadows_;
};

}  // namespace

ir::Function followUnwrittenValues(const ir::Function& function, CheckTable& table) {
  // In SSA form, a variable that is always written before it is read no longer mentions its first value.
  const ir::Function ssa = passes::removeDeadCode(passes::promoteToSsa(function, passes::Rewrites::KeepControlFlow));
  return Shadower(ssa, table).run();
}

}  // namespace pumice::spirv
