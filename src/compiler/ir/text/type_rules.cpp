#include "compiler/ir/text/type_rules.hpp"

#include <algorithm>
#include <initializer_list>

#include "compiler/ir/memory_access.hpp"

namespace pumice::ir {
namespace {

constexpr uint32_t kImageResults = 4;

bool isScalar(Type type) { return type == Type::Bool || type == Type::I32 || type == Type::I64; }

class TypeRules {
 public:
  TypeRules(const Function& function, Value value)
      : function_(function), inst_(function[value]), args_(function.args(value)) {}

  bool hold() const {
    if (has(inst_.op, kAlu)) return alu();
    if (has(inst_.op, kIntrinsic)) return intrinsic();
    const Type type = inst_.type;
    switch (inst_.op) {
      case Op::Const:
        return type == Type::I64 || (isScalar(type) && inst_.imm <= (type == Type::Bool ? 1 : UINT32_MAX));
      case Op::Undef: return true;
      case Op::Constants:
      case Op::Work: return type == Type::I64;
      case Op::Fiber:
      case Op::LaneId: return type == Type::I32;
      case Op::Active: return type == Type::Bool;
      case Op::Tuple: return type == Type::Tuple && allFrom(0, isScalar);
      case Op::Result: return typeOf(0) == Type::Tuple && isScalar(type) && type == memberType(args_[0], inst_.imm);
      case Op::If: return is(Type::Void, {Type::Bool});
      case Op::Var: return isScalar(type);
      case Op::Get: return function_[args_[0]].op == Op::Var && type == typeOf(0);
      case Op::Set: return function_[args_[0]].op == Op::Var && is(Type::Void, {typeOf(0), typeOf(0)});
      case Op::Array: return inst_.imm != 0 && inst_.imm <= UINT32_MAX;
      case Op::LoadArray: return arraySlot() && isScalar(type);
      case Op::StoreArray: return arraySlot() && type == Type::Void && isScalar(typeOf(2));
      case Op::Load:
      case Op::Store:
      case Op::Atomic: return memoryAccess();
      case Op::Fence:
      case Op::Barrier: return type == Type::Void && inst_.imm <= UINT8_MAX && MemoryOrder::decode(inst_.imm).isValid();
      case Op::Prefetch: return is(Type::Void, {Type::I64, Type::I32});
      case Op::Call: return call();
      case Op::Any: return is(Type::Bool, {Type::Bool});
      case Op::Ballot: return is(Type::I32, {Type::Bool});
      case Op::LaneBit: return is(Type::Bool, {Type::I32});
      case Op::Shuffle: return isScalar(type) && is(type, {type, Type::I32});
      case Op::Shuffle2: return is(Type::I32, {Type::I32, Type::I32, Type::I32});
      default: return type == Type::Void;
    }
  }

 private:
  Type typeOf(size_t operand) const { return operand < args_.size() ? function_[args_[operand]].type : Type::Void; }

  bool is(Type result, std::initializer_list<Type> operands) const {
    return inst_.type == result && std::equal(args_.begin(), args_.end(), operands.begin(), operands.end(),
                                              [&](Value arg, Type type) { return function_[arg].type == type; });
  }

  template <typename Predicate>
  bool allFrom(size_t first, Predicate predicate) const {
    return std::all_of(args_.begin() + static_cast<ptrdiff_t>(first), args_.end(),
                       [&](Value arg) { return predicate(function_[arg].type); });
  }
  bool wordsFrom(size_t first) const {
    return allFrom(first, [](Type type) { return type == Type::I32; });
  }
  bool takesWords(size_t least, size_t most) const {
    return args_.size() >= least && args_.size() <= most && wordsFrom(0);
  }

