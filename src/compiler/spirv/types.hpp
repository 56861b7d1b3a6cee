// SPIR-V's types, each worked out when it is first used: how it flattens into IR scalars and how it lies in memory.
#pragma once

#include <cstdint>
#include <span>

#include "compiler/ir/function.hpp"
#include "compiler/spirv/instruction.hpp"

namespace pumice::spirv {

class Context;
struct Type;

enum class Kind : uint8_t {
  Void,
  Bool,
  Int,
  Float,
  Pointer,                ///< An address if physical. Otherwise a base, a size and an offset.
  Image,                  ///< A handle: the constant index of a descriptor, and an element.
  Sampler,                ///< A handle.
  SampledImage,           ///< The handles of an image and a sampler.
  AccelerationStructure,  ///< Its address.
  RayQuery,               ///< The words of ray_query.hpp.
  Vector,
  Matrix,
  Array,
  Struct,
};

/// How the matrices within a member lie in memory.
struct MatrixLayout {
  uint32_t stride = 0;  ///< Zero if they are packed.
  bool rowMajor = false;
};

/// Whether a decoration of a variable or a member says that other threads write its memory. Restrict, Aliased and
/// NonWritable are ignored: any two pointers are taken to alias, since on GPUs they may.
constexpr bool makesCoherent(uint32_t decoration) {
  return decoration == spv::DecorationVolatile || decoration == spv::DecorationCoherent;
}

struct Member {
  const Type* type = nullptr;
  uint32_t firstScalar = 0;
  uint32_t offset = 0;
  MatrixLayout matrix;
  bool isCoherent = false;
};

struct Type {
  Instruction definition;
  Kind kind = Kind::Void;
  uint8_t bits = 0;  ///< Of a scalar, or of the components of a vector or a matrix.
  bool isSigned = false;
  bool isFloat = false;
  bool holdsArray = false;
  uint32_t length = 0;            ///< Components, columns, elements or members; zero for a runtime array.
  const Type* element = nullptr;  ///< Of a vector, matrix or array. The image of a sampled image.
  std::span<const Member> members;
  uint32_t scalars = 0;  ///< Above kMaxScalars if it is too large to be a value.
  uint32_t bytes = 0;    ///< As decorated, or else packed. It saturates.
  uint32_t alignment = 1;
  uint32_t stride = 0;  ///< Between elements, or between the objects that a pointer steps over.
  uint32_t depth = 0;
  uint32_t parts = 1;                        ///< Itself, and all within it.
  mutable std::span<const ir::Type> leaves;  ///< See `leavesOf`.

  Id id() const { return definition[1]; }
  bool isScalar() const { return kind == Kind::Bool || kind == Kind::Int || kind == Kind::Float; }
  bool isComposite() const { return kind >= Kind::Vector; }
  bool isPhysicalPointer() const {
    return kind == Kind::Pointer && storage() == spv::StorageClassPhysicalStorageBuffer;
  }
  uint32_t storage() const { return definition[2]; }

  /// These take a composite, and an index that the caller has checked.
  const Type& child(uint32_t index) const { return kind == Kind::Struct ? *members[index].type : *element; }
  uint32_t firstScalarOf(uint32_t index) const {
    return kind == Kind::Struct ? members[index].firstScalar : index * element->scalars;
  }
  /// What is left once the arrays around it are taken off.
  const Type& innermost() const { return kind == Kind::Array ? element->innermost() : *this; }
};

const Type& buildType(Context& c, Instruction definition);
const Type& pointeeOf(Context& c, const Type& pointer);
std::span<const ir::Type> buildLeaves(Context& c, const Type& type);

/// The IR type of each scalar of a value.
inline std::span<const ir::Type> leavesOf(Context& c, const Type& type) {
  return type.leaves.size() == type.scalars ? type.leaves : buildLeaves(c, type);
}

}  // namespace pumice::spirv
