// Images and their views. The rasterizer lays an image out; these check its shape and read the create-infos.
#pragma once

#include <memory>
#include <vector>

#include "rasterizer/images/decoded_copy.hpp"
#include "rasterizer/images/descriptors.hpp"
#include "rasterizer/images/image.hpp"
#include "vk/object.hpp"
#include "vk/sparse_memory.hpp"

namespace pumice::vk {

struct Image : Object {
  explicit Image(const rast::ImageShape& shape, bool isSparse = false);

  rast::Image layout;
  std::unique_ptr<rast::DecodedCopy> decodedCopy;
  std::unique_ptr<SparseRange> sparse;
};

/// Of each plane of an image with sparse residency.
std::vector<VkSparseImageFormatProperties> sparsePropertiesOf(VkFormat format, VkImageType type);

/// The view in each form that the rasterizer takes, made once.
struct ImageView : Object {
  explicit ImageView(const VkImageViewCreateInfo& info);

  const rast::ImageDescriptor& descriptorFor(VkDescriptorType type) const {
    return type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE && sliced ? *sliced : descriptor;
  }

  const Image* parent;
  rast::ImageDescriptor descriptor;
  std::unique_ptr<rast::ImageDescriptor> sliced;  ///< Only a storage image heeds VkImageViewSlicedCreateInfoEXT.
  // As an attachment. An aspect that the image lacks has no data.
  rast::Surface color;
  rast::Surface depth;
  rast::Surface stencil;
};

}  // namespace pumice::vk
