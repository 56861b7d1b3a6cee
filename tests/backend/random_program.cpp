// Writes IR as text. Region 0 of the testbed is only read, the last two are for atomics and for workgroup memory, and
// in each of the others every invocation has bytes of its own.
#include "random_program.hpp"

#include <algorithm>
#include <optional>
#include <random>
#include <string>

#include "compiler/ir/text/text.hpp"
#include "compiler/ir/text/words.hpp"
#include "util/error.hpp"

namespace pumice::test {
namespace {

using ir::Op;

constexpr uint32_t kRegionBytes = Testbed::kRegionBytes;
constexpr uint32_t kOwnRegions = Testbed::kRegions - 3;
constexpr uint32_t kCounterRegion = Testbed::kRegions - 2;
constexpr uint32_t kSharedRegion = Testbed::kRegions - 1;
constexpr uint32_t kMaxDepth = 6;

/// Floats stay apart from integers, as the bits of a NaN are not defined, and `x * 1` may keep a denormal.
enum class Kind : uint8_t { Word, Long, Bool, Float, Double };
constexpr std::array kTypeOfKind = {"i32", "i64", "bool", "i32", "i64"};

/// How a value differs between invocations. Only the first is a promise.
enum class Spread : uint8_t { Uniform, MostlyUniform, Pattern, Varying };

struct Term {
  std::string name;
  Kind kind = Kind::Word;
  Spread spread = Spread::Uniform;
};

Term word(uint32_t value) { return {std::to_string(value)}; }

struct Array {
  Term term;
  uint32_t slots;
};

/// An invocation's own bytes.
struct OwnBytes {
  Term pointer;
  Term offset;
  uint32_t bytes;
  std::optional<Term> size;
};

struct Label {
  std::string name;
  bool convergent;  ///< All invocations leave it together, so it may hold barriers.
};

class Generator {
 public:
  Generator(uint64_t seed, uint32_t lanes, uint32_t statements)
      : random_(seed), lanes_(lanes), budget_(statements), fibers_(chance(3) ? 2 << below(2) : 1) {}

  Program generate() {
    prologue();
    while (budget_ > 0) statement();
    for (const Term& variable : scope_.variables) scope_.values.push_back(get(variable));
    observe(0, chance(3) ? 1 : 4);
    store(ownBytes_[0].pointer, ownBytes_[0].offset, get(checksum_), "[4]");
    return {ir::parse(text_), fibers_, fibers_ > 1 && !chance(3), fibers_ > 1 && !hasBarriers_};
  }

 private:
  struct Scope {
    std::vector<Term> values;
    std::vector<Term> variables;
    std::vector<Array> arrays;
    std::vector<Label> labels;
    bool convergent = true;  ///< Every invocation gets here, or none.
    uint32_t depth = 0;
  };

  uint32_t below(size_t limit) { return static_cast<uint32_t>(random_() % limit); }
  bool chance(uint32_t oneIn) { return below(oneIn) == 0; }
  template <typename Range>
  auto oneOf(const Range& range) {
    return range[below(range.size())];
  }
  Kind anyKind() { return chance(2) ? Kind::Word : static_cast<Kind>(below(5)); }
  Spread anySpread() { return chance(3) ? Spread::Varying : static_cast<Spread>(below(4)); }
  uint32_t invocations() const { return lanes_ * fibers_; }

  void line(const std::string& text) { text_ += text + '\n'; }
  std::string newName() { return concat('%', nextName_++); }

  /// The braces fix the order in which operands are generated, so a seed means the same to every compiler.
  Term emit(std::string_view op, Kind kind, const std::vector<Term>& operands, const std::string& tail = "") {
    Term result{newName(), kind};
    std::string text = concat(result.name, " = ", op, '.', kTypeOfKind[static_cast<size_t>(kind)]);
    for (const Term& operand : operands) {
      text += ' ' + operand.name;
      result.spread = std::max(result.spread, operand.spread);
    }
    line(text + ' ' + tail);
    return result;
  }
  Term integer(std::string_view op, const std::vector<Term>& operands) { return emit(op, Kind::Word, operands); }
  static Term with(const Term& term, Spread spread) { return {term.name, term.kind, std::max(term.spread, spread)}; }
  static Term as(const Term& term, Kind kind) { return {term.name, kind, term.spread}; }

