// The application's pipeline cache. It holds the same entries as the driver's own shader cache.
#pragma once

#include "compiler/cache/pipeline_cache.hpp"
#include "vk/object.hpp"

namespace pumice::vk {

struct PipelineCache : Object {
  PipelineCache(const VkPhysicalDeviceProperties& identity, const VkPipelineCacheCreateInfo& info)
      : entries(identity.vendorID, identity.deviceID,
                {static_cast<const std::byte*>(info.pInitialData), info.initialDataSize}) {}

  cache::PipelineCache entries;
};

}  // namespace pumice::vk
