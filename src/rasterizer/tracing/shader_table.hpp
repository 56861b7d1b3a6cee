// Shader binding tables: arrays of records in the application's memory, each a group's handle and then any data.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace pumice::rast {

/// Names a shader by a hash of all that it was compiled from, so it is the same in every pipeline, library and run.
/// It is no pointer: one that the pipeline does not know, such as zero, runs nothing.
using ShaderId = uint64_t;

struct GroupHandle {
  ShaderId general = 0;  ///< A ray generation, miss or callable shader.
  ShaderId closestHit = 0;
  ShaderId anyHit = 0;
  ShaderId intersection = 0;
};

struct ShaderTable {
  const std::byte* records = nullptr;  ///< Null for a table that has no shaders.
  uint64_t stride = 0;

  const std::byte* operator[](uint32_t index) const { return records + index * stride; }
};

/// One vkCmdTraceRays.
struct TraceCommand {
  const std::byte* generationRecord = nullptr;
  ShaderTable miss;
  ShaderTable hit;
  ShaderTable callable;
  std::array<uint32_t, 3> size{};
};

}  // namespace pumice::rast
