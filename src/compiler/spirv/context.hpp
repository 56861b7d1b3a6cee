// The state of one translation, which every family of instructions shares, and what a SPIR-V id stands for in it.
//
// Every value is a flat list of IR scalars. A pointer is a Deref, known while translating, until a phi, a select or a
// store needs it as scalars. Integers of 8 and 16 bits are zero-extended. A 16-bit float is held as a 32-bit one, and
// a chain of contractible sums and products is rounded to 16 bits only where something else looks at it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compiler/ir/values.hpp"
#include "compiler/spirv/compile.hpp"
#include "compiler/spirv/module_index.hpp"
#include "compiler/spirv/scratch.hpp"
#include "compiler/spirv/source_tracker.hpp"
#include "compiler/spirv/types.hpp"

namespace pumice::spirv {

using ir::Bool;
using ir::F32;
using ir::F64;
using ir::I32;
using ir::I64;
using ir::Operand;
using ir::U32;
using ir::U64;

class Sites;
struct Deref;
struct Variable;

/// What an id stands for.
struct Item {
  const Type* type = nullptr;
  const ir::Value* scalars = nullptr;  ///< Null for a Deref.
  const Deref* deref = nullptr;
};

/// The operand as a T, if it is that wide.
template <typename T>
T as(const Operand& operand) {
  if (operand.type != T::kType) fail("an operand has the wrong type");
  return T(operand);
}

/// A view of a value's scalars.
class Object {
 public:
  Object(ir::Builder& builder, const Type& type, const ir::Value* scalars)
      : builder_(&builder), type_(&type), scalars_(scalars) {}

  const Type& type() const { return *type_; }
  uint32_t size() const { return type_->scalars; }
  std::span<const ir::Value> scalars() const { return {scalars_, size()}; }
  Operand operator[](uint32_t index) const {
    if (index >= size()) fail("an operand has too few components");
    return {builder_, scalars_[index], builder_->typeOf(scalars_[index])};
  }
  /// A scalar stands for each component.
  Operand component(uint32_t index) const { return (*this)[size() == 1 ? 0 : index]; }

 private:
  ir::Builder* builder_;
  const Type* type_;
  const ir::Value* scalars_;
};

/// One inlined call.
struct Frame {
  uint32_t function = kNone;
  std::span<Item> locals;
};

class Context {
 public:
  Context(const ModuleIndex& index, const Options& chosenOptions, const Settings& chosenSettings);
  ~Context();

  const Type& type(Id id);
  const Item& item(Id id);
  Object object(Id id) {
    const Object value = unrounded(id);
    return value.type().bits == 16 && value.type().isFloat ? roundHalves(value) : value;
  }
  /// For what only moves a value, or may be contracted with the arithmetic that made it.
  Object unrounded(Id id) { return object(item(id)); }

  Object object(const Item& item);
  Operand operand(ir::Value value) { return {&b, value, b.typeOf(value)}; }
  /// Of a scalar that must be a constant.
  uint64_t constantValue(Id id);
  bool hasFlag(Id id, IdFlag flag) const { return (module.info(id).flags & flag) != 0; }
  bool stageHas(StageTrait trait) const { return has(options.stage, trait); }
  /// Fails the current instruction unless the stage has the trait.
  void require(StageTrait trait) const {
    if (!stageHas(trait)) fail("it is not allowed in this stage");
  }
  void requireDerivatives() const {
    if (!hasDerivatives) fail("this shader has no derivatives");
  }
  Item zero(const Type& type);
  void bind(Id id, const Item& item);
  /// Whether a local has its value yet.
  bool isBound(Id id) const;
  Frame newFrame(uint32_t function);

  const ModuleIndex& module;
  const Options& options;
  const Settings& settings;
  const EntryPoint& entry;
  Scratch scratch;
  ir::Builder b;
  SourceTracker sources{module, entry, b};
  Shader shader;
  std::unique_ptr<Sites> sites;  ///< Null unless PUMICE_CHECK is set: see check/checks.hpp.
  Frame frame;
  Instruction current;  ///< For error messages.
  uint32_t depth = 0;
  std::vector<Variable*> variables;  ///< The globals that exist so far.
  ir::Value loopStart = 0;           ///< Where the innermost open loop begins.
  ir::Value lastDemote = 0;
  bool capturesOutputs = false;  ///< For transform feedback.
  bool isInBody = false;         ///< The global variables are declared, and the entry point has begun.
  bool hasDerivatives = false;   ///< Its lanes form 2x2 quads: by its stage, or by an execution mode.
  bool isStrict = false;         ///< Signed zeros, infinities and NaNs must be kept.
  std::optional<std::array<uint32_t, 3>> fastMathDefaults;  ///< For floats of 16, 32 and 64 bits.
  ir::Value exit = ir::kNoValue;  ///< The Block that ends the invocation, if anything leaves early.

 private:
  Object roundHalves(const Object& value);

  std::vector<const Type*> types_;
  std::vector<const Item*> globals_;
};

/// Collects the scalars of a new value, and checks them against its type.
class Result {
 public:
  Result(Context& c, const Type& type)
      : b_(c.b), type_(type), leaves_(leavesOf(c, type)), scalars_(c.scratch.array<ir::Value>(leaves_.size())) {}
  /// Of the instruction's result type.
  Result(Context& c, Instruction inst) : Result(c, c.type(inst[1])) {}

  const Type& type() const { return type_; }
  uint32_t size() const { return type_.scalars; }
  void add(ir::Value value) {
    if (count_ == scalars_.size() || b_.typeOf(value) != leaves_[count_]) mismatch();
    scalars_[count_++] = value;
  }
  void add(const Operand& operand) { add(operand.in(b_)); }
  void add(std::span<const ir::Value> values) {
    for (const ir::Value value : values) add(value);
  }
  Item finish() const {
    if (count_ != scalars_.size()) mismatch();
    return {&type_, scalars_.data()};
  }

 private:
  [[noreturn]] static void mismatch() { fail("a value does not fit its type"); }

  ir::Builder& b_;
  const Type& type_;
  std::span<const ir::Type> leaves_;
  std::span<ir::Value> scalars_;
  size_t count_ = 0;
};

/// A value whose scalar n is `scalar(n)`.
Item generate(Context& c, const Type& type, FunctionRef<Operand(uint32_t)> scalar);
inline Item generate(Context& c, Instruction inst, FunctionRef<Operand(uint32_t)> scalar) {
  return generate(c, c.type(inst[1]), scalar);
}

}  // namespace pumice::spirv
