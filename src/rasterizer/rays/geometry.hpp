// What a structure is built from: the application's triangles, boxes and instances, read where they lie.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "rasterizer/formats/format.hpp"
#include "rasterizer/rays/box.hpp"
#include "rasterizer/rays/layout.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast::rays {

/// Gives the address of the structure that a handle names.
using HandleResolver = uint64_t (*)(uint64_t handle);

inline Point readPoint(const std::byte* floats) {
  // Two loads straight into vectors, of which the second overlaps the first.
  using Pairs = uint64_t __attribute__((vector_size(16)));
  const auto pair = [](const std::byte* first) { return reinterpret_cast<Point>(Pairs{read<uint64_t>(first), 0}); };
  return __builtin_shufflevector(pair(floats), pair(floats + 4), 0, 1, 5, 6);
}

struct Geometry {
  uint32_t count = 0;
  bool isOpaque = false;
  const std::byte* data = nullptr;  ///< The first vertex, box, instance or pointer to an instance.
  uint64_t stride = 0;

  // Triangles.
  const Format* format = nullptr;
  const std::byte* indices = nullptr;
  uint32_t indexBytes = 0;               ///< Zero without indices.
  const std::byte* transform = nullptr;  ///< A VkTransformMatrixKHR, or null.

  bool holdsPointers = false;  ///< To instances.

  /// The triangle is inactive if one of its x is NaN.
  [[gnu::always_inline]] std::array<Point, 3> triangle(uint32_t index) const {
    const uint64_t first = uint64_t{3} * index;
    const auto vertex = [&](uint64_t corner) {
      if (indexBytes == 4) return data + stride * read<uint32_t>(indices + 4 * corner);
      return data + stride * (indexBytes == 2 ? read<uint16_t>(indices + 2 * corner) : corner);
    };
    const std::array at{vertex(first), vertex(first + 1), vertex(first + 2)};
    if (format->channels[2].bits == 32 && transform == nullptr)
      return {readPoint(at[0]), readPoint(at[1]), readPoint(at[2])};
    return {convertVertex(at[0]), convertVertex(at[1]), convertVertex(at[2])};
  }
  void prefetchIndices(uint32_t index) const {
    __builtin_prefetch(
        reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(indices) + uint64_t{3} * index * indexBytes));
  }
  Point convertVertex(const std::byte* vertex) const;
  /// It is inactive if its lower x is NaN.
  Box box(uint32_t index) const;
  /// It is inactive if its reference is zero.
  VkAccelerationStructureInstanceKHR instance(uint32_t index) const;
};

struct BuildInput {
  Kind leafKind = Kind::Triangles;
  std::span<const Geometry> geometries;  ///< One, for instances.
  bool prefersFastBuild = false;
  HandleResolver resolve = nullptr;  ///< Null where instances name structures by address.

  uint64_t addressOf(uint64_t reference) const { return resolve != nullptr ? resolve(reference) : reference; }
};

/// Holds all that the instance's structure does, in the world. Empty if its transform has no inverse. The boxes so many
/// levels below the root are transformed one by one, as under a rotation small ones are much tighter than their union.
Box boundsOf(const VkAccelerationStructureInstanceKHR& instance, Structure structure, uint32_t levels);
/// Rounded from doubles, as columns. Nothing if there is none that floats can hold.
std::optional<std::array<float, 12>> inverseOf(const VkTransformMatrixKHR& transform);

}  // namespace pumice::rast::rays
