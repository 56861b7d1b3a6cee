// Vulkan's calling conventions: pNext chains, counted arrays and two-call enumeration.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "vk/tables/api.gen.hpp"

namespace pumice::vk {

/// The structure of type T in the chain of an input, or null.
template <typename T, typename Head>
const T* find(const Head& head) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(head.pNext); link != nullptr; link = link->pNext) {
    if (link->sType == kStructureType<T>) return reinterpret_cast<const T*>(link);
  }
  return nullptr;
}

/// The same, or one of zeros, for the many structures whose absence means just that.
template <typename T, typename Head>
T findOrZero(const Head& head) {
  const T* found = find<T>(head);
  return found != nullptr ? *found : T{};
}

/// The structure of type T in the chain of an output, or null.
template <typename T, typename Head>
T* findOutput(Head& head) {
  return const_cast<T*>(find<T>(head));
}

template <typename T>
std::span<T> spanOf(T* elements, size_t count) {
  return {elements, count};
}

/// Answers a command that is called once for a count and again for the elements. `assign` fills one of those.
template <typename Items, typename Out, typename Assign>
VkResult enumerate(const Items& items, uint32_t* count, Out* out, const Assign& assign) {
  uint32_t written = 0;
  for (const auto& item : items) {
    if (out != nullptr) {
      if (written == *count) return VK_INCOMPLETE;
      assign(out[written], item);
    }
    ++written;
  }
  *count = written;
  return VK_SUCCESS;
}

template <typename Items, typename Out>
VkResult enumerate(const Items& items, uint32_t* count, Out* out) {
  return enumerate(items, count, out, [](Out& target, const Out& item) { target = item; });
}

}  // namespace pumice::vk