  Term literal(Kind kind) {
    switch (kind) {
      case Kind::Bool: return {chance(2) ? "true" : "false", kind};
      case Kind::Word: return word(chance(3) ? oneOf(awkwardWords()) : below(18));
      case Kind::Float: return {concat(below(9), chance(2) ? ".0f" : ".25f"), kind};
      default: return {concat(oneOf(awkwardDoubleWords()), 'L'), kind};
    }
  }

  /// Prefers recent values, which makes long chains.
  Term pick(Kind kind, Spread most = Spread::Varying) {
    std::vector<const Term*> fitting;
    for (const Term& term : scope_.values) {
      if (term.kind == kind && term.spread <= most) fitting.push_back(&term);
    }
    if (fitting.empty() || chance(8)) return literal(kind);
    return *fitting[fitting.size() - 1 - below(chance(2) ? fitting.size() : std::min<size_t>(fitting.size(), 4))];
  }

  Term condition(Spread most) {
    if (chance(3)) return pick(Kind::Bool, most);
    const Term few = integer("And", {pick(Kind::Word, most), word(oneOf(std::array{1, 3, 7, 15}))});
    return emit(oneOf(std::array{"Eq", "Ne", "ULt"}), Kind::Bool, {few, word(1 + below(3) / 2)});
  }

  Term bitsOf(const Term& term) {
    if (term.kind == Kind::Bool) return integer("Select", {term, word(0x1234), word(77)});
    if (term.kind != Kind::Float && term.kind != Kind::Double) return term;
    const bool wide = term.kind == Kind::Double;
    const Kind kind = wide ? Kind::Long : Kind::Word;
    const Term zero = emit("FEq", Kind::Bool, {term, {wide ? "0L" : "0"}});
    const Term flushed =
        emit("Select", kind, {zero, emit("And", kind, {term, {wide ? "0x8000000000000000L" : "0x80000000"}}), term});
    return emit("Select", kind, {emit("FEq", Kind::Bool, {term, term}), flushed, {wide ? "9L" : "9"}});
  }
  Term wordOf(const Term& term) {
    Term bits = bitsOf(term);
    return bits.kind == Kind::Word ? bits : integer("Xor", {integer("Low32", {bits}), integer("High32", {bits})});
  }

  Term region(uint32_t index) { return emit("Add", Kind::Long, {work_, {concat(index * kRegionBytes, 'L')}}); }
  Term uniformWord() {
    const bool invariant = chance(2);
    return emit("Load", Kind::Word, {invariant ? constants_ : work_, word(8 + 4 * below(60))},
                invariant ? "[4 invariant]" : "[4 read-only]");
  }

  void prologue() {
    work_ = emit("Work", Kind::Long, {});
    constants_ = emit("Constants", Kind::Long, {});
    lane_ = with(emit("LaneId", Kind::Word, {}), Spread::Pattern);
    id_ = integer("Add", {integer("Mul", {emit("Fiber", Kind::Word, {}), word(lanes_)}), lane_});
    isElected_ = emit("Eq", Kind::Bool, {id_, word(below(invocations()))});
    ownBytes_.push_back({region(1), integer("Mul", {id_, word(4)}), 4});
    for (uint32_t index = 2; index <= kOwnRegions; ++index) ownBytes_.push_back(newOwnBytes(index));
    scope_.values = {lane_, id_, uniformWord(), uniformWord()};
    for (const Kind kind : {Kind::Word, Kind::Word, Kind::Long, Kind::Float, Kind::Double}) {
      const bool wide = kind == Kind::Long || kind == Kind::Double;
      const Term offset = integer("Add", {integer("Mul", {id_, word(wide ? 8 : 4)}), word(8 * below(256))});
      scope_.values.push_back(with(emit("Load", kind, {work_, offset}, wide ? "[8]" : "[4]"), Spread::Varying));
    }
    checksum_ = declare(word(1));
  }