  bool alu() const {
    const Op op = inst_.op;
    const Type type = typeOf(has(op, kShift) ? 0 : args_.size() - 1);
    const bool allowed = (type == Type::I32 && !has(op, kOnly64)) || (type == Type::I64 && has(op, k64 | kOnly64)) ||
                         (type == Type::Bool && has(op, kBool));
    if (!allowed) return false;
    if (op == Op::Select) return is(type, {Type::Bool, type, type});
    if (has(op, kShift)) return is(type, {type, Type::I32});
    if (!allFrom(0, [&](Type operand) { return operand == type; })) return false;
    switch (info(op).result) {
      case ResultRule::Bool: return inst_.type == Type::Bool;
      case ResultRule::I32: return inst_.type == Type::I32;
      case ResultRule::I64: return inst_.type == Type::I64;
      default: return inst_.type == type;
    }
  }

  Type memberType(Value tuple, uint64_t member) const {
    const Inst& source = function_[tuple];
    switch (source.op) {
      case Op::Undef: return inst_.type;
      case Op::Tuple: return member < source.argCount ? function_[function_.args(tuple)[member]].type : Type::Void;
      case Op::Traverse:
      case Op::Call: return member < source.imm ? Type::I32 : Type::Void;
      case Op::Buffer: return member == 0 ? Type::I64 : member == 1 ? Type::I32 : Type::Void;
      default: return member < kImageResults ? Type::I32 : Type::Void;
    }
  }

  bool arraySlot() const { return function_[args_[0]].op == Op::Array && typeOf(1) == Type::I32; }

  bool memoryAccess() const {
    if (!MemoryAccess::takes(inst_.op, args_.size())) return false;
    const MemoryAccess memory = MemoryAccess::of(inst_, args_);
    const Access access = memory.access;
    const auto isAbsentOr = [&](Value arg, Type type) { return arg == kNoValue || function_[arg].type == type; };
    const Type element = memory.elementType();
    const bool isNarrow = inst_.op != Op::Atomic && (access.bytes == 1 || access.bytes == 2);
    return inst_.type == (inst_.op == Op::Store ? Type::Void : element) && isAbsentOr(memory.pointer, Type::I64) &&
           isAbsentOr(memory.offset, Type::I32) && isAbsentOr(memory.size, Type::I32) &&
           isAbsentOr(memory.value, element) && isAbsentOr(memory.comparator, element) &&
           (access.bytes == 4 || access.bytes == 8 || isNarrow) && access.atomic <= AtomicOp::CompareExchange &&
           access.order.isValid() && !(memory.isChecked() && access.has(kShared));
  }

  bool call() const {
    return typeOf(0) == Type::I64 && typeOf(1) == Type::I64 && wordsFrom(2) && inst_.imm <= UINT8_MAX &&
           (inst_.type == Type::Tuple || (inst_.type == Type::Void && inst_.imm == 0));
  }

  bool intrinsic() const {
    const Type type = inst_.type;
    switch (inst_.op) {
      case Op::Input:
      case Op::ReadOutput: return type == Type::I32 && takesWords(0, 1);
      case Op::InputAtCentroid:
      case Op::InputAtSample:
      case Op::InputAtOffset: return type == Type::I32 && wordsFrom(0);
      case Op::Output: return type == Type::Void && takesWords(1, 2);
      case Op::RayInput:
      case Op::ReadPayload:
      case Op::ReportIntersection: return type == Type::I32 && wordsFrom(0);
      case Op::WritePayload:
      case Op::TraceRay:
      case Op::ExecuteCallable:
      case Op::JudgeHit: return type == Type::Void && wordsFrom(0);
      case Op::IsHelper:
      case Op::FarAddresses: return type == Type::Bool;
      case Op::Buffer: return is(Type::Tuple, {Type::I32});
      case Op::PushConstants:
      case Op::Tables:
      case Op::ShaderRecord:
      case Op::SharedMemory:
      case Op::TaskPayload:
      case Op::Clock: return type == Type::I64;
      case Op::Traverse:
      case Op::ImageRead:
      case Op::ImageWrite: return (type == Type::Tuple || type == Type::Void) && wordsFrom(0);
      default: return allFrom(0, isScalar);
    }
  }

  const Function& function_;
  const Inst& inst_;
  std::span<const Value> args_;
};

}  // namespace

bool isWellTyped(const Function& function, Value value) { return TypeRules(function, value).hold(); }

}  // namespace pumice::ir
