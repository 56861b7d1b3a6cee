// A region is an array that a program reaches through one or more views, which alias each other.
//
// Programs are free of races because each region has a rule of sharing at each point of the program: all only read it,
// each invocation keeps to its own slots, or all apply one commutative atomic operation and ignore what it returns. A
// region that is divided among the workgroups gets a new rule at each barrier. The others keep theirs.
#pragma once

#include <vulkan/vulkan.h>

#include <optional>

#include "compute/expression.hpp"

namespace differential::compute {

enum class Storage : uint8_t { Buffer, Image, Shared, Private };

struct Atomic {
  uint32_t weight;
  const char* name;
  bool commutes;
  uint64_t (*apply)(uint64_t old, uint64_t operand, const Type& type);
  const char* comparand = "";  ///< An argument before the operand.
};

struct Sharing {
  enum Rule : uint8_t { Own, Read, Accumulate };
  Rule rule = Own;
  Expression owner;                ///< Own: numbers the invocations of a part, each differently.
  bool isPlanar = false;           ///< Own: one slot of all owners comes before the next, not one owner's slots.
  const Atomic* atomic = nullptr;  ///< Accumulate.
};

/// One way to declare and reach a region, as patterns for Region::format.
struct ViewKind {
  enum Flags : uint8_t { kOnlyConstant = 1, kBoundsChecked = 2, kTexels = 4 };
  uint32_t weight;
  std::optional<VkDescriptorType> descriptor;
  uint8_t flags;
  const char* declaration;
  const char* load;
  const char* store = "{load} = {value};";
  const char* atomic = "atomic{operation}({load}, {value})";
};

struct View {
  const ViewKind* kind;
  std::string name;
  uint32_t binding = 0;  ///< Two views may have the same.
  bool isReadOnly = false;
};

/// Where in a region an access goes.
struct Location {
  const View* view = nullptr;
  Expression array;  ///< Which array, if the region has several.
  bool isArrayUniform = true;
  Expression index;
  std::string coordinates;  ///< The index as x and y, where there is a more natural way than to divide.
};

struct Region {
  /// Elements before and after each array of a buffer, which must stay as they are. They also keep it aligned.
  static constexpr uint32_t kGuard = 16;

  uint32_t number = 0;
  Storage storage = Storage::Buffer;
  const Type* type = &kUint;
  uint32_t arrays = 1;  ///< More than one makes each binding an array of descriptors.
  uint32_t size = 1;    ///< The elements of each array.
  uint32_t width = 1;   ///< The elements of a row, for images and for indices made from x and y.
  uint32_t slots = 1;   ///< The elements that each invocation can own.
  bool isPerWorkgroup = false;
  bool isCutShort = false;  ///< Some slots lie beyond its end, where robustness drops stores and loads zero.
  uint32_t contents = 0;    ///< The seed of what it starts with.
  std::vector<View> views;
  Sharing sharing;

  bool isBound() const { return storage == Storage::Buffer || storage == Storage::Image; }
  bool isConstant() const { return !isPerWorkgroup && sharing.rule == Sharing::Read; }
  /// Out of bounds, Vulkan lets a load give either zero or what the invocation has stored there.
  bool mayLoad() const { return sharing.rule == Sharing::Read || (sharing.rule == Sharing::Own && !isCutShort); }
  bool hasAtomics() const { return type->bits >= 32 && storage != Storage::Private; }
  /// The distance between arrays, in elements of the buffer that holds them all.
  uint32_t stride() const { return (size + 2 * kGuard - 1) / kGuard * kGuard; }
  VkFormat texelFormat() const;
  std::vector<uint64_t> initialElements() const;

  std::string format(const char* pattern, const Location& at, const std::string& value = "",
                     const char* operation = "") const;
  /// Gives the host's element for an invocation, or null if it is out of bounds.
  std::function<uint64_t*(const Invocation&)> locate(const Location& at) const;
};

inline constexpr uint32_t kMaxRegions = 6;

/// As the shaders declare it.
struct PushConstants {
  std::array<uint64_t, kMaxRegions> address{};  ///< Of each buffer's first array.
  std::array<uint32_t, 4> word{};
  uint32_t far = 3U << 30;  ///< An offset of which two make more than 32 bits.
};

}  // namespace differential::compute