  /// Numbers the invocations in some order, perhaps in rows with gaps.
  Term arrangement() {
    switch (below(9)) {
      case 5: return integer("And", {integer("Add", {id_, uniformWord()}), word(63)});
      case 6:
        return integer("Select", {emit("ULt", Kind::Bool, {id_, integer("And", {uniformWord(), word(63)})}), id_,
                                  integer("Add", {id_, word(3)})});
      case 0: return integer("Xor", {id_, word(below(8))});
      case 1: return integer("Sub", {word(invocations() - 1), id_});
      case 2: return integer("And", {integer("Add", {integer("Mul", {id_, word(5)}), uniformWord()}), word(63)});
      case 3: return integer("Add", {id_, integer("And", {uniformWord(), word(31)})});
      case 4: {
        const uint32_t shift = 1 + below(3);
        const Term pitch = integer("Add", {integer("And", {uniformWord(), word(1)}), word(1 << shift)});
        return integer("Add", {integer("Mul", {integer("LShr", {id_, word(shift)}), pitch}),
                               integer("And", {id_, word((1 << shift) - 1)})});
      }
      default: return id_;
    }
  }

  OwnBytes newOwnBytes(uint32_t index) {
    const uint32_t bytes = oneOf(std::array{1, 2, 4, 4, 4, 8, 12, 16, 16, 32});
    OwnBytes own{region(index), integer("Mul", {arrangement(), word(bytes)}), bytes};
    if (chance(8)) {
      own.pointer = emit("Add", Kind::Long, {own.pointer, emit("Pack64", Kind::Long, {own.offset, word(0)})});
      own.offset = word(0);
    } else if (chance(2)) {
      if (chance(4)) own.offset = integer("Sub", {own.offset, word(bytes * below(20))});
      own.size = anySize(bytes * invocations());
    }
    return own;
  }

  Term anySize(uint32_t typical) {
    const Term size = word(chance(3) ? kRegionBytes : below(typical / 8 + 2) * 8);
    return chance(4) ? size
                     : integer("Xor", {size, integer("And", {uniformWord(), word(size.name == "4096" ? 0 : 8)})});
  }

  void statement() {
    budget_ -= budget_ > 0 ? 1 : 0;
    const uint32_t roll = below(scope_.depth < kMaxDepth ? 100 : 80);
    using Action = void (Generator::*)();
    constexpr auto kActions = std::to_array<std::pair<uint32_t, Action>>({
        {22, &Generator::arithmetic},    {24, &Generator::narrowArithmetic},
        {26, &Generator::divide},        {32, &Generator::laneArithmetic},
        {35, &Generator::reinterpret},   {48, &Generator::variable},
        {53, &Generator::array},         {57, &Generator::loadInput},
        {58, &Generator::loadByPointer}, {60, &Generator::loadRows},
        {61, &Generator::storeOnce},     {68, &Generator::accessOwn},
        {70, &Generator::count},         {74, &Generator::crossLanes},
        {75, &Generator::call},          {77, &Generator::exchange},
        {79, &Generator::leave},         {80, &Generator::leaveByCases},
        {90, &Generator::branch},        {93, &Generator::block},
        {100, &Generator::loop},
    });
    (this->*std::find_if(kActions.begin(), kActions.end(), [&](const auto& row) {
              return roll < row.first;
            })->second)();
  }

  void arithmetic() {
    Op op{};
    do {
      op = static_cast<Op>(below(std::size(ir::kOpInfo)));
    } while (!has(op, ir::kAlu) || (has(op, ir::kPacked) && !chance(3)));
    if (chance(4)) op = oneOf(std::array{Op::Select, Op::Add, Op::Mul, Op::FAdd, Op::FMul});
    const Kind kind = op == Op::Select ? anyKind() : operandKind(op);
    const Spread most = anySpread();
    std::vector<Term> operands;
    for (int index = 0; index < info(op).operands; ++index) {
      const bool isCondition = op == Op::Select && index == 0;
      operands.push_back(isCondition ? condition(most)
                                     : pick(has(op, ir::kShift) && index == 1 ? Kind::Word : kind, most));
    }
    if (op == Op::HalfToF && chance(2))
      operands[0] =
          chance(2) ? integer("FToHalf", {pick(Kind::Float, most)}) : integer("LShr", {operands[0], word(16)});
    if (op == Op::FToHalf) operands[0] = bitsOf(operands[0]);
    const uint32_t immediate = op == Op::PickBytes ? oneOf(std::array{0x80018000, 0x00010203U, 0x03038002U})
                               : op == Op::Shl16 || op == Op::LShr16 ? below(16)
                                                                     : 0;
    scope_.values.push_back(emit(info(op).name, resultKind(op, kind), operands, concat('#', immediate)));
  }

