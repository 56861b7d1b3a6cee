// A table that may be huge and is mostly zeros. It comes from calloc, so a page costs nothing until it is written.
#pragma once

#include <cassert>
#include <cstdlib>
#include <memory>
#include <new>

namespace pumice {

template <typename T>
class ZeroedArray {
 public:
  /// Makes room for `count` elements. All must be zero, since growing does not keep them.
  void reserve(size_t count) {
    if (count <= size_) return;
    size_ = 0;
    elements_.reset(static_cast<T*>(std::calloc(count, sizeof(T))));
    if (!elements_) throw std::bad_alloc();
    size_ = count;
  }

  T* data() const { return elements_.get(); }
  T& operator[](size_t index) const {
    assert(index < size_);
    return data()[index];
  }

 private:
  struct Free {
    void operator()(T* elements) const { std::free(elements); }
  };

  std::unique_ptr<T, Free> elements_;
  size_t size_ = 0;
};

}  // namespace pumice
