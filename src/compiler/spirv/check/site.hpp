// What a shader that was compiled with PUMICE_CHECK knows of each place that it checks.
//
// The front end puts a Check instruction wherever something is to be looked at, and a Site says what. The rasterizer
// turns each into a call of the checker (rasterizer/check/). A shader that is not checked has neither.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "compiler/ir/access.hpp"

namespace pumice::spirv {

/// Every Check starts with a Bool, for whether the lane counts, as a helper does not. For the roles up to Print, three
/// words follow that name the invocation. For the rest, the number of its subgroup follows. Then come the operands
/// listed here.
enum class Role : uint8_t {
  // The front end has seen a fault in the active lanes.
  Index,      ///< index, size: of an array, a matrix or a vector.
  Range,      ///< index, size, offset, the buffer's bytes. The first two count only with kHasIndex.
  Texel,      ///< x, y, z, and the size along each. Site::number says how many count.
  Level,      ///< index, size
  Sample,     ///< index, size
  Unwritten,  ///< Site::number is the output's slot, with kIsOutput.

  // Only the rasterizer can tell whether there is a fault.
  Address,     ///< pointer, index. It gives whether Site::number bytes from there lie in a live buffer.
  Element,     ///< The element of a descriptor array, whose length the shader takes for Site::number, unless zero.
  Descriptor,  ///< element
  Attribute,   ///< Site::number is the slot that is read.
  Print,       ///< The words of the arguments.

  // What a workgroup does, from which races and divergent barriers are worked out.
  Begin,  ///< The workgroup's x, y and z, the local index, the pointer to shared memory.
  End,
  Barrier,  ///< Of the workgroup, or with kOfSubgroup of the subgroup.
  Fence,
  Access,       ///< pointer, offset, index, size. It has Site::number bytes.
  TexelAccess,  ///< element, x, y, z or layer, sample

  // These never leave the front end: see follow_unwritten.cpp.
  Use,     ///< Values that must have been written.
  Origin,  ///< Values that were loaded from the site's variable.
};

constexpr bool isWorkgroupEvent(Role role) { return role >= Role::Begin && role <= Role::TexelAccess; }

/// What an access does. Acquire marks the moment after an atomic has read.
enum class Action : uint8_t { Read, Write, AtomicRead, AtomicWrite, Acquire };

enum SiteFlag : uint8_t {
  kHasIndex = 1 << 0,
  kOfSampler = 1 << 1,
  kOfSubgroup = 1 << 2,
  kIsOutput = 1 << 3,
  /// The access sees what an atomic has made known without a fence, as GLSL's `coherent` does.
  kAcquiresByItself = 1 << 4,
  /// It reads a variable that the shader never writes, so it can race only if two descriptors share memory.
  kNeedsAlias = 1 << 5,
};

/// An index in CheckTable::texts, of which the first is empty.
using Text = uint32_t;

struct Place {
  Text file = 0;
  uint32_t line = 0;  ///< Zero if it is not known.
  Text source = 0;    ///< What stands on that line.
  Text function = 0;
  Text callers = 0;      ///< As "blur.comp:30 in main".
  Text instruction = 0;  ///< As "OpStore (word 412)". Only where there is no line.
};

struct Site {
  Role role = Role::Index;
  Action action = Action::Read;
  uint8_t flags = 0;      ///< SiteFlag
  ir::MemoryOrder order;  ///< Of a barrier or a fence. Of an access, the kinds of memory that it counts as.
  uint32_t number = 0;
  Text variable = 0;  ///< As "lights[].color". For Print, the format.
  Text detail = 0;    ///< Where a descriptor is bound, what an unwritten value reaches, or Print's types.
  Place place;
};

/// The immediate of a Check.
struct CheckOp {
  uint32_t site = 0;
  uint32_t descriptor = 0;  ///< In Shader::descriptors, for the roles that `takesDescriptor`.

  uint64_t encode() const { return std::bit_cast<uint64_t>(*this); }
  static CheckOp decode(uint64_t imm) { return std::bit_cast<CheckOp>(imm); }
};

constexpr bool takesDescriptor(Role role) {
  return role == Role::Element || role == Role::Descriptor || role == Role::TexelAccess;
}

/// Where the operands of its role start.
constexpr uint32_t firstOperandOf(Role role) { return isWorkgroupEvent(role) ? 2 : 4; }

struct CheckTable {
  std::vector<Site> sites;
  std::vector<std::string> texts;  ///< Any bytes.
  uint32_t kinds = 0;              ///< Settings::checkBits, when it was compiled.
};

/// A letter of a Print's detail, which has two characters for each argument: this, and a digit for its components.
enum class PrintType : char {
  Signed = 'i',
  Unsigned = 'u',
  Float = 'f',
  Signed64 = 'I',
  Unsigned64 = 'U',
  Double = 'F'
};
constexpr uint32_t wordsOf(PrintType type) { return static_cast<char>(type) < 'a' ? 2 : 1; }

/// The operands of a site's Check: 'b' for a Bool, 'w' for an I32 and 'p' for an I64.
std::string signatureOf(const Site& site, const CheckTable& table);

/// The bytes of shared memory that have never been written are marked in a mirror that lies so far behind it.
inline constexpr uint32_t kSharedMirrorOffset = 64 * 1024;

}  // namespace pumice::spirv