  Kind operandKind(Op op) {
    const bool wide = has(op, ir::kOnly64) || (has(op, ir::k64) && chance(4));
    if (ir::takesFloats(op)) return wide ? Kind::Double : Kind::Float;
    return wide ? Kind::Long : has(op, ir::kBool) && chance(3) ? Kind::Bool : Kind::Word;
  }

  static Kind resultKind(Op op, Kind operand) {
    const bool isFloat = ir::givesFloat(op);
    switch (info(op).result) {
      case ir::ResultRule::Bool: return Kind::Bool;
      case ir::ResultRule::I32: return isFloat ? Kind::Float : Kind::Word;
      case ir::ResultRule::I64: return isFloat ? Kind::Double : Kind::Long;
      default: return operand;
    }
  }

  /// As the front end computes with 8 or 16 bits: it masks each result, and extends each operand whose sign counts.
  void narrowArithmetic() {
    const Term spare = word(chance(2) ? 16 : 24);
    const Term mask = integer("LShr", {word(UINT32_MAX), spare});
    const auto extended = [&](const Term& x) { return integer("AShr", {integer("Shl", {x, spare}), spare}); };
    const Term field = integer("LShr", {pick(Kind::Word), word(8 * below(4))});
    Term value = integer("And", {field, chance(4) ? word(0xff00ff) : mask});
    for (uint32_t left = 1 + below(5); left > 0; --left) {
      const char* op =
          oneOf(std::array{"Add", "Sub", "Mul", "Shl", "LShr", "AShr", "Xor", "Or", "And", "SMin", "SMax"});
      const Term other = integer("And", {pick(Kind::Word), mask});
      value = chance(2) ? integer(op, {value, other}) : integer(op, {extended(value), extended(other)});
      value = integer("And", {value, mask});
    }
    scope_.values.push_back(chance(2) ? value : extended(value));
  }

  /// Operands of all sizes, and often a quotient that is whole or nearly so.
  void divide() {
    const Kind kind = chance(2) ? Kind::Word : Kind::Long;
    const auto anyMagnitude = [&] {
      const Term mixed = emit("Mul", kind, {pick(kind), {kind == Kind::Word ? "0x9e3779b9" : "0x9e3779b97f4a7c15L"}});
      return emit("LShr", kind, {mixed, chance(2) ? word(below(64)) : pick(Kind::Word)});
    };
    const Term divisor = anyMagnitude();
    Term dividend = anyMagnitude();
    if (chance(2)) dividend = emit("Mul", kind, {dividend, divisor});
    if (chance(2)) dividend = emit("Sub", kind, {dividend, {kind == Kind::Word ? "1" : "1L"}});
    scope_.values.push_back(emit("UDiv", kind, {dividend, divisor}));
  }

  /// What addresses are made of.
  void laneArithmetic() {
    const Term left = pick(Kind::Word, Spread::Pattern);
    const Term right = chance(2) ? word(1 + below(4)) : pick(Kind::Word, Spread::Pattern);
    scope_.values.push_back(
        integer(oneOf(std::array{"Add", "Add", "Sub", "Mul", "Shl", "LShr", "And", "Or", "UDiv"}), {left, right}));
  }

  void reinterpret() {
    const Term source = chance(3) ? uniformWord() : pick(anyKind());
    const bool isInteger = source.kind == Kind::Word || source.kind == Kind::Long;
    scope_.values.push_back(isInteger ? as(source, source.kind == Kind::Word ? Kind::Float : Kind::Double)
                                      : bitsOf(source));
  }

