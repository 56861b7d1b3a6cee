#pragma once

#include "compiler/cache/key.hpp"
#include "compiler/cache/shader_cache.hpp"
#include "support.hpp"

namespace pumice::test {

inline std::span<const std::byte> bytesOf(std::string_view text) { return std::as_bytes(std::span(text)); }
inline std::string textOf(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::string shaderPath(const std::string& name) { return SHADER_FOLDER "/" + name + ".spv"; }

/// An empty cache folder, and a shader that gives a different entry for each radius.
class CacheFixture : public testing::Test {
 protected:
  cache::ShaderCache newCache(uint64_t maxBytes = 1 << 30) const { return {{}, {.path = path, .maxBytes = maxBytes}}; }

  cache::Found get(cache::ShaderCache& cache, uint64_t radius, cache::PipelineCache* application = nullptr,
                   bool mayCompile = true) const {
    const spirv::Specialization value{1, radius};
    return cache.get(blur, {.specialization = {&value, 1}}, application, mayCompile);
  }

  /// As a process of its own would, and with the write finished.
  cache::Found run(uint64_t radius, uint64_t maxBytes = 1 << 30) const {
    cache::ShaderCache cache = newCache(maxBytes);
    return get(cache, radius);
  }

  static std::string fileOf(const cache::Found& found) {
    return "cache/" + cache::Folder::nameOf(found.entry->summary.key);
  }

  void setAge(const cache::Found& found, std::chrono::hours age) const {
    std::filesystem::last_write_time(root / fileOf(found), std::filesystem::file_time_type::clock::now() - age);
  }

  static cache::Bytes saved(const cache::PipelineCache& application) {
    cache::Bytes bytes(application.savedBytes());
    EXPECT_TRUE(application.save(bytes).complete);
    return bytes;
  }

  TemporaryFolder root;
  std::string path = root / "cache";
  std::string blurCode = readFile(shaderPath("blur.comp"));
  spirv::Module blur{bytesOf(blurCode)};
};

}  // namespace pumice::test
