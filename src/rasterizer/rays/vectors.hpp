// Vectors of eight, for the children of a node and the triangles of a leaf. The compiler's vector types do nearly all.
// The operations that they lack, or do badly, are given once in plain C++, and once for the host's vectors.
#pragma once

#include <cstdint>
#include <cstring>

#include "compiler/backend/x86/host_vectors.hpp"

#if defined(PUMICE_HOST_VECTORS)
#include <immintrin.h>
#elif defined(__aarch64__)
#include "rasterizer/rays/neon_vectors.hpp"
#endif

#include "rasterizer/rays/box.hpp"

namespace pumice::rast::rays {

template <typename Vector>
Vector loadVector(const void* source) {
  Vector vector;
  std::memcpy(&vector, source, sizeof(vector));
  return vector;
}

#if !defined(__aarch64__)
using Float8 = float __attribute__((vector_size(32)));
using Int8 = int32_t __attribute__((vector_size(32)));

inline Int8 bitsOf(const Float8& vector) { return reinterpret_cast<Int8>(vector); }
inline Float8 floatsOf(const Int8& vector) { return reinterpret_cast<Float8>(vector); }
inline Int8 equal(const Int8& vector, int32_t word) { return vector == word; }

struct PlainVectors {
  static Int8 splat(uint32_t word) { return Int8{} + static_cast<int32_t>(word); }
  /// Bit n is the sign of element n.
  static uint32_t signs(const Int8& vector) {
    uint32_t bits = 0;
    for (uint32_t i = 0; i < 8; ++i) bits |= static_cast<uint32_t>(vector[i]) >> 31 << i;
    return bits;
  }
  /// Only the low three bits of an index count.
  static Int8 permute(const Int8& vector, const Int8& indices) {
    Int8 result{};
    for (uint32_t i = 0; i < 8; ++i) result[i] = vector[indices[i] & 7];
    return result;
  }
  static Point permute(Point point, Int4 indices) {
    return Point{point[indices[0]], point[indices[1]], point[indices[2]]};
  }
};

#if defined(PUMICE_HOST_VECTORS)
class HostVectors {
 public:
  static Int8 splat(uint32_t word) {
    Int8 result;
    splatInto(result, word);
    return result;
  }
  [[PUMICE_HOST_VECTORS]] static uint32_t signs(const Int8& vector) {
    return _mm256_movemask_ps(reinterpret_cast<__m256>(vector));
  }
  static Int8 permute(const Int8& vector, const Int8& indices) {
    Int8 result;
    permuteInto(result, vector, indices);
    return result;
  }
  [[PUMICE_HOST_VECTORS]] static Point permute(Point point, Int4 indices) {
    return _mm_permutevar_ps(point, reinterpret_cast<__m128i>(indices));
  }

 private:
  // Code with and without AVX returns a vector in different places, so between them it goes by reference.
  [[PUMICE_HOST_VECTORS]] static void splatInto(Int8& result, uint32_t word) {
    result = reinterpret_cast<Int8>(_mm256_set1_epi32(static_cast<int32_t>(word)));
  }
  [[PUMICE_HOST_VECTORS]] static void permuteInto(Int8& result, const Int8& vector, const Int8& indices) {
    result = reinterpret_cast<Int8>(
        _mm256_permutevar8x32_epi32(reinterpret_cast<__m256i>(vector), reinterpret_cast<__m256i>(indices)));
  }
};
#endif

/// Eight indices of three bits each, the first lowest.
inline Int8 unpackIndices(uint32_t packed) {
  return (Int8{} + static_cast<int32_t>(packed)) >> Int8{0, 3, 6, 9, 12, 15, 18, 21};
}
#else
template <>
inline Float8 loadVector<Float8>(const void* source) {
  return {loadVector<Point>(source), loadVector<Point>(static_cast<const float*>(source) + 4)};
}
#endif

}  // namespace pumice::rast::rays