  Term declare(const Term& initial) {
    Term variable = with(with(emit("Var", initial.kind, {}), Spread::MostlyUniform), initial.spread);
    set(variable, initial);
    return variable;
  }
  void set(const Term& variable, const Term& value) { line(concat("Set ", variable.name, ' ', value.name)); }
  Term get(const Term& variable) { return emit("Get", variable.kind, {variable}); }

  void variable() {
    if (scope_.variables.empty() || chance(scope_.depth == 0 ? 2 : 8)) {
      const Kind kind = anyKind();
      scope_.variables.push_back(declare(pick(kind, anySpread())));
      return;
    }
    const Term chosen = oneOf(scope_.variables);
    scope_.values.push_back(get(chosen));
    if (chance(4)) return;
    const Term value = pick(chosen.kind, chosen.spread);
    set(chosen, chosen.kind == Kind::Word && chance(2) ? integer("Add", {get(chosen), value}) : value);
  }

  void storeArray(const Array& target, const Term& slot) {
    const Term value = pick(target.term.kind);
    line(concat("StoreArray ", target.term.name, ' ', slot.name, ' ', value.name));
  }

  void array() {
    if (scope_.arrays.empty() || chance(8)) {
      scope_.arrays.push_back({{newName(), anyKind(), Spread::Varying}, 1 + below(6)});
      line(concat(scope_.arrays.back().term.name, " = Array #", scope_.arrays.back().slots));
      for (uint32_t slot = 0; slot < scope_.arrays.back().slots; ++slot) storeArray(scope_.arrays.back(), word(slot));
    }
    const Array chosen = oneOf(scope_.arrays);
    const Term slot =
        chance(3) ? word(below(chosen.slots))
                  : integer("UMin", {integer("And", {pick(Kind::Word, anySpread()), word(7)}), word(chosen.slots - 1)});
    if (chance(2)) {
      storeArray(chosen, slot);
    } else {
      scope_.values.push_back(emit("LoadArray", chosen.term.kind, {chosen.term, slot}));
    }
  }

  /// A few neighbouring elements, either within the region or checked against a size.
  void loadInput() {
    const uint32_t bytes = oneOf(std::array{1, 2, 4, 4, 4, 4, 8});
    const bool sized = chance(2);
    Term index = pick(Kind::Word, anySpread());
    if (!sized || chance(3)) index = integer("And", {index, word(31)});
    if (chance(2)) index = integer("Add", {index, chance(2) ? lane_ : arrangement()});
    if (chance(4))
      index = integer(oneOf(std::array{"UMin", "SMax", "And"}), {index, word(oneOf(std::array{15, 20, 63}))});
    const Term offset = integer("Mul", {index, word(bytes * (chance(2) ? 1 : 1 + below(3)))});
    const Term size = sized ? anySize(256) : Term{};
    const std::string access = concat('[', bytes, chance(2) ? " read-only" : "", sized ? " robust]" : "]");
    for (uint32_t element = 0, count = chance(2) ? 1 : 1 + below(5); element < count; ++element) {
      const Term address = integer("Add", {offset, word(element * bytes)});
      scope_.values.push_back(emit("Load", bytes == 8 ? Kind::Long : Kind::Word, {work_, address, size}, access));
    }
  }

  /// Unchecked loads from rows of a few lanes, which may lie further apart than one vector can reach.
  void loadRows() {
    const uint32_t shift = 1 + below(3);
    const uint32_t widestPitch = 3072 / std::max((lanes_ >> shift) - 1, 1U);
    Term pitch = word(8 * below(widestPitch / 8));
    if (chance(3)) pitch = integer("And", {uniformWord(), pitch});
    const Term column = integer("Mul", {integer("And", {lane_, word((1 << shift) - 1)}), word(4 << below(2))});
    const Term base = integer("And", {pick(Kind::Word, Spread::MostlyUniform), word(0xfc)});
    Term offset = integer("Add", {integer("Mul", {integer("LShr", {lane_, word(shift)}), pitch}), column});
    offset = integer("Add", {offset, base});
    Term pointer = work_;
    if (chance(3)) pointer = emit("Add", Kind::Long, {work_, emit("Pack64", Kind::Long, {offset, word(0)})});
    for (uint32_t element = 0, count = 1 + below(2); element < count; ++element) {
      const Term at = integer("Add", {pointer.name == work_.name ? offset : word(0), word(4 * element)});
      scope_.values.push_back(with(emit("Load", Kind::Word, {pointer, at}, "[4]"), Spread::Varying));
    }
  }

