// Appends instructions to a function, folding, simplifying and numbering values as it goes. Generators of
// arithmetic use it through the typed values of values.hpp.
#pragma once

#include <cassert>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "compiler/ir/function.hpp"
#include "util/function_ref.hpp"

namespace pumice::ir {

class Builder {
 public:
  /// `lanes` is the vector width that the function is for. A shader that is built before that is known leaves it 0.
  explicit Builder(uint32_t lanes = 0);

  uint32_t lanes() const { return lanes_; }
  const Function& function() const { return function_; }
  Function finish() {
    assert(constructs_.empty());
    return std::move(function_);
  }
  void reserve(size_t instructions);

  /// Adds any instruction but control flow, or finds a value that equals it. Where control cannot reach, it adds
  /// nothing and gives Undef.
  Value emit(Op op, Type type, std::span<const Value> args, uint64_t imm = 0, uint8_t flags = 0);
  Value emit(Op op, Type type, std::initializer_list<Value> args = {}, uint64_t imm = 0, uint8_t flags = 0) {
    return emit(op, type, std::span(args.begin(), args.size()), imm, flags);
  }
  /// As `emit`, for an ALU opcode, whose type follows from its operands.
  Value alu(Op op, std::span<const Value> args, uint64_t imm = 0, uint8_t flags = 0);
  Value alu(Op op, std::initializer_list<Value> args, uint64_t imm = 0, uint8_t flags = 0) {
    return alu(op, std::span(args.begin(), args.size()), imm, flags);
  }

  Value constant(Type type, uint64_t bits);
  Value undef(Type type) { return emit(Op::Undef, type); }
  uint32_t addPattern(const Pattern& pattern);

  Type typeOf(Value value) const { return function_[value].type; }
  std::optional<uint64_t> constantOf(Value value) const {
    return function_[value].op == Op::Const ? std::optional(function_[value].imm) : std::nullopt;
  }

  /// A number that a 32-bit value, seen as unsigned, does not exceed in any lane.
  uint32_t upperBound(Value value) const { return facts_[value].upperBound; }

  Value declare(Type type, uint8_t flags = 0) { return emit(Op::Var, type, {}, 0, flags); }
  Value get(Value var) { return emit(Op::Get, typeOf(var), {var}); }
  void set(Value var, Value value) { emit(Op::Set, Type::Void, {var, value}); }

  /// Each `begin` is closed by `end`. `beginBlock` gives the label for `breakTo`.
  Value beginBlock();
  void beginLoop(uint8_t flags = 0);
  void beginIf(Value condition, uint8_t flags = 0);
  void beginElse();
  void end();
  void breakTo(Value block);
  void breakIf(Value condition, Value block);
  /// False after a Break or a Loop, until an End that some path reaches.
  bool reachable() const { return reachable_; }
  /// Whether `value` may be used here in SSA form: its construct, and arm, are still open.
  bool inScope(Value value) const { return scopeIsOpen_[facts_[value].scope] != 0; }

  /// Gives a source location to what is emitted from now on. A value that is found again keeps its first.
  void setLocation(LocationId location) { function_.sources.mark(function_.size(), location); }
  /// Prepares to copy from `from`, which must outlive the calls of `locate`.
  void followSources(const Function& from);
  /// Gives what is emitted from now on the location of `old`, in the function that is followed.
  void locate(Value old) {
    if (!followed_.extent.contains(old)) [[unlikely]]
      relocate(old);
  }

  /// Offered each instruction of an inlined function, but for control flow, with its operands already copied.
  /// Gives the value to use for it (any, if it has no result), or kNoValue to have it copied.
  using Expander = FunctionRef<Value(const Inst& inst, std::span<const Value> args)>;
  /// Copies `body` to here. Its choices of fused multiply-adds are final: kContract is dropped.
  void inlineFunction(const Function& body, Expander expand);

 private:
  struct Construct {
    Value opener;  ///< kNoValue if control could not reach it.
    Value lastMarker;
    uint32_t firstScope;  ///< In openScopes_.
    uint32_t entries;     ///< How many paths lead to the End, so far.
  };

  struct Facts {
    uint32_t scope;
    uint32_t upperBound;
  };

  struct Followed {
    const SourceMap* map = nullptr;
    LocationId firstId = 0;    ///< Where its table starts in ours.
    SourceMap::Extent extent;  ///< That of the instruction that was located last.
  };

  void relocate(Value old);
  Value append(Op op, Type type, std::span<const Value> args, uint64_t imm, uint8_t flags);
  Value intern(Op op, Type type, std::span<const Value> args, uint64_t imm, uint8_t flags);
  void rehash(size_t buckets);
  Value open(Op op, std::span<const Value> args, uint8_t flags);
  void enterScope();
  void closeScopes(uint32_t first);
  bool dissolve(Construct& block);

  Function function_;
  uint32_t lanes_;
  Followed followed_;
  bool reachable_ = true;
  Value lastMemoryChange_ = 0;
  std::vector<Construct> constructs_;
  std::vector<Facts> facts_;
  std::vector<uint32_t> openScopes_;
  std::vector<uint8_t> scopeIsOpen_;

  struct Bucket {
    uint32_t hash = 0;
    Value value = kNoValue;
  };
  std::vector<Bucket> numbered_;  ///< For value numbering: a hash table with linear probing.
  size_t numberedCount_ = 0;
};

/// Copies instructions from one function to a builder, and remembers what each value became. A copy keeps its
/// source location; call Builder::locate before emitting something else in its stead.
class Copier {
 public:
  Copier(const Function& from, Builder& to) : from_(from), to_(to), map_(from.size(), kNoValue) {
    to.followSources(from);
  }

  Value& operator[](Value old) { return map_[old]; }
  /// The copied operands of `old`, valid until the next call.
  std::span<const Value> args(Value old);
  Value copy(Value old) { return copy(old, args(old)); }
  Value copy(Value old, std::span<const Value> args);

 private:
  const Function& from_;
  Builder& to_;
  std::vector<Value> map_;
  std::array<Value, 255> args_;
};

}  // namespace pumice::ir
