// Images and their views. The rasterizer lays an image out; these check its shape and read the create-infos.
#pragma once

#include <memory>

#include "rasterizer/images/decoded_copy.hpp"
#include "rasterizer/images/descriptors.hpp"
#include "rasterizer/images/image.hpp"
#include "vk/object.hpp"

namespace pumice::vk {

struct Image : Object {
  explicit Image(const rast::ImageShape& shape);

  rast::Image layout;
  std::unique_ptr<rast::DecodedCopy> decodedCopy;
};

/// The view in each form that the rasterizer takes, made once.
struct ImageView : Object {
  explicit ImageView(const VkImageViewCreateInfo& info);

  rast::ImageDescriptor descriptor;
  // As an attachment. An aspect that the image lacks has no data.
  rast::Surface color;
  rast::Surface depth;
  rast::Surface stencil;
};

}  // namespace pumice::vk