  /// The fields of a structure, through a pointer that may differ in any way between lanes.
  void loadByPointer() {
    const Term offset = integer("And", {pick(Kind::Word), word(0x7f8)});
    const Term pointer = emit("Add", Kind::Long, {work_, emit("Pack64", Kind::Long, {offset, word(0)})});
    const Term index = chance(3) ? integer("And", {pick(Kind::Word, anySpread()), word(0x78)}) : word(8 * below(3));
    const uint32_t bytes = oneOf(std::array{1, 2, 4, 4, 8});
    for (uint32_t field = 0, count = 1 + below(5); field < count; ++field) {
      const Term at = integer("Add", {index, word(field * bytes)});
      const Term loaded = emit("Load", bytes == 8 ? Kind::Long : Kind::Word, {pointer, at}, concat('[', bytes, ']'));
      scope_.values.push_back(with(loaded, Spread::Varying));
    }
  }

  /// At most one invocation stores, at an offset that a whole vector is likely to share.
  void storeOnce() {
    const Term value = pick(Kind::Word, anySpread());
    const Term quotient = integer("LShr", {integer("Add", {id_, integer("And", {uniformWord(), word(63)})}), word(5)});
    const Term offset = integer("Add", {integer("Mul", {quotient, word(4)}), word(256)});
    const Term pointer = region(kCounterRegion);
    line("If " + emit("And", Kind::Bool, {isElected_, condition(anySpread())}).name);
    store(pointer, offset, value, "[4]");
    line("End");
  }

  void store(const Term& pointer, const Term& offset, const Term& value, const std::string& tail) {
    line(concat("Store ", value.name, ' ', pointer.name, ' ', offset.name, ' ', tail));
  }

  void accessOwn() {
    const OwnBytes own = ownBytes_[1 + below(ownBytes_.size() - 1)];
    const uint32_t bytes = own.bytes % 8 == 0 && chance(4) ? 8 : std::min(own.bytes, chance(8) ? 2U : 4U);
    const uint32_t elements = own.bytes / bytes;
    const Kind kind = bytes == 8 ? Kind::Long : Kind::Word;
    const Term size = own.size.value_or(Term{});
    const uint32_t action = below(8);
    for (uint32_t element = below(elements); element < elements; element += 1 + below(8) / 7) {
      const Term index = chance(8) ? integer("UMin", {pick(Kind::Word), word(elements - 1)}) : word(element);
      const Term offset = integer("Add", {own.offset, integer("Mul", {index, word(bytes)})});
      if (action < 2) {
        const Term value = emit("Load", kind, {own.pointer, offset, size}, concat('[', bytes, " robust]"));
        scope_.values.push_back(with(value, Spread::Varying));
      } else if (action == 2 && bytes >= 4) {
        const char* op = oneOf(std::array{"add", "xor", "umin", "smax", "exchange", "compare-exchange"});
        const Term old =
            emit("Atomic", kind, {pick(kind), pick(kind), own.pointer, offset, size}, concat('[', bytes, ' ', op, ']'));
        if (!own.size) scope_.values.push_back(with(old, Spread::Varying));
      } else {
        store(own.pointer, offset, pick(kind), concat(size.name, " [", bytes, ']'));
      }
    }
  }

  /// Each integer operation has counters of its own, so order does not matter.
  void count() {
    const uint32_t op = below(static_cast<size_t>(ir::AtomicOp::FAdd));
    if (chance(4)) {
      const bool isMin = chance(2);
      const Term wide = integer("Add", {integer("And", {pick(Kind::Word), word(24)}), word(isMin ? 128 : 160)});
      const Term value = pick(Kind::Long);
      emit("Atomic", Kind::Long, {value, value, region(kCounterRegion), wide}, isMin ? "[8 umin]" : "[8 umax]");
      return;
    }
    const Term counter = integer("Add", {integer("And", {pick(Kind::Word, anySpread()), word(12)}), word(16 * op)});
    emit("Atomic", Kind::Word, {pick(Kind::Word, anySpread()), word(0), region(kCounterRegion), counter},
         concat("[4 ", ir::kAtomicWords[op], ']'));
  }

