#include "compiler/spirv/cooperative_matrix.hpp"

#include <algorithm>
#include <vector>

#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/memory.hpp"
#include "compiler/spirv/numbers.hpp"

namespace pumice::spirv {
namespace {

constexpr uint32_t kMaxSide = 32;
/// So many sums hide the latency of each other, and leave room for their operands in sixteen registers.
constexpr uint32_t kSumsAtOnce = 8;

struct Shape {
  uint32_t rows;
  uint32_t columns;
  uint32_t piecesInRow;
};

Shape shapeOf(Context& c, Instruction type) {
  if (type.op() != spv::OpTypeCooperativeMatrixKHR) fail("a cooperative matrix is expected");
  if (c.constantValue(type[3]) != spv::ScopeSubgroup) fail("a cooperative matrix must belong to a subgroup");
  const uint64_t rows = c.constantValue(type[4]);
  const uint64_t columns = c.constantValue(type[5]);
  if (rows - 1 >= kMaxSide || columns - 1 >= kMaxSide || columns % c.options.subgroupSize != 0)
    fail("a cooperative matrix of ", rows, " x ", columns, " is not supported");
  c.shader.interface.observes.subgroup = true;
  return {static_cast<uint32_t>(rows), static_cast<uint32_t>(columns),
          static_cast<uint32_t>(columns / c.options.subgroupSize)};
}

/// Where the elements of a matrix lie in memory.
class Placement {
 public:
  Placement(Context& c, const Type& matrix, const Deref& first, Id layout, Id stride)
      : shape_(shapeOf(c, matrix.definition)), lanes_(c.options.subgroupSize), first_(first) {
    const uint64_t order = c.constantValue(layout);
    if (first.space != Space::Memory || order > spv::CooperativeMatrixLayoutColumnMajorKHR)
      fail("a cooperative matrix must lie in memory, by rows or by columns");
    // All lanes must give the same pointer and stride. Taking the first lane's lets the back end know that.
    const U32 betweenLines = shuffle(asIndex(c.object(stride)), 0) * first.type->bytes;
    const bool byRows = order == spv::CooperativeMatrixLayoutRowMajorKHR;
    betweenRows_ = byRows ? betweenLines : U32(matrix.element->bytes);
    betweenColumns_ = byRows ? U32(matrix.element->bytes) : betweenLines;
    first_.type = matrix.element;
    first_.dynamic = shuffle(first.dynamic, 0) + laneId(c.b) * betweenColumns_;
  }

  Deref elementAt(uint32_t index) const {
    Deref element = first_;
    element.dynamic += betweenColumns_ * (index % shape_.piecesInRow * lanes_);
    element.dynamic += betweenRows_ * (index / shape_.piecesInRow);
    return element;
  }

 private:
  Shape shape_;
  uint32_t lanes_;
  Deref first_;
  U32 betweenRows_;
  U32 betweenColumns_;
};

/// Which lane has which element is our choice, so the checker must not hold it against a shader.
void actAsSubgroup(Context& c) {
  if (c.sites)
    watchBarrier(c, {ir::Scope::Subgroup, ir::Ordering::Relaxed, ir::kBufferMemory | ir::kWorkgroupMemory}, false);
}

/// The components of a matrix as 32-bit values.
std::vector<U32> widened(const Object& matrix, bool isSigned) {
  std::vector<U32> words(matrix.size());
  const bool extends = isSigned && !matrix.type().isFloat;
  for (uint32_t i = 0; i < words.size(); ++i)
    words[i] = as<U32>(extends ? signExtend(matrix[i], matrix.type().bits) : matrix[i]);
  return words;
}

/// As many rows of a matrix as there are lanes, one piece wide, kept where a loop can index them.
class Square {
 public:
  /// Takes every `stride`th of `pieces`.
  Square(ir::Builder& b, std::span<const U32> pieces, uint32_t stride, uint32_t lanes)
      : b_(b), array_(b.emit(ir::Op::Array, ir::Type::Void, {}, lanes)) {
    for (uint32_t row = 0; row < lanes; ++row)
      b.emit(ir::Op::StoreArray, ir::Type::Void, {array_, U32(row).in(b), pieces[size_t{row} * stride].in(b)});
  }

  U32 row(U32 index) const { return {b_, b_.emit(ir::Op::LoadArray, ir::Type::I32, {array_, index.in(b_)})}; }

