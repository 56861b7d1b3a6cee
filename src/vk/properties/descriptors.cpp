#include "rasterizer/kernels/descriptors.hpp"
#include "vk/limits.hpp"
#include "vk/properties/topics.hpp"

namespace pumice::vk {

namespace {

void describeDescriptorBuffers(Properties& p) {
  const auto sizeOf = rast::SetLayout::strideOf;
  p.samplerDescriptorSize = sizeOf(VK_DESCRIPTOR_TYPE_SAMPLER);
  p.combinedImageSamplerDescriptorSize = sizeOf(VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER);
  p.sampledImageDescriptorSize = p.storageImageDescriptorSize = p.inputAttachmentDescriptorSize =
      p.uniformTexelBufferDescriptorSize = p.robustUniformTexelBufferDescriptorSize =
          p.storageTexelBufferDescriptorSize = p.robustStorageTexelBufferDescriptorSize =
              sizeOf(VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
  p.uniformBufferDescriptorSize = p.robustUniformBufferDescriptorSize = p.storageBufferDescriptorSize =
      p.robustStorageBufferDescriptorSize = p.accelerationStructureDescriptorSize =
          sizeOf(VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER);
  p.combinedImageSamplerDescriptorSingleArray = p.bufferlessPushDescriptors = VK_TRUE;
  p.descriptorBufferOffsetAlignment = rast::kBufferedSetAlignment;
  p.maxDescriptorBufferBindings = p.maxResourceDescriptorBufferBindings = p.maxSamplerDescriptorBufferBindings =
      p.maxEmbeddedImmutableSamplerBindings = rast::kMaxDescriptorSets;
  p.maxEmbeddedImmutableSamplers = kMaxDescriptorsPerSet;
  p.maxSamplerDescriptorBufferRange = p.maxResourceDescriptorBufferRange = p.samplerDescriptorBufferAddressSpaceSize =
      p.resourceDescriptorBufferAddressSpaceSize = p.descriptorBufferAddressSpaceSize = kUnlimited;
}

}  // namespace

/// Descriptors are plain memory, so one limit serves every kind.
void describeDescriptors(Properties& p) {
  VkPhysicalDeviceLimits& limits = p.core.limits;
  for (uint32_t* limit : {&limits.maxPerStageDescriptorSamplers,
                          &limits.maxPerStageDescriptorUniformBuffers,
                          &limits.maxPerStageDescriptorStorageBuffers,
                          &limits.maxPerStageDescriptorSampledImages,
                          &limits.maxPerStageDescriptorStorageImages,
                          &limits.maxPerStageDescriptorInputAttachments,
                          &limits.maxPerStageResources,
                          &limits.maxDescriptorSetSamplers,
                          &limits.maxDescriptorSetUniformBuffers,
                          &limits.maxDescriptorSetUniformBuffersDynamic,
                          &limits.maxDescriptorSetStorageBuffers,
                          &limits.maxDescriptorSetStorageBuffersDynamic,
                          &limits.maxDescriptorSetSampledImages,
                          &limits.maxDescriptorSetStorageImages,
                          &limits.maxDescriptorSetInputAttachments,
                          &limits.maxFragmentCombinedOutputResources,
                          &p.maxPerStageDescriptorUpdateAfterBindSamplers,
                          &p.maxPerStageDescriptorUpdateAfterBindUniformBuffers,
                          &p.maxPerStageDescriptorUpdateAfterBindStorageBuffers,
                          &p.maxPerStageDescriptorUpdateAfterBindSampledImages,
                          &p.maxPerStageDescriptorUpdateAfterBindStorageImages,
                          &p.maxPerStageDescriptorUpdateAfterBindInputAttachments,
                          &p.maxPerStageUpdateAfterBindResources,
                          &p.maxDescriptorSetUpdateAfterBindSamplers,
                          &p.maxDescriptorSetUpdateAfterBindUniformBuffers,
                          &p.maxDescriptorSetUpdateAfterBindUniformBuffersDynamic,
                          &p.maxDescriptorSetUpdateAfterBindStorageBuffers,
                          &p.maxDescriptorSetUpdateAfterBindStorageBuffersDynamic,
                          &p.maxDescriptorSetUpdateAfterBindSampledImages,
                          &p.maxDescriptorSetUpdateAfterBindStorageImages,
                          &p.maxDescriptorSetUpdateAfterBindInputAttachments,
                          &p.maxDescriptorSetTotalUniformBuffersDynamic,
                          &p.maxDescriptorSetTotalStorageBuffersDynamic,
                          &p.maxDescriptorSetUpdateAfterBindTotalUniformBuffersDynamic,
                          &p.maxDescriptorSetUpdateAfterBindTotalStorageBuffersDynamic,
                          &p.maxPerStageDescriptorAccelerationStructures,
                          &p.maxPerStageDescriptorUpdateAfterBindAccelerationStructures,
                          &p.maxDescriptorSetAccelerationStructures,
                          &p.maxDescriptorSetUpdateAfterBindAccelerationStructures,
                          &p.maxPerSetDescriptors}) {
    *limit = kMaxDescriptorsPerSet;
  }
  p.maxDescriptorSetTotalBuffersDynamic = p.maxDescriptorSetUpdateAfterBindTotalBuffersDynamic =
      2 * kMaxDescriptorsPerSet;
  limits.maxBoundDescriptorSets = rast::kMaxDescriptorSets;
  limits.maxPushConstantsSize = spirv::kPushConstantBytes;
  p.maxPushDescriptors = 32;
  p.maxUpdateAfterBindDescriptorsInAllPools = kUnlimited;
  p.robustBufferAccessUpdateAfterBind = VK_TRUE;
  p.maxCombinedImageSamplerDescriptorCount = 1;
  p.maxInlineUniformBlockSize = kMaxInlineUniformBytes;
  p.maxInlineUniformTotalSize = 64 * kMaxInlineUniformBytes;
  p.maxPerStageDescriptorInlineUniformBlocks = p.maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks = 32;
  p.maxDescriptorSetInlineUniformBlocks = p.maxDescriptorSetUpdateAfterBindInlineUniformBlocks = 32;
  describeDescriptorBuffers(p);
}

}  // namespace pumice::vk