  /// As subgroup operations are built, so that no inactive lane's value counts.
  void crossLanes() {
    const Term active = emit("Active", Kind::Bool, {});
    const auto amongActive = [&] { return emit("And", Kind::Bool, {active, condition(Spread::Varying)}); };
    const auto masked = [&](Kind kind) { return emit("Select", kind, {active, pick(kind), literal(kind)}); };
    const Kind kind = anyKind();
    Term result;
    switch (below(7)) {
      case 0: result = integer("Ballot", {amongActive()}); break;
      case 1: result = emit("Any", Kind::Bool, {amongActive()}); break;
      case 2: result = emit("Shuffle", kind, {pick(kind), integer("Ctz", {integer("Ballot", {active})})}); break;
      case 3: result = emit("Shuffle", kind, {masked(kind), integer("Xor", {lane_, word(below(lanes_))})}); break;
      case 4: result = emit("Shuffle", kind, {masked(kind), pick(Kind::Word, anySpread())}); break;
      case 5: result = emit("LaneBit", Kind::Bool, {pick(Kind::Word, Spread::Uniform)}); break;
      default: result = integer("Shuffle2", {masked(Kind::Word), masked(Kind::Word), pick(Kind::Word, anySpread())});
    }
    scope_.values.push_back({result.name, result.kind, chance(2) ? Spread::MostlyUniform : Spread::Varying});
  }

  void call() {
    const Term callable = emit("Load", Kind::Long, {constants_, word(0)}, "[8 invariant]");
    const std::vector<Term> arguments = {pick(Kind::Word), pick(Kind::Word)};
    const Term results{newName(), Kind::Word, Spread::Varying};
    line(concat(results.name, " = Call.tuple ", callable.name, " 0L ", arguments[0].name, ' ', arguments[1].name,
                " #2"));
    for (const char* member : {"#0", "#1"}) scope_.values.push_back(emit("Result", Kind::Word, {results}, member));
  }

  /// Passes values to another invocation through workgroup memory.
  void exchange() {
    if (!scope_.convergent || !hasBarriers_) return;
    const Term shared = region(kSharedRegion);
    const uint32_t words = chance(2) ? 1 : 2 + below(3);
    const Term own = integer("Mul", {arrangement(), word(4 * words)});
    for (uint32_t index = 0; index < words; ++index) {
      if (chance(3)) chance(2) ? loadInput() : accessOwn();
      store(shared, integer("Add", {own, word(4 * index)}), pick(Kind::Word), "[4 shared]");
    }
    line("Barrier");
    const Term other = chance(2) ? arrangement() : integer("And", {pick(Kind::Word, anySpread()), word(63)});
    scope_.values.push_back(
        with(emit("Load", Kind::Word, {shared, integer("Mul", {other, word(4)})}, "[4 shared]"), Spread::Varying));
    line("Barrier");
  }

  /// Folds some of the values from `first` on into the checksum, which keeps them alive until here.
  void observe(size_t first, uint32_t oneIn) {
    Term sum = get(checksum_);
    for (size_t index = first; index < scope_.values.size(); ++index) {
      if (!chance(oneIn) && index + 1 != scope_.values.size()) continue;
      sum = integer("Add", {integer("Mul", {sum, word(31)}), wordOf(scope_.values[index])});
    }
    set(checksum_, sum);
  }

  /// The blocks that a Break may leave from here, innermost first, without parting invocations that must stay together.
  std::vector<Label> exits(bool together) const {
    const auto innermost = scope_.labels.rbegin();
    return {innermost, std::find_if(innermost, scope_.labels.rend(),
                                    [&](const Label& label) { return label.convergent && !together; })};
  }

