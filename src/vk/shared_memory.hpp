// A mapped file in memory that other processes can map too: exported memory, and the images of a swapchain.
#pragma once

#include <cstddef>

namespace pumice::vk {

class SharedMemory {
 public:
  /// Makes a new file of zeros. Throws std::bad_alloc, or fails with VK_ERROR_TOO_MANY_OBJECTS.
  explicit SharedMemory(size_t bytes);
  /// Takes over `file` if it succeeds. Fails with VK_ERROR_INVALID_EXTERNAL_HANDLE.
  SharedMemory(int file, size_t bytes);
  ~SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;

  /// The readable bytes on either side of every mapping.
  static size_t padding();

  std::byte* data() const { return data_; }
  size_t size() const { return bytes_; }
  int file() const { return file_; }
  /// A descriptor that the caller owns. Fails with VK_ERROR_TOO_MANY_OBJECTS.
  int duplicate() const;

 private:
  bool map();

  int file_;
  size_t bytes_;
  std::byte* data_ = nullptr;
};

}  // namespace pumice::vk
