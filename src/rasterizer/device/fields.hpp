// How generated code reads the C++ structs that it is given: by offsetof, so that each layout is stated once.
#pragma once

#include <cstddef>

#include "compiler/ir/values.hpp"

namespace pumice::rast {

/// A C++ struct, as a kernel sees it. Its members are named by `offsetof`.
struct Fields {
  ir::Builder& b;
  ir::Address address;

  /// What `Kernel::prepare` is given.
  static Fields constants(ir::Builder& b) { return {b, {constantsPointer(b), 0, ir::kInvariant}}; }
  /// What `Kernel::run` is given. A kernel does not read the members that it has written.
  static Fields work(ir::Builder& b) { return {b, {workPointer(b), 0, ir::kReadOnly}}; }

  template <typename T = ir::U32>
  T get(size_t offset) const {
    return ir::load<T>(b, address + offset);
  }
  ir::F32 real(size_t offset) const { return get<ir::F32>(offset); }
  ir::I32 integer(size_t offset) const { return get<ir::I32>(offset); }
  ir::Pointer pointer(size_t offset) const { return get<ir::Pointer>(offset); }
  void set(size_t offset, ir::Operand value) const { ir::store(b, {address.pointer, address.offset + offset}, value); }

  /// The struct that lies so many bytes further on.
  Fields at(ir::U32 bytes) const { return {b, address + bytes}; }
  /// The struct that a member points to, which is as constant as this one.
  Fields follow(size_t offset) const { return {b, {pointer(offset), 0, address.flags}}; }
  /// The same struct, for an address that depends on the kernel's work and is valid in every lane.
  Fields indexed(ir::U32 bytes) const {
    const uint8_t flags = bytes.constant() ? address.flags : ir::kReadOnly | ir::kAnyLane;
    return {b, {address.pointer, address.offset + bytes, flags}};
  }
};

}  // namespace pumice::rast
