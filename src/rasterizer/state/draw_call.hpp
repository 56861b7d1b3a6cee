// One draw's arguments, and what it counts.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "compiler/spirv/shader.hpp"

namespace pumice::rast {

/// Null, with no size, reads as zeros.
struct BufferRange {
  const void* data = nullptr;
  uint64_t size = 0;
};

struct DrawCall {
  uint32_t count = 0;  ///< Of vertices, or of indices.
  uint32_t first = 0;
  uint32_t instanceCount = 1;
  uint32_t firstInstance = 0;
  int32_t vertexOffset = 0;
  uint32_t drawIndex = 0;
  uint32_t indexBytes = 0;  ///< 1, 2 or 4, or 0 if the draw is not indexed.
  BufferRange indices;
  std::array<uint32_t, 3> workgroups{};  ///< Of a draw of meshes, whose `count` is one.
};

struct TransformFeedback {
  struct Buffer {
    std::byte* data = nullptr;  ///< Null if none is bound.
    uint64_t size = 0;
    uint64_t offset = 0;  ///< Where the next vertex goes.
  };

  std::array<Buffer, spirv::kMaxFeedbackBuffers> buffers;
};

/// In the order of VkQueryPipelineStatisticFlagBits.
enum class Statistic : uint8_t {
  AssembledVertices,
  AssembledPrimitives,
  VertexInvocations,
  GeometryInvocations,
  GeometryPrimitives,
  ClipperInputs,
  ClipperOutputs,
  FragmentInvocations,
  ControlPatches,
  EvaluationInvocations,
  ComputeInvocations,
  TaskInvocations,
  MeshInvocations,
};

/// What queries count. It only ever grows: a query is the difference of two readings.
struct DrawCounters {
  /// Primitives that the last stage has made, that transform feedback has been offered, and that it had room for.
  struct Stream {
    uint64_t generated = 0;
    uint64_t needed = 0;
    uint64_t written = 0;
  };

  uint64_t samplesPassed = 0;
  std::array<Stream, spirv::kMaxStreams> streams;
  /// Element n belongs to bit n of VkQueryPipelineStatisticFlagBits.
  std::array<uint64_t, 13> statistics{};

  uint64_t& operator[](Statistic statistic) { return statistics[static_cast<size_t>(statistic)]; }
};

}  // namespace pumice::rast
