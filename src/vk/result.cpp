#include "vk/result.hpp"

#include <new>

#include "util/log.hpp"

namespace pumice::vk {

void failWith(VkResult result) { throw ResultError(result); }

VkResult resultOfException(VkResult fallback) noexcept {
  try {
    throw;
  } catch (const ResultError& error) {
    return error.result;
  } catch (const std::bad_alloc&) {
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& error) {
    log(error.what());
    return fallback;
  }
}

}  // namespace pumice::vk
