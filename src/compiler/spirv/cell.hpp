// One scalar of a variable or a phi: an IR Var that remembers what it last held. While that value is certain, a read
// costs no instruction, and constants stay visible to the translator.
#pragma once

#include "compiler/spirv/context.hpp"

namespace pumice::spirv {

class Cell {
 public:
  void declare(Context& c, ir::Type type, uint8_t flags = 0) { var_ = c.b.declare(type, flags); }

  ir::Value get(Context& c) {
    const bool isCertain = since_ != ir::kNoValue && since_ >= c.loopStart && c.b.inScope(since_);
    if (!isCertain) known_ = since_ = c.b.get(var_);
    return known_;
  }

  void set(Context& c, ir::Value value) {
    if (c.b.typeOf(value) != c.b.typeOf(var_)) fail("a value does not fit its variable");
    known_ = value;
    since_ = c.b.emit(ir::Op::Set, ir::Type::Void, {var_, value});
  }

  /// Makes the next read come from the variable.
  void forget() { since_ = ir::kNoValue; }

 private:
  ir::Value var_ = ir::kNoValue;
  ir::Value known_ = ir::kNoValue;
  ir::Value since_ = ir::kNoValue;
};

/// Cells for a value of the type, undefined at first.
inline std::span<Cell> declareCells(Context& c, const Type& type, uint8_t flags = 0) {
  const auto leaves = leavesOf(c, type);
  const std::span cells = c.scratch.array<Cell>(leaves.size());
  for (size_t i = 0; i < cells.size(); ++i) cells[i].declare(c, leaves[i], flags);
  return cells;
}

inline void setCells(Context& c, std::span<Cell> cells, const Object& value) {
  if (cells.size() != value.size()) fail("a value does not fit its type");
  for (size_t i = 0; i < cells.size(); ++i) cells[i].set(c, value.scalars()[i]);
}

inline Item getCells(Context& c, std::span<Cell> cells, const Type& type) {
  Result result(c, type);
  for (Cell& cell : cells) result.add(cell.get(c));
  return result.finish();
}

}  // namespace pumice::spirv
