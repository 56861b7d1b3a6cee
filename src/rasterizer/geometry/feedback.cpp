#include "rasterizer/geometry/feedback.hpp"

#include <algorithm>
#include <cstring>

namespace pumice::rast {

void CapturedPrimitives::place() {
  const spirv::Shader& shader = *linkage->lastShader;
  const auto primitiveBytes = [&](size_t buffer) {
    return uint64_t{shader.interface.feedbackStrides[buffer]} * cornersEach;
  };
  const uint32_t needed = count;
  targets = {};
  for (const spirv::FeedbackWord& word : shader.feedback) {
    const TransformFeedback::Buffer& buffer = feedback->buffers[word.buffer];
    if (word.stream != stream || buffer.data == nullptr || primitiveBytes(word.buffer) == 0) continue;
    const uint64_t offset = std::min(buffer.offset, buffer.size);
    targets[word.buffer] = buffer.data + offset;
    count = static_cast<uint32_t>(std::min<uint64_t>(count, (buffer.size - offset) / primitiveBytes(word.buffer)));
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    if (targets[i] != nullptr) feedback->buffers[i].offset += count * primitiveBytes(i);
  }
  if (counters != nullptr) {
    counters->streams[stream].needed += needed;
    counters->streams[stream].written += count;
  }
}

void CapturedPrimitives::write() const {
  const spirv::Shader& shader = *linkage->lastShader;
  const SlotLayout& layout = linkage->last().record;
  for (const spirv::FeedbackWord& word : shader.feedback) {
    const size_t stride = shader.interface.feedbackStrides[word.buffer];
    if (word.stream != stream || targets[word.buffer] == nullptr || size_t{word.offset} + 4 > stride) continue;
    const std::byte* const source = records + layout.offsetOf(word.slot);
    std::byte* const target = targets[word.buffer] + word.offset;
    for (size_t i = 0; i < size_t{count} * cornersEach; ++i) {
      std::memcpy(target + i * stride, source + size_t{corners[i]} * layout.stride(), 4);
    }
  }
}

}  // namespace pumice::rast
