#include <algorithm>
#include "rasterizer/images/descriptors.hpp"
#include "rasterizer/rays/build.hpp"
#include "rasterizer/state/graphics_state.hpp"
#include "util/machine.hpp"
#include "vk/limits.hpp"
#include "vk/properties/topics.hpp"
#include "vk/sparse_memory.hpp"

namespace pumice::vk {
namespace {

constexpr uint32_t kBufferOffsetAlignment = 16;

void describeMemory(Properties& p) {
  VkPhysicalDeviceLimits& limits = p.core.limits;
  limits.maxUniformBufferRange = 1 << 30;
  limits.maxStorageBufferRange = kMaxStorageRange;
  limits.maxTexelBufferElements = rast::kMaxTexelBufferElements;
  limits.maxMemoryAllocationCount = kUnlimited;
  limits.bufferImageGranularity = 1;
  limits.minMemoryMapAlignment = kMemoryAlignment;
  limits.minTexelBufferOffsetAlignment = kBufferOffsetAlignment;
  limits.minUniformBufferOffsetAlignment = kBufferOffsetAlignment;
  limits.minStorageBufferOffsetAlignment = kBufferOffsetAlignment;
  limits.optimalBufferCopyOffsetAlignment = kMemoryAlignment;
  limits.optimalBufferCopyRowPitchAlignment = 1;
  limits.nonCoherentAtomSize = kMemoryAlignment;
  limits.sparseAddressSpaceSize = kSparseAddressSpace;
  p.core.sparseProperties = {.residencyStandard2DBlockShape = VK_TRUE, .residencyStandard3DBlockShape = VK_TRUE};
  p.minImportedHostPointerAlignment = 4096;
  p.maxMemoryAllocationSize = p.maxBufferSize = std::max<uint64_t>(usableMemoryBytes(), 1 << 30);
  p.storageTexelBufferOffsetAlignmentBytes = p.uniformTexelBufferOffsetAlignmentBytes = kBufferOffsetAlignment;
  p.storageTexelBufferOffsetSingleTexelAlignment = p.uniformTexelBufferOffsetSingleTexelAlignment = VK_TRUE;
  p.robustStorageBufferAccessSizeAlignment = p.robustUniformBufferAccessSizeAlignment = 1;
}

void describeImages(Properties& p) {
  VkPhysicalDeviceLimits& limits = p.core.limits;
  limits.maxImageDimension1D = limits.maxImageDimension2D = rast::kMaxImageSide;
  limits.maxImageDimensionCube = rast::kMaxImageSideCube;
  limits.maxImageDimension3D = rast::kMaxImageDepth;
  limits.maxImageArrayLayers = rast::kMaxImageLayers;
  limits.maxSamplerAllocationCount = kMaxDescriptorsPerSet;
  limits.subTexelPrecisionBits = rast::kSubTexelBits;
  limits.mipmapPrecisionBits = rast::kMipmapBits;
  limits.maxSamplerLodBias = rast::kMaxLodBias;
  limits.maxSamplerAnisotropy = rast::kMaxAnisotropy;
  limits.minTexelOffset = limits.minTexelGatherOffset = -32;
  limits.maxTexelOffset = limits.maxTexelGatherOffset = 31;
  for (VkSampleCountFlags* counts :
       {&limits.framebufferColorSampleCounts, &limits.framebufferDepthSampleCounts,
        &limits.framebufferStencilSampleCounts, &limits.framebufferNoAttachmentsSampleCounts,
        &limits.sampledImageColorSampleCounts, &limits.sampledImageIntegerSampleCounts,
        &limits.sampledImageDepthSampleCounts, &limits.sampledImageStencilSampleCounts,
        &limits.storageImageSampleCounts, &p.framebufferIntegerColorSampleCounts}) {
    *counts = rast::kSampleCounts;
  }
  p.identicalMemoryTypeRequirements = VK_TRUE;
  p.maxCustomBorderColorSamplers = limits.maxSamplerAllocationCount;
  p.filterMinmaxSingleComponentFormats = p.filterMinmaxImageComponentMapping = VK_TRUE;
}

}  // namespace

void describeResources(Properties& p) {
  p.maxGeometryCount = p.maxInstanceCount = rast::rays::kMaxGeometries;
  p.maxPrimitiveCount = rast::rays::kMaxPrimitives;
  p.minAccelerationStructureScratchOffsetAlignment = rast::rays::kScratchAlignment;
  describeMemory(p);
  describeImages(p);
}

}  // namespace pumice::vk
