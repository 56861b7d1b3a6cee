// What the shaders of a ray pipeline exchange with their callers: the immediates and operands of their intrinsics.
#pragma once

#include <bit>
#include <cstdint>

namespace pumice::spirv {

/// The immediate of RayInput: one 32-bit word of a built-in.
namespace ray_input {

enum : uint32_t {
  kLaunchId = 0,
  kLaunchSize = kLaunchId + 3,

  kWorldOrigin = kLaunchSize + 3,
  kWorldDirection = kWorldOrigin + 3,
  kTMin = kWorldDirection + 3,
  kTMax,
  kFlags,
  kCullMask,

  kHitKind,
  kPrimitiveId,
  kGeometryIndex,
  kInstanceId,
  kInstanceCustomIndex,
  kObjectOrigin,
  kObjectDirection = kObjectOrigin + 3,
  kObjectToWorld = kObjectDirection + 3,  ///< Column by column.
  kWorldToObject = kObjectToWorld + 12,
  kVertexPositions = kWorldToObject + 12,

  kCount = kVertexPositions + 9
};

}  // namespace ray_input

/// Data that passes between shaders travels as words, one for each scalar and two for one of 64 bits.
enum class Payload : uint32_t {
  Incoming,    ///< What the shader's caller passed, whether to a ray or to a callable shader.
  Outgoing,    ///< What the shader passes on.
  Attributes,  ///< Of a hit.
};

inline constexpr uint32_t kMaxPayloadWords = 1 << 16;
/// In bytes, and so also in words, since even a byte takes a word.
inline constexpr uint32_t kMaxAttributeSize = 32;

/// The immediate of ReadPayload and WritePayload.
struct PayloadWord {
  uint32_t index = 0;
  Payload payload = Payload::Incoming;

  constexpr bool isValid() const {
    return payload <= Payload::Attributes &&
           index < (payload == Payload::Attributes ? kMaxAttributeSize : kMaxPayloadWords);
  }
  constexpr uint64_t encode() const { return std::bit_cast<uint64_t>(*this); }
  static constexpr PayloadWord decode(uint64_t imm) { return std::bit_cast<PayloadWord>(imm); }
};

/// The operands of TraceRay, in the order of SPIR-V's. All are words.
enum TraceOperand : uint32_t {
  kTraceStructure,  ///< Its address, low word first.
  kTraceFlags = kTraceStructure + 2,
  kTraceCullMask,
  kTraceRecordOffset,
  kTraceRecordStride,
  kTraceMissIndex,
  kTraceOrigin,
  kTraceTMin = kTraceOrigin + 3,
  kTraceDirection,
  kTraceTMax = kTraceDirection + 3,
  kTraceOperandCount
};

/// What becomes of a candidate hit.
enum class Verdict : uint32_t { Ignored, Accepted, EndsSearch };

}  // namespace pumice::spirv