  void leave() {
    const Term taken = condition(anySpread());
    const std::vector<Label> labels = exits(scope_.convergent && taken.spread == Spread::Uniform);
    if (!labels.empty()) line(concat("If ", taken.name, "\nBreak ", oneOf(labels).name, "\nEnd"));
  }

  /// As a switch is translated: each case changes a variable and leaves.
  void leaveByCases() {
    const std::vector<Label> labels = exits(false);
    if (labels.empty()) return;
    const Term selector = integer("And", {pick(Kind::Word), word(3)});
    for (uint32_t value = 0, count = 2 + below(3); value < count; ++value) {
      line("If " + emit("Eq", Kind::Bool, {selector, word(value)}).name);
      set(checksum_, integer("Xor", {get(checksum_), pick(Kind::Word)}));
      if (chance(4)) line(concat("If ", condition(Spread::Varying).name, "\nBreak ", oneOf(labels).name, "\nEnd"));
      line(concat("Break ", oneOf(labels).name, "\nEnd"));
    }
  }

  void body(bool convergent, const std::string& label = "", bool mayBreak = false) {
    Scope outer = scope_;
    scope_.convergent &= convergent;
    ++scope_.depth;
    if (!label.empty()) scope_.labels.push_back({label, scope_.convergent});
    for (uint32_t left = 1 + below(6); left > 0 && budget_ > 0; --left) statement();
    if (!chance(4)) observe(outer.values.size(), 3);
    const std::vector<Label> labels = exits(scope_.convergent);
    if (mayBreak && !labels.empty() && chance(3)) line("Break " + oneOf(labels).name);
    scope_ = std::move(outer);
  }

  void branch() {
    const Term taken = condition(anySpread());
    const bool firstMayBreak = chance(2);
    line(concat("If ", taken.name, chance(6) ? " cold" : ""));
    body(taken.spread == Spread::Uniform, "", firstMayBreak);
    if (chance(2)) {
      line("Else");
      body(taken.spread == Spread::Uniform, "", !firstMayBreak);
    }
    line("End");
  }

  void block() {
    const std::string label = newName();
    line(label + " = Block");
    body(chance(3), label);
    line("End");
  }

  /// Counts up to a limit, and has a block of its own for `continue`. Values from before the test outlive the loop.
  void loop() {
    const Term limit = chance(4) ? word(below(5)) : integer("And", {pick(Kind::Word, anySpread()), word(3)});
    const Term counter = declare(word(0));
    const bool wasConvergent = scope_.convergent;
    scope_.convergent &= limit.spread == Spread::Uniform && chance(2);
    const std::string exit = newName();
    line(concat(exit, " = Block\nLoop", chance(4) ? " rolled" : ""));
    const size_t firstInside = scope_.values.size();
    const Term index{get(counter).name, Kind::Word, scope_.convergent ? Spread::Uniform : Spread::MostlyUniform};
    scope_.values.push_back(index);
    set(counter, integer("Add", {index, word(1)}));
    if (chance(2)) arithmetic();
    if (chance(4)) laneArithmetic();

    const std::string test = concat("If ", emit("ULe", Kind::Bool, {limit, index}).name, "\nBreak ", exit, "\nEnd");
    const bool testsFirst = !chance(3);
    if (testsFirst) line(test);
    scope_.labels.push_back({exit, scope_.convergent});
    const std::string next = newName();
    line(next + " = Block");
    body(!chance(4), next);
    line(concat("End\n", testsFirst ? "" : test, "\nEnd\nEnd"));
    scope_.labels.pop_back();
    if (chance(2)) scope_.values.resize(firstInside);
    scope_.convergent = wasConvergent;
  }

  std::mt19937_64 random_;
  uint32_t lanes_;
  uint32_t budget_;
  uint32_t fibers_;
  bool hasBarriers_ = !chance(3);
  uint32_t nextName_ = 0;
  std::string text_;
  Scope scope_;
  std::vector<OwnBytes> ownBytes_;
  Term work_;
  Term constants_;
  Term lane_;
  Term id_;
  Term isElected_;
  Term checksum_;
};

}  // namespace

Program randomProgram(uint64_t seed, uint32_t lanes, uint32_t statements) {
  return Generator(seed, lanes, statements).generate();
}

}  // namespace pumice::test
