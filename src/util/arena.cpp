#include "util/arena.hpp"

#include <algorithm>

namespace pumice {
namespace {

constexpr size_t kFirstBlockBytes = size_t{4} << 10;
constexpr size_t kLargestBlockBytes = size_t{1} << 20;
constexpr size_t kBlockAlignment = 64;

}  // namespace

void* Arena::allocateInNextBlock(size_t bytes) {
  if (nextBlock_ == blocks_.size()) blocks_.emplace_back();
  AlignedMemory& block = blocks_[nextBlock_];
  if (block.size() < bytes) {
    const size_t usual = std::clamp(usedBytes(), kFirstBlockBytes, kLargestBlockBytes);
    block = AlignedMemory(std::max(bytes, usual), kBlockAlignment, padding_);
  }
  ++nextBlock_;
  bytesInEarlierBlocks_ += capacity_;
  base_ = block.data();
  capacity_ = block.size();
  used_ = bytes;
  return base_;
}

size_t Arena::heldBytes() const {
  size_t bytes = 0;
  for (const AlignedMemory& block : blocks_) bytes += block.size();
  return bytes;
}

void Arena::reset() {
  base_ = nullptr;
  used_ = capacity_ = bytesInEarlierBlocks_ = nextBlock_ = 0;
}

void Arena::release() {
  reset();
  blocks_.clear();
}

}  // namespace pumice