 private:
  ir::Builder& b_;
  ir::Value array_;
};

}  // namespace

uint32_t cooperativeLength(Context& c, Instruction type) {
  const Shape shape = shapeOf(c, type);
  return shape.rows * shape.piecesInRow;
}

Item loadMatrix(Context& c, Instruction inst, const Deref& first) {
  const Placement placement(c, c.type(inst[1]), first, inst[4], inst[5]);
  actAsSubgroup(c);
  const Item matrix =
      generate(c, inst, [&](uint32_t i) { return c.object(checkedLoad(c, placement.elementAt(i)))[0]; });
  actAsSubgroup(c);
  return matrix;
}

void storeMatrix(Context& c, Instruction inst, const Deref& first) {
  const Object matrix = c.unrounded(inst[2]);
  const Placement placement(c, matrix.type(), first, inst[3], inst[4]);
  actAsSubgroup(c);
  for (uint32_t i = 0; i < matrix.size(); ++i)
    checkedStore(c, placement.elementAt(i), Object(c.b, *matrix.type().element, &matrix.scalars()[i]));
  actAsSubgroup(c);
}

/// Each row of the result gains each row of B, times one element of A in every lane. That is a loop for each block of
/// rows, whose sums stay in registers. Only a product of one block is unrolled: more would overflow the processor's
/// cache of instructions.
Item multiplyAddMatrices(Context& c, Instruction inst) {
  const Type& type = c.type(inst[1]);
  const Contraction contraction(c, inst);
  const std::array operands{c.object(inst[3]), c.object(inst[4]), contraction.operand(inst[5])};
  const Shape left = shapeOf(c, operands[0].type().definition);
  const Shape right = shapeOf(c, operands[1].type().definition);
  if (left.columns != right.rows || operands[2].size() != left.rows * right.piecesInRow ||
      type.scalars != operands[2].size())
    fail("the operands' shapes do not match");
  const uint32_t flags = inst.size() > 6 ? inst[6] : 0;
  const auto isSet = [&](spv::CooperativeMatrixOperandsMask mask) { return (flags & mask) != 0; };
  if (isSet(spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask)) fail("its sums cannot saturate");

  const std::vector a = widened(operands[0], isSet(spv::CooperativeMatrixOperandsMatrixASignedComponentsKHRMask));
  const std::vector b = widened(operands[1], isSet(spv::CooperativeMatrixOperandsMatrixBSignedComponentsKHRMask));
  std::vector sums = widened(operands[2], isSet(spv::CooperativeMatrixOperandsMatrixCSignedComponentsKHRMask));
  const uint32_t lanes = c.options.subgroupSize;
  const uint32_t pieces = right.piecesInRow;
  std::vector<Square> squares;
  for (uint32_t i = 0; i < left.piecesInRow * pieces; ++i)
    squares.emplace_back(c.b, std::span(b).subspan(i / pieces * lanes * pieces + i % pieces), pieces, lanes);

  const bool isSmall = sums.size() <= kSumsAtOnce;
  const uint32_t rowsAtOnce = kSumsAtOnce / pieces;
  for (uint32_t firstRow = 0; firstRow < left.rows; firstRow += rowsAtOnce) {
    const uint32_t rows = std::min(rowsAtOnce, left.rows - firstRow);
    const std::span block = std::span(sums).subspan(size_t{firstRow} * pieces, size_t{rows} * pieces);
    std::vector<ir::Variable<U32>> running;
    for (const U32& sum : block) running.emplace_back(c.b, sum);
    for (uint32_t pieceOfA = 0; pieceOfA < left.piecesInRow; ++pieceOfA) {
      const auto step = [&](U32 k) {
        for (uint32_t piece = 0; piece < pieces; ++piece) {
          const U32 other = squares[pieceOfA * pieces + piece].row(k);
          for (uint32_t row = 0; row < rows; ++row) {
            const U32 factor = shuffle(a[(firstRow + row) * left.piecesInRow + pieceOfA], k);
            const ir::Variable<U32>& sum = running[row * pieces + piece];
            sum.set(type.isFloat ? U32(fma(F32(factor), F32(other), F32(sum.get()))) : factor * other + sum.get());
          }
        }
        return k + 1 != lanes;
      };
      for (uint32_t k = 0; isSmall && k < lanes; ++k) step(k);
      if (!isSmall) repeat(c.b, 0, 1, step);
    }
    for (size_t i = 0; i < block.size(); ++i) block[i] = running[i].get();
  }
  return generate(c, type,
                  [&](uint32_t i) { return type.isFloat ? contraction.result(type, sums[i]) : narrow(type, sums[i]); });
}

}  // namespace pumice::spirv
